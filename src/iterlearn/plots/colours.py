"""Which colour each grammar has, alike in all of a result's pictures."""

from typing import NamedTuple

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.results.data import ResultData, reader_of


class Key(NamedTuple):
    """What colours tell apart. `codes` is each grammar's place among the `names`, or −1."""

    title: str
    names: list[str]
    codes: dict[str, int]

    def colour(self, grammar: str) -> str:
        return style.colour(self.codes.get(grammar, -1))

    def shares(self, grammars: list[str], chances: Array) -> dict[str, Array]:
        """The `chances` of these grammars, along the last axis, summed by name."""
        codes = np.array([self.codes.get(grammar, -1) for grammar in grammars])
        found = {name: chances[..., codes == i].sum(axis=-1) for i, name in enumerate(self.names)}
        if (codes < 0).any():
            found["other"] = found.get("other", 0) + chances[..., codes < 0].sum(axis=-1)
        return found


def class_colour(classes: list[str], name: str) -> str:
    named = [each for each in classes if each != "other"]
    return style.colour(named.index(name)) if name in named else style.OTHER


def by_class(result: ResultData) -> Key:
    """A grammar that is in several classes takes the first."""
    point, codes = result.info["points"][0], dict[str, int]()
    classes = [name for name in point["classes"] if name != "other"][: len(style.PALETTE)]
    for index, name in reversed(list(enumerate(classes))):
        codes |= dict.fromkeys((point["grammars"][g] for g in point["classes"][name]), index)
    return Key("class", classes, codes)


def by_grammar(result: ResultData) -> Key:
    """With more grammars than colours, those that occur most have one."""
    point = result.info["points"][0]
    names = point["grammars"]
    if len(names) > len(style.PALETTE) or point["belief"] != "listed":
        if reader_of(result).has_table("learners"):
            counts = result.learners["grammar"].astype(str).value_counts(sort=False)
        else:
            shares = {
                t: x.which
                for t, x in reader_of(result).measure_names.items()
                if x.family == "share" and not x.subset
            }
            counts = result.summary.groupby(result.summary["measure"].map(shares), sort=False)[
                "mean"
            ].sum()
        names = (
            counts.sort_values(ascending=False, kind="stable").index[: len(style.PALETTE)].tolist()
        )
    return Key("grammar", names, {name: index for index, name in enumerate(names)})


def usual_key(result: ResultData) -> Key:
    return by_class(result) if result.info["points"][0].get("classes") else by_grammar(result)
