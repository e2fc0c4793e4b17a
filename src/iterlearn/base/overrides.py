"""What a user's subclass has changed, so that no shortcut is taken past its code."""

import functools
from collections.abc import Iterable


def is_built_in(definition: object) -> bool:
    """Whether a function or class is part of iterlearn."""
    return str(getattr(definition, "__module__", "")).partition(".")[0] == "iterlearn"


@functools.lru_cache(maxsize=256)
def overridden(cls: type) -> frozenset[str]:
    """The methods and properties of iterlearn's classes that a subclass defines anew."""
    ours = {
        name
        for base in cls.__mro__
        if is_built_in(base)
        for name, member in vars(base).items()
        if hasattr(member, "__get__") and not name.startswith("__")
    }
    return frozenset(name for name in ours if not is_built_in(cls.__mro__[_depth(cls, name)]))


def withdraw_claims(cls: type, root: type, claims: Iterable[str]) -> None:
    """Give a subclass `root`'s cautious answers where it inherits claims about other code.

    A subclass of `Sample` with a `choose` of its own no longer samples, whatever its parent's
    `sharpness` says. A claim stands if it was made with, or after, every change of behaviour.
    """
    changes = overridden(cls) - {*claims, "check", "slowness", "work", "online"}
    for claim in claims:
        if any(_depth(cls, name) < _depth(cls, claim) for name in changes):
            setattr(cls, claim, vars(root)[claim])


def _depth(cls: type, name: str) -> int:
    return next(depth for depth, base in enumerate(cls.__mro__) if name in vars(base))
