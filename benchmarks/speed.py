"""Speed, scaling and memory, each beside its baseline, timed in the same run.

    python benchmarks/speed.py [--quick] [--only WORD] [--workload SCENARIO.toml]

Each case runs in a fresh process, so that its peak memory is its own. Set-up (building the
network) and compilation are timed apart from the lessons.
"""

import argparse
import multiprocessing
import os
import resource
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from time import perf_counter

import baselines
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


def plain_mesa(path):
    spec = build(workload(path).set({"network.size": 5000})).spec
    now = spec.opening
    circles = now.network.arcs.tolil().rows
    return {
        "each": baselines.on_mesa(now.language.table, now.types[0].prior, now.items, circles, 20)
    }


def compiled_loop(path, example=None):
    """The tuned loop for the workload's language, or the loop of single draws for an example's."""
    import compiled_baselines

    now = build(workload(path)).spec.opening
    if example:
        matrix = np.asarray(iterlearn.transition_matrix(example))
        return {"each": compiled_baselines.transition_loop(matrix, now.network.arcs)}
    return {"each": compiled_baselines.tuned_loop(now.language.table, now.items, now.network.arcs)}


@iterlearn.policy
def one_at_a_time(posterior):
    return posterior**2 / sum(posterior**2)


def baseline(function):
    return {"each": function()}


def ours(path, changes, threads=None, times=1):
    """With `example` among the changes, they are made to that example and not to the workload."""
    changes = {"engine": "array", "record.learners": False} | changes
    example = changes.pop("example", None)
    scenario = (iterlearn.Scenario.read(example) if example else workload(path)).set(changes)
    size = 25_000 if keys_of(scenario).engine == "array" else 9  # enough to load the kernels
    ring = {"kind": "ring", "size": size, "neighbours": 8}
    warm = {"network": ring, "generations": 10, "replicates": 1}
    iterlearn.run(scenario.set(warm | {"changes": None}))
    timings = [iterlearn.run(scenario, threads=threads).info["timing"] for _ in range(times)]
    seconds = float(np.mean([timing["simulate_seconds"] for timing in timings]))
    each = seconds / timings[0]["lessons"]
    return {"setup": timings[0]["setup_seconds"], "seconds": seconds, "each": each}


def process(*line):
    """The whole of a command, in an empty folder."""
    with tempfile.TemporaryDirectory() as folder:
        started = perf_counter()
        subprocess.run([sys.executable, *line], cwd=folder, check=True, capture_output=True)
        return {"each": perf_counter() - started}


def _measured(function, *arguments):
    found = function(*arguments)
    return found | {"peak": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20}


