"""The least teaching that keeps a guarantee until the last generation, and no longer."""

import dataclasses
import functools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from iterlearn.agents.languages.gaussian import Gaussian
from iterlearn.agents.rules import Bayes
from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.base.fields import Positive
from iterlearn.base.reading import notice
from iterlearn.models.schedules import schedule, whole_items
from iterlearn.models.theorems import gap_and_ratio, theorem_for
from iterlearn.models.theory import normal
from iterlearn.models.theory.budget import Budget, none_because
from iterlearn.models.theory.grammars import Matrices, failures
from iterlearn.models.theory.seats import Groups
from iterlearn.models.world import World

_SEARCH_WORK = 1e9


def shortfall(world: World) -> Array:
    """What ε bounds, by generation: the chance that someone has strayed, or the mean's drift."""
    budget = Budget()
    if theorem_for(world, None) == 1:
        if world.blends:
            raise none_because("teachers who mix grammars leave no transition matrix")
        return failures(world, world.delta or 0.0, Matrices(world, budget), budget)
    means = normal.means(world, budget).means
    estimates = np.array([series for name, series in means.items() if name != "variance"])
    return np.asarray(np.linalg.norm(estimates - estimates[:, :1], axis=0))


@schedule(batched=True)
def cheapest(t: Array, world: Any, epsilon: Positive) -> Array:
    """Flat to within one item on a chain, and U-shaped for hopped Gaussian learning."""
    if theorem_for(world, None) == 1:
        if epsilon >= 1:
            raise InputError("is a probability here. Keep it below 1.", "epsilon")
        lengths = _flat(_leak(world), epsilon, len(t))
        least = len(world.founding) == 1 and not world.delta
        least &= all(isinstance(k.rule, Bayes) and k.policy.sharpness == 1 for k in world.types)
    else:
        gap, r = gap_and_ratio(world)
        hopped = world.hops and isinstance(world.language, Gaussian)
        if epsilon >= gap:
            lengths = np.ones(len(t))
        elif hopped and not world.teachers.parent and world.turnover == 1:
            lengths = _hopped(r, 1 - epsilon / gap, len(t))
        else:
            lengths = _flat(_pull(world), epsilon / gap, len(t))
        least = len(world.types) == len(world.founders) == world.turnover == 1
        least &= (hopped and not world.teachers.parent) or world.teachers.depth == 1
    achieved = shortfall(dataclasses.replace(world, items=np.append(0, whole_items(lengths)))).max()
    if achieved > epsilon * (1 + 1e-9):
        raise InputError(f"no flat schedule was found: the nearest misses by {achieved:.3g}.")
    if not least:
        notice("The cheapest schedule keeps its guarantee, but here a cheaper one may exist.")
    return lengths


def _leak(world: World) -> Callable[[int], float]:
    """−ln of the chance that a generation keeps to the founders' grammars, at its worst."""
    if world.blends or not world.steady:
        raise none_because("the cheapest schedule needs one fixed table and one grammar a lesson")
    budget, groups = Budget(_SEARCH_WORK), Groups.of(world)

    def loss(items: int) -> float:
        single = dataclasses.replace(world, generations=1, items=np.array([0, items]))
        matrices = Matrices(single, budget)
        kept = matrices.kept(world.delta or 0.0)
        leaks = groups.types @ np.delete(matrices.at(1)[:, kept], kept, axis=-1).sum(axis=-1)
        worst = world.turnover * leaks.max(axis=-1) * (1 + (world.redraw == "lesson"))
        return float(-groups.sizes @ np.log1p(-worst)) if worst.max() < 1 else math.inf

    return loss


def _pull(world: World) -> Callable[[int], float]:
    def loss(items: int) -> float:
        pull = max(normal.prior_pull(world.language, kind, items) for kind in world.types)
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
            wanted = np.round(np.sqrt(prices * r / (t + 1)) - r) * (t < generations)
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
