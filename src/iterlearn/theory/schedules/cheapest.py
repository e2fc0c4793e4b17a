"""The schedule with the fewest items that keeps a guarantee up to the last generation only."""

import dataclasses
import functools
import math
from collections.abc import Callable

import numpy as np

from iterlearn.agents.languages.capabilities import LinearNormal
from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.base.fields import Positive
from iterlearn.base.reading import notice
from iterlearn.models.schedules import schedule, whole_items
from iterlearn.models.spec import Era, Spec
from iterlearn.models.teaching import Teaching
from iterlearn.theory import normal
from iterlearn.theory.base import NOT_APPLICABLE, Solver
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.grammars import GrammarChain
from iterlearn.theory.numerics.matrices import Matrices
from iterlearn.theory.numerics.seats import Groups
from iterlearn.theory.numerics.straying import failures
from iterlearn.theory.schedules.theorems import gap_and_ratio, theorem_for

_SEARCH_WORK = 1e9


def _solvable_spec(spec: Spec) -> Spec:
    """Return the spec in a form that a solver covers, or raise NoTheory if there is none.

    For a finite language many teachers are replaced by one, since until someone strays they all
    speak alike.
    """
    solver: Solver = normal.NormalMeans()
    if theorem_for(spec, None) == 1:
        solver, now = GrammarChain(), spec.opening
        if not now.teaching.speech_model.one_grammar_a_lesson:
            raise none_because("teachers who mix grammars leave no transition matrix")
        if len(spec.eras) == 1:
            one_teacher = Teaching("one", now.teachers, now.teaching.speech_model)
            conditions = dataclasses.replace(spec.eras[0].conditions, teaching=one_teacher)
            spec = dataclasses.replace(spec, eras=(Era(0, conditions),))
    if refusal := solver.refusal(spec):
        raise none_because(
            "a lesson mixes several grammars" if refusal == NOT_APPLICABLE else refusal
        )
    return spec


def shortfall(spec: Spec) -> Array:
    """Return the quantity that ε bounds in each generation, with the shape (generations + 1,).

    For a finite language it is the chance that someone has strayed from the founders' grammars.
    Otherwise it is the distance that the mean estimate has drifted.
    """
    spec, budget = _solvable_spec(spec), Budget()
    if theorem_for(spec, None) == 1:
        return failures(spec, spec.delta or 0.0, Matrices(spec, budget), budget)
    means = normal.NormalMeans().solve(spec, budget).means
    estimates = np.array([series for name, series in means.items() if name != "variance"])
    return np.asarray(np.linalg.norm(estimates - estimates[:, :1], axis=0))


@schedule(batched=True)
def cheapest(t: Array, world: Spec, epsilon: Positive) -> Array:
    """Return the shortest lessons that keep the guarantee `epsilon` up to the last generation.

    On a chain they differ by at most one item. For hopped Gaussian learning they are U-shaped.
    """
    spec = _solvable_spec(world)
    now = spec.opening
    if theorem_for(spec, None) == 1:
        if epsilon >= 1:
            raise InputError("is a probability here. Keep it below 1.", "epsilon")
        lengths = _flat_lengths(_straying_loss(spec), epsilon, len(t))
        provably_cheapest = len(spec.founding) == 1 and not spec.delta
        provably_cheapest &= all(
            learner_type.rule.bayesian and learner_type.policy.sharpness == 1
            for learner_type in now.types
        )
    else:
        gap, r = gap_and_ratio(spec)
        hopped = theorem_for(spec, None) == 4
        if epsilon >= gap:
            lengths = np.ones(len(t))
        elif hopped and not now.teachers.parent and now.turnover == 1:
            lengths = _hopped_lengths(r, 1 - epsilon / gap, len(t))
        else:
            lengths = _flat_lengths(_drift_loss(spec), epsilon / gap, len(t))
        provably_cheapest = len(now.types) == len(spec.founders) == now.turnover == 1
        provably_cheapest &= (hopped and not now.teachers.parent) or now.teachers.depth == 1
    achieved = shortfall(spec.with_items(whole_items(lengths))).max()
    if achieved > epsilon * (1 + 1e-9):
        raise InputError(f"no flat schedule was found: the nearest misses by {achieved:.3g}.")
    if not provably_cheapest:
        notice("The cheapest schedule keeps its guarantee, but here a cheaper one may exist.")
    return lengths


