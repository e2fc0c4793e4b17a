"""The keys of a scenario. Each pluggable value is checked by its own kind when it is built."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

import networkx as nx
from pydantic import BeforeValidator, Field

from iterlearn.agents.languages.base import language
from iterlearn.agents.policies import policy
from iterlearn.agents.rules.base import rule
from iterlearn.base import limits
from iterlearn.base.errors import InputError, at, brief
from iterlearn.base.fields import (
    AnyCase,
    Count,
    Label,
    NonNegative,
    Probability,
    Table,
    Whole,
    plain,
)
from iterlearn.base.registry import Registry
from iterlearn.models.measures.named import measure
from iterlearn.models.mechanisms import mechanism
from iterlearn.models.mechanisms.conversation import ConversationKeys
from iterlearn.models.mechanisms.shocks import ShockKeys
from iterlearn.networks.preferences import preference
from iterlearn.networks.topologies import graph_keys, topology
from iterlearn.theory.schedules import schedule

LISTS = ("learners", "shocks", "changes", "mechanisms")
PLUGGABLE: dict[str, Registry[Any]] = {
    "language": language,
    "network": topology,
    "policy": policy,
    "rule": rule,
    "items": schedule,
    "prefer": preference,
}


class LearnerKeys(Table):
    name: Label | None = None
    share: NonNegative | None = None
    seats: Any = None
    prior: Any = None
    policy: object = "sample"
    rule: object = "bayes"
    alignment: Probability = 0.0
    items: Annotated[Count, Field(le=limits.ITEMS)] | None = None


class TeachingKeys(Table):
    items: Any
    teachers: Annotated[Literal["one", "many", "cohort", "overheard"], AnyCase] = "one"
    redraw: Annotated[Literal["never", "lesson", "item"], AnyCase] = "never"
    parent: Probability = 0.0
    depth: Count | Annotated[Literal["all"], AnyCase] | None = None
    turnover: Probability = 1.0
    prefer: str | dict[str, object] | None = None


class ChangeKeys(Table):
    at: Count
    set: dict[str, object]


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


class RecordKeys(Table):
    replicates: Whole | None = None
    learners: bool | None = None
    lessons: bool | None = None
    delta: Probability | None = None
    by: Annotated[list[Label], BeforeValidator(_listed)] | None = None
    measures: Annotated[list[str | dict[str, object]], BeforeValidator(_listed)] | None = None


class ScenarioKeys(Table):
    title: Label = ""
    description: Label | None = None
    generations: Annotated[Count, Field(le=limits.GENERATIONS)]
    replicates: Annotated[Count, Field(le=limits.REPLICATES)] = 1
    seed: Whole | None = None
    engine: Annotated[Literal["mesa", "array"], AnyCase] = "mesa"
    language: object
    learners: Annotated[list[LearnerKeys], Field(min_length=1, max_length=1000)] = Field(
        [LearnerKeys()]
    )
    network: object = "chain"
    teaching: TeachingKeys
    start: dict[str, Any] = Field(default_factory=dict)
    shocks: Annotated[list[ShockKeys], Field(max_length=1000)] = Field([])
    record: RecordKeys = RecordKeys()
    stop: str | None = None
    conversation: ConversationKeys | None = None
    changes: Annotated[list[ChangeKeys], Field(max_length=1000)] | None = None
    resample_network: bool | None = None
    mechanisms: Annotated[list[str | dict[str, object]], Field(max_length=100)] | None = None
    sweep: dict[str, Annotated[list[Any], Field(min_length=1)]] = Field(default_factory=dict)


def as_data(given: Mapping[str, Any]) -> dict[str, Any]:
    """A scenario as TOML would give it, whatever Python objects it was written with."""
    data = {key: _without_objects(value, key) for key, value in given.items() if value is not None}
    if isinstance(data.get("sweep"), dict):
        data["sweep"] = _dotted(data["sweep"])
    return tidied(data)


def tidied(data: dict[str, Any]) -> dict[str, Any]:
    """With [learners] read as [[learners]], and what each change sets under dotted keys."""
    data = data | {key: [data[key]] for key in LISTS if isinstance(data.get(key), dict)}
    if isinstance(data.get("changes"), list):
        data["changes"] = [
            change | {"set": _settings(change["set"])}
            if isinstance(change, dict) and isinstance(change.get("set"), dict)
            else change
            for change in data["changes"]
        ]
    return data


def _settings(table: dict[str, object], prefix: str = "") -> dict[str, object]:
    """TOML nests a dotted key that is not in quotes. A table with a `kind` is meant whole."""
    flat: dict[str, object] = {}
    for key, value in table.items():
        nested = "." not in key and key not in ("prior", "seats", "attributes")
        if isinstance(value, dict) and nested and "kind" not in value:
            flat |= _settings(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _without_objects(value: Any, key: str) -> Any:
    def convert(inner: Any) -> Any:
        if isinstance(inner, dict):
            return {name: convert(part) for name, part in inner.items() if part is not None}
        if isinstance(inner, list):
            return [convert(part) for part in inner]
        if inner is None or isinstance(inner, str | int | float):
            return inner
        if isinstance(inner, nx.Graph):
            return plain(graph_keys(inner))
        for registry in (*PLUGGABLE.values(), measure, mechanism):
            if (table := registry.described(inner)) is not None:
                return convert(table)
        cure = "Register it, as with @iterlearn.policy." if callable(inner) else "Use plain values."
        raise InputError(f"cannot hold {brief(inner)}. {cure}")

    with at(key):
        return convert(plain(value))


def _dotted(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML nests a dotted key that is not in quotes. A sweep wants it flat."""
    flat: dict[str, Any] = {}
    for key, value in table.items():
        flat |= (
            _dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {prefix + key: value}
        )
    return flat
