"""`iterlearn.fit` fits a scenario to dated corpus counts, and compares it with a logistic curve."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, argument, argument_key, brief
from iterlearn.base.reading import announce, notice
from iterlearn.fitting.bootstrap import (
    FEWEST_CORPORA,
    Bootstrap,
    changed_enough,
    check_size,
    rate_change,
)
from iterlearn.fitting.columns import Names, Source, Where, as_list
from iterlearn.fitting.corpus import Corpus, read_corpus
from iterlearn.fitting.display import as_html
from iterlearn.fitting.free import Bounds, FreeKeys, without_sweep
from iterlearn.fitting.likelihood import Likelihood, Score, fit_logistic
from iterlearn.fitting.progress import counting_calls
from iterlearn.fitting.saving import save
from iterlearn.fitting.search import LEVEL
from iterlearn.fitting.trajectories import Design, MeanCurve, OneHistory, Trajectory
from iterlearn.fitting.variability import largest_sd
from iterlearn.fitting.verdict import corpus_verdict, preferred
from iterlearn.results.format import Info
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, ScenarioLike, adjusted

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_GENERATIONS = 10_000


@dataclass
class Fit:
    """The outcome of fitting a scenario to a corpus, as `fit` returns it.

    Attributes:
        info: The contents of `fit.json`, as a dict.
        scenario: The scenario, with its free keys set to their estimates.
        data: The year, count and total of each row.
        curves: The rates of the `model` and of the `logistic` curve, by `year`. With `finite`,
            `model` is the mean rate given the counts, and `low` and `high` are its 95% interval.
    """

    info: Info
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
        """A paragraph that says whether the model or a logistic curve fits the corpus better."""
        return str(self.info["verdict"])

    def plot(self, ax: "Axes | None" = None) -> "Figure":
        """Draw the counts with both curves, on `ax` or a new figure."""
        from iterlearn.plots.corpus import fitted

        return fitted(self.data, self.curves, self.info, ax)

    def __repr__(self) -> str:
        return f"{self.parameters.to_string(index=False)}\n{self.verdict}"

    def _repr_html_(self) -> str:
        return as_html(self.parameters, self.verdict, self.plot())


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
    """Fit a scenario to dated counts from a corpus, and return a `Fit`.

    It finds the values of the `free` keys that make the counts most likely.
    docs/how-to/fitting.md has worked examples.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        counts: A table's path, or a pandas frame.
        time: The column of dates, or two for the start and end of a period.
        count: The column that counts the variant whose rate is fitted. Several are summed.
        free: The lowest and highest value of each key to fit.
        against: The columns that count the competing variants.
        total: The column of all variants together, which may be given in place of `against`.
        years_per_generation: The length of a generation, which turns dates into generations.
        origin: The year of generation 0. By default, the earliest date.
        likelihood: "binomial", or "beta-binomial" where texts differ more than chance allows.
        measure: What the counts estimate: "rate", or a share such as "share:EP".
        sheet: The sheet to read, if the table is a workbook with several.
        seed: The random seed of the search and the bootstrap.
        out: A folder for the fit, the fitted scenario and a plot.
        where: The rows to keep, as in {"type": "negdecl"}. A list of values keeps each.
        variant: A column that names each row's variant. `count` and `against` are then its values.
        tokens: With `variant`, the column of each row's number of tokens. By default, one a row.
        finite: Whether the counts are one history of a finite population, and not its mean curve.
        null: A value for some of the free keys. The fit is tested against the simpler model in
            which those keys are held at these values.
        bootstrap: How many corpora to simulate from that model. With 0 there is no p-value.
        least_change: The smallest change in rate that would have led you to study this case. By
            default it is the change in your counts, which makes the p-value `p_changed` cautious.
        progress: Whether to show a progress bar.
    """
    family = likelihood.lower().replace("_", "-")
    if family not in ("binomial", "beta-binomial"):
        raise InputError(f"should be binomial or beta-binomial, not {likelihood!r}.", "likelihood")
    if seed < 0:
        raise InputError("should be at least 0.", "seed")
    if bootstrap and bootstrap < FEWEST_CORPORA:
        problem = f"should be 0, or at least {FEWEST_CORPORA} so that p can reach 5%."
        raise InputError(problem, "bootstrap")
    if not free:
        raise InputError("needs at least one key.", argument_key("free"))

    marked, rivals = as_list(count), as_list(against)
    corpus = read_corpus(counts, time, marked, rivals, total, sheet, where, variant, tokens)
    origin = float(corpus.years.min() if origin is None else origin)
    design = _design(corpus, origin, years_per_generation)
    keys = FreeKeys(_covering_the_dates(without_sweep(scenario, free), design, finite), free)
    held = dict(null or {})
    _check_null(held, keys, free)
    if least_change is not None:
        _check_least_change(least_change, design, corpus, has_test=bool(held and bootstrap))

    corpus_likelihood = Likelihood(corpus, overdispersed=family == "beta-binomial")
    fitter = _Fitter(corpus_likelihood, design, measure, finite, seed, progress)
    null_model = None
    if held:  # the null comes first, since its states can show that the bootstrap is too large
        check_size(bootstrap, design)
        still_free = {key: bounds for key, bounds in free.items() if key not in held}
        null_model = fitter.fit(FreeKeys(adjusted(keys.base, held), still_free), "Fitting the null")
        check_size(bootstrap, design, null_model.trajectory.states)
    model = fitter.fit(keys, "Fitting the model")
    built = build(model.scenario)
    announce(built.notices)
    intercept, slope = fit_logistic(corpus_likelihood)
    logistic_score = corpus_likelihood.score_rates(special.expit(intercept + slope * corpus.years))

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
        "model": model.info | {"theory": model.trajectory.label, "seats": built.spec.seats},
        "logistic": {
            **_score_info(logistic_score, parameter_count=2),
            "midpoint": -intercept / slope if slope else None,
            "slope": slope,
        },
    }
    path = model.trajectory.path(design, corpus.counts, model.log_concentration)
    if finite:
        info["model"]["deviance"] = corpus_likelihood.deviance(path["model"][design.generations])
    else:
        info["model"]["sd_of_histories"] = largest_sd(built.spec, measure, seed)
    if null_model:
        info["null"] = {"held": held, **null_model.info}
        if bootstrap:
            info["null"] |= fitter.test_null(keys, held, null_model, bootstrap, least_change)
    info["preferred"] = preferred(info)
    info["verdict"] = corpus_verdict(info)

    curves = _curves(path, origin, years_per_generation, corpus.years.max())
    curves["logistic"] = special.expit(intercept + slope * curves["year"])
    data = pd.DataFrame({"year": corpus.years, "count": corpus.counts, "total": corpus.totals})
    result = Fit(info, model.scenario, data, pd.DataFrame(curves))
    if out is not None:
        fitted_to = (
            f"{brief(info['variant'])} in {info['tokens']:,} tokens, "
            f"with a log-likelihood of {model.info['log_likelihood']:.2f}"
        )
        save(out, info, model.scenario, fitted_to, result.plot())
    return result


class _FittedModel(NamedTuple):
    """The full model or the null at its maximum likelihood, with its entry in fit.json."""

    estimates: dict[str, float]
    scenario: Scenario
    trajectory: Trajectory
    log_concentration: float | None
    info: Info


@dataclass
class _Fitter:
    """Fits and tests models on one corpus, with the options that were given to `fit`."""

    likelihood: Likelihood
    design: Design
    measure: str
    finite: bool
    seed: int
    progress: bool

    def _trajectory_of(self, scenario: Scenario) -> Trajectory:
        spec = build(scenario).spec
        return OneHistory(spec, self.measure) if self.finite else MeanCurve(spec, self.measure)

    def _score(self, trajectory: Trajectory) -> Score:
        counts = self.likelihood.corpus.counts
        return self.likelihood.score(partial(trajectory.log_likelihood, self.design, counts))

    def fit(self, keys: FreeKeys, label: str) -> _FittedModel:
        """Estimate the free keys by maximum likelihood. `label` names the progress bar."""

        def log_likelihood(scenario: Scenario) -> float:
            return self._score(self._trajectory_of(scenario)).log_likelihood

        with counting_calls(log_likelihood, label, self.progress) as counted_log_likelihood:
            point, parameters = keys.estimate(counted_log_likelihood, self.seed)
        scenario = keys.scenario(point)
        trajectory = self._trajectory_of(scenario)
        score = self._score(trajectory)
        info = _score_info(score, len(point)) | {"parameters": parameters}
        return _FittedModel(keys.values(point), scenario, trajectory, score.log_concentration, info)

    def test_null(
        self,
        keys: FreeKeys,
        held: dict[str, float],
        null: _FittedModel,
        size: int,
        least_change: float | None,
    ) -> Info:
        """Test the fitted null against the full model's `keys`, on `size` corpora drawn from it."""
        overdispersed, counts = self.likelihood.overdispersed, self.likelihood.corpus.counts
        bootstrap = Bootstrap(
            keys, held, self._trajectory_of, self.design, overdispersed, least_change
        )
        rng = np.random.default_rng(self.seed)
        with counting_calls(
            self._trajectory_of, "Bootstrap", self.progress, bootstrap.evaluations
        ) as counted_trajectory_of:
            bootstrap.trajectory_of = counted_trajectory_of
            return bootstrap.test(counts, null.estimates | held, null.log_concentration, size, rng)


