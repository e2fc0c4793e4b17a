"""Works out the sliders and drop-down lists that a scenario's keys suggest.

Some of their options may not run, and `runnable.py` removes those. Here `data` is the current
scenario as a dictionary, and a `key` is a dotted path into it, such as "teaching.items".
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeGuard

from iterlearn.agents.languages.capabilities import Discrete, Listed, Tabled
from iterlearn.base.errors import InputError
from iterlearn.base.registry import Kind, Registry
from iterlearn.explorer import slider_values
from iterlearn.models.mechanisms import Mechanism, mechanism
from iterlearn.models.spec import Spec
from iterlearn.results.format import Info
from iterlearn.results.labels import key_label, value_label
from iterlearn.results.tables import cell
from iterlearn.scenario.ranges import Range
from iterlearn.scenario.schema import PLUGGABLE
from iterlearn.scenario.setting import key_path, value_at

_MAX_SLIDERS_IN_GROUP = 8  # for the grammars, the types of learner, or the numbers of a prior
_MAX_DROPDOWN_GRAMMARS = 300
# When the user switches to a kind that requires one of these keys, the key starts at this value.
_STARTING_VALUES = {"size": 50, "exponent": 2.0, "payoff": 0.5}


@dataclass(frozen=True)
class Control:
    """A slider or drop-down list that sets one key of the scenario.

    `options` maps each option's text on the page to its value, and `chosen` is one of those texts.
    A control that `is_marked` is one that the scenario invites the user to move.
    """

    key: str
    label: str
    options: dict[str, object]
    chosen: str
    is_slider: bool
    is_marked: bool = False


class Candidates:
    """Builds the controls for each variation of one opened scenario, without trying their options.

    `initial_data` is that scenario with its defaults, and `spec` is built from it. `swept` has the
    values of each swept key, and `requested` the ranges of the sliders that the user asked for.
    """

    def __init__(
        self,
        initial_data: Info,
        spec: Spec,
        swept: Mapping[str, Sequence[object]],
        requested: Sequence[Range],
    ) -> None:
        # The ranges of sliders come from this, so that they stay put while the user moves them.
        self._initial_data = initial_data
        self._language, self._swept, self._requested_ranges = spec.language, swept, requested
        self._mechanism_chooses_leavers = spec.opening.mechanism_chooses_leavers
        self._accepted: dict[tuple[str, str, float], bool] = {}

    def controls(self, data: Info) -> dict[str, Control]:
        """Return the controls by key, with any sliders that the user asked for first."""
        max_generations = max(4 * self._initial_data["generations"], 200)
        standard = {
            control.key: control
            for control in (
                *self._own_model_controls(data),
                *self._lesson_controls(data),
                *self._generation_controls(data),
                *self._learner_controls(data),
                *self._network_controls(data),
                *self._founder_controls(data),
                *self._parameter_controls(data, "language", with_defaults=False),
                self._slider(data, "generations", slider_values.integers(1, max_generations)),
            )
        }
        for key, values in self._swept.items():
            if key not in standard:
                standard[key] = self._dropdown(data, key, values)
        requested = {}
        for span in self._requested_ranges:
            stops = slider_values.between(span.low, span.high, span.whole)
            default = self._default(data, span.key, standard)
            requested[span.key] = self._slider(data, span.key, stops, default)
        return requested | {key: standard[key] for key in standard if key not in requested}

    def _default(self, data: Info, key: str, standard: dict[str, Control]) -> object:
        """Return the value that a key has when the scenario leaves it out, or None if unknown."""
        if key in standard:
            return standard[key].options[standard[key].chosen]
        parent_key, _, name = key.rpartition(".")
        if _names_a_kind(parent_key) and (kind := self._kind(data, parent_key)):
            return kind.defaults.get(name)
        return value_at(self._initial_data, key_path(key))

    def _slider(
        self, data: Info, key: str, values: Iterable[float], default: object = None, label: str = ""
    ) -> Control:
        """Return a slider over `values` and over the key's current, initial and swept values.

        It rests at the key's current value or, if the scenario leaves the key out, at `default`.
        """
        path = key_path(key)
        current = default if value_at(data, path) is None else value_at(data, path)
        from_scenario = [*self._swept.get(key, ()), value_at(self._initial_data, path), current]
        # The scenario's values come last, so each replaces a round value that has the same text.
        numbers = [*values, *filter(_is_number, from_scenario)]
        by_text = {_option_text(number): number for number in numbers}
        options: dict[str, object] = dict(sorted(by_text.items(), key=lambda item: item[1]))
        chosen = _option_text(current) if _is_number(current) else "as it was"
        if chosen not in options:
            options = {chosen: current} | options
        return Control(key, label or key_label(key, data), options, chosen, is_slider=True)

    def _dropdown(self, data: Info, key: str, values: Iterable[object]) -> Control:
        """Return a drop-down list of `values` and the key's current value, which is chosen."""
        path = key_path(key)
        current = value_at(data, path)
        if current is None:
            current = value_at(self._initial_data, path)
        options = {_option_text(value): value for value in (*values, current)}
        return Control(key, key_label(key, data), options, _option_text(current), is_slider=False)

    def _own_model_controls(self, data: Info) -> Iterator[Control]:
        """Yield the controls for the keys of each `[[mechanisms]]` table, and of `agent`."""
        for index in range(len(data.get("mechanisms", []))):
            yield from self._parameter_controls(data, f"mechanisms.{index}")
        yield from self._parameter_controls(data, "agent")

    def _has_lessons(self, data: Info) -> bool:
        """Return whether anyone is ever replaced, without which nobody is taught."""
        turnovers = [change["set"].get("teaching.turnover") for change in data.get("changes", [])]
        turnovers.append(data["teaching"].get("turnover", 1))
        return self._mechanism_chooses_leavers or any(turnovers)

    def _generation_controls(self, data: Info) -> Iterator[Control]:
        """Yield the controls for how many speakers are replaced, and how long they talk."""
        if "turnover" in data["teaching"] and not self._mechanism_chooses_leavers:
            yield self._slider(data, "teaching.turnover", slider_values.PROBABILITIES)
        if "conversation" in data and self._has_lessons(data):  # Founders take no part in it.
            max_rounds = max(4 * self._initial_data["conversation"]["rounds"], 20)
            yield self._slider(data, "conversation.rounds", slider_values.integers(0, max_rounds))

    def _lesson_controls(self, data: Info) -> Iterator[Control]:
        """Yield the controls for how much learners hear and from whom, if anyone is taught."""
        if not self._has_lessons(data):
            return
        initial = self._initial_data["teaching"]
        items = value_at(data, ["teaching", "items"])
        if isinstance(items, int | float):
            max_items = (
                max(10 * int(initial["items"]), 100) if _is_number(initial["items"]) else 100
            )
            yield self._slider(data, "teaching.items", slider_values.integers(1, max_items))
        elif not isinstance(items, list):
            yield from self._parameter_controls(data, "teaching.items")
        yield self._dropdown(data, "teaching.teachers", ["one", "many", initial["teachers"]])
        if "parent" in data["teaching"]:
            yield self._slider(data, "teaching.parent", slider_values.PROBABILITIES)
        yield self._kind_dropdown(data, "teaching.prefer", allow_none=True)
        yield from self._parameter_controls(data, "teaching.prefer")
        preference = self._kind(data, "teaching.prefer")
        if preference and "appeal" in preference.keys:
            for grammar in self.grammars_with_sliders():
                key = f"teaching.prefer.appeal.{grammar}"
                yield self._slider(data, key, slider_values.logarithmic(0.1, 10), 1.0)

    def _learner_controls(self, data: Info) -> Iterator[Control]:
        """Yield the controls for each type of learner's share, items, prior, rule and policy.

        If nobody is taught, only a mechanism can use the priors, and nothing uses the last two.
        """
        has_lessons = self._has_lessons(data)
        learners = data.get("learners", [{}])
        # Types without fixed seats divide the others, and split evenly any share that is unstated.
        sharing = [learner for learner in learners if "seats" not in learner]
        stated_shares = [learner["share"] for learner in sharing if "share" in learner]
        for index, learner in enumerate(learners[:_MAX_SLIDERS_IN_GROUP]):
            key = f"learners.{index}"
            if len(sharing) > 1 and "seats" not in learner:
                default = (1 - sum(stated_shares)) / max(len(sharing) - len(stated_shares), 1)
                yield self._slider(data, f"{key}.share", slider_values.PROBABILITIES, default)
            if "items" in learner and has_lessons:
                max_items = max(10 * self._initial_data["learners"][index]["items"], 100)
                yield self._slider(data, f"{key}.items", slider_values.integers(1, max_items))
            if has_lessons or data.get("mechanisms"):
                yield from self._prior_controls(data, f"{key}.prior", learner.get("prior"))
            if has_lessons:
                yield from self._parameter_controls(data, f"{key}.rule", with_defaults=False)
                yield self._kind_dropdown(data, f"{key}.policy")
                yield from self._parameter_controls(data, f"{key}.policy", with_defaults=False)

    def _prior_controls(self, data: Info, key: str, prior: object) -> Iterator[Control]:
        """Yield a slider for each grammar's prior probability, or for each number in `prior`."""
        grammars = self.grammars_with_sliders() if self._language.offers(Tabled) else []
        by_name = isinstance(prior, dict) and set(prior) <= set(grammars)
        if grammars and (by_name or isinstance(prior, list) or prior in (None, "uniform")):
            default = 0 if by_name else 1 / len(grammars)
            for index, grammar in _adjustable(grammars):
                entry = index if isinstance(prior, list) else grammar
                # A placeholder keeps `key_label` from rewording the grammar's name.
                label = key_label(f"{key}.\0", data).replace("\0", f"of {grammar}")
                yield self._slider(
                    data, f"{key}.{entry}", slider_values.PROBABILITIES, default, label
                )
            return
        # The language's default prior fills in numbers only if it has the same form as this one.
        defaults = _numbers_by_key(self._language.usual_prior, key)
        default_is_one_number = key in defaults
        if isinstance(prior, dict):
            same_form = not default_is_one_number
        else:
            same_form = prior is None or (default_is_one_number and not isinstance(prior, list))
        numbers = (defaults if same_form else {}) | _numbers_by_key(prior, key)
        yield from self._sliders_by_name(data, numbers)

    def _network_controls(self, data: Info) -> Iterator[Control]:
        """Yield the controls for the kind of network, its size and its other parameters."""
        yield self._kind_dropdown(data, "network")
        network = self._kind_table(data, "network")
        for control in self._parameter_controls(data, "network"):
            name = control.key.removeprefix("network.")
            values = list(filter(_is_number, control.options.values()))
            if name == "size":
                initial_size = value_at(self._initial_data, ["network", "size"]) or 0
                values = slider_values.integers(1, max(2 * initial_size, 2000))
            if control.is_slider:
                fitting = [slider_values.fitted(network, name, value) for value in values]
                yield self._slider(data, control.key, fitting, control.options[control.chosen])
            else:
                yield control

    def _founder_controls(self, data: Info) -> Iterator[Control]:
        """Yield the controls for the founders' grammars, and for the other numbers in `[start]`."""
        start, grammars = dict(data.get("start", {})), self.grammars_with_sliders()
        shares, grammar = start.pop("shares", None), start.pop("grammar", None)
        listed = self._language.offers(Listed)
        if grammars and (shares or value_at(data, ["network", "size"]) or not grammar):
            for index, name in _adjustable(grammars):
                held_by_all = not shares and name == str(grammar or grammars[0])
                share = shares[index] if isinstance(shares, list) else held_by_all
                key = f"start.shares.{name}"
                yield self._slider(data, key, slider_values.PROBABILITIES, float(share))
        elif grammar and listed and listed.size <= _MAX_DROPDOWN_GRAMMARS:
            yield self._dropdown(data, "start.grammar", listed.grammars)
        traits = {key: value for key, value in start.items() if key not in ("seats", "groups")}
        yield from self._sliders_by_name(data, _numbers_by_key(traits, "start"))

    def _sliders_by_name(self, data: Info, numbers: dict[str, float]) -> Iterator[Control]:
        """Yield sliders for the numbers of a prior or of the founders, which are given by key.

        These keys declare no range, so it is guessed from each key's name and initial value.
        """
        for key, default in list(numbers.items())[:_MAX_SLIDERS_IN_GROUP]:
            path = key_path(key)
            centre = value_at(self._initial_data, path)
            if not _is_number(centre):
                centre = _numbers_by_key(self._language.usual_prior, "").get(f".{path[-1]}", 1.0)
            if {"rate", "rates", "compositional"} & set(path):
                values = slider_values.PROBABILITIES
            elif "mean" in path:  # A centre that is not positive gives a range of both signs.
                values = slider_values.around(-abs(centre), math.isfinite)
            else:
                values = slider_values.logarithmic((centre or 1) / 100, (centre or 1) * 100)
            yield self._slider(data, key, values, default)

    def grammars_with_sliders(self) -> list[str]:
        """Return the language's grammars, if each can have a slider, and otherwise an empty list.

        They must be few, and every name must be usable as part of a dotted key.
        """
        listed, discrete = self._language.offers(Listed), self._language.offers(Discrete)
        if not (listed and discrete and listed.size <= _MAX_SLIDERS_IN_GROUP):
            return []
        names = list(listed.grammars)
        return [] if any("." in name or name != name.strip("\"' ") for name in names) else names

    def _kind_table(self, data: Info, key: str) -> Info:
        """Return the setting at a key such as "network", as a table of its "kind" and parameters.

        An omitted setting has its initial value, except that an omitted preference means none.
        """
        path = key_path(key)
        setting = value_at(data, path)
        if setting is None and path[-1] != "prefer":
            setting = value_at(self._initial_data, path)
        return _registry(key).as_table(setting) if setting else {}

    def _kind(self, data: Info, key: str) -> Kind | None:
        """Return the registered kind that is chosen at a key such as "network", if there is one."""
        name = self._kind_table(data, key).get("kind")
        return _registry(key).find(name) if name else None

    def _kind_dropdown(self, data: Info, key: str, allow_none: bool = False) -> Control:
        """Return a drop-down list of the kinds that a key such as "network" can switch to.

        It offers the scenario's own kind, and every kind whose required parameters can be given
        starting values. Switching the kind of network keeps its size, as nearly as that kind can.
        """
        current, initial = self._kind_table(data, key), self._kind_table(self._initial_data, key)
        options: dict[str, object] = {"none": None} if allow_none else {}
        for name, kind in _registry(key).every().items():
            if kind.from_an_example and name != initial.get("kind"):
                continue  # It may be left from another example, whose file the worker lacks.
            required = [parameter for parameter in kind.keys if parameter not in kind.defaults]
            table = {parameter: _starting_value(kind, parameter) for parameter in required}
            if name == initial.get("kind"):
                table = dict(initial)
            if "size" in kind.keys and not isinstance(table.get("groups"), list):
                size = current.get("size") or table.get("size") or _STARTING_VALUES["size"]
                table["size"] = slider_values.fitted(table | {"kind": name}, "size", size)
            if None not in table.values():
                options[name] = table | {"kind": name}
        chosen = current.get("kind", "none")
        options.setdefault(chosen, current)
        return Control(key, key_label(key, data), options, chosen, is_slider=False)

    def _parameter_controls(
        self, data: Info, key: str, with_defaults: bool = True
    ) -> Iterator[Control]:
        """Yield a control for each numeric or yes-or-no parameter of the kind chosen at `key`.

        Without `with_defaults`, a built-in kind shows only the parameters that the scenario sets,
        since many of the others may not apply. A plug-in always shows them all.
        """
        kind = self._kind(data, key)
        if kind is None:
            return
        defaults = kind.defaults if with_defaults or not kind.built_in else {}
        initial = self._kind_table(self._initial_data, key)
        centres = {**kind.defaults, **(initial if initial.get("kind") == kind.name else {})}
        for name, value in {**defaults, **self._kind_table(data, key)}.items():
            if name not in kind.keys:
                continue
            parameter_key = f"{key}.{name}"
            if isinstance(value, bool):
                options: dict[str, object] = {"no": False, "yes": True}
                label, chosen = key_label(parameter_key, data), "yes" if value else "no"
                yield Control(parameter_key, label, options, chosen, is_slider=False)
            elif _is_number(value):
                centre = centres.get(name)
                if not _is_number(centre):
                    centre = _starting_value(kind, name)
                accepts = partial(kind.accepts, name)
                if _is_mechanism(key) and initial.get("kind") == kind.name:
                    accepts = partial(self._mechanism_accepts, key, name)
                values = slider_values.around(centre or 0, accepts)
                yield self._slider(data, parameter_key, values, value)

    def _mechanism_accepts(self, key: str, parameter: str, value: float) -> bool:
        """Return whether the mechanism at `key` can be made with this value of one parameter.

        Making it tries any checks in its `__post_init__`, besides the parameter's type.
        """
        trial = (key, parameter, value)
        if trial not in self._accepted:
            try:
                mechanism.build(self._kind_table(self._initial_data, key) | {parameter: value})
                self._accepted[trial] = True
            except InputError:
                self._accepted[trial] = False
        return self._accepted[trial]


