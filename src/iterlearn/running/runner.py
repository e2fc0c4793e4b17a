"""`iterlearn.run`: checks everything, does the work that is not yet saved, and joins the pieces."""

import os
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

import pyarrow as pa
from rich.console import Console
from rich.progress import Progress

from iterlearn.base.errors import InputError, argument, brief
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
from iterlearn.scenario.data import ScenarioLike, as_scenario, naming_agent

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
    """Simulate a scenario, and return a `Result`.

    If some points of a sweep fail, the others still run, and `result.failures` says what happened.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        out: A folder for the tables and pictures. Calling again resumes an interrupted run.
            Without it the result lives in memory.
        engine: "mesa" or "array", in place of the scenario's.
        workers: How many processes to use.
        threads: How many threads each process gives the array engine. By default the processes
            share out the machine's cores.
        scheduler: A Dask address or client, in place of `workers`.
        learner: A subclass of `iterlearn.agents.Learner`, for the Mesa engine.
        plots: Whether to write pictures and the page to `out`.
        force: Whether to replace another run's result in `out`. Only that run's files are removed.
        progress: Whether to show a progress bar.

    Example:
        >>> result = iterlearn.run("chain", engine="array")
        >>> last = result.summary.query("measure == 'share:VSO'").iloc[-1]
        >>> print(round(last["theory"], 3), abs(last["mean"] - last["theory"]) < 0.07)
        0.5 True
    """
    scenario = naming_agent(as_scenario(scenario), learner)
    if engine is not None:
        scenario = scenario.set({"engine": engine})
    if threads is not None and not 1 <= threads <= 1024:
        raise InputError("must be from 1 to 1,024.", "threads")
    pool = Workers(workers, scheduler)
    threads = threads or (1 if scheduler is not None else max(cores() // workers, 1))
    job = Job(scenario, learner, threads)
    if out is None and job.cells <= _IN_MEMORY_CELLS:
        with pool:
            return _run_in_memory(job, pool, progress)
    scratch = Scratch() if out is None else None
    folder = Folder(scratch.path if scratch else Path(out or ""))
    with pool, folder.locked():
        info = job.info()
        must_run = force or not folder.holds(info, job.unverifiable)
        if must_run:
            if (seed := folder.begin(info, force, job.unverifiable)) != info["seed"]:
                # The scenario has no seed, so a resumed run takes the one that it first drew.
                job = Job(scenario.set({"seed": seed}), learner, threads)
                info = job.info() | {"identity": info["identity"]}
            _run_on_disk(job, info, pool, progress, folder, force)
        else:
            cure = f"{argument('force', True)} repeats it."
            announce([*job.notices, f"{folder.path} already holds this run. {cure}"])
        result = load(folder.path)
        if out is not None and plots and (must_run or not (folder.path / PAGE).exists()):
            report(result)
    return Result(OnDisk(folder.path, result.info, scratch), result.info) if scratch else result


class _PieceStore(Protocol):
    """Holds the output of each finished task by its key. It is a dict or a `Folder`."""

    def __contains__(self, key: str, /) -> bool: ...
    def __getitem__(self, key: str, /) -> Piece: ...
    def __setitem__(self, key: str, piece: Piece, /) -> None: ...


def _run_in_memory(job: Job, pool: Workers, progress: bool) -> Result:
    """Run every task of the job, and return a result that is held in memory."""
    pieces: dict[str, Piece] = {}
    parts: dict[str, list[pa.Table]] = defaultdict(list)
    failures = _run_tasks(job, pool, progress, pieces)
    joined = _join(job, failures, pieces, lambda name, table: parts[name].append(table))
    info = as_written(job.info() | _final_info(job, failures, joined) | {"files": {}})
    _announce_problems(job, info, joined)
    return Result(InMemory(joined.summary, dict(parts), info), info)


def _run_on_disk(
    job: Job, info: Info, pool: Workers, progress: bool, folder: Folder, force: bool
) -> None:
    """Run the tasks whose pieces the folder lacks, and write the result's tables there."""
    with folder.resumable(not job.unverifiable):
        failures = _run_tasks(job, pool, progress, folder, folder.parts if pool.is_local else None)
        with folder.staging() as writer:
            joined = _join(job, failures, folder, writer.write)
            info = (
                info | _final_info(job, failures, joined) | {"files": writer.finish(joined.summary)}
            )
        folder.finish(info, force)
    _announce_problems(job, info, joined)


def _run_tasks(
    job: Job,
    pool: Workers,
    progress: bool,
    pieces: _PieceStore,
    checkpoint_folder: Path | None = None,
) -> dict[int, BaseException]:
    """Run each task whose piece is missing from `pieces`, and store its output there.

    Returns the error of each point that failed, by index. If all failed, the first is raised.
    """
    announce(job.notices)
    failures: dict[int, BaseException] = {}
    point_of = {point.key(block): point for point in job.points for block in (*point.blocks, None)}
    steps = {
        point.key(block): len(block) * point.description["generations"]
        for point in job.points
        for block in point.blocks
    }
    missing = {key for key in point_of if key not in pieces}

    def wanted(key: str) -> bool:
        """Return whether this piece is still missing and its point has not failed."""
        return key in missing and point_of[key].index not in failures

    with Progress(console=Console(stderr=True), disable=not progress) as bar:
        done = sum(count for key, count in steps.items() if key not in missing)
        bar_id = bar.add_task("Simulating", total=sum(steps.values()), completed=done)
        tasks = (
            task for point in job.points for task in job.tasks(point, wanted, checkpoint_folder)
        )
        for key, outcome in pool.outcomes(tasks, lambda count: bar.advance(bar_id, count)):
            if isinstance(outcome, BaseException):
                failures.setdefault(point_of[key].index, outcome)
            else:
                pieces[key] = outcome
            if not pool.in_this_process:
                bar.advance(bar_id, steps.get(key, 0))
    if len(failures) == len(job.points):
        raise failures[0]
    return failures


def _join(
    job: Job,
    failures: dict[int, BaseException],
    pieces: _PieceStore,
    write: Callable[[str, pa.Table], None],
) -> Joined:
    """Combine the pieces of the points that succeeded, passing each table's rows to `write`."""
    return join(
        [point for point in job.points if point.index not in failures], pieces.__getitem__, write
    )


def _final_info(job: Job, failures: dict[int, BaseException], joined: Joined) -> Info:
    """Return the entries of `run.json` that are known only when the work is over."""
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


def _announce_problems(job: Job, info: Info, joined: Joined) -> None:
    """Tell the user about points that failed, and about lessons that fitted no grammar."""
    notices = [
        f"The point {failure['parameters']} failed: {failure['error']}"
        for failure in info["failures"]
    ]
    summary = joined.summary
    if summary.loc[summary["measure"] == "unexplained", "mean"].any():
        # Noise lets every grammar parse everything, which would stop a trigger learner moving.
        competed = ", so those that missed fewest items competed" if job.weighs_misses else ""
        advice = "; a little `noise` avoids it" if job.weighs_misses else ""
        notices.append(
            f"Some lessons fit no grammar{competed}. "
            f"The measure `unexplained` says how often{advice}."
        )
    announce(notices)