def _score_info(score: Score, parameter_count: int) -> Info:
    """Return a model's `log_likelihood`, `aic` and `overdispersion`, as fit.json holds them.

    The overdispersion is the correlation between the tokens of one text, 1 / (1 + concentration).
    Where it is estimated, AIC counts it as one more parameter.
    """
    overdispersion = None
    if score.log_concentration is not None:
        overdispersion = float(special.expit(-score.log_concentration))
        parameter_count += 1
    return {
        "log_likelihood": score.log_likelihood,
        "aic": 2 * parameter_count - 2 * score.log_likelihood,
        "overdispersion": overdispersion,
    }


def _curves(
    path: dict[str, Array], origin: float, years_per_generation: float, last_year: float
) -> dict[str, Array]:
    """Interpolate a path's rates by generation at evenly spaced years, which "year" holds."""
    generation_years = origin + years_per_generation * np.arange(len(path["model"]))
    years = np.linspace(origin, last_year, 400)
    curves = {name: np.interp(years, generation_years, rates) for name, rates in path.items()}
    return {"year": years, **curves}


def _design(corpus: Corpus, origin: float, years_per_generation: float) -> Design:
    """Convert the dates of a corpus to generations, counted from the year `origin`."""
    if not 0 < years_per_generation < math.inf:
        raise InputError("should be a number above 0.", argument_key("years_per_generation"))
    if not origin <= corpus.years.min():
        raise InputError(f"is after the earliest date, {corpus.years.min():g}. Lower it.", "origin")
    if not (corpus.years.max() - origin) / years_per_generation <= _MOST_GENERATIONS:
        raise InputError(
            f"gives over {_MOST_GENERATIONS:,} generations.", argument_key("years_per_generation")
        )
    return Design((corpus.years - origin) / years_per_generation, corpus.totals)


