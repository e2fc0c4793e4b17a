"""The Mesa engine, which steps a Mesa model for each replicate in turn."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from iterlearn.agents.lesson_table import LessonTables, lessons_repeat
from iterlearn.base import limits
from iterlearn.models.engines.base import generations_between_reports
from iterlearn.models.measures.collector import MeasureCollector
from iterlearn.models.simulation import Simulation, advance
from iterlearn.models.spec import Spec

if TYPE_CHECKING:
    from iterlearn.agents.learner import Learner
    from iterlearn.models.population import AgentModel

_BLOCK_LESSONS = 100_000  # about as much work as should be lost if the process is killed
_CURE = 'Use engine = "array".'


def too_many_agents(seats: float) -> str | None:
    """Return the message for a population that is too large for Mesa, or None if it fits."""
    return limits.excess(seats, limits.AGENTS, "agents", _CURE)


@dataclass(frozen=True)
class MesaEngine:
    """Runs agents of the class `learner` in a model of the class `model`, or else plain ones."""

    learner: "type[Learner] | None" = None
    model: "type[AgentModel] | None" = None

    def refusal(self, spec: Spec) -> str | None:
        effort = spec.language.effort
        numbers = spec.seats * (effort(1, False) + effort(spec.longest, False))
        too_large = limits.excess(numbers, limits.STATE_CELLS, "numbers in agents", _CURE)
        return too_many_agents(spec.seats) or too_large

    def block_size(self, spec: Spec) -> int:
        return max(_BLOCK_LESSONS // ((spec.seats + 10) * (spec.generations + 3)), 1)

    def run(self, spec: Spec, collector: MeasureCollector, recorded: int) -> Iterator[Simulation]:
        from iterlearn.agents.learner import Learner  # Mesa takes a second to import
        from iterlearn.models.population import AgentModel

        named = spec.at(0).agent
        learner = named.agent_class if named else self.learner
        plain = learner is None
        tables = LessonTables() if plain and lessons_repeat(spec.language, spec.longest) else None
        for replicate in collector.replicates:
            model = (self.model or AgentModel)(collector, replicate, learner or Learner)
            model.lesson_service.columns.lesson_tables = tables
            simulation = model.simulation
            every = generations_between_reports(spec.seats, replicate < recorded)
            # Mesa's own clock costs as much as a lesson, and only a user's agents could read it.
            step = partial(advance, simulation) if plain else model.step
            try:
                yield simulation
                while not simulation.finished:
                    step()
                    if simulation.finished or not simulation.state.generation % every:
                        yield simulation
            finally:
                model.release()
