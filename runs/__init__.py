"""The bundled example scenarios, and synthetic tables to fit them to."""

import tomllib
from pathlib import Path

CORPUS, ANSWERS = "synthetic-corpus", "synthetic-answers"
TABLES = {CORPUS: "fit", ANSWERS: "fit-learners"}  # with the command that takes each


def names() -> list[str]:
    return sorted(file.stem for file in Path(__file__).parent.glob("*.toml"))


def path(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.csv" if name in TABLES else f"{name}.toml")


def examples() -> dict[str, str]:
    """Each bundled scenario's name and title. Any command takes the name in place of a path."""
    return {name: tomllib.loads(path(name).read_text("utf-8"))["title"] for name in names()}
