"""Variances for the Gaussian language: one recursion for chains, hops, networks and the limit.

A teacher's items scatter around a *centre*: its grammar or, if it chooses anew, the mean of its
choice, around which grammars then have the *extra* variance. The recursion follows the teachers'
pool: the mean and variance of one centre, the extra, and the covariance of groups' average centres.
"""

from typing import Any

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.theory import normal
from iterlearn.models.theory.budget import STEP, Budget
from iterlearn.models.theory.seats import Groups, Theory
from iterlearn.models.world import World


def predict(world: World, budget: Budget, infinite: bool) -> Theory:
    depth, seats = world.teachers.depth, 1 if world.network.arcs is None else world.seats
    solved = not world.teachers.parent and world.turnover == 1 and not 1 < depth < world.generations
    if solved and seats <= 2000:
        groups = Groups.of(world, every_seat=True)
        work = world.generations * (4 * STEP + seats**2 * 2 + groups.teachers.size * seats / 3)
        if work <= budget.left:
            budget.spend(work, "too many seats or generations")
            return _moments(world, groups, infinite)
    return normal.means(world, budget)


def _blend(shares: Array, means: Array, variances: Array) -> tuple[Array, Array]:
    """The mean and variance of a mixture along the last axis."""
    mean = (shares * means).sum(axis=-1)
    return mean, (shares * (variances + (means - mean[..., None]) ** 2)).sum(axis=-1)


def _moments(world: World, groups: Groups, infinite: bool) -> Theory:
    language: Any = world.language
    shares, teachers, weights = groups.types, groups.teachers, groups.sizes / world.seats
    each = np.zeros_like(weights) if infinite else 1 / groups.sizes
    offsets, kept = np.array([normal.choice_shape(kind) for kind in world.types]).T
    prior_mean, prior_variance = np.array([kind.prior.packed for kind in world.types]).T
    ratios, fixed = language.noise / prior_variance, world.redraw == "never"
    rows = []

    def settle(mean: Array, variance: Array, posterior: Array, shared: Array) -> tuple[Array, ...]:
        """Measure a generation, given by group and type, and return it as teachers."""

        def covariance(own: Array) -> Array:
            return np.asarray(shared + np.diag((own - shared.diagonal()) * each))

        estimate, own = _blend(shares, mean, variance)
        overall, total = _blend(weights, estimate, own)
        common = max(weights @ covariance(own) @ weights, 0)
        width, scatter = _blend(shares, posterior + 0 * mean, 0 * mean)
        spread = max(total - common, 0) if world.seats > 1 else 0
        rows.append((overall, weights @ width, spread, common, weights**2 @ (scatter * each)))
        chosen = kept * posterior
        centre, own = _blend(shares, mean + offsets * np.sqrt(posterior), variance + chosen * fixed)
        return centre, own, (shares * chosen).sum(axis=-1) * (not fixed), covariance(own)

    start = np.array([group.belief.packed for group in world.founders])[groups.founders]
    nothing = np.zeros((len(weights),) * 2)
    centre, variance, extra, covariance = settle(start[:, :1], 0 * shares, start[:, 1:], nothing)
    level = (teachers @ (teachers @ covariance).T).diagonal()  # of one cohort's average centre
    for t in range(1, world.generations + 1):
        m, ages = float(world.items[t]), min(t, world.teachers.depth)
        heard, lagged = teachers @ centre, teachers @ covariance
        shared, apart = teachers @ lagged.T, centre - centre.mean()
        one = teachers @ (variance + apart**2) - (teachers @ apart) ** 2
        noise = teachers @ extra + language.noise
        if not world.many:
            lesson = one + (
                noise / m if world.redraw == "item" else teachers @ extra + language.noise / m
            )
        else:
            repeated = teachers**2 @ (extra * each) * (world.redraw == "lesson")
            common = (
                level + repeated if world.teachers.cohort else shared.diagonal() + repeated / ages
            )
            lesson = (one + noise) / m + (1 - 1 / m) * common
        beta, pull = m / (m + ratios), ratios / (m + ratios)
        slope = shares @ beta
        mean = heard[:, None] + pull * (prior_mean - heard[:, None])
        new = settle(
            mean, beta**2 * lesson[:, None], pull * prior_variance, np.outer(slope, slope) * shared
        )
        part = 1.0 if world.teachers.depth == 1 else 1 / (t + 1)  # of the pool that is new
        both = np.array([1 - part, part])
        levels = np.stack([level, (teachers @ (teachers @ new[3]).T).diagonal()], -1)
        level = _blend(both, np.stack([heard, teachers @ new[0]], -1), levels)[1]
        centre, variance = _blend(
            both, np.stack([centre, new[0]], -1), np.stack([variance, new[1]], -1)
        )
        extra, cross = both @ [extra, new[2]], slope[:, None] * lagged
        covariance = both[0] ** 2 * covariance + part**2 * new[3] + both.prod() * (cross + cross.T)
    estimate, width, spread, common, scatter = np.array(rows).T
    sds = {"estimate": np.sqrt(common), "variance": np.sqrt(scatter)}
    if infinite or world.seats == 1:
        sds["spread"] = np.zeros_like(spread)
    means = {"estimate": estimate, "variance": width, "spread": spread}
    return Theory("limit" if infinite else "exact", means, sds)
