"""`iterlearn.fit_learners`: which prior and policy explain what people said in an experiment."""

import itertools
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from iterlearn.base import limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, WrongValue
from iterlearn.base.reading import announce
from iterlearn.fitting.answers import (
    Answers,
    Pupils,
    counted_language,
    read_counts,
    sentences_of,
)
from iterlearn.fitting.columns import Names, Source, Table, Where, as_list
from iterlearn.fitting.free import Bounds, FreeKeys, middles, remarks, unswept
from iterlearn.fitting.progress import counted
from iterlearn.fitting.saving import save
from iterlearn.fitting.search import LEVEL
from iterlearn.fitting.verdict import INDISTINCT
from iterlearn.results.format import Info
from iterlearn.results.tables import cell
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, ScenarioLike, adjusted
from iterlearn.scenario.schema import as_data

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MOST_MODELS = 64
_REPEATS = 199  # of the experiment, to judge a model's absolute fit
_BADLY = 0.05


@dataclass
class LearnerFit:
    """What `fit_learners` returns.

    Args:
        info: What fit.json holds.
        scenario: The best model, with its fitted values.
        data: For each row, the share of the first column's variant that was `heard` and `said`.
        simulated: The shares that each model says, by model, repeat of the experiment and row.
    """

    info: Info
    scenario: Scenario
    data: pd.DataFrame
    simulated: Array

    @property
    def parameters(self) -> pd.DataFrame:
        """For each model and free key, the fit and the estimate with its 95% interval."""
        return pd.DataFrame(
            {"model": model["name"], "log_likelihood": model["log_likelihood"], "aic": model["aic"]}
            | ({"key": key, **row} if key else {})
            for model in self.info["models"]
            for key, row in model["parameters"].items() or [("", {})]
        )

    @property
    def verdict(self) -> str:
        """Which model fits best, and how well, in words."""
        return str(self.info["verdict"])

    def plot(self) -> "Figure":
        """People's answers beside each model's."""
        from iterlearn.plots.answers import answers

        return answers(self.data, self.simulated, self.info)

    def __repr__(self) -> str:
        return f"{self.parameters.to_string(index=False)}\n{self.verdict}"


def fit_learners(
    scenario: ScenarioLike,
    table: Source,
    *,
    heard: Names,
    said: Names,
    heard_total: str | None = None,
    said_total: str | None = None,
    free: Bounds | None = None,
    compare: Mapping[str, Sequence[object]] | None = None,
    where: Where = (),
    sheet: str | None = None,
    seed: int = 0,
    out: str | os.PathLike[str] | None = None,
    progress: bool = False,
) -> LearnerFit:
    """Fit a scenario's learners to a table in which a row is what one person heard and then said.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        table: A table's path, or a pandas frame.
        heard: A column of counts for each variant or sentence, in the language's order.
        said: The same for the answer.
        heard_total: The column of all items heard. The last variant then needs no column, or
            for `frequency` the unmarked one.
        said_total: The same for the answer.
        free: The lowest and highest value of each key to fit.
        compare: Values for some keys. Each combination is a model, and is fitted apart.
        where: The rows to keep, as in {"condition": "adults"}.
        sheet: Of a workbook with several.
        seed: Of the search, and of the simulated answers.
        out: A folder for the fit, the best scenario and a plot.
        progress: Whether to show a bar.

    Example:
        >>> fit = fit_learners(
        ...     "experiment", "synthetic-answers", heard="heard", heard_total="heard_total",
        ...     said="said", said_total="said_total",
        ...     compare={"learners.0.policy": ["sample", "mean"]}
        ... )
        >>> fit.info["best"]
        'sample'
    """
    if seed < 0:
        raise InputError("should be at least 0.", "seed")
    free, settings = free or {}, _settings(compare or {})
    base = unswept(scenario, [*free, *settings[0]])
    candidates = [_candidate(adjusted(base, setting), free) for setting in settings]
    if not all(any(key in each.keys for each in candidates) for key in free):
        build(adjusted(candidates[0].base, middles(free)))  # says what is wrong with the key
    languages = [
        counted_language(
            build(
                adjusted(each.base, {k: x for k, x in middles(free).items() if k in each.keys})
            ).spec
        )
        for each in candidates
    ]
    if len({tuple(each.sentence_names) for each in languages}) > 1:
        raise InputError("the models need the same variants or sentences.", "--compare")
    heard, said = as_list(heard), as_list(said)
    order = sentences_of(languages[0], heard, heard_total, "--heard")
    said_order = sentences_of(languages[0], said, said_total, "--said")
    totals = list(dict.fromkeys(filter(None, [heard_total, said_total])))
    rows = Table(table, sheet, [*heard, *said, *totals], where)
    counts = (
        read_counts(rows, heard, heard_total, order),
        read_counts(rows, said, said_total, said_order),
    )
    if not (spoke := counts[1].any(axis=1)).any():
        raise rows.sheet.error(None, "has no row in which anything was said.")
    lines = np.array([row.line for row in rows.rows])
    answers, shown = Answers(counts[0][spoke], counts[1][spoke], lines[spoke]), said_order[0]
    models = [
        _fitted(setting, keys, answers, shown, seed, progress)
        for setting, keys in zip(settings, candidates, strict=True)
    ]
    best = min(models, key=lambda model: model.info["aic"])
    announce(build(best.scenario).notices)
    info: Info = {
        "format": 1,
        "seed": seed,
        "level": LEVEL,
        "rows": len(answers.said),
        "tokens": int(answers.said.sum()),
        "variant": languages[0].sentence_names[shown],
        "columns": {
            x: languages[0].sentence_names[i]
            for x, i in zip([*heard, *said], [*order[: len(heard)], *said_order], strict=False)
        },
        "models": [model.info for model in models],
        "best": best.info["name"],
    }
    info["verdict"] = _verdict(info, best.info)
    data = pd.DataFrame(
        {"heard": _share(answers.heard, shown), "said": _share(answers.said, shown)}
    )
    result = LearnerFit(info, best.scenario, data, np.array([x.simulated for x in models]))
    if out is not None:
        origin = (
            f"{info['rows']:,} answers, with a log-likelihood of {best.info['log_likelihood']:.2f}"
        )
        save(out, info, best.scenario, origin, result.plot())
    return result


