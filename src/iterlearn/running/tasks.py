"""The two kinds of work in a run. Either can be sent to another process."""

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
from iterlearn.theory.base import Laws, Theory
from iterlearn.theory.budget import Budget
from iterlearn.theory.solve import joined, solve, solve_finite

Progress: TypeAlias = Callable[[int], None] | None

_QUICK_THEORY = 4e8  # a few seconds; `predict` allows more
_QUICK_FINITE = 2.5e8  # about two seconds
_QUICK_LAWS = 3e7
_LAW_GENERATIONS = 121
_LAW_MEASURES = 12


@dataclass
class Simulate:
    """One block of a point's replicates."""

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
    """A point's theory, as far as it is quick. `subclassed` says that a user's agents run."""

    spec: Spec
    subclassed: bool

    def __call__(self, progress: Progress = None) -> Solved:
        if self.subclassed:
            return Solved({"theory": None, "no_theory": "a learner subclass has no theory."})
        solved, exact = self.usual()
        try:
            # Exact means already fill the column, so the laws alone are worth less of a wait.
            complete = exact and not self.spec.outcomes.named
            work = _QUICK_LAWS if complete else _QUICK_FINITE
            exact = joined(exact, solve_finite(self.spec, Budget(work)))
        except TooLarge:
            why = "too large for a run. `iterlearn predict --finite` tries harder."
            solved.about["no_finite"] = why
        except InputError as error:
            solved.about["no_finite"] = error.problem
        if exact:
            solved.about["no_finite"], solved.columns["finite"] = None, exact.means
            solved.laws = _binned(exact.laws, self.spec.generations) if exact.laws else {}
        return solved

    def usual(self) -> tuple[Solved, Theory | None]:
        """What `predict` gives without `finite`, and that theory itself if it is exact."""
        try:
            theory = solve(self.spec, Budget(_QUICK_THEORY))
        except TooLarge:
            why = "too large for a run. `iterlearn predict` tries harder, or says why not."
            return Solved({"theory": None, "no_theory": why}), None
        except InputError as error:
            return Solved({"theory": None, "no_theory": error.problem}), None
        solved = Solved({"theory": theory.label}, {"theory": theory.means})
        return solved, theory if theory.label == "exact" else None


def _binned(laws: Laws, last: int) -> dict[str, Array]:
    """The laws as a table that is small enough to save, for the pictures."""
    generations = np.unique(np.linspace(0, last, _LAW_GENERATIONS).round().astype(np.int32))
    parts = []
    for name in [name for name in laws.measures if not name.startswith("fixed:")][:_LAW_MEASURES]:
        law = laws.of(name, generations, rough=True)
        seen = law.chances.max(axis=0) > 1e-6
        if not seen.any():
            continue
        if (law.low == law.high).all():
            law = law.binned(edges_for(law.low[seen]))
        else:
            law = law.binned(np.linspace(law.low[0], law.high[-1], BINS))
        row, column = np.indices(law.chances.shape).reshape(2, -1)
        bins = {"low": law.low[column], "high": law.high[column], "chance": law.chances.ravel()}
        parts.append({"generation": generations[row], "measure": np.full(len(row), name), **bins})
    return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]} if parts else {}


Task: TypeAlias = Simulate | Solve
