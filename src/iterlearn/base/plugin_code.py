"""Users' own code: loading it from a file, and noticing when it has changed."""

import hashlib
import importlib.util
import inspect
import os
import sys
import traceback
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from iterlearn.base.errors import InputError


def load_plugin(file: str | os.PathLike[str]) -> None:
    """Run a Python file, so that the kinds that it registers can be named in scenarios."""
    path = Path(file).resolve()
    name = f"plugin_{path.stem}_{hashlib.sha256(os.fsencode(path)).hexdigest()[:4]}"
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError("is no Python file. Check the path.", source=str(file))
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    try:
        exec(compile(path.read_bytes(), path, "exec"), vars(module))  # leaves no __pycache__
    except InputError as error:
        raise error.under("", str(file)) from None
    except Exception as error:
        lines = [
            f.lineno for f in traceback.extract_tb(error.__traceback__) if f.filename == str(path)
        ]
        where = f"{file}, line {lines[-1]}" if lines else str(file)
        raise InputError(f"raised {type(error).__name__}: {error}", source=where) from error


def source_digest(definition: Any) -> str:
    """A hash of a plug-in's file and of what it refers to, so no run resumes under other code."""
    text, module = _content(definition, definition.__module__, set()), inspect.getmodule(definition)
    if module and module.__name__ != "__main__":  # a script also holds much that is no plug-in
        with suppress(OSError, TypeError):
            text += inspect.getsource(module)
    return hashlib.sha256(text.encode()).hexdigest()


def _content(value: Any, home: str, seen: set[int]) -> str:
    """Code, data, and the helpers and globals of the same module. Other objects count by type."""
    if value is None or isinstance(value, str | bytes | int | float | complex | np.generic):
        return repr(value)
    if isinstance(value, np.ndarray) and value.dtype != object:
        return hashlib.sha256(value.tobytes()).hexdigest()
    parts: list[Any] = []
    if id(value) in seen:
        return "…"
    if isinstance(value, list | tuple):
        parts = list(value)
    elif isinstance(value, dict):
        parts = [*value, *value.values()]
    elif inspect.iscode(value):
        parts = [value.co_code, *value.co_names, *value.co_consts]
    elif inspect.isfunction(value) and value.__module__ == home:
        used = [value.__globals__.get(name) for name in _names(value.__code__)]
        with suppress(ValueError):  # a variable that is not yet assigned
            used += [cell.cell_contents for cell in value.__closure__ or ()]
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__, *used]
    elif inspect.isclass(value) and value.__module__ == home:
        parts = [member for name, member in vars(value).items() if not name.startswith("__")]
        parts += [vars(value).get("__post_init__"), *value.__bases__]
    return (
        f"{type(value).__name__}({', '.join(_content(p, home, seen | {id(value)}) for p in parts)})"
    )


def _names(code: Any) -> list[str]:
    inner = (
        name for constant in code.co_consts if inspect.iscode(constant) for name in _names(constant)
    )
    return [*code.co_names, *inner]
