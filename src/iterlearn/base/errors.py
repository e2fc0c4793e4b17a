"""Errors and notices meant for the user, worded so that they can be printed as they are."""

import difflib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Self

_keys: ContextVar[tuple[str, ...]] = ContextVar("keys", default=())


class InputError(ValueError):
    """A scenario, file, flag or plug-in is wrong. The message names the place and the cure.

    Args:
        problem: What is wrong, and how to mend it.
        key: The dotted key or the argument at fault.
        source: The file that holds it.
    """

    def __init__(self, problem: str, key: str = "", source: str = "") -> None:
        super().__init__(problem, key, source)
        self.problem, self.key, self.source = problem, key, source

    def __str__(self) -> str:
        return ": ".join(part for part in (self.source, self.key, self.problem) if part)

    def under(self, key: str, source: str) -> Self:
        """The same error, seen from the table or file that holds it."""
        dotted = ".".join(part for part in (key, self.key) if part)
        return type(self)(self.problem, dotted, self.source or source)


class NoTheory(InputError):
    """Exact theory does not exist for a scenario, or would be too large to compute.

    It is an `InputError`, with the same `problem`, `key` and `source`.
    """


class TooLarge(NoTheory):
    """The theory exists, but is past the budget."""


class WrongValue(InputError):
    """A key is unknown, or its value is wrong whatever the other keys say."""


class NotWhole(WrongValue):
    """The key takes whole numbers only."""


class Notice(UserWarning):
    """Something that does not stop a run, but that its reader should know."""


@contextmanager
def at(key: str = "", source: str = "") -> Iterator[None]:
    """Prefix the key, or the file, to any InputError raised inside."""
    token = _keys.set((*_keys.get(), key))
    try:
        yield
    except InputError as error:
        raise error.under(key, source).with_traceback(error.__traceback__) from error.__cause__
    finally:
        _keys.reset(token)


def full_key(key: str) -> str:
    """A key with those of the tables being read around it."""
    return ".".join(part for part in (*_keys.get(), key) if part)


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """The cure for a misspelt name."""
    names = list(known)
    if not names:
        return "There is none to choose from."
    lowered = {name.lower(): name for name in names[:5000]}
    close = difflib.get_close_matches(wrong.lower()[:200], lowered, n=1)
    if close:
        return f"Did you mean {lowered[close[0]]!r}?"
    return f"Choose from {', '.join(names[:16])}{', …' if len(names) > 16 else ''}."


def brief(value: object, most: int = 120) -> str:
    """A value as it can be shown inside a one-line message."""
    text = " ".join(repr(value).split())
    return text if len(text) <= most else text[: most - 1] + "…"


def printable(name: str) -> str:
    """A file's name, with a mark for each byte that is not UTF-8 and so could not be written."""
    return name if name.isascii() else name.encode(errors="replace").decode()
