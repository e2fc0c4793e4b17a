"""`record.by`: the measures again, for each value of a seat attribute and each type of learner."""

from collections.abc import Mapping, Sequence

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.measures.base import Census, Measure


def of_type(name: str) -> str:
    """What the names of a type's measures end with."""
    return f"[type={name}]"


class _Again(Measure):
    def __init__(self, measures: Sequence[Measure]) -> None:
        self.measures = measures
        self.needs = frozenset().union(*(each.needs for each in measures))


class BySeats(_Again):
    """`subsets` has the seats of each, under what its measures' names end with."""

    def __init__(self, measures: Sequence[Measure], subsets: Mapping[str, Array]) -> None:
        super().__init__(measures)
        self.subsets = subsets

    def __call__(self, census: Census) -> Mapping[str, Array]:
        everyone = np.arange(len(census.generation))
        return {
            name + ending: values
            for ending, seats in self.subsets.items()
            for name, values in census.part(everyone, seats).measured(self.measures).items()
        }


class ByType(_Again):
    """A population with nobody of a type is left out of that type's measures."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        super().__init__(measures)
        self.needs |= {"type"}

    def __call__(self, census: Census) -> Mapping[str, Array]:
        types, count = census.now.types, len(census.generation)
        found: dict[str, Array] = {}  # by measure, and then by type and population
        for each in types:
            members = census.fields["type"] == each.index
            sizes = members.sum(axis=1)
            for size in np.unique(sizes[sizes > 0]):  # a measure takes populations of one size
                rows = np.flatnonzero(sizes == size)
                part = census.part(rows, members[rows].nonzero()[1].reshape(len(rows), size))
                for name, values in part.measured(self.measures).items():
                    if name not in found:
                        found[name] = np.full((len(types), count), np.nan)
                    found[name][each.index, rows] = values
        return {
            name + of_type(each.name): found[name][each.index] for each in types for name in found
        }
