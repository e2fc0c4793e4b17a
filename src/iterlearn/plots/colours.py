"""Assigns colours to grammars, classes and settings, so that all of a result's pictures agree."""

from typing import NamedTuple

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.plots.swept import is_numeric, values_of
from iterlearn.results.data import ResultData, reader_of
from iterlearn.scenario.data import Scenario


class ColourKey(NamedTuple):
    """A legend that sorts grammars into coloured groups.

    `title` is "grammar" or "class", and `names` lists the groups in the order of the palette.
    `codes` maps a grammar's name to the index of its group. Any other grammar is drawn grey, as
    "other".
    """

    title: str
    names: list[str]
    codes: dict[str, int]

    def colour(self, grammar: str) -> str:
        """Return the colour of this grammar's group, or grey if it is in none."""
        return style.colour(self.codes.get(grammar, -1))

    def shares(self, grammars: list[str], chances: Array) -> dict[str, Array]:
        """Sum the probabilities of the `grammars` within each group, and return them by its name.

        `chances` is shaped (..., grammars), and each sum is shaped (...). Grammars that are in no
        group are summed under "other".
        """
        codes = np.array([self.codes.get(grammar, -1) for grammar in grammars])
        sums = {name: chances[..., codes == i].sum(axis=-1) for i, name in enumerate(self.names)}
        if (codes < 0).any():
            sums["other"] = sums.get("other", 0) + chances[..., codes < 0].sum(axis=-1)
        return sums


def class_colour(classes: list[str], name: str) -> str:
    """Return the colour of the class `name` among all the `classes`. "other" is grey."""
    coloured = [label for label in classes if label != "other"]
    return style.colour(coloured.index(name)) if name in coloured else style.OTHER


def by_class(result: ResultData) -> ColourKey:
    """Return a key that colours grammars by class. A grammar in several takes the first."""
    point = result.info["points"][0]
    codes = dict[str, int]()
    classes = [name for name in point["classes"] if name != "other"][: len(style.PALETTE)]
    for index, name in reversed(list(enumerate(classes))):
        codes |= dict.fromkeys(
            (point["grammars"][grammar] for grammar in point["classes"][name]), index
        )
    return ColourKey("class", classes, codes)


def by_grammar(result: ResultData) -> ColourKey:
    """Return a key with a colour for each grammar, or for the commonest if there are too many."""
    point = result.info["points"][0]
    names = point["grammars"]
    if len(names) > len(style.PALETTE) or point["belief"] != "listed":
        if reader_of(result).has_table("learners"):
            counts = result.learners["grammar"].astype(str).value_counts(sort=False)
        else:
            shares = reader_of(result).share_measures
            grammar_of_measure = {measure: grammar for grammar, measure in shares.items()}
            grammar_of_row = result.summary["measure"].map(grammar_of_measure)
            counts = result.summary.groupby(grammar_of_row, sort=False)["mean"].sum()
        commonest_first = counts.sort_values(ascending=False, kind="stable").index
        names = commonest_first[: len(style.PALETTE)].tolist()
    return ColourKey("grammar", names, {name: index for index, name in enumerate(names)})


def measure_colour(result: ResultData, measure: str, index: int = 0) -> str:
    """Return the colour of a measure's line, which is line number `index` of its panel.

    A grammar or a class has its own colour. So has a rate or an estimate, where that is the
    grammar. Other measures have muted colours, so that they are not taken for a grammar.
    """
    point = result.info["points"][0]
    family, which, _ = reader_of(result).measure_names[measure]
    if family == "class":
        return class_colour(list(point["classes"]), which)
    if family in ("share", "fixed"):
        return by_grammar(result).colour(which)
    if family in ("rate", "estimate") and not point["grammars"]:
        return style.colour(index)
    return style.NEUTRALS[index % len(style.NEUTRALS)]


def distinct_colours(count: int) -> list[str]:
    """Return a colour that no grammar has for each of `count` groups, cases or settings."""
    if count > len(style.GROUP_PALETTE):
        return style.ramp(count, 0.9)
    return [style.group_colour(index) for index in range(count)]


def setting_colours(result: ResultData, key: str) -> dict[object, str]:
    """Return a colour for each value of a swept key. Numbers run from dark to light.

    A case that failed does not shift the colours of the others.
    """
    values = values_of(result, key)
    if key == "case":
        values = list(Scenario(cases=result.info["scenario"]["cases"]).sweep["case"])
    is_ordered = is_numeric(result, key) and len(values) > 2
    colours = style.ramp(len(values), 0.8) if is_ordered else distinct_colours(len(values))
    return dict(zip(values, colours, strict=True))
