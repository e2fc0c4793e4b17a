"""How time and memory grow when a job is ten times as large. Neither should grow much more.

python benchmarks/growth.py
"""

import tracemalloc
from collections.abc import Callable
from functools import partial
from time import process_time

import numpy as np
import pandas as pd

import iterlearn
from iterlearn.base.errors import InputError
from iterlearn.scenario.build import build

DRIFT = iterlearn.Scenario.read("drift").set({"record": None, "replicates": 2})
APPEAL = "teaching.prefer.appeal.new"


def long_past(teachers: str, generations: int) -> None:
    """Run two replicates of 50 conformists who may hear any earlier generation."""
    prefer = {"kind": "conformist", "exponent": 1.2}
    teaching = {"items": 1, "depth": "all", "teachers": teachers, "prefer": prefer}
    record = {"learners": False, "lessons": False}
    changes = {"teaching": teaching, "record": record, "generations": generations}
    iterlearn.run(DRIFT.set(changes), workers=1)


def many_changes(count: int) -> None:
    """Build 20,000 seats with prestige, whose lessons change in length that many times."""
    changes = [{"at": at + 1, "set": {"teaching.items": at + 2}} for at in range(count)]
    network = {"kind": "small_world", "size": 20_000, "neighbours": 8}
    build(DRIFT.set({"network": network, "teaching.prefer": "prestige", "changes": changes}))


def bootstrap(corpora: int) -> None:
    """Test drift on 5,000 rows, with a bootstrap of that many corpora."""
    counts = np.random.default_rng(0).binomial(20, 0.3, 5000)
    table = pd.DataFrame({"year": np.arange(5000) % 4 * 25, "new": counts, "all": 20})
    columns = {"time": "year", "count": "new", "total": "all", "measure": "share:new"}
    test = {"free": {APPEAL: (0.1, 10)}, "null": {APPEAL: 1}, "bootstrap": corpora}
    iterlearn.fit(DRIFT.set({"network.size": 10}), table, finite=True, **columns, **test)


def seconds(job: Callable[[int], None], size: int) -> str:
    started = process_time()
    try:
        job(size)
    except InputError:
        return f"refused in {process_time() - started:.2f} s"
    return f"{process_time() - started:.2f} s"


def megabytes(job: Callable[[int], None], size: int) -> str:
    tracemalloc.start()
    job(size)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return f"{peak / 1e6:.0f} MB"


LINES = [
    ('Generations of a preference with `depth = "all"`', 150, seconds, partial(long_past, "one")),
    ("The same with many teachers", 150, seconds, partial(long_past, "many")),
    ("Changes, with prestige at 20,000 seats", 10, megabytes, many_changes),
    ("Corpora in a bootstrap of 5,000 rows", 100, megabytes, bootstrap),
    ("The same, past the limit", 20_000, seconds, bootstrap),
]

if __name__ == "__main__":
    for warm_up in ("one", "many"):  # so that no line pays for importing or compiling
        long_past(warm_up, 1500)
    many_changes(1)
    print("| What grows | Size | At that size | At ten times |\n|---|--:|--:|--:|")
    for name, size, cost, job in LINES:
        print(f"| {name} | {size:,} | {cost(job, size)} | {cost(job, 10 * size)} |", flush=True)
