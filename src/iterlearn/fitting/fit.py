"""`iterlearn.fit`: a mechanism of change against a logistic curve, on the same counts."""

import math
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from iterlearn.base import limits
from iterlearn.base.errors import InputError, brief
from iterlearn.base.reading import announce, notice
from iterlearn.fitting.bootstrap import FEWEST, Bootstrap, change, reaches
from iterlearn.fitting.columns import Names, Source, Where, as_list
from iterlearn.fitting.corpus import Corpus, read_corpus
from iterlearn.fitting.free import Bounds, FreeKeys, unswept
from iterlearn.fitting.likelihood import Likelihood, fit_logistic
from iterlearn.fitting.progress import counted
from iterlearn.fitting.saving import save
from iterlearn.fitting.search import LEVEL
from iterlearn.fitting.trajectories import Course, Design, MeanCurve, OneHistory
from iterlearn.fitting.variability import largest_sd
from iterlearn.fitting.verdict import preferred, verdict
from iterlearn.results.format import Info
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, ScenarioLike, adjusted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_GENERATIONS = 10_000
_MOST_BOOTSTRAP_CELLS = 100_000_000


@dataclass
class Fit:
    """What `fit` returns.

    Args:
        info: What fit.json holds.
        scenario: With the fitted values.
        data: The year, count and total of each row.
        curves: By year, the rate of the `model` and of the `logistic` curve. For one history it is
            the mean given the counts, and `low` and `high` hold 95% of it.
    """

    info: dict[str, Any]
    scenario: Scenario
    data: pd.DataFrame
    curves: pd.DataFrame

    @property
    def parameters(self) -> pd.DataFrame:
        """Each free key's estimate, with its 95% interval."""
        rows = self.info["model"]["parameters"].items()
        return pd.DataFrame([{"key": key, **row} for key, row in rows])

    @property
    def verdict(self) -> str:
        """Which curve fits better, in words."""
        return str(self.info["verdict"])

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """The counts with both curves, on `ax` or a new figure."""
        from iterlearn.plots.corpus import fitted

        return fitted(self.data, self.curves, self.info, ax)

    def __repr__(self) -> str:
        return f"{self.parameters.to_string(index=False)}\n{self.verdict}"


def fit(
    scenario: ScenarioLike,
    counts: Source,
    *,
    time: Names,
    count: Names,
    free: Bounds,
    against: Sequence[str] = (),
    total: str | None = None,
    years_per_generation: float = 25.0,
    origin: float | None = None,
    likelihood: str = "binomial",
    measure: str = "rate",
    sheet: str | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    where: Where = (),
    variant: str | None = None,
    tokens: str | None = None,
    finite: bool = False,
    null: Mapping[str, float] | None = None,
    bootstrap: int = 999,
    least_change: float | None = None,
    progress: bool = False,
) -> Fit:
    """Maximise the likelihood of dated counts over the `free` keys, each within its bounds.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        counts: A table's path, or a pandas frame.
        time: The column of dates, or two for the start and end of a period.
        count: The column of the marked variant. Several are summed.
        free: The lowest and highest value of each key to fit.
        against: The columns of its rivals.
        total: Or the column of all variants together.
        years_per_generation: How dates become generations.
        origin: The year of generation 0. By default, the earliest date.
        likelihood: "binomial", or "beta-binomial" where texts differ more than chance allows.
        measure: What the counts estimate: "rate", or a share such as "share:EP".
        sheet: Of a workbook with several.
        seed: Of the search and the bootstrap.
        out: A folder for the fit, the fitted scenario and a plot.
        where: The rows to keep, as in {"type": "negdecl"}. A list of values keeps each.
        variant: A column that names each row's variant. `count` and `against` are then its values.
        tokens: With `variant`, the column of each row's number of tokens. By default, one a row.
        finite: Whether the counts are one history of a finite population, and not its mean curve.
        null: Values at which to hold some free keys, to test the rest of the model against.
        bootstrap: How many corpora to draw from the null. With 0 there is no p.
        least_change: The least change in rate for which you would have studied the case. By
            default that of the counts, which makes `p_changed` cautious.
        progress: Whether to show a bar.
    """
    if (family := likelihood.lower().replace("_", "-")) not in ("binomial", "beta-binomial"):
        raise InputError(f"should be binomial or beta-binomial, not {likelihood!r}.", "likelihood")
    if seed < 0:
        raise InputError("should be at least 0.", "seed")
    if bootstrap and bootstrap < FEWEST:
        raise InputError(f"should be 0, or at least {FEWEST} so that p can reach 5%.", "bootstrap")
    if not free:
        raise InputError("needs at least one key.", "--free")
    marked, rivals = as_list(count), as_list(against)
    corpus = read_corpus(counts, time, marked, rivals, total, sheet, where, variant, tokens)
    origin = float(corpus.years.min() if origin is None else origin)
    design = _design(corpus, origin, years_per_generation)
    keys = FreeKeys(_lasting(unswept(scenario, free), design, finite), free)
    held = _checked_null(keys, free, null or {})
    if least_change is not None:
        _check_least_change(least_change, design, corpus, bool(held and bootstrap))
    score = Likelihood(corpus, family != "binomial")

    def course(scenario: Scenario) -> Course:
        return (OneHistory if finite else MeanCurve)(build(scenario).spec, measure)

    with counted(course, "Fitting the model", progress) as watched:
        model = _fitted(keys, watched, score, design, seed)
    built, (intercept, slope) = build(model.scenario), fit_logistic(score)
    announce(built.notices)
    info: Info = {
        "format": 1,
        "likelihood": family,
        "finite": finite,
        "measure": measure,
        "variant": " + ".join(marked),
        "origin": origin,
        "years_per_generation": years_per_generation,
        "seed": seed,
        "level": LEVEL,
        "rows": len(corpus.years),
        "tokens": int(corpus.totals.sum()),
        "model": model.info | {"theory": model.course.label, "seats": built.spec.seats},
        "logistic": _scored(*score(special.expit(intercept + slope * corpus.years)), 2)
        | {"midpoint": -intercept / slope if slope else None, "slope": slope},
    }
    path = model.course.path(design, corpus.counts, model.log_size)
    if finite:
        info["model"]["deviance"] = score.deviance(path["model"][design.generations])
    else:
        info["model"]["sd_of_histories"] = largest_sd(built.spec, measure, seed)
    if held:
        others = FreeKeys(
            adjusted(keys.base, held), {k: x for k, x in free.items() if k not in held}
        )
        with counted(course, "Fitting the null", progress) as watched:
            rival = _fitted(others, watched, score, design, seed)
        info["null"] = {"held": held, **rival.info}
        if bootstrap:
            _check_size(rival.course, bootstrap)
            test = Bootstrap(keys, held, course, design, score.overdispersed, least_change)
            with counted(course, "Bootstrap", progress, test.points) as test.course:
                values, rng = rival.values | held, np.random.default_rng(seed)
                info["null"] |= test.test(corpus.counts, values, rival.log_size, bootstrap, rng)
    info["preferred"] = preferred(info)
    info["verdict"] = verdict(info)
    known = origin + years_per_generation * np.arange(len(path["model"]))
    years = np.linspace(origin, corpus.years.max(), 400)
    curves = {"year": years, **{name: np.interp(years, known, x) for name, x in path.items()}}
    curves["logistic"] = special.expit(intercept + slope * years)
    data = pd.DataFrame({"year": corpus.years, "count": corpus.counts, "total": corpus.totals})
    result = Fit(info, model.scenario, data, pd.DataFrame(curves))
    if out is not None:
        fitted_to = f"{brief(info['variant'])} in {info['tokens']:,} tokens"
        fitted_to += f", with a log-likelihood of {model.info['log_likelihood']:.2f}"
        save(out, info, model.scenario, fitted_to, result.plot())
    return result


