"""Record the software versions of a run, and compare those that can change its numbers."""

import functools
import hashlib
import platform
from collections.abc import Mapping
from importlib import import_module
from importlib.metadata import version
from pathlib import Path

_LIBRARIES = ("iterlearn", "mesa", "numpy", "scipy", "networkx", "numba", "pandas", "pyarrow")
_AFFECTING_RESULTS = ("iterlearn", "engines", "numpy", "scipy", "networkx", "numba")
_SIMULATION_PACKAGES = ("base", "agents", "networks", "models", "theory")


@functools.cache
def versions() -> Mapping[str, str]:
    """Return the versions of Python, iterlearn and the main libraries, by name.

    The extra entry "engines" is a hash of the simulation's source code, because in a checkout that
    code can change while the version number stays the same.
    """
    source_hash = hashlib.sha256()
    for package in _SIMULATION_PACKAGES:
        folder = Path(import_module(f"iterlearn.{package}").__path__[0])
        for source in sorted(folder.rglob("*.py"), key=Path.as_posix):
            source_hash.update(source.read_text("utf-8").encode())
    libraries = {name: version(name) for name in _LIBRARIES}
    engines = source_hash.hexdigest()[:12]
    return {"python": platform.python_version(), **libraries, "engines": engines}


def differences(theirs: Mapping[str, str]) -> str:
    """Describe how the versions that a run recorded differ from those that are installed here.

    Only versions that can change a run's numbers count. The text is empty if they all agree.
    """
    installed = versions()
    return ", ".join(
        f"{name} {theirs.get(name, 'unknown')} (here {installed[name]})"
        for name in _AFFECTING_RESULTS
        if theirs.get(name) != installed[name]
    )
