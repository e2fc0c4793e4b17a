"""Gives a scenario's theory: predictions, transition matrices, fixed points and flips."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from iterlearn.agents.languages.capabilities import Proportions, Tabled
from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, NoTheory, argument
from iterlearn.base.reading import announce
from iterlearn.models.measures.named import measure as measure_kinds
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec
from iterlearn.results.tables import long_table, stacked, swept_columns
from iterlearn.scenario.build import Built, build
from iterlearn.scenario.data import ScenarioLike, adjusted, as_scenario, single
from iterlearn.theory import lessons, limit
from iterlearn.theory.base import Theory
from iterlearn.theory.budget import Budget, none_because
from iterlearn.theory.features import features
from iterlearn.theory.grammars import GrammarChain
from iterlearn.theory.numerics import transition
from iterlearn.theory.numerics.seats import Groups
from iterlearn.theory.solve import solve, solve_exactly


def predict(scenario: ScenarioLike, finite: bool = False) -> pd.DataFrame:
    """Work out a scenario's results by theory, without simulating, and return a pandas frame.

    For each `generation` and `measure`, it has the `mean` that endless replicates would give, and
    their standard deviation `sd` if that is known. Its `attrs["kind"]` is "exact", or "limit" if
    any of it holds only for an infinite population. The function raises `NoTheory` if there is no
    theory, or if it would take too much work. docs/concepts/theory.md says when that is so.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        finite: Whether to solve for the scenario's own number of seats, and never a limit.

    Example:
        >>> table = iterlearn.predict("chain").set_index(["generation", "measure"])
        >>> print(table.loc[(25, "share:VSO"), "mean"].round(3))
        0.5
        >>> table = iterlearn.predict("portuguese", finite=True)
        >>> table = table.set_index(["generation", "measure"])
        >>> print(table.loc[(8, "share:EP"), "mean"].round(4))
        0.5773
    """
    scenario = as_scenario(scenario)
    tables, labels, notices, rows = [], set(), [], 0
    for point in scenario.points():
        built = build(scenario.at(point))
        rows += (built.spec.generations + 1) * measure_plan(built.spec).width
        limits.within(rows, limits.SUMMARY_ROWS, "rows", "Use fewer generations or points.")
        theory = solve_exactly(built.spec) if finite else solve(built.spec)
        names, length = list(theory.means), built.spec.generations
        mean, sd = stacked(theory.means, names, length), stacked(theory.sds, names, length)
        swept = swept_columns(scenario.sweep, point)
        tables.append(long_table(names, mean=mean, sd=sd).assign(**swept))
        labels.add(theory.label)
        notices += built.notices + _notices_of_unsolved_measures(built, theory, finite)
    announce(notices)
    table = pd.concat(tables, ignore_index=True)
    table.attrs["kind"] = "limit" if "limit" in labels else "exact"
    return table


def _notices_of_unsolved_measures(built: Built, theory: Theory, finite: bool) -> list[str]:
    """Return a notice for each measure in `record.measures` that the theory does not cover."""
    solved = {name.partition(":")[0] for name in theory.means}
    asked = (measure_kinds.as_table(entry)["kind"] for entry in built.keys.record.measures or ())
    hint = "" if finite else f" {argument('finite', True)} may have some."
    return [
        f"The measure `{name}` has no theory here.{hint}" for name in asked if name not in solved
    ]


def transition_matrix(scenario: ScenarioLike, generation: int = 1) -> Array:
    """Return the matrix P of the chances that a teacher's grammar leads to each learner's grammar.

    `P[i, j]` is the chance that a learner takes grammar j from a teacher who has grammar i. It is
    averaged over the types of learner. For `frequency` and `variants`, i and j number the lessons
    that the teacher and the learner heard, from all of the first variant to all of the last.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        generation: The generation of the learner, which matters if lessons change.
    """
    spec = build(scenario).spec
    if not 1 <= generation <= spec.generations:
        raise InputError(f"must be from 1 to {spec.generations}.", "generation")
    if "inheritance" in features(spec):
        raise NoTheory("with [inheritance] the types' shares change, so there is no one matrix.")
    conditions = spec.at(generation)
    if conditions.language.offers(Proportions):
        return lessons.transition(spec, generation)
    language = conditions.language.offers(Tabled)
    if not language or not conditions.teaching.speech_model.one_grammar_a_lesson:
        raise NoTheory("a transition matrix needs a table of grammars, and one grammar a lesson.")
    if refusal := GrammarChain().unknown_override(spec):
        raise none_because(refusal)
    groups, budget = Groups.of(spec), Budget()
    for learner_type in conditions.types:
        transition.price(language, learner_type, conditions.length(learner_type), budget)
    matrices = [
        transition.transition(language, learner_type, conditions.length(learner_type), generation)
        for learner_type in conditions.types
    ]
    type_shares = groups.mean(groups.types(conditions))
    return np.tensordot(type_shares, matrices, 1)


def population_map(
    scenario: ScenarioLike, cip_rate: float | None = None
) -> Callable[[float], float]:
    """Return the function that takes an infinite population from one generation to the next.

    Learners have many teachers, and the network is ignored. For `clitics` and `frequency`, the
    function takes one generation's rate of the marked variant and returns the next generation's.
    For a table of two grammars, it does the same with the second grammar's share.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        cip_rate: For the language `clitics`, a rate of enclisis at which to hold the speakers of
            the grammar CIP. The map is then of the share of EP speakers, and not of the rate.
    """
    return limit.one_step(build(scenario).spec, cip_rate)


def fixed_points(scenario: ScenarioLike, cip_rate: float | None = None) -> list[tuple[float, bool]]:
    """Return the values that `population_map` leaves unchanged, as pairs (value, is stable).

    They come in rising order. A value is stable if a population that is near it moves towards it.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        cip_rate: For the language `clitics`, a rate of enclisis at which to hold the speakers of
            the grammar CIP. The map is then of the share of EP speakers, and not of the rate.
    """
    return limit.fixed_points(population_map(scenario, cip_rate))


def changing_measure(spec: Spec, theory: Theory) -> str:
    """Name the measure that tracks a change: the second of two grammars' shares, or else "rate"."""
    if len(measure_plan(spec).share_names) == 2:
        return measure_plan(spec).share_names[1]
    if "rate" not in theory.means:
        raise InputError("a flip needs two grammars or a rate. Name a measure.", "measure")
    return "rate"


