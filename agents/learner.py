"""The Mesa agent."""

from collections.abc import Sequence
from typing import NamedTuple, NoReturn, Protocol

import mesa
import numpy as np

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.columns import AgentColumns, Column, StoredAgent, shadowed_columns
from iterlearn.agents.languages.base import Language, Prior
from iterlearn.agents.languages.capabilities import Discrete
from iterlearn.agents.languages.optional import name_of
from iterlearn.agents.policies import Policy, Situation
from iterlearn.agents.rules.base import Rule
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError, brief


class Teacher(NamedTuple):
    """The speaker who was born to `seat` in `generation`, and gave `items` of a lesson."""

    generation: int
    seat: str
    items: int


class LessonService(Protocol):
    """What an agent's methods call by default. `models/learners/agents.py` implements it."""

    columns: AgentColumns

    def lesson_for(self, learner: "Learner") -> Array | None: ...
    def lesson_by_teacher(self, learner: "Learner", lesson: Array) -> Array: ...
    def speech_of(self, learner: "Learner", items: int) -> Array: ...
    def draw_teacher(self, learner: "Learner", elders: Sequence["Learner"]) -> "Learner": ...
    def teachers_of(self, learner: "Learner") -> list[Teacher]: ...


class Model(Protocol):
    """What an agent needs of its model, which is an `iterlearn.models.Population`."""

    rng: Rng
    learners: list["Learner"]

    @property
    def language(self) -> Language: ...
    @property
    def lesson_service(self) -> LessonService: ...
    def row_of(self, seat: str) -> int: ...


