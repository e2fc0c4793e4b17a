"""Means for the Gaussian and regression languages, on any network and with any teachers.

A posterior's mean is linear in the items, so with μ̄ the prior's mean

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
from iterlearn.theory.base import NOT_MINE, Solver, Theory
from iterlearn.theory.budget import Budget
from iterlearn.theory.numerics import wishart
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.seats import Groups, Law, depends_on_the_draw, flow


class NormalMeans(Solver):
    knows = frozenset({"one teacher", "many teachers", "resample_network"})

    def objection(self, spec: Spec) -> str | None:
        if not (language := spec.language.offers(LinearNormal)):
            return NOT_MINE
        types = [each for era in spec.eras for each in era.conditions.types]
        if not all(each.rule.worth for each in types):
            return "rules other than Bayes are solved only for counted sentences"
        if any(
            each.policy.sharpness is None and each.policy.normal_quantile is None for each in types
        ):
            return (
                "`always` and plug-in policies are solved only for languages with counted sentences"
            )
        if language.random_inputs and any(choice_shape(each)[0] for each in types):
            return "an asymmetric loss shifts each learner by an amount that its design sets"
        return depends_on_the_draw(spec)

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

        def read(estimate: Array, variance: Array) -> Array:
            return np.concatenate([estimate, variance], axis=-1)[..., : len(names)]

        def state(now: Conditions, estimate: Array, variance: Array) -> Law:
            """Both are group × type × dimension. `taught` is the mean grammar."""
            offsets = np.array([[choice_shape(each)[0]] for each in now.types])
            parts = {
                "taught": estimate + offsets * np.sqrt(variance),
                "estimate": estimate,
                "variance": np.broadcast_to(variance, estimate.shape),
            }
            if averages.by_type:
                averages.newcomers(read(parts["estimate"], parts["variance"]).swapaxes(0, 1))
            return {key: np.einsum("gk,gkd->gd", groups.types(now), x) for key, x in parts.items()}

        def learn(t: int, heard: Law) -> Law:
            now, taught = spec.at(t), heard["taught"][:, None]
            spoken = now.language.offering(LinearNormal)
            pull = np.array([[prior_pull(spoken, each, now.length(each))] for each in now.types])
            means = np.array([np.ravel(each.prior.mean) for each in now.types])
            variances = np.array([np.ravel(each.prior.variance) for each in now.types])
            return state(now, taught + pull * (means - taught), pull * variances)

        def by_type(values: list[Array]) -> Array:
            return np.repeat(np.array(values)[groups.founders, None], len(spec.at(0).types), axis=1)

        means = by_type([np.ravel(founders.belief.mean) for founders in spec.founders])
        variances = by_type([np.ravel(founders.belief.variance) for founders in spec.founders])
        for law in flow(spec, groups, state(spec.at(0), means, variances), learn):
            averages.add(read(law["estimate"], law["variance"]))
        return Theory("exact", averages.means())


def choice_shape(learner_type: LearnerType) -> tuple[float, float]:
    """A choice's offset from the posterior's mean, in deviations, and its share of variance."""
    policy = learner_type.policy
    if policy.sharpness is not None:
        return 0.0, 1 / policy.sharpness
    return float(special.ndtri(policy.normal_quantile)), 0.0


def ratio(language: LinearNormal, learner_type: LearnerType) -> float:
    """r = σ²/σ̄²: how many items the prior is worth."""
    worth = learner_type.rule.worth or 1.0
    return float(language.noise / np.ravel(learner_type.prior.variance)[0] / worth)


def prior_pull(language: LinearNormal, learner_type: LearnerType, items: int) -> float:
    """The share of the way from the teacher to the prior that the mean learner goes.

    It is r/(m + r) for m items, or with random inputs a(m), where E(I + XᵀX/r)⁻¹ = a(m)·I.
    """
    r = ratio(language, learner_type)
    if language.random_inputs:
        return wishart.prior_pull(items, language.dimensions, r)
    return r / (items + r)
