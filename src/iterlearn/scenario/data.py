"""A scenario is data: from a TOML file, a bundled example or Python, and it never runs code."""

import itertools
import json
import math
import os
import re
import secrets
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeAlias

import tomli_w

from iterlearn import runs
from iterlearn.base import limits
from iterlearn.base.errors import InputError, at, brief, printable, suggestion
from iterlearn.base.fields import plain, validated
from iterlearn.base.reading import decoded, notice, read_bytes, reading
from iterlearn.scenario.adjust import rescaled
from iterlearn.scenario.schema import ScenarioKeys, as_data, tidied
from iterlearn.scenario.setting import with_keys

_FIXED_IN_A_SWEEP = ("sweep", "title", "description", "generation", "measure", "replicate")


class Scenario:
    """A study, as data. It never changes: `set` returns a copy.

    Args:
        keys: Those of a scenario file (docs/scenarios.md), with a dict for each table. NumPy
            arrays, NetworkX graphs and registered functions or objects may stand for values.

    Example:
        >>> chain = Scenario.read("chain")
        >>> longer = chain.set({"teaching.items": 10, "learners.0.policy": "map"})
        >>> longer.to_dict()["teaching"], chain.to_dict()["teaching"]
        ({'items': 10}, {'items': 3})
    """

    def __init__(self, **keys: Any) -> None:
        self._adopt(as_data(keys), "scenario", "", Path.cwd(), secrets.randbits(32))

    def _adopt(self, data: dict[str, Any], name: str, source: str, folder: Path, seed: int) -> None:
        self._data, self.name, self.source, self.folder = data, name, source, folder
        self._spare_seed = seed
        with at(source=source):
            self._check_sweep()

    @classmethod
    def read(cls, source: str | os.PathLike[str]) -> "Scenario":
        """Read the `source`: a TOML file, or the name of a bundled example."""
        path, folder = Path(source), None
        if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on very long names)
            if str(source) not in runs.names():
                cure = suggestion(path.stem, runs.names())
                raise InputError(f"is neither a file nor an example. {cure}", source=str(source))
            path, folder = runs.path(str(source)), Path.cwd()  # where the user's own files are
        with at(source=str(source)):
            text = decoded(read_bytes(path, limits.SCENARIO_BYTES))
            scenario = cls.__new__(cls)
            data = as_data(_parsed(re.sub(r"\r\n?", "\n", text).replace("\u00a0", " ")))
            scenario._adopt(
                data,
                printable(path.stem),
                printable(str(source)),
                folder or path.resolve().parent,
                secrets.randbits(32),
            )
        return scenario

    def set(self, changes: Mapping[str, Any]) -> "Scenario":
        """A copy with `changes` made by dotted key, as by `--set`. None removes a key."""
        with at(source=self.source):
            data = with_keys(self._data, changes)
        copy = Scenario.__new__(Scenario)
        copy._adopt(tidied(data), self.name, self.source, self.folder, self._spare_seed)
        return copy

    def to_dict(self) -> dict[str, Any]:
        """The keys as plain Python values."""
        return dict(plain(self._data))

    def to_toml(self) -> str:
        """The text of a scenario file."""
        return tomli_w.dumps(self._data)

    def __repr__(self) -> str:
        text = self.to_toml()
        return text if len(text) < 3000 else text[:3000] + "…"

    @property
    def seed(self) -> int:
        """The scenario's own (in a sweep, the first point's), or one drawn when it was read."""
        if "seed" not in self._data and "seed" not in self.sweep:
            return self._spare_seed
        return keys_of(self.at(self.points()[0])).seed or 0

    @property
    def sweep(self) -> dict[str, list[Any]]:
        """The values of each swept key."""
        return dict(self._data.get("sweep", {}))

    def points(self) -> list[dict[str, Any]]:
        """The swept keys' values at each point. A scenario with no sweep has one, empty, point."""
        return [
            dict(zip(self.sweep, v, strict=True)) for v in itertools.product(*self.sweep.values())
        ]

    def at(self, point: Mapping[str, Any]) -> "Scenario":
        """The scenario at one `point` of its sweep. A swept probability rescales the others."""
        return adjusted(self.set({"sweep": None}), point, spare=True) if point else self

    def _check_sweep(self) -> None:
        sweep = self._data.get("sweep", {})
        if not isinstance(sweep, dict):
            raise InputError('needs a table, as in "teaching.items" = [1, 3].', "sweep")
        for key, values in sweep.items():
            if not isinstance(values, list) or not values or key.split(".")[0] in _FIXED_IN_A_SWEEP:
                raise InputError("needs a scenario key with a list of values.", f"sweep.{key}")
            if len({json.dumps(value, sort_keys=True) for value in values}) < len(values):
                raise InputError("lists a value twice. List each once.", f"sweep.{key}")
        count = math.prod(map(len, sweep.values()))
        limits.within(count, limits.SWEEP_POINTS, "points", "Sweep fewer values.", "sweep")