def _is_mechanism(key: str) -> bool:
    return key.rpartition(".")[0] == "mechanisms"


def _names_a_kind(key: str) -> bool:
    """Return whether a key, such as "network" or "mechanisms.0", chooses a registered kind."""
    return _is_mechanism(key) or key.rpartition(".")[2] in PLUGGABLE


def _registry(key: str) -> Registry[object] | Registry[Mechanism]:
    """Return the kinds that can be chosen at a key such as "network" or "mechanisms.0"."""
    return mechanism if _is_mechanism(key) else PLUGGABLE[key.rpartition(".")[2]]


def _is_number(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _option_text(value: object) -> str:
    """Return the text by which a control shows a value. A long decimal is cut to four digits."""
    if _is_number(value):
        return f"{value:.12g}" if math.isclose(value, round(value, 6)) else f"{value:.4g}"
    return "none" if value is None else value_label(cell(value))


def _adjustable(grammars: list[str]) -> list[tuple[int, str]]:
    """Return the index and name of each grammar whose probability gets a slider.

    Of two grammars only the second gets one, since it determines the first.
    """
    indexed = list(enumerate(grammars))
    return indexed[1:] if len(grammars) == 2 else indexed


def _starting_value(kind: Kind, parameter: str) -> float | None:
    """Return a number that a parameter without a default accepts, or None if none is known."""
    if kind.built_in and parameter not in _STARTING_VALUES:
        return None
    candidates = (_STARTING_VALUES.get(parameter, 1), 0.5, 2)
    return next((number for number in candidates if kind.accepts(parameter, number)), None)


def _numbers_by_key(value: object, key: str) -> dict[str, float]:
    """Return every number nested in `value`, which is at `key`, by its own full dotted key."""
    if not isinstance(value, list | dict):
        return {key: value} if isinstance(value, int | float) else {}
    numbers: dict[str, float] = {}
    for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
        numbers |= _numbers_by_key(inner, f"{key}.{name}")
    return numbers
