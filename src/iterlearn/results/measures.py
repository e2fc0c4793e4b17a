"""Splits the names of measures into their parts, and picks the measure to show by default."""

from collections.abc import Iterable
from typing import NamedTuple

import pandas as pd

_MINOR_MEASURES = ("items", "total_items", "variance", "spread", "unexplained")
# These families change when the grammars do.
_OF_GRAMMARS = ("share", "class", "rate", "estimate", "variance", "spread")
_OF_LESSONS = ("items", "total_items", "unexplained")


class Name(NamedTuple):
    """The three parts of a measure's name.

    In `share:EP[town=north]`, the `family` is "share", `which` is "EP", and the `subset` of seats
    is "[town=north]". A part that the name lacks is "".
    """

    family: str
    which: str
    subset: str

    @classmethod
    def parse(cls, name: str, subsets: Iterable[str]) -> "Name":
        """Split a measure's name, given the endings such as "[town=north]" that the run uses.

        A grammar's name may have brackets too, so only an ending among `subsets` is taken for a
        subset.
        """
        subset = max((ending for ending in subsets if name.endswith(ending)), key=len, default="")
        family, _, which = name.removesuffix(subset).partition(":")
        return cls(family, which, subset)

    @property
    def is_chance(self) -> bool:
        """Whether the measure is a share or a probability, and so lies between 0 and 1."""
        return self.family in (
            *("share", "class", "fixed", "rate", "type"),
            *("survival", "within", "diversity", "unexplained", "understood"),
        )


def changing_besides_grammars(rows: pd.DataFrame, names: dict[str, Name]) -> list[str]:
    """List the measures that change in a run whose grammars do not, with traits' means last.

    `rows` are the summary's rows with a column "point". The list is empty if the grammars change
    at any point. Measures of a subset of seats are left out.
    """
    groups = rows.groupby(["measure", "point"], sort=False)[["mean", "sd"]]
    changes = (groups.max() > groups.min()).any(axis=1).groupby("measure").any()
    changing = [measure for measure in names if changes[measure]]
    if any(names[measure].family in _OF_GRAMMARS for measure in changing):
        return []
    changing = [x for x in changing if not names[x].subset and names[x].family not in _OF_LESSONS]
    return sorted(changing, key=lambda measure: names[measure].family == "trait")


def most_telling(rows: pd.DataFrame, names: dict[str, Name], families: Iterable[str]) -> str:
    """Pick the measure to show when the user names none.

    `rows` are rows of the summary, and `families` are tried in order. If a family has exactly two
    measures, the second is picked, since it is usually the incoming variant. Otherwise the first
    family present, other than "share", supplies the candidates, or failing that all but the minor
    measures do. The candidate whose mean has the widest range over `rows` is picked. Measures of a
    subset of seats are not candidates.
    """
    population_wide = {measure: name for measure, name in names.items() if not name.subset}
    candidates = [measure for measure in population_wide if measure not in _MINOR_MEASURES]
    for family in families:
        members = [measure for measure, name in population_wide.items() if name.family == family]
        if len(members) == 2:
            return members[1]
        if members and family != "share":
            candidates = members
            break
    means = rows.groupby("measure", sort=False)["mean"]
    ranges = (means.max() - means.min()).reindex(candidates).dropna()
    return str(ranges.idxmax()) if len(ranges) else next(iter(names))
