"""The write-up of a result, which says in plain words what was simulated and what came of it.

The page and `methods.md` both show it. It is written from the saved result alone, so it needs none
of the scenario's files or plug-ins.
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
from iterlearn.plots.words import measure_label
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import Info, has_finite, learner_class
from iterlearn.results.labels import setting_label

_LONGEST_SCENARIO = 20_000  # characters that `methods.md` quotes
_MOST_OWN_MEASURES = 4  # that the outcome reports besides the main one


class WriteUp(NamedTuple):
    """The parts of a write-up, as plain text that is not yet escaped for HTML or Markdown."""

    methods: list[str]  # paragraphs
    outcome: str
    provenance: str
    references: list[str]
    tables: list[Table]


def write_up(result: ResultData) -> WriteUp:
    """Describe a result. The methods of a sweep are those of its first setting."""
    keys = first_setting(result)
    methods = paragraphs(result, keys)
    cited = [text for name, text in phrases.REFERENCES.items() if name in " ".join(methods)]
    model_tables = list(tables(keys, result.info.get("model", {})))
    if result.swept:
        model_tables = [
            table._replace(caption=f"{table.caption} (in the first setting)")
            for table in model_tables
        ]
    return WriteUp(methods, _outcome(result), _provenance(result), cited, model_tables)


def _number(value: float) -> str:
    """Format a number with three significant digits or, from 1,000 up, as a whole number."""
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _mean_with_setting(result: ResultData, row: Info) -> str:
    """Return the mean in a row of a sweep's summary, followed by that row's setting in brackets."""
    settings = (setting_label(key, row[key], result.info["scenario"]) for key in result.swept)
    return f"{_number(row['mean'])} ({'; '.join(settings)})"


def _outcome(result: ResultData) -> str:
    """Say where the main measure ended, or return "" if it has no value in the last generation."""
    reader = reader_of(result)
    measure = reader.choose_measure(None)
    label = _noun(result, measure)
    last_rows = reader.last_rows()
    last_rows = last_rows[(last_rows["measure"] == measure) & last_rows["mean"].notna()]
    if last_rows.empty:
        return ""
    if result.swept:
        lowest = _mean_with_setting(result, last_rows.loc[last_rows["mean"].idxmin()])
        highest = _mean_with_setting(result, last_rows.loc[last_rows["mean"].idxmax()])
        return f"In the last generation, the {label} ranged from {lowest} to {highest}."

    means = result.summary.loc[result.summary["measure"] == measure, "mean"]
    first_mean, last_mean = means.iloc[[0, -1]]
    (low,), (high,) = bands.interval(result, last_rows, "mean")
    (exact,), (limit,) = bands.theories(result, last_rows)
    text = f"The {label} was"
    if not math.isnan(first_mean):
        text += f" {_number(first_mean)} among the founders, and"
    text += f" {_number(last_mean)} in the last generation"
    if not math.isnan(low):
        text += f" (95% confidence interval {_number(low)} to {_number(high)})"
    text += "."
    if not math.isnan(exact):
        text += f" Exact theory gives {_number(exact)}."
    if not math.isnan(limit):
        text += f" An infinite population would have {_number(limit)}."
    if mean_misleads(result):
        final_values = result.replicates.groupby("replicate")[measure].last()
        bottom_decile, top_decile = np.quantile(final_values, [0.1, 0.9])
        which, ends = "the middle 80% of replicates", (bottom_decile, top_decile)
        if bottom_decile == top_decile:  # the spread comes from a few replicates
            which, ends = "the replicates", (final_values.min(), final_values.max())
        text += f" That mean hides a wide spread: {which} run from "
        text += f"{_number(ends[0])} to {_number(ends[1])}."
    own = _own_outcomes(result, measure)
    # What did change comes before a main measure whose mean stayed where it began.
    return " ".join([*own, text] if low <= first_mean <= high else [text, *own])


def _own_outcomes(result: ResultData, main_measure: str) -> list[str]:
    """Say how the traits' means and the plug-ins' measures moved, in a sentence for each."""
    reader, sentences = reader_of(result), []
    for measure in reader.own_measures:
        means = result.summary.loc[result.summary["measure"] == measure, "mean"].dropna()
        if measure != main_measure and means.nunique() > 1:
            first, last = map(_number, means.iloc[[0, -1]])
            label = _noun(result, measure)
            sentences.append(f"The {label} went from {first} to {last}.")
    return sentences[:_MOST_OWN_MEASURES]


def _noun(result: ResultData, measure: str) -> str:
    """Return a measure's label to follow "the". A plug-in's is quoted, since it may be any word."""
    reader, label = reader_of(result), measure_label(result, measure)
    is_plugin = measure in reader.own_measures and reader.measure_names[measure].family != "trait"
    return f"measure “{label}”" if is_plugin else label


def theory_sentence(point: Info) -> str:
    """Say which theory the dashed and dotted lines of a point's chart show, or why it has none."""
    exact = "The dashed line is exact theory for this network and size"
    if point["theory"] == "exact" or has_finite(point):
        limit = ", and the dotted line an infinite population" if point["theory"] == "limit" else ""
        return f"{exact}{limit}."
    if point["theory"]:
        return "The dashed line is the theory of an infinite population; a finite one can differ."
    return f"No theory is drawn: {point.get('no_theory')}"


