"""Prepares the process that the explorer's workers are forked from, so that they start quickly.

That process imports this module once, and nothing else should import it.
"""

import gc
import signal

# Ctrl-C is the server's to handle, and this process ends when the server does.
signal.signal(signal.SIGINT, signal.SIG_IGN)


def _warm_up() -> None:
    """Run two tiny scenarios, so that all that a worker needs is already imported and cached."""
    from iterlearn.explorer.worker import page_updates
    from iterlearn.scenario.data import Scenario

    tiny = {"generations": 2, "replicates": 12}
    examples = {"chain": tiny, "portuguese": tiny | {"network.size": 8, "teaching.items": 5}}
    for name, settings in examples.items():
        list(page_updates(Scenario.read(name).set(settings)))


_warm_up()
# Otherwise garbage collection in a worker would touch, and so copy, every page of shared memory.
gc.freeze()
