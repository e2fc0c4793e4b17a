"""A second process that imports Matplotlib while a run simulates, and then draws some figures.

It is started before anything heavy is imported, so this module imports nothing heavy itself.
docs/performance.md says how much time it saves.
"""

import os
import pickle
import subprocess
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import IO, cast

from iterlearn.base.errors import Notice
from iterlearn.base.machine import collect_less, cores

_unclaimed: "ContextVar[FigureProcess | None]" = ContextVar("figure_process", default=None)


class FigureProcess:
    """A subprocess that draws one batch of figures and exits.

    If its parent ends before asking for any, the subprocess sees its input close and ends too.
    """

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-m", __name__],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            # NumPy's own threads spin as they start, which takes a core from the simulation.
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
        )
        # Popen's types allow None here, which it gives only when no pipe is asked for.
        self._requests = cast(IO[bytes], self._process.stdin)
        self._replies = cast(IO[bytes], self._process.stdout)

    def request(self, folder: Path, names: list[str]) -> None:
        """Have the subprocess start on the named figures of the result in `folder`."""
        with suppress(OSError):  # If the subprocess has died, `collect` returns no files.
            self._requests.write(pickle.dumps((folder, names)))
            self._requests.flush()

    def collect(self) -> dict[str, bytes]:
        """Wait for the figures, and return the contents of each PNG file by its name.

        If the subprocess failed there are none. The caller then draws them, and so meets the error.
        """
        try:
            files, notices = pickle.load(self._replies)
        except (EOFError, pickle.UnpicklingError):
            return {}
        for text in notices:
            warnings.warn(text, Notice, stacklevel=2)
        return dict(files)

    def stop(self) -> None:
        """Kill the subprocess if it is still running, and close its pipes."""
        self._process.kill()
        self._process.communicate()


@contextmanager
def figure_process_ready(wanted: bool) -> Iterator[None]:
    """Keep a figure process ready for `report` to claim during the `with` block.

    It would gain nothing on one core or once Matplotlib is imported, so then none is started.
    """
    worthwhile = wanted and cores() > 1 and "matplotlib" not in sys.modules
    process = FigureProcess() if worthwhile else None
    token = _unclaimed.set(process)
    try:
        yield
    finally:
        _unclaimed.reset(token)
        if process:
            process.stop()


def claim_figure_process() -> FigureProcess | None:
    """Return the figure process that is ready, if there is one. It can be claimed only once."""
    process = _unclaimed.get()
    _unclaimed.set(None)
    return process


def _serve_one_request() -> None:
    """In the subprocess, read a request from standard input and reply with the figures."""
    collect_less()
    import pyarrow.dataset  # noqa: F401  (pandas would import it only once the request has come)

    from iterlearn.plots import gallery, style
    from iterlearn.results.data import ResultData
    from iterlearn.results.format import finished_info

    # The first figure loads the fonts, so an empty one is drawn while the run is still simulating.
    style.rendered(style.axes(None, 1, 1)[0], "png")
    folder, names = pickle.load(sys.stdin.buffer)
    with warnings.catch_warnings(record=True, action="always", category=Notice) as caught:
        files = gallery.drawn(ResultData(folder, finished_info(folder)), names, "png", None)
    notices = [str(warning.message) for warning in caught if warning.category is Notice]
    sys.stdout.buffer.write(pickle.dumps((files, notices)))
    sys.stdout.buffer.flush()
    os._exit(0)  # Nothing is left to save, so Python's slow clean-up is skipped.


if __name__ == "__main__":
    _serve_one_request()
