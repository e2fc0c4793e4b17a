"""The Mesa engine: one replicate, with an explicit agent in every seat."""

from typing import Any, NamedTuple, Protocol

import mesa
import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.learner import Learner
from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.models.history import History, span
from iterlearn.models.world import Stream, World, generator


class Teacher(NamedTuple):
    generation: int
    seat: str
    items: int


class HasWorld(Protocol):
    @property
    def _world(self) -> World: ...


class Population(mesa.Model):  # type: ignore[misc]
    """A scenario as a Mesa model. It draws what that replicate of `iterlearn.run` draws.

    Between steps you may read the agents, or change their `grammar`, `choice` and `rate`.
    """

    def __init__(
        self, scenario: HasWorld | World, replicate: int = 0, learner: type[Learner] = Learner
    ) -> None:
        # Mesa's versions disagree on how to seed, so it gets a placeholder and then our stream.
        super().__init__(rng=0)
        self.world = world = scenario if isinstance(scenario, World) else scenario._world
        limits.within(world.seats, limits.AGENTS, "agents", 'Use engine = "array".')
        self.rng = generator(world.seed, Stream.REPLICATE, replicate)
        self.history = History(world, range(replicate, replicate + 1), self.rng, keep=True)
        self.language: Language = self.history.language
        self.learners = [learner(self, label) for label in world.network.labels]
        self._teachers: dict[str, list[Teacher]] = {}
        self._credited = True
        self._seat_founders()

    @property
    def generation(self) -> int:
        return self.history.generation

    @property
    def measures(self) -> dict[str, float]:
        """This generation's measures, under their names in `summary.csv`."""
        return {name: float(np.ravel(value)[0]) for name, value in self.history.measures.items()}

    def step(self) -> None:
        """One generation: elders speak, newcomers learn, and adults adapt their rates."""
        self._gather("grammar", "choice", "rate")
        self.history.open()
        self.language = self.history.language
        for rows in self.history.chunks:
            self._teach(rows)
        self._gather("grammar", "choice", "rate", *["posterior"] * self.language.measures_posterior)
        if self.history.close():
            self._scatter("grammar", "rate")
        self._credited = False
        if self.world.turnover < 1:
            self._credit()  # those who stay on must remember their teachers
        self.running = self.generation < self.world.generations

    def teachers_of(self, seat: str) -> list[Teacher]:
        if not self._credited:
            self._credit()
        return self._teachers.get(seat, [])

    def snapshot(self) -> History:
        """The history with the agents' posteriors in it, ready to be recorded."""
        self._gather("posterior")
        return self.history

    def release(self) -> None:
        """Let the model be freed. Mesa 3.3 keeps every model in a table of agent ids."""
        getattr(mesa.Agent, "_ids", {}).pop(self, None)

    def _seat_founders(self) -> None:
        cohort, language = self.history.cohort, self.language
        assert cohort.posterior is not None
        for row, learner in enumerate(self.learners):
            learner.arrive(self.world.types[cohort.type[row]], 0)
            learner.lesson = learner.rate = None
            learner.posterior = language.unpack(cohort.posterior[row].copy())
            learner.choice = (
                language.point(cohort.grammar[row])
                if cohort.choice is None
                else language.unpack(cohort.choice[row].copy())
            )
        self._scatter("grammar", "rate")

    def _teach(self, rows: Array) -> None:
        if (taught := self.history.teach(rows, self.rng)) is None:
            return
        (lessons, types), generation, kinds = taught, self.generation, self.world.types
        self.history.lessons.append(lessons)
        newcomers = [self.learners[row] for row in lessons.rows.tolist()]
        for learner, kind, lesson in zip(newcomers, types.tolist(), lessons.heard, strict=True):
            learner.arrive(kinds[kind], generation)
            learner.learn(lesson)
        if self.world.may_fail:
            failed = [self.language.unexplained(x.prior, x.lesson, x.posterior) for x in newcomers]
            self.history.cohort.fill(span(lessons.rows), unexplained=failed)

    def _gather(self, *names: str) -> None:
        for name in names:
            if (array := getattr(self.history.cohort, name)) is not None:
                values = [getattr(learner, name) for learner in self.learners]
                array[:] = [v.packed for v in values] if hasattr(values[0], "packed") else values

    def _scatter(self, *names: str) -> None:
        for name in names:
            if (array := getattr(self.history.cohort, name)) is not None:
                values: Any = array.tolist() if array.ndim == 1 else array.copy()
                for learner, value in zip(self.learners, values, strict=True):
                    setattr(learner, name, value)

    def _credit(self) -> None:
        labels, heard = self.world.network.labels, dict[str, list[Teacher]]()
        credits = self.history.credits(self.history.replicates[0])
        for pupil, generation, seat, items in zip(*(c.tolist() for c in credits), strict=True):
            heard.setdefault(labels[pupil], []).append(Teacher(generation, labels[seat], items))
        self._teachers |= heard
        self._credited = True
