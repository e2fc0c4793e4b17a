"""`iterlearn.fit`: a mechanism of change against a logistic curve, on the same counts."""

import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from iterlearn.analysis.fitting.corpus import Corpus, read_corpus
from iterlearn.analysis.fitting.histories import caveat, largest_sd
from iterlearn.analysis.fitting.likelihood import Likelihood, fit_logistic
from iterlearn.analysis.fitting.search import IMPOSSIBLE, LEVEL, Search
from iterlearn.base import files
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, NoTheory, NotWhole, WrongValue, brief, suggestion
from iterlearn.base.reading import announce
from iterlearn.models.theory.solve import solve
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, ScenarioLike, adjusted, single

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_KEYS = 12
_NOT_OF_THE_MODEL = ("title", "generations", "replicates", "seed", "engine", "record")
_MOST_GENERATIONS = 10_000


@dataclass
class Fit:
    """What `fit` returns.

    Args:
        info: What fit.json holds.
        scenario: With the fitted values.
        data: The year, count and total of each row.
        curves: The model's and the logistic curve's rate, by year.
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


def parse_bounds(flags: Iterable[str]) -> dict[str, tuple[float, float]]:
    bounds = {}
    for flag in flags:
        key, _, span = flag.partition("=")
        try:
            low, high = map(float, span.split(":"))
        except ValueError:
            raise InputError(f"{brief(flag)} needs the form KEY=LOW:HIGH.", "--free") from None
        if key.strip() in bounds:
            raise InputError(f"names {key} twice. Name it once.", "--free")
        bounds[key.strip()] = (low, high)
    return bounds


def fit(
    scenario: ScenarioLike,
    counts: "str | os.PathLike[str] | pd.DataFrame",
    *,
    time: str,
    count: str | Sequence[str],
    free: Mapping[str, tuple[float, float]],
    against: Sequence[str] = (),
    total: str | None = None,
    years_per_generation: float = 25.0,
    origin: float | None = None,
    likelihood: str = "binomial",
    measure: str = "rate",
    sheet: str | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
) -> Fit:
    """Maximise the likelihood of dated counts over the `free` keys, each within its bounds.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        counts: A table's path, or a pandas frame.
        time: The column of dates.
        count: The column of the marked variant. Several are summed.
        free: The lowest and highest value of each key to fit.
        against: The columns of its rivals.
        total: Or the column of all variants together.
        years_per_generation: How dates become generations.
        origin: The year of generation 0. By default, the earliest date.
        likelihood: "binomial", or "beta-binomial" where texts differ more than chance allows.
        measure: What the counts estimate: "rate", or a share such as "share:EP".
        sheet: Of a workbook with several.
        seed: Of the search.
        out: A folder for the fit, the fitted scenario and a plot.
    """
    if (family := likelihood.lower().replace("_", "-")) not in ("binomial", "beta-binomial"):
        raise InputError(f"should be binomial or beta-binomial, not {likelihood!r}.", "likelihood")
    if not 0 < years_per_generation < math.inf:
        raise InputError("should be a number above 0.", "years-per-generation")
    if seed < 0:
        raise InputError("should be at least 0.", "seed")
    against = [against] if isinstance(against, str) else against
    marked = [count] if isinstance(count, str) else list(count)
    corpus = read_corpus(counts, time, marked, against, total, sheet)
    origin = float(corpus.years.min() if origin is None else origin)
    if not origin <= corpus.years.min():
        raise InputError(f"is after the earliest date, {corpus.years.min():g}. Lower it.", "origin")
    length = (corpus.years.max() - origin) / years_per_generation
    if not length <= _MOST_GENERATIONS:
        raise InputError(f"gives over {_MOST_GENERATIONS:,} generations.", "years-per-generation")
    base = single(scenario).set({"generations": max(math.ceil(length - 1e-9), 1)})
    model = _Model(base, measure, origin, years_per_generation, free)
    score = Likelihood(corpus, family != "binomial")

    def log_likelihood(point: Array) -> float:
        try:
            return score(model.rates(point, corpus.years))[0]
        except NoTheory:
            raise
        except InputError:  # values that clash, such as a shock that stops before it starts
            return IMPOSSIBLE

    search = Search(log_likelihood, model.low, model.high, model.whole)
    search.maximise(seed)
    build(model.at(search.best[0]))  # if no point was possible, this says why
    intervals = search.intervals()
    point = search.best[0]
    fitted = model.at(point)
    built = build(fitted)
    announce(built.notices)
    intercept, slope = fit_logistic(score)
    info: dict[str, Any] = {
        "format": 1,
        "likelihood": family,
        "measure": measure,
        "variant": " + ".join(marked),
        "origin": origin,
        "years_per_generation": years_per_generation,
        "seed": seed,
        "level": LEVEL,
        "rows": len(corpus.years),
        "tokens": int(corpus.totals.sum()),
        "model": _scored(score, model.rates(point, corpus.years), len(point)),
        "logistic": _scored(score, special.expit(intercept + slope * corpus.years), 2),
    }
    info["model"] |= {
        "theory": solve(built.spec).label,
        "sd_of_histories": largest_sd(built.spec, measure, seed),
        "parameters": model.describe(point, intervals),
    }
    info["logistic"] |= {"midpoint": -intercept / slope if slope else None, "slope": slope}
    info["verdict"] = _verdict(info)
    years = np.linspace(origin, corpus.years.max(), 400)
    curves = {
        "model": model.rates(point, years),
        "logistic": special.expit(intercept + slope * years),
    }
    result = Fit(info, fitted, _frame(corpus), pd.DataFrame({"year": years, **curves}))
    if out is not None:
        _save(result, files.make_folder(out))
    return result


class _Model:
    """A scenario as a function from its free keys to a curve."""

    def __init__(
        self,
        base: Scenario,
        measure: str,
        origin: float,
        years: float,
        free: Mapping[str, tuple[float, float]],
    ) -> None:
        if not 1 <= len(free) <= _MOST_KEYS:
            raise InputError(f"needs from 1 to {_MOST_KEYS} keys.", "--free")
        self.base, self.measure, self.origin, self.years, self.keys = (
            base,
            measure,
            origin,
            years,
            list(free),
        )
        self.low, self.high = np.array(list(free.values()), dtype=float).T
        for key, (low, high) in free.items():
            if not -math.inf < low < high < math.inf:
                raise InputError("needs a key of the model, with LOW below HIGH.", f"--free {key}")
            if key.partition(".")[0] in _NOT_OF_THE_MODEL or _takes_text(base, key):
                raise InputError(
                    "is no number of the model, so it cannot be fitted.", f"--free {key}"
                )
        self.whole = np.array([self._is_whole(index) for index in range(len(free))])
        self.low = np.where(self.whole, np.ceil(self.low), self.low)
        self.high = np.where(self.whole, np.floor(self.high), self.high)
        for index, key in enumerate(self.keys):
            for end in (self.low, self.high):
                error = self._error({key: float(end[index])})
                if isinstance(error, WrongValue) and error.key == key:
                    raise error

    def _error(self, values: dict[str, float]) -> InputError | None:
        """What is wrong with these values, when the other free keys are in mid-range."""
        middle = np.where(
            self.high - self.low >= 2, np.round((self.low + self.high) / 2), self.high
        )
        try:
            build(adjusted(self.base, dict(zip(self.keys, middle.tolist(), strict=True)) | values))
        except InputError as error:
            return error
        return None

    def _is_whole(self, index: int) -> bool:
        key, (low, high) = self.keys[index], (self.low[index], self.high[index])
        error = self._error({key: float(low + (high - low) * math.pi / 4)})
        return isinstance(error, NotWhole) and error.key == key

    def values(self, point: Iterable[float]) -> list[float]:
        return [int(x) if whole else float(x) for x, whole in zip(point, self.whole, strict=True)]

    def at(self, point: Array) -> Scenario:
        return adjusted(self.base, dict(zip(self.keys, self.values(point), strict=True)))

    def rates(self, point: Array, years: Array) -> Array:
        means = solve(build(self.at(point)).spec).means
        usable = [name for name in means if name.startswith(("rate", "share:"))]
        if self.measure not in usable:
            cure = suggestion(self.measure, usable)
            raise NoTheory(f"theory gives no rate named {self.measure!r}. {cure}", "--measure")
        series = means[self.measure]
        return np.interp((years - self.origin) / self.years, np.arange(len(series)), series)

    def describe(self, point: Array, intervals: list[tuple[float, float]]) -> dict[str, Any]:
        lows, highs = (self.values(ends) for ends in zip(*intervals, strict=True))
        rows = {}
        for i, (key, estimate) in enumerate(zip(self.keys, self.values(point), strict=True)):
            near = 0 if self.whole[i] else 1e-3 * (self.high[i] - self.low[i])
            reaches = int(lows[i] <= self.low[i] + near) + int(highs[i] >= self.high[i] - near)
            note = ("", "its interval reaches a bound", "the data do not identify it")[reaches]
            if reaches == 1 and min(estimate - self.low[i], self.high[i] - estimate) <= near:
                note = "it sits at its bound"
            rows[key] = {"estimate": estimate, "low": lows[i], "high": highs[i], "note": note}
        return rows


def _takes_text(scenario: Scenario, key: str) -> bool:
    """A name or a label accepts a number, as its digits."""
    try:
        build(scenario.set({key: "any text"}))
    except InputError:
        return False
    return True


def _scored(score: Likelihood, rates: Array, parameters: int) -> dict[str, Any]:
    height, correlation = score(rates)
    aic = 2 * (parameters + score.overdispersed) - 2 * height
    return {"log_likelihood": height, "aic": aic, "overdispersion": correlation}


def _verdict(info: dict[str, Any]) -> str:
    model, logistic = info["model"], info["logistic"]
    lead = model["aic"] - logistic["aic"]
    info["preferred"] = "neither" if abs(lead) < 2 else "logistic" if lead > 0 else "model"
    opening = {
        "neither": "The data do not choose between the model and the logistic curve",
        "logistic": "The logistic curve fits better than the model",
        "model": "The model fits better than the logistic curve",
    }[info["preferred"]]
    return (
        f"{opening}: AIC {model['aic']:.1f} for the model and {logistic['aic']:.1f} for the curve, "
        f"from log-likelihoods of {model['log_likelihood']:.2f} "
        f"and {logistic['log_likelihood']:.2f}.{caveat(model['sd_of_histories'])}"
    )


def _frame(corpus: Corpus) -> pd.DataFrame:
    return pd.DataFrame({"year": corpus.years, "count": corpus.counts, "total": corpus.totals})


def _texts(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _texts(value, f"{prefix}{key}.")
        elif prefix and isinstance(value, str):
            yield prefix + key, value


def _save(result: Fit, folder: Path) -> None:
    from iterlearn.plots.style import save

    scenario = result.scenario
    inputs = build(scenario).inputs
    # The scenario is moving, so the paths of its files must no longer be relative to it.
    data = scenario.to_dict()
    tables = data | {f"changes.{i}.set": x["set"] for i, x in enumerate(data.get("changes", []))}
    moved = {
        key: (scenario.folder / Path(value).expanduser()).resolve().as_posix()
        for key, value in _texts(tables)
        if value in inputs
    }
    info = result.info
    fitted_to = f"{brief(info['variant'])} in {info['tokens']:,} tokens"
    score = info["model"]["log_likelihood"]
    origin = f"# Fitted to {fitted_to}, with a log-likelihood of {score:.2f}.\n"
    files.write(folder / "fitted.toml", origin + scenario.set(moved).to_toml())
    files.write(folder / "fit.json", json.dumps(result.info, indent=1) + "\n")
    save(result.plot(), folder / "fit.png")