def _provenance(result: ResultData) -> str:
    """Say which engine, versions, seed, input files and plug-ins produced the result."""
    info = result.info
    engine_names = {"mesa": "Mesa agents", "array": "the array engine"}
    engine = engine_names.get(info["engine"], "both engines")
    release = info["versions"].get("iterlearn")
    libraries = ", ".join(
        f"{name} {version}"
        for name, version in info["versions"].items()
        if name not in ("iterlearn", "engines")
    )
    text = f"It was run on {engine} by iterlearn {release}, with seed {info['seed']} ({libraries})."
    for noun, key in (("input files", "inputs"), ("plug-ins", "plugins")):
        if hashes := info.get(key):
            names = ", ".join(f"{name} (SHA-256 {digest[:12]}…)" for name, digest in hashes.items())
            text += f" It needs these {noun}: {names}."
    return text


def command(result: ResultData) -> str:
    """Return the shell command, or the Python, that runs the text of `scenario_text` again."""
    plugins = result.info.get("plugins", {})
    if subclass := _class_given_in_python(result):
        remark = "  # that file must register the plug-ins too" if len(plugins) > 1 else ""
        return (
            f"import iterlearn\nfrom YOUR_FILE import {subclass['name']}{remark}\n\n"
            f'iterlearn.run("scenario.toml", "results", learner={subclass["name"]})'
        )
    kinds = result.info.get("model", {}).get("kinds", [])
    examples = [kind["example"] for kind in kinds if "example" in kind]
    lines, flags = [], " --plugin YOUR_FILE.py" if len(plugins) > len(examples) else ""
    for module in dict.fromkeys(examples):
        lines.append(f"iterlearn examples {module.replace('_', '-')} --copy .")
        flags += f" --plugin {module}.py"
    return "\n".join([*lines, f"iterlearn run scenario.toml{flags}"])


def _class_given_in_python(result: ResultData) -> Info | None:
    """Return what is known of a subclass that the scenario does not name, if the run had one."""
    scenario = result.info["scenario"]
    keys = [*scenario, *scenario.get("sweep", ())]
    keys += [key for case in scenario.get("cases", ()) for key in case.get("set", ())]
    named = any(key.partition(".")[0] == "agent" for key in keys)
    return None if named else learner_class(result.info)


def scenario_text(result: ResultData) -> str:
    """Return the scenario as TOML, with each list of plain values on one line."""
    # The record spells an infinite exponent as text, since JSON has no such number.
    text = re.sub(r'\b(exponent"? = )"inf"', r"\1inf", tomli_w.dumps(result.info["scenario"]))
    # tomli_w gives each value in a list a line of its own, which this joins again.
    text = re.sub(
        r"\[\n((?: +[^ \[\]{].*,\n)+) *\]",
        lambda match: "[" + re.sub(r",\n *", ", ", match[1].strip()).removesuffix(",") + "]",
        text,
    )
    if subclass := _class_given_in_python(result):
        return f"# Run this from Python, with learner={subclass['name']}.\n{text}"
    return text


def markdown(result: ResultData) -> str:
    """Return the text of `methods.md`."""
    parts = write_up(result)
    description = result.info["scenario"].get("description", "")
    blocks = [f"# {_escaped(result.title)}", _escaped(description), "## Methods"]
    blocks += [*map(_escaped, parts.methods), *map(_markdown_table, parts.tables)]
    blocks += ["## Results", _escaped(parts.outcome), "## To run it again"]
    blocks.append(_escaped(parts.provenance))
    if len(scenario := scenario_text(result)) <= _LONGEST_SCENARIO:
        blocks += ["Save this as `scenario.toml`:", f"```toml\n{scenario}```"]
    else:
        blocks.append("The scenario is too long to quote. Save `scenario.toml` from `report.html`.")
    syntax = "python" if _class_given_in_python(result) else "sh"
    blocks += ["Then run:", f"```{syntax}\n{command(result)}\n```"]
    if parts.references:
        bullets = (f"- {_escaped(reference)}" for reference in parts.references)
        blocks += ["## References", "\n".join(bullets)]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _escaped(words: str) -> str:
    """Return the words on one line, with nothing that Markdown would take for markup."""
    return re.sub(r"([\\`*_<>\[\]#|$&])", r"\\\1", " ".join(words.split()))


def _markdown_table(table: Table) -> str:
    rows = [table.header, ["---"] * len(table.header), *table.rows]
    lines = (f"| {' | '.join(map(_escaped, row))} |" for row in rows)
    return "\n".join([f"{_escaped(table.caption)}.", "", *lines])
