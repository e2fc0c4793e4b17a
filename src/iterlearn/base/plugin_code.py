"""Users' own code, loaded from a file."""

import hashlib
import importlib.util
import os
import sys
import traceback
from pathlib import Path

from iterlearn.base.errors import InputError


def load_plugin(file: str | os.PathLike[str]) -> None:
    """Run a Python file, so that the kinds that it registers can be named in scenarios.

    Args:
        file: The path of the file. On the command line it is `--plugin FILE`.
    """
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
