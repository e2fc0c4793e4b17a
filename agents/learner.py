"""The Mesa agent."""

from collections.abc import Sequence
from typing import Any, NamedTuple, NoReturn, Protocol

import mesa

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Discrete
from iterlearn.agents.policies import Policy, Situation
from iterlearn.agents.rules.base import Rule
from iterlearn.agents.store import Field, Store, shadowed
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError


class Teacher(NamedTuple):
    """The learner born to `seat` in `generation` gave that many `items` of a lesson."""

    generation: int
    seat: str
    items: int


class Schooling(Protocol):
    """Where a learner's hooks go by default. `models/schools/` has the kinds."""

    def lesson_for(self, learner: "Learner") -> Array | None: ...
    def lesson_from(self, learner: "Learner", items: int) -> Array: ...
    def draw_teacher(self, learner: "Learner", elders: Sequence["Learner"]) -> "Learner": ...
    def teachers_of(self, learner: "Learner") -> list[Teacher]: ...


class Community(Protocol):
    """What a learner needs of its model, which is an `iterlearn.models.Population`."""

    language: Language
    rng: Rng
    store: Store

    @property
    def school(self) -> Schooling: ...
    def row_of(self, seat: str) -> int: ...


class Learner(mesa.Agent):  # type: ignore[misc]
    """The learner who holds one seat. When a new one takes the seat, `arrive` starts it afresh.

    Subclass it, and override any of `step`, `pick_teacher`, `speak`, `learn`, `infer`, `choose`
    and `arrive`. Draw from `self.rng` or `self.random`, which both follow the seed.

    Args:
        model: The `Population` that makes it.
        seat: The label of its node in `model.graph`.

    Attributes:
        type: Its entry in `[[learners]]`, from which it has its `prior`, `rule` and `policy`.
        generation: In which it arrived.
        lesson: What it heard, or None for a founder.
        posterior: Its belief after the lesson.
        choice: What its policy made of the posterior.
        grammar: What it drew from that: an index, a number or a vector.

    Example:
        >>> class Snob(Learner):
        ...     def pick_teacher(self, elders):
        ...         return max(elders, key=lambda elder: self.model.graph.out_degree(elder.seat))
        >>> star = iterlearn.Scenario.read("chain").set({"network": {"kind": "star", "size": 4}})
        >>> model = iterlearn.models.Population(star, learner=Snob)
        >>> model.step()
        >>> model.learners[2].teachers
        [Teacher(generation=0, seat='0', items=3)]
    """

    model: Community
    prior: Any
    rule: Rule
    policy: Policy
    lesson: Array | None = None
    posterior = Field()
    choice = Field()
    grammar = Field()
    rate = Field()  # the trait of that name, or None
    _elder_teachers: list[Teacher] | None = None  # an elder's own, since its seat has moved on

    def __init__(self, model: Community, seat: str) -> None:
        super().__init__(model)
        self.seat = seat
        self._store, self._row = model.store, model.row_of(seat)
        self._unstored: dict[str, object] = {}

    def arrive(self, learner_type: LearnerType, generation: int) -> None:
        """Take the seat in a `generation`, with nothing but what the `learner_type` gives."""
        self.type, self.generation = learner_type, generation
        self.prior = learner_type.prior
        self.rule = learner_type.rule
        self.policy = learner_type.policy

    def step(self) -> None:
        """Called once a generation for every learner. A newcomer hears its lesson and learns."""
        lesson = self.model.school.lesson_for(self)
        if lesson is not None:
            self.learn(lesson)

    def pick_teacher(self, elders: Sequence["Learner"]) -> "Learner":
        """One of the `elders`: for the lesson or, with many teachers, for each item.

        They are those who may teach it, as they were when the generation began. By default one
        is drawn by the network's weights, and `super()` does so among any that you pass it.
        """
        return self.model.school.draw_teacher(self, elders)

    def speak(self, items: int) -> Array:
        """A lesson of that many `items`: for most languages, the count of each sentence."""
        return self.model.school.lesson_from(self, items)

    def learn(self, lesson: Array) -> None:
        """Infer a posterior from the `lesson`, choose from it, and take a grammar."""
        language = self.model.language
        self.lesson = lesson
        tables = self._store.tables
        table = None if tables is None else tables.of(language, self._type, self.generation)
        if table is not None:
            posterior, choice, traits = table.look_up(lesson)
            fields, row = self._store.fields, self._row
            fields["posterior"][row], fields["choice"][row] = posterior, choice
            fields["grammar"][row] = language.draw(choice, self.model.rng)
        else:
            self.posterior = posterior = self.infer(lesson)
            self.choice = choice = self.choose(posterior)
            self.grammar = language.draw(choice, self.model.rng)
            traits = language.learned_traits(lesson) if self._store.traits else {}
        for name, value in traits.items():
            self.set_trait(name, value)

    def infer(self, lesson: Array) -> Belief:
        """The belief that a `lesson` leaves."""
        return self.rule.checked_belief(self.model.language, self.prior, lesson, self.model.rng)

    def choose(self, posterior: Belief) -> Belief:
        """The distribution that its grammar is drawn from, given its `posterior`."""
        model = self.model
        situation = Situation(model.language, self.prior, self.lesson, self.generation, model.rng)
        return self.policy.checked_choice(posterior, situation)

    def trait(self, name: str) -> float:
        """Its value of the trait `name`, which the language declares."""
        return float(self._store.get(name, self._row))

    def set_trait(self, name: str, value: float | Array) -> None:
        """Give the trait `name` another `value`."""
        self._store.fields[name][self._row] = value
        if name in shadowed(type(self)):  # the subclass keeps it in an attribute of its own
            self._store.hand_out([self], [name])

    def remove(self) -> NoReturn:
        """Refused, since every seat is held in every generation."""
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
        self._store.fields["type"][self._row] = learner_type.index

    @property
    def grammar_name(self) -> str:
        """Its grammar as text."""
        language = self.model.language.offers(Discrete)
        return language.name(self.grammar) if language else str(self.grammar)

    @property
    def teachers(self) -> list[Teacher]:
        """Whom it heard: each teacher's `generation` and `seat`, and the number of `items`."""
        own = self._elder_teachers
        return self.model.school.teachers_of(self) if own is None else own

    def _as_elder(self, store: Store) -> "Learner":
        """A copy that stays as this learner is now, and is no agent of the model."""
        elder = object.__new__(self.__class__)
        elder.__dict__ = self.__dict__.copy()
        elder._store, elder._elder_teachers = store, self.teachers
        return elder
