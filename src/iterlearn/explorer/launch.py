"""`iterlearn.explore`, which starts the explorer's server in a process of its own.

There the server cannot disturb a notebook's event loop, and its workers do not import the user's
script again, so the script needs no `__main__` guard.
"""

import os
import pickle
import subprocess
import sys
from collections.abc import Mapping
from contextlib import suppress
from numbers import Integral

from iterlearn.base.errors import InputError, brief
from iterlearn.explorer.user_kinds import pickled_kinds
from iterlearn.scenario.data import ScenarioLike, as_scenario

_running: set["Explorer"] = set()  # This keeps a server alive when its caller drops the object.


class Explorer:
    """A running explorer. Its page is at `address`, until `stop()` is called or Python exits."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        self.address = ""
        self._process = process
        _running.add(self)

    def stop(self) -> None:
        """Stop the server and its simulations, and free its port. A second call does nothing."""
        if self in _running:
            _running.remove(self)
            self._process.communicate(b"stop")

    def __repr__(self) -> str:
        return f"<Explorer at {self.address}{'' if self._process.poll() is None else ', stopped'}>"


def explore(
    scenario: ScenarioLike | None = None,
    *,
    sliders: Mapping[str, tuple[float, float]] | None = None,
    port: int | None = None,
    browser: bool = True,
    block: bool = True,
) -> Explorer:
    """Move sliders in a browser, and watch theory and simulation follow.

    The page offers your own policies and other kinds, as they are defined at the time of the call.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example. Without one, the
            page offers the bundled examples.
        sliders: The two ends of each extra slider, as in `{"language.noise": (0, 0.5)}`.
        port: The port to listen on. By default it is 5006, or else a free one.
        browser: Whether to open the page. Its address is printed in either case.
        block: Whether to wait until Ctrl-C, or a notebook's interrupt button, stops the explorer.
            With False, the call returns as soon as the page is ready.

    Returns:
        An object with the page's `address`, and a method `stop()`.
    """
    if port is not None and not (isinstance(port, Integral) and 0 <= int(port) <= 65535):
        raise InputError(f"must be a whole number from 0 to 65,535, not {brief(port)}.", "port")
    opened = None if scenario is None else as_scenario(scenario)
    request = pickle.dumps((pickled_kinds(), opened, _checked_sliders(sliders), port, browser))
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", "iterlearn.explorer.launched"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(str(x or os.curdir) for x in sys.path)},
        start_new_session=True,  # Otherwise interrupting any cell of a notebook would stop it.
    )
    explorer = Explorer(process)
    try:
        explorer.address = _address_from(process, request)
    except BaseException:
        process.kill()
        explorer.stop()
        raise
    how = "Ctrl-C, or a notebook's interrupt button, stops it." if block else "stop() stops it."
    with suppress(KeyboardInterrupt):
        print(f"Exploring at {explorer.address}\n{how}", flush=True)
        while block and process.poll() is None:
            with suppress(subprocess.TimeoutExpired):  # Windows cannot interrupt an endless wait.
                process.wait(0.5)
    if block:
        explorer.stop()
    return explorer


def _checked_sliders(
    sliders: Mapping[str, tuple[float, float]] | None,
) -> dict[str, tuple[float, float]]:
    """Return each slider's two ends as floats, refusing an argument of any other form."""
    if sliders is None:
        return {}
    try:
        return {str(key): (float(low), float(high)) for key, (low, high) in sliders.items()}
    except (AttributeError, TypeError, ValueError):
        form = '{"language.noise": (0, 0.5)}'
        raise InputError(f"needs the form {form}, not {brief(sliders)}.", "sliders") from None


def _address_from(process: "subprocess.Popen[bytes]", request: bytes) -> str:
    """Send the server its request, and return its address or raise the error that it answers."""
    assert process.stdin and process.stdout
    try:
        process.stdin.write(request)
        process.stdin.flush()
        answer: str | InputError = pickle.load(process.stdout)
    except (EOFError, OSError):
        raise RuntimeError("The explorer could not start. It printed why, on stderr.") from None
    if isinstance(answer, InputError):
        raise answer
    return answer
