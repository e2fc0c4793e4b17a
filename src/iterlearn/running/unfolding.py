"""A run that shows itself as it goes: first its theory, and then ever more replicates."""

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

_PAUSE = 0.2  # seconds of simulation between two showings, at the least


class Unfolding:
    """One scenario, which is no sweep. Its last result has the numbers that `run` gives."""

    def __init__(self, scenario: Scenario) -> None:
        self._job = job = Job(scenario, None, 1)
        self._point = job.points[0]
        self._info: Info = job.info() | {"failures": [], "files": {}}
        self.replicates = int(self._point.description["replicates"])
        if job.engine == "mesa":  # each replicate has its own stream, so blocks may be any size
            self._point.blocks = list(_doubling(self.replicates, len(self._point.blocks[0])))
        tasks = dict(job.tasks(self._point, lambda _: True, None))
        solve = tasks.pop(self._point.key(None))
        assert isinstance(solve, Solve)
        self._solve, self._solved = solve, solve.usual()[0]
        self._tasks = {key: task for key, task in tasks.items() if isinstance(task, Simulate)}

    def theory(self) -> ResultData | None:
        """The quick theory, if there is any, as a result whose means are that theory."""
        means, about = self._solved.columns.get("theory"), self._point.description
        if not means:
            return None
        values = stacked(means, list(means), about["generations"])
        summary = long_table(list(means), mean=values, sd=0 * values, theory=values)
        info = self._info | {"points": [{"parameters": {}, **about, **self._solved.about}]}
        return ResultData(InMemory(summary, {}, info), info)

    def results(self) -> Iterator[ResultData]:
        """The first has one block of replicates, and the last has all and any finite theory.

        They record no learner, which may take longer than teaching it.
        """
        shelf: dict[str, Piece] = {}
        solver = threading.Thread(target=self._solve_in_full, daemon=True)
        due = 0.0
        for count, (key, task) in enumerate(self._tasks.items(), 1):
            shelf[key] = replace(task, recording=Recording())()
            if perf_counter() >= due or (count == len(self._tasks) and solver.is_alive()):
                started = perf_counter()
                yield self._joined(shelf, count)
                due = perf_counter() + max(3 * (perf_counter() - started), _PAUSE)
            if count == 1:
                solver.start()
        solver.join()
        yield self._joined(shelf, len(self._tasks))

    def recorded(self) -> ResultData | None:
        """The first block again, with its learners, if the scenario records them."""
        key, task = next(iter(self._tasks.items()))
        return (
            self._joined({key: task()}, 1, self._point.recorded) if self._point.recorded else None
        )

    def _solve_in_full(self) -> None:
        self._solved = self._solve()

    def _joined(
        self, shelf: dict[str, Piece], count: int, recorded: Spec | None = None
    ) -> ResultData:
        blocks, solved = self._point.blocks[:count], self._solved
        about = self._point.description | {"replicates": blocks[-1].stop}
        point = replace(self._point, blocks=blocks, description=about, recorded=recorded)
        pieces = shelf | {point.key(None): Solved(solved.about, solved.columns)}
        parts: dict[str, list[pa.Table]] = defaultdict(list)
        joined = join([point], pieces.__getitem__, lambda name, table: parts[name].append(table))
        info = as_written(self._info | {"points": joined.points})
        return ResultData(InMemory(joined.summary, dict(parts), info), info)


def _doubling(total: int, most: int) -> Iterator[range]:
    start = 0
    while start < total:
        block = range(start, min(start + max(min(start, most // 4), 1), total))
        yield block
        start = block.stop
