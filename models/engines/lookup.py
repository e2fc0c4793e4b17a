"""A stand-in for the array engine when there are few seats and very many generations.

There, NumPy's cost for each call outweighs the learning, and this is about 125 times as fast. Every
lesson is listed once, with what each type of learner makes of it. Who arrives and whom they hear
depends on no grammar, and is drawn beforehand. What is left for each learner is one draw of its
grammar given its teacher's. If lessons are wanted, they are drawn afterwards, given both grammars.
"""

from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.agents.lesson_table import is_deterministic
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.history import LessonParts, Lessons
from iterlearn.models.learners.arrays import ArrayLearners
from iterlearn.models.learners.outcomes import count_lessons, list_learning
from iterlearn.models.measures.collector import MeasureCollector
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.simulation import Simulation
from iterlearn.models.spec import Spec
from iterlearn.models.state import Columns, take
from iterlearn.models.streams import Stream, generator

_MOST_LEARNERS = 5_000_000  # in a replicate
_MOST_CELLS = 300_000  # grammars × lessons
_MEASURED_AT_ONCE = 2**16  # learners


class _Genealogy(NamedTuple):
    """Who sat where and heard whom in one replicate. Learners are numbered, founders first.

    Args:
        holder: The number of the learner in each seat, of shape (generations + 1, seats).
        seat: The seat of each learner after the founders.
        teacher_age: The age of each such learner's teacher, which is 0 in the generation before.
        teacher_seat: The seat of that teacher.
    """

    holder: Array
    seat: Array
    teacher_age: Array
    teacher_seat: Array


class _NotResumed(ArrayLearners):
    """A whole replicate takes only seconds here, so it is never saved halfway."""

    @property
    def can_resume(self) -> bool:
        return False


