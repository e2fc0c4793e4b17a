"""Scenarios and statistical comparisons that many tests share."""

import json
from pathlib import Path

import numpy as np

import iterlearn
from iterlearn.models.engines.agents import MesaEngine
from iterlearn.models.engines.arrays import ArrayEngine
from iterlearn.models.engines.base import simulate
from iterlearn.scenario.build import build

ROOT = Path(__file__).parents[1]
DATA = ROOT / "tests" / "data"
# Values from an independent implementation, to 12 significant digits.
CW = json.loads((DATA / "chazelle_wang.json").read_text())
LAI = json.loads((DATA / "lai.json").read_text())

ERRORS = 4.75  # standard errors: a false alarm in about one comparison of 500,000
ENGINES = {"mesa": MesaEngine(), "array": ArrayEngine()}
TABLE = [[0.6, 0.3, 0.1], [0.3, 0.5, 0.2], [0.1, 0.2, 0.7]]


def finite(table=TABLE, **keys):
    return {
        "kind": "finite",
        "grammars": list("abcdefgh"[: len(table)]),
        "likelihood": table,
        **keys,
    }


def scenario(settings=None, /, **keys):
    usual = {
        "generations": 3,
        "seed": 1,
        "language": finite(),
        "network": {"kind": "chain"},
        "teaching": {"items": 3},
        "start": {"grammar": "a"},
    }
    return iterlearn.Scenario(**usual | keys).set(settings or {})


def crowd(size, items, **teaching):
    return {
        "network": {"kind": "complete", "size": size},
        "teaching": {"items": items, "teachers": "many", **teaching},
    }


def lai(rate=0.05, items=100, generations=300, size=1000, **keys):
    usual = {"language": "clitics", "learners": [{"policy": "utility"}], "start": {"rate": rate}}
    return scenario(generations=generations, **usual | crowd(size, items) | keys)


def predicted(given, measure, column="mean", finite=False):
    table = iterlearn.predict(given, finite=finite)
    return table.loc[table["measure"] == measure, column].to_numpy()


def simulated(given, engine="array", replicates=4000):
    """Each measure, by replicate and generation."""
    block = simulate(build(given).spec, range(replicates), ENGINES[engine])
    return {name: block.values[..., i] for i, name in enumerate(block.names)}


def assert_mean(sample, expected, name=""):
    """The sample's range stands in for outcomes too rare to have been seen, or 1 if it is large."""
    reach = np.ptp(sample) or (1 if len(sample) >= 100 else 0)
    error = sample.std(axis=0) / np.sqrt(len(sample)) + reach / len(sample)
    gap = np.abs(sample.mean(axis=0) - expected)
    assert (gap <= ERRORS * error + 1e-9).all(), f"{name}: {sample.mean(axis=0)} is not {expected}"


def assert_alike(first, second, name=""):
    """Two samples agree in their means and in their variances."""
    centre = np.concatenate([first, second]).mean(axis=0)
    for a, b in ((first, second), ((first - centre) ** 2, (second - centre) ** 2)):
        both = np.concatenate([a, b])
        error = both.std(axis=0) * np.sqrt(1 / len(a) + 1 / len(b))
        error += np.ptp(both, axis=0) / min(len(a), len(b)) / 2
        gap = np.abs(a.mean(axis=0) - b.mean(axis=0))
        assert (gap <= ERRORS * error + 1e-9).all(), f"{name}: {a.mean(axis=0)}, {b.mean(axis=0)}"


def assert_theory_fits(table, values):
    """Each row of a prediction against simulated replicates, of which NaN ones are left out."""
    for (measure, generation), row in table.set_index(["measure", "generation"]).iterrows():
        sample = values[measure][:, generation]
        sample = sample[~np.isnan(sample)]
        if np.isnan(row["mean"]):
            continue
        assert_mean(sample, row["mean"], f"{measure} at {generation}")
        if np.isfinite(row["sd"]):
            assert_mean((sample - row["mean"]) ** 2, row["sd"] ** 2, f"sd of {measure}")
