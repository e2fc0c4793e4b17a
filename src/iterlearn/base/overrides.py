"""Finds the methods that a user's subclass overrides, so that faster code never skips them."""

import functools
from collections.abc import Callable, Iterable
from typing import TypeVar

T = TypeVar("T")


def is_built_in(definition: object) -> bool:
    """Say whether a function or class is part of iterlearn, rather than a user's."""
    return str(getattr(definition, "__module__", "")).partition(".")[0] == "iterlearn"


def cached_per_class(function: Callable[[type], T]) -> Callable[[type], T]:
    """Cache a function of a class. mypy does not accept a class as `lru_cache`'s own argument."""
    return functools.lru_cache(maxsize=256)(function)


@cached_per_class
def overridden(cls: type) -> frozenset[str]:
    """Return the names of iterlearn's methods and properties that a user's class overrides."""
    built_in_names = {
        name
        for base in cls.__mro__
        if is_built_in(base)
        for name, member in vars(base).items()
        if hasattr(member, "__get__") and not name.startswith("__")
    }
    owners = {name: cls.__mro__[_definition_depth(cls, name)] for name in built_in_names}
    return frozenset(name for name, owner in owners.items() if not is_built_in(owner))


def withdraw_claims(cls: type, root: type, claims: Iterable[str]) -> None:
    """Reset the inherited attributes of `cls` that describe behaviour which it has overridden.

    `claims` names attributes, such as a policy's `sharpness`, that tell theory what a class does. A
    subclass of `Sample` that overrides `choose` may not sample at all, so it must not inherit that
    value. It gets the value of the base class `root`, which promises nothing. An attribute is kept
    if it was defined in the same class as every override, or in a subclass of those.
    """
    # Overriding a check or an estimate of cost does not change what a class computes.
    changed_methods = overridden(cls) - {*claims, "check", "slowness", "work", "online"}
    for claim in claims:
        claim_depth = _definition_depth(cls, claim)
        if any(_definition_depth(cls, name) < claim_depth for name in changed_methods):
            setattr(cls, claim, vars(root)[claim])


def _definition_depth(cls: type, name: str) -> int:
    """Return how far up the inheritance order of `cls` the name is defined: 0 for `cls` itself."""
    return next(depth for depth, base in enumerate(cls.__mro__) if name in vars(base))
