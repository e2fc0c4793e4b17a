"""A hash of a plug-in and of all that it can read, and whether that really is all."""

import dataclasses
import dis
import enum
import functools
import hashlib
import inspect
import re
import sys
from abc import ABC
from collections.abc import Iterator
from contextlib import suppress
from types import CodeType, FunctionType, ModuleType
from typing import NamedTuple

import numpy as np

from iterlearn.base.overrides import is_built_in

# Libraries that only compute, and whose versions a run records.
_PURE = re.compile(
    r"builtins|abc|bisect|cmath|collections|dataclasses|enum|fractions|functools|heapq|itertools"
    r"|math|_?operator|statistics|types|typing|iterlearn|mesa|networkx|numpy|scipy"
)
# Their ways out, to files or to names that are only known when the code runs.
_WAYS_OUT = re.compile(
    r"open|input|eval|exec|compile|globals|locals|vars|getattr|__import__|__dict__|__globals__"
    r"|load\w*|read\w*|\w*read|fromfile|fromregex|genfromtxt|\w*memmap|DataSource"
)
_PLAIN = (str, bytes, int, float, complex, range, slice, np.generic, np.dtype, type(...))
_MADE_BY_PYTHON = ("__dict__", "__weakref__", "__doc__", "_abc_impl", "__annotations__")


class Fingerprint(NamedTuple):
    """Two runs used the same code if their digests agree and `doubt` is empty."""

    digest: str
    doubt: str


def fingerprint(definition: object) -> Fingerprint:
    """Follow a function or class through its helpers, modules and data."""
    walk = _Walk()
    text, module = walk.content(definition), inspect.getmodule(definition)
    if module and module.__name__ != "__main__":  # a script also holds much that is no plug-in
        with suppress(OSError, TypeError):
            text += inspect.getsource(module)
    return Fingerprint(hashlib.sha256(text.encode()).hexdigest(), walk.doubt)


def _is_library(module: str) -> bool:
    """Whether a module is installed code, which is known by its name and not searched."""
    top = module.partition(".")[0]
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return bool(_PURE.fullmatch(top)) or top in sys.stdlib_module_names or "-packages" in file


def _holds_only_attributes(cls: type) -> bool:
    inherited = (base for base in cls.__mro__ if base not in (object, ABC))
    return all(
        "__slots__" not in vars(base) and (is_built_in(base) or not _is_library(base.__module__))
        for base in inherited
    )


