"""Count the processor's cores, and tune the garbage collector of iterlearn's own processes."""

import atexit
import gc
import os


def cores() -> int:
    """Return the number of cores that this process is allowed to use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def collect_less() -> None:
    """Make Python collect garbage less often, and skip most of its final collection at exit.

    Our imports create over 300,000 objects, none of them garbage, so scanning them wastes time.
    The setting affects the whole process, so call this only in a process that iterlearn started.
    """
    gc.set_threshold(500_000, 20, 20)
    atexit.register(gc.freeze)
