"""Setting a scenario's keys by their dotted names, as `--set`, sweeps and changes do."""

import re
from collections.abc import Collection, Mapping
from typing import Any

from iterlearn.base import limits
from iterlearn.base.errors import InputError, WrongValue, at, brief, suggestion
from iterlearn.base.fields import Table, inner_table
from iterlearn.scenario.schema import LISTS, PLUGGABLE, ScenarioKeys, as_data, tidied


def with_keys(data: dict[str, Any], changes: Mapping[str, object]) -> dict[str, Any]:
    """A copy of the data. Whatever is untouched is shared."""
    before = data
    for key, value in changes.items():
        path = key_path(key)
        swept = data.get("sweep") if isinstance(data.get("sweep"), dict) else {}
        with at(key):
            for table in (name for name in swept or () if key.startswith(f"{name}.")):
                raise InputError(f"would be replaced by the sweep of {table}. Set that first.")
            data = tidied(_with(data, path, as_data({"": value}).get(""), ""))
        # Setting a swept key asks for that one value.
        if isinstance(data.get("sweep"), dict) and key in data["sweep"]:
            data["sweep"] = {k: v for k, v in data["sweep"].items() if k != key}
    for *table, last in map(key_path, changes):
        if last == "kind" and table and table[-1] in PLUGGABLE:
            given = {
                path[len(table)]
                for path in map(key_path, changes)
                if path[: len(table)] == table and path != table
            }
            data = _without_the_old_kind(data, before, table, given)
    for key, value in changes.items():
        if value is not None:
            _check_spelling(data, key_path(key))
    return data


def key_path(key: str) -> list[str]:
    """The keys of a sweep, and those that a change sets, have dots of their own."""
    whole = re.fullmatch(r"(sweep|changes\.\d+\.set)\.(.+)", key)
    parts = [*whole[1].split("."), whole[2]] if whole else key.split(".")
    limits.within(len(parts), limits.NESTING, "parts in a key", "Check it.")
    return [part.strip("\"' ") for part in parts]


def value_at(node: Any, path: list[str]) -> Any:
    """What the data holds there, or None."""
    for part in path:
        if isinstance(node, list) and part.isdecimal() and len(part) < 9 and int(part) < len(node):
            node = node[int(part)]
        else:
            node = node.get(part) if isinstance(node, dict) else None
    return node


def _with(node: Any, path: list[str], value: Any, name: str) -> Any:
    if not path:
        return value
    part, rest = path[0], path[1:]
    if node is None:
        node = [] if name in (*LISTS, "groups") else {"kind": "bayes"} if name == "rule" else {}
    if name in PLUGGABLE and not isinstance(node, dict | list):
        node = {"kind": node} if isinstance(node, str) else {}
    if isinstance(node, list):
        if not (part.isdecimal() and len(part) < 9 and int(part) <= len(node)):
            raise InputError(f"`{name}` is a list of {len(node)}, so write it as in `{name}.0`.")
        index = int(part)
        new = _with(node[index] if index < len(node) else None, rest, value, part)
        return [*node[:index], *([] if new is None else [new]), *node[index + 1 :]]
    if not isinstance(node, dict):
        raise InputError(f"`{name}` is {brief(node)}, which has no keys. Set it whole.")
    new = _with(node.get(part), rest, value, part)
    return {key: inner for key, inner in (node | {part: new}).items() if inner is not None}


def _keys_of_kind(table: object, name: str) -> Collection[str] | None:
    """The keys that a pluggable table takes, if its kind is known by now."""
    given = table.get("kind") if isinstance(table, dict) else table
    kind = PLUGGABLE[name].kinds.get(given.strip().lower()) if isinstance(given, str) else None
    return {"kind", *kind.keys, *(["classes"] if name == "language" else [])} if kind else None


def _without_the_old_kind(
    data: dict[str, Any], before: dict[str, Any], path: list[str], given: set[str]
) -> dict[str, Any]:
    """Drops the keys that only the earlier kind took, unless they were `given` just now."""
    table = value_at(data, path)
    old, new = _keys_of_kind(value_at(before, path), path[-1]), _keys_of_kind(table, path[-1])
    if old is None or new is None:
        return data
    kept = {key: x for key, x in table.items() if key in new or key in given or key not in old}
    return dict(_with(data, path, kept, ""))


def _check_spelling(data: dict[str, Any], path: list[str]) -> None:
    """A kind's key passes if any kind takes it, since the kind itself may be set next."""
    table: type[Table] = ScenarioKeys
    for depth, part in enumerate(path):
        if part.isdecimal():
            continue
        if part not in table.model_fields:
            raise WrongValue(
                f"unknown key. {suggestion(part, table.model_fields)}", ".".join(path[: depth + 1])
            )
        if part in PLUGGABLE and path[depth + 1 :] and not path[depth + 1].isdecimal():
            own, key = _keys_of_kind(value_at(data, path[: depth + 1]), part), path[depth + 1]
            kinds = PLUGGABLE[part].kinds.values()
            if own is not None and key not in own and not any(key in kind.keys for kind in kinds):
                raise WrongValue(
                    f"unknown key. {suggestion(key, sorted(own))}", ".".join(path[: depth + 2])
                )
        if (inner := inner_table(table, part)) is table:
            return
        table = inner
