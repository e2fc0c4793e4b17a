"""Exact theory for languages in which all that matters about a teacher is its grammar.

With one teacher a lesson, the distribution of a seat's grammar is the mean of its teachers'
distributions times the transition matrix.
"""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from iterlearn.agents.languages.capabilities import Separated, Tabled
from iterlearn.base.arrays import Array
from iterlearn.base.errors import NoTheory
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec, Stop
from iterlearn.theory.base import NOT_APPLICABLE, PREDICT_FINITE, Solver, Theory, overrides
from iterlearn.theory.budget import Budget
from iterlearn.theory.features import features, redraw_settings
from iterlearn.theory.numerics import counts, measure_values
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.matrices import Matrices
from iterlearn.theory.numerics.propagation import SeatDistributions, propagate
from iterlearn.theory.numerics.seats import (
    Groups,
    bernoulli_sd,
    resampling_refusal,
)
from iterlearn.theory.numerics.straying import failures


class GrammarChain(Solver):
    """The solver for one teacher a lesson and a finite set of grammars, on any network."""

    supported_features = frozenset({"one teacher", "stop", "resample_network"})
    called_methods = frozenset({"posterior", "unparsed", "measures"})

    def objection(self, spec: Spec) -> str | None:
        if not spec.language.offers(Separated):
            return NOT_APPLICABLE
        tabled = spec.language.offers(Tabled)
        if "many teachers" in features(spec):
            return (
                NOT_APPLICABLE
                if tabled
                else "theory for many teachers needs a table of sentences, so at most 8 bits"
            )
        if any(era.conditions.teaching.mixes_grammars for era in spec.eras):
            return NOT_APPLICABLE if tabled else 'redraw = "item" needs a table, so at most 8 bits'
        if not tabled and "posterior" in overrides(spec):
            return "the language has its own `posterior`, and no table to sum over"
        return resampling_refusal(spec)

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        groups, matrices = Groups.of(spec), Matrices(spec, budget)
        plan = measure_plan(spec)
        passes = len(plan.reported) if matrices.by_distance else 1
        work = groups.cost(spec, matrices.size * (1 + matrices.size / 20)) * passes
        budget.spend(work, "too many seats or generations", len(groups.sizes) * matrices.size)

        if spec.stop:
            _check_stop_changes_nothing(spec, spec.stop, matrices)
        theory = Theory("exact", {})
        if matrices.by_distance:
            for name, grammar in zip(plan.share_names, plan.reported.tolist(), strict=True):
                # A grammar's share is the chance of being at distance 0 from it.
                at_distance_zero = {name: np.eye(matrices.size)[0]}
                means, _ = _means(spec, groups, matrices, grammar, _always(at_distance_zero))
                theory.means |= means
        else:
            theory.means, sds = _means(spec, groups, matrices, 0, _measures_by_grammar(spec))
            theory.sds = sds if spec.seats == 1 and redraw_settings(spec) == {"never"} else {}
        for name, delta in plan.guarantees.items():
            with suppress(NoTheory):  # The shares are still right without this measure.
                failure = failures(spec, delta, matrices, budget)
                theory.means[name], theory.sds[name] = 1 - failure, bernoulli_sd(failure)
        return measure_values.with_one_seat(spec, theory)


def _means(
    spec: Spec,
    groups: Groups,
    matrices: Matrices,
    target: int,
    values: Callable[[int], dict[str, Array]],
) -> tuple[dict[str, Array], dict[str, Array]]:
    """Return each measure's means by generation, and its standard deviations if there is one seat.

    `values(t)` gives each measure's value in every state in generation t, with the shape (states,).
    If the states are distances, they are counted from the grammar `target`.
    """
    names, variances = list(values(0)), []
    averages = Averages(spec, groups, names)

    def learn(t: int, teachers: SeatDistributions) -> SeatDistributions:
        """Return the distribution of a newcomer's state, given that of its teacher's."""
        by_type = teachers[None] @ matrices.at(t)
        if averages.by_type:
            averages.newcomers(by_type @ measure_values.columns(values(t), matrices.size))
        return {None: np.einsum("gk,kgs->gs", groups.types(spec.at(t)), by_type)}

    start: SeatDistributions = {None: matrices.start(target)[groups.founders]}
    for t, distribution in enumerate(propagate(spec, groups, start, learn)):
        if not t or spec.language_changes:
            table = measure_values.columns(values(t), matrices.size)
        averages.add(distribution[None] @ table)
        if spec.seats == 1:
            variances.append(distribution[None][0] @ (table - distribution[None] @ table) ** 2)
    sds = dict(zip(names, np.sqrt(variances).T, strict=True)) if variances else {}
    return averages.means(), sds


def _always(values: dict[str, Array]) -> Callable[[int], dict[str, Array]]:
    """Return a function that gives the same values in every generation."""
    return lambda _: values


def _measures_by_grammar(spec: Spec) -> Callable[[int], dict[str, Array]]:
    """Return a function from a generation to each measure's value for every grammar."""
    of_grammars = measure_values.of_grammars(spec, np.eye(spec.language.offering(Tabled).size))

    def values(t: int) -> dict[str, Array]:
        """Return each measure's value for every grammar in generation t, as (grammars,)."""
        of_speech = measure_values.of_speech(
            spec, spec.at(t).language.offering(Tabled).spoken_table
        )
        if redraw_settings(spec) != {"never"}:
            # A mixture's entropy is not the mean of its grammars' entropies.
            of_speech.pop("entropy", None)
        return of_grammars | of_speech

    return values


def _check_stop_changes_nothing(spec: Spec, stop: Stop, matrices: Matrices) -> None:
    """Raise NoTheory unless a population that stops would have kept its grammar anyway.

    Only then are the means the same with `stop` as without it.
    """
    only_grammars_matter = (
        spec.depth == 1 and redraw_settings(spec) == {"never"} and not spec.language_changes
    )
    states = np.arange(matrices.size)
    stopping = states[:1] if matrices.by_distance else states[stop.reached(states)]
    stays = (
        matrices.at(t)[:, stopping, stopping].min() > 1 - 1e-15
        for t in counts.distinct_generations(spec)
    )
    if not only_grammars_matter or spec.outcomes.by_type or not all(stays):
        raise NoTheory(
            "`stop` depends on the whole population, so this needs the theory of a finite one. "
            f"Try {PREDICT_FINITE}."
        )
