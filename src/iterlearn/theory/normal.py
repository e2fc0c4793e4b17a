"""Means for the Gaussian and regression languages, on any network and with any teachers.

A posterior's mean is linear in the items. So if μ̄ is the prior's mean,

    E μₜ = E h + pull · (μ̄ − E h),

where E h is the teachers' mean grammar. `prior_pull` gives the pull.
"""

import numpy as np
from scipy import special

from iterlearn.agents.languages.capabilities import LinearNormal
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions
from iterlearn.models.spec import Spec
from iterlearn.theory.base import NOT_APPLICABLE, Solver, Theory
from iterlearn.theory.budget import Budget
from iterlearn.theory.numerics import wishart
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.propagation import SeatDistributions, propagate
from iterlearn.theory.numerics.seats import Groups, resampling_refusal


class NormalMeans(Solver):
    """The solver for the mean `estimate` and `variance` of Gaussian and regression learners."""

    supported_features = frozenset({"one teacher", "many teachers", "resample_network"})

    def objection(self, spec: Spec) -> str | None:
        if not (language := spec.language.offers(LinearNormal)):
            return NOT_APPLICABLE
        types = [learner_type for era in spec.eras for learner_type in era.conditions.types]
        if not all(learner_type.rule.worth for learner_type in types):
            return "rules other than Bayes are solved only for counted sentences"
        policies = [learner_type.policy for learner_type in types]
        if any(policy.sharpness is None and policy.normal_quantile is None for policy in policies):
            return (
                "`always` and plug-in policies are solved only for languages with counted sentences"
            )
        if language.random_inputs and any(choice_shape(learner_type)[0] for learner_type in types):
            return "an asymmetric loss shifts each learner by an amount that depends on its inputs"
        return resampling_refusal(spec)

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        language, groups = spec.language.offering(LinearNormal), Groups.of(spec)
        work = groups.cost(spec, 3 * language.dimensions)
        if language.random_inputs:
            types = sum(len(era.conditions.types) for era in spec.eras)
            work += len(np.unique(spec.items)) * types * 100_000 * language.dimensions
        budget.spend(work, "too many generations or seats")

        names = [f"estimate:{i}" for i in range(language.dimensions)]
        names = names if language.random_inputs else ["estimate", "variance"]
        averages = Averages(spec, groups, names)

        def as_measures(estimate: Array, variance: Array) -> Array:
            """Arrange estimates and variances as measures, along the last axis."""
            return np.concatenate([estimate, variance], axis=-1)[..., : len(names)]

        def average_over_types(
            now: Conditions, estimate: Array, variance: Array
        ) -> SeatDistributions:
            """Average the newcomers' beliefs over types, giving arrays of (groups, dimensions).

            The inputs have the shape (groups, types, dimensions). The result holds the mean
            "estimate", the mean "variance" of beliefs, and the mean "grammar" that is chosen from
            them.
            """
            offsets = np.array([[choice_shape(learner_type)[0]] for learner_type in now.types])
            parts = {
                "grammar": estimate + offsets * np.sqrt(variance),
                "estimate": estimate,
                "variance": np.broadcast_to(variance, estimate.shape),
            }
            if averages.by_type:
                averages.newcomers(as_measures(parts["estimate"], parts["variance"]).swapaxes(0, 1))
            return {
                key: np.einsum("gk,gkd->gd", groups.types(now), values)
                for key, values in parts.items()
            }

        def learn(t: int, teachers: SeatDistributions) -> SeatDistributions:
            """Return the newcomers' mean beliefs and grammar, given their teachers' means."""
            now, teacher_mean = spec.at(t), teachers["grammar"][:, None]
            current_language = now.language.offering(LinearNormal)
            pull = np.array(
                [
                    [prior_pull(current_language, learner_type, now.length(learner_type))]
                    for learner_type in now.types
                ]
            )
            means = np.array([np.ravel(learner_type.prior.mean) for learner_type in now.types])
            variances = np.array(
                [np.ravel(learner_type.prior.variance) for learner_type in now.types]
            )
            return average_over_types(
                now, teacher_mean + pull * (means - teacher_mean), pull * variances
            )

        def by_type(values: list[Array]) -> Array:
            """Spread a vector for each entry of `spec.founders` to (groups, types, dimensions)."""
            by_group = np.array(values)[groups.founders, None]
            return np.repeat(by_group, len(spec.at(0).types), axis=1)

        means = by_type([np.ravel(founders.belief.mean) for founders in spec.founders])
        variances = by_type([np.ravel(founders.belief.variance) for founders in spec.founders])
        for distribution in propagate(
            spec, groups, average_over_types(spec.at(0), means, variances), learn
        ):
            averages.add(as_measures(distribution["estimate"], distribution["variance"]))
        return Theory("exact", averages.means())


def choice_shape(learner_type: LearnerType) -> tuple[float, float]:
    """Return how a type's policy turns a normal posterior into the distribution of its grammar.

    The first number is the shift of the mean, in posterior standard deviations. The second is the
    grammar's variance as a fraction of the posterior's.
    """
    policy = learner_type.policy
    if policy.sharpness is not None:
        return 0.0, 1 / policy.sharpness
    return float(special.ndtri(policy.normal_quantile)), 0.0


def ratio(language: LinearNormal, learner_type: LearnerType) -> float:
    """Return r = σ²/σ̄², the number of items that carry as much weight as the learner's prior."""
    worth = learner_type.rule.worth or 1.0
    return float(language.noise / np.ravel(learner_type.prior.variance)[0] / worth)


def prior_pull(language: LinearNormal, learner_type: LearnerType, items: int) -> float:
    """Return the fraction of the way from its teacher to its prior that a learner moves on average.

    It is r/(m + r) for m items. With random inputs it is a(m), where E(I + XᵀX/r)⁻¹ = a(m)·I.
    """
    r = ratio(language, learner_type)
    if language.random_inputs:
        return wishart.prior_pull(items, language.dimensions, r)
    return r / (items + r)
