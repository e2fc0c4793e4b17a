"""`[[shocks]]`: for some generations, new speakers use the marked variant more than they heard."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Self

from pydantic import Field
from scipy import special

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Rated
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError
from iterlearn.base.fields import Count, Table
from iterlearn.base.reading import notice
from iterlearn.models.mechanisms.base import MechanismWithOwnKeys
from iterlearn.models.mechanisms.rates import check_rates_can_move
from iterlearn.models.mechanisms.speakers import Speakers

if TYPE_CHECKING:
    from iterlearn.scenario.schema import ScenarioKeys

_MOST_DESCRIBED = 8


class ShockKeys(Table):
    """One `[[shocks]]` table. It covers the generations from `start` to `stop`, inclusive."""

    start: Count
    stop: Count | None = None
    bias: Annotated[float, Field(ge=-100, le=100)]


def shifted(rate: Array, bias: float) -> Array:
    """Return rates after their log-odds gain `bias`. Those at 0 or 1 stay there."""
    return special.expit(special.logit(rate) + bias) if bias else rate


@dataclass(frozen=True)
class Shocks(MechanismWithOwnKeys):
    """Adds to the log-odds of each newcomer's rate the biases of the shocks that are in force."""

    shocks: Sequence[ShockKeys]

    key = "shocks"
    can_change = False

    @classmethod
    def for_era(cls, keys: "ScenarioKeys", every_era: Sequence["ScenarioKeys"]) -> Self | None:
        return cls(keys.shocks) if keys.shocks else None

    def check(self, keys: "ScenarioKeys", language: Language, types: Sequence[LearnerType]) -> None:
        check_rates_can_move(keys, language, self.key)
        for index, shock in enumerate(self.shocks):
            if shock.stop is not None and shock.stop < shock.start:
                problem = f"is before the start, {shock.start}. Raise it."
                raise InputError(problem, f"shocks.{index}.stop")
            if shock.start > keys.generations:
                notice(
                    f"shocks.{index}.start is a generation, and {shock.start} is after the last."
                )

    def bias_at(self, generation: int) -> float:
        """Return the sum of the biases of the shocks that cover a generation."""
        return sum(x.bias for x in self.shocks if x.start <= generation <= (x.stop or generation))

    def on_adulthood(self, speakers: Speakers, rng: Rng) -> None:
        if bias := self.bias_at(speakers.generation):
            rate = speakers.simulation.state.columns[speakers.language.offering(Rated).rate_field]
            rate[speakers.newcomers] = shifted(rate[speakers.newcomers], bias)

    def sentences(self) -> Iterator[str]:
        for shock in self.shocks[:_MOST_DESCRIBED]:
            until = " on" if shock.stop is None else f" to {shock.stop}"
            gain = f"new speakers' log-odds gain {shock.bias:,.10g}"
            yield f"From generation {shock.start}{until}, {gain}."
        if len(self.shocks) > _MOST_DESCRIBED:
            yield "The scenario lists more such shocks."
