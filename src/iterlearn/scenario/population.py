"""`iterlearn.models.Population`: the Mesa model, made from a scenario as users write it."""

from iterlearn.agents.agent_kinds import agent_class
from iterlearn.agents.learner import Learner
from iterlearn.base.errors import at
from iterlearn.base.reading import announce
from iterlearn.models.learners.agents import notices_about
from iterlearn.models.measures.collector import MeasureCollector
from iterlearn.models.population import AgentModel
from iterlearn.scenario.build import for_agents
from iterlearn.scenario.data import ScenarioLike, as_scenario, naming_agent


class Population(AgentModel):
    """A scenario as a Mesa model. It draws what that replicate of `iterlearn.run` draws.

    Between steps you may read and change the agents, and the arrows of `graph`.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        replicate: Which of the scenario's replicates this is.
        learner: The class of its agents: `Learner`, or a subclass. By default it is the
            scenario's `agent`, if it names one.

    Attributes:
        learners: The agents, in the order of their seats.
        language: The language as the present generation hears it.
        running: Whether there is another generation to go.

    Example:
        >>> model = Population("chain")
        >>> while model.running:
        ...     model.step()
        >>> model.generation, model.measures["total_items"]
        (25, 75.0)
    """

    def __init__(
        self,
        scenario: ScenarioLike | MeasureCollector,
        replicate: int = 0,
        learner: type[Learner] = Learner,
    ) -> None:
        if isinstance(scenario, MeasureCollector):  # from the engine, whose replicates share one
            super().__init__(scenario, replicate, learner)
            return
        spec = for_agents(naming_agent(as_scenario(scenario), learner))
        if setting := spec.at(0).agent:
            with at("agent"):
                learner = agent_class(setting, learner)
        collector = MeasureCollector(spec, range(replicate, replicate + 1))
        super().__init__(collector, replicate, learner)
        announce(notices_about(learner))
