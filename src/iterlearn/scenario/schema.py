"""The keys of a scenario. Each pluggable value is checked by its own kind when it is built."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, TypeAlias

import networkx as nx
from pydantic import BeforeValidator, Field

from iterlearn.agents.agent_kinds import agent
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
from iterlearn.base.frames import as_inline, is_frame, is_inline
from iterlearn.base.registry import Registry
from iterlearn.models.measures.named import measure
from iterlearn.models.mechanisms import mechanism
from iterlearn.models.mechanisms.conversation import ConversationKeys
from iterlearn.models.mechanisms.inheritance import InheritanceKeys
from iterlearn.models.mechanisms.shocks import ShockKeys
from iterlearn.networks.preferences import preference
from iterlearn.networks.topologies import graph_keys, topology
from iterlearn.theory.schedules import schedule

# A value as the user wrote it: a number, a string, or a list or table of these, not yet checked.
RawToml: TypeAlias = Any

# The top-level keys that hold a list of tables, such as [[learners]].
LISTS = ("learners", "shocks", "changes", "mechanisms", "cases")
# The keys whose value names a registered kind. Each registry builds a different type.
PLUGGABLE: dict[str, Registry[Any]] = {
    "language": language,
    "network": topology,
    "policy": policy,
    "rule": rule,
    "items": schedule,
    "prefer": preference,
    "agent": agent,
}


class LearnerKeys(Table):
    """The keys of one `[[learners]]` table, which describes a type of learner."""

    name: Label | None = None
    share: NonNegative | None = None
    seats: RawToml = None
    prior: RawToml = None
    policy: object = "sample"
    rule: object = "bayes"
    alignment: Probability = 0.0
    items: Annotated[Count, Field(le=limits.ITEMS)] | None = None


class TeachingKeys(Table):
    """The keys of `[teaching]`, which says who teaches and how long a lesson is."""

    items: RawToml
    teachers: Annotated[Literal["one", "many", "cohort", "overheard"], AnyCase] = "one"
    redraw: Annotated[Literal["never", "lesson", "item"], AnyCase] = "never"
    parent: Probability = 0.0
    depth: Count | Annotated[Literal["all"], AnyCase] | None = None
    turnover: Probability = 1.0
    prefer: str | dict[str, object] | None = None


class ChangeKeys(Table):
    """One `[[changes]]` table, which gives dotted keys new values from the generation `at`."""

    at: Count
    set: dict[str, object]


class CaseKeys(Table):
    """One `[[cases]]` table, which names a setting to compare and gives its dotted keys."""

    name: Label
    set: dict[str, object] = Field(default_factory=dict)


def _as_list(value: object) -> object:
    return value if isinstance(value, list) else [value]


class RecordKeys(Table):
    """The keys of `[record]`, which says what is measured and saved."""

    replicates: Whole | None = None
    learners: bool | None = None
    lessons: bool | None = None
    delta: Probability | None = None
    by: Annotated[list[Label], BeforeValidator(_as_list)] | None = None
    measures: Annotated[list[str | dict[str, object]], BeforeValidator(_as_list)] | None = None


class ScenarioKeys(Table):
    """The top-level keys of a scenario, as docs/reference/keys.md describes them."""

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
    start: dict[str, RawToml] = Field(default_factory=dict)
    shocks: Annotated[list[ShockKeys], Field(max_length=1000)] = Field([])
    record: RecordKeys = RecordKeys()
    stop: str | None = None
    conversation: ConversationKeys | None = None
    changes: Annotated[list[ChangeKeys], Field(max_length=1000)] | None = None
    resample_network: bool | None = None
    inheritance: InheritanceKeys | None = None
    mechanisms: Annotated[list[str | dict[str, object]], Field(max_length=100)] | None = None
    agent: str | dict[str, object] | None = None
    cases: list[CaseKeys] | None = None
    sweep: dict[str, Annotated[list[RawToml], Field(min_length=1)]] = Field(default_factory=dict)


def as_data(given: Mapping[str, RawToml]) -> dict[str, RawToml]:
    """Convert keys that were written with Python objects into the plain data that TOML gives."""
    data = {key: _without_objects(value, key) for key, value in given.items() if value is not None}
    if isinstance(data.get("sweep"), dict):
        data["sweep"] = _flatten_sweep(data["sweep"])
    return tidied(data)


def tidied(data: dict[str, RawToml]) -> dict[str, RawToml]:
    """Return a copy of scenario data in one standard form.

    A single table such as [learners] becomes a list of one, a mechanism's bare name becomes a
    table, a frame that is given as the network becomes a `file` network, and the keys that each
    change or case sets become dotted.
    """
    if is_inline(data.get("network")):
        data = data | {"network": {"kind": "file", "path": data["network"]}}
    data = data | {key: [data[key]] for key in LISTS if isinstance(data.get(key), dict)}
    if isinstance(listed := data.get("mechanisms"), list | str):
        listed = [listed] if isinstance(listed, str) else listed
        data["mechanisms"] = [{"kind": x} if isinstance(x, str) else x for x in listed]
    for key in ("changes", "cases"):
        if isinstance(data.get(key), list):
            tables = []
            for table in data[key]:
                has_settings = isinstance(table, dict) and isinstance(table.get("set"), dict)
                tables.append(
                    table | {"set": _flatten_change(table["set"])} if has_settings else table
                )
            data[key] = tables
    return data


def _flatten_change(table: dict[str, object], prefix: str = "") -> dict[str, object]:
    """Turn the nested tables of a change's or a case's `set` into dotted keys.

    TOML nests a dotted key that is not in quotes. A table that is one value stays whole: one with a
    `kind`, one under a quoted dotted key, a prior, seats, attributes or a frame.
    """
    flat: dict[str, object] = {}
    for key, value in table.items():
        nested = "." not in key and key not in ("prior", "seats", "attributes")
        if isinstance(value, dict) and nested and "kind" not in value and not is_inline(value):
            flat |= _flatten_change(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat


def _without_objects(value: RawToml, key: str) -> RawToml:
    """Replace the arrays, frames, graphs and registered objects under `key` with plain data."""

    def convert(inner: RawToml) -> RawToml:
        """Convert one value and everything inside it, dropping keys that are None."""
        if isinstance(inner, dict):
            return {name: convert(part) for name, part in inner.items() if part is not None}
        if isinstance(inner, list):
            return [convert(part) for part in inner]
        if inner is None or isinstance(inner, str | int | float):
            return inner
        if isinstance(inner, nx.Graph):
            return plain(graph_keys(inner))
        if is_frame(inner):
            return plain(as_inline(inner))
        for registry in (*PLUGGABLE.values(), measure, mechanism):
            if (table := registry.described(inner)) is not None:
                return convert(table)
        cure = "Register it, as with @iterlearn.policy." if callable(inner) else "Use plain values."
        raise InputError(f"cannot hold {brief(inner)}. {cure}")

    with at(key):
        return convert(plain(value))


def _flatten_sweep(table: dict[str, RawToml], prefix: str = "") -> dict[str, RawToml]:
    """Turn the nested tables that TOML makes of a sweep's unquoted keys into dotted keys."""
    flat: dict[str, RawToml] = {}
    for key, value in table.items():
        if isinstance(value, dict):
            flat |= _flatten_sweep(value, f"{prefix}{key}.")
        else:
            flat[prefix + key] = value
    return flat
