"""The measures of a block of replicates, generation by generation."""

from itertools import groupby

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions
from iterlearn.models.measures.base import Census
from iterlearn.models.spec import Spec
from iterlearn.models.state import State
from iterlearn.models.voice import Fields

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
        fields = {}
        for name, notes in self._noted.items():
            fields[name] = notes[0] if len(notes) == 1 else np.concatenate(notes)
            notes.clear()
        runs = []
        for replicates, entries in groupby(self._entries, key=lambda entry: entry[0]):
            generations = [generation for _, generation in entries]
            runs.append((replicates, range(generations[0], generations[-1] + 1)))
        self._entries, self._rows = [], 0
        self._enter(runs, fields, self._now)

    def note_many(self, replicate: range, generations: range, fields: Fields) -> None:
        """Take down generations that are all alike. `fields` has their rows one after another."""
        self._measure()
        self._enter([(replicate, generations)], fields, self.spec.at(generations[0]))

    def _enter(self, runs: list[tuple[range, range]], fields: Fields, now: Conditions) -> None:
        """`runs` gives the replicates and generations of the rows of the `fields`, in order."""
        spec = self.spec
        fields = {name: x.reshape(-1, spec.seats, *x.shape[1:]) for name, x in fields.items()}
        when = np.concatenate([np.arange(t.start, t.stop).repeat(len(own)) for own, t in runs])
        found = Census(fields, now, when, spec.reported).measured(spec.measures)
        for name in ("items", "total_items"):  # these are the spec's, whatever a language says
            found.pop(name, None)
        if not self._names:
            self._begin(list(found))
        rows = np.empty((len(found), len(when)))
        for row, name in zip(rows, self._names[:-2], strict=True):
            row[:] = found[name]
        for replicates, generations in runs:
            count = len(generations) * len(replicates)
            shape = len(rows), len(generations), len(replicates)
            self._write(replicates, generations, rows[:, :count].reshape(shape))
            rows = rows[:, count:]

    def _begin(self, names: list[str]) -> None:
        spec = self.spec
        self._names = [*names, "items", "total_items"]
        # Column-major, so that each generation's measures are written in one sweep.
        shape = (len(self.replicates), spec.generations + 1, len(self._names))
        self._values = np.empty(shape, order="F")
        self._values[..., -2], self._values[..., -1] = spec.items, spec.total_items
        self._lasting = [i for i, x in enumerate(names) if x.partition("[")[0] in spec.guarantees]
        self._kept = np.ones((len(self._lasting), len(self.replicates)))

    def _write(self, replicates: range, generations: range, new: Array) -> None:
        """`new` is by measure, generation and replicate."""
        own = slice(
            replicates.start - self.replicates.start, replicates.stop - self.replicates.start
        )
        for measure, kept in zip(self._lasting, self._kept, strict=True):
            # A type that nobody has just now is NaN, but its past still counts.
            lowest = np.fmin.accumulate(new[measure]) if len(generations) > 1 else new[measure]
            lowest = np.fmin(lowest, kept[own])
            kept[own] = lowest[-1]
            np.minimum(new[measure], lowest, out=new[measure])
        self._values.T[:-2, generations.start : generations.stop, own] = new

    def snapshot(self, generation: int) -> dict[str, Array]:
        """All that it knows up to that generation."""
        self._measure()
        ends = np.array(list(self._ends.items()), dtype=int)
        return {"values": self._values[:, : generation + 1], "kept": self._kept, "ends": ends}

    def restore(self, saved: dict[str, Array]) -> None:
        self._measure()  # the founders, which give the measures' names
        self._values[:, : saved["values"].shape[1]] = saved["values"]
        self._kept, self._ends = saved["kept"], dict(saved["ends"].tolist())
