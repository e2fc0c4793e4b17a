"""Picks the theory that fits a scenario."""

import numpy as np

from iterlearn.agents.languages.clitics import Clitics
from iterlearn.agents.languages.finite import Finite
from iterlearn.agents.languages.frequency import Frequency
from iterlearn.agents.languages.gaussian import Gaussian
from iterlearn.agents.languages.rafferty import Rafferty
from iterlearn.agents.languages.regression import Regression
from iterlearn.models.theory import gaussian, grammars, lessons, limit, normal
from iterlearn.models.theory.budget import Budget, none_because
from iterlearn.models.theory.seats import Theory
from iterlearn.models.world import World


def solve(world: World, budget: Budget | None = None) -> Theory:
    """Raises NoTheory, with the reason, where none exists or it would pass the budget."""
    theory = _solve(world, budget or Budget())
    for name, values in (("items", world.items), ("total_items", world.total_items)):
        theory.means[name], theory.sds[name] = values.astype(float), np.zeros(len(values))
    return theory


def _solve(world: World, budget: Budget) -> Theory:
    language = world.language
    infinite = world.many and world.network.arcs is None and world.seats > 1
    if type(language) is Gaussian:
        return gaussian.predict(world, budget, infinite)
    if type(language) is Regression:
        return normal.means(world, budget)
    if not isinstance(language, Finite | Rafferty | Clitics | Frequency):
        raise none_because("a plug-in language has theory only if it is a Finite one")
    if infinite:
        return limit.predict(world, budget)
    if world.many:
        raise none_because(
            "with many teachers a learner's law is not linear in its teachers'. Theory covers "
            'teachers = "one" on any network, and teachers = "many" on complete'
        )
    if isinstance(language, Finite | Rafferty) and not world.blends:
        return grammars.predict(world, budget)
    if isinstance(language, Rafferty):
        raise none_because('redraw = "item" needs a table of sentences, so at most 8 bits')
    return lessons.predict(world, budget)