class Learner(mesa.Agent, StoredAgent):  # type: ignore[misc]
    """The Mesa agent that holds one seat. When a new learner takes it, `arrive` starts it afresh.

    Subclass it, and override any of `step`, `pick_teacher`, `speak`, `learn`, `infer`, `choose`
    and `arrive`. Draw from `self.rng` or `self.random`, which both follow the seed.

    Args:
        model: The `Population` that makes it.
        seat: The label of its node in `model.graph`.

    Attributes:
        seat: The label of its node in `model.graph`.
        type: Its entry in `[[learners]]`, from which it has its `prior`, `rule` and `policy`.
        generation: The generation in which it took the seat.
        lesson: What it heard, or None for a founder.
        posterior: Its belief after the lesson.
        choice: The chance that its policy gave each grammar.
        grammar: The grammar that it drew from `choice`: an index, a number or a vector.
        rate: Its trait of that name in a language that has one, such as `clitics`, or else None.

    Example:
        >>> class Snob(iterlearn.agents.Learner):
        ...     def pick_teacher(self, elders):
        ...         return max(elders, key=lambda elder: self.model.graph.out_degree(elder.seat))
        >>> star = iterlearn.Scenario.read("chain").set({"network": {"kind": "star", "size": 4}})
        >>> model = iterlearn.models.Population(star, learner=Snob)
        >>> model.step()
        >>> model.learners[2].teachers
        [Teacher(generation=0, seat='0', items=3)]
    """

    model: Model
    prior: Prior
    rule: Rule
    policy: Policy
    lesson: Array | None = None
    posterior = Column()
    choice = Column()
    grammar = Column()
    rate = Column()  # the trait of that name, or None
    _elder_teachers: list[Teacher] | None = None  # an elder's own, since its seat has moved on

    def __init__(self, model: Model, seat: str) -> None:
        super().__init__(model)
        self.seat = seat
        self._columns, self._row = model.lesson_service.columns, model.row_of(seat)
        self._unstored = {}

    def arrive(self, learner_type: LearnerType, generation: int) -> None:
        """Take the seat in a `generation`, with nothing but what the `learner_type` gives."""
        self.type, self.generation = learner_type, generation
        self.prior = learner_type.prior
        self.rule = learner_type.rule
        self.policy = learner_type.policy

    def step(self) -> None:
        """Called once a generation for every learner. A newcomer hears its lesson and learns."""
        lesson = self.model.lesson_service.lesson_for(self)
        if lesson is not None:
            self.learn(lesson)

    def pick_teacher(self, elders: Sequence["Learner"]) -> "Learner":
        """Return one of the `elders`: for the lesson or, with many teachers, for each item.

        They are those who may teach it, as they were when the generation began. By default one
        is drawn by the network's weights, and `super()` does so among any that you pass it.
        """
        return self.model.lesson_service.draw_teacher(self, elders)

    def speak(self, items: int) -> Array:
        """Return a lesson of that many `items`: for most languages, the count of each sentence."""
        return self.model.lesson_service.speech_of(self, items)

    def learn(self, lesson: Array) -> None:
        """Infer a posterior from the `lesson`, choose from it, and take a grammar."""
        language, tables = self.model.language, self._columns.lesson_tables
        self.lesson = lesson
        if (
            tables
            and self.prior is self._type.prior
            and (table := tables.of(language, self._type, self.generation))
        ):
            posterior, choice, traits = table.look_up(lesson)
            columns, row = self._columns.arrays, self._row
            columns["posterior"][row], columns["choice"][row] = posterior, choice
            columns["grammar"][row] = language.draw(choice, self.model.rng)
        else:
            self.posterior = posterior = self.infer(lesson)
            self.choice = choice = self.choose(posterior)
            self.grammar = language.draw(choice, self.model.rng)
            traits = language.learned_traits(lesson)
        for name, value in traits.items():
            self.set_trait(name, value)

    def infer(self, lesson: Array) -> Belief:
        """Return the belief that a `lesson` leaves."""
        model, by_teacher = self.model, None
        if self.rule.reads_teachers:
            by_teacher = [model.lesson_service.lesson_by_teacher(self, lesson)]
        return self.rule.checked_belief(model.language, self.prior, lesson, model.rng, by_teacher)

    def choose(self, posterior: Belief) -> Belief:
        """Return the distribution that its grammar is drawn from, given its `posterior`."""
        model, columns, traits = self.model, self._columns, {}
        for name in columns.trait_names:
            traits[name] = columns.arrays[name][self._row]
        situation = Situation(
            model.language, self.prior, self.lesson, self.generation, model.rng, traits
        )
        return self.policy.checked_choice(posterior, situation)

    def trait(self, name: str) -> float | Array:
        """Return its value of the trait `name`: a number, or a copy of a vector."""
        self._require_trait(name)
        value = self._columns.get(name, self._row)
        return float(value) if isinstance(value, float | int) else np.asarray(value)

    def set_trait(self, name: str, value: float | Array) -> None:
        """Give the trait `name` another `value`."""
        self._require_trait(name)
        column = self._columns.arrays[name]
        if name in self._columns.trait_names and not (
            np.shape(value) in ((), column.shape[1:]) and np.isfinite(value).all()
        ):
            raise InputError(
                f"{type(self).__name__}, in seat {self.seat!r}, set the trait {name!r} "
                f"to {brief(value)}. It takes finite numbers, in the shape {column.shape[1:]}."
            )
        column[self._row] = value
        self._columns.cached.pop((name, self._row), None)
        if name in shadowed_columns(type(self)):  # the subclass keeps it in an attribute of its own
            self._columns.copy_to_agents([self], [name])

    def _require_trait(self, name: str) -> None:
        if name not in self._columns.arrays:
            raise InputError(
                f"{type(self).__name__} used the undeclared trait {name!r}. Register the class "
                f"with @iterlearn.agent, and declare it there as in traits = {{{name!r}: 0.0}}."
            )

    def remove(self) -> NoReturn:
        """Raise an error, because every seat must be held in every generation."""
        raise InputError(
            f"the learner in seat {self.seat!r} cannot be removed, since every seat is always "
            "held. To silence it, remove its arrows from `model.graph`."
        )

    @property
    def type(self) -> LearnerType:
        """Its entry in `[[learners]]`."""
        return self._type

    @type.setter
    def type(self, learner_type: LearnerType) -> None:
        self._type = learner_type
        self._columns.arrays["type"][self._row] = learner_type.index

    @property
    def grammar_name(self) -> str:
        """Its grammar as text."""
        language = self.model.language
        if discrete := language.offers(Discrete):
            return discrete.name(self.grammar)
        if "grammar_name" in language.overrides:
            return name_of(language, np.asarray(self.grammar)[()])
        return str(self.grammar)

    @property
    def teachers(self) -> list[Teacher]:
        """Whom it heard: each teacher's `generation` and `seat`, and the number of `items`."""
        if self._elder_teachers is not None:
            return self._elder_teachers
        return self.model.lesson_service.teachers_of(self)


def as_elder(learner: Learner, columns: AgentColumns) -> Learner:
    """Return a shallow copy of an agent that reads these frozen `columns`, and so never changes.

    The copy is not registered with the model.
    """
    elder = object.__new__(learner.__class__)
    elder.__dict__ = learner.__dict__.copy()
    elder._columns, elder._elder_teachers = columns, learner.teachers
    return elder
