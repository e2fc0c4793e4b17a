"""The engine for a few seats over very many generations, where arrays cost more than lessons.

Every lesson that can be heard is listed once, with what each type of learner makes of it, so a
user's policy is as quick as any. Who arrives and whom they hear depends on no grammar, and is drawn
beforehand. What is left for each learner is one look-up, from its teacher's grammar to its own.
Where lessons are wanted, they are drawn afterwards, given those two grammars.
"""

from bisect import bisect
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from iterlearn.agents import counts
from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.agents.lesson_table import is_deterministic, learn_for_reuse
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.logbook import Logbook
from iterlearn.models.simulation import Simulation
from iterlearn.models.spec import Spec
from iterlearn.models.streams import Stream, generator
from iterlearn.models.transmission import Lessons, Sources
from iterlearn.models.voice import Fields, take

_MOST_LEARNERS = 5_000_000  # in a replicate
_MOST_CELLS = 300_000  # grammars × lessons
_MEASURED_AT_ONCE = 2**16  # learners


class _History(NamedTuple):
    """Learners are numbered, founders first. All but `holder` are by learner after those."""

    holder: Array  # by generation and seat
    seat: Array
    age: Array  # of its teacher, who sat in `source`
    source: Array


class LookupEngine:
    def refusal(self, spec: Spec) -> str | None:
        now, language = spec.opening, spec.language.offers(Tabled)
        if not language or language.overrides or not now.teaching.voice.holds_grammar:
            return "it needs a table whose speakers keep their grammar"
        if spec.features != {"one teacher"}:
            return "it needs one teacher a lesson, with no preference, `stop` or later phase"
        if not spec.steady or spec.dated or np.ptp(spec.items[1:]):
            return "it needs generations that are all alike"
        if not all(is_deterministic(language, each) for each in now.types):
            return "it needs rules that depend on the counts alone"
        lessons = sum(counts.how_many(now.length(x), language.sentence_count) for x in now.types)
        if max(lessons, language.size) * language.size > _MOST_CELLS:
            return "there are too many different lessons or grammars to list"
        return "a replicate is too long" if spec.seats * spec.generations > _MOST_LEARNERS else None

    def block_size(self, spec: Spec) -> int:
        return max(_MOST_LEARNERS // (spec.generations * max(spec.seats, spec.width)), 1)

    def run(self, spec: Spec, logbook: Logbook, recorded: int) -> Iterator[Simulation]:
        table = _Table(spec)
        for replicate in logbook.replicates:
            own, rng = (
                range(replicate, replicate + 1),
                generator(spec.seed, Stream.BLOCK, replicate),
            )
            simulation = Simulation(spec, own, rng, logbook, ["posterior"])
            simulation.resumable = False  # it takes seconds
            simulation.measure()
            yield simulation
            with_lessons = replicate < recorded or not spec.measured.isdisjoint(table.rows)
            history, learners = _live(spec, table, simulation.state.fields, rng, with_lessons)
            if replicate < recorded:
                yield from _replay(simulation, table, history, learners)
                continue
            step = max(_MEASURED_AT_ONCE // spec.seats, 1)
            for start in range(1, spec.generations + 1, step):
                generations = range(start, min(start + step, spec.generations + 1))
                holders = history.holder[start : generations.stop].ravel()
                logbook.note_many(
                    own,
                    generations,
                    table.fields(spec.measured, simulation.state.fields, learners, holders),
                )
            simulation.state.generation, simulation.finished = spec.generations, True
            simulation.taught = len(history.seat)
            yield simulation


class _Table:
    """A row for each type and lesson. Running sums of chances are lists, for `bisect`."""

    def __init__(self, spec: Spec) -> None:
        now = spec.opening
        language = now.language.offering(Tabled)
        self.sums: list[list[list[float]]] = []  # by type, teacher's grammar and pupil's
        self._steps: list[tuple[Array, Array]] = []  # by type: to a lesson, and from it
        parts: list[Fields] = []
        for each in now.types:
            lessons = counts.lessons(now.length(each), language.sentence_count)[0]
            chances = counts.chances(language.spoken_table, now.length(each))
            lessons, chances = lessons[chances.any(axis=0)], chances[:, chances.any(axis=0)]
            posterior, choice = learn_for_reuse(language, each, lessons, 1)
            failed = language.unexplained(each.prior, lessons, posterior)
            parts.append(
                {"lesson": lessons, "posterior": np.asarray(posterior), "unexplained": failed}
            )
            self.sums.append(_sums(chances @ np.asarray(choice)).tolist())
            self._steps.append((chances, np.asarray(choice).T))
        self.starts = np.cumsum([0, *(len(part["lesson"]) for part in parts)])
        self.rows = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

    def lessons(self, types: Array, taught: Array, chosen: Array, uniform: Array) -> Array:
        """Each learner's row, given the grammars that it was `taught` and has `chosen`."""
        rows, size = self.starts[types], len(self.sums[0])
        cases = (types.astype(int) * size + taught) * size + chosen
        order = cases.argsort(kind="stable")
        for alike in np.split(order, np.unique(cases[order], return_index=True)[1])[1:]:
            one = alike[0]
            hearing, choosing = self._steps[types[one]]
            sums = _sums(hearing[taught[one]] * choosing[chosen[one]])
            rows[alike] += sums.searchsorted(uniform[alike], "right")
        return rows

    def fields(
        self, names: frozenset[str], founders: Fields, learners: Fields, holders: Array
    ) -> Fields:
        """Of these learners, by their numbers."""
        found, seats = {}, len(founders["grammar"])
        for name in names:
            if name in learners:
                found[name] = learners[name].take(holders)
                continue
            found[name] = self.rows[name].take(learners["row"].take(holders), axis=0)
            found[name][holders < seats] = founders[name][holders[holders < seats]]
        return found


def _sums(chances: Array) -> Array:
    sums = chances.cumsum(axis=-1)
    return np.asarray(sums / sums[..., -1:])


def _live(
    spec: Spec, table: _Table, founders: Fields, rng: Rng, with_lessons: bool
) -> tuple[_History, Fields]:
    """One replicate, with each learner's grammar, type, generation and row of the table."""
    now, seats = spec.opening, spec.seats
    new = np.ones((spec.generations + 1, seats), dtype=bool)
    if now.turnover < 1:
        new[1:] = rng.random((spec.generations, seats)) < now.turnover
    holder = np.maximum.accumulate(new * (new.cumsum().reshape(new.shape) - 1))
    born, seat = np.divmod(np.flatnonzero(new)[seats:], seats)
    ages = np.minimum(born, now.teachers.depth) if now.teachers.depth > 1 else 1
    age, source = now.teachers.draw(seat, ages, rng) if len(seat) else (seat, seat)
    types = now.seating.draw(seat, rng)

    held: list[int] = founders["grammar"].tolist()
    teachers, uniform = holder[born - 1 - age, source], rng.random(len(seat))
    sums, hold = table.sums, held.append
    # Memory views hand out plain numbers one by one, where lists of them would all be made first.
    draws = [np.ascontiguousarray(x).data for x in (teachers, types, uniform)]
    for teacher, own, x in zip(*draws, strict=True):
        hold(bisect(sums[own][held[teacher]], x))

    grammar, rows = np.fromiter(held, int, len(held)), table.starts[types]
    if with_lessons:
        rows = table.lessons(types, grammar[teachers], grammar[seats:], rng.random(len(seat)))
    learners = {
        "grammar": grammar,
        "type": np.append(founders["type"], types),
        "born": np.append(founders["born"], born),
        "row": np.append(np.zeros(seats, dtype=int), rows),
    }
    return _History(holder, seat, age, source), learners


def _replay(
    simulation: Simulation, table: _Table, history: _History, learners: Fields
) -> Iterator[Simulation]:
    """The same replicate a generation at a time, for the record."""
    state, seats = simulation.state, simulation.spec.seats
    starts = learners["born"].searchsorted(np.arange(simulation.spec.generations + 2))
    while not simulation.finished:
        simulation.begin()
        numbers = np.arange(*starts[state.generation : state.generation + 2])
        own, later = take(learners, numbers), numbers - seats
        rows, listed = history.seat[later], take(table.rows, own["row"])
        state.newcomers = rows
        state.fill(rows, **own, **listed)
        place = state.past.place(history.age[later], history.source[later])
        state.lessons = [
            Lessons(rows, listed["lesson"], Sources(rows, place, listed["lesson"].sum(axis=1)))
        ]
        simulation.measure()
        yield simulation
