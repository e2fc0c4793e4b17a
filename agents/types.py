"""A type of learner: what one `[[learners]]` table says."""

from dataclasses import dataclass
from typing import Any

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Language
from iterlearn.agents.policies import Policy, Situation
from iterlearn.agents.rules.base import Rule
from iterlearn.base.arrays import Array, Rng


@dataclass(frozen=True, eq=False)
class LearnerType:
    """`index` is its place among the scenario's types. The prior is shared, and read-only."""

    name: str
    prior: Any
    rule: Rule
    policy: Policy
    alignment: float = 0.0
    index: int = 0
    items: int | None = None  # the length of its own lessons, if it has one

    def learn(
        self, language: Language, lessons: Array, generation: int, rng: Rng
    ) -> tuple[Belief, Belief]:
        """The posteriors and choices of many such learners at once."""
        posterior = self.rule.checked_belief(language, self.prior, lessons, rng)
        situation = Situation(language, self.prior, lessons, generation)
        return posterior, self.policy.checked_choice(posterior, situation)
