"""Moving a scenario's numeric keys, as searches do, without breaking its probabilities."""

import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from iterlearn.agents.languages.capabilities import Listed
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, keys_of


def adjusted(scenario: Scenario, values: Mapping[str, float]) -> Scenario:
    """Set numeric keys. Where one belongs to a vector of probabilities, the rest is rescaled."""
    changes: dict[str, Any] = dict(values)
    for key in values:
        if siblings := _sharing_with(scenario, key):
            others = {name: share for name, share in siblings.items() if name not in values}
            left = max(1 - sum(values[name] for name in siblings if name in values), 0)
            total = sum(others.values())
            changes |= {
                k: left * (v / total if total else 1 / len(others)) for k, v in others.items()
            }
            changes |= {"start.grammar": None} if key.startswith("start.") else {}
    return scenario.set(changes)


def _sharing_with(scenario: Scenario, key: str) -> dict[str, float]:
    """The keys that must sum to 1 with this one, itself included, and their values."""
    vector = key.rpartition(".")[0]
    if vector == "start.shares":
        start = keys_of(scenario).start
        shares = start.get("shares") or {start.get("grammar") or _first_grammar(scenario): 1}
        return {key: 0} | {f"{vector}.{name}": share for name, share in shares.items()}
    if re.fullmatch(r"learners\.\d+\.share", key):
        built = build(scenario)
        tables = enumerate(zip(built.keys.learners, built.spec.at(0).seating.shares, strict=True))
        return {f"learners.{i}.share": share for i, (keys, share) in tables if keys.seats is None}
    if re.fullmatch(r"(learners\.\d+\.prior|language\.likelihood\.\d+)\.\d+", key):
        node: Any = scenario.to_dict()
        with suppress(LookupError, TypeError):  # setting the key will say what is wrong
            for part in vector.split("."):
                node = node[int(part) if part.isdecimal() else part]
            return {f"{vector}.{i}": float(share) for i, share in enumerate(node)}
    return {}


def _first_grammar(scenario: Scenario) -> str:
    language = build(scenario).spec.language.offers(Listed)
    return language.name(0) if language else ""
