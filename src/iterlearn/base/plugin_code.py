"""Load a user's plug-in code from a Python file."""

import hashlib
import importlib.util
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType

from iterlearn.base.errors import InputError

EXAMPLE_MODULE = "example_plugin_"  # begins the module name of a bundled example's plug-in
_loaded: set[str] = set()  # the names of the modules that were run from files
_helpers: dict[str, ModuleType] = {}  # the modules that lie beside users' plug-ins, by name
_imported_by_plugins: set[str] = set()  # the helpers that the user's script had not imported


def is_loaded_from_file(module: str) -> bool:
    """Say whether a module is a plug-in or its helper, which other processes cannot import."""
    return module in _loaded or module in _helpers


def helper_modules() -> list[ModuleType]:
    """List the imported modules whose files lie beside a plug-in that has been loaded."""
    return [module for name, module in _helpers.items() if sys.modules.get(name) is module]


def load_plugin(file: str | os.PathLike[str]) -> None:
    """Run a Python file, so that the kinds that it registers can be named in scenarios.

    The file may import the files beside it. Loading it again runs those again too.

    Args:
        file: The path of the file. On the command line it is `--plugin FILE`.
    """
    path = Path(file).resolve()
    # The hash of the path keeps two plug-ins with the same file name apart.
    name = f"plugin_{path.stem}_{hashlib.sha256(os.fsencode(path)).hexdigest()[:4]}"
    with _importing_from(path.parent):
        _run(file, name)


@contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Let the block import the modules in a folder, and record them as helpers."""
    # A helper may have been edited since, or another plug-in may have had one of the same name.
    for name in list(_imported_by_plugins):
        package = name.partition(".")[0]
        if (folder / f"{package}.py").is_file() or (folder / package).is_dir():
            _imported_by_plugins.remove(name)
            sys.modules.pop(name, None)
    importlib.invalidate_caches()
    imported_before, wrote_no_bytecode = set(sys.modules), sys.dont_write_bytecode
    sys.path.insert(0, str(folder))
    sys.dont_write_bytecode = True  # Cached bytecode can hide an edit made within the same second.
    try:
        yield
    finally:
        helpers = {name: x for name, x in sys.modules.copy().items() if _lies_in(folder, name, x)}
        _helpers.update(helpers)
        _imported_by_plugins.update(helpers.keys() - imported_before)
        sys.dont_write_bytecode = wrote_no_bytecode
        sys.path.remove(str(folder))


def _lies_in(folder: Path, name: str, module: object) -> bool:
    """Say whether a module is Python source in a folder, or is part of a package there."""
    package = name.partition(".")[0]
    if package == "iterlearn" or not isinstance(module, ModuleType):
        return False
    # Unlike getattr, this does not wake a module that loads lazily.
    attributes = object.__getattribute__(module, "__dict__")
    start = str(folder / package)
    if file := attributes.get("__file__"):
        return str(file).endswith(".py") and str(file).startswith((f"{start}.py", start + os.sep))
    # A folder with no __init__.py is a package too.
    is_package = "__path__" in attributes and (folder / package).is_dir()
    return is_package and str(folder.joinpath(*name.split("."))) in attributes["__path__"]


def load_example_plugin(path: Path) -> None:
    """Run the plug-in file of a bundled example, just as if it were a user's."""
    _run(path, f"{EXAMPLE_MODULE}{path.stem}")


def _run(file: str | os.PathLike[str], name: str) -> None:
    """Run a file as the module of that name, and report an error in it with its line."""
    path = Path(file).resolve()
    spec = importlib.util.spec_from_file_location(name, path)
    if not path.is_file() or spec is None or spec.loader is None:
        raise InputError("is no Python file. Check the path.", source=str(file))
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    _loaded.add(name)
    try:
        # Unlike an import, this leaves no __pycache__ in the user's folder.
        exec(compile(path.read_bytes(), path, "exec"), vars(module))
    except InputError as error:
        raise error.under("", str(file)) from None
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == str(path)]
        where = f"{file}, line {lines[-1]}" if lines else str(file)
        raise InputError(f"raised {type(error).__name__}: {error}", source=where) from error
