"""The controls that a scenario offers. Each lists its options, and nothing else can be set."""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import TypeGuard

from iterlearn.agents.languages.capabilities import Discrete, Listed, Tabled
from iterlearn.base.registry import Kind
from iterlearn.explorer import notches
from iterlearn.plots.words import key_label, value_label
from iterlearn.results.format import Info
from iterlearn.results.tables import cell
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, adjusted, resolved
from iterlearn.scenario.ranges import Range
from iterlearn.scenario.schema import PLUGGABLE
from iterlearn.scenario.setting import key_path, value_at

_FEW = 8  # grammars or types, each of which gets its own sliders
_MOST_LISTED = 300
_STARTING = {"size": 50, "exponent": 2.0, "payoff": 0.5}  # for a kind that has no default


@dataclass(frozen=True)
class Control:
    """`options` maps the words on the page to the key's values. `chosen` is among those words."""

    key: str
    label: str
    options: dict[str, object]
    chosen: str
    slides: bool


def words_for(value: object) -> str:
    if isinstance(value, int | float) and not isinstance(value, bool):
        return f"{value:.12g}" if math.isclose(value, round(value, 6)) else f"{value:.4g}"
    return "none" if value is None else value_label(cell(value))


class Desk:
    """The controls of one scenario, as it was opened and as it is after each move.

    A sweep opens at its first point, and its keys become controls too.
    """

    def __init__(self, given: Scenario, sliders: Mapping[str, tuple[float, float]]) -> None:
        first = given.at(given.points()[0])
        self.opened = first.set({"seed": first.seed})
        built = build(self.opened)
        self.inputs, self._language, self._swept = built.inputs, built.spec.language, given.sweep
        self._original = resolved(self.opened)
        self._ranges = [
            Range.of(self.opened, key, *ends, "--slider") for key, ends in sliders.items()
        ]

    def controls(self, scenario: Scenario) -> dict[str, Control]:
        """They follow the scenario's keys alone, so an impossible one has controls too."""
        data = scenario.to_dict()
        found = [
            *self._teaching(data),
            *self._learners(data),
            *self._network(data),
            *self._founders(data),
            *self._numbers_of_kind(data, "language", with_defaults=False),
        ]
        longest = max(4 * self._original["generations"], 200)
        found.append(self._slider(data, "generations", notches.counting(1, longest)))
        usual = {control.key: control for control in found}
        for key, values in self._swept.items():
            if key not in usual:
                usual[key] = self._chooser(data, key, values)
        asked = {
            x.key: self._slider(
                data,
                x.key,
                notches.between(x.low, x.high, x.whole),
                self._default(data, x.key, usual),
            )
            for x in self._ranges
        }
        return asked | {key: control for key, control in usual.items() if key not in asked}

    def _default(self, data: Info, key: str, usual: dict[str, Control]) -> object:
        """The value that a key has when the scenario leaves it out, if that is known."""
        if key in usual:
            return usual[key].options[usual[key].chosen]
        table, _, name = key.rpartition(".")
        if table.rpartition(".")[2] in PLUGGABLE and (kind := self._kind(data, table)):
            return kind.defaults.get(name)
        return value_at(self._original, key_path(key))

    def moved(self, scenario: Scenario, control: Control, option: str) -> Scenario:
        """The scenario with the control at that option. Other probabilities make up the rest."""
        value = control.options[option]
        if control.key == "start.grammar":
            return scenario.set({"start.shares": None, "start.grammar": value})
        return adjusted(scenario, {control.key: value})

    def _slider(
        self, data: Info, key: str, values: Iterable[float], default: object = None, label: str = ""
    ) -> Control:
        path = key_path(key)
        now = default if value_at(data, path) is None else value_at(data, path)
        own = [*self._swept.get(key, ()), value_at(self._original, path), now]
        # A value that the scenario has itself stands for the notch that reads the same.
        options: dict[str, float] = {words_for(x): x for x in (*values, *filter(_is_number, own))}
        ordered: dict[str, object] = dict(sorted(options.items(), key=lambda item: item[1]))
        chosen = words_for(now) if _is_number(now) else "as it was"
        ordered = ordered if chosen in ordered else {chosen: now} | ordered
        return Control(key, label or key_label(key, data), ordered, chosen, slides=True)

    def _chooser(self, data: Info, key: str, values: Iterable[object]) -> Control:
        path = key_path(key)
        now = value_at(data, path)
        now = value_at(self._original, path) if now is None else now
        options = {words_for(value): value for value in (*values, now)}
        return Control(key, key_label(key, data), options, words_for(now), slides=False)

    def _teaching(self, data: Info) -> Iterator[Control]:
        items = value_at(data, ["teaching", "items"])
        if isinstance(items, int | float):
            usual = self._original["teaching"]["items"]
            most = max(10 * int(usual), 100) if _is_number(usual) else 100
            yield self._slider(data, "teaching.items", notches.counting(1, most))
        elif not isinstance(items, list):
            yield from self._numbers_of_kind(data, "teaching.items")
        usual = self._original["teaching"]["teachers"]
        yield self._chooser(data, "teaching.teachers", ["one", "many", usual])
        for key in ("parent", "turnover"):
            if key in data["teaching"]:
                yield self._slider(data, f"teaching.{key}", notches.CHANCES)
        if "conversation" in data:
            most = max(4 * self._original["conversation"]["rounds"], 20)
            yield self._slider(data, "conversation.rounds", notches.counting(0, most))
        yield self._kinds(data, "teaching.prefer", {"none": None})
        yield from self._numbers_of_kind(data, "teaching.prefer")
        if (kind := self._kind(data, "teaching.prefer")) and "appeal" in kind.keys:
            for name in self._few_grammars():
                key = f"teaching.prefer.appeal.{name}"
                yield self._slider(data, key, notches.growing(0.1, 10), 1.0)

    def _learners(self, data: Info) -> Iterator[Control]:
        tables = data.get("learners", [{}])
        sharing = [table for table in tables if "seats" not in table]
        stated = [table["share"] for table in sharing if "share" in table]
        for index, table in enumerate(tables[:_FEW]):
            own = f"learners.{index}"
            if len(sharing) > 1 and "seats" not in table:
                left = (1 - sum(stated)) / max(len(sharing) - len(stated), 1)
                yield self._slider(data, f"{own}.share", notches.CHANCES, left)
            if "items" in table:
                most = max(10 * self._original["learners"][index]["items"], 100)
                yield self._slider(data, f"{own}.items", notches.counting(1, most))
            yield from self._prior(data, f"{own}.prior", table.get("prior"))
            yield from self._numbers_of_kind(data, f"{own}.rule", with_defaults=False)
            yield self._kinds(data, f"{own}.policy")
            yield from self._numbers_of_kind(data, f"{own}.policy", with_defaults=False)

    def _prior(self, data: Info, key: str, given: object) -> Iterator[Control]:
        names = self._few_grammars() if self._language.offers(Tabled) else []
        by_name = isinstance(given, dict) and set(given) <= set(names)
        if names and (by_name or isinstance(given, list) or given in (None, "uniform")):
            for index, name in list(enumerate(names))[len(names) == 2 :]:
                part = index if isinstance(given, list) else name
                label = key_label(f"{key}.\0", data).replace("\0", f"of {name}")
                even = 0 if by_name else 1 / len(names)
                yield self._slider(data, f"{key}.{part}", notches.CHANCES, even, label)
            return
        numbers = _numbers(self._language.usual_prior, key) if not isinstance(given, list) else {}
        numbers = (
            numbers if given is None or isinstance(given, dict) == (key not in numbers) else {}
        )
        yield from self._free_numbers(data, numbers | _numbers(given, key))

    def _network(self, data: Info) -> Iterator[Control]:
        yield self._kinds(data, "network")
        for control in self._numbers_of_kind(data, "network"):
            if control.key == "network.size":
                most = max(2 * (value_at(self._original, ["network", "size"]) or 0), 2000)
                yield self._slider(data, control.key, notches.counting(1, most))
            else:
                yield control

    def _founders(self, data: Info) -> Iterator[Control]:
        start, names = dict(data.get("start", {})), self._few_grammars()
        shares, grammar = start.pop("shares", None), start.pop("grammar", None)
        listed = self._language.offers(Listed)
        if names and (shares or value_at(data, ["network", "size"]) or not grammar):
            for name in names[len(names) == 2 :]:
                alone = not shares and name == str(grammar or names[0])
                yield self._slider(data, f"start.shares.{name}", notches.CHANCES, float(alone))
        elif grammar and listed and listed.size <= _MOST_LISTED:
            yield self._chooser(data, "start.grammar", listed.grammars)
        numbers = {key: x for key, x in start.items() if key not in ("seats", "groups")}
        yield from self._free_numbers(data, _numbers(numbers, "start"))

    def _free_numbers(self, data: Info, numbers: dict[str, float]) -> Iterator[Control]:
        """Those of a prior or of the founders, whose ranges only their names can tell."""
        for key, default in list(numbers.items())[:_FEW]:
            parts = key_path(key)
            usual = value_at(self._original, parts)
            usual = (
                usual
                if _is_number(usual)
                else _numbers(self._language.usual_prior, "").get(f".{parts[-1]}", 1.0)
            )
            if {"rate", "rates", "compositional"} & set(parts):
                values = notches.CHANCES
            elif "mean" in parts:
                values = notches.around(-abs(usual), math.isfinite)
            else:
                values = notches.growing((usual or 1) / 100, (usual or 1) * 100)
            yield self._slider(data, key, values, default)

    def _few_grammars(self) -> list[str]:
        """Those whose names can stand in a dotted key."""
        listed, discrete = self._language.offers(Listed), self._language.offers(Discrete)
        names = list(listed.grammars) if listed and discrete and listed.size <= _FEW else []
        return [] if any("." in name or name != name.strip("\"' ") for name in names) else names

    def _table(self, data: Info, key: str) -> Info:
        path = key_path(key)
        given = value_at(data, path)
        given = value_at(self._original, path) if given is None and path[-1] != "prefer" else given
        return PLUGGABLE[path[-1]].as_table(given) if given else {}

    def _kind(self, data: Info, key: str) -> Kind | None:
        name = self._table(data, key).get("kind")
        return PLUGGABLE[key.rpartition(".")[2]].find(name) if name else None

    def _kinds(self, data: Info, key: str, first: Mapping[str, None] | None = None) -> Control:
        """Every kind that needs only numbers, and the scenario's own. The size is kept."""
        now, original = self._table(data, key), self._table(self._original, key)
        options: dict[str, object] = dict(first or {})
        for name, kind in PLUGGABLE[key.rpartition(".")[2]].every().items():
            needed = [each for each in kind.keys if each not in kind.defaults]
            table = {each: _starting(kind, each) for each in needed}
            if name == original.get("kind"):
                table = dict(original)
            if "size" in kind.keys and not isinstance(table.get("groups"), list):
                table["size"] = now.get("size") or table.get("size") or _STARTING["size"]
            if None not in table.values():
                options[name] = table | {"kind": name}
        chosen = now.get("kind", "none")
        options.setdefault(chosen, now)
        return Control(key, key_label(key, data), options, chosen, slides=False)

    def _numbers_of_kind(
        self, data: Info, key: str, with_defaults: bool = True
    ) -> Iterator[Control]:
        """A plug-in shows all its numbers. A built-in kind may have many that do not apply."""
        kind, given = self._kind(data, key), self._table(data, key)
        if kind is None:
            return
        defaults = kind.defaults if with_defaults or not kind.built_in else {}
        original = self._table(self._original, key)
        usual = {**kind.defaults, **(original if original.get("kind") == kind.name else {})}
        for name, value in {**defaults, **given}.items():
            if name in kind.keys and isinstance(value, bool):
                options: dict[str, object] = {"no": False, "yes": True}
                label, chosen = key_label(f"{key}.{name}", data), "yes" if value else "no"
                yield Control(f"{key}.{name}", label, options, chosen, slides=False)
            elif name in kind.keys and _is_number(value):
                centre = usual[name] if _is_number(usual.get(name)) else _starting(kind, name)
                values = notches.around(centre or 0, partial(kind.accepts, name))
                yield self._slider(data, f"{key}.{name}", values, value)


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _starting(kind: Kind, key: str) -> float | None:
    """A number for a key that has no default, if it takes one."""
    if kind.built_in and key not in _STARTING:
        return None
    return next((x for x in (_STARTING.get(key, 1), 0.5, 2) if kind.accepts(key, x)), None)


def _numbers(value: object, key: str) -> dict[str, float]:
    """The numbers in a value, by dotted key."""
    if isinstance(value, list | dict):
        parts = value.items() if isinstance(value, dict) else enumerate(value)
        return {k: x for name, part in parts for k, x in _numbers(part, f"{key}.{name}").items()}
    return {key: value} if isinstance(value, int | float) else {}
