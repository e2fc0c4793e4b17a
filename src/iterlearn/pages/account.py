"""What was simulated and what came of it, in plain words: for the page, and for `methods.md`.

It is written from the saved result alone, so it needs none of the scenario's files or plug-ins.
"""

import math
import re
from typing import NamedTuple

import numpy as np
import tomli_w

from iterlearn.pages import phrases
from iterlearn.pages.methods import first_setting, paragraphs
from iterlearn.pages.parameters import Table, tables
from iterlearn.plots import bands
from iterlearn.plots.spread import mean_misleads
from iterlearn.plots.words import axis_label, setting_label
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import Info, has_finite, learner_class

_LONGEST_SCENARIO = 20_000  # characters that `methods.md` quotes


class Account(NamedTuple):
    methods: list[str]  # paragraphs
    outcome: str
    provenance: str
    references: list[str]
    tables: list[Table]


def account(result: ResultData) -> Account:
    keys = first_setting(result)
    methods = paragraphs(result, keys)
    cited = [text for name, text in phrases.REFERENCES.items() if name in " ".join(methods)]
    numbers = list(tables(keys, result.info.get("model", {})))
    if result.swept:
        numbers = [x._replace(caption=f"{x.caption} (in the first setting)") for x in numbers]
    return Account(methods, _outcome(result), _provenance(result), cited, numbers)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _at(result: ResultData, row: Info) -> str:
    settings = (setting_label(key, row[key], result.info["scenario"]) for key in result.swept)
    return f"{_number(row['mean'])} ({'; '.join(settings)})"


def _outcome(result: ResultData) -> str:
    measure = reader_of(result).choose_measure(None)
    what, last = axis_label(reader_of(result).measure_names[measure]), reader_of(result).last_rows()
    last = last[(last["measure"] == measure) & last["mean"].notna()]
    if not len(last):
        return ""
    if result.swept:
        low, high = (
            _at(result, last.loc[row]) for row in (last["mean"].idxmin(), last["mean"].idxmax())
        )
        return f"In the last generation, the {what} ranged from {low} to {high}."
    first, mean = result.summary.loc[result.summary["measure"] == measure, "mean"].iloc[[0, -1]]
    (low,), (high,) = bands.interval(result, last, "mean")
    (exact,), (limit,) = bands.theories(result, last)
    start = "" if math.isnan(first) else f" {_number(first)} among the founders, and"
    text = f"The {what} was{start} {_number(mean)} in the last generation"
    text += (
        "." if math.isnan(low) else f" (95% confidence interval {_number(low)} to {_number(high)})."
    )
    text += "" if math.isnan(exact) else f" Exact theory gives {_number(exact)}."
    text += "" if math.isnan(limit) else f" An infinite population would have {_number(limit)}."
    if mean_misleads(result):
        final = result.replicates.groupby("replicate")[measure].last()
        lowest, highest = np.quantile(final, [0.1, 0.9])
        text += " That mean hides a wide spread: the middle 80% of replicates run from "
        text += f"{_number(lowest)} to {_number(highest)}."
    return text


def theory_sentence(point: Info) -> str:
    """What the dashed and dotted lines are."""
    exact = "The dashed line is exact theory for this network and size"
    if point["theory"] == "exact" or has_finite(point):
        limit = ", and the dotted line an infinite population" if point["theory"] == "limit" else ""
        return f"{exact}{limit}."
    if point["theory"]:
        return "The dashed line is the theory of an infinite population; a finite one can differ."
    return f"No theory is drawn: {point.get('no_theory')}"


def _provenance(result: ResultData) -> str:
    info = result.info
    versions = {
        name: x for name, x in info["versions"].items() if name not in ("iterlearn", "engines")
    }
    engine = {"mesa": "Mesa agents", "array": "the array engine"}.get(
        info["engine"], "both engines"
    )
    others = ", ".join(f"{name} {version}" for name, version in versions.items())
    ours = info["versions"].get("iterlearn")
    text = f"It was run on {engine} by iterlearn {ours}, with seed {info['seed']} ({others})."
    for noun, key in (("input files", "inputs"), ("plug-ins", "plugins")):
        if hashes := info.get(key):
            names = ", ".join(f"{name} (SHA-256 {digest[:12]}…)" for name, digest in hashes.items())
            text += f" It needs these {noun}: {names}."
    return text


def command(result: ResultData) -> str:
    """Return the shell command, or the Python, that runs the text of `scenario_text` again."""
    plugins = result.info.get("plugins", {})
    if subclass := learner_class(result.info):  # the command line cannot name one
        remark = "  # that file must register the plug-ins too" if len(plugins) > 1 else ""
        return (
            f"import iterlearn\nfrom YOUR_FILE import {subclass['name']}{remark}\n\n"
            f'iterlearn.run("scenario.toml", "results", learner={subclass["name"]})'
        )
    return "iterlearn run scenario.toml" + " --plugin YOUR_FILE.py" * bool(plugins)


def scenario_text(result: ResultData) -> str:
    """Return the scenario as TOML, with each list of plain values on one line."""
    # The record spells an infinite exponent as text, since JSON has no such number.
    text = re.sub(r'\b(exponent"? = )"inf"', r"\1inf", tomli_w.dumps(result.info["scenario"]))
    text = re.sub(
        r"\[\n((?: +[^ \[\]{].*,\n)+) *\]",
        lambda match: "[" + re.sub(r",\n *", ", ", match[1].strip())[:-1] + "]",
        text,
    )
    if subclass := learner_class(result.info):
        return f"# Run this from Python, with learner={subclass['name']}.\n{text}"
    return text


def markdown(result: ResultData) -> str:
    """Return the text of `methods.md`."""
    told, description = account(result), result.info["scenario"].get("description", "")
    blocks = [f"# {_escaped(result.title)}", _escaped(description), "## Methods"]
    blocks += [*map(_escaped, told.methods), *map(_markdown_table, told.tables)]
    blocks += ["## Results", _escaped(told.outcome), "## To run it again"]
    blocks.append(_escaped(told.provenance))
    if len(scenario := scenario_text(result)) <= _LONGEST_SCENARIO:
        blocks += ["Save this as `scenario.toml`:", f"```toml\n{scenario}```"]
    else:
        blocks.append("The scenario is too long to quote. Save `scenario.toml` from `report.html`.")
    syntax = "python" if learner_class(result.info) else "sh"
    blocks += ["Then run:", f"```{syntax}\n{command(result)}\n```"]
    if told.references:
        blocks += ["## References", "\n".join(f"- {_escaped(each)}" for each in told.references)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _escaped(words: str) -> str:
    """Return the words on one line, with nothing that Markdown would take for markup."""
    return re.sub(r"([\\`*_<>\[\]#|$&])", r"\\\1", " ".join(words.split()))


def _markdown_table(table: Table) -> str:
    rows = [table.header, ["---"] * len(table.header), *table.rows]
    lines = (f"| {' | '.join(map(_escaped, row))} |" for row in rows)
    return "\n".join([f"{_escaped(table.caption)}.", "", *lines])
