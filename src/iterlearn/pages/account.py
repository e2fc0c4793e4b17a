"""What was simulated and what came of it, in plain words: for the page, and for `methods.md`.

It is written from the saved result alone, so it needs none of the scenario's files or plug-ins.
"""

import math
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import tomli_w

from iterlearn.pages import phrases
from iterlearn.plots import bands
from iterlearn.plots.spread import mean_misleads
from iterlearn.plots.words import axis_label, key_label, setting_label
from iterlearn.results.data import ResultData
from iterlearn.results.format import Info, has_finite
from iterlearn.scenario.data import Scenario


class Account(NamedTuple):
    methods: list[str]  # paragraphs
    outcome: str
    provenance: str
    references: list[str]


def account(result: ResultData) -> Account:
    scenario, point = Scenario(**result.info["scenario"]), result.info["points"][0]
    keys = scenario.at(scenario.points()[0]).to_dict()
    parts = (
        _population(keys, point),
        _learning(keys),
        _history(keys, point),
        _sweep(scenario, result),
    )
    methods = [" ".join(filter(None, sentences)) for sentences in parts]
    cited = [text for name, text in phrases.REFERENCES.items() if name in " ".join(methods)]
    return Account(list(filter(None, methods)), _outcome(result), _provenance(result), cited)


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _spelt(value: object) -> str:
    if isinstance(value, Mapping):
        return ", ".join(
            f"{key} {_spelt(inner)}".removeprefix("kind ") for key, inner in value.items()
        )
    if isinstance(value, list):
        flat = len(value) <= 12 and not any(isinstance(inner, list) for inner in value)
        return ", ".join(map(_spelt, value)) if flat else "as in the scenario"
    return (
        f"{value:,.10g}"
        if isinstance(value, int | float) and not isinstance(value, bool)
        else str(value)
    )


def _phrase(given: object, texts: Mapping[str, str], otherwise: str, *silent: str) -> str:
    """What is said of a pluggable value, with those of its keys that the text does not mention."""
    table = dict(given) if isinstance(given, Mapping) else {"kind": given}
    kind = str(table.pop("kind")).strip().lower()
    text = texts.get(kind, otherwise)
    used = {"kind", *re.findall(r"{(\w+)}", text), *silent}
    filled = re.sub(r"{(\w+)}", lambda key: _spelt(({"kind": kind} | table).get(key[1], "…")), text)
    rest = "; ".join(f"{key}: {_spelt(value)}" for key, value in table.items() if key not in used)
    if not rest:
        return filled
    return f"{filled} The settings are {rest}." if filled.endswith(".") else f"{filled} ({rest})"


def _population(keys: Info, point: Info) -> Iterator[str]:
    language = keys["language"]
    if isinstance(language, Mapping) and "grammars" not in language and point["grammars"]:
        language = (
            {**language, "grammars": point["grammars"]}
            if language["kind"] == "finite"
            else language
        )
    yield "This is a simulation of iterated learning: each generation learns from earlier ones."
    yield _phrase(
        language, phrases.LANGUAGES, "The language is {kind}.", "likelihood", "sentences", "classes"
    )
    if point["seats"] > 1:
        yield f"There are {point['seats']:,} seats: places that one learner holds at a time."
    silent = "size", "edges", "nodes", "attributes", "directed"
    yield _phrase(keys.get("network", "chain"), phrases.NETWORKS, "The network is {kind}.", *silent)
    if keys.get("resample_network"):
        yield "Each replicate has a network of its own."
    start = keys.get("start", {})
    founders = [f"hold {start['grammar']}"] if "grammar" in start else []
    if "shares" in start:
        chances = " and ".join(f"{k} with chance {_spelt(x)}" for k, x in start["shares"].items())
        founders.append(f"hold {chances}")
    own = (key for key in start if key not in ("grammar", "shares", "seats", "groups"))
    founders += [f"have the {key} {_spelt(start[key])}" for key in own]
    if founders:
        yield f"The founders, who are generation 0, {', and '.join(founders)}."
    for grammar, seats in start.get("seats", {}).items():
        yield f"Some founders hold {grammar} instead (seats: {_spelt(seats)})."
    if start.get("groups"):
        yield "Some seats have founders of their own."


