"""`iterlearn.models.Population`: the Mesa model, made from a scenario as users write it."""

import inspect
import traceback
from functools import partial

import mesa
import numpy as np

from iterlearn.agents.agent_kinds import agent_class
from iterlearn.agents.learner import Learner
from iterlearn.base import limits
from iterlearn.base.arrays import Rng
from iterlearn.base.errors import at
from iterlearn.base.reading import announce
from iterlearn.models.learners.agents import notices_about
from iterlearn.models.measures.collector import MeasureCollector
from iterlearn.models.population import AgentModel
from iterlearn.scenario.build import for_agents
from iterlearn.scenario.data import ScenarioLike, as_scenario, naming_agent


class Population(AgentModel):
    """One replicate of a scenario as a Mesa model, which you can step by hand.

    It has the same history as that replicate of `iterlearn.run` on the Mesa engine.

    Between steps you may read and change the agents, and the arrows of `graph`.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        replicate: Which of the scenario's replicates this is.
        learner: The class of its agents: `Learner`, or a subclass. By default it is the
            scenario's `agent`, if it names one.
        rng: A seed to use in place of the scenario's, or a NumPy generator to draw one from.

    Attributes:
        learners: The agents, in the order of their seats.
        language: The language as the present generation hears it.
        running: Whether there is another generation to go.

    Example:
        >>> model = iterlearn.models.Population("chain")
        >>> while model.running:
        ...     model.step()
        >>> model.generation, model.measures["total_items"]
        (25, 75.0)
    """

    _own_collector: mesa.DataCollector | None = None  # only `mesa.batch_run` needs one

    def __init__(
        self,
        scenario: ScenarioLike | MeasureCollector,
        replicate: int = 0,
        learner: type[Learner] = Learner,
        rng: int | np.random.SeedSequence | Rng | None = None,
    ) -> None:
        if isinstance(scenario, MeasureCollector):  # from the engine, whose replicates share one
            super().__init__(scenario, replicate, learner)
            return
        given = naming_agent(as_scenario(scenario), learner)
        iteration = _iteration_of_batch_run(type(self))
        if rng is not None:
            if not isinstance(rng, int | np.integer):
                rng = int(np.random.default_rng(rng).integers(2**63))
            given = given.set({"seed": rng})
        elif iteration:
            replicate += iteration * limits.REPLICATES  # past any replicate that could be asked for
        spec = for_agents(given)
        if setting := spec.at(0).agent:
            with at("agent"):
                learner = agent_class(setting, learner)
        collector = MeasureCollector(spec, range(replicate, replicate + 1))
        super().__init__(collector, replicate, learner)
        announce(notices_about(learner))
        if iteration is not None:
            reporters = {name: partial(_measure_of, name) for name in self.measures}
            self._own_collector = mesa.DataCollector({"generation": "generation", **reporters})
            if not hasattr(self, "datacollector"):  # a subclass may bring its own
                self.datacollector = self._own_collector
            if not self.running:
                self._own_collector.collect(self)

    def measure(self) -> None:
        """Take this generation's measures."""
        super().measure()
        # The founders are left out, or else Mesa 3.3 would drop the last generation.
        if self._own_collector is not None:
            self._own_collector.collect(self)


def _measure_of(name: str, model: Population) -> float:
    return model.measures[name]


def _iteration_of_batch_run(model_class: type[Population]) -> int | None:
    """Return the iteration for which `mesa.batch_run` is making this class, or None if it is not.

    Mesa hands every iteration the same arguments, and a seeded scenario would give them all the
    same history. Only the caller's own variables tell them apart.
    """
    for frame, _ in traceback.walk_stack(inspect.currentframe()):
        is_mesa = frame.f_globals.get("__name__") == "mesa.batchrunner"
        if is_mesa and frame.f_locals.get("model_cls") is model_class:
            return int(frame.f_locals.get("iteration", 0))
    return None
