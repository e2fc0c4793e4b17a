"""What one replicate's newcomers heard in the present generation, and who taught them."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.history import LessonParts, Lessons
from iterlearn.models.streams import Stream, generator

if TYPE_CHECKING:
    from iterlearn.models.simulation import Simulation


class WhoTaughtWhom(NamedTuple):
    """Arrays with an entry for each pair of a learner and one of its teachers.

    Args:
        learner: The index of the learner's seat.
        teacher: The index of the teacher's seat.
        generation: The generation in which the teacher was born.
        items: How many items of the lesson that teacher gave.
    """

    learner: Array
    teacher: Array
    generation: Array
    items: Array


def who_taught_whom(simulation: "Simulation", replicate: int) -> WhoTaughtWhom:
    """Return the teachers of one replicate's newcomers, sorted by the learner's seat."""
    history = simulation.history
    learner, elder, items = lesson_parts(simulation, replicate)
    born = history.columns["born"][elder]
    return WhoTaughtWhom(learner % history.seats, elder % history.seats, born, np.asarray(items))


def lesson_parts(simulation: "Simulation", replicate: int) -> LessonParts:
    """Return one part for each of a replicate's newcomers and each speaker that it heard.

    Where speech was pooled, the teachers are drawn here, from a random stream of their own. So
    the answer is the same each time, and asking changes nothing else in the run.
    """
    lessons = _lessons_of(simulation, replicate)
    parts = [batch.parts for batch in lessons if batch.parts is not None]
    if pooled := [batch for batch in lessons if batch.parts is None]:
        when = replicate, simulation.state.generation
        rng = generator(simulation.spec.seed, Stream.ATTRIBUTION, *when)
        parts += [part for batch in pooled for part in simulation.source.parts_of(batch, rng)]
    joined = LessonParts.concatenated(parts)
    return simulation.history.merged(joined, by_speaker=True) if len(joined.learner) else joined


def note_teacher_grammars(simulation: "Simulation") -> None:
    """Set each newcomer's `teacher_grammar` to the grammar of the teacher who gave it most items.

    Of teachers who gave equally many, the one who was born last counts, and then the last seat.
    """
    lessons, history = simulation.lessons or [], simulation.history
    known = [batch.parts for batch in lessons if batch.parts is not None]
    if len(known) < len(lessons):
        known = [lesson_parts(simulation, replicate) for replicate in simulation.replicates]
    if len((parts := LessonParts.concatenated(known)).learner):
        learner, elder, items = history.merged(parts, by_speaker=True)
        order = np.lexsort((np.asarray(items), learner))
        main = order[np.diff(learner[order], append=-1) != 0]
        grammars = history.columns["grammar"][elder[main]]
        simulation.state.columns["teacher_grammar"][learner[main]] = grammars


def heard_by_seat(simulation: "Simulation", replicate: int) -> Array | None:
    """Return each seat's lesson, with NaN if it had none, or None if lessons are not numbers."""
    lessons, seats = _lessons_of(simulation, replicate), simulation.state.seats
    if not lessons or lessons[0].heard.dtype == object:
        return None
    heard = np.full((seats, *lessons[0].heard.shape[1:]), np.nan)
    for batch in lessons:
        heard[batch.rows % seats] = batch.heard
    return heard


def _lessons_of(simulation: "Simulation", replicate: int) -> list[Lessons]:
    if simulation.lessons is None:
        raise RuntimeError("this simulation was made with keep_lessons=False")
    seats = simulation.state.seats
    first = simulation.replicates.index(replicate) * seats
    batches = (batch.between(first, first + seats) for batch in simulation.lessons)
    return [batch for batch in batches if len(batch.rows)]
