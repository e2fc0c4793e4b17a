"""`iterlearn.run`: checks everything, simulates what is not yet saved, and writes the result."""

import hashlib
import json
import os
import platform
import shutil
import tempfile
import weakref
from collections.abc import Iterator
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from time import perf_counter
from typing import Any

from rich.console import Console
from rich.progress import Progress

from iterlearn import reporting
from iterlearn.base import limits
from iterlearn.base.errors import InputError, at, brief
from iterlearn.base.plugin_code import source_digest
from iterlearn.base.reading import announce
from iterlearn.frames import swept_columns
from iterlearn.results import FORMAT, Result, load
from iterlearn.running import preflight, tables
from iterlearn.running.folder import Folder
from iterlearn.running.tasks import Task, blocks
from iterlearn.running.workers import Workers, cores, ship_by_value
from iterlearn.scenario import Scenario, ScenarioLike, as_scenario

_LIBRARIES = ("iterlearn", "mesa", "numpy", "scipy", "networkx", "numba", "pandas", "pyarrow")
_SLOW_MESA_LESSONS = 2_000_000


def run(
    scenario: ScenarioLike,
    out: str | os.PathLike[str] | None = None,
    *,
    engine: str | None = None,
    workers: int = 1,
    threads: int | None = None,
    scheduler: Any = None,
    learner: type | None = None,
    plots: bool = True,
    force: bool = False,
    progress: bool = False,
) -> Result:
    """Simulate a scenario: a `Scenario`, a dict, a TOML path or the name of an example.

    With `out`, the tables and pictures go to that folder, and calling again resumes. `scheduler`
    is a Dask address or client, and `learner` a subclass of `Learner`. `threads` is for each
    array engine; by default the workers share the cores. If points of a sweep fail, the others
    are returned and `result.failures` says why.
    """
    scenario = as_scenario(scenario)
    if engine is not None:
        scenario = scenario.set({"engine": engine})
    if threads is not None and not 1 <= threads <= 1024:
        raise InputError("must be from 1 to 1,024.", "threads")
    pool = Workers(workers, scheduler)
    threads = threads or (1 if scheduler is not None else max(cores() // workers, 1))
    job = _Job(scenario, learner, threads)
    folder = Folder(Path(tempfile.mkdtemp(prefix="iterlearn-") if out is None else out))
    try:
        with pool, folder.locked():
            fresh = job.carry_out(folder, pool, force, progress)
            result = load(folder.path)
            if out is not None and plots and (fresh or not (folder.path / "report.html").exists()):
                reporting.report(result)
    except BaseException:
        if out is None:
            shutil.rmtree(folder.path, ignore_errors=True)
        raise
    if out is None:
        weakref.finalize(result, shutil.rmtree, folder.path, ignore_errors=True)
    return result


@dataclass
class _Job:
    scenario: Scenario
    learner: type | None
    threads: int
    blocks: list[list[range]] = field(default_factory=list)
    failures: dict[int, BaseException] = field(default_factory=dict)

    def __post_init__(self) -> None:
        """Build every point once, so that a wrong one stops the run before it starts."""
        started, self.points = perf_counter(), self.scenario.points()
        self.notices: list[str] = []
        self.inputs: dict[str, str] = {}
        self.lengths: list[int] = []
        self.engines: set[str] = set()
        plugins, rows, recorded, slow = set(), 0, 0.0, 0
        for point in self.points:
            one = self.scenario.at(point)
            with at(source=one.source):
                keys, world = one._keys, one._world
                preflight.check_runnable(keys, world, self.learner)
                recorded += preflight.recording(keys, world, bool(point))[1]
                rows += (world.generations + 1) * (len(world.reported) + 6)
                limits.within(
                    rows, limits.SUMMARY_ROWS, "rows of summary", "Use fewer.", "generations"
                )
                limits.within(
                    recorded, limits.RECORDED_ROWS, "recorded rows", "Record less.", "record"
                )
                # In a sweep, a plug-in that fails at one point must not stop the rest.
                if not point:
                    preflight.rehearse(world, one._gathered.plugins)
            self.blocks.append(blocks(world, keys.engine, keys.replicates))
            self.lengths.append(world.generations)
            self.engines.add(keys.engine)
            self.notices += one._gathered.notices
            self.inputs |= one._gathered.hashes
            plugins |= one._gathered.plugins
            slow += (
                (keys.engine == "mesa") * keys.replicates * (world.seats + 5) * world.generations
            )
        if slow > _SLOW_MESA_LESSONS and self.learner is None:
            self.notices.append("This is a large run. With --engine array it is many times faster.")
        self.plugins = {str(kind): source_digest(kind.maker) for kind in sorted(plugins, key=str)}
        if self.learner is not None:
            self.plugins[f"learner {self.learner.__name__!r}"] = source_digest(self.learner)
        ship_by_value([kind.maker for kind in plugins] + [self.learner] * bool(self.learner))
        self.setup_seconds = perf_counter() - started

    def carry_out(self, folder: Folder, pool: Workers, force: bool, progress: bool) -> bool:
        """Says whether there was anything left to do."""
        data = self.scenario.to_dict()
        engine = self.engines.pop() if len(self.engines) == 1 else "swept"
        described = [data | {"engine": engine}, self.inputs, self.plugins]
        identity = hashlib.sha256(json.dumps(described, sort_keys=True).encode()).hexdigest()
        versions = {"python": platform.python_version()} | {n: version(n) for n in _LIBRARIES}
        if not force and folder.is_done(identity):
            announce([*self.notices, f"{folder.path} already holds this run. --force repeats it."])
            return False
        info: dict[str, Any] = {
            "format": FORMAT,
            "status": "running",
            "identity": identity,
            "name": self.scenario.name,
            "scenario": self.scenario._resolved(),
            "seed": self.scenario.seed,
            "engine": engine,
            "versions": versions,
            "inputs": self.inputs,
            "plugins": self.plugins,
            "notices": list(dict.fromkeys(self.notices)),
        }
        if (seed := folder.begin(info, force)) != info["seed"]:  # drawn when the run began
            self.scenario = self.scenario.set({"seed": seed})
            info |= {"seed": seed, "scenario": self.scenario._resolved()}
        announce(self.notices)
        self._simulate(folder, pool, progress)
        self._finish(folder, info)
        return True

    def _tasks(self, todo: list[list[range]]) -> Iterator[tuple[tuple[int, range], Task]]:
        for index, (point, ranges) in enumerate(zip(self.points, todo, strict=True)):
            one = self.scenario.at(point)
            for replicates in ranges:
                if index not in self.failures:
                    recording = preflight.recording(one._keys, one._world, bool(point))[0]
                    task = Task(
                        one._world,
                        replicates,
                        one._keys.engine,
                        recording,
                        self.threads,
                        self.learner,
                        one._keys.replicates,
                    )
                    yield (index, replicates), task

    def _simulate(self, folder: Folder, pool: Workers, progress: bool) -> None:
        todo = [
            [r for r in ranges if not folder.has(i, r.start)]
            for i, ranges in enumerate(self.blocks)
        ]

        def steps(plan: list[list[range]]) -> int:
            return sum(
                len(r) * n for ranges, n in zip(plan, self.lengths, strict=True) for r in ranges
            )

        with Progress(console=Console(stderr=True), disable=not progress) as bar:
            total = steps(self.blocks)
            line = bar.add_task("Simulating", total=total, completed=total - steps(todo))
            outcomes = pool.outcomes(self._tasks(todo), lambda count: bar.advance(line, count))
            for (index, replicates), outcome in outcomes:
                if isinstance(outcome, BaseException):
                    self.failures.setdefault(index, outcome)
                else:
                    folder.save(index, replicates.start, outcome)
                if not pool.here:
                    bar.advance(line, len(replicates) * self.lengths[index])

    def _finish(self, folder: Folder, info: dict[str, Any]) -> None:
        if len(self.failures) == len(self.points):
            folder.abandon_if_empty()
            raise self.failures[0]
        points = [
            tables.Point(
                swept_columns(self.scenario, point), [folder.part(i, r.start) for r in ranges]
            )
            for i, (point, ranges) in enumerate(zip(self.points, self.blocks, strict=True))
            if i not in self.failures
        ]
        written = tables.write_tables(folder.path, points)
        info["timing"] = {
            "setup_seconds": self.setup_seconds,
            "simulate_seconds": written.pop("seconds"),
            "lessons": written.pop("taught"),
        }
        info["failures"] = [
            {
                "parameters": self.points[i],
                "error": str(e) if isinstance(e, InputError) else brief(e, 500),
            }
            for i, e in sorted(self.failures.items())
        ]
        folder.finish(info | written | {"status": "partial" if self.failures else "done"})
        notices = [f"The point {f['parameters']} failed: {f['error']}" for f in info["failures"]]
        summary = load(folder.path).summary
        if summary.loc[summary["measure"] == "unexplained", "mean"].any():
            notices.append(
                "Some lessons fit no grammar, so those that missed fewest items competed. "
                "The measure `unexplained` says how often; a little `noise` avoids it."
            )
        announce(notices)
