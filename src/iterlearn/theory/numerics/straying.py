"""The chance that some learner strays from the founders' grammars, which guarantees bound."""

import numpy as np

from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.base.arrays import Array
from iterlearn.models.spec import Spec
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.features import redraw_settings
from iterlearn.theory.numerics import counts, transition
from iterlearn.theory.numerics.matrices import Matrices
from iterlearn.theory.numerics.seats import (
    Groups,
)


def failures(spec: Spec, delta: float, matrices: Matrices, budget: Budget) -> Array:
    """Return the chance that some learner so far has strayed beyond `delta` of the founders.

    The shape is (generations + 1,). The chances of straying are summed directly, because 1 − P₁₁
    would be lost to rounding when lessons are long.
    """
    allowed, groups = matrices.kept(delta), Groups.of(spec)
    budget.spend(groups.cost(spec, 1), "too many seats or generations")
    if len(allowed) == 1 and redraw_settings(spec) == {"never"}:
        return _failures_from_one_state(spec, groups, matrices, allowed[0])
    return _failures_in_chain(spec, groups, matrices, allowed, budget)


def _failures_from_one_state(spec: Spec, groups: Groups, matrices: Matrices, allowed: int) -> Array:
    """Return the chance, by generation, that some learner has left the one allowed state.

    Until someone strays every teacher is alike, so this holds on any network.
    """
    outside = np.arange(matrices.size) != allowed
    log_survivals = [0.0]
    for t in range(1, spec.generations + 1):
        now = spec.at(t)
        straying = groups.types(now) @ matrices.at(t)[:, allowed, outside].sum(axis=-1)
        with np.errstate(divide="ignore"):
            log_survivals.append(groups.sizes @ np.log1p(-np.minimum(now.turnover * straying, 1)))
    return np.asarray(np.abs(np.expm1(np.cumsum(log_survivals))))


def _failures_in_chain(
    spec: Spec, groups: Groups, matrices: Matrices, allowed: Array, budget: Budget
) -> Array:
    """Return the chance, by generation, that a chain has left the `allowed` states.

    Raises NoTheory if the population is not a chain.
    """
    redraws = redraw_settings(spec)
    chooses_anew = redraws == {"lesson"}
    if not spec.is_chain or not (
        redraws == {"never"} or (chooses_anew and not matrices.by_distance)
    ):
        raise none_because("here the chance that nobody strays is known only for a chain")
    if chooses_anew:
        # The closed form cannot take `holding`, so the sum over lessons must be paid for.
        for now in map(spec.at, counts.distinct_generations(spec)):
            for learner_type in now.types:
                if transition.closed_form(now.language, learner_type):
                    language, items = now.language.offering(Tabled), now.length(learner_type)
                    work, table = counts.cost(language, learner_type, items)
                    budget.spend(work, "the lessons are too long", table)
    outside = ~np.isin(np.arange(matrices.size), allowed)
    # This is the chance of teaching from each state, with nobody having strayed so far.
    surviving = matrices.start(int(spec.founding[0]))[groups.founders[0]]
    lost = [0.0]
    for t in range(1, spec.generations + 1):
        type_shares = groups.types(spec.at(t))[0]
        pupil = surviving @ np.tensordot(type_shares, matrices.at(t), 1)
        lost.append(lost[-1] + pupil[outside].sum())
        if chooses_anew:
            surviving = surviving @ np.tensordot(type_shares, matrices.at(t, allowed), 1)
        else:
            surviving = np.where(outside, 0, pupil)
    return np.minimum(lost, 1)
