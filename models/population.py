"""The Mesa model: one replicate, with an explicit agent in every seat."""

import mesa
import networkx as nx
import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.learner import Learner, Teacher
from iterlearn.base.errors import InputError, at
from iterlearn.models.learners.agents import AgentLearners
from iterlearn.models.measures.collector import MeasureCollector
from iterlearn.models.simulation import Simulation, advance
from iterlearn.models.streams import Stream, seeds

_PLACEHOLDER = np.random.default_rng(0)


class AgentModel(mesa.Model):  # type: ignore[misc]
    """A Mesa model whose steps are those of a `Simulation` with agents as its learners.

    Users make it from a scenario, through its subclass `Population` in `scenario/population.py`.
    """

    def __init__(self, collector: MeasureCollector, replicate: int, learner: type[Learner]) -> None:
        """Seat agents of the class `learner` for one of the collector's replicates."""
        spec = collector.spec
        # Mesa's versions disagree on how to seed, so it gets a placeholder and then our streams.
        super().__init__(rng=_PLACEHOLDER)
        self._seeds = seeds(spec.seed, Stream.REPLICATE, replicate)
        self.reset_rng()
        self._random_seed = self.rng.bit_generator.state["state"]["state"]
        self.reset_randomizer()
        # Mesa has wrapped `step` to keep its clock, and `_guarded_step` wraps that in turn.
        self._mesa_step, self._failed = self.step, False
        self.step = self._guarded_step  # type: ignore[method-assign]

        self.simulation = Simulation(
            spec.of_replicate(replicate),
            range(replicate, replicate + 1),
            self.rng,
            collector,
            extra_columns=("posterior", "choice"),
        )
        self.lesson_service = AgentLearners(self.simulation, self, learner)
        self.lesson_service.make_agents()
        self.learners = list(self.lesson_service.agents)
        self.simulation.start(self.lesson_service)
        self.measure()

    def step(self) -> None:
        """Run one generation: replace learners, teach them, apply the mechanisms and measure."""
        advance(self)

    def begin(self) -> None:
        """Take in any edits, and make elders of those who hold the seats."""
        if self.simulation.graph.is_handed_out:
            with at("model.graph"):
                self.simulation.graph.read_edits()
        self.simulation.begin()

    def replace(self) -> None:
        """Have new learners `arrive` in some or all of the seats."""
        self.simulation.replace()

    def teach(self) -> None:
        """Have every learner take its `step`, in which a newcomer hears its lesson and learns."""
        self.simulation.teach()

    def converse(self) -> None:
        """Do nothing. A subclass may act here, after the lessons and before the mechanisms."""

    def adapt(self) -> None:
        """Let the mechanisms, such as conversation and shocks, act on the adults."""
        self.converse()
        self.simulation.adapt()

    def measure(self) -> None:
        """Take this generation's measures."""
        self.simulation.measure()
        self._measured = self.simulation.state.generation
        self.running = not self.simulation.finished

    @property
    def language(self) -> Language:
        """The language as the present generation hears it."""
        return self.simulation.now.language

    @property
    def generation(self) -> int:
        """0 for the founders, and then the number of steps taken."""
        return self.simulation.state.generation

    @property
    def measures(self) -> dict[str, float]:
        """The measures of the last whole generation, under their names in `summary.csv`."""
        collector = self.simulation.collector
        names, values = collector.read()
        row = collector.replicates.index(self.simulation.replicates[0])
        return dict(zip(names, values[row, self._measured].tolist(), strict=True))

    @property
    def graph(self) -> nx.Graph:
        """A NetworkX DiGraph of the seats, with weighted arrows from teacher to learner.

        An edit to its arrows holds from the next step, and so does assigning another graph.
        """
        return self.simulation.graph.get()

    @graph.setter
    def graph(self, graph: nx.Graph) -> None:
        self.simulation.graph.set(graph)

    def teachers_of(self, seat: str) -> list[Teacher]:
        """Return whom the holder of a `seat` heard."""
        return self.lesson_service.agents[self.row_of(seat)].teachers

    def row_of(self, seat: str) -> int:
        """Return the index of the `seat` with this label."""
        return self.simulation.now.network.seat(seat)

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
