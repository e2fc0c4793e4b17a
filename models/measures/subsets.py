"""`record.by`: the measures again, for each value of a seat attribute and each type of learner."""

from collections.abc import Mapping, Sequence

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.measures.base import Measure, PopulationBatch


def type_suffix(name: str) -> str:
    """Return what the names of one type's measures end with."""
    return f"[type={name}]"


class BySeats(Measure):
    """Takes some measures on each subset of the seats. `subsets` maps a suffix to its seats."""

    def __init__(self, measures: Sequence[Measure], subsets: Mapping[str, Array]) -> None:
        self.measures, self.subsets = measures, subsets
        self.needs = frozenset().union(*(measure.needs for measure in measures))

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        populations = np.arange(len(batch.generation))
        return {
            name + suffix: values
            for suffix, seats in self.subsets.items()
            for name, values in batch.part(populations, seats).measured(self.measures).items()
        }


class ByType(Measure):
    """Takes some measures on each type of learner, giving NaN where nobody is of that type."""

    def __init__(self, measures: Sequence[Measure]) -> None:
        self.measures = measures
        self.needs = frozenset({"type"}).union(*(measure.needs for measure in measures))

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        types, count = batch.now.types, len(batch.generation)
        tables: dict[str, Array] = {}  # for each measure: (types, populations)
        for learner_type in types:
            members = batch.columns["type"] == learner_type.index
            sizes = members.sum(axis=1)
            for size in np.unique(sizes[sizes > 0]):  # a measure takes populations of one size
                rows = np.flatnonzero(sizes == size)
                part = batch.part(rows, members[rows].nonzero()[1].reshape(len(rows), size))
                for name, values in part.measured(self.measures).items():
                    if name not in tables:
                        tables[name] = np.full((len(types), count), np.nan)
                    tables[name][learner_type.index, rows] = values
        return {
            name + type_suffix(learner_type.name): table[learner_type.index]
            for learner_type in types
            for name, table in tables.items()
        }