class _Walk:
    def __init__(self) -> None:
        self.doubt = ""
        self._seen: dict[int, tuple[int, object]] = {}  # holding each object keeps its id its own

    def content(self, value: object) -> str:
        if value is None or isinstance(value, _PLAIN):
            return repr(value)
        if isinstance(value, np.ndarray) and value.dtype != object:
            return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        if isinstance(value, set | frozenset):  # their order changes from one process to the next
            return str(sorted(part.digest for part in map(self._apart, value)))
        if id(value) in self._seen:
            return f"@{self._seen[id(value)][0]}"
        self._seen[id(value)] = len(self._seen), value
        return f"{type(value).__name__}({', '.join(map(self.content, self._parts(value)))})"

    def _apart(self, member: object) -> Fingerprint:
        plain = member is None or isinstance(member, (*_PLAIN, tuple))
        found = fingerprint(member) if plain else Fingerprint("", "a set of objects")
        self.doubt = self.doubt or found.doubt
        return found

    def _parts(self, value: object) -> list[object]:
        if isinstance(value, list | tuple):
            return list(value)
        if isinstance(value, dict):
            return [*value, *value.values(), getattr(value, "default_factory", None)]
        if isinstance(value, CodeType):
            return [value.co_code, value.co_names, value.co_consts]
        if isinstance(value, property):
            return [value.fget, value.fset]
        if isinstance(value, staticmethod | classmethod):
            return [value.__func__]
        if isinstance(value, functools.cached_property):
            return [value.func]
        if isinstance(value, functools.partial):
            return [value.func, value.args, value.keywords]
        if inspect.ismethod(value):
            return [value.__func__, value.__self__]
        if isinstance(value, enum.Enum):
            return [value.name, value.value]
        if isinstance(value, ModuleType):  # passed around whole, so anything in it may be used
            return self._library(value.__name__, "")
        if isinstance(value, FunctionType) and not _is_library(
            value.__globals__.get("__name__", "__main__")
        ):
            return self._function(value)
        if isinstance(value, type) and not _is_library(value.__module__):
            return self._class(value)
        if (wrapped := getattr(value, "__wrapped__", None)) is not None:  # as by functools.cache
            return [wrapped]
        if isinstance(value, type | np.ufunc) or inspect.isroutine(value):
            return self._routine(value)
        cls = type(value)
        if (is_built_in(cls) or not _is_library(cls.__module__)) and _holds_only_attributes(cls):
            return [cls, vars(value)]
        self._doubt(f"a {type(value).__name__}")
        return []

    def _doubt(self, what: str) -> None:
        self.doubt = self.doubt or what

    def _routine(self, value: object) -> list[object]:
        name = str(getattr(value, "__name__", ""))
        owner = getattr(value, "__self__", None)
        if owner is not None and not isinstance(owner, ModuleType):  # as in TABLE.get
            return [name, owner]
        module = "numpy" if isinstance(value, np.ufunc) else getattr(value, "__module__", None)
        if "<locals>" in getattr(value, "__qualname__", ""):  # made to order, around unknown data
            self._doubt(name)
        return self._library(str(module), name)

    def _library(self, module: str, name: str) -> list[object]:
        if not _PURE.fullmatch(module.partition(".")[0]) or _WAYS_OUT.fullmatch(name):
            self._doubt(name or f"the module {module}")
        return [module, name]

    def _class(self, cls: type) -> list[object]:
        members = {
            name: member
            for name, member in vars(cls).items()
            if name not in _MADE_BY_PYTHON and (name[:2] != "__" or self._is_written(member))
        }
        fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
        factories = [f.default_factory for f in fields if callable(f.default_factory)]
        return [members, cls.__bases__, factories]

    @staticmethod
    def _is_written(member: object) -> bool:
        """Whether a special method is the user's, and not one that `dataclass` generated."""
        function = inspect.unwrap(member) if isinstance(member, FunctionType) else None
        return function is not None and not (
            "__create_fn__" in function.__code__.co_qualname
            or _is_library(function.__globals__.get("__name__", "__main__"))
        )

    def _function(self, function: FunctionType) -> list[object]:
        cells = {}
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # a variable that is not yet assigned
                cells[name] = cell.cell_contents
        used = list(self._used(function.__code__, function.__globals__, cells))
        defaults = [function.__defaults__, function.__kwdefaults__]
        return [function.__code__, *defaults, vars(function), *used]

    def _used(
        self, code: CodeType, names: dict[str, object], cells: dict[str, object]
    ) -> Iterator[object]:
        """Whatever the code reads from outside itself. `helper.tilt` is followed to `tilt`."""
        module: ModuleType | None = None
        for step in dis.get_instructions(code):
            name = str(step.argval)
            is_attribute = step.opname in ("LOAD_ATTR", "LOAD_METHOD")
            if step.opname == "IMPORT_NAME" and not _PURE.fullmatch(name.partition(".")[0]):
                self._doubt(f"an import of {name}")
            if step.opcode in dis.hasname and _WAYS_OUT.fullmatch(name):
                self._doubt(name)
            if module and not is_attribute:
                yield module
            if module and is_attribute:
                value = getattr(module, name, None)
                if _is_library(module.__name__):
                    self._library(module.__name__, name)
                    value = value if isinstance(value, ModuleType) else None
            elif step.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                value = names.get(name)
            else:
                value = cells.get(name) if step.opname == "LOAD_DEREF" else None
            module = value if isinstance(value, ModuleType) else None
            if value is not None and not module:
                yield value
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield from self._used(constant, names, cells)
