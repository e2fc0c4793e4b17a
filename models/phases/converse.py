"""After the lessons, everyone hears a few items from their own generation, and learns again."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from iterlearn.agents.languages.capabilities import Meaningful
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.conditions import Conditions
from iterlearn.models.partners import Partners, partner_network
from iterlearn.models.phases.teach import learn
from iterlearn.models.spec import Spec
from iterlearn.models.state import State
from iterlearn.models.teaching.offers import Lines
from iterlearn.models.voice import take


class Talkers(Protocol):
    """How an engine's learners take part."""

    def schooled(self, state: State) -> Array:
        """By row, whether its learner has had a lesson. Asked once a generation, after those."""

    def say(self, state: State, now: Conditions, rows: Array, rng: Rng) -> Array:
        """One item from each of these rows, which may repeat."""

    def hear(self, state: State, spec: Spec, rows: Array, items: Array, rng: Rng) -> None:
        """Each adds its item to all that it has heard, and believes and chooses anew."""


def say_afresh(state: State, now: Conditions, rows: Array, rng: Rng) -> Array:
    """One item each, from a grammar that is drawn for it from the speaker's choice."""
    voice = replace(now.teaching.voice, redraw="lesson")
    fields = take({name: state.fields[name] for name in voice.needs}, rows)
    return now.language.speak(voice.for_a_lesson(now.language, fields, rng), 1, rng)


@dataclass
class Converse:
    """In each round every seat, all at once, hears one item from a partner."""

    talkers: Talkers
    __name__: str = "converse"
    _lines: Lines | None = None

    def __call__(self, state: State, spec: Spec, rng: Rng) -> None:
        now, fields = spec.at(state.generation), state.fields
        talking = np.zeros(state.past.rows, dtype=bool)
        talking[state.live] = self.talkers.schooled(state)[state.live]
        state.fill(slice(None), said=0, understood=np.nan)
        if not now.rounds:
            return
        self._lines = Lines.of(partner_network(now), state.past.rows // spec.seats, 1)
        partners = Partners(state, now, talking, self._lines)
        if not len(hearers := partners.hearers):
            return
        state.fill(hearers, understood=0)
        meaningful = now.language.offers(Meaningful)
        understanding = meaningful.understanding if meaningful else None
        for _ in range(now.rounds):
            speakers = partners.draw(rng)
            items = self.talkers.say(state, now, speakers, rng)
            if "said" in fields:
                np.add.at(fields["said"], speakers, items)
            if understanding is not None:
                chances = (fields["choice"][hearers] @ understanding * items).sum(axis=1)
                fields["understood"][hearers] += chances / now.rounds
            self.talkers.hear(state, spec, hearers, items, rng)


class InArrays:
    """The array engine's talkers. They keep all that they have heard in the field `lesson`."""

    def schooled(self, state: State) -> Array:
        for rows, heard, _ in state.lessons:
            if "lesson" not in state.fields:
                kind = np.result_type(heard.dtype, float)
                state.fields["lesson"] = np.empty((state.past.rows, *heard.shape[1:]), kind)
            state.fields["lesson"][rows] = heard
        return np.asarray(state.fields["born"] > 0)

    def say(self, state: State, now: Conditions, rows: Array, rng: Rng) -> Array:
        return say_afresh(state, now, rows, rng)

    def hear(self, state: State, spec: Spec, rows: Array, items: Array, rng: Rng) -> None:
        state.fields["lesson"][rows] += items
        for own, types, born in _by_birth(state, spec, rows):
            learn(state, types, born, own, state.fields["lesson"][own], rng)


def _by_birth(
    state: State, spec: Spec, rows: Array
) -> Iterator[tuple[Array, tuple[LearnerType, ...], int]]:
    """Those who stayed on still learn as their own generation did."""
    if not spec.overlaps or (len(spec.eras) == 1 and not spec.dated):
        yield rows, spec.at(state.generation).types, state.generation
        return
    born = state.fields["born"][rows]
    for t in np.unique(born).tolist():
        yield rows[born == t], spec.at(t).types, t
