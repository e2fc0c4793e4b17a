"""Keeps probabilities summing to 1 when a sweep, a case, a change or a search sets one of them."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress

from iterlearn.agents.languages.base import language
from iterlearn.agents.languages.capabilities import Listed, Tabled
from iterlearn.base.errors import InputError
from iterlearn.scenario.outcomes import without_classes
from iterlearn.scenario.schema import RawToml
from iterlearn.scenario.setting import value_at


def rescaled(
    data: dict[str, RawToml], values: Mapping[str, float], spare: bool
) -> dict[str, float | None]:
    """Return `values` together with new values for the probabilities that must sum to 1 with them.

    Both are by dotted key, and None removes a key. The other probabilities keep their ratios. With
    `spare`, learner types that state no share take up the difference where they can.
    """
    changes: dict[str, float | None] = dict(values)
    for key in values:
        with suppress(InputError, TypeError, ValueError, AttributeError):  # `build` will say why
            if re.fullmatch(r"learners\.\d+\.share", key):
                siblings = _shares_of_types(data.get("learners", []), values, spare)
            else:
                siblings = _probabilities_beside(data, key)
            others = {name: float(x) for name, x in siblings.items() if name not in values}
            already_set = sum(values[name] for name in siblings if name in values)
            remainder = max(1 - already_set, 0)
            total = sum(others.values())
            for name, probability in others.items():
                fraction = probability / total if total else 1 / len(others)
                changes[name] = remainder * fraction
            if key.startswith("start.shares."):
                changes["start.grammar"] = None  # the shares replace a single starting grammar
    return changes


def shares_by_name(data: dict[str, RawToml], keys: Iterable[str]) -> dict[str, RawToml]:
    """Return `start.shares` as a table if it is a list and one of the `keys` names a grammar."""
    shares = value_at(data, ["start", "shares"])
    parts = [key.removeprefix("start.shares.") for key in keys if key.startswith("start.shares.")]
    if isinstance(shares, list) and parts:
        with suppress(InputError, ValueError):  # `build` will say why
            if (listed := _listed_language(data)) and set(parts) <= set(listed.grammars):
                return {"start.shares": dict(zip(listed.grammars, shares, strict=True))}
    return {}


def _probabilities_beside(data: dict[str, RawToml], key: str) -> dict[str, float]:
    """Return the current value of each dotted key that must sum to 1 with `key`, itself included.

    The result is empty if `key` is not one of a set of probabilities.
    """
    vector = key.rpartition(".")[0]
    given = value_at(data, vector.split("."))
    if vector == "start.shares" and not given:
        listed = _listed_language(data)
        grammar = value_at(data, ["start", "grammar"]) or (listed.name(0) if listed else "")
        given = {grammar: 1}
    elif re.fullmatch(r"learners\.\d+\.prior", vector):
        listed = _listed_language(data)
        part = key.rpartition(".")[2]
        if not (listed and listed.offers(Tabled) and (part.isdecimal() or part in listed.grammars)):
            return {}  # other priors are not lists of probabilities
        if given in (None, "uniform") and not part.isdecimal():
            given = dict.fromkeys(listed.grammars, 1)
    elif vector.startswith("language.") and value_at(data, ["language", "normalise"]):
        return {}  # the rows are weights, which need not sum to 1
    elif not re.fullmatch(
        r"start\.(groups\.\d+\.)?(shares|rates)|language\.(likelihood|speech)\.\d+", vector
    ):
        return {}
    parts = given.items() if isinstance(given, dict) else enumerate(given)
    return {key: 0} | {f"{vector}.{name}": share for name, share in parts}


def _shares_of_types(
    tables: list[dict[str, RawToml]], values: Mapping[str, float], spare: bool
) -> dict[str, float]:
    """Return the shares of the learner types that must be rescaled together, by dotted key.

    Types with `seats` have no share. Those that state none divide the remainder equally. With
    `spare` they are left out, and the result is empty if they can absorb the new `values`.
    """
    given = {
        f"learners.{i}.share": table.get("share")
        for i, table in enumerate(tables)
        if "seats" not in table
    }
    stated = {key: share for key, share in given.items() if share is not None}
    if spare:
        stated |= {key: values[key] for key in given if key in values}
        can_absorb = len(stated) < len(given) and sum(stated.values()) <= 1
        return {} if can_absorb else stated
    equal_share = max(1 - sum(stated.values()), 0) / max(len(given) - len(stated), 1)
    return dict.fromkeys(given, equal_share) | stated


def _listed_language(data: dict[str, RawToml]) -> Listed | None:
    """Build the scenario's language, and return it if its grammars can be listed."""
    return language.build(without_classes(data.get("language"))[0]).offers(Listed)