def flip_generation(scenario: ScenarioLike, measure: str | None = None) -> int | None:
    """Return the first generation in which, by theory, most speakers hold the second grammar.

    In a language that does not have two grammars, it watches for the rate to pass ½ instead. It
    returns None if that does not happen within the scenario's generations.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        measure: The name of another measure to watch, until it passes ½.

    Example:
        >>> iterlearn.flip_generation("portuguese")
        8
    """
    spec = build(scenario).spec
    theory = solve(spec)
    measure = measure or changing_measure(spec, theory)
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
    """Return the value of a key at which a scenario starts to flip to the other grammar.

    A scenario flips if `flip_generation` finds a flip within its generations. The search repeatedly
    halves the range from `low` to `high`.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        key: A numeric key. If it is one of several probabilities, the others make up the rest.
        low: A value on one side of the tipping point.
        high: A value on its other side.
        measure: What flips, as in `flip_generation`.
    """
    base = single(scenario)

    def flips(value: float) -> bool:
        return flip_generation(adjusted(base, {key: value}), measure) is not None

    if (flips_at_low := flips(low)) == flips(high):
        behaviour = "flips" if flips_at_low else "does not flip"
        raise InputError(
            f"the scenario {behaviour} at both {low} and {high}. Widen the range.", key
        )
    for _ in range(36):
        middle = (low + high) / 2
        low, high = (middle, high) if flips(middle) == flips_at_low else (low, middle)
    return (low + high) / 2
