"""Pickles users' own code by value, for processes that do not have their files."""

import functools
import io
import sys
from collections.abc import Callable, Iterable, Iterator
from types import ModuleType

import cloudpickle

from iterlearn.base.plugin_code import helper_modules, is_loaded_from_file


def ship_by_value(definitions: Iterable[object]) -> None:
    """Have `pickled` include the code of these functions and classes, and of plug-ins' helpers."""
    for definition in definitions:
        module = sys.modules.get(definition.__module__)
        file = getattr(module, "__file__", None)
        installed = (
            file and "site-packages" in file and not is_loaded_from_file(definition.__module__)
        )
        if module and file and not installed and module.__name__ != "__main__":
            cloudpickle.register_pickle_by_value(module)
    for module in helper_modules():
        cloudpickle.register_pickle_by_value(module)


def pickled(value: object) -> bytes:
    """Pickle a value, together with any code of the user's that it needs."""
    buffer = io.BytesIO()
    _Pickler(buffer).dump(value)
    return buffer.getvalue()


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]  # cloudpickle has no types.
    """Also copies two things that cloudpickle cannot, and that are common in a plug-in's files."""

    def reducer_override(self, value: object) -> object:
        # The module is made first and filled afterwards, so that two may import each other.
        if isinstance(value, ModuleType) and is_loaded_from_file(value.__name__):
            contents = {
                name: member
                for name, member in vars(value).items()
                # Reading a table leaves a file and a reader behind, and neither can be pickled.
                if not name.startswith("__") and not isinstance(member, Iterator)
            }
            return _empty_module, (value.__name__,), contents
        # A function under functools.cache would otherwise be sent by its name alone.
        if isinstance(value, functools._lru_cache_wrapper) and (
            value.__module__ == "__main__" or is_loaded_from_file(value.__module__)
        ):
            return _cached, (value.__wrapped__, *value.cache_parameters().values())
        return super().reducer_override(value)


def _empty_module(name: str) -> ModuleType:
    return ModuleType(name)


def _cached(function: Callable[..., object], maxsize: int | None, typed: bool) -> object:
    return functools.lru_cache(maxsize, typed)(function)
