"""`iterlearn.fit_learners` finds which prior and policy explain the answers in an experiment."""

import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from iterlearn.agents.languages.capabilities import Counted
from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, WrongValue, argument_key
from iterlearn.base.reading import announce
from iterlearn.fitting.answers import AnswerModel, Answers, counted_language
from iterlearn.fitting.columns import Names, Source, Where, as_list
from iterlearn.fitting.display import as_html
from iterlearn.fitting.experiment import Counts, read_answers
from iterlearn.fitting.free import Bounds, FreeKeys, trial_values, without_sweep
from iterlearn.fitting.progress import counting_calls
from iterlearn.fitting.saving import save
from iterlearn.fitting.search import LEVEL
from iterlearn.fitting.verdict import experiment_verdict
from iterlearn.results.format import Info
from iterlearn.results.tables import cell
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, ScenarioLike, adjusted
from iterlearn.scenario.schema import as_data

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_MODELS = 64
_SIMULATED_EXPERIMENTS = 199  # these show what deviance to expect if a model is true


@dataclass
class LearnerFit:
    """The outcome of fitting learners to an experiment, as `fit_learners` returns it.

    Attributes:
        info: The contents of `fit.json`, as a dict.
        scenario: The best model, with its fitted values.
        data: For each person, the share of the first column's variant that was `heard` and `said`.
        simulated: That variant's share in simulated answers, shape (models, experiments, rows).
    """

    info: Info
    scenario: Scenario
    data: pd.DataFrame
    simulated: Array

    @property
    def parameters(self) -> pd.DataFrame:
        """For each model and free key, the fit and the estimate with its 95% interval."""
        rows = []
        for model in self.info["models"]:
            scores = {
                "model": model["name"],
                "log_likelihood": model["log_likelihood"],
                "aic": model["aic"],
            }
            estimates = [{**scores, "key": key, **row} for key, row in model["parameters"].items()]
            rows += estimates or [scores]  # a model without free keys still gets a row
        return pd.DataFrame(rows)

    @property
    def verdict(self) -> str:
        """Which model fits best, and how well, in words."""
        return str(self.info["verdict"])

    def plot(self) -> "Figure":
        """Draw people's answers beside each model's."""
        from iterlearn.plots.answers import answers

        return answers(self.data, self.simulated, self.info)

    def __repr__(self) -> str:
        return f"{self.parameters.to_string(index=False)}\n{self.verdict}"

    def _repr_html_(self) -> str:
        return as_html(self.parameters, self.verdict, self.plot())


def fit_learners(
    scenario: ScenarioLike,
    table: Source,
    *,
    heard: Names,
    said: Names,
    heard_total: str | int | None = None,
    said_total: str | int | None = None,
    free: Bounds | None = None,
    compare: Mapping[str, Sequence[object]] | None = None,
    where: Where = (),
    sheet: str | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
    person: Names = (),
    variant: str | None = None,
) -> LearnerFit:
    """Fit a scenario's learners to what people heard and then said, and return a `LearnerFit`.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        table: A table's path, or a pandas frame.
        heard: A column of counts for each variant or sentence, in the language's order.
        said: The columns that count what was said, in the same way.
        heard_total: The column of all items heard, or their number in every row. The last variant
            then needs no column, or for `frequency` the unmarked one.
        said_total: The same for all items said.
        free: The lowest and highest value of each key to fit.
        compare: Values for some keys. Each combination is a model, and is fitted separately.
        where: The rows to keep, as in {"condition": "adults"}.
        sheet: The sheet to read, if the table is a workbook with several.
        seed: The random seed of the search, and of the simulated answers.
        out: A folder for the fit, the best scenario and a plot.
        progress: Whether to show a progress bar.
        person: For one row a trial, the column or columns that tell whose trial it is. What a
            person said is summed, and each of their rows repeats the counts that they heard.
        variant: With `person`, a column that names the variant said. `said` is then its values.

    Example:
        >>> fit = iterlearn.fit_learners(
        ...     "experiment",
        ...     "synthetic-answers",
        ...     heard="heard",
        ...     heard_total="heard_total",
        ...     said="said",
        ...     said_total="said_total",
        ...     compare={"learners.0.policy": ["sample", "mean"]},
        ... )
        >>> fit.info["best"]
        'sample'
    """
    if seed < 0:
        raise InputError("should be at least 0.", "seed")
    free = free or {}
    settings = _combinations(compare or {})
    base = without_sweep(scenario, [*free, *settings[0]])
    keys_by_model = [_applicable_keys(adjusted(base, setting), free) for setting in settings]
    if set(free) - {key for keys in keys_by_model for key in keys.keys}:
        # No model has one of the free keys, and building with it raises an error that names it.
        build(adjusted(keys_by_model[0].base, trial_values(free)))
    language = _shared_language(keys_by_model, free)

    heard_counts = Counts.of(language, "heard", as_list(heard), heard_total)
    said_counts = Counts.of(language, "said", as_list(said), said_total, variant)
    answers = read_answers(table, sheet, where, heard_counts, said_counts, as_list(person))

    plotted_sentence = said_counts.order[0]
    models = [
        _fit_model(setting, keys, answers, plotted_sentence, seed, progress)
        for setting, keys in zip(settings, keys_by_model, strict=True)
    ]
    best = min(models, key=lambda model: model.info["aic"])
    announce(build(best.scenario).notices)

    names = language.sentence_names
    column_sentences = [
        *zip(heard_counts.columns, heard_counts.order, strict=False),
        *zip(said_counts.columns, said_counts.order, strict=False),
    ]
    info: Info = {
        "format": 1,
        "seed": seed,
        "level": LEVEL,
        "rows": len(answers.said),
        "tokens": int(answers.said.sum()),
        "variant": names[plotted_sentence],
        "columns": {column: names[sentence] for column, sentence in column_sentences},
        "models": [model.info for model in models],
        "best": best.info["name"],
    }
    info["verdict"] = experiment_verdict(info, best.info)
    shares = {
        "heard": _share(answers.heard, plotted_sentence),
        "said": _share(answers.said, plotted_sentence),
    }
    simulated = np.array([model.simulated_shares for model in models])
    result = LearnerFit(info, best.scenario, pd.DataFrame(shares), simulated)
    if out is not None:
        fitted_to = (
            f"{info['rows']:,} answers, with a log-likelihood of {best.info['log_likelihood']:.2f}"
        )
        save(out, info, best.scenario, fitted_to, result.plot())
    return result


