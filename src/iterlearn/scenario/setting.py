"""Sets a scenario's keys by their dotted names, as `--set`, sweeps, cases and changes do."""

import re
from collections.abc import Collection, Mapping

from iterlearn.base import limits
from iterlearn.base.errors import InputError, WrongValue, at, brief, suggestion
from iterlearn.base.fields import Table, inner_table
from iterlearn.scenario.schema import LISTS, PLUGGABLE, RawToml, ScenarioKeys, as_data, tidied


def with_keys(data: dict[str, RawToml], changes: Mapping[str, object]) -> dict[str, RawToml]:
    """Return a copy of scenario data with `changes` made by dotted key. None removes a key.

    Tables that are not changed are shared with the original.
    """
    before = data
    for key, value in changes.items():
        path = key_path(key)
        swept = data.get("sweep") if isinstance(data.get("sweep"), dict) else {}
        with at(key):
            for swept_key in swept or ():
                if key.startswith(f"{swept_key}."):
                    problem = f"would be replaced by the sweep of {swept_key}. Set that first."
                    raise InputError(problem)
            plain_value = as_data({"": value}).get("")
            data = tidied(_with_value(data, path, plain_value, ""))
        # Setting a swept key asks for that one value.
        if isinstance(data.get("sweep"), dict) and key in data["sweep"]:
            data["sweep"] = {k: v for k, v in data["sweep"].items() if k != key}
    for *table, last in map(key_path, changes):
        if last == "kind" and table and table[-1] in PLUGGABLE:
            keys_just_set = {
                path[len(table)]
                for path in map(key_path, changes)
                if path[: len(table)] == table and path != table
            }
            data = _without_the_old_kind(data, before, table, keys_just_set)
    for key, value in changes.items():
        if value is not None:
            _check_spelling(data, key_path(key))
    return data


def key_path(key: str) -> list[str]:
    """Split a dotted key into the names and list indices that lead to its value.

    What follows `sweep.`, `changes.N.set.` or `cases.N.set.` stays one part, since those keys
    contain dots.
    """
    match = re.fullmatch(r"(sweep|(?:changes|cases)\.\d+\.set)\.(.+)", key)
    parts = [*match[1].split("."), match[2]] if match else key.split(".")
    limits.within(len(parts), limits.NESTING, "parts in a key", "Check it.")
    return [part.strip("\"' ") for part in parts]


def value_at(node: RawToml, path: list[str]) -> RawToml:
    """Follow a path of names and list indices into the data, and return the value or None."""
    for part in path:
        if isinstance(node, list) and part.isdecimal() and len(part) < 9 and int(part) < len(node):
            node = node[int(part)]
        else:
            node = node.get(part) if isinstance(node, dict) else None
    return node


def _with_value(node: RawToml, path: list[str], value: RawToml, name: str) -> RawToml:
    """Return a copy of `node` with `value` at `path`, or with that entry removed if it is None.

    Missing tables and lists are created. `name` is the key under which `node` itself is held.
    """
    if not path:
        return value
    part, rest = path[0], path[1:]
    if node is None and name in (*LISTS, "groups"):
        node = []
    elif node is None:
        node = {"kind": "bayes"} if name == "rule" else {}
    if name in PLUGGABLE and not isinstance(node, dict | list):
        node = {"kind": node} if isinstance(node, str) else {}
    if isinstance(node, list):
        if not (part.isdecimal() and len(part) < 9 and int(part) <= len(node)):
            raise InputError(f"`{name}` is a list of {len(node)}, so write it as in `{name}.0`.")
        index = int(part)
        child = _with_value(node[index] if index < len(node) else None, rest, value, part)
        return [*node[:index], *([] if child is None else [child]), *node[index + 1 :]]
    if not isinstance(node, dict):
        raise InputError(f"`{name}` is {brief(node)}, which has no keys. Set it whole.")
    child = _with_value(node.get(part), rest, value, part)
    return {key: inner for key, inner in (node | {part: child}).items() if inner is not None}


def _keys_of_kind(table: object, name: str) -> Collection[str] | None:
    """Return the keys allowed by the kind that `table` names, or None if it is not registered.

    `name` is the pluggable key that holds the table, such as "network".
    """
    given = table.get("kind") if isinstance(table, dict) else table
    kind = PLUGGABLE[name].kinds.get(given.strip().lower()) if isinstance(given, str) else None
    if not kind:
        return None
    common_keys = {"kind", "classes"} if name == "language" else {"kind"}
    return common_keys | set(kind.keys)


def _without_the_old_kind(
    data: dict[str, RawToml], before: dict[str, RawToml], path: list[str], given: set[str]
) -> dict[str, RawToml]:
    """Return the data without the keys that only the previous kind of the table at `path` took.

    `before` is the data before the kind was changed. Keys in `given` were just set, and are kept.
    """
    table = value_at(data, path)
    old_keys, new_keys = (
        _keys_of_kind(value_at(before, path), path[-1]),
        _keys_of_kind(table, path[-1]),
    )
    if old_keys is None or new_keys is None:
        return data
    kept = {
        key: value
        for key, value in table.items()
        if key in new_keys or key in given or key not in old_keys
    }
    return dict(_with_value(data, path, kept, ""))


def _check_spelling(data: dict[str, RawToml], path: list[str]) -> None:
    """Refuse a path that names an unknown key, and suggest the nearest known one.

    A key of a pluggable table passes if any kind takes it, since the kind may be set next.
    """
    table: type[Table] = ScenarioKeys
    for depth, part in enumerate(path):
        if part.isdecimal():
            continue
        if part not in table.model_fields:
            raise WrongValue(
                f"unknown key. {suggestion(part, table.model_fields)}", ".".join(path[: depth + 1])
            )
        if part in PLUGGABLE and path[depth + 1 :] and not path[depth + 1].isdecimal():
            allowed, key = _keys_of_kind(value_at(data, path[: depth + 1]), part), path[depth + 1]
            kinds = PLUGGABLE[part].kinds.values()
            if (
                allowed is not None
                and key not in allowed
                and not any(key in kind.keys for kind in kinds)
            ):
                raise WrongValue(
                    f"unknown key. {suggestion(key, sorted(allowed))}", ".".join(path[: depth + 2])
                )
        if (inner := inner_table(table, part)) is table:
            return
        table = inner
