"""Puts a scenario's keys and their values into words, for titles, axes and controls."""

import json
import re
from collections.abc import Collection, Mapping
from pathlib import PurePosixPath, PureWindowsPath

from iterlearn.base.frames import is_inline
from iterlearn.results.format import Info
from iterlearn.results.tables import cell

_LONGEST_SETTINGS_IN_A_TITLE = 60  # characters

_FILE_KEYS = ("path", "nodes", "likelihood", "speech")  # a text value of these names a file

# The first pattern that matches a scenario key gives its label.
_KEY_LABELS = {
    r"network\.size": "seats",
    r"network\.kind": "network",
    r"network\.(between|within)": r"chance of a tie \1 communities",
    r"teaching\.items": "items in a lesson",
    r"teaching\.items\.(.+)": r"schedule's \1",
    r"teaching\.parent": "chance of hearing one's parent",
    r"teaching\.depth": "generations that teach",
    r"teaching\.prefer(\.kind)?": "preference",
    r"teaching\.prefer\.appeal\.(.+)": r"appeal of \1",
    r"teaching\.prefer\.(.+)": r"preference's \1",
    r"conversation\.rounds": "rounds of conversation",
    r"start\.seats\.(.+)": r"who starts with \1",
    r"start\.shares\.(.+)": r"founders' share of \1",
    r"start\.(mean|rate)s?\.(.+)": r"founders' \1 \2",
    r"start\.(.+)": r"founders' \1",
    r"shocks\.\d+\.(.+)": r"shock's \1",
    r"changes\.\d+\.at": "generation of the change",
    r"(?:language|network|teaching)\.(.+)": r"\1",
}


def key_label(key: str, scenario: Info) -> str:
    """Return a label for a dotted scenario key, such as "seats" for "network.size".

    The `scenario` supplies the names of learner types and the generations of changes.
    """
    if match := re.fullmatch(r"changes\.(\d+)\.set\.(.+)", key):
        start = _list_entry(scenario, "changes", int(match[1])).get("at", "a later one")
        return f"{key_label(match[2], scenario)} from generation {start}"
    if match := re.fullmatch(r"learners\.(\d+)\.(.+)", key):
        label = re.sub("[_.]", " ", match[2].removesuffix(".kind"))
        label = label.replace("rule single value", "single-value constraint")
        index = int(match[1])
        name = _list_entry(scenario, "learners", index).get("name") or f"type {index + 1}"
        has_several_types = index or len(scenario.get("learners", ())) > 1
        return f"{label} ({name})" if has_several_types else label
    if match := re.fullmatch(r"(?:mechanisms\.(\d+)|agent)(?:\.kind|\.(.+))?", key):
        return _own_model_label(scenario, int(match[1]) if match[1] else None, match[2])
    for pattern, template in _KEY_LABELS.items():
        if match := re.fullmatch(pattern, key):
            return match.expand(template).replace("_", " ")
    return key.replace("_", " ")


def _own_model_label(scenario: Info, index: int | None, parameter: str | None) -> str:
    """Return a label such as "upbringing's noise" for a parameter of a mechanism or of the agent.

    `index` is that of the mechanism, or None for the agent. With no `parameter`, the label is for
    the choice of its kind.
    """
    noun = "agent" if index is None else "mechanism"
    tables = [scenario.get("agent")] if index is None else scenario.get("mechanisms") or []
    kinds = [table.get("kind") if isinstance(table, dict) else table for table in tables]
    position = index or 0
    if parameter is None:
        return f"{noun} {position + 1}" if len(kinds) > 1 else noun
    owner = str((kinds[position] if position < len(kinds) else None) or noun)
    if kinds.count(owner) > 1:
        owner += f" {position + 1}"
    possessive = f"{owner}'" if owner.endswith("s") else f"{owner}'s"
    return re.sub("[_.]", " ", f"{possessive} {parameter}")


def setting_label(key: str, value: object, scenario: Info) -> str:
    """Return a label for a scenario key with its value, such as "seats: 100", or a case's name."""
    if key == "case":
        return str(value)
    label, _, since = key_label(key, scenario).partition(" from generation ")
    words = f"{label}: {swept_label(key, value, scenario)}"
    if label == "turnover" and value in (0, 1):
        words = "all are replaced" if value else "nobody is replaced"
    return f"{words} from generation {since}" if since else words


