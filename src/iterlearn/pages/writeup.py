"""The write-up of a result, which says in plain words what was simulated and what came of it.

The page and `methods.md` both show it. It is written from the saved result alone, so it needs none
of the scenario's files or plug-ins.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

import tomli_w

from iterlearn.pages import inputs, phrases
from iterlearn.pages.methods import first_setting, paragraphs
from iterlearn.pages.outcome import outcome
from iterlearn.pages.parameters import Table, tables
from iterlearn.pages.wording import prose
from iterlearn.results.data import ResultData
from iterlearn.results.format import Info, has_finite, learner_class, theory_note
from iterlearn.results.labels import setting_label

_LONGEST_SCENARIO = 20_000  # characters that `methods.md` quotes


class WriteUp(NamedTuple):
    """The parts of a write-up, as plain text that is not yet escaped for HTML or Markdown."""

    methods: list[str]  # paragraphs
    outcome: str
    provenance: str
    references: list[str]
    tables: list[Table]
    notices: list[str]
    failures: list[str]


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
    notices = [inputs.text_without_folders(result, text) for text in result.info["notices"]]
    failures = [_failure_text(result, failure) for failure in result.failures]
    return WriteUp(
        methods, outcome(result), _provenance(result), cited, model_tables, notices, failures
    )


def theory_sentence(point: Info, charts: Iterable[Info]) -> str:
    """Say which theory the dashed and dotted lines of a point's charts show, or why it has none.

    A measure may lack a theory that others have, so the sentence goes by the lines of `charts`.
    """
    if not (point["theory"] or has_finite(point)):
        return prose(theory_note(point))
    columns = {column for chart in charts for line in chart["series"] for column in line}
    has_exact, has_limit = "exact" in columns, "limit" in columns
    if has_exact:
        limit = ", and dotted lines an infinite population" if has_limit else ""
        return f"Dashed lines are exact theory for this network and size{limit}."
    if has_limit:
        return "Dotted lines are the theory of an infinite population; a finite one can differ."
    return "No theory is drawn, because there is none for what is shown here."


def _failure_text(result: ResultData, failure: Info) -> str:
    """Say which setting of a sweep failed, and why."""
    scenario = result.info["scenario"]
    labels = (setting_label(key, value, scenario) for key, value in failure["parameters"].items())
    return inputs.text_without_folders(
        result, f"The setting “{'; '.join(labels)}” failed: {failure['error']}"
    )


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
    files, replaced = info.get("inputs", {}), inputs.replaced_files(result)
    for sentence, hashes in (
        (
            "The network came from {}, and the scenario here lists it in full instead.",
            {name: digest for name, digest in files.items() if name in replaced},
        ),
        (
            "It needs these input files beside the scenario: {}.",
            {name: digest for name, digest in files.items() if name not in replaced},
        ),
        ("It needs these plug-ins: {}.", info.get("plugins")),
    ):
        if hashes:
            names = ", ".join(f"{name} (SHA-256 {digest[:12]}…)" for name, digest in hashes.items())
            text += " " + sentence.format(names)
    return inputs.text_without_folders(result, text)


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
    text = tomli_w.dumps(inputs.scenario_to_share(result))
    # The record spells an infinite exponent as text, since JSON has no such number.
    text = re.sub(r'\b(exponent"? = )"inf"', r"\1inf", text)
    # tomli_w gives each value in a list a line of its own, which this joins again.
    text = re.sub(
        r"\[\n((?: +[^ \[\]{].*,\n)+) *\]",
        lambda match: "[" + re.sub(r",\n *", ", ", match[1].strip()).removesuffix(",") + "]",
        text,
    )
    if subclass := _class_given_in_python(result):
        return f"# Run this from Python, with learner={subclass['name']}.\n{text}"
    return text


def markdown(result: ResultData, parts: WriteUp | None = None) -> str:
    """Return the text of `methods.md`, from the write-up's `parts` if they are at hand."""
    parts = parts or write_up(result)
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
