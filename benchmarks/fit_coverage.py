"""How often do the 95% profile intervals of `iterlearn.fit` cover the truth?

    python benchmarks/fit_coverage.py [CORPORA]

Each corpus is drawn from the example `shock` and fitted afresh. With `--write`, the script
instead remakes the synthetic tables that ship with the package.
"""

import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import pandas as pd
from scipy import stats

import iterlearn
from iterlearn import runs

TRUTH = {"shocks.0.bias": 0.25, "shocks.0.start": 5, "start.rate": 0.05}
BOUNDS = {"shocks.0.bias": (0, 1), "shocks.0.start": (1, 10), "start.rate": (0.005, 0.2)}


def corpus(seed: int, overdispersion: float = 0.0) -> pd.DataFrame:
    """Sixty texts of uneven length and date, at 15 years a generation from 1500."""
    rng = np.random.default_rng(seed)
    curve = iterlearn.predict("shock").query("measure == 'rate'")
    years = np.sort(np.append(1500, rng.integers(1500, 1871, 59)))
    rates = np.interp((years - 1500) / 15, curve["generation"], curve["mean"]).clip(1e-9, 1 - 1e-9)
    if overdispersion:
        size = 1 / overdispersion - 1
        rates = rng.beta(rates * size, (1 - rates) * size)
    totals = rng.integers(20, 200, len(years))
    marked = rng.binomial(totals, rates)
    return pd.DataFrame({"year": years, "marked": marked, "unmarked": totals - marked})


def covered(seed: int, overdispersion: float, likelihood: str) -> list[bool]:
    fit = iterlearn.fit(
        "shock",
        corpus(seed, overdispersion),
        time="year",
        count="marked",
        against=["unmarked"],
        years_per_generation=15,
        free=BOUNDS,
        likelihood=likelihood,
    )
    intervals = fit.info["model"]["parameters"]
    return [
        intervals[key]["low"] <= value <= intervals[key]["high"] for key, value in TRUTH.items()
    ]


def answers() -> pd.DataFrame:
    """Samplers with a prior of 0.3, who each hear 10 items and say 20."""
    rng, heard = np.random.default_rng(0), np.repeat([5, 6, 7, 8, 9], 24)
    said = rng.binomial(20, rng.beta(0.3 + heard, 0.3 + 10 - heard))
    return pd.DataFrame({"heard": heard, "heard_total": 10, "said": said, "said_total": 20})


def main() -> None:
    os.environ["OMP_NUM_THREADS"] = "1"  # the workers fill the cores; more threads only compete
    if "--write" in sys.argv:
        note = (
            "# SYNTHETIC: drawn from the example `shock`. These are no counts of any real text.\n"
        )
        runs.path(runs.CORPUS).write_text(note + corpus(0).to_csv(index=False), "utf-8")
        note = "# SYNTHETIC: drawn from the example `experiment`. No person gave these answers.\n"
        runs.path(runs.ANSWERS).write_text(note + answers().to_csv(index=False), "utf-8")
        return
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 40
    for overdispersion, likelihood in ((0.0, "binomial"), (0.03, "beta-binomial")):
        with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
            seeds = range(1, count + 1)
            hits = np.sum(
                list(pool.map(covered, seeds, [overdispersion] * count, [likelihood] * count)),
                axis=0,
            )
        for key, hit in zip(TRUTH, hits.tolist(), strict=True):
            low, high = stats.binomtest(hit, count).proportion_ci()
            print(
                f"{likelihood:14} {key:15} {hit} of {count} ({low:.0%} to {high:.0%})", flush=True
            )


if __name__ == "__main__":
    main()
