"""The array engine's learners, who are only rows of the state and learn many at a time."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.optional import extended
from iterlearn.agents.lesson_table import LessonTables
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng, span
from iterlearn.models.conditions import Conditions
from iterlearn.models.history import Lessons
from iterlearn.models.learners.base import Learners, chunk_size
from iterlearn.models.learners.outcomes import Outcomes, outcomes_by_type
from iterlearn.models.priors import unpack_prior

if TYPE_CHECKING:
    from iterlearn.models.simulation import Simulation


class ArrayLearners(Learners):
    """Teaches the newcomers in chunks of rows.

    Each chunk has a random generator of its own, so the number of threads changes no result.
    """

    def __init__(
        self,
        simulation: "Simulation",
        rng: Rng,
        compiled: bool = False,
        map_chunks: Callable[..., Iterable[list[Lessons]]] = map,
    ) -> None:
        """`compiled` asks for the language's kernels. `map_chunks` may be a thread pool's `map`."""
        super().__init__(simulation)
        size = chunk_size(simulation.spec)
        self._later_chunks = range(size, len(simulation.state.all_rows), size)  # their first rows
        self._generators = rng.spawn(len(self._later_chunks) + 1)
        self._compiled, self._map = compiled, map_chunks if self._later_chunks else map
        self._tables = LessonTables()
        self._outcomes: list[Outcomes] | None = None
        self._outcomes_are_for: tuple[Conditions, int] | None = None

    @property
    def generators(self) -> list[Rng]:
        return self._generators

    @property
    def language(self) -> Language:
        language = self.simulation.now.language
        return language.compiled() if self._compiled else language

    def teach(self) -> None:
        simulation, newcomers = self.simulation, self.simulation.state.newcomers
        self._update_outcomes()
        chunks = [newcomers]
        if self._later_chunks:
            chunks = np.split(newcomers, newcomers.searchsorted(self._later_chunks))
        taught = [x for chunk in self._map(self._teach, chunks, self._generators) for x in chunk]
        if simulation.lessons is not None:
            simulation.lessons += taught
        if "lesson" in simulation.needed_columns:
            self._store_lessons(taught)

    def _teach(self, chunk: Array, rng: Rng) -> list[Lessons]:
        """Teach one chunk of newcomers, and return their lessons if the simulation keeps them."""
        simulation, kept = self.simulation, []
        now, state = simulation.now, simulation.state
        if self._outcomes:
            return self._teach_by_outcomes(self._outcomes, chunk, rng)
        for rows, items in now.by_length(chunk, state.columns["type"]) if len(chunk) else ():
            lessons = simulation.source.draw(rows, items, rng)
            self._learn(now.types, state.generation, lessons, rng)
            if simulation.lessons is not None:
                kept.append(lessons)
        return kept

    def _update_outcomes(self) -> None:
        """List the outcomes of this generation's lessons in a large run, if they have changed."""
        now, state = self.simulation.now, self.simulation.state
        if not self._compiled or "prior" in state.columns:  # a list holds for one prior only
            self._outcomes = None
            return
        varies = any(learner_type.reads_generation for learner_type in now.types)
        wanted = now, state.generation if varies else 0
        if wanted != self._outcomes_are_for:
            self._outcomes = outcomes_by_type(now, state.generation, len(state.all_rows))
            self._outcomes_are_for = wanted

    def _teach_by_outcomes(self, by_type: list[Outcomes], chunk: Array, rng: Rng) -> list[Lessons]:
        """Do as `_teach` does, but draw each learner's lesson and grammar together from a list."""
        simulation, kept = self.simulation, []
        now, state = simulation.now, simulation.state
        wanted = state.columns.keys() & {"posterior", "choice", "unexplained"}
        with_lessons = bool(wanted) or simulation.lessons is not None
        for learner_type, members in self._alike(now.types, chunk) if len(chunk) else ():
            rows, outcomes = chunk[members], by_type[learner_type.index]
            parts = simulation.source.draw_teachers(rows, now.length(learner_type), rng)
            taught = simulation.history.columns["grammar"].take(parts.elder)
            grammars, lessons = outcomes.draw(taught, rng, with_lessons)
            learned = {name: outcomes.columns[name].take(lessons, axis=0) for name in wanted}
            state.fill(span(rows), grammar=grammars, **learned)
            if simulation.lessons is not None:
                kept.append(Lessons(rows, outcomes.columns["lesson"].take(lessons, axis=0), parts))
        return kept

    def _store_lessons(self, taught: list[Lessons]) -> None:
        """Put what the newcomers heard in the column `lesson`, so that they can add to it later."""
        state = self.simulation.state
        for rows, heard, *_ in taught:
            if "lesson" not in state.columns:
                shape = (len(state.all_rows), *heard.shape[1:])
                state.columns["lesson"] = np.empty(shape, np.result_type(heard.dtype, float))
            state.columns["lesson"][rows] = heard

    def have_had_a_lesson(self) -> Array:
        return np.asarray(self.simulation.state.columns["born"] > 0)

    def hear_more(self, rows: Array, items: Array) -> None:
        spec, state = self.simulation.spec, self.simulation.state
        lesson, born = state.columns["lesson"], state.columns["born"][rows]
        lesson[rows] = extended(self.language, lesson[rows], items, self.rng)
        # Those who stayed on still learn by the rule and policy of their own generation.
        if not spec.overlaps or (len(spec.eras) == 1 and not spec.time_dependent):
            cohorts = [(rows, state.generation)]
        else:
            cohorts = [(rows[born == t], t) for t in np.unique(born).tolist()]
        for cohort, generation in cohorts:
            so_far = Lessons(cohort, lesson[cohort], None)
            self._learn(spec.at(generation).types, generation, so_far, self.rng)

    def _learn(self, types: tuple[LearnerType, ...], born: int, taught: Lessons, rng: Rng) -> None:
        """Turn what some learners were `taught` into their posteriors, choices and grammars."""
        rows, heard = taught.rows, taught.heard
        state, language = self.simulation.state, self.simulation.source.language
        for learner_type, members in self._alike(types, rows):
            lessons = heard[members]
            # Looking up costs more than a vectorised rule and policy do, so only slow ones gain.
            slow = learner_type.rule.slowness > 1 or learner_type.policy.slowness > 1
            if slow and (table := self._tables.of(language, learner_type, born)):
                posterior, choice, traits = table.look_up_many(lessons)
            else:
                carried = {name: state.columns[name][rows[members]] for name in state.trait_names}
                parts = taught.by_teacher
                if parts is not None:
                    parts = [parts[position] for position in np.arange(len(rows))[members]]
                posterior, choice = learner_type.learn(language, lessons, born, rng, carried, parts)
                traits = language.learned_traits(lessons)
            learned = {"posterior": posterior, "choice": choice, **traits}
            if "unexplained" in state.columns:
                failed = language.unexplained(learner_type.prior, lessons, posterior)
                learned["unexplained"] = failed
            state.fill(span(rows[members]), grammar=language.draw(choice, rng), **learned)

    def _alike(
        self, types: tuple[LearnerType, ...], rows: Array
    ) -> Iterator[tuple[LearnerType, Array | slice]]:
        """Yield the positions among `rows` of the learners who can learn in one call.

        They share a type, and also a prior unless that type can take one for each learner.
        """
        columns = self.simulation.state.columns
        if len(types) == 1 and "prior" not in columns:
            yield types[0], slice(None)
            return
        for learner_type in types:
            members = np.flatnonzero(columns["type"][rows] == learner_type.index)
            if not len(members):
                continue
            priors = columns["prior"].take(rows[members], axis=0) if "prior" in columns else None
            if priors is None or (priors == np.asarray(learner_type.prior)).all():
                yield learner_type, members
                continue
            if learner_type.takes_a_prior_each(self.language):
                yield replace(learner_type, prior=priors), members
                continue
            distinct, which, sizes = np.unique(priors, False, True, True, axis=0)
            groups = np.split(members[which.ravel().argsort(kind="stable")], sizes.cumsum()[:-1])
            for packed, group in zip(distinct, groups, strict=True):
                yield replace(learner_type, prior=unpack_prior(packed, learner_type.prior)), group
