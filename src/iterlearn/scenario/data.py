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
from typing import TypeAlias

import tomli_w

from iterlearn import runs
from iterlearn.agents.agent_kinds import agent
from iterlearn.base import limits
from iterlearn.base.errors import InputError, at, brief, printable, suggestion, worded
from iterlearn.base.fields import plain, validated
from iterlearn.base.plugin_code import load_example_plugin
from iterlearn.base.reading import decoded, notice, read_bytes, reading
from iterlearn.scenario.adjust import rescaled, shares_by_name
from iterlearn.scenario.cases import checked_cases, is_within
from iterlearn.scenario.schema import RawToml, ScenarioKeys, as_data, tidied
from iterlearn.scenario.setting import with_keys

_FIXED_IN_A_SWEEP = ("sweep", "title", "description", "generation", "measure", "replicate")


class Scenario:
    """The description of a study: its language, learners, network and lessons.

    A scenario never changes. To vary one, call `set`, which returns a copy.

    Args:
        keys: The keys of a scenario file (docs/reference/keys.md), with a dict for each table. A
            value may also be a NumPy array, a NetworkX graph, or a registered function or object.

    Example:
        >>> chain = iterlearn.Scenario.read("chain")
        >>> longer = chain.set({"teaching.items": 10, "learners.0.policy": "map"})
        >>> longer.to_dict()["teaching"], chain.to_dict()["teaching"]
        ({'items': 10}, {'items': 3})
    """

    def __init__(self, **keys: RawToml) -> None:
        self._initialise(as_data(keys), "scenario", "", Path.cwd(), secrets.randbits(32))

    def _initialise(
        self, data: dict[str, RawToml], name: str, source: str, folder: Path, seed: int
    ) -> None:
        """Set the attributes of a new scenario, and check its sweep and its cases.

        `source` is what errors call the scenario, and relative paths start from `folder`. The
        `seed` is used only if the data has none.
        """
        self._data, self.name, self.source, self.folder = data, name, source, folder
        self._fallback_seed = seed
        with at(source=source):
            self._check_sweep()
            self._cases = checked_cases(data.get("cases", []), data.get("sweep", {}))
            count = math.prod(map(len, self.sweep.values()))
            cure = "Use fewer cases or values." if self._cases else "Sweep fewer values."
            limits.within(count, limits.SWEEP_POINTS, "points", cure, "sweep")

    @classmethod
    def read(cls, source: str | os.PathLike[str]) -> "Scenario":
        """Read the `source`: a TOML file, or the name of a bundled example."""
        path, folder = Path(source), None
        if not os.path.isfile(path):  # noqa: PTH113  (Path.is_file raises on very long names)
            if str(source) not in runs.names():
                cure = suggestion(path.stem, runs.names())
                raise InputError(f"is neither a file nor an example. {cure}", source=str(source))
            path, folder = runs.path(str(source)), Path.cwd()  # where the user's own files are
            if plugin := runs.plugin_path(str(source)):
                load_example_plugin(plugin)
        with at(source=str(source)):
            text = decoded(read_bytes(path, limits.SCENARIO_BYTES))
            scenario = cls.__new__(cls)
            data = as_data(_parse_toml(re.sub(r"\r\n?", "\n", text).replace("\u00a0", " ")))
            scenario._initialise(
                data,
                printable(path.stem),
                printable(str(source)),
                folder or path.resolve().parent,
                secrets.randbits(32),
            )
        return scenario

    def set(self, changes: Mapping[str, RawToml]) -> "Scenario":
        """Return a copy with `changes` made by dotted key, as by `--set`. None removes a key.

        The key "case" picks one of the `[[cases]]` by name, and the other changes then apply to it.
        """
        if "case" in changes:
            to_cases = {key: value for key, value in changes.items() if is_within(key, "cases")}
            others = {key: changes[key] for key in changes if key not in (*to_cases, "case")}
            return self.set(to_cases)._only_case(str(changes["case"])).set(others)
        with at(source=self.source):
            data = with_keys(self._data, changes)
        copy = Scenario.__new__(Scenario)
        copy._initialise(tidied(data), self.name, self.source, self.folder, self._fallback_seed)
        return copy

    def _only_case(self, name: str) -> "Scenario":
        """Return a copy that has the keys of the named case in place of `[[cases]]`."""
        if name not in self._cases:
            problem = f"there is no case {brief(name)}. {suggestion(name, self._cases)}"
            raise InputError(problem, "case", self.source)
        # The sweep is set aside, since rescaling a swept probability would end its sweep.
        shared = self.set({"cases": None, "sweep": None})
        with at(f"cases.{list(self._cases).index(name)}.set"):
            case = adjusted(shared, self._cases[name], spare=True)
        case = case.set({"sweep": self._data.get("sweep")})
        case.source = ", ".join(filter(None, [self.source, f"case {brief(name)}"]))
        return case

    def to_dict(self) -> dict[str, RawToml]:
        """Return the keys as plain Python values."""
        return dict(plain(self._data))

    def to_toml(self) -> str:
        """Return the text of a scenario file with these keys."""
        return tomli_w.dumps(self._data)

    def __repr__(self) -> str:
        text = self.to_toml()
        return text if len(text) < 3000 else text[:3000] + "…"

    @property
    def seed(self) -> int:
        """The seed that the keys give, or else one that was drawn when the scenario was made.

        In a sweep, it is the seed of the first point.
        """
        if "seed" not in self._data and "seed" not in self.sweep:
            return self._fallback_seed
        return keys_of(self.at(self.points()[0])).seed or 0

    @property
    def sweep(self) -> dict[str, list[RawToml]]:
        """The list of values of each swept key. It is empty if there is no sweep.

        The names of any `[[cases]]` come first, as the values of the key "case".
        """
        names = {"case": list(self._cases)} if self._cases else {}
        return names | dict(self._data.get("sweep", {}))

    def points(self) -> list[dict[str, RawToml]]:
        """List the swept keys' values at each point. With no sweep, there is one empty point."""
        combinations = itertools.product(*self.sweep.values())
        return [dict(zip(self.sweep, values, strict=True)) for values in combinations]

    def at(self, point: Mapping[str, RawToml]) -> "Scenario":
        """Return the scenario at one `point` of its sweep.

        A case is applied before the swept keys, and a swept probability rescales the others.
        """
        if "case" in point:
            swept = {key: value for key, value in point.items() if key != "case"}
            return self.set({"sweep": None})._only_case(str(point["case"])).at(swept)
        return adjusted(self.set({"sweep": None}), point, spare=True) if point else self

    def _check_sweep(self) -> None:
        """Refuse a sweep that is malformed or repeats a value."""
        sweep = self._data.get("sweep", {})
        if not isinstance(sweep, dict):
            raise InputError('needs a table, as in "teaching.items" = [1, 3].', "sweep")
        for key, values in sweep.items():
            if key.split(".")[0] in ("case", "cases"):
                problem = "cannot be swept. Every [[cases]] table is run, so add one for each."
                raise InputError(problem, f"sweep.{key}")
            if not isinstance(values, list) or not values or key.split(".")[0] in _FIXED_IN_A_SWEEP:
                raise InputError("needs a scenario key with a list of values.", f"sweep.{key}")
            if len({json.dumps(value, sort_keys=True) for value in values}) < len(values):
                raise InputError("lists a value twice. List each once.", f"sweep.{key}")


