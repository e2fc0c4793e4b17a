"""The Mesa engine's learners, who are agents and learn one by one in their own `step`."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from iterlearn.agents.columns import AgentColumns, row_of, shadowed_columns, stored_columns
from iterlearn.agents.languages.capabilities import Listed
from iterlearn.agents.languages.optional import extended
from iterlearn.agents.learner import Learner, Model, Teacher, as_elder
from iterlearn.base.arrays import Array, Rng, normalised
from iterlearn.base.errors import InputError
from iterlearn.base.overrides import overridden
from iterlearn.models.attribution import who_taught_whom
from iterlearn.models.conditions import Conditions
from iterlearn.models.history import Lessons
from iterlearn.models.learners.base import Learners, chunk_size
from iterlearn.models.lessons.hooks import HookLessons, checked_speech, overridden_hooks
from iterlearn.models.priors import unpack_prior
from iterlearn.models.state import State

if TYPE_CHECKING:
    from iterlearn.models.simulation import Simulation


class AgentLearners(Learners):
    """Keeps an agent in every seat, and answers the agents when they ask for a lesson or a teacher.

    Lessons are drawn together before the agents step, and handed out as each asks. If the agents'
    class overrides `pick_teacher` or `speak`, each lesson is built through those instead.

    Attributes:
        agents: One for each seat, in order. An agent stays in its seat for the whole run.
        columns: The agents' view of the state.
    """

    agents: tuple[Learner, ...]

    def __init__(self, simulation: "Simulation", model: Model, agent_class: type[Learner]) -> None:
        super().__init__(simulation)
        state = simulation.state
        self.columns = AgentColumns(state.columns, simulation.now.language, state.trait_names)
        self._keys = simulation.now.agent.keys if simulation.now.agent else {}
        self.sets_own_priors = agent_class is not Learner
        self._model, self._class, self._chunk = model, agent_class, chunk_size(simulation.spec)
        self._shadowed = shadowed_columns(agent_class)
        hooks = overridden_hooks(agent_class)
        self._hooks = HookLessons(simulation.spec.depth, "pick_teacher" in hooks) if hooks else None
        self._unheard: dict[int, Array] = {}  # by row, the lessons that are waiting for agents
        self._teachers: dict[int, list[Teacher]] = {}  # by row
        self._by_teacher: dict[int, tuple[Array, Array]] = {}  # by row, a lesson and its parts
        self._teachers_are_named = True
        self._saying_one_item = False
        self._checks_choices = "choice" in simulation.needed_columns and bool(
            overridden(agent_class)
        )
        self._flags_failures = "unexplained" in simulation.needed_columns

    def make_agents(self) -> None:
        """Make an agent for each seat. The model must already be able to tell them their rows."""
        labels = self.simulation.now.network.labels
        if self._class is Learner:
            self.agents = tuple([Learner(self._model, label) for label in labels])
            return
        founders = self.columns.copy()
        self.agents = tuple(map(self._make_agent, labels))
        # A constructor may set a placeholder such as `self.grammar = None`, which must not stay.
        self.columns.reset_to(founders, self.agents)
        self.refresh()

    def _make_agent(self, seat: str) -> Learner:
        """Make an agent of a user's class, whose constructor can already read its scenario keys."""
        agent: Learner = self._class.__new__(self._class)
        agent.__dict__ |= self._keys
        self._class.__init__(agent, self._model, seat)
        return agent

    def _follow_changes(self, keys: Mapping[str, object]) -> None:
        """Give every agent the new values of those of its keys that a change has set."""
        changed = {name: value for name, value in keys.items() if value != self._keys[name]}
        for agent in self.agents:
            agent.__dict__ |= changed
        self._keys = keys

    # What the generation loop asks.

    @property
    def generators(self) -> list[Rng]:
        return [self._model.rng]

    @property
    def rng(self) -> Rng:
        return self._model.rng

    @property
    def can_resume(self) -> bool:
        """A subclass may keep anything on its agents, and those who stay on keep their lessons."""
        simulation = self.simulation
        keeps_lessons = "lesson" in simulation.needed_columns and simulation.spec.overlaps
        return self._class is Learner and not keeps_lessons

    def flush(self) -> None:
        if self.columns.cached or self._shadowed:
            self.columns.flush()
            self.columns.copy_from_agents(self.agents, self._shadowed)

    def refresh(self) -> None:
        self.columns.copy_to_agents(self.agents, self._shadowed)

    def retire(self) -> None:
        self.flush()
        if self._hooks:
            frozen = self.columns.copy()
            self._hooks.remember([as_elder(agent, frozen) for agent in self.agents])

    def welcome(self, rows: Array) -> None:
        now, state = self.simulation.now, self.simulation.state
        if now.agent and now.agent.keys is not self._keys:
            self._follow_changes(now.agent.keys)
        types = state.columns["type"].tolist()
        for row in rows.tolist():
            self.agents[row].arrive(now.types[types[row]], state.generation)

    def teach(self) -> None:
        self._draw_lessons()
        for agent in self._model.learners:
            agent.step()
        simulation = self.simulation
        if self._unheard:  # a subclass's `step` went without its lesson
            skipped, self._unheard = list(self._unheard), {}
            simulation.lessons = [batch.without(skipped) for batch in self._lessons]
            self._teachers |= {row: [] for row in skipped}
        if self._checks_choices or self._flags_failures:
            simulation.state.fill(simulation.state.newcomers, unexplained=False)
            rows = (row for batch in self._lessons for row in batch.rows.tolist())
            self._after_learning([self.agents[row] for row in rows])
        if simulation.spec.overlaps:
            self._name_teachers()  # those who stay on must remember their teachers

    def priors(self) -> Array:
        """Pack each agent's `prior`. One of a subclass's own design becomes a row of NaN."""
        priors = super().priors()
        for row, agent in enumerate(self.agents):
            # Reading through `vars` runs no property of the user's, which might draw numbers.
            try:
                packed = np.asarray(vars(agent).get("prior"), dtype=float)
            except (TypeError, ValueError):
                packed = np.zeros(0)
            priors[row] = packed if packed.shape == priors.shape[1:] else np.nan
        return priors

    def set_priors(self, priors: Array, changed: Array) -> None:
        super().set_priors(priors, changed)
        for row in changed.tolist():
            agent = self.agents[row]
            agent.prior = unpack_prior(priors[row], agent.type.prior)

    def have_had_a_lesson(self) -> Array:
        return np.array([agent.lesson is not None for agent in self.agents])

    def say_one_item(self, rows: Array) -> Array:
        if not self._hooks:
            return super().say_one_item(rows)
        self._saying_one_item = True
        try:
            return np.array([checked_speech(self.agents[row], 1) for row in rows.tolist()])
        finally:
            self._saying_one_item = False

    def hear_more(self, rows: Array, items: Array) -> None:
        hearers = [self.agents[row] for row in rows.tolist()]
        so_far = np.array([agent.lesson for agent in hearers])
        lessons = extended(self.language, so_far, items, self.rng)
        for agent, lesson in zip(hearers, lessons, strict=True):
            agent.learn(lesson)
        self.flush()
        self._after_learning(hearers)

    def resume(self) -> None:
        """Reset each agent's type, birth generation and prior after a checkpoint is restored."""
        spec, columns = self.simulation.spec, self.simulation.state.columns
        holders = zip(columns["born"].tolist(), columns["type"].tolist(), strict=True)
        for agent, (born, type_index) in zip(self.agents, holders, strict=True):
            agent.arrive(spec.at(born).types[type_index], born)
        if "prior" in columns:
            self.set_priors(columns["prior"], self.simulation.state.all_rows)

    # What an agent asks, through `model.lesson_service`.

    def lesson_for(self, learner: Learner) -> Array | None:
        """Return the lesson that an agent is to hear now, or None if it is not a newcomer."""
        if not (self._hooks and (built := self._hooks.lesson_for(learner))):
            return self._unheard.pop(row_of(learner), None)
        lessons, self._teachers[row_of(learner)] = built
        self._keep(lessons)
        return np.asarray(lessons.heard[0])

    def lesson_by_teacher(self, learner: Learner, lesson: Array) -> Array:
        """Return the lesson that an agent heard, with a row for each teacher."""
        if not self.simulation.now.teaching.many:
            return np.asarray(lesson)[None]
        heard, by_teacher = self._by_teacher.get(row_of(learner), (np.zeros(0), np.zeros(0)))
        if not np.array_equal(heard, lesson):
            raise InputError(
                f"the {learner.rule.plugin} takes `by_teacher`, but {self._class.__name__} learns "
                "from another lesson than its teachers gave. Change the lesson in the rule instead."
            )
        return by_teacher

    def speech_of(self, learner: Learner, items: int) -> Array:
        """Draw that many items from an agent or an elder, as the language has it speak."""
        language, speech_model = self.language, self.simulation.now.teaching.speech_model
        if self._saying_one_item:
            speech_model = replace(speech_model, redraw="lesson")
        speaker = speech_model.for_a_lesson(language, stored_columns(learner), self.rng)
        if self._hooks:
            speaker.grammar = self._hooks.grammar_for_this_lesson(learner, speaker.grammar)
        return np.asarray(language.speak(speaker, items, self.rng)[0])

    def draw_teacher(self, learner: Learner, elders: Sequence[Learner]) -> Learner:
        """Draw one of these elders by the network's weights."""
        if not self._hooks:
            raise InputError("elders are kept only for a subclass that overrides `pick_teacher`.")
        return self._hooks.draw_teacher(learner, elders, self.rng)

    def teachers_of(self, learner: Learner) -> list[Teacher]:
        """Return whom an agent heard in its lesson."""
        self._name_teachers()
        return self._teachers.get(row_of(learner), [])

    @property
    def _lessons(self) -> list[Lessons]:
        """This generation's lessons, which a simulation with agents always keeps."""
        return self.simulation.lessons if self.simulation.lessons is not None else []

    def _keep(self, lessons: Lessons) -> None:
        self._lessons.append(lessons)
        if lessons.by_teacher is not None:
            pairs = zip(lessons.heard.copy(), lessons.by_teacher, strict=True)
            self._by_teacher.update(zip(lessons.rows.tolist(), pairs, strict=True))

    def _draw_lessons(self) -> None:
        now, state, source = self.simulation.now, self.simulation.state, self.simulation.source
        if self._hooks:
            self._hooks.prepare(source)
        for rows, items in self._batches(now, state):
            if self._hooks and source.teachers_speak:
                self._hooks.expect(rows, items, self._model.rng)
                self._teachers |= {row: [] for row in rows.tolist()}
                continue
            lessons = source.draw(rows, items, self._model.rng)
            self._keep(lessons)
            for position, row in enumerate(rows.tolist()):
                self._unheard[row] = lessons.heard[position].copy()  # an agent may edit its own
            self._teachers_are_named = False

    def _batches(self, now: Conditions, state: State) -> list[tuple[Array, int]]:
        """Split the newcomers into batches that fit in memory, each with one length of lesson."""
        rows, types = state.newcomers, state.columns["type"]
        if 0 < len(rows) <= self._chunk:
            return now.by_length(rows, types)
        chunks = (rows[start : start + self._chunk] for start in range(0, len(rows), self._chunk))
        return [batch for chunk in chunks for batch in now.by_length(chunk, types)]

    def _after_learning(self, agents: Sequence[Learner]) -> None:
        """Normalise these learners' choices, and flag their lessons that fit no grammar."""
        columns, language = self.simulation.state.columns, self.language
        if agents and self._checks_choices and language.offers(Listed):
            # A subclass may return weights, but one who redraws must speak by probabilities.
            self.columns.flush()
            choice = columns["choice"]
            if not (np.isfinite(choice).all() and choice.min() >= 0 and choice.any(axis=1).all()):
                raise InputError(f"{self._class.__name__} made a choice that is not probabilities.")
            choice[:] = normalised(choice)
        for agent in agents if self._flags_failures else ():
            if agent.lesson is not None:
                failed = language.unexplained(agent.prior, agent.lesson, agent.posterior)
                columns["unexplained"][row_of(agent)] = failed

    def _name_teachers(self) -> None:
        """Work out the teachers of this generation's newcomers, unless that has been done."""
        if self._teachers_are_named:
            return
        self._teachers_are_named = True
        simulation, teachers = self.simulation, dict[int, list[Teacher]]()
        pairs = who_taught_whom(simulation, simulation.replicates[0])
        labels = simulation.now.network.labels
        for row, seat, born, items in zip(*(column.tolist() for column in pairs), strict=True):
            teachers.setdefault(row, []).append(Teacher(born, labels[seat], items))
        self._teachers |= teachers


def notices_about(agent_class: type[Learner]) -> list[str]:
    """Return a warning if a subclass's `step` seems to leave out the learning."""
    if "step" not in overridden(agent_class):
        return []
    step = inspect.unwrap(inspect.getattr_static(agent_class, "step"))
    if not inspect.isfunction(step) or {"step", "learn"} & set(step.__code__.co_names):
        return []
    name = agent_class.__name__
    return [f"{name}.step does not call `super().step()`, so newcomers may not learn."]
