"""`[conversation]`: after the lessons, everyone hears more items from their own generation."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Self

import numpy as np
from pydantic import Field

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Counted, Meaningful
from iterlearn.agents.types import LearnerType
from iterlearn.base import limits
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError, at
from iterlearn.base.fields import Table, Whole
from iterlearn.base.reading import notice
from iterlearn.models.conditions import Conditions
from iterlearn.models.measures.base import Measure, PopulationBatch
from iterlearn.models.mechanisms.base import MechanismWithOwnKeys
from iterlearn.models.mechanisms.speakers import Speakers
from iterlearn.models.teachers.contemporaries import PartnerSampler
from iterlearn.networks.network import Network

if TYPE_CHECKING:
    from iterlearn.scenario.schema import ScenarioKeys


class ConversationKeys(Table):
    rounds: Annotated[Whole, Field(le=limits.ITEMS_ONE_BY_ONE)]


def _rounds(keys: "ScenarioKeys") -> int:
    return keys.conversation.rounds if keys.conversation else 0


@dataclass(frozen=True)
class Conversation(MechanismWithOwnKeys):
    """In each round, every seat hears one item from a partner, and learns again from all it heard.

    It adds two columns. `said` counts the sentences that each speaker said, for the next
    generation to overhear. `understood` is each hearer's chance of getting the meaning right.

    Args:
        rounds: How many there are in each generation of this era.
        overheard: Whether this era's lessons are drawn from the last generation's conversation.
        only_founders: Whether no seat has been refilled so far, so that nobody can take part.
    """

    rounds: int
    overheard: bool
    only_founders: bool

    key = "conversation.rounds"
    needs = frozenset({"choice", "lesson"})

    @classmethod
    def for_era(cls, keys: "ScenarioKeys", every_era: Sequence["ScenarioKeys"]) -> Self | None:
        overheard = keys.teaching.teachers == "overheard"
        if any(map(_rounds, every_era)):
            so_far = every_era[: next(i for i, era in enumerate(every_era) if era is keys) + 1]
            return cls(_rounds(keys), overheard, not any(x.teaching.turnover for x in so_far))
        if overheard:
            problem = "overhears a conversation. Add [conversation] with `rounds`."
            raise InputError(problem, "teaching.teachers")
        return None

    def check(self, keys: "ScenarioKeys", language: Language, types: Sequence[LearnerType]) -> None:
        if any(learner_type.rule.online for learner_type in types):
            problem = "has learners weigh all their items anew, which an online rule cannot do."
            raise InputError(problem, "conversation")
        if any(learner_type.rule.reads_teachers for learner_type in types):
            problem = "adds items without their speakers, so no rule can take `by_teacher`."
            raise InputError(problem, "conversation")
        if self.rounds and self.only_founders and not keys.mechanisms:
            notice(
                "With turnover = 0 every speaker is a founder, and founders take no part in "
                "conversation, so it changes nothing. Raise teaching.turnover."
            )
        with at("teaching.teachers"):
            if self.overheard and not language.offers(Counted):
                raise InputError('overhears only sentences that are listed. Use "many".')
            if self.overheard and "join_lessons" in language.overrides:
                raise InputError('adds sentences up, and would skip `join_lessons`. Use "many".')
            if self.overheard and (keys.teaching.parent or keys.teaching.depth not in (None, 1)):
                problem = "overhears all of the last generation. Remove `parent` and `depth`."
                raise InputError(problem)

    def check_network(self, network: Network) -> None:
        if self.overheard and (network.arcs is not None or network.hopped):
            problem = "overhears everyone, so it needs a complete network."
            raise InputError(problem, "teaching.teachers")
        if self.rounds and network.size == 1:
            notice(
                "With one seat there is nobody to talk to. Use a complete network of two or more."
            )

    @property
    def later_items(self) -> int:
        return self.rounds

    def columns(self, language: Language) -> dict[str, Array]:
        counted = language.offers(Counted)
        said = {"said": np.zeros(len(counted.sentence_names))} if counted else {}
        return {"understood": np.array(np.nan), **said}

    def measures(self, founding: Conditions) -> list[Measure]:
        has_meanings = founding.language.offers(Meaningful)
        return [Understood()] if has_meanings and founding.network.size > 1 else []

    def on_adulthood(self, speakers: Speakers, rng: Rng) -> None:
        simulation = speakers.simulation
        state, learners = simulation.state, simulation.learners
        state.fill(slice(None), said=0, understood=np.nan)
        if not self.rounds:
            return
        talking = np.zeros(len(state.all_rows), dtype=bool)
        talking[state.live_rows] = learners.have_had_a_lesson()[state.live_rows]
        partners = PartnerSampler(state, simulation.now, talking)
        if not len(hearers := partners.hearers):
            return
        state.fill(hearers, understood=0)
        meaningful = speakers.language.offers(Meaningful)
        for _ in range(self.rounds):
            partner_rows = partners.draw(rng)
            items = learners.say_one_item(partner_rows)
            if "said" in state.columns:
                np.add.at(state.columns["said"], partner_rows, items)
            if meaningful:
                by_sentence = state.columns["choice"][hearers] @ meaningful.understanding
                understood = (by_sentence * items).sum(axis=1)
                state.columns["understood"][hearers] += understood / self.rounds
            learners.hear_more(hearers, items)

    def sentences(self) -> Iterator[str]:
        if self.rounds:
            rounds = f"{self.rounds:,} round{'' if self.rounds == 1 else 's'}"
            yield f"Learners then talk for {rounds}, and learn from each."
            yield "In a round, each hears one item from a partner of its own generation."


class Understood(Measure):
    """The chance that a hearer would have picked the speaker's meaning, over a conversation."""

    needs = frozenset({"understood"})

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        by_seat = batch.columns["understood"]
        hearers = np.isfinite(by_seat).sum(axis=1)
        return {"understood": np.nansum(by_seat, axis=1) / np.where(hearers > 0, hearers, np.nan)}
