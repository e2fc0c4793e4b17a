"""`@iterlearn.agent`, which lets a scenario name a subclass of `Learner` and set its keys."""

import inspect
from collections.abc import Iterator, Mapping, MutableMapping
from typing import TYPE_CHECKING, ClassVar, NamedTuple, NoReturn, get_origin, get_type_hints

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.base.overrides import is_built_in
from iterlearn.base.registry import Key, Kind, Registry

if TYPE_CHECKING:
    from iterlearn.agents.learner import Learner


class AgentSetting(NamedTuple):
    """The value of the key `agent`: a registered subclass of `Learner`, and its keys' values."""

    kind: Kind
    keys: Mapping[str, object]

    @property
    def agent_class(self) -> "type[Learner]":
        agent_class: type[Learner] = self.kind.maker  # type: ignore[assignment]
        return agent_class


def agent_class(setting: AgentSetting, learner: type | None) -> "type[Learner]":
    """Return the class that a scenario names, and refuse a different `learner` given beside it."""
    named = setting.agent_class
    if learner is not None and learner is not named and not is_built_in(learner):
        raise InputError(f"names the {setting.kind}, and `learner` is another class. Remove one.")
    return named


class _OwnTraits(MutableMapping[str, float | Array]):
    """One agent's values of its declared traits, as a dict that reads and writes its row."""

    def __init__(self, learner: "Learner", declared: Mapping[str, object]) -> None:
        self._learner, self._declared = learner, declared

    def __getitem__(self, name: str) -> float | Array:
        return self._learner.trait(name)

    def __setitem__(self, name: str, value: float | Array) -> None:
        self._learner.set_trait(name, value)

    def __delitem__(self, name: str) -> NoReturn:
        raise InputError(f"the trait {name!r} cannot be deleted, since every speaker keeps it.")

    def __iter__(self) -> Iterator[str]:
        return iter(self._declared)

    def __len__(self) -> int:
        return len(self._declared)


class _TraitsAttribute:
    """Makes `traits` the declared values on the class, and an agent's own values on the agent.

    Without it, `self.traits["x"] = 1` would change the class's dict, and nothing would be recorded.
    """

    def __init__(self, declared: Mapping[str, object]) -> None:
        self._declared = declared

    def __get__(self, learner: "Learner | None", owner: type) -> Mapping[str, object]:
        return self._declared if learner is None else _OwnTraits(learner, self._declared)


class _AgentRegistry(Registry[AgentSetting]):
    """An agent's constructor belongs to Mesa, so its keys are read from its annotations instead."""

    def keys_of_class(self, maker: type) -> tuple[Key, ...]:
        from iterlearn.agents.learner import Learner  # Mesa takes a second to import

        if not issubclass(maker, Learner):
            raise InputError(f"the agent {maker.__name__} must subclass iterlearn.agents.Learner.")
        if isinstance(declared := vars(maker).get("traits"), Mapping):
            maker.traits = _TraitsAttribute(declared)
        inherited = {name for base in Learner.__mro__ for name in inspect.get_annotations(base)}
        taken = inherited | {*dir(Learner), "seat", "generation", "unique_id", "pos"}
        keys: dict[str, Key] = {}
        for base in reversed([x for x in maker.__mro__ if x not in Learner.__mro__]):
            for name, hint in _annotations(base).items():
                is_key = name[0] != "_" and name != "traits" and get_origin(hint) is not ClassVar
                if is_key and name in taken:
                    problem = f"has the key {name!r}, which every learner already has. Rename it."
                    raise InputError(f"the agent {maker.__name__} {problem}")
                if is_key:
                    keys[name] = Key(name, hint, getattr(maker, name, ...))
        return tuple(keys.values())


def _annotations(cls: type) -> dict[str, object]:
    """Return a class's own annotations, evaluated even if they were written as text."""
    own = {"__annotations__": inspect.get_annotations(cls), "__module__": cls.__module__}
    return get_type_hints(type("Annotations", (), own), include_extras=True)


def _make(kind: Kind, keys: dict[str, object]) -> AgentSetting:
    if not kind.is_class:
        raise InputError(f"the {kind} must be a subclass of iterlearn.agents.Learner.")
    return AgentSetting(kind, keys)


agent: Registry[AgentSetting] = _AgentRegistry(
    "agent",
    _make,
    doc="""Register a subclass of `iterlearn.agents.Learner`, so that a scenario can name it.

    Its annotated fields become the keys of the scenario's `agent`, and every agent has them as
    attributes. It may declare `traits`, as a mechanism does. It runs on the Mesa engine only.

    Args:
        name: What scenarios call it. By default, the function's or class's name in lower case.

    Example:
        >>> @iterlearn.agent
        ... class Forgetful(iterlearn.agents.Learner):
        ...     keep: float = 0.5
        ...
        ...     def infer(self, lesson):
        ...         return super().infer(self.keep * lesson)
        >>> forgetful = {"agent": {"kind": "forgetful", "keep": 0.25}}
        >>> model = iterlearn.models.Population(iterlearn.Scenario.read("chain").set(forgetful))
        >>> model.learners[0].keep
        0.25
    """,
)
