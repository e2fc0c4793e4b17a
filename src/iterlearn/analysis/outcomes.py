"""Gives exact outcomes of a finite population: a measure's distribution, and fixation."""

from dataclasses import replace

import numpy as np
import pandas as pd

from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, NoTheory, at, suggestion
from iterlearn.base.histogram import edges_for
from iterlearn.base.reading import announce
from iterlearn.models.measures.named import Fixed
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Outcomes, Spec, Stop
from iterlearn.results.fixation import Fixation, times_table, timing
from iterlearn.results.tables import swept_columns
from iterlearn.scenario.build import build
from iterlearn.scenario.data import ScenarioLike, as_scenario
from iterlearn.theory.base import Laws, Theory
from iterlearn.theory.solve import solve_with_laws


def law(scenario: ScenarioLike, measure: str, bins: int | None = None) -> pd.DataFrame:
    """Return the exact chance of each value of a measure, in each generation.

    The table has a row for each generation and a column for each value. The function raises
    `NoTheory` if it cannot work out the chance of each state of the population.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        measure: The measure's name, as in `summary.csv`.
        bins: About how many intervals to gather the values in. A rate that is sampled is
            continuous, and by default comes in 1,000.

    Example:
        >>> chances = iterlearn.law("portuguese", "share:EP")
        >>> print(chances.loc[8, 1.0].round(3), chances.loc[8].sum().round(6))
        0.378 1.0
    """
    if bins is not None and not (isinstance(bins, int) and 1 <= bins <= 1000):
        raise InputError(f"should be a whole number from 1 to 1,000, not {bins!r}.", "bins")
    built = build(scenario)
    announce(built.notices)
    distributions = solve_with_laws(built.spec)[1]
    if measure not in distributions.measures:
        raise NoTheory(
            f"{measure!r} has no exact law. {suggestion(measure, distributions.measures)}"
        )
    generations = np.arange(built.spec.generations + 1)
    cells = len(generations) * distributions.of(measure, generations[-1:]).low.size
    limits.within(cells, limits.THEORY_TABLE_CELLS, "chances", "Use fewer generations.")
    distribution = distributions.of(measure, generations)
    is_discrete = (distribution.low == distribution.high).all()
    if bins:
        # A continuous distribution comes in narrow bins, and can be cut only at their edges.
        even_edges = np.linspace(0, len(distribution.low), bins + 1).round() / len(distribution.low)
        distribution = distribution.binned(
            edges_for(distribution.low, bins) if is_discrete else even_edges
        )
    columns = pd.Index(distribution.low)
    if bins or not is_discrete:
        columns = pd.IntervalIndex.from_arrays(distribution.low, distribution.high, closed="left")
    index = pd.Index(generations, name="generation")
    return pd.DataFrame(distribution.chances, index, columns.rename(measure))


def fixation(scenario: ScenarioLike, grammar: str) -> Fixation:
    """Return the exact chance that every seat comes to hold a grammar, and how long that takes.

    The answer is a `Fixation`. `Result.fixation` estimates the same numbers from a simulation.
    This function raises `NoTheory` if it cannot work out the chance of each state of the
    population.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example. It may be a sweep.
        grammar: The name of the grammar.

    Example:
        >>> print(iterlearn.fixation("drift", "new").table.loc[0, "eventual_chance"].round(6))
        0.3
    """
    scenario, rows, times = as_scenario(scenario), [], []
    for point in scenario.points():
        built = build(scenario.at(point))
        announce(built.notices)
        if not (language := built.spec.language.offers(Listed)):
            raise NoTheory("fixation has theory only for listed grammars.")
        with at("grammar"):
            index = language.index(grammar)
        if index not in measure_plan(built.spec).reported:
            raise NoTheory("among so many grammars, only the founders' are followed.", "grammar")
        spec = _until_fixed(built.spec, index)
        theory, distributions = solve_with_laws(spec)
        fixed = np.clip(theory.means[f"fixed:{language.name(index)}"], 0, 1)
        cumulative = np.maximum.accumulate(fixed)  # rounding must not make a cumulative chance fall
        chances = np.diff(cumulative, prepend=0)
        swept = swept_columns(scenario.sweep, point)
        row = {
            "chance": cumulative[-1],
            **_other_endings(theory, cumulative[-1]),
            **timing(chances),
        }
        rows.append(swept | row | _eventual(distributions, index, chances))
        times.append(times_table(swept, chances))
    return Fixation(pd.DataFrame(rows), pd.concat(times, ignore_index=True))


def _until_fixed(spec: Spec, grammar: int) -> Spec:
    """Return a spec that also stops when `grammar` is fixed, and reports the measure `fixed`.

    The mean of that measure is then the chance that fixation has happened by each generation.
    """
    others = spec.stop.grammars if spec.stop else ()
    stop = Stop(None if others is None else (*others, grammar))
    return replace(spec, stop=stop, outcomes=Outcomes(named=(Fixed(),)))


def _other_endings(theory: Theory, chance: float) -> dict[str, float]:
    """Return the final chances that another grammar is fixed ("lost") and none is ("undecided").

    `chance` is the chance that the grammar of interest is fixed by the last generation.
    """
    any_fixed = sum(
        series[-1] for name, series in theory.means.items() if name.startswith("fixed:")
    )
    return {"lost": max(any_fixed - chance, 0), "undecided": max(1 - any_fixed, 0)}


def _eventual(distributions: Laws, grammar: int, chances: Array) -> dict[str, float]:
    """Return the chance that a grammar is ever fixed, and the mean generation of that if it is.

    `chances`, of shape (generations + 1,), is the chance of fixation in each generation of the
    scenario. What happens later comes from `distributions`, and is NaN if they cannot tell.
    """
    later_chance, later_wait = distributions.eventually(grammar) or (np.nan, np.nan)
    chance = chances.sum() + later_chance
    weighted_time = chances @ np.arange(len(chances)) + later_chance * (
        len(chances) - 1 + later_wait
    )
    return {
        "eventual_chance": chance,
        "eventual_time": weighted_time / chance if chance > 0 else np.nan,
    }
