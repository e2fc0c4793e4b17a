"""The lists of solvers. The first that covers a spec gives its theory."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from iterlearn.base.errors import NoTheory
from iterlearn.models.spec import Spec
from iterlearn.theory.base import NOT_MINE, Laws, Solver, Theory
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.finite.enumeration import Enumeration
from iterlearn.theory.finite.pairs import Pairs
from iterlearn.theory.finite.totals import Totals
from iterlearn.theory.gaussian import GaussianMoments
from iterlearn.theory.grammars import GrammarChain
from iterlearn.theory.lessons import LessonChain
from iterlearn.theory.limit import InfinitePopulation
from iterlearn.theory.normal import NormalMeans
from iterlearn.theory.selection import Selection

SOLVERS: list[Solver] = [
    GaussianMoments(),
    NormalMeans(),
    InfinitePopulation(),
    GrammarChain(),
    LessonChain(),
    Selection(),
]
_WITH_LAWS: list[Solver] = [Totals(), Enumeration()]
FINITE_SOLVERS: list[Solver] = [GaussianMoments(finite=True), *_WITH_LAWS, Pairs()]


def solve(spec: Spec, budget: Budget | None = None) -> Theory:
    """Raises NoTheory, with the reason, where none exists or it would pass the budget."""
    reason = NOT_MINE
    for solver in SOLVERS:
        refusal = solver.refusal(spec)
        if refusal is None:
            return _with_items(spec, solver.solve(spec, budget or Budget()))
        reason = reason if refusal == NOT_MINE else refusal
    raise none_because(reason)


def solve_finite(
    spec: Spec, budget: Budget | None = None, solvers: Sequence[Solver] = FINITE_SOLVERS
) -> Theory:
    """For the spec's own number of seats. If one solver finds it too large, the next tries."""
    errors: list[NoTheory] = []
    for solver in solvers:
        if (refusal := solver.refusal(spec)) is None:
            try:
                return _with_items(spec, solver.solve(spec, replace(budget or Budget())))
            except NoTheory as error:
                errors.append(error)
        elif refusal != NOT_MINE:
            errors.append(none_because(refusal))
    raise errors[0] if errors else none_because("this language has too many states to list")


def solve_with_laws(spec: Spec) -> tuple[Theory, Laws]:
    theory = solve_finite(spec, solvers=_WITH_LAWS)
    assert theory.laws is not None
    return theory, theory.laws


def solve_exactly(spec: Spec) -> Theory:
    """All that is known for the spec's own number of seats, by either list."""
    usual = None
    with suppress(NoTheory):
        usual = solve(spec)
    usual = usual if usual and usual.label == "exact" else None
    try:
        return joined(usual, solve_finite(spec))
    except NoTheory as error:
        if not usual:
            raise
        if next(iter(usual.means)) in usual.sds:
            return usual
        hint = "Without `--finite`, the means are exact here already."
        raise type(error)(f"{error.problem} {hint}") from None


def joined(usual: Theory | None, finite: Theory) -> Theory:
    """Both are exact. The usual solvers keep tiny chances better, so theirs stand."""
    if usual is None:
        return finite
    means = finite.means | usual.means
    means |= {name: means.pop(name) for name in ("items", "total_items")}
    return Theory("exact", means, finite.sds | usual.sds, finite.laws)


def _with_items(spec: Spec, theory: Theory) -> Theory:
    for name, values in (("items", spec.items), ("total_items", spec.items.astype(float).cumsum())):
        theory.means[name], theory.sds[name] = values.astype(float), np.zeros(len(values))
    return theory