ScenarioLike: TypeAlias = Scenario | str | os.PathLike[str] | Mapping[str, Any]


def as_scenario(given: ScenarioLike) -> Scenario:
    if isinstance(given, Scenario):
        return given
    if not isinstance(given, Mapping | str | os.PathLike):
        cure = "Give a Scenario, a dict, a path or the name of an example."
        raise InputError(f"cannot be {brief(given)}. {cure}", "scenario")
    return Scenario(**given) if isinstance(given, Mapping) else Scenario.read(given)


def adjusted(scenario: Scenario, values: Mapping[str, Any], spare: bool = False) -> Scenario:
    """Set keys, tables first. If one is among probabilities, the others make up the rest.

    With `spare`, types that have no share do so by themselves, where they can.
    """
    whole = {key: x for key, x in values.items() if not isinstance(x, int | float)}
    numbers = {key: x for key, x in values.items() if key not in whole}
    scenario = scenario.set(dict(sorted(whole.items(), key=lambda item: item[0].count("."))))
    with reading(scenario.folder):
        return scenario.set(rescaled(scenario._data, numbers, spare))


def keys_of(scenario: Scenario) -> ScenarioKeys:
    """Its keys, checked as far as that can be done without building anything."""
    with at(source=scenario.source):
        return validated(ScenarioKeys, scenario._data)


def resolved(scenario: Scenario) -> dict[str, Any]:
    """Its keys with the seed and the defaults written out."""
    data = scenario.to_dict() if scenario.sweep else keys_of(scenario).model_dump(exclude_none=True)
    return data | {"seed": scenario.seed}


def portable(scenario: Scenario, inputs: Collection[str]) -> Scenario:
    """The same with full paths for its `inputs`, so that it can be saved anywhere."""
    data = scenario.to_dict()
    tables = data | {f"changes.{i}.set": x["set"] for i, x in enumerate(data.get("changes", []))}
    return scenario.set(
        {
            key: (scenario.folder / Path(value).expanduser()).resolve().as_posix()
            for key, value in _texts(tables)
            if value in inputs
        }
    )


def _texts(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _texts(value, f"{prefix}{key}.")
        elif prefix and isinstance(value, str):
            yield prefix + key, value


def single(scenario: ScenarioLike) -> Scenario:
    scenario = as_scenario(scenario)
    if scenario.sweep:
        key = next(iter(scenario.sweep))
        raise InputError(
            f"holds many scenarios, and this needs one. Pick it with --set {key}=….", "sweep"
        )
    return scenario


def settings(assignments: Iterable[str], flag: str = "--set") -> dict[str, Any]:
    """`--set` flags as keys and values."""
    return {
        key: _value(text, f"{flag} {key}") for key, text in _assigned(assignments, flag).items()
    }


def alternatives(assignments: Iterable[str], flag: str) -> dict[str, list[object]]:
    """The same where each key has several values, with commas between them."""
    found: dict[str, list[object]] = {}
    for key, text in _assigned(assignments, flag).items():
        parts = [""]
        for part in text.split(","):  # a comma inside brackets is part of its value
            inside = sum(map(parts[-1].count, "[{")) > sum(map(parts[-1].count, "]}"))
            parts.append(f"{parts.pop()},{part}" if inside else part)
        found[key] = [_value(part.strip(), f"{flag} {key}") for part in parts if part.strip()]
    return found


def _assigned(assignments: Iterable[str], flag: str) -> dict[str, str]:
    texts: dict[str, str] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise InputError(f"{brief(assignment)} needs the form KEY=VALUE.", flag)
        if key in texts:
            dropped = brief(_value(texts.pop(key), flag), 40)
            notice(f"{flag} gives {key} twice, so {dropped} is dropped.")
        texts[key] = text
    return texts


def _value(text: str, place: str) -> object:
    """What is not TOML is a bare word."""
    try:
        return _parsed(f"value = {text}")["value"]
    except InputError as error:
        if text.startswith(("[", "{", '"')):
            raise InputError(f"{brief(text)} is {error.problem}", place) from None
        return text


def _parsed(text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"nested past the limit of {limits.NESTING} levels.") from None
    except ValueError as error:
        if "digits" in str(error):  # Python's own limit on whole numbers
            raise InputError("a whole number of over 300 digits. Use a smaller one.") from None
        cure = "Text needs straight quotes, and numbers a decimal point, as in 0.5."
        if "\\" in text:
            cure += " Write paths with / or in 'single quotes'."
        raise InputError(f"not valid TOML: {error}. {cure}") from None
