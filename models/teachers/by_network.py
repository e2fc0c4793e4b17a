"""Drawing teachers by the network's weights, which stay the same from generation to generation."""

import numpy as np

from iterlearn.base.arrays import Array, Rng
from iterlearn.models.history import History, LessonParts
from iterlearn.models.teachers.base import ElderVectors, TeacherSampler
from iterlearn.networks.teachers import Portions, Teachers


class NetworkSampler(TeacherSampler):
    """Has `Teachers` draw a seat and an age, and finds the elder who held that seat then."""

    def __init__(self, teachers: Teachers, history: History) -> None:
        super().__init__(teachers, history)
        self._total = np.zeros(0)  # each row's vectors, summed over past generations
        self._ages_in_total = -1

    def one_each(self, rows: Array, rng: Rng) -> Array:
        history = self.history
        if history.rows == history.seats:  # with one replicate, a row is a seat
            return history.index(*self.teachers.draw(rows, self.ages, rng))
        seats = rows % history.seats
        age, seat = self.teachers.draw(seats, self.ages, rng)
        return history.index(age, rows - seats + seat)

    def one_per_item(self, rows: Array, items: int, rng: Rng) -> LessonParts:
        seats, lengths = rows % self.history.seats, np.full(len(rows), items)
        portions = self.teachers.split(seats, lengths, self.ages, rng)
        return self.history.merged(self._as_parts(rows, portions))

    def chances(self, seat: int) -> tuple[Array, Array]:
        seats, chances = self.teachers.chances(seat, self.ages)
        elders = self.history.index(np.arange(self.ages)[:, None], seats[None])
        return elders.ravel(), chances.ravel()

    def mean_over_teachers(self, vectors: ElderVectors, same_as_before: bool) -> Array:
        history, ages, rows = self.history, self.ages, np.arange(self.history.rows)
        total = latest = vectors(history.index(0, rows))
        if same_as_before and self._ages_in_total + 1 == ages == history.generation:
            total = self._total + latest  # no elder has left, and this keeps long runs linear
        elif ages > 1:  # the oldest comes first, which rounds as the running sum does
            total = vectors(history.index(np.arange(ages)[::-1, None], rows)).sum(axis=0)
        self._total, self._ages_in_total = total, ages
        shape = (-1, history.seats, latest.shape[-1])
        recent = total / ages if ages > 1 else latest
        return self.teachers.pool(latest.reshape(shape), recent.reshape(shape))

    def who_said(
        self, rows: Array, heard: Array, speech: ElderVectors, rng: Rng
    ) -> list[LessonParts]:
        ages, size = self.ages, self.history.seats
        first_row = rows[0] - rows[0] % size
        elders = self.history.index(np.arange(ages)[:, None], first_row + np.arange(size))
        chances = speech(elders.reshape(ages, size))  # (ages, seats, sentences)
        parts = []
        for sentence in np.flatnonzero(heard.any(axis=0)):
            counts, factors = heard[:, sentence], chances[..., sentence]
            portions = self.teachers.split(rows - first_row, counts, ages, rng, factors)
            parts.append(self._as_parts(rows, portions))
        return parts

    def _as_parts(self, rows: Array, portions: Portions) -> LessonParts:
        """Turn the seats and ages of `portions` into rows and history indices."""
        learner = rows[portions.learner]
        teacher_row = learner - learner % self.history.seats + portions.seat
        return LessonParts(learner, self.history.index(portions.age, teacher_row), portions.items)
