"""`[inheritance]`: a newcomer has the type of a parent, so that types can spread or die out."""

import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, at
from iterlearn.base.fields import Probability, Table
from iterlearn.models.conditions import Conditions
from iterlearn.models.measures.base import Measure, PopulationBatch
from iterlearn.models.mechanisms.base import MechanismWithOwnKeys
from iterlearn.models.teachers import teacher_sampler_for
from iterlearn.models.teaching import build_preference, check_preference
from iterlearn.networks.network import Network
from iterlearn.networks.preferences import Preference
from iterlearn.networks.teachers import Teachers

if TYPE_CHECKING:
    from iterlearn.models.simulation import Simulation
    from iterlearn.scenario.schema import ScenarioKeys


class InheritanceKeys(Table):
    """The keys of `[inheritance]`."""

    prefer: str | dict[str, object] | None = None
    mutation: Probability = 0.0


@dataclass(frozen=True, eq=False)
class Inheritance(MechanismWithOwnKeys):
    """Gives each newcomer the type of a parent, who is drawn separately from its teacher.

    The parent is the last holder of one of the seats that may teach the newcomer's. It is drawn by
    the network's weights, times those of the preference `prefer`. With chance `mutation` the type
    is drawn by the shares instead. A seat whose type is pinned keeps it.
    """

    prefer: str | dict[str, object] | None
    mutation: float

    key = "inheritance"
    sets_types = True

    @classmethod
    def for_era(cls, keys: "ScenarioKeys", every_era: Sequence["ScenarioKeys"]) -> Self | None:
        if keys.inheritance is not None:
            return cls(keys.inheritance.prefer, keys.inheritance.mutation)
        # Until a change switches it on, every type is drawn by the shares.
        return cls(None, 1.0) if any(era.inheritance for era in every_era) else None

    @functools.cached_property
    def preference(self) -> Preference | None:
        """The preference that `prefer` names, which is built when the scenario is checked."""
        return build_preference(self.prefer)

    def check(self, keys: "ScenarioKeys", language: Language, types: Sequence[LearnerType]) -> None:
        if len(types) < 2:
            problem = "passes on a learner's type, and there is only one. Add another [[learners]]."
            raise InputError(problem, self.key)
        with at("inheritance.prefer"):
            check_preference(self.preference, language)

    def check_network(self, network: Network) -> None:
        with at("inheritance.prefer"):
            self.parents(network)

    def parents(self, network: Network) -> Teachers:
        """Return each seat's chance of each parent's seat, with any fixed preference applied."""
        return _parents(network, self.preference)

    def newcomer_types(self, simulation: "Simulation", rows: Array, drawn: Array) -> Array:
        now, history, rng = simulation.now, simulation.history, simulation.learners.rng
        if self.mutation == 1 or not len(rows):
            return drawn
        sampler = teacher_sampler_for(self.parents(now.network), self.preference, history)
        sampler.prepare(now.language)
        inherited = history.columns["type"][sampler.one_each(rows, rng)]
        keeps_drawn = rng.random(len(rows)) < self.mutation
        if (pinned := now.type_assignment.pinned) is not None:
            keeps_drawn |= pinned[rows % history.seats] >= 0
        return np.where(keeps_drawn, drawn, inherited)

    def measures(self, founding: Conditions) -> list[Measure]:
        return [TypeShares()]

    def sentences(self) -> Iterator[str]:
        yield (
            "A newcomer has the type of a parent, who is drawn from the last generation among its "
            "possible teachers, and separately from its teacher."
        )
        table = self.prefer if isinstance(self.prefer, Mapping) else {"kind": self.prefer or "none"}
        if str(table["kind"]).strip().lower() != "none":
            settings = "; ".join(f"{key}: {value}" for key, value in table.items() if key != "kind")
            yield f"Parents are weighted by the preference {table['kind']}" + (
                f" ({settings})." if settings else "."
            )
        if self.mutation:
            yield f"With chance {self.mutation:.10g} its type is drawn by the shares instead."


@functools.lru_cache(maxsize=1)  # weighing a large network anew in each generation would be slow
def _parents(network: Network, preference: Preference | None) -> Teachers:
    return Teachers(preference.reweighted(network) if preference else network)


class TypeShares(Measure):
    """`type:NAME` is the fraction of the seats whose holders are of that type."""

    needs = frozenset({"type"})

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        types = batch.columns["type"]
        return {f"type:{x.name}": (types == x.index).mean(axis=1) for x in batch.now.types}
