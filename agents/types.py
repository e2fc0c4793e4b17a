"""A type of learner, which is what one `[[learners]]` table of a scenario describes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from iterlearn.agents.beliefs import Belief
from iterlearn.agents.languages.base import Language, Prior
from iterlearn.agents.languages.finite import Finite
from iterlearn.agents.policies import Policy, Situation
from iterlearn.agents.rules.base import Bayes, Rule
from iterlearn.base.arrays import Array, Rng


@dataclass(frozen=True, eq=False)
class LearnerType:
    """The prior, rule and policy that some learners share.

    Args:
        name: What results call the type.
        prior: Whatever the language's `prior` method made. It is shared, and read-only.
        rule: Turns a lesson into a posterior.
        policy: Turns the posterior into the chance of choosing each grammar.
        alignment: How far such an adult moves its rate towards its neighbours', from 0 to 1.
        index: The type's position among the scenario's `[[learners]]`.
        items: The length of its lessons, if that differs from the scenario's.
    """

    name: str
    prior: Prior
    rule: Rule
    policy: Policy
    alignment: float = 0.0
    index: int = 0
    items: int | None = None

    @cached_property
    def has_plugin(self) -> bool:
        """Whether its rule or its policy is a user's own."""
        return self.rule.plugin is not None or self.policy.plugin is not None

    @cached_property
    def reads_generation(self) -> bool:
        """Whether its choice may depend on the number of the generation."""
        return self.policy.varies

    def takes_a_prior_each(self, language: Language) -> bool:
        """Say whether `learn` also works if `prior` has a row for each learner.

        A user's code is promised one prior, so this holds only where none of it could see them.
        """
        plain_table = isinstance(language, Finite) and not language.overrides
        return plain_table and type(self.rule) is Bayes and self.policy.plugin is None

    def learn(
        self,
        language: Language,
        lessons: Array,
        generation: int,
        rng: Rng,
        traits: Mapping[str, Array] | None = None,
        by_teacher: Sequence[Array] | None = None,
    ) -> tuple[Belief, Belief]:
        """Return the posteriors and the choices of learners who heard one of `lessons` each."""
        posterior = self.rule.checked_belief(language, self.prior, lessons, rng, by_teacher)
        situation = Situation(language, self.prior, lessons, generation, rng, traits or {})
        return posterior, self.policy.checked_choice(posterior, situation)
