"""The learners who hold the seats at one time, as arrays over replicates × seats, flattened."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from iterlearn.agents.languages.base import Adults, Rated
from iterlearn.agents.policies import Situation
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.world import World


@dataclass
class Cohort:
    """Fields that a scenario does not need are None."""

    grammar: Array
    choice: Array | None
    rate: Array | None
    posterior: Array | None
    type: Array
    born: Array
    unexplained: Array | None

    def map(self, change: Any) -> "Cohort":
        fields: list[Any] = [a if a is None else change(a) for a in vars(self).values()]
        return Cohort(*fields)

    def fill(self, rows: Any, **values: Any) -> None:
        for name, value in values.items():
            if (array := getattr(self, name)) is not None:
                array[rows] = value

    def voices(self, world: World) -> Adults:
        """How these learners speak, averaged over any grammars that they choose anew."""
        if self.choice is None or world.redraw != "never":
            return Adults(self.grammar, self.choice, self.rate)
        return Adults(self.grammar, self.weights(world, self.grammar), self.rate)

    def weights(self, world: World, grammar: Array) -> Array:
        """The mixtures of those who keep weights, and `grammar` for everyone else."""
        assert self.choice is not None
        keeps = world.keeps_weights[self.type][..., None]
        return np.where(keeps, self.choice, np.asarray(world.language.point(grammar)))


def found(world: World, replicates: int, rng: Rng, posteriors: bool) -> Cohort:
    """Generation 0."""
    language, count = world.language, replicates * world.seats
    seats = np.arange(count) % world.seats
    types = world.draw_types(seats, rng)
    groups = (
        np.zeros(count, dtype=int) if world.founder_group is None else world.founder_group[seats]
    )
    cohort = None
    for group, founders in enumerate(world.founders):
        for index, kind in enumerate(world.types):
            members = np.flatnonzero((groups == group) & (types == index))
            step = max(2**20 // world.language.effort(1, False), 1)
            for rows in (members[start : start + step] for start in range(0, len(members), step)):
                choice = posterior = language.found(founders, len(rows), rng)
                if language.founders_choose:
                    choice = kind.policy.choose(posterior, Situation(language, kind.prior, None, 0))
                grammar = language.draw(choice, rng)
                cohort = cohort or Cohort(
                    _like(grammar, count),
                    _like(choice, count) if world.keeps_choice else None,
                    None if founders.rate is None else np.empty(count),
                    _like(posterior, count) if posteriors or language.measures_posterior else None,
                    types.astype(np.int16),
                    np.zeros(count, dtype=np.int32),
                    np.zeros(count, dtype=bool) if world.may_fail else None,
                )
                cohort.fill(
                    rows, grammar=grammar, choice=choice, posterior=posterior, rate=founders.rate
                )
    assert cohort is not None
    return cohort


def _like(sample: Any, count: int) -> Array:
    array = np.asarray(sample)
    return np.empty((count, *array.shape[1:]), dtype=array.dtype)


def shifted(rate: Array, bias: float) -> Array:
    """Rates after their log-odds gain `bias`. Those at 0 or 1 stay there."""
    return special.expit(special.logit(rate) + bias) if bias else rate


def adapt(world: World, cohort: Cohort, generation: int) -> bool:
    """Shock the new speakers, then let every adult align. Says whether any rate moved."""
    language, bias = world.language, world.bias[generation]
    if not isinstance(language, Rated) or not (bias or world.aligns):
        return False
    rate = getattr(cohort, language.rate_field)
    rate[:] = np.where(cohort.born == generation, shifted(rate, bias), rate)
    if world.aligns:
        spoken = language.marked_rate(cohort.voices(world)).reshape(-1, world.seats)
        pull = np.array([kind.alignment for kind in world.types])[cohort.type]
        rate[:] = np.clip(rate + pull * (world.network.around(spoken).ravel() - rate), 0, 1)
    return True
