"""An infinite population whose learners prefer some grammars, or whose teaching changes.

With x the shares of the profiles and w(x) the preference's weights, a teacher has the law
x ∘ w(x), normalised. The next x is the law of its pupil, whether that has one teacher or many.
"""

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.spec import Spec
from iterlearn.theory.base import NOT_MINE, Theory
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.features import features
from iterlearn.theory.finite.profiles import OverProfiles, profiles_of
from iterlearn.theory.limit import as_limit
from iterlearn.theory.numerics.averages import Averages
from iterlearn.theory.numerics.seats import Groups, Law, flow, is_wired


class Selection(OverProfiles):
    knows = frozenset({"one teacher", "many teachers", "prefer", "shock", "stop"})
    follows_depth = True

    def objection(self, spec: Spec) -> str | None:
        if not ("prefer" in features(spec) or {"one teacher", "many teachers"} <= features(spec)):
            return NOT_MINE
        if spec.seats == 1 or is_wired(spec):
            what = "a preference for grammars" if "prefer" in features(spec) else "many teachers"
            return (
                f"with {what}, a learner's law is not linear in its teachers'. Theory covers "
                "complete networks, and with `--finite` very small ones"
            )
        many = [now for _, now in spec.eras if now.teaching.many]
        if any(now.teachers.parent or now.teachers.cohort for now in many):
            return "with a parent's weight or cohorts, learners hear different mixtures"
        return super().objection(spec)

    def solve(self, spec: Spec, budget: Budget) -> Theory:
        profiles, groups = profiles_of(spec, budget), Groups.of(spec)
        if profiles.drawn:
            raise none_because("rates that are sampled have too many states to list")
        budget.spend(3 * groups.cost(spec, profiles.size**2 / 10), "too many generations")
        names, values = profiles.additive(0)
        averages = Averages(spec, groups, names, limit=True)

        def prefer(t: int, recent: Law) -> Law:
            return {None: profiles.heard(t, groups, recent[None])}

        def learn(t: int, heard: Law) -> Law:
            by_type = profiles.learned(t, heard[None], budget)
            if averages.by_type:
                averages.newcomers(by_type @ profiles.additive(t)[1])
            return {None: np.einsum("gk,kgp->gp", groups.types(spec.at(t)), by_type)}

        start: Law = {None: profiles.founding[groups.founders]}
        overall: list[Array] = []
        for t, law in enumerate(flow(spec, groups, start, learn, prefer)):
            values = profiles.additive(t)[1] if spec.language_changes else values
            averages.add(law[None] @ values)
            overall.append(groups.mean(law[None]))
        return as_limit(spec, averages, profiles.shares(np.array(overall)))
