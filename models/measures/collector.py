"""Collecting the measures of a block of replicates, generation by generation."""

from itertools import groupby

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions
from iterlearn.models.measures.base import PopulationBatch
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec
from iterlearn.models.state import Columns, State

_BATCH = 4096  # learners. Measuring fewer at a time costs more in calls than in arithmetic
_LESSON_LENGTHS = ("items", "total_items")  # the last two measures, which come from the spec


class MeasureCollector:
    """Fills an array with the value of each measure, for each replicate and generation.

    A small population is not measured at once. Its columns are copied and left pending, and many
    are measured together when there are enough of them or when someone asks for the values.
    """

    def __init__(self, spec: Spec, replicates: range) -> None:
        self.spec, self.replicates, self.plan = spec, replicates, measure_plan(spec)
        self._pending_columns: dict[str, list[Array]] = {name: [] for name in self.plan.needs}
        self._pending: list[tuple[range, int]] = []  # the replicates and generation of each copy
        self._pending_rows = 0
        self._conditions = spec.at(0)  # of everything that is pending
        self._names: list[str] = []
        self._values = np.empty(0)
        self._guarantees: list[int] = []  # the measures that stay 0 once they have been 0
        self._lowest: Array = np.empty(0)  # their lowest values so far: (guarantees, replicates)
        self._stopped: dict[
            int, int
        ] = {}  # by position in the block, a replicate's last generation

    def add(self, replicates: range, state: State, now: Conditions) -> None:
        """Take in the present generation of some of the replicates."""
        if now is not self._conditions:
            before = self._conditions
            if now.language is not before.language or now.teaching is not before.teaching:
                self._measure_pending()
            self._conditions = now
        self._pending_rows += len(state.all_rows)
        full = self._pending_rows >= _BATCH
        for name, copies in self._pending_columns.items():
            copies.append(state.columns[name] if full else state.columns[name].copy())
        self._pending.append((replicates, state.generation))
        if full:
            self._measure_pending()

    def add_many(self, replicate: range, generations: range, columns: Columns) -> None:
        """Take in generations whose conditions are alike. `columns` has their rows in order."""
        self._measure_pending()
        self._measure([(replicate, generations)], columns, self.spec.at(generations[0]))

    def hold(self, replicates: Array, generation: int) -> None:
        """Keep these replicates' measures as they are in this generation, because they stopped."""
        self._stopped |= dict.fromkeys((replicates - self.replicates.start).tolist(), generation)

    def read(self) -> tuple[list[str], Array]:
        """Return the measures' names, and their values as (replicates, generations, measures)."""
        self._measure_pending()
        for row, end in self._stopped.items():
            self._values[row, end + 1 :, :-2] = self._values[row, end, :-2]
        return self._names, self._values

    def snapshot(self, generation: int) -> dict[str, Array]:
        """Return all that has been collected up to that generation, for a checkpoint."""
        self._measure_pending()
        stopped = np.array(list(self._stopped.items()), dtype=int)
        values = self._values[:, : generation + 1]
        return {"values": values, "lowest": self._lowest, "stopped": stopped}

    def restore(self, saved: dict[str, Array]) -> None:
        """Go on from a `snapshot`. The founders must have been added, since they give the names."""
        self._measure_pending()
        self._values[:, : saved["values"].shape[1]] = saved["values"]
        self._lowest, self._stopped = saved["lowest"], dict(saved["stopped"].tolist())

    def _measure_pending(self) -> None:
        if not self._pending:
            return
        columns = {}
        for name, copies in self._pending_columns.items():
            columns[name] = copies[0] if len(copies) == 1 else np.concatenate(copies)
            copies.clear()
        runs = []
        for replicates, entries in groupby(self._pending, key=lambda entry: entry[0]):
            generations = [generation for _, generation in entries]
            runs.append((replicates, range(generations[0], generations[-1] + 1)))
        self._pending, self._pending_rows = [], 0
        self._measure(runs, columns, self._conditions)

    def _measure(self, runs: list[tuple[range, range]], columns: Columns, now: Conditions) -> None:
        """Measure many populations. `runs` has their replicates and generations, in row order."""
        seats = self.spec.seats
        columns = {name: x.reshape(-1, seats, *x.shape[1:]) for name, x in columns.items()}
        generation = np.concatenate(
            [np.arange(span.start, span.stop).repeat(len(replicates)) for replicates, span in runs]
        )
        batch = PopulationBatch(
            columns, now, generation, self.plan.reported, tuple(self.spec.traits)
        )
        measured = batch.measured(self.plan.measures)
        if not self._names:
            self._allocate([name for name in measured if name not in _LESSON_LENGTHS])
        table = np.empty((len(self._names) - 2, len(generation)))
        for row, name in zip(table, self._names[:-2], strict=True):
            row[:] = measured[name]
        for replicates, generations in runs:
            count = len(generations) * len(replicates)
            shape = len(table), len(generations), len(replicates)
            self._write(replicates, generations, table[:, :count].reshape(shape))
            table = table[:, count:]

    def _allocate(self, names: list[str]) -> None:
        """Make the array of values, once the first measuring has shown the measures' names."""
        items = self.spec.items
        self._names = [*names, *_LESSON_LENGTHS]
        # Column-major, so that each generation's measures are written in one sweep.
        self._values = np.empty((len(self.replicates), len(items), len(self._names)), order="F")
        self._values[..., -2], self._values[..., -1] = items, items.astype(float).cumsum()
        families = [name.partition("[")[0] for name in names]
        self._guarantees = [i for i, name in enumerate(families) if name in self.plan.guarantees]
        self._lowest = np.ones((len(self._guarantees), len(self.replicates)))

    def _write(self, replicates: range, generations: range, values: Array) -> None:
        """Store `values`, of shape (measures, generations, replicates)."""
        first = replicates.start - self.replicates.start
        positions = slice(first, first + len(replicates))
        for measure, lowest_so_far in zip(self._guarantees, self._lowest, strict=True):
            # A type that nobody has just now is NaN, but its past still counts.
            series = values[measure]
            lowest = np.fmin.accumulate(series) if len(generations) > 1 else series
            lowest = np.fmin(lowest, lowest_so_far[positions])
            lowest_so_far[positions] = lowest[-1]
            np.minimum(series, lowest, out=series)
        self._values.T[:-2, generations.start : generations.stop, positions] = values