def _settings(compare: Mapping[str, Sequence[object]]) -> list[Info]:
    values = as_data({"values": dict(compare)})["values"]
    for key in (key for key, own in values.items() if not (isinstance(own, list) and own)):
        raise InputError("needs a list of values.", f"--compare {key}")
    count = np.prod([float(len(own)) for own in values.values()])
    limits.within(count, _MOST_MODELS, "models", "Compare fewer.", "--compare")
    return [dict(zip(values, each, strict=True)) for each in itertools.product(*values.values())]


def _candidate(scenario: Scenario, free: Bounds) -> FreeKeys:
    """A model frees only the keys that it has: sampling has no `exponent`."""
    try:
        build(adjusted(scenario, middles(free)))
    except InputError as error:
        if isinstance(error, WrongValue) and error.key in free and "unknown key" in error.problem:
            return _candidate(scenario, {k: x for k, x in free.items() if k != error.key})
    return FreeKeys(scenario, free)


class _Fitted(NamedTuple):
    scenario: Scenario
    info: Info
    simulated: Array


def _fitted(
    setting: Info, keys: FreeKeys, answers: Answers, shown: int, seed: int, progress: bool
) -> _Fitted:
    name = ", ".join(str(cell(value)) for value in setting.values()) or "the model"

    def height(scenario: Scenario) -> float:
        return Pupils(build(scenario).spec, answers).log_likelihood(answers.said)

    with counted(height, f"Fitting {name}", progress) as watched:
        point, parameters = keys.estimate(watched, seed)
    pupils, rng = Pupils(build(keys.at(point)).spec, answers), np.random.default_rng(seed)

    def deviance(said: Array) -> float:
        return 2 * (answers.best_possible(said) - pupils.log_likelihood(said))

    items, usual, shares = answers.said.sum(axis=1).astype(int), [], []
    for _ in range(_REPEATS):
        usual.append(deviance(said := pupils.answer(items, rng)))
        shares.append(_share(said, shown).astype(np.float32))
    peak, own = pupils.log_likelihood(answers.said), deviance(answers.said)
    info = {
        "name": name,
        "setting": setting,
        "parameters": parameters,
        "log_likelihood": peak,
        "aic": 2 * len(point) - 2 * peak,
        "deviance": own,
        "impossible_lines": answers.lines[pupils.impossible(answers.said)].tolist(),
        "usual_deviance": float(np.mean(usual)),
        "p": (1 + sum(each >= own - 1e-9 for each in usual)) / (_REPEATS + 1),
    }
    return _Fitted(keys.at(point), info, np.array(shares))


def _share(counts: Array, sentence: int) -> Array:
    totals = counts.sum(axis=1)
    return np.asarray(counts[:, sentence] / np.where(totals > 0, totals, np.nan))


def _verdict(info: Info, best: Info) -> str:
    others = sorted((x for x in info["models"] if x is not best), key=lambda x: x["aic"])
    text = f"The best model is {best['name']}, with" if others else "The model has"
    text += f" a log-likelihood of {best['log_likelihood']:.2f} and an AIC of {best['aic']:.1f}."
    if close := [x["name"] for x in others if x["aic"] - best["aic"] < INDISTINCT]:
        text += f" The data cannot tell it apart from {' or '.join(close)}, whose AIC is within 2."
    elif others:
        text += f" The next is {others[0]['name']}, at {others[0]['aic']:.1f}."
    gap = (
        f"{best['deviance']:.0f}, where its own simulated people have {best['usual_deviance']:.0f}"
    )
    if lines := best["impossible_lines"]:
        text += (
            f" It fits badly: {len(lines):,} of the answers are impossible under it, the first on"
        )
        text += f" line {lines[0]}. Give the language some `noise`, or try another policy or prior."
    elif best["p"] <= _BADLY:
        text += f" {'Even the best model' if others else 'It'} fits badly: its deviance is {gap}"
        text += f" (p = {best['p']:.3f})."
        text += " People may differ more than it allows. Try a free `weight`, or several types."
    else:
        text += f" People's answers look like its own: the deviance is {gap} (p = {best['p']:.2f})."
    pairs = [f"{column} counts {name!r}" for column, name in info["columns"].items()]
    return f"{text}{remarks(best['parameters'])} Of the columns, {', '.join(pairs[:8])}."
