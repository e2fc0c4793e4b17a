"""Variances for the Gaussian language: one recursion for chains, hops, networks and the limit.

A teacher's items scatter around a *centre* c: its grammar or, if it chooses anew, the mean of its
choice, around which grammars then have the *choice variance* x. With σ² the noise and m items, the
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
from iterlearn.theory.base import NOT_APPLICABLE, Theory
from iterlearn.theory.budget import STEP, Budget
from iterlearn.theory.features import features
from iterlearn.theory.normal import NormalMeans, choice_shape, ratio
from iterlearn.theory.numerics.seats import Groups


@dataclass
class GaussianMoments(NormalMeans):
    """The solver for the means and variances of estimates in the Gaussian language.

    With many teachers on a complete network it gives the infinite-population limit, unless `finite`
    is set.
    """

    finite: bool = False

    def objection(self, spec: Spec) -> str | None:
        language, teachers = spec.language.offers(LinearNormal), spec.opening.teachers
        if not language or language.random_inputs or not spec.steady:
            return NOT_APPLICABLE
        if spec.resampled or any(learner_type.items for learner_type in spec.opening.types):
            return NOT_APPLICABLE
        if teachers.parent or spec.overlaps or 1 < teachers.depth < spec.generations:
            return NOT_APPLICABLE
        if teachers.network.arcs is not None and spec.seats > 2000:
            return NOT_APPLICABLE
        return super().objection(spec)

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        groups = Groups.of(spec, every_seat=True)
        count = len(groups.sizes)
        arcs = spec.opening.teachers.network.chances.nnz if groups.per_seat else count**2
        work = spec.generations * (4 * STEP + 2 * count**2 + arcs * count / 3)
        if work > budget.left:
            return super().solve(spec, budget)  # The means alone are much cheaper.
        budget.spend(work, "too many seats or generations")
        theory = _Recursion(spec, groups, self.finite).theory()
        if spec.outcomes.subsets or spec.outcomes.by_type:
            theory.means = super().solve(spec, budget).means | theory.means
        return theory


class _Pool(NamedTuple):
    """The moments of the adults who can teach the next generation.

    Attributes:
        centre: E c, the mean centre of a group's teachers, with the shape (groups,).
        variance: Var c for one teacher of the group, with the shape (groups,).
        choice_variance: E x, the variance of a grammar around its centre, as (groups,).
        covariance: The covariance of two groups' average centres, as (groups, groups).
        cohort_variance: For a pupil of each group, the variance of the average centre of its
            teachers when they all come from one generation, with the shape (groups,).
    """

    centre: Array
    variance: Array
    choice_variance: Array
    covariance: Array
    cohort_variance: Array


class _Measured(NamedTuple):
    """The means of one generation's three measures, and the variances of two over replicates."""

    estimate: float
    variance: float
    spread: float
    variance_of_estimate: float
    variance_of_variance: float


def _mixture_moments(shares: Array, means: Array, variances: Array) -> tuple[Array, Array]:
    """Return the mean and variance of a mixture whose components lie along the last axis."""
    mean = (shares * means).sum(axis=-1)
    return mean, (shares * (variances + (means - mean[..., None]) ** 2)).sum(axis=-1)


