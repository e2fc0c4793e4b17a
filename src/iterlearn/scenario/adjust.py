"""Moving one of some probabilities, as sweeps, changes and searches do, and keeping their sum."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from iterlearn.agents.languages.base import language
from iterlearn.agents.languages.capabilities import Listed, Tabled
from iterlearn.base.errors import InputError
from iterlearn.scenario.outcomes import without_classes
from iterlearn.scenario.setting import value_at


def rescaled(
    data: dict[str, Any], values: Mapping[str, float], spare: bool
) -> dict[str, float | None]:
    """The `values`, with whatever else must be set so that probabilities still sum to 1."""
    changes: dict[str, float | None] = dict(values)
    for key in values:
        with suppress(InputError, TypeError, ValueError, AttributeError):  # `build` will say why
            if re.fullmatch(r"learners\.\d+\.share", key):
                siblings = _shares_of_types(data.get("learners", []), values, spare)
            else:
                siblings = _sharing_with(data, key)
            others = {name: float(x) for name, x in siblings.items() if name not in values}
            left = max(1 - sum(values[name] for name in siblings if name in values), 0)
            total = sum(others.values())
            changes |= {
                k: left * (x / total if total else 1 / len(others)) for k, x in others.items()
            }
            changes |= {"start.grammar": None} if key.startswith("start.shares.") else {}
    return changes


def _sharing_with(data: dict[str, Any], key: str) -> dict[str, float]:
    """The keys that must sum to 1 with this one, itself included, and their values."""
    vector = key.rpartition(".")[0]
    given = value_at(data, vector.split("."))
    if vector == "start.shares" and not given:
        listed = _listed(data)
        given = {value_at(data, ["start", "grammar"]) or (listed.name(0) if listed else ""): 1}
    elif re.fullmatch(r"learners\.\d+\.prior", vector):
        listed = _listed(data)
        part = key.rpartition(".")[2]
        if not (listed and listed.offers(Tabled) and (part.isdecimal() or part in listed.grammars)):
            return {}  # other priors are no probabilities
        if given in (None, "uniform") and not part.isdecimal():
            given = dict.fromkeys(listed.grammars, 1)
    elif not re.fullmatch(
        r"start\.(groups\.\d+\.)?(shares|rates)|language\.(likelihood|speech)\.\d+", vector
    ):
        return {}
    parts = given.items() if isinstance(given, dict) else enumerate(given)
    return {key: 0} | {f"{vector}.{name}": share for name, share in parts}


def _shares_of_types(
    tables: list[dict[str, Any]], values: Mapping[str, float], spare: bool
) -> dict[str, float]:
    given = {
        f"learners.{i}.share": x.get("share") for i, x in enumerate(tables) if "seats" not in x
    }
    stated = {key: share for key, share in given.items() if share is not None}
    if spare:
        stated |= {key: values[key] for key in given if key in values}
        return {} if len(stated) < len(given) and sum(stated.values()) <= 1 else stated
    each = max(1 - sum(stated.values()), 0) / max(len(given) - len(stated), 1)
    return dict.fromkeys(given, each) | stated


def _listed(data: dict[str, Any]) -> Listed | None:
    return language.build(without_classes(data.get("language"))[0]).offers(Listed)
