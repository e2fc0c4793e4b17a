"""Runs each setting in its own process, which can be killed as soon as a control moves again."""

import multiprocessing
import signal
import sys
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from iterlearn import runs
from iterlearn.base.errors import InputError, Notice, brief
from iterlearn.base.plugin_code import load_example_plugin, load_plugin
from iterlearn.explorer.user_kinds import register_kinds
from iterlearn.pages import charts, writeup
from iterlearn.pages.learners import replicate_data
from iterlearn.pages.wording import prose
from iterlearn.results.data import ResultData
from iterlearn.results.format import Info
from iterlearn.running.progressive import ProgressiveRun
from iterlearn.running.workers import follow_the_parent
from iterlearn.scenario.data import Scenario

_UNRECORDED = "Its learners are not recorded: it is too large, or [record] says so."


def example_plugin(scenario: Scenario) -> Path | None:
    """Return the plug-in file of the bundled example that a scenario was read from, if any."""
    return runs.plugin_path(scenario.source) if scenario.source in runs.names() else None


def page_updates(scenario: Scenario) -> Iterator[Info]:
    """Run a scenario, and yield the updates that `explorer.js` shows, as each becomes known.

    Theory comes first, then charts of ever more replicates. The recorded learners follow the first
    whole block of replicates, and the last update has the key "finished".
    """
    run = ProgressiveRun(scenario)
    if theory := run.theory():
        chart_data = charts.theory(theory)
        yield {
            "charts": chart_data,
            "caption": writeup.theory_sentence(theory.info["points"][0], chart_data),
            "replicates": 0,
            "total": run.replicates,
        }
    if preview := run.preview():
        yield _simulated_charts(preview, run.replicates)
    for index, result in enumerate(run.results()):
        yield _simulated_charts(result, run.replicates)
        if index == 0:
            recorded = run.recorded()
            yield {"learners": replicate_data(recorded) if recorded else _UNRECORDED}
    yield {"finished": True}


def _simulated_charts(result: ResultData, total: int) -> Info:
    """Return the update that shows a result, which has some of the `total` replicates."""
    point = result.info["points"][0]
    chart_data, caption = charts.trajectories(result)
    notes = [writeup.theory_sentence(point, chart_data), *map(prose, result.info["notices"])]
    return {
        "charts": chart_data,
        "caption": " ".join([caption, *notes]),
        "replicates": point["replicates"],
        "total": total,
    }


def _serve_one_scenario(connection: Connection, kinds: bytes | None) -> None:
    """In a worker process, wait for a scenario, and send back its updates or what went wrong."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle.
    warnings.simplefilter("ignore", Notice)  # The page shows the notices instead.
    if kinds:
        register_kinds(kinds)
    with suppress(EOFError, OSError):
        plugins, scenario = connection.recv()
        follow_the_parent(connection)
        try:
            for plugin in plugins:
                load_plugin(plugin)
        except InputError as error:  # The user has edited the file since the server started.
            connection.send({"problem": str(error), "plugin": plugin.name})
            return
        try:
            if own_plugin := example_plugin(scenario):
                load_example_plugin(own_plugin)
            for update in page_updates(scenario):
                connection.send(update)
        except Exception as error:
            if isinstance(error, InputError):
                problem = str(InputError(error.problem, error.key))
            else:
                problem = f"It failed with {brief(error, 300)}."
            connection.send({"problem": problem, "plugin": _plugin_that_raised(error, plugins)})


def _plugin_that_raised(error: BaseException | None, plugins: Sequence[Path]) -> str:
    """Return the name of the plug-in file whose code raised an error or its cause, or else ""."""
    names = {str(plugin.resolve()): plugin.name for plugin in plugins}
    while error:
        if not isinstance(error, InputError):  # A plug-in raises that one to refuse a setting.
            for frame in traceback.extract_tb(error.__traceback__):
                if frame.filename in names:
                    return names[frame.filename]
        error = error.__cause__
    return ""


class Worker:
    """A process that starts as soon as it is created, waits for one scenario, and runs it."""

    def __init__(self, kinds: bytes | None) -> None:
        if sys.platform == "win32":
            process_class = multiprocessing.get_context("spawn").Process
        else:
            multiprocessing.set_forkserver_preload(["iterlearn.explorer.preload"])
            process_class = multiprocessing.get_context("forkserver").Process
        self._connection, child_end = multiprocessing.Pipe()
        self._process = process_class(
            target=_serve_one_scenario, args=(child_end, kinds), daemon=True
        )
        self._process.start()
        child_end.close()

    def run(
        self, scenario: Scenario, plugins: Sequence[Path], on_update: Callable[[Info], None]
    ) -> None:
        """Start the scenario without waiting. Another thread passes each update to `on_update`."""

        def relay_updates() -> None:
            update: Info = {}
            with self._connection:
                try:
                    self._connection.send((plugins, scenario))
                    while "finished" not in update and "problem" not in update:
                        update = self._connection.recv()
                        on_update(update)
                except (EOFError, OSError):
                    on_update({"problem": "The work stopped, perhaps for lack of memory."})

        threading.Thread(target=relay_updates, daemon=True).start()

    def kill(self) -> None:
        self._process.kill()


class WorkerPool:
    """Keeps one spare worker ready, because starting one would noticeably delay the first chart."""

    def __init__(self, plugins: Sequence[Path], kinds: bytes | None) -> None:
        self.plugins, self._kinds = plugins, kinds
        self._spare: Worker | None = Worker(self._kinds)

    def take(self) -> Worker:
        """Hand over the spare worker, or a new one if there is no spare."""
        worker = self._spare or Worker(self._kinds)
        self._spare = None
        return worker

    def refill(self) -> None:
        """Start a spare worker, unless there already is one."""
        self._spare = self._spare or Worker(self._kinds)
