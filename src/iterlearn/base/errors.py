"""Errors and notices meant for the user, worded so that they can be printed as they are."""

import difflib
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import PurePath
from typing import Self

# This holds the keys of the `at` blocks that are open, outermost first.
_enclosing_keys: ContextVar[tuple[str, ...]] = ContextVar("keys", default=())
# This is no ContextVar, because it must also hold in the threads that a command starts.
_on_command_line = False


class InputError(ValueError):
    """A scenario, file, flag or plug-in is wrong. The message says where, and how to mend it.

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
        """Return a copy of this error with `key` put before its key, as in "network" + "size".

        `source` names the file, unless the error already names one.
        """
        dotted = ".".join(part for part in (key, self.key) if part)
        return type(self)(self.problem, dotted, self.source or source)


class NoTheory(InputError):
    """Exact theory does not exist for a scenario, or would be too large to compute.

    It is an `InputError`, with the same `problem`, `key` and `source`.
    """


class TooLarge(NoTheory):
    """Exact theory exists, but computing it would take more time or memory than is allowed."""


class WrongValue(InputError):
    """A key is unknown, or its value is wrong whatever the other keys say."""


class NotWhole(WrongValue):
    """A fraction was given for a key that takes only whole numbers."""


class Notice(UserWarning):
    """A warning about something that does not stop a run, but that the user should know."""


@contextmanager
def at(key: str = "", source: str = "") -> Iterator[None]:
    """Add a scenario `key` or a `source` file to any InputError raised inside the `with` block."""
    token = _enclosing_keys.set((*_enclosing_keys.get(), key))
    try:
        yield
    except InputError as error:
        raise error.under(key, source).with_traceback(error.__traceback__) from error.__cause__
    finally:
        _enclosing_keys.reset(token)


def full_key(key: str) -> str:
    """Prefix a key with those of the enclosing `at` blocks, as in "network.size"."""
    return ".".join(part for part in (*_enclosing_keys.get(), key) if part)


@contextmanager
def naming_flags() -> Iterator[None]:
    """Make messages name flags, and not Python's arguments, inside the `with` block."""
    global _on_command_line
    before, _on_command_line = _on_command_line, True
    try:
        yield
    finally:
        _on_command_line = before


def worded(python: str, command_line: str) -> str:
    """Choose the wording that suits how iterlearn was called.

    Text that a run stores should give both wordings instead, since either user may read it.
    """
    return command_line if _on_command_line else python


def argument_key(name: str) -> str:
    """Name an argument as the key of an error: said_total in Python, or else --said-total."""
    return worded(name, f"--{name.replace('_', '-')}")


def argument(name: str, value: str | bool | None = None) -> str:
    """Name an argument in a sentence, with any value: `force=True` in Python, or else --force."""
    flag = argument_key(name)
    return worded(
        f"`{name}`" if value is None else f"`{name}={value!r}`",
        f"{flag} {value}" if isinstance(value, str) else flag,
    )


def suggestion(wrong: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests the known name closest to a wrong one, or lists the names."""
    names = list(known)
    if not names:
        return "There is none to choose from."
    by_lower_case = {name.lower(): name for name in names[:5000]}
    closest = difflib.get_close_matches(wrong.lower()[:200], by_lower_case, n=1)
    if closest:
        return f"Did you mean {by_lower_case[closest[0]]!r}?"
    return f"Choose from {', '.join(names[:16])}{', …' if len(names) > 16 else ''}."


def brief(value: object, most: int = 120) -> str:
    """Return a value's repr on one line, cut to `most` characters, for use in a message."""
    text = " ".join(repr(value).split())
    return text if len(text) <= most else text[: most - 1] + "…"


def raised_at(error: Exception, code: object, most: int = 120) -> str:
    """Describe an exception, with the last line that ran in the file of a user's `code`."""
    file = getattr(getattr(code, "__code__", None), "co_filename", "")
    lines = [x.lineno for x in traceback.extract_tb(error.__traceback__) if x.filename == file]
    # Code from a notebook, or sent to a worker, has a placeholder such as "<stdin>" for a file.
    name = "its code" if file.startswith("<") else PurePath(file).name
    where = f" at line {lines[-1]} of {name}" if lines else ""
    return f"raised {brief(error, most)}{where}"


def printable(name: str) -> str:
    """Replace each byte of a file's name that is not valid UTF-8 with "?", so it can be printed."""
    return name if name.isascii() else name.encode(errors="replace").decode()
