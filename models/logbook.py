"""The measures of some replicates, generation by generation."""

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions
from iterlearn.models.measures import Census
from iterlearn.models.spec import Spec
from iterlearn.models.state import State
from iterlearn.models.voice import Fields

_BATCH = 4096  # learners. Measuring fewer at a time costs more in calls than in arithmetic


class Logbook:
    """Small populations are noted, and measured many generations at a time when someone asks."""

    def __init__(self, spec: Spec, replicates: int) -> None:
        self._spec, self._replicates = spec, replicates
        self._waiting: list[Fields] = []
        self._now = spec.at(0)  # the conditions of those that wait
        self._done = 0  # generations measured
        self._names: list[str] = []
        self._values = np.empty((replicates, 0, 0))

    def note(self, state: State, now: Conditions) -> None:
        """Take down the next generation."""
        if now.language is not self._now.language or now.teaching is not self._now.teaching:
            self._measure()
            self._now = now
        fields, rows = state.fields, state.past.rows
        if rows >= _BATCH:
            self._waiting.append({name: fields[name] for name in self._spec.measured})
        else:
            self._waiting.append({name: fields[name].copy() for name in self._spec.measured})
        if len(self._waiting) * rows >= _BATCH:
            self._measure()

    def read(self) -> tuple[list[str], Array]:
        """The measures' names, and their values so far by replicate, generation and measure."""
        self._measure()
        return self._names, self._values[:, : self._done]

    def _measure(self) -> None:
        if not self._waiting:
            return
        spec, count = self._spec, len(self._waiting)
        first = self._done
        generations = np.arange(first, first + count).repeat(self._replicates)
        census = Census(self._by_population(), self._now, generations)
        found = {name: value for each in spec.measures for name, value in each(census).items()}
        found |= {"items": spec.items[generations], "total_items": spec.total_items[generations]}
        if not first:
            self._names = list(found)
            # Column-major, so that each generation's measures are written in one sweep.
            self._values = np.empty((self._replicates, spec.generations + 1, len(found)), order="F")
        for name, column in zip(self._names, self._values.T, strict=True):
            column[first : first + count].reshape(-1)[:] = found[name]
            if name in spec.guarantees:  # once lost, never regained
                so_far = column[max(first - 1, 0) : first + count]
                np.minimum.accumulate(so_far, out=so_far)
        self._waiting, self._done = [], first + count

    def _by_population(self) -> Fields:
        fields = {}
        for name, first in self._waiting[0].items():
            parts = [noted[name] for noted in self._waiting]
            joined = first if len(parts) == 1 else np.concatenate(parts)
            fields[name] = joined.reshape(-1, self._spec.seats, *first.shape[1:])
        return fields