def _combinations(compare: Mapping[str, Sequence[object]]) -> list[dict[str, object]]:
    """Return every combination of the compared values. With none, there is one empty setting."""
    values_by_key = as_data({"values": dict(compare)})["values"]
    for key, values in values_by_key.items():
        if not (isinstance(values, list) and values):
            raise InputError("needs a list of values.", f"{argument_key('compare')} {key}")
    model_count = np.prod([float(len(values)) for values in values_by_key.values()])
    limits.within(
        float(model_count), _MOST_MODELS, "models", "Compare fewer.", argument_key("compare")
    )
    combinations = itertools.product(*values_by_key.values())
    return [dict(zip(values_by_key, values, strict=True)) for values in combinations]


def _applicable_keys(scenario: Scenario, free: Bounds) -> FreeKeys:
    """Free only the keys that this model has. A sampler, for example, has no `exponent`."""
    try:
        build(adjusted(scenario, trial_values(free)))
    except InputError as error:  # `FreeKeys` reports any problem other than an unknown key
        if isinstance(error, WrongValue) and error.key in free and "unknown key" in error.problem:
            others = {key: bounds for key, bounds in free.items() if key != error.key}
            return _applicable_keys(scenario, others)
    return FreeKeys(scenario, free)


def _shared_language(keys_by_model: list[FreeKeys], free: Bounds) -> Counted:
    """Return the first model's language, after checking that all have the same sentences."""
    languages = []
    for keys in keys_by_model:
        values = trial_values({key: free[key] for key in keys.keys})
        languages.append(counted_language(build(adjusted(keys.base, values)).spec))
    if len({tuple(language.sentence_names) for language in languages}) > 1:
        raise InputError("the models need the same variants or sentences.", argument_key("compare"))
    return languages[0]


class _FittedModel(NamedTuple):
    """One of the compared models at its maximum likelihood, with its entry in fit.json."""

    scenario: Scenario
    info: Info
    simulated_shares: Array  # the plotted sentence's share of each answer, (experiments, rows)


def _fit_model(
    setting: dict[str, object],
    keys: FreeKeys,
    answers: Answers,
    plotted_sentence: int,
    seed: int,
    progress: bool,
) -> _FittedModel:
    """Estimate one model's free keys, and judge its fit by simulating the experiment from it."""
    name = ", ".join(str(cell(value)) for value in setting.values()) or "the model"

    def log_likelihood(scenario: Scenario) -> float:
        return AnswerModel(build(scenario).spec, answers).log_likelihood(answers.said)

    with counting_calls(log_likelihood, f"Fitting {name}", progress) as counted_log_likelihood:
        point, parameters = keys.estimate(counted_log_likelihood, seed)
    scenario = keys.scenario(point)
    model = AnswerModel(build(scenario).spec, answers)

    def deviance(said: Array) -> float:
        return 2 * (answers.saturated_log_likelihood(said) - model.log_likelihood(said))

    rng = np.random.default_rng(seed)
    items = answers.said.sum(axis=1).astype(int)
    simulated_deviances, simulated_shares = [], []
    for _ in range(_SIMULATED_EXPERIMENTS):
        said = model.draw_answers(items, rng)
        simulated_deviances.append(deviance(said))
        simulated_shares.append(_share(said, plotted_sentence).astype(np.float32))
    maximum = model.log_likelihood(answers.said)
    observed_deviance = deviance(answers.said)
    as_large = sum(each >= observed_deviance - 1e-9 for each in simulated_deviances)
    info = {
        "name": name,
        "setting": setting,
        "parameters": parameters,
        "log_likelihood": maximum,
        "aic": 2 * len(point) - 2 * maximum,
        "deviance": observed_deviance,
        "impossible_lines": answers.lines[model.is_impossible(answers.said)].tolist(),
        "usual_deviance": float(np.mean(simulated_deviances)),
        "p": (as_large + 1) / (_SIMULATED_EXPERIMENTS + 1),
    }
    return _FittedModel(scenario, info, np.array(simulated_shares))


def _share(counts: Array, sentence: int) -> Array:
    """Return a sentence's share of each row of `counts` (rows, sentences), or NaN if empty."""
    totals = counts.sum(axis=1)
    return np.asarray(counts[:, sentence] / np.where(totals > 0, totals, np.nan))