def apart(function, *arguments):
    """In a fresh process."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measured, function, *arguments).result()


def beside(rival, case, repeats):
    """Times the two calls in turn, so that both meet the same noise. The median pair counts."""
    pairs = [(apart(*rival)["each"], apart(*case)) for _ in range(repeats)]
    return sorted(pairs, key=lambda pair: pair[0] / pair[1]["each"])[repeats // 2]


CHAIN, HOPPED = {"network": "chain"}, {"network": "hopped"}
MESA = {"engine": "mesa", "generations": 20}
LONG = {"example": "chain", "replicates": 1, "generations": 200_000}
CLITICS = {"example": "portuguese", "replicates": 1, "generations": 100, "start": {"rate": 0.6}}
CHANGE = [{"at": t, "set": {"network.rewire": t / 200, "teaching.parent": 0.1}} for t in (30, 60)]
# By the baseline that each is compared with.
CASES = {
    "plain Mesa chains": {"Mesa, the example `chain`": {"example": "chain", "engine": "mesa"}},
    "a NumPy loop": {
        "array, one chain of 200,000 generations": LONG,
        "array, the same hopped": LONG | HOPPED,
    },
    "plain Mesa": {
        "Mesa, 5,000 seats": MESA | {"network.size": 5000},
        "array, 100,000 seats": {},
        "array, 1,000,000 seats": {"network.size": 1_000_000},
        "array, 10,000,000 seats, 5 generations": {"network.size": 10_000_000, "generations": 5},
        "array, clitics on `complete`, 100,000 seats": CLITICS | {"network.size": 100_000},
        "array, Gaussian, 100,000 seats": {"language": "gaussian", "start": {"mean": 1.0}},
        "array, 100,000 chains": CHAIN | {"replicates": 100_000},
    },
    "array, 100,000 seats": {
        "prestige": {"teaching.prefer": "prestige"},
        "content": {"teaching.prefer": {"kind": "content", "appeal": {"b": 1.2}}},
        "conformist": {"teaching.prefer": {"kind": "conformist", "exponent": 2.5}},
        "fitness": {"teaching.prefer": {"kind": "fitness", "payoff": 0.5}},
        "two changes of network": {"changes": CHANGE},
    },
}
SMALL_WORLD = {"kind": "small_world", "size": 100_000, "neighbours": 8, "rewire": 0.1}
SHORT = {"example": "chain", "network": SMALL_WORLD, "replicates": 1, "generations": 100}
GENES = {"example": "thompson-2016", "network.size": 100_000, "replicates": 1, "generations": 30}
ON_ONE_THREAD = {
    "a tuned loop": {"one thread, 100,000 seats": {}},
    "a loop of single draws": {
        "one thread, the language of `chain`": SHORT,
        "one thread, the same with a plug-in": SHORT | {"learners.0.policy": "one_at_a_time"},
    },
    "a NumPy script": {"one thread, `thompson-2016`": GENES},
}
TENFOLD = {
    "Mesa, seats": (MESA, "network.size", 2000),
    "Mesa, replicates": (MESA | CHAIN, "replicates", 200),
    "array, seats": ({"generations": 20}, "network.size", 100_000),
    "array, generations": ({}, "generations", 20),
    "array, replicates": (CHAIN | {"generations": 20}, "replicates", 10_000),
    "array, hopped generations": (HOPPED, "generations", 1000),
}


def tenfold(path, changes, key, small):
    """One large run between six small ones, so that both meet the same noise."""

    def seconds(value, times):
        return ours(path, changes | {key: value}, None, times)["seconds"]

    before, large, after = seconds(small, 3), seconds(10 * small, 1), seconds(small, 3)
    return {"each": 2 * large / (before + after)}


def whole_commands(repeats):
    process("-m", "iterlearn", "run", "chain")  # the first ever run fills the caches
    print("| Whole process | Seconds | A plain script of `chain` | Times as long |")
    print("|---|--:|--:|--:|")
    for name in ("chain", "portuguese"):
        line = (process, "-m", "iterlearn", "run", name)
        script, found = beside((process, baselines.__file__), line, repeats)
        cells = f"{found['each']:.1f} | {script:.1f} | {found['each'] / script:.1f}"
        print(f"| `iterlearn run {name}` | {cells} |", flush=True)


def lessons(options, repeats):
    rivals = {
        "plain Mesa chains": (baseline, baselines.chains_on_mesa),
        "a NumPy loop": (baseline, baselines.loop),
        "plain Mesa": (plain_mesa, options.workload),
        "array, 100,000 seats": (ours, options.workload, {}),
        "a tuned loop": (compiled_loop, options.workload),
        "a loop of single draws": (compiled_loop, options.workload, "chain"),
        "a NumPy script": (baseline, baselines.inherited_bias),
    }
    print("\n| Case | Set-up, s | Peak, GB | ns a lesson | Baseline | Its ns | Times as fast |")
    print("|---|--:|--:|--:|---|--:|--:|")
    for rival, cases in (CASES | ON_ONE_THREAD).items():
        threads = 1 if rival in ON_ONE_THREAD else None
        for name, changes in cases.items():
            if options.only in name:
                case = (ours, options.workload, changes, threads)
                slow, found = beside(rivals[rival], case, repeats)
                cells = f"{found['setup']:.1f} | {found['peak']:.2f} | {found['each'] * 1e9:,.0f}"
                cells += f" | {rival} | {slow * 1e9:,.0f} | {slow / found['each']:.3g}"
                print(f"| {name} | {cells} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--quick", action="store_true", help="one run, not the median of 3")
    parser.add_argument("--only", default="", help="the cases whose name holds this")
    parser.add_argument("--workload", help="a finite scenario on a small world, in place of ours")
    options = parser.parse_args()
    repeats = 1 if options.quick else 3
    print(f"On {os.cpu_count()} cores.\n")
    if options.only in "whole process":
        whole_commands(repeats)
    if options.only != "whole":
        lessons(options, repeats)
    scaled = {name: case for name, case in TENFOLD.items() if options.only in f"tenfold {name}"}
    print("\n| Ten times the | From | Time grows by |\n|---|--:|--:|" if scaled else "")
    for name, (changes, key, small) in scaled.items():
        growth = apart(tenfold, options.workload, changes, key, small)["each"]
        print(f"| {name} | {small:,} | {growth:.1f} |", flush=True)


if __name__ == "__main__":
    main()
