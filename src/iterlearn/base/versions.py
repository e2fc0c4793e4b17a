"""The versions that a run records, and those that decide its numbers."""

import functools
import hashlib
import platform
from collections.abc import Mapping
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

_LIBRARIES = ("iterlearn", "mesa", "numpy", "scipy", "networkx", "numba", "pandas", "pyarrow")
_DECIDE_NUMBERS = ("iterlearn", "engines", "numpy", "scipy", "networkx", "numba")
_ENGINE_CODE = ("base", "agents", "networks", "models", "theory")


@functools.cache
def versions() -> Mapping[str, str]:
    """`engines` is a hash of the simulating code, which a checkout changes under one version."""
    code = hashlib.sha256()
    for package in _ENGINE_CODE:
        folder = Path(import_module(f"iterlearn.{package}").__path__[0])
        for source in sorted(folder.rglob("*.py"), key=Path.as_posix):
            code.update(source.read_text("utf-8").encode())
    libraries = {name: version(name) for name in _LIBRARIES}
    return {"python": platform.python_version(), **libraries, "engines": code.hexdigest()[:12]}


def differences(theirs: Mapping[str, str]) -> str:
    """How some other versions differ from ours, as far as numbers depend on them."""
    ours = versions()
    return ", ".join(
        f"{name} {theirs.get(name, 'unknown')} (here {ours[name]})"
        for name in _DECIDE_NUMBERS
        if theirs.get(name) != ours[name]
    )
