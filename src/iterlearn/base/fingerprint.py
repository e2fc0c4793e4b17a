"""Hash a plug-in's code and data, so that a resumed run can tell whether the plug-in has changed.

The hash follows everything that the plug-in refers to. Some things cannot be followed, such as a
file that it opens. The first of these is reported beside the hash, as a reason to doubt it.
"""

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
from iterlearn.base.plugin_code import is_loaded_from_file

# These libraries only compute, and a run records their versions, so their code is not hashed.
_TRUSTED_LIBRARIES = re.compile(
    r"builtins|abc|bisect|cmath|collections|dataclasses|enum|fractions|functools|heapq|itertools"
    r"|math|_?operator|statistics|types|typing|iterlearn|mesa|networkx|numpy|scipy"
)
# Even in those libraries, these names reach files, or variables that are chosen at run time.
_UNTRACEABLE_NAMES = re.compile(
    r"open|input|eval|exec|compile|globals|locals|vars|getattr|__import__|__dict__|__globals__"
    r"|load\w*|read\w*|\w*read|fromfile|fromregex|genfromtxt|\w*memmap|DataSource"
)
# A value of these types is fully described by its repr.
_SIMPLE_TYPES = (str, bytes, int, float, complex, range, slice, np.generic, np.dtype, type(...))
_IGNORED_CLASS_ATTRIBUTES = ("__dict__", "__weakref__", "__doc__", "_abc_impl", "__annotations__")


class Fingerprint(NamedTuple):
    """A plug-in's hash. Two runs used the same code if their digests agree and `doubt` is empty.

    Attributes:
        digest: The SHA-256 hash, in hexadecimal.
        doubt: Something that the plug-in uses but the hash cannot cover, such as "open".
    """

    digest: str
    doubt: str


def fingerprint(definition: object) -> Fingerprint:
    """Hash a function or class, together with the functions, modules and data that it uses."""
    describer = _Describer()
    text = describer.describe(definition)
    module = inspect.getmodule(definition)
    # A script's source is left out, because most of it has nothing to do with the plug-in.
    if module and module.__name__ != "__main__":
        with suppress(OSError, TypeError):
            text += inspect.getsource(module)
    return Fingerprint(hashlib.sha256(text.encode()).hexdigest(), describer.doubt)


def _is_trusted(module: str) -> bool:
    """Tell whether a module belongs to a library that only computes, such as NumPy."""
    return bool(_TRUSTED_LIBRARIES.fullmatch(module.partition(".")[0]))


def _is_library(module: str) -> bool:
    """Tell whether a module is installed code, which is hashed by its name and not its contents."""
    package = module.partition(".")[0]
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    installed = "-packages" in file and not is_loaded_from_file(module)
    return _is_trusted(module) or package in sys.stdlib_module_names or installed


def _holds_only_attributes(cls: type) -> bool:
    """Tell whether `vars` shows an instance's whole state, with none in slots or libraries."""
    inherited = (base for base in cls.__mro__ if base not in (object, ABC))
    return all(
        "__slots__" not in vars(base) and (is_built_in(base) or not _is_library(base.__module__))
        for base in inherited
    )


