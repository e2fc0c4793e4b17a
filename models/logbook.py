"""The measures of a block of replicates, generation by generation."""

from itertools import groupby

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions
from iterlearn.models.measures import Census
from iterlearn.models.spec import Spec
from iterlearn.models.state import State

_BATCH = 4096  # learners. Measuring fewer at a time costs more in calls than in arithmetic


class Logbook:
    """Small populations are noted, and measured many at a time or when someone asks."""

    def __init__(self, spec: Spec, replicates: range) -> None:
        self.spec, self.replicates = spec, replicates
        self._noted: dict[str, list[Array]] = {name: [] for name in spec.measured}
        self._entries: list[tuple[range, int]] = []  # the replicates and generation of each note
        self._rows = 0
        self._now = spec.at(0)  # the conditions of all that is noted
        self._names: list[str] = []
        self._values = np.empty(0)

    def note(self, replicates: range, state: State, now: Conditions) -> None:
        """Take down a generation of some of the replicates."""
        if now is not self._now:
            if now.language is not self._now.language or now.teaching is not self._now.teaching:
                self._measure()
            self._now = now
        self._rows += state.past.rows
        full = self._rows >= _BATCH
        for name, notes in self._noted.items():
            notes.append(state.fields[name] if full else state.fields[name].copy())
        self._entries.append((replicates, state.generation))
        if full:
            self._measure()

    def read(self) -> tuple[list[str], Array]:
        """The measures' names, and their values by replicate, generation and measure."""
        self._measure()
        return self._names, self._values

    def _measure(self) -> None:
        if not self._entries:
            return
        spec, fields = self.spec, {}
        for name, notes in self._noted.items():
            joined = notes[0] if len(notes) == 1 else np.concatenate(notes)
            fields[name] = joined.reshape(-1, spec.seats, *joined.shape[1:])
            notes.clear()
        generations = np.repeat([t for _, t in self._entries], len(self._entries[0][0]))
        census = Census(fields, self._now, generations)
        found = {name: value for each in spec.measures for name, value in each(census).items()}
        found |= {"items": spec.items[generations], "total_items": spec.total_items[generations]}
        if not self._names:
            self._names = list(found)
            shape = (len(self.replicates), spec.generations + 1, len(found))
            # Column-major, so that each generation's measures are written in one sweep.
            self._values = np.empty(shape, order="F")
        rows = np.empty((len(found), len(generations)))
        for row, name in zip(rows, self._names, strict=True):
            row[:] = found[name]
        self._enter(rows)
        self._entries, self._rows = [], 0

    def _enter(self, rows: Array) -> None:
        """`rows` is by measure, and then by population in the order of the entries."""
        lasting = [self._names.index(name) for name in self.spec.guarantees]
        for replicates, entries in groupby(self._entries, key=lambda entry: entry[0]):
            first, *later = (generation for _, generation in entries)
            end, start = first + 1 + len(later), replicates.start - self.replicates.start
            own = self._values.T[:, :, start : start + len(replicates)]
            count = (end - first) * len(replicates)
            own[:, first:end], rows = (
                rows[:, :count].reshape(len(rows), end - first, -1),
                rows[:, count:],
            )
            for measure in lasting:  # once lost, never regained
                so_far = own[measure, max(first - 1, 0) : end]
                if later:
                    np.minimum.accumulate(so_far, out=so_far)
                else:  # the same, and far quicker over many replicates
                    np.minimum(so_far[0], so_far[-1], out=so_far[-1])
