"""Means for the Gaussian and regression languages, on any network."""

from typing import Any

import numpy as np
from scipy import special

from iterlearn.agents.languages.regression import Regression
from iterlearn.agents.policies import Utility
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array
from iterlearn.models.theory import wishart
from iterlearn.models.theory.budget import Budget, none_because
from iterlearn.models.theory.seats import Groups, Law, Theory, flow
from iterlearn.models.world import World


def choice_shape(kind: LearnerType) -> tuple[float, float]:
    """A choice's offset from the posterior's mean, in deviations, and its share of variance."""
    if isinstance(kind.policy, Utility):
        return float(special.ndtri(kind.policy.level or 0.5)), 0.0
    if kind.policy.sharpness is None:
        raise none_because("plug-in policies are solved only for languages with counted sentences")
    return 0.0, 1 / kind.policy.sharpness


def ratio(language: Any, kind: LearnerType) -> float:
    """r = σ²/σ̄²: how many items the prior is worth."""
    return float(language.noise / np.ravel(kind.prior.variance)[0])


def prior_pull(language: Any, kind: LearnerType, items: int) -> float:
    """The share of the way from the teacher to the prior that the mean learner goes."""
    r = ratio(language, kind)
    if isinstance(language, Regression):
        return wishart.prior_pull(items, language.dimensions, r)
    return r / (items + r)


def means(world: World, budget: Budget) -> Theory:
    language: Any = world.language
    regression, groups = isinstance(language, Regression), Groups.of(world)
    offsets = np.array([choice_shape(kind)[0] for kind in world.types])
    if regression and offsets.any():
        raise none_because(
            "an asymmetric loss shifts each learner by an amount that its design sets"
        )
    lengths = len(np.unique(world.items)) * len(world.types) * regression
    width = language.dimensions if regression else 1
    budget.spend(
        groups.cost(world, 3 * width) + lengths * 100_000 * width, "too many generations or seats"
    )
    priors = np.array([np.ravel(kind.prior.mean) for kind in world.types])

    def state(estimate: Array, variance: Array) -> Law:
        """Both are group × type × dimension."""
        parts = {"taught": estimate + offsets[:, None] * np.sqrt(variance)}
        parts |= {"estimate": estimate, "variance": variance + 0 * estimate}
        return {key: np.einsum("gk,gkd->gd", groups.types, values) for key, values in parts.items()}

    def learn(t: int, heard: Law) -> Law:
        pull = np.array([[prior_pull(language, kind, int(world.items[t]))] for kind in world.types])
        variances = pull * np.array([np.ravel(kind.prior.variance) for kind in world.types])
        taught = heard["taught"][:, None]
        return state(taught + pull * (priors - taught), variances)

    def founding(name: str) -> Array:
        values = np.array([np.ravel(getattr(group.belief, name)) for group in world.founders])
        return np.repeat(values[groups.founders][:, None], len(world.types), axis=1)

    laws = flow(world, groups, state(founding("mean"), founding("variance")), learn)
    estimate, variance = np.array(
        [[groups.mean(law["estimate"]), groups.mean(law["variance"])] for law in laws]
    ).transpose(1, 2, 0)
    if regression:
        return Theory("exact", {f"estimate:{i}": series for i, series in enumerate(estimate)})
    return Theory("exact", {"estimate": estimate[0], "variance": variance[0]})