def _learning(keys: Info) -> Iterator[str]:
    teaching = keys["teaching"]
    items = teaching["items"]
    if isinstance(items, Mapping | str):
        lesson = _phrase(items, phrases.SCHEDULES, "a number of items given by {kind}")
    elif isinstance(items, list):
        lesson = f"from {_spelt(min(items))} to {_spelt(max(items))} items, by generation,"
    else:
        lesson = _counted(int(items), "item")
    source = {
        "one": "from one teacher",
        "many": "each from a teacher drawn afresh",
        "cohort": "each from a teacher drawn afresh from one earlier generation",
        "overheard": "drawn from the last generation's conversation",
    }[teaching.get("teachers", "one").lower()]
    yield f"A new learner hears {lesson} (an item is one utterance), {source}."
    if teaching.get("prefer"):
        yield _phrase(
            teaching["prefer"], phrases.PREFERENCES, "Learners prefer teachers by {kind}."
        )
    for key, usual, text in (
        ("parent", 0, "With chance {}, a teacher is the last holder of the learner's own seat."),
        ("depth", 1, "Teachers come from {} of the past generations."),
        ("turnover", 1, "In each generation a seat gets a new learner with chance {}."),
        ("redraw", "never", "A teacher chooses its grammar anew for each {}."),
    ):
        if teaching.get(key, usual) != usual:
            yield text.format(_spelt(teaching[key]))
    tables = keys.get("learners", [{}])
    for index, table in enumerate(tables[:8]):
        who = f"A learner of the type {table.get('name') or index + 1}" if tables[1:] else "It"
        rule = _phrase(table.get("rule", "bayes"), phrases.RULES, "learns by the rule {kind}")
        policy = _phrase(table.get("policy", "sample"), phrases.POLICIES, "chooses by {kind}")
        own = (key for key in ("share", "seats", "prior", "items", "alignment") if key in table)
        rest = "; ".join(f"{k}: {_spelt(table[k])}" for k in own if table[k] or k == "share")
        yield f"{who} {rule}, and {policy}{f' ({rest})' if rest else ''}."
    if len(tables) > 8:
        yield f"The scenario has {_counted(len(tables) - 8, 'more type')}."
    if rounds := keys.get("conversation", {}).get("rounds"):
        yield f"Learners then talk for {_counted(int(rounds), 'round')}, and learn from each."


def _history(keys: Info, point: Info) -> Iterator[str]:
    for shock in keys.get("shocks", [])[:8]:
        until = f" to {shock['stop']}" if "stop" in shock else " on"
        gain = f"new speakers' log-odds gain {_spelt(shock['bias'])}"
        yield f"From generation {shock['start']}{until}, {gain}."
    for change in keys.get("changes", [])[:8]:
        settings = "; ".join(f"{key_label(k, keys)}: {_spelt(x)}" for k, x in change["set"].items())
        yield f"In generation {change['at']} the society changes ({settings})."
    if max(len(keys.get("shocks", [])), len(keys.get("changes", []))) > 8:
        yield "The scenario lists more such events."
    length, count = _counted(point["generations"], "generation"), point["replicates"]
    if count == 1:
        yield f"There was one replicate: a single history of {length}."
    else:
        yield f"There were {count:,} replicates, which are independent histories of {length}."
    if stop := keys.get("stop"):
        yield f"A replicate ended once every seat held {stop.partition(':')[2] or 'one grammar'}."


def _sweep(scenario: Scenario, result: ResultData) -> Iterator[str]:
    if result.swept:
        varied = [
            f"{key_label(key, result.info['scenario'])} ({_values(x)})"
            for key, x in scenario.sweep.items()
        ]
        count = len(scenario.points())
        yield f"That is the first of {count:,} settings, which vary {' and '.join(varied)}."


def _values(values: list[object]) -> str:
    return "; ".join(map(_spelt, values)) if len(values) <= 8 else f"{len(values):,} values"


def _at(result: ResultData, row: Info) -> str:
    settings = (setting_label(key, row[key], result.info["scenario"]) for key in result.swept)
    return f"{_number(row['mean'])} ({'; '.join(settings)})"


def _outcome(result: ResultData) -> str:
    measure = result._measure(None)
    what, last = axis_label(result._names[measure]), result._last_rows()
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
    """What runs the scenario of `scenario_text` again."""
    return "iterlearn run scenario.toml" + " --plugin YOUR_FILE.py" * bool(
        result.info.get("plugins")
    )


def scenario_text(result: ResultData) -> str:
    # The record spells an infinite exponent as text, since JSON has no such number.
    return re.sub(r'\b(exponent"? = )"inf"', r"\1inf", tomli_w.dumps(result.info["scenario"]))


def markdown(result: ResultData) -> str:
    """`methods.md`."""

    def text(words: str) -> str:
        return re.sub(r"([\\`*_<>\[\]#|$&])", r"\\\1", " ".join(words.split()))

    told, description = account(result), result.info["scenario"].get("description", "")
    blocks = [f"# {text(result.title)}", text(description), "## Methods", *map(text, told.methods)]
    blocks += [
        f"{text(told.provenance)} To repeat it: `{command(result)}`.",
        "## Results",
        text(told.outcome),
    ]
    if told.references:
        blocks += ["## References", "\n".join(f"- {text(each)}" for each in told.references)]
    return "\n\n".join(filter(None, blocks)) + "\n"
