"""The server process that `iterlearn.explore` starts.

It reads a request from its standard input, and answers with its address or with an error. It stops
when anything more arrives there, or when the input closes because its parent has ended.
"""

import os
import pickle
import signal
import sys
import threading

from iterlearn.base.errors import InputError
from iterlearn.explorer.user_kinds import register_kinds


def main() -> None:
    """Serve the explorer that the parent process asks for, until it says to stop."""
    from iterlearn.explorer import server  # Workers import this module too, and need no Bokeh.

    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # What a plug-in prints must not be taken for the answer.
    kinds, scenario, sliders, port, browser = pickle.load(sys.stdin.buffer)
    register_kinds(kinds)
    # A job that a shell has put in the background inherits an order to ignore this signal.
    signal.signal(signal.SIGINT, signal.default_int_handler)

    def answer(value: str | InputError) -> None:
        with answers:
            pickle.dump(value, answers)

    def on_ready(address: str) -> None:
        threading.Thread(target=_interrupt_when_told, daemon=True).start()
        answer(address)

    try:
        server.explore(scenario, sliders, [], port, browser, on_ready, kinds)
    except InputError as error:
        answer(error)


def _interrupt_when_told() -> None:
    """Wait for more input or for its end, and then stop the server just as Ctrl-C would."""
    os.read(0, 1)
    signal.raise_signal(signal.SIGINT)


if __name__ == "__main__":
    main()
