"""Load a user's plug-in code from a Python file."""

import hashlib
import importlib.util
import os
import sys
import traceback
from pathlib import Path

from iterlearn.base.errors import InputError

EXAMPLE_MODULE = "example_plugin_"  # begins the module name of a bundled example's plug-in
_loaded: set[str] = set()  # the names of the modules that were run from files


def is_loaded_from_file(module: str) -> bool:
    """Say whether a module was run from a file, so that no other process can import it."""
    return module in _loaded


def load_plugin(file: str | os.PathLike[str]) -> None:
    """Run a Python file, so that the kinds that it registers can be named in scenarios.

    Args:
        file: The path of the file. On the command line it is `--plugin FILE`.
    """
    path = Path(file).resolve()
    # The hash of the path keeps two plug-ins with the same file name apart.
    _run(file, f"plugin_{path.stem}_{hashlib.sha256(os.fsencode(path)).hexdigest()[:4]}")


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
