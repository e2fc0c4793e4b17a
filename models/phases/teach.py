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
    state: State, types: tuple[LearnerType, ...], born: int, rows: Array, heard: Array, rng: Rng
) -> None:
    """These rows, in ascending order, believe and choose by what they have `heard`."""
    assert state.sitting is not None
    language = state.sitting.language
    for learner_type in types:
        own, lessons = rows, heard
        if len(types) > 1:
            alike = np.flatnonzero(state.fields["type"][rows] == learner_type.index)
            own, lessons = rows[alike], heard[alike]
        if len(own):
            posterior, choice = learner_type.learn(language, lessons, born, rng)
            learned = {"grammar": language.draw(choice, rng), **language.learned_traits(lessons)}
            if "unexplained" in state.fields:
                learned["unexplained"] = language.unexplained(
                    learner_type.prior, lessons, posterior
                )
            state.fill(span(own), choice=choice, posterior=posterior, **learned)
