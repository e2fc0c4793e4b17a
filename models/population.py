"""The Mesa model: one replicate, with an explicit agent in every seat."""

from typing import TYPE_CHECKING, cast

import mesa
import networkx as nx
import numpy as np

from iterlearn.agents.learner import Learner, Teacher
from iterlearn.agents.store import Store, shadowed
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.base.reading import announce
from iterlearn.models import wiring
from iterlearn.models.engines.recording import store_priors
from iterlearn.models.logbook import Logbook
from iterlearn.models.phases.converse import Converse
from iterlearn.models.phases.replace import replace
from iterlearn.models.schools import remarks_on, school_for
from iterlearn.models.schools.talkers import AsAgents
from iterlearn.models.simulation import Simulation
from iterlearn.models.streams import Stream, seeds
from iterlearn.networks.network import Network

if TYPE_CHECKING:
    from iterlearn.scenario.data import ScenarioLike

_PLACEHOLDER = np.random.default_rng(0)


class Population(mesa.Model):  # type: ignore[misc]
    """A scenario as a Mesa model. It draws what that replicate of `iterlearn.run` draws.

    Between steps you may read and change the agents, and the arrows of `graph`.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        replicate: Which of the scenario's replicates this is.
        learner: The class of its agents: `Learner`, or a subclass.

    Attributes:
        learners: The agents, in the order of their seats.
        language: As the present generation hears it.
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
        scenario: "ScenarioLike | Logbook",
        replicate: int = 0,
        learner: type[Learner] = Learner,
    ) -> None:
        own = range(replicate, replicate + 1)
        if isinstance(scenario, Logbook):  # from the engine, whose replicates share one
            logbook = scenario
        else:
            from iterlearn.scenario.build import for_agents  # the one import that points up

            logbook = Logbook(for_agents(scenario), own)
        # Mesa's versions disagree on how to seed, so it gets a placeholder and then our streams.
        super().__init__(rng=_PLACEHOLDER)
        self._seeds = seeds(logbook.spec.seed, Stream.REPLICATE, replicate)
        self.reset_rng()
        self._random_seed = self.rng.bit_generator.state["state"]["state"]
        self.reset_randomizer()
        self._mesa_step, self.step, self._failed = self.step, self._guarded_step, False  # type: ignore[method-assign]

        kept = ("posterior", "choice")
        self.simulation = Simulation(
            logbook.spec.of_replicate(replicate), own, self.rng, logbook, kept
        )
        self.language = self.simulation.now.language
        self.store = Store(self.simulation.state.fields, self.language)
        self._network = self.simulation.now.network
        self._graph: nx.Graph | None = None
        self.school = school_for(learner, self.simulation, self)

        self._shadowed = shadowed(cast(type, learner))
        self.learners = self._seat(learner)
        self._seated = tuple(self.learners)  # in case a user shuffles the list
        self._conversation = None
        if logbook.spec.converses:
            self._conversation = Converse(AsAgents(self._seated, self.school, self._settle))
        self._welcome(self.simulation.state.everyone)
        self.measure()
        if not isinstance(scenario, Logbook):
            announce(remarks_on(learner))

    def step(self) -> None:
        """One generation."""
        self.begin()
        self.replace()
        self.teach()
        self.converse()
        self.adapt()
        self.measure()

    def begin(self) -> None:
        """Take in any edits, and make elders of those who hold the seats."""
        simulation = self.simulation
        if self.store.loans or self._shadowed:
            self._settle()
        if self._graph is not None:
            self._follow_graph(self._graph)
        self.school.remember(self._seated)
        simulation.begin()
        self.language = simulation.now.language
        if simulation.now.network is not self._network:
            self._change_graph(simulation.now.network)

    def replace(self) -> None:
        """New learners `arrive` in some or all of the seats."""
        replace(self.simulation.state, self.simulation.spec, self.rng)
        self._welcome(self.simulation.state.newcomers)

    def teach(self) -> None:
        """Every learner takes its `step`, in which a newcomer hears its lesson and learns."""
        self.school.open()
        for learner in self.learners:
            learner.step()
        self.school.close(self._seated)

    def converse(self) -> None:
        """In each round, everyone hears an item from a partner, and will `learn` again."""
        if self._conversation:
            self._conversation(self.simulation.state, self.simulation.spec, self.rng)

    def adapt(self) -> None:
        """The scenario's later phases, such as shocks and alignment."""
        simulation = self.simulation
        for phase in simulation.spec.phases:
            self._settle()
            phase(simulation.state, simulation.spec, self.rng)
            self.store.hand_out(self._seated, self._shadowed)

    def measure(self) -> None:
        """Enter the generation in the logbook."""
        if self.store.loans or self._shadowed:
            self._settle()
        if type(self._seated[0]) is not Learner:
            # Reading through `vars` runs no property of the user's, which might draw numbers.
            store_priors(self.simulation, [vars(each).get("prior") for each in self._seated])
        self.simulation.measure()
        self._measured = self.simulation.state.generation
        self.running = not self.simulation.finished

    @property
    def generation(self) -> int:
        """0 for the founders, and then the number of steps taken."""
        return self.simulation.state.generation

    @property
    def measures(self) -> dict[str, float]:
        """The measures of the last whole generation, under their names in `summary.csv`."""
        logbook = self.simulation.logbook
        names, values = logbook.read()
        row = logbook.replicates.index(self.simulation.replicates[0])
        return dict(zip(names, values[row, self._measured].tolist(), strict=True))

    @property
    def graph(self) -> nx.Graph:
        """A NetworkX DiGraph of the seats, with weighted arrows from teacher to learner.

        An edit to its arrows holds from the next step, and so does assigning another graph.
        """
        if self._graph is None:
            self._graph = self._network.to_graph()
        return self._graph

    @graph.setter
    def graph(self, graph: nx.Graph) -> None:
        self._graph = graph

    def teachers_of(self, seat: str) -> list[Teacher]:
        """Whom the holder of a `seat` heard."""
        return self._seated[self.row_of(seat)].teachers

    def row_of(self, seat: str) -> int:
        """The place of a `seat` in the network."""
        return self._network.seat(seat)

    def reseat(self) -> None:
        """Have every agent `arrive` as the state says that its seat's holder did."""
        fields, spec = self.store.fields, self.simulation.spec
        holders = zip(fields["born"].tolist(), fields["type"].tolist(), strict=True)
        for learner, (born, index) in zip(self._seated, holders, strict=True):
            learner.arrive(spec.at(born).types[index], born)

    def release(self) -> None:
        """Let the model be freed. Mesa 3.3 keeps every model in a table of agent ids."""
        getattr(mesa.Agent, "_ids", {}).pop(self, None)

    def reset_rng(self, rng: np.random.Generator | int | None = None) -> None:
        """Start `self.rng` again: from the seed and the replicate, or else from `rng`."""
        self.rng = np.random.default_rng(self._seeds if rng is None else rng)

    def reset_randomizer(self, seed: int | None = None) -> None:
        """Start `self.random` again: from the seed and the replicate, or else from `seed`."""
        self.random.seed(self._random_seed if seed is None else seed)

    def _guarded_step(self) -> None:
        # After an exception, Mesa 3.5 would let every later step do nothing, in silence.
        if self._failed:
            raise InputError("an earlier step of this model failed halfway. Make a new model.")
        if self.simulation.finished:
            raise self.simulation.ended()
        self._failed = True
        self._mesa_step()
        self._failed = False

    def _seat(self, learner: type[Learner]) -> list[Learner]:
        if learner is Learner:
            return [Learner(self, label) for label in self._network.labels]
        founders = self.store.copy().fields
        learners = [learner(self, label) for label in self._network.labels]
        # What a constructor gave as a placeholder makes way for the founders' own.
        self.store.loans.clear()
        for name, values in founders.items():
            self.store.fields[name][:] = values
        for each in learners:
            each._unstored = {k: x for k, x in each._unstored.items() if k not in founders}
        self.store.hand_out(learners, self._shadowed)
        return learners

    def _settle(self) -> None:
        self.store.settle()
        self.store.collect(self._seated, self._shadowed)

    def _follow_graph(self, graph: nx.Graph) -> None:
        network = wiring.read_back(graph, self._network)
        if network is not self._network:
            self.simulation.spec = self.simulation.spec.rewired(network, self.generation)
            self._network = network

    def _change_graph(self, network: Network) -> None:
        """The scenario's own change replaces any edits, in the graph that a user may hold."""
        self._network = network
        if self._graph is not None and self._graph.is_directed():
            self._graph.clear()
            self._graph.update(network.to_graph())
        else:
            self._graph = None

    def _welcome(self, rows: Array) -> None:
        types, generation = self.simulation.now.types, self.simulation.state.generation
        drawn = self.store.fields["type"].tolist()
        for row in rows.tolist():
            self._seated[row].arrive(types[drawn[row]], generation)
