"""Define the types of scenario keys, check users' values, and reword pydantic's errors."""

import functools
import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Annotated, Any, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from iterlearn.base import limits
from iterlearn.base.errors import InputError, NotWhole, WrongValue, brief, printable, suggestion

if TYPE_CHECKING:
    from pydantic_core import ErrorDetails


def _int_if_whole(value: object) -> object:
    """Turn a whole float into an int, since people write a million as 1e6, which is a float."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _text_if_number(value: object) -> object:
    """Turn a number into text, so that a label such as 7 can be written without quotes."""
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


# This annotation lets users write a keyword in any letter case.
AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Whole = Annotated[int, BeforeValidator(_int_if_whole), Field(ge=0, lt=2**63)]
Count = Annotated[int, BeforeValidator(_int_if_whole), Field(ge=1, lt=2**63)]
Number = Annotated[float, Field(ge=-1e50, le=1e50)]
NonNegative = Annotated[float, Field(ge=0, le=1e50)]
Positive = Annotated[float, Field(ge=1e-50, le=1e50)]
Probability = Annotated[float, Field(ge=0, le=1)]
Label = Annotated[str, BeforeValidator(_text_if_number)]


class Table(BaseModel):
    """A table of a scenario. Unknown keys are errors, and `true` is not a number."""

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, arbitrary_types_allowed=True
    )


T = TypeVar("T", bound=Table)


def key_names(table: type[Table]) -> list[str]:
    """List a table's keys as a scenario spells them, which is by a field's alias if it has one."""
    return [field.alias or name for name, field in table.model_fields.items()]


def validated(table: type[T], values: object) -> T:
    """Check a user's values against a table, and return the table or raise the first InputError."""
    if not isinstance(values, Mapping):
        keys = ", ".join(table.model_fields)
        raise InputError(f"needs a table with the keys {keys}, not {brief(values)}.")
    try:
        return table.model_validate(dict(values))
    except ValidationError as failure:
        raise _reworded(table, values, failure) from None


def _reworded(table: type[Table], values: object, failure: ValidationError) -> InputError:
    """Turn the most informative of pydantic's errors into an InputError that names the key."""
    # A misspelt key is also a missing one, and the misspelling is the better clue.
    errors = sorted(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    first = errors[0]
    path = _key_path(values, first["loc"])
    if first["type"] == "extra_forbidden":
        known = key_names(functools.reduce(inner_table, path[:-1], table))
        advice = suggestion(str(path[-1]), known) if known else "This takes no keys; remove it."
        return WrongValue(f"unknown key. {advice}", _dotted(path))
    if first["type"] == "missing":
        return InputError("is missing. Add it.", _dotted([*path, first["loc"][-1]]))

    # A union gives an error for each alternative. The user probably meant the alternative whose
    # error lies deepest inside the value.
    paths = [_key_path(values, error["loc"]) for error in errors]
    deepest = max((other for other in paths if other[: len(path)] == path), key=len)
    relevant = [error for error, other in zip(errors, paths, strict=True) if other == deepest]
    requirements = " or ".join(dict.fromkeys(_requirement(error) for error in relevant))
    wrong_value = relevant[0]["input"]
    problem = f"{requirements}, not {brief(wrong_value)}.".replace(" or should be ", " or ")
    if isinstance(wrong_value, float) and relevant[0]["type"] == "int_type":
        return NotWhole(problem, _dotted(deepest))
    return WrongValue(problem, _dotted(deepest))


def _dotted(path: Sequence[int | str]) -> str:
    return ".".join(map(str, path))


def _requirement(error: "ErrorDetails") -> str:
    """Say what a pydantic error asks of a value, in a phrase such as "should be at least 1"."""
    if error["type"] in ("model_type", "dict_type"):
        return "should be a table"
    bounds = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
    for name, words in bounds.items():
        if (bound := error.get("ctx", {}).get(name)) is not None:
            return f"should be {words} {bound:,.9g}"
    message = error["msg"].removeprefix("Input ").replace("a valid integer", "a whole number")
    return message.replace("a valid ", "a ").replace("a boolean", "true or false")


def _key_path(values: object, location: tuple[int | str, ...]) -> list[int | str]:
    """Keep the parts of a pydantic error's location that are keys or indices in `values`.

    The location also names the alternatives of unions, which mean nothing to the user.
    """
    path: list[int | str] = []
    for part in location:
        if isinstance(values, Mapping) and part in values:
            values = values[part]
        elif isinstance(values, list) and isinstance(part, int):
            if part >= len(values):
                continue
            values = values[part]
        else:
            continue
        path.append(part)
    return path


def inner_table(table: type[Table], part: int | str) -> type[Table]:
    """Return the class of the table that is nested in `table` under the key `part`.

    If `part` is a list index, or a key that holds no table, `table` itself is returned.
    """
    if isinstance(part, int):
        return table
    candidates = [table.model_fields[part].annotation]
    while candidates:
        candidate = candidates.pop()
        if isinstance(candidate, type) and issubclass(candidate, Table):
            return candidate
        candidates.extend(get_args(candidate))
    return table


def plain(value: object, depth: int = 0) -> Any:
    """Copy a nested value, turning arrays and tuples into lists and paths into text, as in TOML.

    `depth` counts the levels of nesting around the value.
    """
    limits.within(depth, limits.NESTING, "levels of nesting", "Flatten the value.")
    if isinstance(value, int) and value.bit_length() > 1000:  # It is near the largest float.
        raise InputError("holds a whole number of over 300 digits. Use a smaller one.")
    if isinstance(value, str) and value != printable(value):
        raise InputError(f"holds text that is not UTF-8: {brief(printable(value))}. Rename it.")
    if value is None or type(value) in (str, int, float, bool):
        return value
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist(), depth) if value.dtype == object else value.tolist()
    if isinstance(value, Mapping):
        return {plain(str(key)): plain(inner, depth + 1) for key, inner in value.items()}
    if isinstance(value, list | tuple | range):
        return [plain(inner, depth + 1) for inner in value]
    return plain(os.fspath(value)) if isinstance(value, os.PathLike) else value