def _covering_the_dates(scenario: Scenario, design: Design, finite: bool) -> Scenario:
    """Return the scenario with as many generations as it takes to reach the last date."""
    # One history uses each row's nearest generation, and a mean curve uses those on both sides.
    last = int(design.generations.max()) if finite else math.ceil(design.times.max() - 1e-9)
    if finite and "stop" in scenario.to_dict():
        notice("`stop` is left out, since a history goes on to its last date.")
        scenario = scenario.set({"stop": None})
    return scenario.set({"generations": max(last, 1)})


def _check_null(held: Mapping[str, float], keys: FreeKeys, free: Bounds) -> None:
    """Refuse a null unless it holds free keys at values that the full model could also take."""
    for key, value in held.items():
        place, free_name = f"{argument_key('null')} {key}", argument("free")
        if key not in free:
            raise InputError(f"must hold a key that is free. Add it to {free_name}.", place)
        low, high = free[key]
        is_number = isinstance(value, int | float) and not isinstance(value, bool)
        if not (is_number and low <= value <= high):
            problem = f"needs a number from {low:g} to {high:g}, as in {free_name}"
            raise InputError(f"{problem}, not {brief(value)}.", place)
        if keys.is_integer[keys.keys.index(key)] and value % 1:
            raise InputError("needs a whole number.", place)


def _check_least_change(least: float, design: Design, corpus: Corpus, has_test: bool) -> None:
    """Refuse `least_change` without a test of drift, or above the corpus's own change in rate."""
    if not has_test:
        problem = f"is for the test of a null. Add {argument('null')}, with a bootstrap."
        raise InputError(problem, argument_key("least_change"))
    if not (least >= 0 and changed_enough(design, corpus.counts, least)):
        # It is rounded down, so that the number in the message would be accepted.
        most = math.floor(1000 * float(rate_change(design, corpus.counts)) + 1e-9) / 1000
        problem = f"should be from 0 to {most:g}, the change in these counts' rate, not {least:g}."
        raise InputError(problem, argument_key("least_change"))
