"""Exact outcomes of a finite population, beyond the mean: whole laws, and fixation."""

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
    """The exact chance of each value of a measure: a row for each generation, a column a value.

    Raises NoTheory where the population's law is not known, or is too large.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        measure: Its name in `summary.csv`.
        bins: About how many intervals to gather the values in. A rate that is sampled is
            continuous, and by default comes in 1,000.

    Example:
        >>> chances = law("portuguese", "share:EP")
        >>> print(chances.loc[8, 1.0].round(3), chances.loc[8].sum().round(6))
        0.378 1.0
    """
    if bins is not None and not (isinstance(bins, int) and 1 <= bins <= 1000):
        raise InputError(f"should be a whole number from 1 to 1,000, not {bins!r}.", "bins")
    built = build(scenario)
    announce(built.notices)
    laws = solve_with_laws(built.spec)[1]
    if measure not in laws.measures:
        raise NoTheory(f"{measure!r} has no exact law. {suggestion(measure, laws.measures)}")
    generations = np.arange(built.spec.generations + 1)
    cells = len(generations) * laws.of(measure, generations[-1:]).low.size
    limits.within(cells, limits.THEORY_TABLE_CELLS, "chances", "Use fewer generations.")
    found = laws.of(measure, generations)
    atoms = (found.low == found.high).all()
    if bins:  # continuous laws are cut only where their own narrow bins are
        even = np.linspace(0, len(found.low), bins + 1).round() / len(found.low)
        found = found.binned(edges_for(found.low, bins) if atoms else even)
    columns = pd.Index(found.low)
    if bins or not atoms:
        columns = pd.IntervalIndex.from_arrays(found.low, found.high, closed="left")
    index = pd.Index(generations, name="generation")
    return pd.DataFrame(found.chances, index, columns.rename(measure))


def fixation(scenario: ScenarioLike, grammar: str) -> Fixation:
    """The exact chance that every seat comes to hold a grammar, and how long that takes.

    It is the theory of `Result.fixation`. Raises NoTheory where the population's law is not known.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example. It may be a sweep.
        grammar: Its name.

    Example:
        >>> print(fixation("drift", "new").table.loc[0, "eventual_chance"].round(6))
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
        theory, laws = solve_with_laws(spec)
        so_far = np.maximum.accumulate(np.clip(theory.means[f"fixed:{language.name(index)}"], 0, 1))
        chances, swept = np.diff(so_far, prepend=0), swept_columns(scenario.sweep, point)
        row = {"chance": so_far[-1], **_others(theory, so_far[-1]), **timing(chances)}
        rows.append(swept | row | _eventual(laws, index, chances))
        times.append(times_table(swept, chances))
    return Fixation(pd.DataFrame(rows), pd.concat(times, ignore_index=True))


def _until_fixed(spec: Spec, grammar: int) -> Spec:
    """Once it stops at that grammar, `fixed` is the chance of having got there."""
    others = spec.stop.grammars if spec.stop else ()
    stop = Stop(None if others is None else (*others, grammar))
    return replace(spec, stop=stop, outcomes=Outcomes(named=(Fixed(),)))


def _others(theory: Theory, chance: float) -> dict[str, float]:
    agreed = sum(series[-1] for name, series in theory.means.items() if name.startswith("fixed:"))
    return {"lost": max(agreed - chance, 0), "undecided": max(1 - agreed, 0)}


def _eventual(laws: Laws, grammar: int, chances: Array) -> dict[str, float]:
    later, wait = laws.eventually(grammar) or (np.nan, np.nan)
    chance = chances.sum() + later
    time = chances @ np.arange(len(chances)) + later * (len(chances) - 1 + wait)
    return {"eventual_chance": chance, "eventual_time": time / chance if chance > 0 else np.nan}
