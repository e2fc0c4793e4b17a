"""Defines a run's two tasks, simulating and solving. Either can be sent to another process."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, TooLarge
from iterlearn.base.histogram import BINS, edges_for
from iterlearn.models.engines.base import Block, Engine, simulate
from iterlearn.models.engines.checkpoints import CheckpointStore
from iterlearn.models.engines.recording import Recording
from iterlearn.models.spec import Spec
from iterlearn.results.pieces import Solved
from iterlearn.theory.base import PREDICT_FINITE, Laws, Theory
from iterlearn.theory.budget import Budget
from iterlearn.theory.solve import joined, solve, solve_finite

Progress: TypeAlias = Callable[[int], None] | None

# These are budgets for theory, in arithmetic operations.
_QUICK_THEORY = 4e8  # a few seconds; `predict` allows more
_QUICK_FINITE = 2.5e8  # about two seconds
_QUICK_DISTRIBUTIONS = 3e7
_MOST_BINNED_GENERATIONS = 121
_MOST_BINNED_MEASURES = 12


@dataclass
class Simulate:
    """A task that simulates one block of a point's replicates when it is called."""

    spec: Spec
    replicates: range
    engine: Engine
    recording: Recording
    checkpoints: CheckpointStore | None = None

    def __call__(self, progress: Progress = None) -> Block:
        return simulate(
            self.spec, self.replicates, self.engine, self.recording, progress, self.checkpoints
        )


@dataclass
class Solve:
    """A task that works out as much of a point's theory as can be found in a few seconds.

    `subclassed` says that the run uses a subclass of `Learner`, for which there is no theory.
    """

    spec: Spec
    subclassed: bool

    def __call__(self, progress: Progress = None) -> Solved:
        """Return the usual theory and the finite-population theory, or why either is missing."""
        if self.subclassed:
            reason = "no exact theory is known, because the learners' class runs code of its own."
            return Solved({"theory": None, "no_theory": reason})
        solved, exact = self.usual()
        try:
            # If the exact means are known, only distributions remain, which get a smaller budget.
            has_all_means = exact and not self.spec.outcomes.named
            work = _QUICK_DISTRIBUTIONS if has_all_means else _QUICK_FINITE
            exact = joined(exact, solve_finite(self.spec, Budget(work)))
        except TooLarge:
            reason = f"too large for a run. {PREDICT_FINITE} tries harder."
            solved.about["no_finite"] = reason
        except InputError as error:
            solved.about["no_finite"] = error.problem
        if exact:
            solved.about["no_finite"], solved.columns["finite"] = None, exact.means
            solved.laws = _binned(exact.laws, self.spec.generations) if exact.laws else {}
        return solved

    def usual(self) -> tuple[Solved, Theory | None]:
        """Solve for the means that `predict` gives without `finite`.

        Returns the piece to save, and also the `Theory` itself if it is exact, or else None.
        """
        try:
            theory = solve(self.spec, Budget(_QUICK_THEORY))
        except TooLarge:
            reason = (
                "exact theory would take too long to work out during a run. "
                "The command `iterlearn predict` spends longer on it."
            )
            return Solved({"theory": None, "no_theory": reason}), None
        except InputError as error:
            return Solved({"theory": None, "no_theory": error.problem}), None
        solved = Solved({"theory": theory.label}, {"theory": theory.means})
        return solved, theory if theory.label == "exact" else None


def _binned(distributions: Laws, last: int) -> dict[str, Array]:
    """Bin each measure's distribution over replicates into a table small enough to save for plots.

    It covers evenly spaced generations up to `last`. The columns are generation, measure, low, high
    and chance, each of shape (rows,), with a row for each bin.
    """
    generations = np.unique(np.linspace(0, last, _MOST_BINNED_GENERATIONS).round().astype(np.int32))
    parts = []
    names = [name for name in distributions.measures if not name.startswith("fixed:")]
    for name in names[:_MOST_BINNED_MEASURES]:
        distribution = distributions.of(name, generations, rough=True)
        reachable = distribution.chances.max(axis=0) > 1e-6
        if not reachable.any():
            continue
        if (distribution.low == distribution.high).all():
            distribution = distribution.binned(edges_for(distribution.low[reachable]))
        else:
            distribution = distribution.binned(
                np.linspace(distribution.low[0], distribution.high[-1], BINS)
            )
        row, column = np.indices(distribution.chances.shape).reshape(2, -1)
        bins = {
            "low": distribution.low[column],
            "high": distribution.high[column],
            "chance": distribution.chances.ravel(),
        }
        parts.append({"generation": generations[row], "measure": np.full(len(row), name), **bins})
    if not parts:
        return {}
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}


Task: TypeAlias = Simulate | Solve
