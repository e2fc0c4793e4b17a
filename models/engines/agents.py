"""The Mesa engine: a `Population` for each replicate in turn."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from iterlearn.agents.lesson_table import LessonTables, lessons_repeat
from iterlearn.base import limits
from iterlearn.models.logbook import Logbook
from iterlearn.models.simulation import Simulation, pace
from iterlearn.models.spec import Spec

if TYPE_CHECKING:
    from iterlearn.agents.learner import Learner

_BLOCK_LESSONS = 100_000  # about as much work as a kill should cost
_CURE = 'Use engine = "array".'


def too_many_agents(seats: float) -> str | None:
    return limits.excess(seats, limits.AGENTS, "agents", _CURE)


@dataclass(frozen=True)
class MesaEngine:
    learner: "type[Learner] | None" = None

    def refusal(self, spec: Spec) -> str | None:
        effort = spec.language.effort
        held = spec.seats * (effort(1, False) + effort(spec.longest, False))
        crowded = limits.excess(held, limits.STATE_CELLS, "numbers in agents", _CURE)
        return too_many_agents(spec.seats) or crowded

    def block_size(self, spec: Spec) -> int:
        return max(_BLOCK_LESSONS // ((spec.seats + 10) * (spec.generations + 3)), 1)

    def run(self, spec: Spec, logbook: Logbook, recorded: int) -> Iterator[Simulation]:
        from iterlearn.agents.learner import Learner  # Mesa takes a second to import
        from iterlearn.models.population import Population

        plain = self.learner is None and lessons_repeat(spec.language, spec.longest)
        tables = LessonTables() if plain else None
        for replicate in logbook.replicates:
            model = Population(logbook, replicate, self.learner or Learner)
            model.store.tables = tables
            simulation, every = model.simulation, pace(spec.seats, replicate < recorded)
            # Mesa's clock costs as much as a lesson, and only a user's agents could read it.
            step = model.step if self.learner else partial(Population.step, model)
            try:
                simulation.resumable = not (self.learner or (spec.converses and spec.overlaps))
                yield simulation
                if simulation.state.generation:  # it was moved on to where it was saved
                    model.reseat()
                while not simulation.finished:
                    step()
                    if simulation.finished or not simulation.state.generation % every:
                        yield simulation
            finally:
                model.release()
