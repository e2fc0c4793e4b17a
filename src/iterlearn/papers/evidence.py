"""Defines a paper's claims, and gathers the theory and simulation that test them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from iterlearn.analysis.predict import predict
from iterlearn.base.arrays import Array
from iterlearn.running.runner import run
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, keys_of

_FALSE_ALARM = 1e-5  # the chance that one comparison of correct theory and simulation fails


@dataclass
class Evidence:
    """The value of one quantity by theory and by simulation.

    `quantity` describes it in words. `theory` is NaN if there is no theory. `replicates`, of shape
    (replicates,), has the simulated values, and is None if it cannot be simulated.
    """

    quantity: str
    theory: float
    replicates: Array | None = None
    sd: float = 0.0  # a least standard deviation, for outcomes too rare to vary in a sample

    @property
    def agents(self) -> float:
        """The mean of the simulated values, or NaN if there are none."""
        return np.nan if self.replicates is None else float(self.replicates.mean())

    @property
    def error(self) -> float:
        """The standard error of the simulated mean, or NaN if nothing was simulated."""
        if self.replicates is None:
            return np.nan
        return float(max(self.replicates.std(ddof=1), self.sd) / np.sqrt(len(self.replicates)))

    @property
    def agree(self) -> bool:
        """Whether simulation matches theory by a t-test. It is True if either is missing."""
        if self.replicates is None or np.isnan(self.theory):
            return True
        allowed = stats.t.isf(_FALSE_ALARM / 2, len(self.replicates) - 1) * self.error
        return bool(abs(self.agents - self.theory) <= allowed + 1e-9)


@dataclass
class Claim:
    """A statement from a paper, with our evidence and whether the statement `holds`.

    `where` is its place in the paper, and `says` is the statement. `source` says where the expected
    value comes from, if not from that place.
    """

    where: str
    says: str
    evidence: Evidence
    holds: bool | np.bool_
    source: str = ""


class Paper(NamedTuple):
    """A paper's title, with the functions that compute its claims and draw its figures.

    `figures` yields (file name without its ending, caption, figure).
    """

    title: str
    claims: Callable[[], Iterable[Claim]]
    figures: Callable[[], Iterable[tuple[str, str, Figure]]]


def final_evidence(
    scenario: Scenario, measure: str, quantity: str, finite: bool = False
) -> Evidence:
    """Compute a measure in the last generation both by theory and by simulation.

    `quantity` describes it in words, and `finite` is passed to `predict`.
    """
    row = predict(scenario, finite).set_index("measure").loc[measure].iloc[-1]
    mean, sd, seats = row["mean"], row["sd"], build(scenario).spec.seats
    if measure.startswith("share") and seats > 1 and not finite:
        # A share near 0 or 1 may not vary at all in a few replicates, so its binomial sd is used.
        sd = 0 if 1e-3 <= mean <= 1 - 1e-3 else np.sqrt(max(mean * (1 - mean), 0) / seats)
    return Evidence(quantity, mean, simulated_values(scenario, measure)[:, -1], np.nan_to_num(sd))


def simulated_values(scenario: Scenario, measure: str) -> Array:
    """Run the scenario, and return a measure with shape (replicates, generations + 1)."""
    table = run(scenario.set({"record.learners": False})).replicates
    values: Array = table[measure].to_numpy()
    return values.reshape(keys_of(scenario).replicates, -1)


def predicted_values(scenario: Scenario, measure: str, column: str = "mean") -> Array:
    """Return a measure's "mean" or "sd" by theory, with shape (generations + 1,)."""
    values: Array = predict(scenario).set_index("measure").loc[measure, column].to_numpy()
    return values
