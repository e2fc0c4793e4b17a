"""The Mesa engine: a `Population` for each replicate in turn."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from iterlearn.base import limits
from iterlearn.models.simulation import Simulation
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
        held = spec.seats * (effort(1, False) + effort(int(spec.items.max()), False))
        crowded = limits.excess(held, limits.STATE_CELLS, "numbers in agents", _CURE)
        return too_many_agents(spec.seats) or crowded

    def block_size(self, spec: Spec) -> int:
        return max(_BLOCK_LESSONS // ((spec.seats + 10) * (spec.generations + 3)), 1)

    def run(self, spec: Spec, replicates: range, recorded: bool) -> Iterator[Simulation]:
        from iterlearn.agents.learner import Learner  # Mesa takes a second to import
        from iterlearn.models.population import Population

        for replicate in replicates:
            model = Population(spec, replicate, self.learner or Learner)
            try:
                yield model.simulation
                while not model.simulation.finished:
                    model.step()
                    yield model.simulation
            finally:
                model.release()
