"""The newcomers hear their lessons and learn, a chunk at a time. Agents do this for themselves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng, span
from iterlearn.models.simulation import chunk_size
from iterlearn.models.spec import Spec
from iterlearn.models.state import State
from iterlearn.models.transmission import Lessons
from iterlearn.models.voice import Fields


@dataclass
class Teach:
    """Each chunk of rows has a random stream of its own, so threads change no number."""

    streams: list[Rng]
    spread: Callable[..., Iterable[list[Lessons]]]  # `map`, or that of a pool of threads
    compiled: bool
    keeps_lessons: bool
    __name__: str = "teach"

    def __call__(self, state: State, spec: Spec, rng: Rng) -> None:
        now, size = spec.at(state.generation), chunk_size(spec)
        language = now.language.compiled() if self.compiled else now.language
        sitting = state.sitting = now.teaching.open(state.past, language, state.sitting)

        def teach(chunk: Array, stream: Rng) -> list[Lessons]:
            kept = []
            for rows, items in now.by_length(chunk, state.fields["type"]) if len(chunk) else ():
                lessons = now.teaching.lessons(sitting, rows, items, stream)
                learn(state, now.types, state.generation, rows, lessons.heard, stream)
                kept += [lessons] if self.keeps_lessons else []
            return kept

        ends = state.newcomers.searchsorted(range(size, state.past.rows, size))
        chunks = np.split(state.newcomers, ends) if len(ends) else [state.newcomers]
        state.lessons = [part for own in self.spread(teach, chunks, self.streams) for part in own]


def learn(
    state: State,
    types: tuple[LearnerType, ...],
    born: int,
    rows: Array,
    heard: Array,
    rng: Rng,
) -> None:
    """These rows, in ascending order, learn from what they `heard`."""
    assert state.sitting is not None
    language = state.sitting.language
    for learner_type in types:
        own, lessons = rows, heard
        if len(types) > 1:
            members = np.flatnonzero(state.fields["type"][rows] == learner_type.index)
            own, lessons = rows[members], heard[members]
        if len(own):
            learned = _learned(state, learner_type, born, lessons, rng)
            grammar = language.draw(language.unpack(learned["choice"]), rng)
            state.fill(span(own), grammar=grammar, **learned)


def _learned(
    state: State, learner_type: LearnerType, born: int, lessons: Array, rng: Rng
) -> Fields:
    """The choice, and those other fields that the state keeps."""
    assert state.sitting is not None
    language = state.sitting.language
    slow = learner_type.policy.slowness > 1 or learner_type.rule.slowness > 1
    if slow and (table := state.tables.of(language, learner_type, born)):
        posterior, choice, _ = table.look_up_many(lessons)
    else:
        posterior, choice = learner_type.learn(language, lessons, born, rng)
    found = {"choice": np.asarray(choice), **language.learned_traits(lessons)}
    if "posterior" in state.fields:
        found["posterior"] = np.asarray(posterior)
    if "unexplained" in state.fields:
        found["unexplained"] = language.unexplained(learner_type.prior, lessons, posterior)
    return found
