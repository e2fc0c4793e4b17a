"""Describes a model in `run.json`, so that `methods.md` needs neither its files nor plug-ins."""

import inspect
from collections.abc import Iterator, Mapping

import numpy as np

from iterlearn.agents.languages.capabilities import Listed, Tabled
from iterlearn.agents.languages.finite import Finite
from iterlearn.base.errors import brief
from iterlearn.base.overrides import is_built_in, overridden
from iterlearn.base.plugin_code import EXAMPLE_MODULE
from iterlearn.base.reading import reading
from iterlearn.base.registry import Kind
from iterlearn.models.measures.named import measure
from iterlearn.models.mechanisms import mechanism
from iterlearn.models.mechanisms.base import HOOKS, Mechanism
from iterlearn.models.spec import Spec
from iterlearn.results.format import Info
from iterlearn.scenario.changes import keys_by_era
from iterlearn.scenario.data import Scenario
from iterlearn.scenario.schema import PLUGGABLE, ScenarioKeys

_MOST_TABLE_CELLS = 1024  # nobody would read a larger table, and the scenario gives its source


def kinds_used(scenario: Scenario, keys: ScenarioKeys) -> Iterator[Kind]:
    """Yield every kind that one point names, built-in or not, including those of its changes."""
    with reading(scenario.folder):  # building the point has already given its notices
        eras = (
            [era_keys.keys for era_keys in keys_by_era(scenario, keys)] if keys.changes else [keys]
        )
    for era in eras:
        named = [("language", era.language), ("network", era.network)]
        named += [("items", era.teaching.items), ("prefer", era.teaching.prefer)]
        named += [("agent", era.agent), ("prefer", era.inheritance and era.inheritance.prefer)]
        for learner in era.learners:
            named += [("rule", learner.rule), ("policy", learner.policy)]
        registered = [(PLUGGABLE[key], value) for key, value in named]
        registered += [(measure, value) for value in era.record.measures or []]
        registered += [(mechanism, value) for value in era.mechanisms or []]
        for registry, value in registered:
            if isinstance(value, str | Mapping):
                name = registry.as_table(value)["kind"]
                if name in registry.kinds:  # a preference may be "none"
                    yield registry.kinds[name]


def describe_kind(kind: Kind) -> Info:
    """Return a kind's defaults and, for a plug-in or a mechanism, its docstring."""
    defaults = {key: _as_json(value) for key, value in kind.defaults.items()}
    module = kind.maker.__module__
    is_mechanism = kind.noun == "mechanism"
    hooks = [
        x for x in HOOKS if is_mechanism and getattr(kind.maker, x) is not getattr(Mechanism, x)
    ]
    return {
        "noun": kind.noun,
        "name": kind.name,
        "plugin": not kind.built_in,
        **({"example": module.removeprefix(EXAMPLE_MODULE)} if kind.from_an_example else {}),
        "defaults": {key: value for key, value in defaults.items() if value not in (None, [])},
        "doc": _docstring(kind.maker) if is_mechanism or not kind.built_in else "",
        **({"methods": hooks} if is_mechanism else {}),
    }


def describe_learner(learner: type | None) -> Info | None:
    """Return the docstrings of a subclass of `Learner`, and of each method that it overrides."""
    if learner is None or is_built_in(learner):
        return None
    members = {name: inspect.getattr_static(learner, name) for name in sorted(overridden(learner))}
    return {
        "name": learner.__name__,
        "doc": _docstring(learner),
        "overrides": {
            name: _docstring(member) if inspect.isfunction(member) else ""
            for name, member in members.items()
            if not name.startswith("_")
        },
    }


def describe_numbers(spec: Spec) -> Info:
    """Return the priors, tables and lesson lengths that a point begins with."""
    language, types = spec.language, spec.at(0).types
    numbers: Info = {
        "default_prior": _as_json(language.usual_prior),
        "priors": [language.summarise(learner_type.prior).tolist() for learner_type in types],
        "items": [int(spec.items[1]), int(spec.items[-1])],
    }
    if (listed := language.offers(Listed)) and listed.size <= _MOST_TABLE_CELLS:
        numbers["grammars"] = list(listed.grammars)
        numbers["default_utility"] = _as_json(listed.default_utility())
    if (finite := language.offers(Finite)) and finite.table.size <= _MOST_TABLE_CELLS:
        numbers["sentences"] = list(finite.sentence_names)
        numbers["likelihood"] = finite.table.tolist()
        if finite.spoken is not None:
            numbers["speech"] = finite.spoken_table.tolist()
    parameters = tabled.parameter_table if (tabled := language.offers(Tabled)) else None
    if parameters is not None and parameters.size <= _MOST_TABLE_CELLS:
        numbers["parameters"] = parameters.tolist()
    return numbers


def _docstring(definition: object) -> str:
    """Return the docstring that the author of a class or function wrote, or "" if there is none."""
    text = inspect.cleandoc(definition.__doc__ or "")
    # A dataclass with no docstring is given its signature as one.
    is_signature = inspect.isclass(definition) and text.startswith(f"{definition.__name__}(")
    return "" if is_signature else text


def _as_json(value: object) -> object:
    """Convert a value to one that JSON can hold, using its name where there is no other way."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _as_json(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return [_as_json(inner) for inner in value]
    if value is None or isinstance(value, str | int | float):
        return value
    return getattr(value, "__name__", None) or brief(value)
