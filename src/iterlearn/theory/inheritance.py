"""Theory for an infinite population in which newcomers inherit their type from a parent.

Let x[k, p] be the share of adults of type k with the profile p (see `finite/profiles.py`), and w[p]
the weight that `inheritance.prefer` gives such a parent. A newcomer's type has the distribution

    τ[k] = (1 − mutation) · Σₚ x[k, p] w[p] / Σ x w  +  mutation · share[k]

Its teachers are drawn separately, so the newcomers are τ[k] · P(p | type k, the teachers).
"""

from dataclasses import replace

import numpy as np

from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions
from iterlearn.models.measures.subsets import type_suffix
from iterlearn.models.mechanisms.inheritance import Inheritance
from iterlearn.models.spec import Spec
from iterlearn.theory.base import NOT_APPLICABLE, Theory
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.features import features
from iterlearn.theory.finite.profiles import Profiles, ProfileSolver, list_profiles
from iterlearn.theory.limit import as_limit
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.propagation import SeatDistributions, propagate
from iterlearn.theory.numerics.seats import Groups, network_matters


class InheritedTypes(ProfileSolver):
    """The solver that follows pairs of a type and a profile on an infinite, complete network."""

    supported_features = frozenset(
        {"one teacher", "many teachers", "prefer", "shock", "stop", "inheritance"}
    )
    follows_depth = True

    def objection(self, spec: Spec) -> str | None:
        if "inheritance" not in features(spec):
            return NOT_APPLICABLE
        eras = [now for _, now in spec.eras]
        parents = (_inheritance(now).parents(now.network).network for now in eras)
        if spec.seats == 1 or network_matters(spec) or any(x.arcs is not None for x in parents):
            return "inherited types have theory only on a complete network, as its infinite limit"
        preferences = (_inheritance(now).preference for now in eras)
        if any(preference and preference.looks == "speaker" for preference in preferences):
            return "parents are preferred by their age, type or traits"
        if any(now.teaching.many and (now.teachers.parent or now.teachers.cohort) for now in eras):
            return "learners who favour a parent or one cohort each hear a different mix"
        objection = super().objection(spec)
        needs_a_table = "inherited types have theory only for a table of grammars, or for rates"
        return needs_a_table if objection == NOT_APPLICABLE else objection

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        profiles, groups, types = list_profiles(spec, budget), Groups.of(spec), spec.at(0).types
        if profiles.sampled_rates:
            raise none_because("rates that are sampled have too many states to list")
        work = 3 * groups.cost(spec, len(types) * profiles.size**2 / 10)
        budget.spend(work, "too many generations")
        founders = profiles.founding[groups.founders]
        # The share of each type and profile in each group of seats: (groups, types, profiles).
        pairs = groups.types(spec.at(0))[:, :, None] * founders[:, None]

        def weigh_teachers(t: int, recent: SeatDistributions) -> SeatDistributions:
            """Return the distribution of a teacher's profile, once any preference is applied."""
            return {None: profiles.heard(t, groups, recent[None])}

        def learn(t: int, teachers: SeatDistributions) -> SeatDistributions:
            """Move `pairs` on a generation, and return the distribution of a newcomer's profile."""
            nonlocal pairs
            by_type = profiles.learned(t, teachers[None], budget).swapaxes(0, 1)
            newcomers = _newcomer_types(profiles, groups, pairs, t)[:, :, None] * by_type
            turnover = spec.at(t).turnover
            pairs = turnover * newcomers + (1 - turnover) * pairs
            return {None: newcomers.sum(axis=1)}

        names, values = profiles.additive(0)
        # `Averages` takes a type to be independent of the past, so types are averaged here instead.
        without_types = replace(spec, outcomes=replace(spec.outcomes, by_type=False))
        type_names = [f"type:{learner_type.name}" for learner_type in types]
        averages = Averages(without_types, groups, [*names, *type_names], limit=True)
        profile_shares, type_means = [], []
        for t, _ in enumerate(propagate(spec, groups, {None: founders}, learn, weigh_teachers)):
            values = profiles.additive(t)[1] if spec.language_changes else values
            averages.add(np.hstack([pairs.sum(axis=1) @ values, pairs.sum(axis=2)]))
            overall = np.tensordot(groups.sizes / spec.seats, pairs, 1)
            members = overall.sum(axis=1, keepdims=True)
            profile_shares.append(overall.sum(axis=0))
            type_means.append(overall @ values / np.where(members > 0, members, np.nan))
        theory = as_limit(spec, averages, profiles.shares(np.array(profile_shares)))
        if spec.outcomes.by_type and not spec.stop:
            by_type = np.stack(type_means, axis=-1)
            for learner_type, table in zip(types, by_type, strict=True):
                for name, series in zip(names, table, strict=True):
                    theory.means[name + type_suffix(learner_type.name)] = series
                    theory.sds[name + type_suffix(learner_type.name)] = 0 * series
        return theory


def _inheritance(now: Conditions) -> Inheritance:
    return next(mechanism for mechanism in now.mechanisms if isinstance(mechanism, Inheritance))


def _newcomer_types(profiles: Profiles, groups: Groups, pairs: Array, t: int) -> Array:
    """Return τ for each group of seats, as (groups, types), given the last generation's `pairs`."""
    now = profiles.spec.at(t)
    inheritance, by_shares = _inheritance(now), groups.types(now)
    parents = np.tensordot(groups.sizes / groups.sizes.sum(), pairs, 1)  # (types, profiles)
    if inheritance.preference and inheritance.preference.looks:
        shares, language = profiles.shares(parents.sum(axis=0)), now.language.offering(Listed)
        weights = inheritance.preference.weights(shares, language, t)[profiles.columns["grammar"]]
        parents = parents * weights if (parents * weights).any() else parents
    inherited = parents.sum(axis=1) / parents.sum()
    chances = (1 - inheritance.mutation) * inherited + inheritance.mutation * by_shares
    pinned = now.type_assignment.pinned
    if pinned is None:
        return np.asarray(chances)
    return np.where(pinned[groups.seats, None] >= 0, by_shares, chances)