class _Describer:
    """Turns an object, and everything that it refers to, into text that can be hashed.

    Attributes:
        doubt: The first thing that could not be followed, or "" if there was none.
    """

    def __init__(self) -> None:
        self.doubt = ""
        # By id, this holds each visited object's number. It also keeps the object alive, so that
        # Python cannot give its id to another.
        self._visited: dict[int, tuple[int, object]] = {}

    def describe(self, value: object) -> str:
        """Return text that changes whenever the value, or anything that it refers to, changes."""
        if value is None or isinstance(value, _SIMPLE_TYPES):
            return repr(value)
        if isinstance(value, np.ndarray) and value.dtype != object:
            return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
        if isinstance(value, set | frozenset):  # A set's order differs between processes.
            return str(sorted(self._set_member_digest(member) for member in value))
        if id(value) in self._visited:
            number, _ = self._visited[id(value)]
            return f"@{number}"
        self._visited[id(value)] = len(self._visited), value
        return f"{type(value).__name__}({', '.join(map(self.describe, self._parts(value)))})"

    def _set_member_digest(self, member: object) -> str:
        """Hash one member of a set by itself, so that the order of the members has no effect."""
        if member is None or isinstance(member, (*_SIMPLE_TYPES, tuple)):
            digest, doubt = fingerprint(member)
        else:
            digest, doubt = "", "a set of objects"
        self._record_doubt(doubt)
        return digest

    def _parts(self, value: object) -> list[object]:
        """List the objects that determine a value's behaviour, such as a list's items."""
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
        if isinstance(value, ModuleType):  # Any part of a module that is passed around may be used.
            return self._library_parts(value.__name__, "")
        if isinstance(value, FunctionType) and not _is_library(
            value.__globals__.get("__name__", "__main__")
        ):
            return self._function_parts(value)
        if isinstance(value, type) and not _is_library(value.__module__):
            return self._class_parts(value)
        # Decorators such as functools.cache keep the original function in `__wrapped__`.
        if (wrapped := getattr(value, "__wrapped__", None)) is not None:
            return [wrapped]
        if isinstance(value, type | np.ufunc) or inspect.isroutine(value):
            return self._library_callable_parts(value)
        cls = type(value)
        if (is_built_in(cls) or not _is_library(cls.__module__)) and _holds_only_attributes(cls):
            return [cls, vars(value)]
        self._record_doubt(f"a {type(value).__name__}")
        return []

    def _record_doubt(self, what: str) -> None:
        """Record something that the hash cannot cover, unless something is recorded already."""
        self.doubt = self.doubt or what

    def _library_callable_parts(self, value: object) -> list[object]:
        """Identify a library's function or class by name, and a bound method by its object too."""
        name = str(getattr(value, "__name__", ""))
        owner = getattr(value, "__self__", None)
        if owner is not None and not isinstance(owner, ModuleType):  # An example is TABLE.get.
            return [name, owner]
        module = "numpy" if isinstance(value, np.ufunc) else getattr(value, "__module__", None)
        # A function that a library created inside another may hold data that its name hides.
        if "<locals>" in getattr(value, "__qualname__", ""):
            self._record_doubt(name)
        return self._library_parts(str(module), name)

    def _library_parts(self, module: str, name: str) -> list[object]:
        """Identify part of a library by module and name, recording a doubt unless it is trusted."""
        if not _is_trusted(module) or _UNTRACEABLE_NAMES.fullmatch(name):
            self._record_doubt(name or f"the module {module}")
        return [module, name]

    def _class_parts(self, cls: type) -> list[object]:
        """List a user's class's members, its base classes and its dataclass default factories."""
        members = {
            name: member
            for name, member in vars(cls).items()
            if name not in _IGNORED_CLASS_ATTRIBUTES
            and (not name.startswith("__") or self._is_user_written(member))
        }
        fields = dataclasses.fields(cls) if dataclasses.is_dataclass(cls) else ()
        factories = [field.default_factory for field in fields if callable(field.default_factory)]
        return [members, cls.__bases__, factories]

    @staticmethod
    def _is_user_written(member: object) -> bool:
        """Tell whether a special method is the user's, and not one that `dataclass` generated."""
        function = inspect.unwrap(member) if isinstance(member, FunctionType) else None
        return function is not None and not (
            "__create_fn__" in function.__code__.co_qualname
            or _is_library(function.__globals__.get("__name__", "__main__"))
        )

    def _function_parts(self, function: FunctionType) -> list[object]:
        """List the code, defaults and attributes of a user's function, and the values it reads."""
        closure = {}
        for name, cell in zip(
            function.__code__.co_freevars, function.__closure__ or (), strict=True
        ):
            with suppress(ValueError):  # The variable may not have been assigned yet.
                closure[name] = cell.cell_contents
        values_read = list(self._values_read(function.__code__, function.__globals__, closure))
        defaults = [function.__defaults__, function.__kwdefaults__]
        return [function.__code__, *defaults, vars(function), *values_read]

    def _values_read(
        self, code: CodeType, global_values: dict[str, object], closure: dict[str, object]
    ) -> Iterator[object]:
        """Yield the global and closure values that compiled code reads, including in nested code.

        For an expression such as `helpers.tilt`, only `tilt` is yielded, and not its whole module.
        """
        # This is the module that the previous instruction loaded, if it loaded one.
        module: ModuleType | None = None
        for instruction in dis.get_instructions(code):
            name = str(instruction.argval)
            is_attribute = instruction.opname in ("LOAD_ATTR", "LOAD_METHOD")
            if instruction.opname == "IMPORT_NAME" and not _is_trusted(name):
                self._record_doubt(f"an import of {name}")
            if instruction.opcode in dis.hasname and _UNTRACEABLE_NAMES.fullmatch(name):
                self._record_doubt(name)
            if module and not is_attribute:
                yield module
            if module and is_attribute:
                value = getattr(module, name, None)
                if _is_library(module.__name__):
                    self._library_parts(module.__name__, name)  # This may record a doubt.
                    value = value if isinstance(value, ModuleType) else None
            elif instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
                value = global_values.get(name)
            else:
                value = closure.get(name) if instruction.opname == "LOAD_DEREF" else None
            module = value if isinstance(value, ModuleType) else None
            if value is not None and not module:
                yield value
        for constant in code.co_consts:
            if isinstance(constant, CodeType):
                yield from self._values_read(constant, global_values, closure)
