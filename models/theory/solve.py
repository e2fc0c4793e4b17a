"""The list of solvers, of which the first that covers a spec gives its theory."""

import numpy as np

from iterlearn.models.spec import Spec
from iterlearn.models.theory.base import NOT_MINE, Solver, Theory
from iterlearn.models.theory.budget import Budget, none_because
from iterlearn.models.theory.gaussian import GaussianMoments
from iterlearn.models.theory.grammars import GrammarChain
from iterlearn.models.theory.lessons import LessonChain
from iterlearn.models.theory.limit import InfinitePopulation
from iterlearn.models.theory.normal import NormalMeans

SOLVERS: list[Solver] = [
    GaussianMoments(),
    NormalMeans(),
    InfinitePopulation(),
    GrammarChain(),
    LessonChain(),
]


def solve(spec: Spec, budget: Budget | None = None) -> Theory:
    """Raises NoTheory, with the reason, where none exists or it would pass the budget."""
    reason = NOT_MINE
    for solver in SOLVERS:
        refusal = solver.refusal(spec)
        if refusal is None:
            theory = solver.solve(spec, budget or Budget())
            for name, values in (("items", spec.items), ("total_items", spec.total_items)):
                theory.means[name], theory.sds[name] = values.astype(float), np.zeros(len(values))
            return theory
        reason = reason if refusal == NOT_MINE else refusal
    raise none_because(reason)
