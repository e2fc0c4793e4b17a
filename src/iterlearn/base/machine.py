"""What this machine has, and how a process of ours uses it."""

import atexit
import gc
import os


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def collect_less() -> None:
    """For a process of our own. Its imports make a million objects, and none of them is garbage."""
    gc.set_threshold(100_000, 20, 20)
    atexit.register(gc.freeze)
