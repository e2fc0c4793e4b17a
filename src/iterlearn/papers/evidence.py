"""A claim, and the theory and simulation that test it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from iterlearn.analysis.predict import predict
from iterlearn.base.arrays import Array
from iterlearn.running.runner import run
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, keys_of

_FALSE_ALARM = 1e-5  # for each comparison


@dataclass
class Evidence:
    """One quantity by theory, or NaN, and, if it can be simulated, in each replicate."""

    quantity: str
    theory: float
    replicates: Array | None = None
    sd: float = 0.0  # by theory, for outcomes too rare to show their own spread

    @property
    def agents(self) -> float:
        return np.nan if self.replicates is None else float(self.replicates.mean())

    @property
    def error(self) -> float:
        if self.replicates is None:
            return np.nan
        return float(max(self.replicates.std(ddof=1), self.sd) / np.sqrt(len(self.replicates)))

    @property
    def agree(self) -> bool:
        if self.replicates is None or np.isnan(self.theory):
            return True
        allowed = stats.t.isf(_FALSE_ALARM / 2, len(self.replicates) - 1) * self.error
        return bool(abs(self.agents - self.theory) <= allowed + 1e-9)


@dataclass
class Claim:
    """`source` says where the expected value comes from, if not from that place in the paper."""

    where: str
    says: str
    evidence: Evidence
    holds: Any
    source: str = ""


class Paper(NamedTuple):
    """`figures` gives each one's file name and caption with it."""

    title: str
    claims: Callable[[], Iterable[Claim]]
    figures: Callable[[], Iterable[tuple[str, str, Figure]]]


def last(scenario: Scenario, measure: str, quantity: str, finite: bool = False) -> Evidence:
    """A measure in the last generation."""
    row = predict(scenario, finite).set_index("measure").loc[measure].iloc[-1]
    mean, sd, seats = row["mean"], row["sd"], build(scenario).spec.seats
    if measure.startswith("share") and seats > 1 and not finite:
        sd = 0 if 1e-3 <= mean <= 1 - 1e-3 else np.sqrt(max(mean * (1 - mean), 0) / seats)
    return Evidence(quantity, mean, simulated(scenario, measure)[:, -1], np.nan_to_num(sd))


def simulated(scenario: Scenario, measure: str) -> Array:
    """A measure by replicate and generation."""
    table = run(scenario.set({"record.learners": False})).replicates
    return table[measure].to_numpy().reshape(keys_of(scenario).replicates, -1)  # type: ignore[no-any-return]


def series(scenario: Scenario, measure: str, column: str = "mean") -> Array:
    return predict(scenario).set_index("measure").loc[measure, column].to_numpy()  # type: ignore[no-any-return]
