"""The lists of solvers, and the functions that find the first solver to cover a spec."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import numpy as np

from iterlearn.base.errors import NoTheory, argument
from iterlearn.models.spec import Spec
from iterlearn.theory.base import NOT_APPLICABLE, Laws, Solver, Theory
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.finite.enumeration import Enumeration
from iterlearn.theory.finite.pairs import Pairs
from iterlearn.theory.finite.totals import Totals
from iterlearn.theory.gaussian import GaussianMoments
from iterlearn.theory.grammars import GrammarChain
from iterlearn.theory.inheritance import InheritedTypes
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
    InheritedTypes(),
]
_DISTRIBUTION_SOLVERS: list[Solver] = [Totals(), Enumeration()]
FINITE_SOLVERS: list[Solver] = [GaussianMoments(finite=True), *_DISTRIBUTION_SOLVERS, Pairs()]


def solve(spec: Spec, budget: Budget | None = None) -> Theory:
    """Return the theory from the first of `SOLVERS` that covers the spec, which may be a limit.

    Raises NoTheory, with the reason, if there is none or it would cost more than the budget.
    """
    reason = NOT_APPLICABLE
    for solver in SOLVERS:
        refusal = solver.refusal(spec)
        if refusal is None:
            return _with_items(spec, solver.solve(spec, budget or Budget()))
        reason = reason if refusal == NOT_APPLICABLE else refusal
    raise none_because(reason)


def solve_finite(
    spec: Spec, budget: Budget | None = None, solvers: Sequence[Solver] = FINITE_SOLVERS
) -> Theory:
    """Return exact theory for the spec's own number of seats, and never a limit.

    Each solver gets its own copy of the budget, so if one finds the work too large, the next tries.
    """
    errors: list[NoTheory] = []
    for solver in solvers:
        if (refusal := solver.refusal(spec)) is None:
            try:
                return _with_items(spec, solver.solve(spec, replace(budget or Budget())))
            except NoTheory as error:
                errors.append(error)
        elif refusal != NOT_APPLICABLE:
            errors.append(none_because(refusal))
    raise errors[0] if errors else none_because("this language has too many states to list")


def solve_with_laws(spec: Spec) -> tuple[Theory, Laws]:
    """Return the exact theory of a finite population, and the distributions of its measures."""
    theory = solve_finite(spec, solvers=_DISTRIBUTION_SOLVERS)
    if theory.laws is None:
        raise none_because("the distributions of the measures are not known")
    return theory, theory.laws


def solve_exactly(spec: Spec) -> Theory:
    """Return all the exact theory for the spec, by merging that of `solve` and `solve_finite`.

    If `solve_finite` fails, the result of `solve` is enough only if it has standard deviations.
    """
    general = None
    with suppress(NoTheory):
        general = solve(spec)
    general = general if general and general.label == "exact" else None
    try:
        return joined(general, solve_finite(spec))
    except NoTheory as error:
        if not general:
            raise
        if next(iter(general.means)) in general.sds:
            return general
        hint = f"Without {argument('finite', True)}, the means are exact here already."
        raise type(error)(f"{error.problem} {hint}") from None


def joined(general: Theory | None, finite: Theory) -> Theory:
    """Merge the exact theory from `solve`, if there is any, with that from `solve_finite`.

    Where both have a measure, the first is used, because it is more accurate for tiny chances.
    """
    if general is None:
        return finite
    means = finite.means | general.means
    for name in ("items", "total_items"):  # These two measures come last in the table.
        means[name] = means.pop(name)
    return Theory("exact", means, finite.sds | general.sds, finite.laws)


def _with_items(spec: Spec, theory: Theory) -> Theory:
    """Add the measures `items` and `total_items`, which the spec fixes, to a theory."""
    for name, values in (("items", spec.items), ("total_items", spec.items.astype(float).cumsum())):
        theory.means[name], theory.sds[name] = values.astype(float), np.zeros(len(values))
    return theory
