"""The bundled example scenarios, and synthetic tables to fit them to."""

import tomllib
from pathlib import Path

CORPUS, ANSWERS = "synthetic-corpus", "synthetic-answers"
TABLES = {CORPUS: "fit", ANSWERS: "fit-learners"}  # with the command that takes each


def names() -> list[str]:
    """Return the names of the bundled scenarios, in alphabetical order."""
    return sorted(file.stem for file in Path(__file__).parent.glob("*.toml"))


def path(name: str) -> Path:
    """Return the file of a bundled scenario or table."""
    return Path(__file__).with_name(f"{name}.csv" if name in TABLES else f"{name}.toml")


def plugin_path(name: str) -> Path | None:
    """Return the Python file that a bundled scenario needs, or None if it needs none."""
    file = Path(__file__).with_name(f"{name.replace('-', '_')}.py")
    return file if file.is_file() else None


def examples() -> dict[str, str]:
    """Return a dict of the bundled examples' titles, by name. A name can stand for a scenario."""
    return {name: tomllib.loads(path(name).read_text("utf-8"))["title"] for name in names()}
