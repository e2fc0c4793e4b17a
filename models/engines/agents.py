"""The Mesa engine: a `Population` for each replicate in turn."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from iterlearn.agents import counts
from iterlearn.agents.languages.capabilities import Counted
from iterlearn.agents.store import Known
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

        known: Known | None = {} if self.learner is None and _repeats(spec) else None
        for replicate in logbook.replicates:
            model = Population(logbook, replicate, self.learner or Learner)
            model.store.known = known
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


def _repeats(spec: Spec) -> bool:
    """Whether lessons are so few that they repeat, and the same one always leaves the same."""
    language, types = spec.language.offers(Counted), (x for _, now in spec.eras for x in now.types)
    if not language or language.overrides or spec.dated or spec.converses:
        return False
    few = counts.how_many(spec.longest, len(language.sentence_names)) <= 20_000
    return few and not any(each.rule.online for each in types)
