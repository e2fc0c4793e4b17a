"""A run that gives results as it goes: first its theory, and then ever more replicates."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from time import perf_counter

import pyarrow as pa

from iterlearn.models.engines.recording import Recording
from iterlearn.models.spec import Spec
from iterlearn.results.data import ResultData
from iterlearn.results.format import Info, as_written
from iterlearn.results.joining import join
from iterlearn.results.pieces import Piece, Solved
from iterlearn.results.stores import InMemory
from iterlearn.results.tables import long_table, stacked
from iterlearn.running.job import Job
from iterlearn.running.tasks import Simulate, Solve
from iterlearn.scenario.data import Scenario

_MIN_SECONDS_BETWEEN_RESULTS = 0.2
_PREVIEW_CELLS = 4000  # With fewer numbers in its arrays, a generation is hardly any quicker.
_MIN_PREVIEWS_IN_BLOCK = 8  # A preview that is any nearer to a block in size is not worth its time.


class ProgressiveRun:
    """Runs one scenario without a sweep, and gives partial results for the explorer to show.

    Its last result has the same numbers as `run` gives.
    """

    def __init__(self, scenario: Scenario) -> None:
        job = Job(scenario, None, 1)
        self._point = job.points[0]
        self._info: Info = job.info() | {"failures": [], "files": {}}
        self.replicates = int(self._point.description["replicates"])
        if job.engine == "mesa":
            # Each Mesa replicate has its own random stream, so smaller blocks change no number.
            max_size = len(self._point.blocks[0]) // 4
            self._point.blocks = list(_doubling_blocks(self.replicates, max_size))
        tasks = dict(job.tasks(self._point, lambda _: True, None))
        self._simulations = {key: task for key, task in tasks.items() if isinstance(task, Simulate)}
        self._solve = next(task for task in tasks.values() if isinstance(task, Solve))
        self._solved = self._solve.usual()[0]

    def theory(self) -> ResultData | None:
        """Return the theory that is quick to compute, as a result whose means are that theory.

        Return None if the scenario has no such theory.
        """
        means, description = self._solved.columns.get("theory"), self._point.description
        if not means:
            return None
        values = stacked(means, list(means), description["generations"])
        summary = long_table(list(means), mean=values, sd=0 * values, theory=values)
        info = self._info | {"points": [{"parameters": {}, **description, **self._solved.about}]}
        return ResultData(InMemory(summary, {}, info), info)

    def preview(self) -> ResultData | None:
        """Simulate a few replicates by themselves, or return None if the first block is as quick.

        The replicates of a block may share one random stream, so it cannot be cut up without
        changing its numbers. These few follow the same model, but no later result includes them.
        """
        task = next(iter(self._simulations.values()))
        cells = task.spec.seats * task.spec.language.effort(1, False)
        few = range(max(_PREVIEW_CELLS // cells, 1))
        if len(few) * _MIN_PREVIEWS_IN_BLOCK > len(task.replicates):
            return None
        piece = replace(task, replicates=few, recording=Recording())()
        return self._result_of({self._point.key(few): piece}, [few])

    def results(self) -> Iterator[ResultData]:
        """Simulate the blocks of replicates in turn, and now and then yield the result so far.

        The first result has one block. The last has them all, and any finite theory. None has
        recorded learners, because recording a learner can take longer than teaching it.
        """
        pieces: dict[str, Piece] = {}
        solver = threading.Thread(target=self._solve_in_full, daemon=True)
        next_result_time = 0.0
        for blocks_done, (key, task) in enumerate(self._simulations.items(), 1):
            pieces[key] = replace(task, recording=Recording())()
            only_theory_remains = blocks_done == len(self._simulations) and solver.is_alive()
            if perf_counter() >= next_result_time or only_theory_remains:
                started = perf_counter()
                yield self._result_of(pieces, self._point.blocks[:blocks_done])
                # Showing results should take at most a quarter of the time.
                seconds_showing = perf_counter() - started
                pause = max(3 * seconds_showing, _MIN_SECONDS_BETWEEN_RESULTS)
                next_result_time = perf_counter() + pause
            if (
                blocks_done == 1
            ):  # The solver starts only here, so as not to delay the first result.
                solver.start()
        solver.join()
        yield self._result_of(pieces, self._point.blocks)

    def recorded(self) -> ResultData | None:
        """Simulate the first block again, and return its result with the learners recorded.

        Return None if the scenario does not record learners.
        """
        if not self._point.recorded:
            return None
        key, task = next(iter(self._simulations.items()))
        return self._result_of({key: task()}, [task.replicates], self._point.recorded)

    def _solve_in_full(self) -> None:
        """Replace the quick theory with all the theory, including that of a finite population."""
        self._solved = self._solve()

    def _result_of(
        self, pieces: dict[str, Piece], blocks: list[range], recorded: Spec | None = None
    ) -> ResultData:
        """Join the pieces of these `blocks` of replicates, and the theory so far, into a result.

        `recorded` is the run's spec if the pieces hold recorded learners.
        """
        solved = self._solved
        description = self._point.description | {"replicates": blocks[-1].stop}
        point = replace(self._point, blocks=blocks, description=description, recorded=recorded)
        pieces = pieces | {point.key(None): Solved(solved.about, solved.columns)}
        tables: dict[str, list[pa.Table]] = defaultdict(list)
        joined = join([point], pieces.__getitem__, lambda name, table: tables[name].append(table))
        info = as_written(self._info | {"points": joined.points})
        return ResultData(InMemory(joined.summary, dict(tables), info), info)


def _doubling_blocks(replicates: int, max_size: int) -> Iterator[range]:
    """Cut the replicates into blocks of 1, 1, 2, 4 and so on, which stop growing at `max_size`."""
    start = 0
    while start < replicates:
        size = max(min(start, max_size), 1)
        yield range(start, min(start + size, replicates))
        start += size
