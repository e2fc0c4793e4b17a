"""Speed, scaling and memory, as ratios to a plain Mesa model timed in the same run.

    python benchmarks/speed.py [--quick] [--only WORD] [--workload SCENARIO.toml]

Each case runs in a fresh process, so that its peak memory is its own. Set-up (building the
network) and compilation are timed apart from the lessons.
"""

import argparse
import multiprocessing
import os
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter
from typing import Any

import numpy as np

import iterlearn
from iterlearn.scenario.build import build
from iterlearn.scenario.data import keys_of


def workload(path: str | None) -> iterlearn.Scenario:
    """Eight grammars, 16 sentences and 20 items a lesson, on a small world."""
    if path:
        return iterlearn.Scenario.read(path)
    table = np.random.default_rng(0).dirichlet(np.full(16, 3.0), 8)
    return iterlearn.Scenario(
        generations=100,
        seed=1,
        language={"kind": "finite", "grammars": list("abcdefgh"), "likelihood": table},
        network={"kind": "small_world", "size": 100_000, "neighbours": 8, "rewire": 0.1},
        teaching={"items": 20},
        start={"grammar": "a"},
    )


def plain_mesa(path: str | None) -> dict[str, float]:
    """The workload on 5,000 seats, as a careful user would write it without iterlearn."""
    import mesa

    spec = build(workload(path).set({"network.size": 5000})).spec
    table, items = np.array(spec.language.table), int(spec.items[1])  # type: ignore[attr-defined]
    logs, log_prior = np.log(table), np.log(np.full(len(table), 1 / len(table)))

    class Speaker(mesa.Agent):
        held = upcoming = 0

        def listen(self) -> None:
            rng = self.model.rng
            heard = self.circle[int(rng.random() * len(self.circle))].held
            odds = logs @ rng.multinomial(items, table[heard]) + log_prior
            odds = np.exp(odds - odds.max())
            self.belief = odds / odds.sum()
            self.upcoming = int(self.belief.cumsum()[:-1].searchsorted(rng.random()))

        def mature(self) -> None:
            self.held = self.upcoming

    model = mesa.Model(rng=1)
    speakers = [Speaker(model) for _ in range(spec.seats)]
    for speaker, circle in zip(speakers, spec.opening.network.arcs.tolil().rows, strict=True):
        speaker.circle = [speakers[seat] for seat in circle]
    started, generations = perf_counter(), 20
    for _ in range(generations):
        model.agents.do("listen")
        model.agents.do("mature")
        np.bincount(model.agents.get("held"))
    return {"setup": 0, "seconds": perf_counter() - started, "lessons": spec.seats * generations}


def ours(
    path: str | None, changes: dict[str, Any], threads: int | None, times: int = 1
) -> dict[str, float]:
    scenario = workload(path).set({"engine": "array", "record.learners": False} | changes)
    size = 20_000 if keys_of(scenario).engine == "array" else 5  # enough to load the kernels
    warm = {"network": {"kind": "complete", "size": size}, "generations": 10, "replicates": 1}
    iterlearn.run(scenario.set(warm))
    timings = [iterlearn.run(scenario, threads=threads).info["timing"] for _ in range(times)]
    seconds = float(np.mean([timing["simulate_seconds"] for timing in timings]))
    return {
        "setup": timings[0]["setup_seconds"],
        "seconds": seconds,
        "lessons": timings[0]["lessons"],
    }


def compilation(path: str | None) -> dict[str, float]:
    small = workload(path).set(
        {"engine": "array", "network": {"kind": "complete", "size": 20_000}, "generations": 10}
    )
    first, second = (iterlearn.run(small).info["timing"]["simulate_seconds"] for _ in range(2))
    return {"seconds": first - second}


