"""A process for each setting, so that a new move can end the old work at any moment."""

import multiprocessing
import signal
import sys
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

from iterlearn.base.errors import InputError, Notice, brief
from iterlearn.base.plugin_code import load_plugin
from iterlearn.pages import account, charts
from iterlearn.pages.learners import learners
from iterlearn.results.format import Info
from iterlearn.running.unfolding import Unfolding
from iterlearn.running.workers import follow_the_parent
from iterlearn.scenario.data import Scenario

_UNRECORDED = "Its learners are not recorded: it is too large, or [record] says so."


def reports(scenario: Scenario) -> Iterator[Info]:
    """What the page is to show, in the order in which it becomes known."""
    unfolding = Unfolding(scenario)
    progress = {"total": unfolding.replicates}
    if theory := unfolding.theory():
        sentence = account.theory_sentence(theory.info["points"][0])
        yield progress | {"charts": charts.theory(theory), "meaning": sentence, "replicates": 0}
    for count, result in enumerate(unfolding.results()):
        point = result.info["points"][0]
        drawn, meaning = charts.trajectories(result)
        meaning = " ".join([meaning, account.theory_sentence(point), *result.info["notices"]])
        yield progress | {"charts": drawn, "meaning": meaning, "replicates": point["replicates"]}
        if not count:
            recorded = unfolding.recorded()
            yield {"learners": learners(recorded) if recorded else _UNRECORDED}
    yield {"finished": True}


def _work(connection: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore", Notice)  # the page shows them
    with suppress(EOFError, OSError):
        plugins, scenario = connection.recv()
        follow_the_parent(connection)
        try:
            for plugin in plugins:
                load_plugin(plugin)
            for report in reports(scenario):
                connection.send(report)
        except InputError as error:
            connection.send({"problem": str(InputError(error.problem, error.key))})
        except Exception as error:
            connection.send({"problem": f"This setting failed with {brief(error, 300)}."})


class Worker:
    """It is started ahead of need, and then takes one scenario."""

    def __init__(self) -> None:
        if sys.platform == "win32":
            start = multiprocessing.get_context("spawn").Process
        else:
            multiprocessing.set_forkserver_preload(["iterlearn.explorer.warm"])
            start = multiprocessing.get_context("forkserver").Process
        self._connection, theirs = multiprocessing.Pipe()
        self._process = start(target=_work, args=(theirs,), daemon=True)
        self._process.start()
        theirs.close()

    def begin(
        self, scenario: Scenario, plugins: Sequence[Path], deliver: Callable[[Info], None]
    ) -> None:
        """`deliver` gets each report, on another thread."""

        def relay() -> None:
            report: Info = {}
            with self._connection:
                try:
                    self._connection.send((plugins, scenario))
                    while "finished" not in report and "problem" not in report:
                        deliver(report := self._connection.recv())
                except (EOFError, OSError):
                    deliver({"problem": "The work stopped, perhaps for lack of memory."})

        threading.Thread(target=relay, daemon=True).start()

    def end(self) -> None:
        self._process.kill()


class Reserve:
    """Keeps one waiting, since starting it is a good part of the time that theory takes."""

    def __init__(self, plugins: Sequence[Path]) -> None:
        self.plugins, self._waiting = plugins, [Worker()]

    def take(self) -> Worker:
        return self._waiting.pop() if self._waiting else Worker()

    def restock(self) -> None:
        self._waiting = self._waiting or [Worker()]