ScenarioLike: TypeAlias = Scenario | str | os.PathLike[str] | Mapping[str, RawToml]


def as_scenario(given: ScenarioLike) -> Scenario:
    """Turn a dict, a path or the name of an example into a `Scenario`."""
    if isinstance(given, Scenario):
        return given
    if not isinstance(given, Mapping | str | os.PathLike):
        cure = "Give a Scenario, a dict, a path or the name of an example."
        raise InputError(f"cannot be {brief(given)}. {cure}", "scenario")
    return Scenario(**given) if isinstance(given, Mapping) else Scenario.read(given)


def naming_agent(scenario: Scenario, learner: type | None) -> Scenario:
    """Return the scenario with `learner` as its `agent`, if that is a registered class.

    The class then has its keys' defaults and its traits, however it was asked for.
    """
    table = agent.described(learner)
    if table is None or "agent" in scenario.to_dict():
        return scenario
    return scenario.set({"agent": table})


def adjusted(scenario: Scenario, values: Mapping[str, RawToml], spare: bool = False) -> Scenario:
    """Return a copy with `values` set by dotted key, and related probabilities rescaled.

    With `spare`, learner types that state no share take up the difference where they can.
    """
    non_numbers = {
        key: value for key, value in values.items() if not isinstance(value, int | float)
    }
    numbers = {key: value for key, value in values.items() if key not in non_numbers}
    # A table is set before the keys inside it, which it would otherwise replace.
    outermost_first = sorted(non_numbers.items(), key=lambda item: item[0].count("."))
    scenario = scenario.set(dict(outermost_first))
    with reading(scenario.folder):
        scenario = scenario.set(shares_by_name(scenario._data, numbers))
        return scenario.set(rescaled(scenario._data, numbers, spare))


def keys_of(scenario: Scenario) -> ScenarioKeys:
    """Return the scenario's keys, checked as far as is possible without building anything."""
    with at(source=scenario.source):
        return validated(ScenarioKeys, scenario._data)


def resolved(scenario: Scenario) -> dict[str, RawToml]:
    """Return the scenario's data with its seed and, unless it is a sweep, its defaults."""
    data = scenario.to_dict() if scenario.sweep else keys_of(scenario).model_dump(exclude_none=True)
    return data | {"seed": scenario.seed}


