"""How often does `fit --finite --null` reject drift, on corpora that drift alone made?

    python benchmarks/drift_rejection.py [CORPORA]

Each corpus has 11 rows of 500 tokens from a Wright–Fisher population of 50, drawn here with NumPy
alone. Its null is fitted and tested by the code that `fit` uses, with 199 corpora in each
bootstrap. To make that affordable, keys are rounded to 1/128 of their range, and each scenario is
solved once.
"""

import functools
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np

import iterlearn
from iterlearn.fitting.bootstrap import Bootstrap
from iterlearn.fitting.free import FreeKeys
from iterlearn.fitting.search import Search
from iterlearn.fitting.trajectories import Design, OneHistory
from iterlearn.scenario.build import build

START, APPEAL = "start.shares.new", "teaching.prefer.appeal.new"
DESIGN = Design(np.arange(11.0), np.full(11, 500.0))
CASES = {  # the first rate, and the least change of a corpus that is kept
    "From 0.3, unselected": (0.3, 0.0),
    "From 0.02, unselected": (0.02, 0.0),
    "From 0.3, selected for changing by 0.3": (0.3, 0.3),
    "From 0.02, selected for changing by 0.48": (0.02, 0.48),
}


class RoundedKeys(FreeKeys):
    def scenario(self, point):
        return tuple(np.round(128 * (point - self.low) / (self.high - self.low)))


KEYS = RoundedKeys(
    iterlearn.Scenario.read("drift").set({"generations": 10, "record": None}),
    {START: (0.001, 0.999), APPEAL: (0.1, 10)},
)


@functools.cache
def trajectory(steps: tuple[float, ...]) -> OneHistory:
    point = KEYS.low + np.array(steps) / 128 * (KEYS.high - KEYS.low)
    return OneHistory(build(FreeKeys.scenario(KEYS, point)).spec, "share:new")


def corpus(start: float, least: float, rng: np.random.Generator) -> np.ndarray:
    while True:
        holders = [rng.binomial(50, start)]
        for _ in range(10):
            holders.append(rng.binomial(50, holders[-1] / 50))
        counts = rng.binomial(500, np.array(holders) / 50).astype(float)
        if abs(counts[-1] - counts[0]) >= round(500 * least):
            return counts


def p_values(case: str, seed: int) -> tuple[float, float, float]:
    """`p`, and `p_changed` without and with the rule by which corpora were selected."""
    rng = np.random.default_rng([list(CASES).index(case), seed])
    counts = corpus(*CASES[case], rng)

    def log_likelihood(point):
        return trajectory(KEYS.scenario(np.append(point, 0))).log_likelihood(DESIGN, counts, None)

    search = Search(log_likelihood, KEYS.low[:1], KEYS.high[:1], KEYS.is_integer[:1])
    search.maximise(seed)
    null = KEYS.values([*search.best.point, 0])

    def test(least):
        bootstrap = Bootstrap(KEYS, {APPEAL: 1}, trajectory, DESIGN, False, least)
        return bootstrap.test(counts, null, None, 199, rng)

    outcome, least = test(None), CASES[case][1]
    stated = test(least)["p_changed"] if least else outcome["p"]  # which is the same test
    return outcome["p"], outcome["p_changed"] or np.nan, stated or np.nan


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # the workers fill the cores; more threads only compete
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 300
    print(f"Of {count}; the standard error at 5% is {np.sqrt(0.05 * 0.95 / count):.1%}.\n")
    print("| Corpora | Rejected by `p` | By `p_changed` | With `--least-change` | No p |")
    print("|---|--:|--:|--:|--:|")
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for case in CASES:
            outcome = np.array(list(pool.map(p_values, [case] * count, range(count))))
            plain, changed, stated = (outcome <= 0.05).mean(axis=0)
            lacking = np.isnan(outcome).any(axis=1).sum()
            cells = f"{plain:.1%} | {changed:.1%} | {stated:.1%} | {lacking}"
            print(f"| {case} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
