"""The usual school, which draws all of a generation's lessons at once."""

from collections.abc import Sequence

import numpy as np

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.capabilities import Listed
from iterlearn.agents.learner import Community, Learner, Teacher
from iterlearn.base.arrays import Array, normalised
from iterlearn.base.errors import InputError
from iterlearn.base.overrides import overridden
from iterlearn.models.phases.converse import say_afresh
from iterlearn.models.simulation import Simulation, chunk_size
from iterlearn.models.teaching.base import Sitting
from iterlearn.models.transmission import Credits
from iterlearn.models.voice import Voice, take


class School:
    """The model calls `remember` before a generation, and `open` and `close` around its steps."""

    def __init__(self, simulation: Simulation, model: Community) -> None:
        self._simulation, self._model = simulation, model
        self._unheard: dict[int, Array] = {}  # by row
        self._teachers: dict[int, list[Teacher]] = {}
        self._credited = True
        self._reviews = bool(simulation.spec.kept & {"choice", "unexplained"})

    def remember(self, learners: Sequence[Learner]) -> None:
        """The state's own past is all that is needed here."""

    def open(self) -> None:
        now, state = self._simulation.now, self._simulation.state
        state.sitting = now.teaching.open(state.past, now.language, state.sitting)
        size = chunk_size(self._simulation.spec)
        for start in range(0, len(state.newcomers), size):
            chunk = state.newcomers[start : start + size]
            for rows, items in now.by_length(chunk, state.fields["type"]):
                self._prepare(state.sitting, rows, items)

    def _prepare(self, sitting: Sitting, rows: Array, items: int) -> None:
        lessons = self._simulation.now.teaching.lessons(sitting, rows, items, self._model.rng)
        self._simulation.state.lessons.append(lessons)
        self._unheard.update(zip(rows.tolist(), lessons.heard, strict=True))
        self._credited = False

    def close(self, learners: Sequence[Learner]) -> None:
        state = self._simulation.state
        if self._unheard:  # a subclass's `step` has gone without
            skipped, self._unheard = list(self._unheard), {}
            state.lessons = [x.among(lambda rows: ~np.isin(rows, skipped)) for x in state.lessons]
            self._teachers |= {row: [] for row in skipped}
        if self._reviews:
            state.fill(state.newcomers, unexplained=False)
            self.review([learners[row] for part in state.lessons for row in part.rows.tolist()])
        if self._simulation.spec.overlaps:
            self._credit()  # those who stay on must remember their teachers

    def review(self, learners: Sequence[Learner]) -> None:
        """These have just learned."""
        fields, language = self._simulation.state.fields, self._simulation.now.language
        if learners and "choice" in self._simulation.spec.kept:
            self._normalise_choices(type(learners[0]))
        for each in learners if "unexplained" in fields else ():
            if each.lesson is not None:
                fields["unexplained"][each._row] = language.unexplained(
                    each.prior, each.lesson, each.posterior
                )

    def remarks(self, learners: Sequence[Learner], rows: Array) -> Array:
        """One item of conversation from the learner in each of these rows."""
        return say_afresh(self._simulation.state, self._simulation.now, rows, self._model.rng)

    def lesson_for(self, learner: Learner) -> Array | None:
        return self._unheard.pop(learner._row, None)

    def lesson_from(self, learner: Learner, items: int) -> Array:
        speaker = self._speaker(learner)
        return np.asarray(self._simulation.now.language.speak(speaker, items, self._model.rng)[0])

    def _speaker(self, learner: Learner) -> Adults:
        now = self._simulation.now
        learner._store.settle()
        fields = take(learner._store.fields, slice(learner._row, learner._row + 1))
        return self._voice().for_a_lesson(now.language, fields, self._model.rng)

    def _voice(self) -> Voice:
        return self._simulation.now.teaching.voice

    def draw_teacher(self, learner: Learner, elders: Sequence[Learner]) -> Learner:
        raise InputError("elders are kept only for a subclass that overrides `pick_teacher`.")

    def teachers_of(self, learner: Learner) -> list[Teacher]:
        self._credit()
        return self._teachers.get(learner._row, [])

    def _normalise_choices(self, learner: type) -> None:
        """A subclass may give weights, and those who choose anew must speak by their shares."""
        if overridden(learner) and self._simulation.now.language.offers(Listed):
            self._model.store.settle()
            choice = self._simulation.state.fields["choice"]
            if not (np.isfinite(choice).all() and choice.min() >= 0 and choice.any(axis=1).all()):
                raise InputError(f"{learner.__name__} made a choice that is not probabilities.")
            choice[:] = normalised(choice)

    def _credit(self) -> None:
        if not self._credited:
            self._credited = True
            self._name_teachers(self._simulation.credits(self._simulation.replicates[0]))

    def _name_teachers(self, credits: Credits) -> None:
        labels, heard = self._simulation.now.network.labels, dict[int, list[Teacher]]()
        for pupil, generation, seat, items in zip(*(c.tolist() for c in credits), strict=True):
            heard.setdefault(pupil, []).append(Teacher(generation, labels[seat], items))
        self._teachers |= heard