def portable(scenario: Scenario, inputs: Collection[str]) -> Scenario:
    """Return a copy that names the files in `inputs` by full paths, to be saved in any folder."""
    tables = scenario.to_dict()
    for index, change in enumerate(tables.get("changes", [])):
        tables[f"changes.{index}.set"] = change["set"]
    full_paths = {
        key: (scenario.folder / Path(value).expanduser()).resolve().as_posix()
        for key, value in _strings_in_tables(tables)
        if value in inputs
    }
    return scenario.set(full_paths)


def _strings_in_tables(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Yield the dotted key and value of each string in the nested tables, but not the top level."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _strings_in_tables(value, f"{prefix}{key}.")
        elif prefix and isinstance(value, str):
            yield prefix + key, value


def single(scenario: ScenarioLike) -> Scenario:
    """Return the argument as a `Scenario`, refusing one that has cases or a sweep."""
    scenario = as_scenario(scenario)
    if names := scenario.sweep.get("case"):
        listed = brief(names)[1:].removesuffix("]")
        cure = f"Pick it with {_how_to_set('case', 'NAME')}. The cases are {listed}."
        raise InputError(f"holds many scenarios, and this needs one. {cure}", "cases")
    if scenario.sweep:
        cure = f"Pick it with {_how_to_set(next(iter(scenario.sweep)), '…')}."
        raise InputError(f"holds many scenarios, and this needs one. {cure}", "sweep")
    return scenario


def _how_to_set(key: str, value: str) -> str:
    """Show, for a message, how the user would set a key."""
    return worded(f"`scenario.set({{{key!r}: {value}}})`", f"--set {key}={value}")


def notices_of_overridden(scenario: Scenario, keys: Iterable[str]) -> list[str]:
    """Return a notice for each of these dotted keys that some cases replace with their own."""
    notices = []
    for key in keys:
        names = [
            brief(name)
            for name, case in scenario._cases.items()
            if any(is_within(key, case_key) for case_key in case)
        ]
        if names:
            notices.append(
                f"These cases keep their own {key}: {', '.join(names)}. "
                f"To change one, pick it with {_how_to_set('case', 'NAME')}."
            )
    return notices


def settings(assignments: Iterable[str], flag: str = "--set") -> dict[str, RawToml]:
    """Parse the KEY=VALUE texts of a repeated flag into a value for each dotted key."""
    return {
        # A case's name is text, even if it looks like a number or a list.
        key: text if key == "case" and text[:1] != '"' else _parse_value(text, f"{flag} {key}")
        for key, text in _split_assignments(assignments, flag).items()
    }


def alternatives(assignments: Iterable[str], flag: str) -> dict[str, list[object]]:
    """Parse the KEY=A,B,C texts of a repeated flag into a list of values for each dotted key."""
    values_by_key: dict[str, list[object]] = {}
    for key, text in _split_assignments(assignments, flag).items():
        parts = [""]
        for part in text.split(","):  # a comma inside brackets is part of its value
            opened = sum(map(parts[-1].count, "[{"))
            closed = sum(map(parts[-1].count, "]}"))
            in_brackets = opened > closed
            parts.append(f"{parts.pop()},{part}" if in_brackets else part)
        values_by_key[key] = [
            _parse_value(part.strip(), f"{flag} {key}") for part in parts if part.strip()
        ]
    return values_by_key


def _split_assignments(assignments: Iterable[str], flag: str) -> dict[str, str]:
    """Split KEY=VALUE texts into keys and unparsed values. A repeated key keeps its last value."""
    texts: dict[str, str] = {}
    for assignment in assignments:
        key, equals, text = (part.strip() for part in assignment.partition("="))
        if not equals or not key:
            raise InputError(f"{brief(assignment)} needs the form KEY=VALUE.", flag)
        if key in texts:
            dropped = brief(_parse_value(texts.pop(key), flag), 40)
            notice(f"{flag} gives {key} twice, so {dropped} is dropped.")
        texts[key] = text
    return texts


def _parse_value(text: str, place: str) -> object:
    """Parse a flag's value as TOML, or take it as a string if it is an unquoted word."""
    try:
        return _parse_toml(f"value = {text}")["value"]
    except InputError as error:
        if text.startswith(("[", "{", '"')):
            raise InputError(f"{brief(text)} is {error.problem}", place) from None
        return text


def _parse_toml(text: str) -> dict[str, RawToml]:
    """Parse TOML text, turning any failure into an `InputError` that suggests a cure."""
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError(f"nested past the limit of {limits.NESTING} levels.") from None
    except ValueError as error:
        if "digits" in str(error):  # Python's own limit on whole numbers
            raise InputError("a whole number of over 300 digits. Use a smaller one.") from None
        cure = "Text needs straight quotes, and numbers a decimal point, as in 0.5."
        if re.match("Cannot (declare|overwrite)", str(error)):
            cure = (
                "Give each key and table once. A table that repeats needs two brackets each time, "
                "as in [[learners]]."
            )
        elif "\\" in text:
            cure += " Write paths with / or in 'single quotes'."
        raise InputError(f"not valid TOML: {error}. {cure}") from None