class _Recursion:
    """The calculation that carries the teachers' moments from each generation to the next.

    Attributes:
        type_shares: A newcomer's chance of each type, with the shape (groups, types).
        group_weights: Each group's share of the seats, with the shape (groups,).
        teachers: W, the chance that a pupil hears each group, with the shape (groups, groups).
        seat_weights: How much one learner counts in its group's average, or 0 in the limit.
        offsets: For each type, the shift of its choice in posterior standard deviations.
        variance_fractions: For each type, its choice's variance as a fraction of its posterior's.
        ratios: For each type, r = σ²/σ̄².
    """

    def __init__(self, spec: Spec, groups: Groups, finite: bool) -> None:
        now = spec.opening
        self.spec, self.groups, self.teaching = spec, groups, now.teaching
        self.many = "many teachers" in features(spec)
        self.infinite = self.many and not (finite or groups.per_seat) and spec.seats > 1
        self.noise = now.language.offering(LinearNormal).noise
        self.type_shares, self.group_weights = groups.types(now), groups.sizes / spec.seats
        complete = np.tile(
            self.group_weights, (1 if groups.per_seat else len(self.group_weights), 1)
        )
        self.teachers = now.teachers.network.chances if groups.per_seat else complete

        self.seat_weights = np.zeros_like(self.group_weights) if self.infinite else 1 / groups.sizes
        self.offsets, self.variance_fractions = np.array(
            [choice_shape(learner_type) for learner_type in now.types]
        ).T
        self.prior_mean, self.prior_variance = np.array(
            [learner_type.prior.packed for learner_type in now.types]
        ).T
        self.ratios = np.array(
            [ratio(now.language.offering(LinearNormal), learner_type) for learner_type in now.types]
        )
        self.rows: list[_Measured] = []

    def theory(self) -> Theory:
        """Run the recursion from the founders to the last generation, and return the measures."""
        start = np.array([founders.belief.packed for founders in self.spec.founders])[
            self.groups.founders
        ]
        unrelated = np.zeros((len(self.group_weights),) * 2)
        pool = self._record_generation(
            start[:, :1], np.zeros_like(self.type_shares), start[:, 1:], unrelated
        )
        for t in range(1, self.spec.generations + 1):
            pool = self._next_pool(pool, t)
        estimate, variance, spread, variance_of_estimate, variance_of_variance = np.array(
            self.rows
        ).T
        sds = {"estimate": np.sqrt(variance_of_estimate), "variance": np.sqrt(variance_of_variance)}
        if self.infinite or self.spec.seats == 1:
            sds["spread"] = np.zeros_like(spread)
        means = {"estimate": estimate, "variance": variance, "spread": spread}
        return Theory("limit" if self.infinite else "exact", means, sds)

    def _next_pool(self, pool: _Pool, t: int) -> _Pool:
        """Let generation t learn from the pool, and return the pool for generation t + 1."""
        m, teachers = float(self.spec.at(t).items), self.teachers
        heard, lagged = teachers @ pool.centre, teachers @ pool.covariance
        shared = teachers @ lagged.T  # W C Wᵀ
        r = self.ratios
        beta, pull = m / (m + r), r / (m + r)
        slope = self.type_shares @ beta
        new = self._record_generation(
            heard[:, None] + pull * (self.prior_mean - heard[:, None]),
            beta**2 * self._lesson_variance(pool, shared, t)[:, None],
            pull * self.prior_variance,
            np.outer(slope, slope) * shared,
        )
        if self.teaching.teachers.depth == 1:
            return new
        # Every generation teaches, so the newest is the fraction 1/(t + 1) of the pool.
        old, young = age_shares = np.array([t, 1]) / (t + 1)
        centres = np.stack([pool.centre, new.centre], -1)
        variances = np.stack([pool.variance, new.variance], -1)
        cohort_variances = np.stack([pool.cohort_variance, new.cohort_variance], -1)
        cross = slope[:, None] * lagged  # The newest generation's covariance with the older.
        return _Pool(
            *_mixture_moments(age_shares, centres, variances),
            old * pool.choice_variance + young * new.choice_variance,
            old**2 * pool.covariance + young**2 * new.covariance + old * young * (cross + cross.T),
            _mixture_moments(age_shares, teachers @ centres, cohort_variances)[1],
        )

    def _lesson_variance(self, pool: _Pool, shared: Array, t: int) -> Array:
        """Return Var ȳ, the variance of a lesson's mean in generation t, with the shape (groups,).

        `shared` is W C Wᵀ, the covariance of what two pupils hear, with the shape (groups, groups).
        """
        m, teachers = float(self.spec.at(t).items), self.teachers
        redraw = self.teaching.speech_model.redraw
        deviations = pool.centre - pool.centre.mean()
        one_teacher = teachers @ (pool.variance + deviations**2) - (teachers @ deviations) ** 2
        choice_variance = teachers @ pool.choice_variance
        if not self.many:
            within = (
                (choice_variance + self.noise) / m
                if redraw == "item"
                else choice_variance + self.noise / m
            )
            return np.asarray(one_teacher + within)
        # Two items may also share a teacher, and with it a grammar that was chosen for the lesson.
        repeated = (
            teachers**2 @ (pool.choice_variance * self.seat_weights) if redraw == "lesson" else 0
        )
        if self.teaching.teachers.cohort:
            two_items = pool.cohort_variance + repeated
        else:
            two_items = shared.diagonal() + repeated / min(t, self.teaching.teachers.depth)
        return np.asarray(
            (one_teacher + choice_variance + self.noise) / m + (1 - 1 / m) * two_items
        )

    def _record_generation(
        self, mean: Array, variance: Array, posterior: Array, shared: Array
    ) -> _Pool:
        """Record the measures of a generation, and return its moments as teachers.

        `mean` and `variance` are those of a learner's estimate, and `posterior` is the variance of
        its belief. All three broadcast to (groups, types). `shared` is the covariance of two
        different learners' estimates, with the shape (groups, groups).
        """
        shares, weights = self.type_shares, self.group_weights

        def covariance(seat_variance: Array) -> Array:
            """Return the covariance of the groups' averages, given one seat's variance in each."""
            return np.asarray(
                shared + np.diag((seat_variance - shared.diagonal()) * self.seat_weights)
            )

        estimate, seat_variance = _mixture_moments(shares, mean, variance)
        overall, total_variance = _mixture_moments(weights, estimate, seat_variance)
        variance_of_estimate = max(float(weights @ covariance(seat_variance) @ weights), 0)
        mean_posterior, posterior_scatter = _mixture_moments(
            shares, np.broadcast_to(posterior, shares.shape), np.zeros(1)
        )
        spread = max(float(total_variance) - variance_of_estimate, 0) if self.spec.seats > 1 else 0
        variance_of_variance = weights**2 @ (posterior_scatter * self.seat_weights)
        self.rows.append(
            _Measured(
                estimate=float(overall),
                variance=float(weights @ mean_posterior),
                spread=float(spread),
                variance_of_estimate=variance_of_estimate,
                variance_of_variance=float(variance_of_variance),
            )
        )

        # This is the variance of a grammar around the centre of its choice.
        grammar_variance = self.variance_fractions * posterior
        choice_variance = (shares * grammar_variance).sum(axis=-1)
        if self.teaching.speech_model.redraw == "never":
            # The grammar is drawn once for life, so it is itself the centre.
            variance, choice_variance = variance + grammar_variance, np.zeros_like(choice_variance)
        centre, seat_variance = _mixture_moments(
            shares, mean + self.offsets * np.sqrt(posterior), variance
        )
        cohort_variance = (self.teachers @ (self.teachers @ covariance(seat_variance)).T).diagonal()
        return _Pool(
            centre, seat_variance, choice_variance, covariance(seat_variance), cohort_variance
        )
