"""Imported once by the process that workers are forked from, so that they start warm."""

import gc
import signal

signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when the server does


def _rehearse() -> None:
    from iterlearn.explorer.worker import reports
    from iterlearn.scenario.data import Scenario

    small = {"generations": 2, "replicates": 12}
    for name, more in (("chain", {}), ("portuguese", {"network.size": 8, "teaching.items": 5})):
        list(reports(Scenario.read(name).set(small | more)))


_rehearse()
gc.freeze()  # a collection in a worker would copy every page of memory
