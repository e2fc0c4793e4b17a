"""Theory for a scenario: predictions, transition matrices and the population's map."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from iterlearn.adjusting import adjusted
from iterlearn.agents.languages.finite import Finite
from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, NoTheory
from iterlearn.base.reading import announce
from iterlearn.frames import long_table, stacked, swept_columns
from iterlearn.models.theory import limit, transition
from iterlearn.models.theory.budget import Budget
from iterlearn.models.theory.seats import Groups, Theory
from iterlearn.models.theory.solve import solve
from iterlearn.models.world import World
from iterlearn.scenario import ScenarioLike, as_scenario, single

KINDS = {
    "exact": "exact for this network and size",
    "limit": "the infinite-population limit; a finite population can differ",
}


def predict(scenario: ScenarioLike) -> pd.DataFrame:
    """Each measure's mean over replicates, with its standard deviation where that is known.

    `attrs["kind"]` is "exact", or "limit" if any of it is an infinite-population limit.
    Raises NoTheory where there is none, or where it would be too large.
    """
    scenario = as_scenario(scenario)
    tables, kinds, notices, rows = [], set(), [], 0
    for point in scenario.points():
        one = scenario.at(point)
        rows += (one._world.generations + 1) * (len(one._world.reported) + 4)
        limits.within(rows, limits.SUMMARY_ROWS, "rows", "Use fewer generations or points.")
        theory = solve(one._world)
        names, length = list(theory.means), one._world.generations
        mean, sd = stacked(theory.means, names, length), stacked(theory.sds, names, length)
        tables.append(long_table(names, mean=mean, sd=sd).assign(**swept_columns(scenario, point)))
        kinds.add(theory.kind)
        notices += one._gathered.notices
    announce(notices)
    table = pd.concat(tables, ignore_index=True)
    table.attrs["kind"] = "limit" if "limit" in kinds else "exact"
    return table


def transition_matrix(scenario: ScenarioLike, generation: int = 1) -> Array:
    """P[i, j], the chance that a pupil of grammar i takes grammar j, averaged over types."""
    world = single(scenario)._world
    if not 1 <= generation <= world.generations:
        raise InputError(f"must be from 1 to {world.generations}.", "generation")
    language = world.language.at(generation)
    if not isinstance(language, Finite) or world.blends:
        raise NoTheory("a transition matrix needs a table of grammars, and one grammar a lesson.")
    items, groups, budget = int(world.items[generation]), Groups.of(world), Budget()
    for kind in world.types:
        transition.price(language, kind, items, budget)
    matrices = [transition.transition(language, kind, items, generation) for kind in world.types]
    return np.tensordot(groups.mean(groups.types), matrices, 1)


def population_map(
    scenario: ScenarioLike, cip_rate: float | None = None
) -> Callable[[float], float]:
    """One generation of an infinite population with many teachers, whatever the network.

    It maps the rate of the marked variant for clitics and frequency, and the second grammar's
    share for two grammars. With `cip_rate`, it maps the share of EP with that rate frozen.
    """
    return limit.one_step(single(scenario)._world, cip_rate)


def fixed_points(scenario: ScenarioLike, cip_rate: float | None = None) -> list[tuple[float, bool]]:
    """The fixed points of `population_map` in order, each with whether it is stable."""
    return limit.fixed_points(population_map(scenario, cip_rate))


def changing_measure(world: World, theory: Theory) -> str:
    """The measure that a change carries from near 0 to near 1."""
    language: Any = world.language
    if len(world.reported) == 2:
        return f"share:{language.name(1)}"
    if "rate" not in theory.means:
        raise InputError("a flip needs two grammars or a rate. Name a measure.", "measure")
    return "rate"


def flip_generation(scenario: ScenarioLike, measure: str | None = None) -> int | None:
    """The first generation in which theory puts the second grammar's share above ½, if any."""
    world = single(scenario)._world
    theory = solve(world)
    measure = measure or changing_measure(world, theory)
    if measure not in theory.means:
        raise InputError(f"has no theory. Choose from {', '.join(theory.means)}.", "measure")
    above = np.flatnonzero(theory.means[measure][1:] > 0.5)
    return int(above[0]) + 1 if len(above) else None


def tipping_point(
    scenario: ScenarioLike,
    key: str = "start.rate",
    low: float = 0.0,
    high: float = 1.0,
    measure: str | None = None,
) -> float:
    """The value of a key at which the scenario starts to flip within its generations.

    If the key is one of several shares or probabilities, the others make up the rest.
    """
    base = single(scenario)

    def flips(value: float) -> bool:
        return flip_generation(adjusted(base, {key: value}), measure) is not None

    if (at_low := flips(low)) == flips(high):
        what = "flips" if at_low else "does not flip"
        raise InputError(f"the scenario {what} at both {low} and {high}. Widen the range.", key)
    for _ in range(36):
        middle = (low + high) / 2
        low, high = (middle, high) if flips(middle) == at_low else (low, middle)
    return (low + high) / 2