def _measured(function: Any, *arguments: Any) -> dict[str, float]:
    found = function(*arguments)
    return found | {"peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20}


def apart(function: Any, *arguments: Any, repeats: int = 1) -> dict[str, float]:
    """The median of some fresh processes."""
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, context, max_tasks_per_child=1) as pool:
        runs = [pool.submit(_measured, function, *arguments).result() for _ in range(repeats)]
    return sorted(runs, key=lambda found: found["seconds"])[len(runs) // 2]


CHAIN, HOPPED = {"network": "chain"}, {"network": "hopped"}
CROWD = {
    "network": {"kind": "complete", "size": 100_000},
    "teaching": {"items": 100, "teachers": "many"},
}
CLITICS = {"language": "clitics", "learners": [{"policy": "utility"}], "start": {"rate": 0.6}}
MESA = {"engine": "mesa", "generations": 20}
CASES = {
    "Mesa, 5,000 seats": MESA | {"network.size": 5000},
    "array, 100,000 seats": {},
    "array, 100,000 seats, one thread": {},
    "array, 1,000,000 seats": {"network.size": 1_000_000},
    "array, clitics, 100,000 seats": CROWD | CLITICS,
    "array, Gaussian, 100,000 seats": {"language": "gaussian", "start": {"mean": 1.0}},
    "array, 100,000 chains": CHAIN | {"replicates": 100_000},
    "array, one chain of 100,000 generations": CHAIN | {"generations": 100_000},
}
TENFOLD = {
    "Mesa, seats": (MESA, "network.size", 5000),
    "Mesa, replicates": (MESA | CHAIN, "replicates", 200),
    "Mesa, hopped generations": (MESA | HOPPED, "generations", 4000),
    "array, seats": ({}, "network.size", 100_000),
    "array, generations": ({}, "generations", 100),
    "array, replicates": (CHAIN, "replicates", 10_000),
    "array, hopped generations": (HOPPED, "generations", 5000),
}


def tenfold(path: str | None, changes: dict[str, Any], key: str, small: int) -> dict[str, float]:
    """One large run between ten small ones, so that both meet the same noise."""

    def seconds(value: int, times: int) -> float:
        return ours(path, changes | {key: value}, None, times)["seconds"]

    before, large, after = seconds(small, 5), seconds(10 * small, 1), seconds(small, 5)
    return {"seconds": large, "small": (before + after) / 2}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--quick", action="store_true", help="one run of each case, not the median of 3"
    )
    parser.add_argument("--only", default="", help="the cases whose name holds this")
    parser.add_argument("--workload", help="a finite scenario on a small world, in place of ours")
    options = parser.parse_args()
    repeats = 1 if options.quick else 3
    with tempfile.TemporaryDirectory() as cache:
        os.environ["NUMBA_CACHE_DIR"] = cache
        cold, cached = (apart(compilation, options.workload)["seconds"] for _ in range(2))
        print(f"Kernels: {cold:.1f} s to compile once, then {cached:.1f} s to load.")
        base = apart(plain_mesa, options.workload, repeats=repeats)
        each = base["seconds"] / base["lessons"]
        print(f"Plain Mesa: {each * 1e9:,.0f} ns a lesson, on {os.cpu_count()} cores.\n")
        print("| Case | Set-up, s | Lessons, s | ns a lesson | × plain Mesa | Peak, GB |")
        print("|---|--:|--:|--:|--:|--:|")
        for name, changes in CASES.items():
            if options.only in name:
                threads = 1 if "one thread" in name else None
                tries = 1 if "1,000,000" in name else repeats
                found = apart(ours, options.workload, changes, threads, repeats=tries)
                own = found["seconds"] / found["lessons"]
                print(
                    f"| {name} | {found['setup']:.1f} | {found['seconds']:.2f} | {own * 1e9:,.0f} "
                    f"| {each / own:.3g} | {found['peak']:.2f} |",
                    flush=True,
                )
        print("\n| Ten times the | From | Time grows by | Peak, GB |\n|---|--:|--:|--:|")
        for name, (changes, key, small) in TENFOLD.items():
            if options.only in name:
                found = apart(tenfold, options.workload, changes, key, small)
                growth = found["seconds"] / found["small"]
                print(f"| {name} | {small:,} | {growth:.1f} | {found['peak']:.2f} |", flush=True)


if __name__ == "__main__":
    main()
