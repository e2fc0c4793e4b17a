"""Exact means and standard deviations with one teacher a lesson, for any number of seats.

Let X hold each group's shares of the profiles. Given one generation, seats are independent and E X′
= X A is linear, with A = S + N. S is the part that comes through the seat itself, by `parent` or by
staying on, and N comes through the network. So the covariance is C′ = Aᵀ C A, and a group a of n
seats adds its sampling noise, (diag m′ − E μᵀμ)/n. Here m′ is the group's mean, and μ is the
distribution of one seat's profile given the past:

    E μᵀμ = m′ᵀm′ + (Aᵀ C A)ₐₐ + Sᵀ (diag m − mᵀm − Cₐₐ) S
"""

import numpy as np
from scipy import linalg

from iterlearn.base.arrays import Array
from iterlearn.models.measures.named import Diversity
from iterlearn.models.spec import Spec
from iterlearn.theory.base import NOT_APPLICABLE, Theory
from iterlearn.theory.budget import STEP, Budget, none_because
from iterlearn.theory.features import features
from iterlearn.theory.finite.profiles import (
    Profiles,
    ProfileSolver,
    list_profiles,
    step_changes,
    subset_labels,
)
from iterlearn.theory.numerics import measure_values
from iterlearn.theory.numerics.seats import Groups


class Pairs(ProfileSolver):
    """The solver that follows the mean and the covariance of the groups' shares of profiles."""

    supported_features = frozenset({"one teacher", "shock"})

    def objection(self, spec: Spec) -> str | None:
        return (
            NOT_APPLICABLE
            if features(spec) & {"many teachers", "stop"}
            else super().objection(spec)
        )

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        profiles = list_profiles(spec, budget)
        if profiles.sampled_rates:
            raise none_because("rates that are sampled have an exact distribution only in a chain")
        groups = Groups.by(spec, [spec.founder_group, *subset_labels(spec)], every_seat=True)
        size = len(groups.sizes) * profiles.size
        why = f"{spec.seats:,} seats with {profiles.size:,} kinds of speaker make too many pairs"
        budget.spend(spec.generations * (5 * STEP + size**2 * (2 + size / 100)), why, 4 * size**2)

        group_weights = {"": groups.sizes / spec.seats}
        group_weights |= {
            suffix: groups.parts(seats) for suffix, seats in spec.outcomes.subsets.items()
        }
        mean, change_generations = profiles.founding[groups.founders], set(step_changes(spec))
        covariance = linalg.block_diag(*(_seat_covariance(mean) / groups.sizes[:, None, None]))
        rows = [_measure_moments(profiles, 0, group_weights, mean, covariance)]
        for t in range(1, spec.generations + 1):
            if t in change_generations:
                through_seat, whole = _linear_maps(profiles, groups, t)
            within_groups = _seat_covariance(mean) - _diagonal_blocks(covariance, len(mean))
            mean = (mean.ravel() @ whole).reshape(mean.shape)
            covariance = whole.T @ covariance @ whole
            noise = _seat_covariance(mean) - _diagonal_blocks(covariance, len(mean))
            noise -= through_seat.mT @ within_groups @ through_seat
            covariance += linalg.block_diag(*(noise / groups.sizes[:, None, None]))
            rows.append(_measure_moments(profiles, t, group_weights, mean, covariance))
        series = {name: np.array([row[name] for row in rows]).T for name in rows[0]}
        sds = {name: sd for name, (_, sd) in series.items() if not np.isnan(sd).any()}
        return Theory("exact", {name: means for name, (means, _) in series.items()}, sds)


def _linear_maps(profiles: Profiles, groups: Groups, t: int) -> tuple[Array, Array]:
    """Return S and A, the linear maps from one generation's shares to generation t's.

    S is the part that comes through the seat itself, as (groups, profiles, profiles). A is the
    whole map, as (groups × profiles, groups × profiles).
    """
    now, count = profiles.spec.at(t), len(groups.sizes)
    learned = now.turnover * np.tensordot(groups.types(now), profiles.from_one(t), 1)
    through_seat = now.teachers.parent * learned + (1 - now.turnover) * np.eye(profiles.size)
    teachers = (1 - now.teachers.parent) * groups.heard(now, np.eye(count))
    network = np.einsum("ab,apq->bpaq", teachers, learned).reshape(count * profiles.size, -1)
    return through_seat, network + linalg.block_diag(*through_seat)


def _seat_covariance(distributions: Array) -> Array:
    """Return diag m − mᵀm, the covariance of one seat's profile, for each distribution m.

    The input is (groups, profiles), and the result is (groups, profiles, profiles).
    """
    return np.asarray(
        distributions[:, :, None] * (np.eye(distributions.shape[1]) - distributions[:, None])
    )


def _diagonal_blocks(matrix: Array, count: int) -> Array:
    """Return the `count` equal blocks on a square matrix's diagonal, as (count, size, size)."""
    size = len(matrix) // count
    return np.asarray(np.einsum("apaq->apq", matrix.reshape(count, size, count, size)))


def _measure_moments(
    profiles: Profiles, t: int, group_weights: dict[str, Array], mean: Array, covariance: Array
) -> dict[str, tuple[float, float]]:
    """Return each measure's mean and standard deviation in generation t, or NaN if unknown.

    `group_weights` has the weight of each group in the whole population and in each subset, by the
    suffix of its measures. `mean` is (groups, profiles), and `covariance` is that of `mean`
    flattened.
    """
    names, values = profiles.additive(t)
    blocks = covariance.reshape(*mean.shape, *mean.shape)
    moments: dict[str, tuple[float, float]] = {}
    for suffix, weights in group_weights.items():
        shares = weights @ mean
        share_covariance = np.einsum("a,apbq,b->pq", weights, blocks, weights)
        sds = np.sqrt(np.maximum((values * (share_covariance @ values)).sum(axis=0), 0))
        for name, average, sd in zip(names, shares @ values, sds, strict=True):
            moments[name + suffix] = average, sd
        if measure_values.asks_for(profiles.spec, Diversity):
            grammar = profiles.columns["grammar"]
            same_grammar = (share_covariance + np.outer(shares, shares))[
                grammar[:, None] == grammar
            ].sum()
            moments["diversity" + suffix] = 1 - same_grammar, np.nan
    return moments
