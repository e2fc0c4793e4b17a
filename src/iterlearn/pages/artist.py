"""A second process that imports Matplotlib while a run simulates, and then draws its pictures.

It is started before anything heavy is imported, so this module imports nothing heavy itself.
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

from iterlearn.base.errors import Notice
from iterlearn.base.machine import collect_less, cores

_waiting: "ContextVar[Artist | None]" = ContextVar("artist", default=None)


class Artist:
    """It takes one order. If this process ends first, its input closes, and it ends too."""

    def __init__(self) -> None:
        line = [sys.executable, "-P", "-m", __name__]
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self._process = subprocess.Popen(line, stdin=pipe, stdout=pipe, stderr=nowhere)

    def order(self, folder: Path, names: list[str]) -> None:
        assert self._process.stdin is not None
        with suppress(OSError):
            self._process.stdin.write(pickle.dumps((folder, names)))
            self._process.stdin.flush()

    def collect(self) -> dict[str, bytes]:
        """The PNG files. If it failed there are none, and drawing them here will show why."""
        assert self._process.stdout is not None
        try:
            files, notices = pickle.load(self._process.stdout)
        except (EOFError, pickle.UnpicklingError):
            return {}
        for text in notices:
            warnings.warn(text, Notice, stacklevel=2)
        return dict(files)

    def dismiss(self) -> None:
        self._process.kill()
        self._process.communicate()


@contextmanager
def standing_by(wanted: bool) -> Iterator[None]:
    """Has an artist ready for `report`, if there is a core for one and time to be gained."""
    artist = Artist() if wanted and cores() > 1 and "matplotlib" not in sys.modules else None
    token = _waiting.set(artist)
    try:
        yield
    finally:
        _waiting.reset(token)
        if artist:
            artist.dismiss()


def hired() -> Artist | None:
    artist = _waiting.get()
    _waiting.set(None)
    return artist


def _work() -> None:
    collect_less()
    from iterlearn.plots import gallery, style
    from iterlearn.results.data import ResultData
    from iterlearn.results.format import finished_info

    style.rendered(style.axes(None, 1, 1)[0], "png")  # the first figure loads the fonts
    folder, names = pickle.load(sys.stdin.buffer)
    with warnings.catch_warnings(record=True, action="always", category=Notice) as caught:
        files = gallery.drawn(ResultData(folder, finished_info(folder)), names, "png", None)
    notices = [str(each.message) for each in caught if each.category is Notice]
    sys.stdout.buffer.write(pickle.dumps((files, notices)))
    sys.stdout.buffer.flush()
    os._exit(0)


if __name__ == "__main__":
    _work()
