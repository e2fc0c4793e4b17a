"""Traces the line of teachers through whom a grammar came down to one learner."""

from typing import NamedTuple

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.plots.recorded import GENERATION, TEACHER_GENERATION, TEACHER_SEAT, RecordedReplicate


class Descent(NamedTuple):
    """A line of teachers from a founder to a learner, as a sequence of steps in time.

    An ancestor has a step for each generation from its birth until its pupil heard it.

    Attributes:
        generations: The generation of each step, ascending, shaped (steps,).
        seats: The seat of each step, shaped (steps,).
        is_birth: Whether a step is an ancestor's first, shaped (steps,).
        other_lessons: The rows of `RecordedReplicate.lessons` in which someone on the line heard a
            teacher who is not the one before it on the line.
    """

    generations: Array
    seats: Array
    is_birth: Array
    other_lessons: Array

    def along(self, grid: Array) -> Array:
        """Return each step's entry of an array that is shaped (generations, seats, ...)."""
        return np.asarray(grid[self.generations, self.seats])

    def since(self, step: int) -> "Descent":
        """Return the end of the line, from the birth of the ancestor at this step."""
        start = np.flatnonzero(self.is_birth[: step + 1])[-1]
        others = self.other_lessons[self.other_lessons[:, GENERATION] > self.generations[start]]
        return Descent(self.generations[start:], self.seats[start:], self.is_birth[start:], others)


def grammar_codes(recorded: RecordedReplicate) -> Array | None:
    """Number the named grammars, shaped (generations, seats). Return None if they are numbers."""
    if not recorded.has("grammar"):
        return None
    codes = recorded.learners["grammar"].astype("category").cat.codes
    return np.asarray(codes).reshape(recorded.shape)


def descent_of(recorded: RecordedReplicate, generation: int, seat: int) -> Descent:
    """Follow the holder of a seat back to a founder, through one teacher of each lesson.

    Of several teachers, it follows the one that `RecordedReplicate.followed_teacher` names.
    """
    born = recorded.grid("born")
    steps: list[tuple[int, int]] = []
    other_lessons = [recorded.lessons[:0]]
    while True:
        birth = int(born[generation, seat])
        steps += [(t, seat) for t in range(generation, birth - 1, -1)]
        learner = birth * recorded.shape[1] + seat
        rows = recorded.lessons[recorded.starts[learner] : recorded.starts[learner + 1]]
        if not len(rows):
            break
        followed = recorded.followed_teacher[learner]
        if len(rows) > 1:
            other_lessons.append(np.delete(rows, followed, axis=0))
        teacher_born, seat = rows[followed, [TEACHER_GENERATION, TEACHER_SEAT]].tolist()
        generation = birth - 1 if born[birth - 1, seat] == teacher_born else teacher_born
    generations, seats = np.array(steps[::-1]).T
    is_birth = born[generations, seats] == generations
    return Descent(generations, seats, is_birth, np.concatenate(other_lessons[::-1]))


def is_uniform(descent: Descent, recorded: RecordedReplicate, grid: Array) -> bool:
    """Return whether everyone on a line, and all their teachers, have the same entry in `grid`.

    `grid` is shaped (generations, seats).
    """
    others = descent.other_lessons
    of_others = grid[recorded.heard_in(others), others[:, TEACHER_SEAT]]
    return len(np.unique(np.append(descent.along(grid), of_others))) == 1


def telling_seat(recorded: RecordedReplicate, generation: int) -> int:
    """Choose a seat whose holder in this generation has a history worth showing.

    It is the first seat to have gone over to the grammar that has gained most since the founders.
    If no grammar has gained, it is the first seat whose holder was taught.
    """
    was_taught = recorded.grid("born")[generation] > 0
    if (grammars := grammar_codes(recorded)) is None:
        return int(was_taught.argmax())
    before, now = (np.bincount(grammars[t], minlength=grammars.max() + 1) for t in (0, generation))
    winner = (now - before).argmax()
    went_over = (grammars[generation] == winner) & (grammars[0] != winner)
    return int((2 * was_taught + went_over).argmax())
