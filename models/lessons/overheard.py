"""Lessons that are drawn, with replacement, from what the last generation said to each other."""

import numpy as np

from iterlearn.base.arrays import Array, Rng, running_sums
from iterlearn.models.history import LessonParts, Lessons
from iterlearn.models.lessons.base import LessonSource
from iterlearn.networks.teachers import share_out


class OverheardLessons(LessonSource):
    """Reads the elders' column `said`. Where nothing was said, teachers speak as usual."""

    @property
    def teachers_speak(self) -> bool:
        return not self._said(np.arange(self.history.rows)).any()

    def draw(self, rows: Array, items: int, rng: Rng) -> Lessons:
        seats = self.history.seats
        replicate = rows // seats
        first_row = replicate[0] * seats
        said = self._said(np.arange(first_row, (replicate[-1] + 1) * seats))
        # Each item is one cell of its own replicate's (speaker, sentence) counts.
        sums, cells = running_sums(said.ravel()), seats * said.shape[1]
        first = (replicate - replicate[0]) * cells
        talked = sums[first + cells] > sums[first]
        learner, cell, counts = share_out(first, first + cells, items * talked, sums, rng)
        speaker, sentence = np.divmod(cell, said.shape[1])
        heard = np.zeros((len(rows), said.shape[1]))
        np.add.at(heard, (learner, sentence), counts)
        parts = [LessonParts(rows[learner], self.history.index(0, first_row + speaker), counts)]
        if not talked.all():
            spoken = super().draw(rows[~talked], items, rng)
            heard[~talked] = spoken.heard
            parts += self.parts_of(spoken, rng)
        return Lessons(rows, heard, self.history.merged(LessonParts.concatenated(parts)))

    def _said(self, rows: Array) -> Array:
        """Return how often the last holders of these rows said each sentence: (rows, sentences)."""
        return self.history.elders(self.history.index(0, rows), ["said"])["said"]