def swept_label(key: str, value: object, scenario: Info) -> str:
    """Return a short label for one value of a swept key. A case's name is left as it is.

    A table loses any matrix, as in "utility". If the sweep has several matrices for that kind,
    they are numbered in its order, as in "utility, matrix 2".
    """
    if key == "case":
        return str(value)
    values = scenario.get("sweep", {}).get(key, ())
    if values and all(isinstance(each, bool) for each in values):
        return value_label(bool(value))  # a table's column may have turned it into a number
    paths = short_paths(_files_in(key, values))
    tables = [table for table in values if isinstance(table, dict)]
    given = next((table for table in tables if value in (table, cell(table))), None)
    if given is None:
        return value_label(with_paths(value, paths))
    if any(map(is_inline, (given, *given.values()))):
        return f"table {tables.index(given) + 1}"  # a whole frame would make too long a label
    shortened = {}
    for name, inner in given.items():
        if not (isinstance(inner, list) and inner and isinstance(inner[0], list)):
            shortened[name] = inner
            continue
        same_kind = (table for table in tables if table.get("kind") == given.get("kind"))
        matrices = list(dict.fromkeys(json.dumps(table.get(name)) for table in same_kind))
        if len(matrices) > 1 or "kind" not in given or given["kind"] in scenario["sweep"][key]:
            shortened[name] = matrices.index(json.dumps(inner)) + 1
    return value_label(cell(with_paths(shortened, paths)))


def _files_in(key: str, value: object) -> list[str]:
    """List the names of files in the value of a dotted key, or in a list of its values."""
    if isinstance(value, dict):
        return [name for inner, entry in value.items() for name in _files_in(inner, entry)]
    if isinstance(value, list) and key != "nodes":  # a list of nodes holds labels
        return [name for entry in value for name in _files_in(key, entry)]
    return [value] if isinstance(value, str) and key.rpartition(".")[2] in _FILE_KEYS else []


def short_paths(paths: Collection[str]) -> dict[str, str]:
    """Map each absolute one of these paths to its file's name, which says nothing of the computer.

    Files of the same name keep as many of their folders as tell them apart.
    """
    parts = {path: PureWindowsPath(path).parts for path in paths}  # this splits at either slash
    short = {}
    for path, own in parts.items():
        if PurePosixPath(path).is_absolute() or PureWindowsPath(path).anchor or own[:1] == ("~",):
            others = [other for other in parts.values() if other != own]
            kept = 1
            while kept < len(own) - 1 and any(other[-kept:] == own[-kept:] for other in others):
                kept += 1
            short[path] = "/".join(own[-kept:])
    return short


def with_paths(value: object, paths: Mapping[str, str]) -> object:
    """Return a scenario's value with each of the `paths` replaced, at any depth."""
    if isinstance(value, dict):
        return {key: with_paths(inner, paths) for key, inner in value.items()}
    if isinstance(value, list):
        return [with_paths(inner, paths) for inner in value]
    return paths.get(value, value) if isinstance(value, str) else value


def _list_entry(scenario: Info, table: str, index: int) -> Info:
    """Return `scenario[table][index]`, such as the second change, or {} if there is none."""
    tables = scenario.get(table, [])
    return tables[index] if index < len(tables) else {}


def value_label(value: object) -> str:
    """Return a swept value as a label. JSON text loses its outer brackets and its quotes."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:g}"
    text = str(value)
    if text.startswith(("{", "[")):
        text = re.sub(r'(?<=": )(true|false)\b', lambda word: value_label(word[0] == "true"), text)
        text = text[1:-1].replace('"kind": ', "").replace('"', "").replace(": ", " ")
    return text


def title_with(title: str, settings: Mapping[str, object], scenario: Info) -> str:
    """Add the `settings` that were changed to a title, which may state an outcome that they undo.

    If they would take too long to spell out, it names only what was changed, or else counts them.
    """
    # The scenario has not been checked yet, so names are read only from well-formed lists.
    lists = {
        key: tables
        for key, tables in scenario.items()
        if isinstance(tables, list) and all(isinstance(table, dict) for table in tables)
    }
    in_full, names, swept = [], [], []
    for key, value in settings.items():
        names.append(key_label(key.removeprefix("sweep."), lists))
        if key.startswith("sweep."):
            swept.append(names[-1])
        elif value is None:
            in_full.append(f"no {names[-1]}")
        else:
            shown = with_paths(value, short_paths(_files_in(key, value)))
            in_full.append(f"{names[-1]}: {value_label(cell(shown))}")
    in_full += [f"a sweep of {' and '.join(swept)}"] if swept else []
    for words in ("; ".join(in_full), f"changes to {', '.join(names)}"):
        if len(words) <= _LONGEST_SETTINGS_IN_A_TITLE:
            return f"{title} (but with {words})"
    return f"{title} (but with {len(settings)} setting{'s' * (len(settings) > 1)} changed)"
