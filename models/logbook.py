"""The measures of a block of replicates, generation by generation."""

from itertools import groupby

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions
from iterlearn.models.measures.base import Census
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
        self._lasting: list[int] = []  # the measures that are never regained once they are lost
        self._kept: Array = np.empty(0)  # their lowest so far, by replicate
        self._ends: dict[int, int] = {}  # by row, the generation in which a replicate stopped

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

    def hold(self, replicates: Array, generation: int) -> None:
        """These replicates have stopped, so their measures stay as in that generation."""
        self._ends |= dict.fromkeys((replicates - self.replicates.start).tolist(), generation)

    def read(self) -> tuple[list[str], Array]:
        """The measures' names, and their values by replicate, generation and measure."""
        self._measure()
        for row, end in self._ends.items():
            self._values[row, end + 1 :, :-2] = self._values[row, end, :-2]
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
        found = Census(fields, self._now, generations, spec.reported).measured(spec.measures)
        for name in ("items", "total_items"):  # these are the spec's, whatever a language says
            found.pop(name, None)
        if not self._names:
            self._begin(list(found))
        rows = np.empty((len(found), len(generations)))
        for row, name in zip(rows, self._names[:-2], strict=True):
            row[:] = found[name]
        self._enter(rows)
        self._entries, self._rows = [], 0

    def _begin(self, names: list[str]) -> None:
        spec = self.spec
        self._names = [*names, "items", "total_items"]
        # Column-major, so that each generation's measures are written in one sweep.
        shape = (len(self.replicates), spec.generations + 1, len(self._names))
        self._values = np.empty(shape, order="F")
        self._values[..., -2], self._values[..., -1] = spec.items, spec.total_items
        self._lasting = [i for i, x in enumerate(names) if x.partition("[")[0] in spec.guarantees]
        self._kept = np.ones((len(self._lasting), len(self.replicates)))

    def _enter(self, rows: Array) -> None:
        """`rows` is by measure, and then by population in the order of the entries."""
        for replicates, entries in groupby(self._entries, key=lambda entry: entry[0]):
            generations = [generation for _, generation in entries]
            start, count = replicates.start - self.replicates.start, len(replicates)
            own = slice(start, start + count)
            new = rows[:, : len(generations) * count].reshape(len(rows), len(generations), count)
            for measure, kept in zip(self._lasting, self._kept, strict=True):
                # A type that nobody has just now is NaN, but its past still counts.
                lowest = np.fmin.accumulate(new[measure]) if len(generations) > 1 else new[measure]
                lowest = np.fmin(lowest, kept[own])
                kept[own] = lowest[-1]
                np.minimum(new[measure], lowest, out=new[measure])
            self._values.T[:-2, generations[0] : generations[-1] + 1, own] = new
            rows = rows[:, len(generations) * count :]
