"""The transition matrices of a whole run, for every generation and type of learner."""

from collections.abc import Hashable

import numpy as np
from scipy import special

from iterlearn.agents.languages.capabilities import Masked, Tabled
from iterlearn.base.arrays import Array
from iterlearn.models.spec import Spec
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.features import change_points
from iterlearn.theory.numerics import counts, transition
from iterlearn.theory.numerics.seats import (
    founder_distributions,
)


class Matrices:
    """The transition matrices of every generation, which are computed on demand and cached.

    The states are grammars. For a language of bits that is too large for a table, `by_distance` is
    true, and a state is the number of bits that differ from some fixed grammar. `size` is the
    number of states. Making this object charges the budget for all the matrices.
    """

    def __init__(self, spec: Spec, budget: Budget) -> None:
        self.spec = spec
        tabled = spec.language.offers(Tabled)
        self.by_distance = not tabled
        self.size = tabled.size if tabled else spec.language.offering(Masked).bits + 1
        self._cache: dict[Hashable, Array] = {}
        if len(change_points(spec)) > budget.left / 20_000:  # Even listing them would be slow.
            budget.spend(len(np.unique(spec.items)) * 20_000, "the lessons differ too often")
        distinct = counts.distinct_generations(spec)
        budget.spend(len(distinct) * 20_000, "the generations differ in too many ways")
        for now in sorted(map(spec.at, distinct), key=lambda now: -now.items):
            for learner_type in now.types:
                transition.price(now.language, learner_type, now.length(learner_type), budget)

    def at(self, t: int, holding: Array | None = None) -> Array:
        """Return generation t's transition matrices, as (types, teacher's state, pupil's state).

        With `holding`, an array of grammars, a pupil counts only if it holds one of them, and the
        last axis is the grammar that it then chooses anew to teach.
        """
        key = (counts.learning_key(self.spec, t), None if holding is None else holding.tobytes())
        if key not in self._cache:
            if len(self._cache) * self.size**2 > 1e7:
                self._cache.clear()
            now = self.spec.at(t)
            tabled = now.language.offers(Tabled)
            by_type = []
            for learner_type in now.types:
                items = now.length(learner_type)
                if tabled:
                    by_type.append(transition.transition(tabled, learner_type, items, t, holding))
                else:
                    by_type.append(_distance_matrix(now.language.offering(Masked), items))
            self._cache[key] = np.array(by_type)
        return self._cache[key]

    def start(self, target: int) -> Array:
        """Return the founders' distributions, with the shape (entries of `spec.founders`, states).

        If the states are distances, they are counted from the grammar `target`.
        """
        if not self.by_distance:
            return founder_distributions(self.spec, self.size)
        rows = []
        for founders in self.spec.founders:
            distances = np.bitwise_count(founders.belief.grammars ^ target)
            rows.append(np.bincount(distances, founders.belief.chances, self.size))
        return np.array(rows)

    def kept(self, delta: float) -> Array:
        """Return the indices of the states that are within `delta` of a founder's grammar."""
        language, founding, states = self.spec.language, self.spec.founding, np.arange(self.size)
        if not self.by_distance:
            if delta and not self.spec.steady:
                raise none_because("the distances between the grammars change")
            return np.flatnonzero(language.offering(Tabled).near(states, founding, delta))
        if len(founding) > 1:
            raise none_because("the founders of a large Rafferty language hold several grammars")
        return np.flatnonzero(language.offering(Masked).near_at(states, delta))


def _distance_matrix(language: Masked, items: int) -> Array:
    """Return the transition matrix between distances from a fixed grammar, counted in bits.

    Its shape is (bits + 1, bits + 1). Each bit that a learner flips either corrects a difference or
    makes a new one.
    """
    bits, flips = language.bits, transition.flips(language, items)
    matrix = np.zeros((bits + 1, bits + 1))
    for flipped in range(language.hidden + 1):
        before, corrected = np.ogrid[: bits + 1, : flipped + 1]
        ways = special.comb(before, corrected) * special.comb(bits - before, flipped - corrected)
        after = np.clip(before + flipped - 2 * corrected, 0, bits)
        np.add.at(matrix, (before, after), flips[flipped] * ways / special.comb(bits, flipped))
    return matrix