class LookupEngine:
    """Draws each replicate's whole history at once, from a table of all the lessons."""

    def refusal(self, spec: Spec) -> str | None:
        now, language = spec.opening, spec.language.offers(Tabled)
        if not language or not now.teaching.speech_model.holds_grammar:
            return "it needs a table whose speakers keep their grammar"
        if now.teaching.many or now.teaching.by_preference or now.mechanisms or spec.stop:
            return "it needs one teacher a lesson, with no preference, `stop` or mechanism"
        if "teacher_grammar" in measure_plan(spec).needs:
            return "it needs measures that do not look at teachers"
        if spec.resampled or not spec.steady or spec.time_dependent or np.ptp(spec.items[1:]):
            return "it needs generations and replicates that are all alike"
        if not all(is_deterministic(language, learner_type) for learner_type in now.types):
            return "it needs learners whose choice depends on the counts alone"
        if max(count_lessons(now), language.size) * language.size > _MOST_CELLS:
            return "there are too many different lessons or grammars to list"
        return "a replicate is too long" if spec.seats * spec.generations > _MOST_LEARNERS else None

    def block_size(self, spec: Spec) -> int:
        numbers = spec.generations * max(spec.seats, measure_plan(spec).width)
        return max(_MOST_LEARNERS // numbers, 1)

    def run(self, spec: Spec, collector: MeasureCollector, recorded: int) -> Iterator[Simulation]:
        table, measured = _TransitionTable(spec), collector.plan.needs
        for replicate in collector.replicates:
            alone = range(replicate, replicate + 1)
            rng = generator(spec.seed, Stream.BLOCK, replicate)
            simulation = Simulation(spec, alone, rng, collector, ["posterior"])
            simulation.start(_NotResumed(simulation, rng))
            simulation.measure()
            yield simulation
            founders = simulation.state.columns
            with_lessons = replicate < recorded or not measured.isdisjoint(table.by_lesson)
            genealogy, learners = _draw_replicate(spec, table, founders, rng, with_lessons)
            simulation.lessons_given = len(genealogy.seat)
            if replicate < recorded:
                yield from _replay(simulation, table, genealogy, learners)
                continue
            step = max(_MEASURED_AT_ONCE // spec.seats, 1)
            for start in range(1, spec.generations + 1, step):
                generations = range(start, min(start + step, spec.generations + 1))
                holders = genealogy.holder[start : generations.stop].ravel()
                columns = table.columns(measured, founders, learners, holders)
                collector.add_many(alone, generations, columns)
            simulation.state.generation, simulation.finished = spec.generations, True
            yield simulation


class _TransitionTable:
    """For each type of learner, the chance of each lesson and of each grammar after it.

    Attributes:
        running_sums: Of a learner's chance of each grammar, by its type and its teacher's grammar.
            They are plain lists, which `bisect` searches fastest.
        by_lesson: The columns `lesson`, `posterior` and `unexplained`, with an entry for each type
            and each lesson that it can hear.
        first_entry: For each type, where its entries begin.
    """

    def __init__(self, spec: Spec) -> None:
        now = spec.opening
        self.running_sums: list[list[list[float]]] = []
        self._hearing: list[Array] = []  # by type: (teacher's grammar, lesson)
        self._choosing: list[Array] = []  # by type: (learner's grammar, lesson)
        parts: list[Columns] = []
        for learner_type in now.types:
            hearing, columns = list_learning(now, learner_type, 1)
            choice = columns.pop("choice")
            parts.append(columns)
            self.running_sums.append(_running_sums(hearing @ choice).tolist())
            self._hearing.append(hearing)
            self._choosing.append(choice.T)
        self.first_entry = np.cumsum([0, *(len(part["lesson"]) for part in parts)])
        self.by_lesson = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def draw_entries(self, types: Array, taught: Array, chosen: Array, uniform: Array) -> Array:
        """Draw each learner's lesson, given the grammars that it was `taught` and has `chosen`."""
        entries, size = self.first_entry[types], len(self.running_sums[0])
        cases = (types.astype(int) * size + taught) * size + chosen
        order = cases.argsort(kind="stable")
        for alike in np.split(order, np.unique(cases[order], return_index=True)[1])[1:]:
            one = alike[0]
            weights = (
                self._hearing[types[one]][taught[one]] * self._choosing[types[one]][chosen[one]]
            )
            entries[alike] += _running_sums(weights).searchsorted(uniform[alike], "right")
        return entries

    def columns(
        self, names: frozenset[str], founders: Columns, learners: Columns, numbers: Array
    ) -> Columns:
        """Return the named columns of the learners with these `numbers`."""
        columns, is_founder = {}, numbers < len(founders["grammar"])
        for name in names:
            if name in learners:
                columns[name] = learners[name].take(numbers)
                continue
            columns[name] = self.by_lesson[name].take(learners["entry"].take(numbers), axis=0)
            columns[name][is_founder] = founders[name][numbers[is_founder]]
        return columns


def _running_sums(weights: Array) -> Array:
    """Return cumulative sums along the last axis, scaled to end at 1."""
    sums = weights.cumsum(axis=-1)
    return np.asarray(sums / sums[..., -1:])


def _draw_replicate(
    spec: Spec, table: _TransitionTable, founders: Columns, rng: Rng, with_lessons: bool
) -> tuple[_Genealogy, Columns]:
    """Draw one history. The columns have each learner's grammar, type, birth and table entry."""
    now, seats = spec.opening, spec.seats
    is_new = np.ones((spec.generations + 1, seats), dtype=bool)
    if now.turnover < 1:
        is_new[1:] = rng.random((spec.generations, seats)) < now.turnover
    holder = np.maximum.accumulate(is_new * (is_new.cumsum().reshape(is_new.shape) - 1))
    born, seat = np.divmod(np.flatnonzero(is_new)[seats:], seats)
    ages = np.minimum(born, now.teachers.depth) if now.teachers.depth > 1 else 1
    age, teacher_seat = now.teachers.draw(seat, ages, rng) if len(seat) else (seat, seat)
    types = now.type_assignment.draw(seat, rng)

    grammars: list[int] = founders["grammar"].tolist()
    teachers, uniform = holder[born - 1 - age, teacher_seat], rng.random(len(seat))
    sums, append = table.running_sums, grammars.append
    # Memory views hand out plain numbers one by one, where lists of them would all be made first.
    draws = [np.ascontiguousarray(x).data for x in (teachers, types, uniform)]
    for teacher, type_index, draw in zip(*draws, strict=True):
        append(bisect(sums[type_index][grammars[teacher]], draw))

    grammar, entries = np.fromiter(grammars, int, len(grammars)), table.first_entry[types]
    if with_lessons:
        taught, chosen = grammar[teachers], grammar[seats:]
        entries = table.draw_entries(types, taught, chosen, rng.random(len(seat)))
    learners = {
        "grammar": grammar,
        "type": np.append(founders["type"], types),
        "born": np.append(founders["born"], born),
        "entry": np.append(np.zeros(seats, dtype=int), entries),
    }
    return _Genealogy(holder, seat, age, teacher_seat), learners


def _replay(
    simulation: Simulation, table: _TransitionTable, genealogy: _Genealogy, learners: Columns
) -> Iterator[Simulation]:
    """Step the simulation through a history that is already drawn, so that it can be recorded."""
    state = simulation.state
    first_born = learners["born"].searchsorted(np.arange(simulation.spec.generations + 2))
    while not simulation.finished:
        simulation.begin()
        numbers = np.arange(*first_born[state.generation : state.generation + 2])
        newcomers, after_founders = take(learners, numbers), numbers - state.seats
        learned = take(table.by_lesson, newcomers["entry"])
        state.newcomers = rows = genealogy.seat[after_founders]
        state.fill(rows, **newcomers, **learned)
        teacher = genealogy.teacher_age[after_founders], genealogy.teacher_seat[after_founders]
        parts = LessonParts(rows, simulation.history.index(*teacher), learned["lesson"].sum(axis=1))
        simulation.lessons = [Lessons(rows, learned["lesson"], parts)]
        simulation.measure()
        yield simulation
