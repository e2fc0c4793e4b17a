"""The least teaching that keeps a guarantee until the last generation, and no longer."""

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
from iterlearn.theory.base import NOT_MINE, Solver
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.grammars import GrammarChain, Matrices, failures
from iterlearn.theory.numerics.seats import Groups
from iterlearn.theory.schedules.theorems import gap_and_ratio, theorem_for

_SEARCH_WORK = 1e9


def _checked(spec: Spec) -> Spec:
    """The spec as a solver knows it. Until someone strays, many teachers speak as one does."""
    solver: Solver = normal.NormalMeans()
    if theorem_for(spec, None) == 1:
        solver, now = GrammarChain(), spec.opening
        if not now.teaching.speech_model.one_grammar_a_lesson:
            raise none_because("teachers who mix grammars leave no transition matrix")
        if len(spec.eras) == 1:
            one = Teaching("one", now.teachers, now.teaching.speech_model)
            conditions = dataclasses.replace(spec.eras[0].conditions, teaching=one)
            spec = dataclasses.replace(spec, eras=(Era(0, conditions),))
    if refusal := solver.refusal(spec):
        raise none_because("a lesson mixes several grammars" if refusal == NOT_MINE else refusal)
    return spec


def shortfall(spec: Spec) -> Array:
    """What ε bounds, by generation: the chance that someone has strayed, or the mean's drift."""
    spec, budget = _checked(spec), Budget()
    if theorem_for(spec, None) == 1:
        return failures(spec, spec.delta or 0.0, Matrices(spec, budget), budget)
    means = normal.NormalMeans().solve(spec, budget).means
    estimates = np.array([series for name, series in means.items() if name != "variance"])
    return np.asarray(np.linalg.norm(estimates - estimates[:, :1], axis=0))


@schedule(batched=True)
def cheapest(t: Array, world: Spec, epsilon: Positive) -> Array:
    """Flat to within one item on a chain, and U-shaped for hopped Gaussian learning."""
    spec = _checked(world)
    now = spec.opening
    if theorem_for(spec, None) == 1:
        if epsilon >= 1:
            raise InputError("is a probability here. Keep it below 1.", "epsilon")
        lengths = _flat(_leak(spec), epsilon, len(t))
        least = len(spec.founding) == 1 and not spec.delta
        least &= all(each.rule.bayesian and each.policy.sharpness == 1 for each in now.types)
    else:
        gap, r = gap_and_ratio(spec)
        hopped = theorem_for(spec, None) == 4
        if epsilon >= gap:
            lengths = np.ones(len(t))
        elif hopped and not now.teachers.parent and now.turnover == 1:
            lengths = _hopped(r, 1 - epsilon / gap, len(t))
        else:
            lengths = _flat(_pull(spec), epsilon / gap, len(t))
        least = len(now.types) == len(spec.founders) == now.turnover == 1
        least &= (hopped and not now.teachers.parent) or now.teachers.depth == 1
    achieved = shortfall(spec.with_items(whole_items(lengths))).max()
    if achieved > epsilon * (1 + 1e-9):
        raise InputError(f"no flat schedule was found: the nearest misses by {achieved:.3g}.")
    if not least:
        notice("The cheapest schedule keeps its guarantee, but here a cheaper one may exist.")
    return lengths


def _leak(spec: Spec) -> Callable[[int], float]:
    """−ln of the chance that a generation keeps to the founders' grammars, at its worst."""
    if not spec.steady:
        raise none_because("the cheapest schedule needs one fixed table")
    now = spec.opening
    draws = 2 if now.teaching.speech_model.redraw == "lesson" else 1  # to hold, and then to teach
    budget, groups = Budget(_SEARCH_WORK), Groups.of(spec)

    def loss(items: int) -> float:
        single = dataclasses.replace(spec, generations=1, items=np.array([0, items]))
        matrices = Matrices(single, budget)
        kept = matrices.kept(spec.delta or 0.0)
        leaks = groups.types(now) @ np.delete(matrices.at(1)[:, kept], kept, axis=-1).sum(axis=-1)
        worst = now.turnover * leaks.max(axis=-1) * draws
        return float(-groups.sizes @ np.log1p(-worst)) if worst.max() < 1 else math.inf

    return loss


def _pull(spec: Spec) -> Callable[[int], float]:
    language = spec.language.offering(LinearNormal)

    def loss(items: int) -> float:
        pull = max(normal.prior_pull(language, each, items) for each in spec.opening.types)
        return -math.log1p(-pull) if pull < 1 else math.inf

    return loss


def _flat(loss: Callable[[int], float], epsilon: float, generations: int) -> Array:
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
        lengths[: int((allowed - generations * loss(high)) / (loss(low) - loss(high)))] = low
    return lengths


def _hopped(r: float, floor: float, generations: int) -> Array:
    """Early learners teach many, so they hear more. Late ones must hold the mean by themselves.

    Learner t keeps the share γ = β·G of the founders' lead, where G is the mean γ so far, and γ
    must stay above `floor`. The price λ of G is scanned, on ever finer grids.
    """
    limits.within(generations, 50_000, "generations of a cheapest hopped schedule", "Use fewer.")

    def follow(prices: Array, keep: bool = False) -> tuple[Array, list[Array]]:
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
        totals, _ = follow(prices)
        if totals.min() < cost:
            best, cost = prices[totals.argmin()], totals.min()
        prices = np.geomspace(best / reach, best * reach, 1000)
    return np.ravel(follow(np.array([best]), keep=True)[1])
