"""Theory for an infinite population whose learners prefer some grammars, or whose teaching changes.

Let x be the shares of the profiles (see `finite/profiles.py`) and w(x) the preference's weights. A
teacher's profile has the distribution x ∘ w(x), normalised. The next x is the distribution of its
pupil's profile, whether that pupil has one teacher or many.
"""

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.spec import Spec
from iterlearn.theory.base import NOT_APPLICABLE, PREDICT_FINITE, Theory
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.features import features
from iterlearn.theory.finite.profiles import ProfileSolver, list_profiles
from iterlearn.theory.limit import as_limit
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.propagation import SeatDistributions, propagate
from iterlearn.theory.numerics.seats import Groups, network_matters


class Selection(ProfileSolver):
    """The solver for an infinite, complete network with a preference among teachers.

    It also covers a scenario that switches between one teacher and many.
    """

    supported_features = frozenset({"one teacher", "many teachers", "prefer", "shock", "stop"})
    follows_depth = True

    def objection(self, spec: Spec) -> str | None:
        used = features(spec)
        switches_teaching = {"one teacher", "many teachers"} <= used
        if not ("prefer" in used or switches_teaching):
            return NOT_APPLICABLE
        if spec.seats == 1 or network_matters(spec):
            what = "prefers some grammars" if "prefer" in used else "hears many teachers"
            return (
                f"each learner {what}, so what it learns depends on the exact mix of speakers "
                "around it. There is theory for a population where anyone may teach anyone, and "
                f"{PREDICT_FINITE} also covers very small networks"
            )
        many_teacher_eras = [now for _, now in spec.eras if now.teaching.many]
        if any(now.teachers.parent or now.teachers.cohort for now in many_teacher_eras):
            return "learners who favour a parent or one cohort each hear a different mix"
        return super().objection(spec)

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        profiles, groups = list_profiles(spec, budget), Groups.of(spec)
        if profiles.sampled_rates:
            raise none_because("rates that are sampled have too many states to list")
        budget.spend(3 * groups.cost(spec, profiles.size**2 / 10), "too many generations")
        names, values = profiles.additive(0)
        averages = Averages(spec, groups, names, limit=True)

        def weigh_teachers(t: int, recent: SeatDistributions) -> SeatDistributions:
            """Return the distribution of a teacher's profile, once the preference is applied."""
            return {None: profiles.heard(t, groups, recent[None])}

        def learn(t: int, teachers: SeatDistributions) -> SeatDistributions:
            """Return the distribution of a newcomer's profile, given that of its teachers'."""
            by_type = profiles.learned(t, teachers[None], budget)
            if averages.by_type:
                averages.newcomers(by_type @ profiles.additive(t)[1])
            return {None: np.einsum("gk,kgp->gp", groups.types(spec.at(t)), by_type)}

        start: SeatDistributions = {None: profiles.founding[groups.founders]}
        profile_shares: list[Array] = []
        for t, distribution in enumerate(propagate(spec, groups, start, learn, weigh_teachers)):
            values = profiles.additive(t)[1] if spec.language_changes else values
            averages.add(distribution[None] @ values)
            profile_shares.append(groups.mean(distribution[None]))
        return as_limit(spec, averages, profiles.shares(np.array(profile_shares)))
