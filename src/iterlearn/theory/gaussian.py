"""Variances for the Gaussian language: one recursion for chains, hops, networks and the limit.

A teacher's items scatter around a *centre* c: its grammar or, if it chooses anew, the mean of its
choice, around which grammars then have the *extra* variance x. With σ² the noise and m items, the
mean ȳ of a lesson has the variance

    one teacher, one grammar    Var c + x + σ²/m
    one teacher, by item        Var c + (x + σ²)/m
    many teachers               (Var c + x + σ²)/m + (1 − 1/m) · Cov(two items)

where Var c is that of one teacher drawn at random. With β = m/(m + r), a learner's estimate is
μ = μ̄ + β(ȳ − μ̄), so Var μ = β² Var ȳ, and its posterior's variance is (1 − β)σ̄². Two learners'
estimates covary only through their teachers: C′ = β β ∘ W C Wᵀ, with W the chances of teachers.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from iterlearn.agents.languages.capabilities import LinearNormal
from iterlearn.base.arrays import Array
from iterlearn.models.spec import Spec
from iterlearn.theory.base import NOT_MINE, Theory
from iterlearn.theory.budget import STEP, Budget
from iterlearn.theory.features import features
from iterlearn.theory.normal import NormalMeans, choice_shape, ratio
from iterlearn.theory.numerics.seats import Groups


@dataclass
class GaussianMoments(NormalMeans):
    """With many teachers on a complete network it gives the limit, unless it is `finite`."""

    finite: bool = False

    def objection(self, spec: Spec) -> str | None:
        language, teachers = spec.language.offers(LinearNormal), spec.opening.teachers
        if not language or language.random_inputs or not spec.steady:
            return NOT_MINE
        if spec.resampled or any(each.items for each in spec.opening.types):
            return NOT_MINE
        if teachers.parent or spec.overlaps or 1 < teachers.depth < spec.generations:
            return NOT_MINE
        if teachers.network.arcs is not None and spec.seats > 2000:
            return NOT_MINE
        return super().objection(spec)

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        groups = Groups.of(spec, every_seat=True)
        count = len(groups.sizes)
        arrows = spec.opening.teachers.network.chances.nnz if groups.apart else count**2
        work = spec.generations * (4 * STEP + 2 * count**2 + arrows * count / 3)
        if work > budget.left:
            return super().solve(spec, budget)  # the means alone
        budget.spend(work, "too many seats or generations")
        theory = _Recursion(spec, groups, self.finite).theory()
        if spec.outcomes.subsets or spec.outcomes.by_type:
            theory.means = super().solve(spec, budget).means | theory.means
        return theory


class _Pool(NamedTuple):
    """The teachers, by group of seats."""

    centre: Array  # E c
    variance: Array  # Var c, of one teacher
    extra: Array  # E x
    covariance: Array  # of two groups' average centres
    level: Array  # by pupil: the variance of its teachers' average centre, within one generation


class _Measured(NamedTuple):
    estimate: float
    variance: float
    spread: float
    variance_of_estimate: float
    variance_of_variance: float


def _blend(shares: Array, means: Array, variances: Array) -> tuple[Array, Array]:
    """The mean and variance of a mixture along the last axis."""
    mean = (shares * means).sum(axis=-1)
    return mean, (shares * (variances + (means - mean[..., None]) ** 2)).sum(axis=-1)


class _Recursion:
    def __init__(self, spec: Spec, groups: Groups, finite: bool) -> None:
        now = spec.opening
        self.spec, self.groups, self.teaching = spec, groups, now.teaching
        self.many = "many teachers" in features(spec)
        self.infinite = self.many and not (finite or groups.apart) and spec.seats > 1
        self.noise = now.language.offering(LinearNormal).noise
        self.shares, self.weights = groups.types(now), groups.sizes / spec.seats
        complete = np.tile(self.weights, (1 if groups.apart else len(self.weights), 1))
        self.teachers = now.teachers.network.chances if groups.apart else complete
        # How much one learner counts in its group's average.
        self.each = np.zeros_like(self.weights) if self.infinite else 1 / groups.sizes
        self.offsets, self.kept = np.array([choice_shape(each) for each in now.types]).T
        self.prior_mean, self.prior_variance = np.array([x.prior.packed for x in now.types]).T
        self.ratios = np.array([ratio(now.language.offering(LinearNormal), x) for x in now.types])
        self.rows: list[_Measured] = []

    def theory(self) -> Theory:
        start = np.array([f.belief.packed for f in self.spec.founders])[self.groups.founders]
        unrelated = np.zeros((len(self.weights),) * 2)
        pool = self._settle(start[:, :1], np.zeros_like(self.shares), start[:, 1:], unrelated)
        for t in range(1, self.spec.generations + 1):
            pool = self._next(pool, t)
        estimate, variance, spread, common, scatter = np.array(self.rows).T
        sds = {"estimate": np.sqrt(common), "variance": np.sqrt(scatter)}
        if self.infinite or self.spec.seats == 1:
            sds["spread"] = np.zeros_like(spread)
        means = {"estimate": estimate, "variance": variance, "spread": spread}
        return Theory("limit" if self.infinite else "exact", means, sds)

    def _next(self, pool: _Pool, t: int) -> _Pool:
        m, teachers = float(self.spec.at(t).items), self.teachers
        heard, lagged = teachers @ pool.centre, teachers @ pool.covariance
        shared = teachers @ lagged.T  # W C Wᵀ
        r = self.ratios
        beta, pull = m / (m + r), r / (m + r)
        slope = self.shares @ beta
        new = self._settle(
            heard[:, None] + pull * (self.prior_mean - heard[:, None]),
            beta**2 * self._lesson_variance(pool, shared, t)[:, None],
            pull * self.prior_variance,
            np.outer(slope, slope) * shared,
        )
        if self.teaching.teachers.depth == 1:
            return new
        # Every generation teaches, so the newest is the part 1/(t + 1) of the pool.
        old, young = both = np.array([t, 1]) / (t + 1)
        centres, variances = (
            np.stack([pool.centre, new.centre], -1),
            np.stack([pool.variance, new.variance], -1),
        )
        levels = np.stack([pool.level, new.level], -1)
        cross = slope[:, None] * lagged  # of the newest with the older
        return _Pool(
            *_blend(both, centres, variances),
            old * pool.extra + young * new.extra,
            old**2 * pool.covariance + young**2 * new.covariance + old * young * (cross + cross.T),
            _blend(both, teachers @ centres, levels)[1],
        )

    def _lesson_variance(self, pool: _Pool, shared: Array, t: int) -> Array:
        """Var ȳ, by group."""
        m, teachers, redraw = (
            float(self.spec.at(t).items),
            self.teachers,
            self.teaching.speech_model.redraw,
        )
        apart = pool.centre - pool.centre.mean()
        one = teachers @ (pool.variance + apart**2) - (teachers @ apart) ** 2
        extra = teachers @ pool.extra
        if not self.many:
            within = (extra + self.noise) / m if redraw == "item" else extra + self.noise / m
            return np.asarray(one + within)
        # Two items may also share a teacher, and with it a grammar that was chosen for the lesson.
        repeated = teachers**2 @ (pool.extra * self.each) if redraw == "lesson" else 0
        if self.teaching.teachers.cohort:
            two_items = pool.level + repeated
        else:
            two_items = shared.diagonal() + repeated / min(t, self.teaching.teachers.depth)
        return np.asarray((one + extra + self.noise) / m + (1 - 1 / m) * two_items)

    def _settle(self, mean: Array, variance: Array, posterior: Array, shared: Array) -> _Pool:
        """Measure a generation, and return it as teachers.

        By group and type, its estimates have this `mean` and `variance`, and its beliefs the
        variance `posterior`. `shared` is the covariance of two different learners' estimates.
        """
        shares, weights = self.shares, self.weights

        def covariance(own: Array) -> Array:
            return np.asarray(shared + np.diag((own - shared.diagonal()) * self.each))

        estimate, own = _blend(shares, mean, variance)
        overall, total = _blend(weights, estimate, own)
        common = max(float(weights @ covariance(own) @ weights), 0)
        width, scatter = _blend(shares, np.broadcast_to(posterior, shares.shape), np.zeros(1))
        spread = max(float(total) - common, 0) if self.spec.seats > 1 else 0
        uneven = weights**2 @ (scatter * self.each)
        self.rows.append(_Measured(*map(float, (overall, weights @ width, spread, common, uneven))))

        chosen = self.kept * posterior  # the variance of a grammar around the centre of its choice
        extra = (shares * chosen).sum(axis=-1)
        if (
            self.teaching.speech_model.redraw == "never"
        ):  # the grammar is drawn once, and is the centre
            variance, extra = variance + chosen, np.zeros_like(extra)
        centre, own = _blend(shares, mean + self.offsets * np.sqrt(posterior), variance)
        level = (self.teachers @ (self.teachers @ covariance(own)).T).diagonal()
        return _Pool(centre, own, extra, covariance(own), level)
