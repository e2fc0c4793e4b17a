"""Types for scenario keys, and pydantic's complaints reworded as InputErrors."""

import functools
import os
from collections.abc import Mapping
from typing import Annotated, Any, TypeVar, get_args

import numpy as np
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError

from iterlearn.base import limits
from iterlearn.base.errors import InputError, NotWhole, WrongValue, brief, printable, suggestion


def _whole(value: Any) -> Any:
    # People write a million as 1e6, which TOML reads as a float.
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) and not isinstance(value, bool) else value


AnyCase = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)
Whole = Annotated[int, BeforeValidator(_whole), Field(ge=0, lt=2**63)]
Count = Annotated[int, BeforeValidator(_whole), Field(ge=1, lt=2**63)]
Number = Annotated[float, Field(ge=-1e50, le=1e50)]
NonNegative = Annotated[float, Field(ge=0, le=1e50)]
Positive = Annotated[float, Field(ge=1e-50, le=1e50)]
Probability = Annotated[float, Field(ge=0, le=1)]
Fraction = Annotated[float, Field(gt=0, lt=1)]
Label = Annotated[str, BeforeValidator(_text)]


class Table(BaseModel):
    """A table of a scenario. Unknown keys are errors, and `true` is not a number."""

    model_config = ConfigDict(
        extra="forbid", strict=True, frozen=True, arbitrary_types_allowed=True
    )


T = TypeVar("T", bound=Table)


def key_names(table: type[Table]) -> list[str]:
    """As a scenario spells them, which for a name that Python code already uses is an alias."""
    return [field.alias or name for name, field in table.model_fields.items()]


def validated(table: type[T], values: Any) -> T:
    """Check a table's keys, and word the first complaint for the user."""
    if not isinstance(values, Mapping):
        keys = ", ".join(table.model_fields)
        raise InputError(f"needs a table with the keys {keys}, not {brief(values)}.")
    try:
        return table.model_validate(dict(values))
    except ValidationError as failure:
        raise _reworded(table, values, failure) from None


def _reworded(table: type[Table], values: Any, failure: ValidationError) -> InputError:
    # A misspelt key is also a missing one, and the misspelling is the better clue.
    errors = sorted(failure.errors(), key=lambda error: error["type"] != "extra_forbidden")
    first = errors[0]
    path = _real_path(values, first["loc"])
    key = ".".join(map(str, path))
    if first["type"] == "extra_forbidden":
        known = key_names(functools.reduce(inner_table, path[:-1], table))
        cure = suggestion(str(path[-1]), known) if known else "This takes no keys; remove it."
        return WrongValue(f"unknown key. {cure}", key)
    if first["type"] == "missing":
        return InputError("is missing. Add it.", ".".join(map(str, [*path, first["loc"][-1]])))
    # Of a union's alternatives, the one that got furthest into the value is the one meant.
    rivals = [e for e in errors if _real_path(values, e["loc"])[: len(path)] == path]
    path = max((_real_path(values, e["loc"]) for e in rivals), key=len)
    rivals = [e for e in rivals if _real_path(values, e["loc"]) == path]
    wishes = dict.fromkeys(_wish(error) for error in rivals)
    problem = f"{' or '.join(wishes)}, not {brief(rivals[0]['input'])}."
    fractional = isinstance(rivals[0]["input"], float) and rivals[0]["type"] == "int_type"
    return (NotWhole if fractional else WrongValue)(
        problem.replace(" or should be ", " or "), ".".join(map(str, path))
    )


def _wish(error: Any) -> str:
    if error["type"] in ("model_type", "dict_type"):
        return "should be a table"
    bounds = {"ge": "at least", "gt": "above", "le": "at most", "lt": "below"}
    for name, words in bounds.items():
        if (bound := error.get("ctx", {}).get(name)) is not None:
            return f"should be {words} {bound:,.9g}"
    words = error["msg"].removeprefix("Input ").replace("a valid integer", "a whole number")
    return str(words.replace("a valid ", "a ").replace("a boolean", "true or false"))


def _real_path(values: Any, location: tuple[int | str, ...]) -> list[int | str]:
    """Pydantic's location without the names of union members."""
    path = []
    for part in location:
        if (isinstance(values, Mapping) and part in values) or (
            isinstance(values, list) and isinstance(part, int) and part < len(values)
        ):
            values = values[part]  # type: ignore[index]
            path.append(part)
    return path


def inner_table(table: type[Table], part: int | str) -> type[Table]:
    if isinstance(part, int):
        return table
    candidates = [table.model_fields[part].annotation]
    while candidates:
        candidate = candidates.pop()
        if isinstance(candidate, type) and issubclass(candidate, Table):
            return candidate
        candidates.extend(get_args(candidate))
    return table


def plain(value: Any, depth: int = 0) -> Any:
    """A deep copy with NumPy arrays, tuples and paths as TOML would have given them."""
    limits.within(depth, limits.NESTING, "levels of nesting", "Flatten the value.")
    if isinstance(value, int) and value.bit_length() > 1000:  # no float could hold it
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
