"""Sorts a result's speakers into groups, by their type or by an attribute of their seats."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, brief, suggestion
from iterlearn.results.reader import ResultReader

MOST_GROUPS = 12  # a picture has room for this many
_RANGES = 4  # a quantity with more values than that is cut into this many ranges
_PREFIX = "attribute:"


class Groups(NamedTuple):
    """The group of every speaker in one replicate.

    Attributes:
        by: "type", or the name of the attribute.
        names: The name of each group.
        indices: Each speaker's index into `names`, shaped (generations, seats). For an attribute,
            which never changes, the shape is (1, seats).
    """

    by: str
    names: list[str]
    indices: Array

    def of(self, generations: Array | int, seats: Array) -> Array:
        """Return the index of the group of whoever held these seats in these generations."""
        return np.asarray(self.indices[generations if len(self.indices) > 1 else 0, seats])

    def fewer(self) -> "Groups":
        """Return at most `MOST_GROUPS` groups, by joining the smallest into one."""
        if len(self.names) <= MOST_GROUPS:
            return self
        sizes = np.bincount(self.indices.ravel(), minlength=len(self.names))
        kept = np.sort(np.argsort(-sizes, kind="stable")[: MOST_GROUPS - 1])
        new_index = np.full(len(self.names), len(kept))
        new_index[kept] = np.arange(len(kept))
        names = [*(self.names[index] for index in kept), f"{len(sizes) - len(kept):,} others"]
        return Groups(self.by, names, new_index[self.indices])


def usual_grouping(reader: ResultReader) -> str | None:
    """Return what to group a recorded run's speakers by when the user does not say, or None.

    It is the attribute `community`, or else "type", or else the first attribute with a few values
    that seats share. Whichever it is must give at least two groups.
    """
    counts = {name: values.nunique() for name, values in _attributes(reader).items()}
    if counts.get("community", 0) > 1:
        return "community"
    point = reader.info["points"][0]
    if len(point["types"]) > 1:
        return "type"
    most = min(MOST_GROUPS, point["seats"] // 2)
    return next((_PREFIX + name for name, count in counts.items() if 1 < count <= most), None)


def groups_of(reader: ResultReader, by: str | None, replicate: int) -> Groups:
    """Group a recorded replicate's speakers `by` "type" or an attribute, or in the usual way."""
    reader.check_recorded(replicate)
    attributes = _attributes(reader)
    choices = ["type", *attributes]
    if by is None and (by := usual_grouping(reader)) is None:
        if attributes:
            raise InputError(f"is needed here. {suggestion('', choices)}", "by")
        raise InputError(
            "this run has no groups. Give it communities, seat attributes or several [[learners]]."
        )
    wanted = str(by).strip()
    if wanted.lower() == "type":
        point = reader.info["points"][0]
        names = [learner_type["name"] for learner_type in point["types"]]
        types = reader.columns("learners", replicate, ["type"])["type"]
        return Groups("type", names, indices_in(names, types).reshape(-1, point["seats"]))
    wanted = wanted.removeprefix(_PREFIX)
    spellings = {name.casefold(): name for name in attributes}
    name = wanted if wanted in attributes else spellings.get(wanted.casefold())
    if name is None:
        problem = f"no seat has the attribute {brief(wanted)}. {suggestion(wanted, choices)}"
        raise InputError(problem, "by")
    names, indices = _group_values(attributes[name])
    return Groups(name, names, indices[None])


def indices_in(names: list[str], column: pd.Series) -> Array:
    """Return the index in `names` of each value of a column, or −1 where it is not there."""
    values = pd.Categorical(column)
    indices = pd.Index(names, dtype=str).get_indexer(values.categories.astype(str))
    return np.asarray(indices.astype(np.int32)[values.codes])


def _attributes(reader: ResultReader) -> dict[str, pd.Series]:
    """Return each attribute's text for every seat, leaving out those of a sweep's other points."""
    seats = reader.table("seats")
    return {
        column.removeprefix(_PREFIX): seats[column]
        for column in seats
        if column.startswith(_PREFIX) and seats[column].notna().all()
    }


def _group_values(values: pd.Series) -> tuple[list[str], Array]:
    """Return the names of an attribute's groups, and each seat's index into them, shaped (seats,).

    Groups come in the order of their first seats, which gives them the colours that they have in
    the picture of the network. Ranges ascend, and seats that lack the attribute come last.
    """
    is_missing = values.isin(["", "NA", "nan", "NaN"])  # as R and pandas write a missing number
    is_numeric = np.isfinite(pd.to_numeric(values[~is_missing], errors="coerce")).all()
    is_given = (~is_missing if is_numeric else values != "").to_numpy()
    given, distinct = pd.factorize(values[is_given])
    names = list(distinct)
    if is_numeric and len(names) > MOST_GROUPS:
        numbers = np.asarray(pd.to_numeric(distinct), dtype=float)
        order = np.argsort(numbers, kind="stable")
        # Whole numbers that count up from 0 or 1 name the groups, and do not measure anything.
        if not (numbers.min() in (0, 1) and (np.diff(numbers[order]) == 1).all()):
            names, given = _ranges([names[index] for index in order], np.argsort(order)[given])
    indices = np.full(len(values), len(names), dtype=np.int32)
    indices[is_given] = given
    return names if is_given.all() else [*names, "(no value)"], indices


def _ranges(ascending: list[str], indices: Array) -> tuple[list[str], Array]:
    """Cut ascending numbers into ranges that hold about equally many seats.

    `indices` has each seat's index into `ascending`. Return the ranges' names, such as "18 to 34",
    and each seat's index into those.
    """
    cuts = np.quantile(indices, np.arange(1, _RANGES) / _RANGES, method="lower") + 1
    starts = np.unique([0, *np.minimum(cuts, len(ascending) - 1), len(ascending)]).astype(int)
    for digits in range(4, 18):  # as few as tell one range from the next
        ends = [
            [
                np.format_float_positional(float(text), digits, fractional=False, trim="-")
                if "." in text
                else text
                for text in (ascending[start], ascending[stop - 1])
            ]
            for start, stop in pairwise(starts)
        ]
        if all(lower[1] != higher[0] for lower, higher in pairwise(ends)):
            break
    names = [low if low == high else f"{low} to {high}" for low, high in ends]
    return names, np.searchsorted(starts, indices, "right") - 1
