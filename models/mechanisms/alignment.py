"""`learners.N.alignment`: adults move their rates towards those of their neighbours."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Self

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Rated
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Rng
from iterlearn.models.mechanisms.base import MechanismWithOwnKeys
from iterlearn.models.mechanisms.rates import check_rates_can_move
from iterlearn.models.mechanisms.speakers import Speakers

if TYPE_CHECKING:
    from iterlearn.scenario.schema import ScenarioKeys


@dataclass(frozen=True)
class Alignment(MechanismWithOwnKeys):
    """Sets rate ← rate + strength · (the neighbours' mean rate − rate), for everyone at once.

    `strengths` has the value of `alignment` for each type of learner.
    """

    strengths: Sequence[float]

    key = "learners"

    @classmethod
    def for_era(cls, keys: "ScenarioKeys", every_era: Sequence["ScenarioKeys"]) -> Self | None:
        in_use = any(table.alignment for era in every_era for table in era.learners)
        return cls([table.alignment for table in keys.learners]) if in_use else None

    def check(self, keys: "ScenarioKeys", language: Language, types: Sequence[LearnerType]) -> None:
        check_rates_can_move(keys, language, self.key)

    def on_adulthood(self, speakers: Speakers, rng: Rng) -> None:
        now, columns = speakers.simulation.now, speakers.simulation.state.columns
        language = now.language.offering(Rated)
        spoken = language.marked_rate(now.teaching.speech_model.on_average(language, columns))
        neighbours = now.network.around(spoken.reshape(-1, now.network.size)).ravel()
        strength, rate = np.array(self.strengths)[speakers.type], columns[language.rate_field]
        rate[:] = np.clip(rate + strength * (neighbours - rate), 0, 1)

    def sentences(self) -> Iterator[str]:
        yield (
            "Once a generation, each adult moves its rate towards the mean rate of its neighbours, "
            "by the fraction of the gap that is its type's alignment."
        )