def _design(corpus: Corpus, origin: float, years_per_generation: float) -> Design:
    if not 0 < years_per_generation < math.inf:
        raise InputError("should be a number above 0.", "years-per-generation")
    if not origin <= corpus.years.min():
        raise InputError(f"is after the earliest date, {corpus.years.min():g}. Lower it.", "origin")
    if not (corpus.years.max() - origin) / years_per_generation <= _MOST_GENERATIONS:
        raise InputError(f"gives over {_MOST_GENERATIONS:,} generations.", "years-per-generation")
    return Design((corpus.years - origin) / years_per_generation, corpus.totals)


def _lasting(scenario: Scenario, design: Design, finite: bool) -> Scenario:
    """With as many generations as the dates need."""
    last = int(design.generations.max()) if finite else math.ceil(design.times.max() - 1e-9)
    if finite and "stop" in scenario.to_dict():
        notice("`stop` is left out, since a history goes on to its last date.")
        scenario = scenario.set({"stop": None})
    return scenario.set({"generations": max(last, 1)})


def _checked_null(keys: FreeKeys, free: Bounds, null: Mapping[str, float]) -> dict[str, float]:
    for key, value in null.items():
        if key not in free:
            raise InputError("must hold a key that is free. Add it to --free.", f"--null {key}")
        low, high = free[key]
        if isinstance(value, bool) or not (isinstance(value, int | float) and low <= value <= high):
            problem = f"needs a number from {low:g} to {high:g}, as in --free, not {brief(value)}."
            raise InputError(problem, f"--null {key}")
        if keys.whole[keys.keys.index(key)] and value % 1:
            raise InputError("needs a whole number.", f"--null {key}")
    return dict(null)


def _check_least_change(least: float, design: Design, corpus: Corpus, is_tested: bool) -> None:
    if not is_tested:
        raise InputError("is for the test of a null. Add --null, with a bootstrap.", "least-change")
    if not (least >= 0 and reaches(design, corpus.counts, least)):
        ours = math.floor(1000 * float(change(design, corpus.counts)) + 1e-9) / 1000
        problem = f"should be from 0 to {ours:g}, the change in these counts' rate, not {least:g}."
        raise InputError(problem, "least-change")


def _check_size(course: Course, bootstrap: int) -> None:
    states = sum(map(len, course.chain.values)) if isinstance(course, OneHistory) else 1000
    cure = "Use fewer corpora, seats or generations."
    limits.within(2 * bootstrap * states, _MOST_BOOTSTRAP_CELLS, "numbers", cure, "bootstrap")


class _Fitted(NamedTuple):
    values: dict[str, float]
    scenario: Scenario
    course: Course
    log_size: float | None
    info: Info


def _fitted(
    keys: FreeKeys,
    course: Callable[[Scenario], Course],
    score: Likelihood,
    design: Design,
    seed: int,
) -> _Fitted:
    def peak(own: Course) -> tuple[float, float | None]:
        return score.best(lambda log_size: own.height(design, score.corpus.counts, log_size))

    point, parameters = keys.estimate(lambda scenario: peak(course(scenario))[0], seed)
    height, log_size = peak(best := course(keys.at(point)))
    info = _scored(height, log_size, len(point)) | {"parameters": parameters}
    return _Fitted(keys.values(point), keys.at(point), best, log_size, info)


def _scored(height: float, log_size: float | None, parameters: int) -> Info:
    """`overdispersion` is the correlation within a text, which is one more parameter."""
    aic = 2 * (parameters + (log_size is not None)) - 2 * height
    correlation = None if log_size is None else float(special.expit(-log_size))
    return {"log_likelihood": height, "aic": aic, "overdispersion": correlation}
