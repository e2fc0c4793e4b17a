"""Means and standard deviations with one teacher a lesson, however many the seats.

Let X hold each group's shares of the profiles. Given one generation, seats are independent and
E X′ = X A is linear, with A = own + network: `own` is the part that comes through the seat itself,
by `parent` or by staying on. So the covariance is C′ = Aᵀ C A, and a group of n seats adds its
sampling noise, (diag m′ − E μᵀμ)/n, where m′ is its mean and μ one seat's law given the past:

    E μᵀμ = m′ᵀm′ + (Aᵀ C A)ₐₐ + ownᵀ (diag m − mᵀm − Cₐₐ) own
"""

import numpy as np
from scipy import linalg

from iterlearn.base.arrays import Array
from iterlearn.models.measures.named import Diversity
from iterlearn.models.spec import Spec
from iterlearn.theory.base import NOT_MINE, Theory
from iterlearn.theory.budget import STEP, Budget, none_because
from iterlearn.theory.features import features
from iterlearn.theory.finite.profiles import (
    OverProfiles,
    Profiles,
    changes,
    profiles_of,
    subset_marks,
)
from iterlearn.theory.numerics import readings
from iterlearn.theory.numerics.seats import Groups


class Pairs(OverProfiles):
    knows = frozenset({"one teacher", "shock"})

    def objection(self, spec: Spec) -> str | None:
        return NOT_MINE if features(spec) & {"many teachers", "stop"} else super().objection(spec)

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        profiles = profiles_of(spec, budget)
        if profiles.drawn:
            raise none_because("rates that are sampled have a finite law only in a chain")
        groups = Groups.by(spec, [spec.founder_group, *subset_marks(spec)], every_seat=True)
        size = len(groups.sizes) * profiles.size
        why = f"{spec.seats:,} seats with {profiles.size:,} sorts of speaker make too many pairs"
        budget.spend(spec.generations * (5 * STEP + size**2 * (2 + size / 100)), why, 4 * size**2)

        parts = {"": groups.sizes / spec.seats}
        parts |= {ending: groups.parts(seats) for ending, seats in spec.outcomes.subsets.items()}
        mean, anew = profiles.founding[groups.founders], set(changes(spec))
        covariance = linalg.block_diag(*(_scatter(mean) / groups.sizes[:, None, None]))
        rows = [_read(profiles, 0, parts, mean, covariance)]
        for t in range(1, spec.generations + 1):
            if t in anew:
                own, whole = _step(profiles, groups, t)
            apart = _scatter(mean) - _diagonal_blocks(covariance, len(mean))
            mean = (mean.ravel() @ whole).reshape(mean.shape)
            covariance = whole.T @ covariance @ whole
            noise = _scatter(mean) - _diagonal_blocks(covariance, len(mean)) - own.mT @ apart @ own
            covariance += linalg.block_diag(*(noise / groups.sizes[:, None, None]))
            rows.append(_read(profiles, t, parts, mean, covariance))
        series = {name: np.array([row[name] for row in rows]).T for name in rows[0]}
        sds = {name: sd for name, (_, sd) in series.items() if not np.isnan(sd).any()}
        return Theory("exact", {name: means for name, (means, _) in series.items()}, sds)


def _step(profiles: Profiles, groups: Groups, t: int) -> tuple[Array, Array]:
    """`own`, by group, and the whole of A."""
    now, count = profiles.spec.at(t), len(groups.sizes)
    learned = now.turnover * np.tensordot(groups.types(now), profiles.from_one(t), 1)
    own = now.teachers.parent * learned + (1 - now.turnover) * np.eye(profiles.size)
    teachers = (1 - now.teachers.parent) * groups.heard(now, np.eye(count))
    network = np.einsum("ab,apq->bpaq", teachers, learned).reshape(count * profiles.size, -1)
    return own, network + linalg.block_diag(*own)


def _scatter(laws: Array) -> Array:
    """diag m − mᵀm for each row: the covariance of one seat's profile."""
    return np.asarray(laws[:, :, None] * (np.eye(laws.shape[1]) - laws[:, None]))


def _diagonal_blocks(matrix: Array, count: int) -> Array:
    size = len(matrix) // count
    return np.asarray(np.einsum("apaq->apq", matrix.reshape(count, size, count, size)))


def _read(
    profiles: Profiles, t: int, parts: dict[str, Array], mean: Array, covariance: Array
) -> dict[str, tuple[float, float]]:
    """The mean and sd of each measure."""
    names, values = profiles.additive(t)
    blocks = covariance.reshape(*mean.shape, *mean.shape)
    found: dict[str, tuple[float, float]] = {}
    for ending, weights in parts.items():
        shares, spread = weights @ mean, np.einsum("a,apbq,b->pq", weights, blocks, weights)
        sds = np.sqrt(np.maximum((values * (spread @ values)).sum(axis=0), 0))
        found |= {n + ending: (m, sd) for n, m, sd in zip(names, shares @ values, sds, strict=True)}
        if readings.asks_for(profiles.spec, Diversity):
            grammar = profiles.columns["grammar"]
            alike = (spread + np.outer(shares, shares))[grammar[:, None] == grammar].sum()
            found["diversity" + ending] = 1 - alike, np.nan
    return found
