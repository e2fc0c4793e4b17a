"""`iterlearn.run`: checks everything, does the work that is not yet saved, and joins the pieces."""

import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import pyarrow as pa
from rich.console import Console
from rich.progress import Progress

from iterlearn.base.errors import InputError, brief
from iterlearn.base.machine import cores
from iterlearn.base.reading import announce
from iterlearn.pages.report import PAGE, report
from iterlearn.results.format import Info, as_written
from iterlearn.results.joining import Joined, join
from iterlearn.results.pieces import Piece
from iterlearn.results.stores import InMemory, OnDisk, Scratch
from iterlearn.running.folder import Folder
from iterlearn.running.job import Job
from iterlearn.running.result import Result, load
from iterlearn.running.workers import Workers
from iterlearn.scenario.data import ScenarioLike, as_scenario

if TYPE_CHECKING:
    from distributed import Client

_IN_MEMORY_CELLS = 100_000_000  # a larger result goes to a temporary folder


def run(
    scenario: ScenarioLike,
    out: str | os.PathLike[str] | None = None,
    *,
    engine: str | None = None,
    workers: int = 1,
    threads: int | None = None,
    scheduler: "str | Client | None" = None,
    learner: type | None = None,
    plots: bool = True,
    force: bool = False,
    progress: bool = False,
) -> Result:
    """Simulate a scenario. If points of a sweep fail, `result.failures` says why.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        out: A folder for the tables and pictures. Calling again resumes an interrupted run.
            Without it the result lives in memory.
        engine: "mesa" or "array", in place of the scenario's.
        workers: How many processes to use.
        threads: For each array engine. By default the workers share the cores.
        scheduler: A Dask address or client, in place of `workers`.
        learner: A subclass of `iterlearn.agents.Learner`, for the Mesa engine.
        plots: Whether to write pictures and the page to `out`.
        force: Whether to replace another run's result in `out`. Only its own files go.
        progress: Whether to show a bar.

    Example:
        >>> result = run("chain", engine="array")
        >>> last = result.summary.query("measure == 'share:VSO'").iloc[-1]
        >>> print(round(last["theory"], 3), abs(last["mean"] - last["theory"]) < 0.07)
        0.5 True
    """
    scenario = as_scenario(scenario)
    if engine is not None:
        scenario = scenario.set({"engine": engine})
    if threads is not None and not 1 <= threads <= 1024:
        raise InputError("must be from 1 to 1,024.", "threads")
    pool = Workers(workers, scheduler)
    threads = threads or (1 if scheduler is not None else max(cores() // workers, 1))
    job = Job(scenario, learner, threads)
    if out is None and job.cells <= _IN_MEMORY_CELLS:
        with pool:
            return _in_memory(job, pool, progress)
    scratch = Scratch() if out is None else None
    folder = Folder(scratch.path if scratch else Path(out or ""))
    with pool, folder.locked():
        info = job.info()
        if fresh := force or not folder.holds(info, job.doubt):
            if (seed := folder.begin(info, force, job.doubt)) != info["seed"]:
                job = Job(scenario.set({"seed": seed}), learner, threads)  # drawn when it began
                info = job.info() | {"identity": info["identity"]}
            _on_disk(job, info, pool, progress, folder, force)
        else:
            announce([*job.notices, f"{folder.path} already holds this run. --force repeats it."])
        result = load(folder.path)
        if out is not None and plots and (fresh or not (folder.path / PAGE).exists()):
            report(result)
    return Result(OnDisk(folder.path, result.info, scratch), result.info) if scratch else result


class _Shelf(Protocol):
    """Where finished pieces wait, by key."""

    def __contains__(self, key: str, /) -> bool: ...
    def __getitem__(self, key: str, /) -> Piece: ...
    def __setitem__(self, key: str, piece: Piece, /) -> None: ...


def _in_memory(job: Job, pool: Workers, progress: bool) -> Result:
    shelf: dict[str, Piece] = {}
    parts: dict[str, list[pa.Table]] = defaultdict(list)
    failures = _work(job, pool, progress, shelf)
    joined = _join(job, failures, shelf, lambda name, table: parts[name].append(table))
    info = as_written(job.info() | _outcome(job, failures, joined) | {"files": {}})
    _remark(job, info, joined)
    return Result(InMemory(joined.summary, dict(parts), info), info)


def _on_disk(
    job: Job, info: Info, pool: Workers, progress: bool, folder: Folder, force: bool
) -> None:
    with folder.resumable(not job.doubt):
        failures = _work(job, pool, progress, folder, folder.parts if pool.is_local else None)
        with folder.staging() as writer:
            joined = _join(job, failures, folder, writer.write)
            info = info | _outcome(job, failures, joined) | {"files": writer.finish(joined.summary)}
        folder.finish(info, force)
    _remark(job, info, joined)


def _work(
    job: Job, pool: Workers, progress: bool, shelf: _Shelf, halfway: Path | None = None
) -> dict[int, BaseException]:
    """Put every missing piece on the shelf. Returns the error of each point that failed."""
    announce(job.notices)
    failures: dict[int, BaseException] = {}
    owner = {p.key(block): p for p in job.points for block in (*p.blocks, None)}
    steps = {p.key(b): len(b) * p.description["generations"] for p in job.points for b in p.blocks}
    missing = {key for key in owner if key not in shelf}

    def wanted(key: str) -> bool:
        return key in missing and owner[key].index not in failures

    with Progress(console=Console(stderr=True), disable=not progress) as bar:
        done = sum(count for key, count in steps.items() if key not in missing)
        line = bar.add_task("Simulating", total=sum(steps.values()), completed=done)
        tasks = (task for point in job.points for task in job.tasks(point, wanted, halfway))
        for key, outcome in pool.outcomes(tasks, lambda count: bar.advance(line, count)):
            if isinstance(outcome, BaseException):
                failures.setdefault(owner[key].index, outcome)
            else:
                shelf[key] = outcome
            if not pool.here:
                bar.advance(line, steps.get(key, 0))
    if len(failures) == len(job.points):
        raise failures[0]
    return failures


def _join(
    job: Job,
    failures: dict[int, BaseException],
    shelf: _Shelf,
    write: Callable[[str, pa.Table], None],
) -> Joined:
    return join([p for p in job.points if p.index not in failures], shelf.__getitem__, write)


def _outcome(job: Job, failures: dict[int, BaseException], joined: Joined) -> Info:
    """What the record gains when the work is over."""
    return {
        "status": "partial" if failures else "done",
        "timing": {
            "setup_seconds": job.setup_seconds,
            "simulate_seconds": joined.seconds,
            "lessons": joined.taught,
        },
        "failures": [
            {
                "parameters": job.settings[index],
                "error": str(error) if isinstance(error, InputError) else brief(error, 500),
            }
            for index, error in sorted(failures.items())
        ],
        "points": joined.points,
    }


def _remark(job: Job, info: Info, joined: Joined) -> None:
    notices = [f"The point {f['parameters']} failed: {f['error']}" for f in info["failures"]]
    summary = joined.summary
    if summary.loc[summary["measure"] == "unexplained", "mean"].any():
        competed = ", so those that missed fewest items competed" if job.weighs_misses else ""
        notices.append(
            f"Some lessons fit no grammar{competed}. "
            "The measure `unexplained` says how often; a little `noise` avoids it."
        )
    announce(notices)
