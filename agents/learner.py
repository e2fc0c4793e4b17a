"""The Mesa agent."""

from typing import Any

import mesa

from iterlearn.agents.languages.discrete import Discrete
from iterlearn.agents.policies import Policy, Situation
from iterlearn.agents.rules import Rule
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array


class Learner(mesa.Agent):  # type: ignore[misc]
    """The learner who holds one seat. When a new one takes the seat, `arrive` starts it afresh.

    Subclass it and override `infer`, `choose` or `learn` to change how it behaves. Beliefs are
    replaced and never changed in place, so a `mesa.DataCollector` may keep them.
    """

    type: LearnerType
    prior: Any
    rule: Rule
    policy: Policy
    generation: int  # in which it learned
    lesson: Array | None  # None for a founder
    posterior: Any
    choice: Any  # what its policy made of the posterior
    grammar: Any  # an index, a number or a vector
    rate: Any  # in the clitics language, its rate of enclisis if it speaks CIP

    def __init__(self, model: Any, seat: str) -> None:
        super().__init__(model)
        self.seat = seat

    def arrive(self, learner_type: LearnerType, generation: int) -> None:
        """Take the seat, with nothing but what the type gives."""
        self.type, self.generation = learner_type, generation
        self.prior, self.rule, self.policy = (
            learner_type.prior,
            learner_type.rule,
            learner_type.policy,
        )

    def learn(self, lesson: Array) -> None:
        language = self.model.language
        self.lesson = lesson
        self.posterior = self.infer(lesson)
        self.choice = self.choose(self.posterior)
        self.grammar = language.draw(self.choice, self.model.rng)
        self.rate = language.learned_rate(lesson)

    def infer(self, lesson: Array) -> Any:
        """The belief that a lesson leaves."""
        return self.rule.learn(self.model.language, self.prior, lesson, self.model.rng)

    def choose(self, posterior: Any) -> Any:
        """The distribution that its grammar is drawn from."""
        situation = Situation(self.model.language, self.prior, self.lesson, self.generation)
        return self.policy.choose(posterior, situation)

    @property
    def grammar_name(self) -> str:
        language = self.model.language
        return language.name(self.grammar) if isinstance(language, Discrete) else str(self.grammar)

    @property
    def teachers(self) -> list[Any]:
        """Whom it heard: each teacher's `generation` and `seat`, and the number of `items`."""
        return self.model.teachers_of(self.seat)  # type: ignore[no-any-return]