def _straying_loss(spec: Spec) -> Callable[[int], float]:
    """Return a function from a lesson's length to one generation's loss, for a finite language.

    The loss is −ln of the chance that no learner strays, from the worst of the allowed grammars.
    """
    if not spec.steady:
        raise none_because("the cheapest schedule needs one fixed table")
    now = spec.opening
    # A speaker who chooses anew draws one grammar to hold and another to teach.
    draws = 2 if now.teaching.speech_model.redraw == "lesson" else 1
    budget, groups = Budget(_SEARCH_WORK), Groups.of(spec)

    def loss(items: int) -> float:
        """Return −ln of the chance that nobody strays in a generation with lessons this long."""
        single = dataclasses.replace(spec, generations=1, items=np.array([0, items]))
        matrices = Matrices(single, budget)
        allowed = matrices.kept(spec.delta or 0.0)
        to_other_states = np.delete(matrices.at(1)[:, allowed], allowed, axis=-1)
        straying = groups.types(now) @ to_other_states.sum(axis=-1)
        worst = now.turnover * straying.max(axis=-1) * draws
        return float(-groups.sizes @ np.log1p(-worst)) if worst.max() < 1 else math.inf

    return loss


def _drift_loss(spec: Spec) -> Callable[[int], float]:
    """Return a function from a lesson's length to one generation's loss, for a normal language.

    The loss is −ln(1 − pull), for the type that its prior pulls most.
    """
    language = spec.language.offering(LinearNormal)

    def loss(items: int) -> float:
        """Return −ln(1 − pull) for lessons this long, for the type with the largest pull."""
        pull = max(
            normal.prior_pull(language, learner_type, items) for learner_type in spec.opening.types
        )
        return -math.log1p(-pull) if pull < 1 else math.inf

    return loss


def _flat_lengths(loss: Callable[[int], float], epsilon: float, generations: int) -> Array:
    """Return the shortest nearly equal lengths whose losses sum to at most −ln(1 − epsilon).

    `loss` maps a length to one generation's loss, and must not rise with it. The lengths have the
    shape (generations,) and differ by at most 1.
    """
    loss, allowed = functools.cache(loss), -math.log1p(-epsilon)
    low, high = 0, 1
    while generations * loss(high) > allowed:
        if high > limits.ITEMS:
            raise InputError("no lesson within the limit is long enough. Raise it.", "epsilon")
        low, high = high, 2 * high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if generations * loss(middle) > allowed else (low, middle)
    lengths = np.full(generations, high)
    if low:
        spare_loss = allowed - generations * loss(high)
        shorter_lessons = int(spare_loss / (loss(low) - loss(high)))
        lengths[:shorter_lessons] = low
    return lengths


def _hopped_lengths(r: float, floor: float, generations: int) -> Array:
    """Return the cheapest lesson lengths for hopped Gaussian learning, as (generations,).

    Early learners teach many others, so they hear more. Late ones hear more too, because their
    teachers have already drifted.

    `r` is the number of items that the prior is worth. Learner t keeps the fraction γ = β·G of the
    founders' distance from the prior, where G is the mean γ so far, and γ must stay above `floor`.
    The Lagrange multiplier λ of G, called its price, is searched for on ever finer grids.
    """
    limits.within(generations, 50_000, "generations of a cheapest hopped schedule", "Use fewer.")

    def lengths_at(prices: Array, keep: bool = False) -> tuple[Array, list[Array]]:
        """Return the total items under each price and, with `keep`, each generation's lengths."""
        pool, total, lengths = np.ones_like(prices), np.zeros_like(prices), []
        for t in range(1, generations + 1):
            needed = np.ceil(r * floor / np.maximum(pool - floor, 1e-200) * (1 - 1e-13))
            wanted = np.round(np.sqrt(prices * r / (t + 1)) - r) if t < generations else 0
            m = np.maximum(np.maximum(needed, wanted), 1)
            pool, total = pool * (1 - r / (m + r) / (t + 1)), total + m
            lengths += [m] if keep else []
        return total, lengths

    scale = 2 * (r / (1 - floor) + r + 1) ** 2 / r
    prices = np.geomspace(scale / 100, scale * 1e4 * generations, 1000)
    best, cost = prices[0], math.inf
    for reach in (1.3, 1.02, 1):
        totals, _ = lengths_at(prices)
        if totals.min() < cost:
            best, cost = prices[totals.argmin()], totals.min()
        prices = np.geomspace(best / reach, best * reach, 1000)
    return np.ravel(lengths_at(np.array([best]), keep=True)[1])
