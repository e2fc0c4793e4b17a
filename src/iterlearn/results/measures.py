"""The names of a result's measures, and which of them says most."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

_DULL = ("items", "total_items", "variance", "spread", "unexplained")


class Name(NamedTuple):
    """`share:EP[town=north]` is of the `family` share, for `which` EP, and in that `subset`."""

    family: str
    which: str
    subset: str

    @classmethod
    def parse(cls, name: str, subsets: Iterable[str]) -> "Name":
        """A grammar's own name may have brackets, so only the result's `subsets` count."""
        subset = max((each for each in subsets if name.endswith(each)), key=len, default="")
        family, _, which = name.removesuffix(subset).partition(":")
        return cls(family, which, subset)

    @property
    def is_chance(self) -> bool:
        """Whether it lies between 0 and 1."""
        return self.family in (
            *("share", "class", "fixed", "rate"),
            *("survival", "within", "diversity", "unexplained", "understood"),
        )


def most_telling(rows: pd.DataFrame, names: dict[str, Name], families: Iterable[str]) -> str:
    """In the first of the `families` that there is, the second of two measures.

    Otherwise it is the one whose mean differs most between the `rows`.
    """
    whole = {text: name for text, name in names.items() if not name.subset}
    candidates = [text for text in whole if text not in _DULL]
    for family in families:
        own = [text for text, name in whole.items() if name.family == family]
        if len(own) == 2:
            return own[1]
        if own and family != "share":
            candidates = own
            break
    means = rows.groupby("measure", sort=False)["mean"]
    reach = (means.max() - means.min()).reindex(candidates).dropna()
    return str(reach.idxmax()) if len(reach) else next(iter(names))
