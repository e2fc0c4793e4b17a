"""Tries the options of the explorer's controls, so that only those that can be run are offered.

An option is tried by building the scenario that it gives, which takes a few milliseconds.
"""

import json
from bisect import bisect_left
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from iterlearn.base.errors import InputError
from iterlearn.base.reading import reading
from iterlearn.explorer import slider_values
from iterlearn.explorer.candidates import Control
from iterlearn.models.engines.arrays import ArrayEngine
from iterlearn.models.engines.base import simulate
from iterlearn.networks.topologies import topology
from iterlearn.running import preflight
from iterlearn.scenario.build import Built, build, stated_seats
from iterlearn.scenario.cases import is_within
from iterlearn.scenario.changes import keys_by_era
from iterlearn.scenario.data import Scenario, keys_of
from iterlearn.scenario.eras import EraBuilder

_MAX_TRIAL_SEATS = 256  # A network with more seats and with ties is too slow to build many times.
_MAX_SIMULATED_SEATS = 32
_MAX_TRIED_IN_LIST = 30  # A longer list holds the language's grammars or the sweep's own values.
_MAX_REMEMBERED = 2000


class RunnableOptions:
    """Removes the options that cannot be run from the controls of one opened scenario.

    `with_option` gives the scenario that an option leads to, and `opened` is the first scenario.
    """

    def __init__(
        self, with_option: Callable[[Scenario, Control, str], Scenario], opened: Built
    ) -> None:
        self._with_option = with_option
        self._opened_seats = opened.spec.seats
        self._opened_kind = topology.as_table(opened.keys.network)["kind"]
        self._remembered: dict[str, list[str]] = {}

    def of(self, scenario: Scenario, controls: Mapping[str, Control]) -> list[Control]:
        """Return the controls with their runnable options, without any that leave no choice.

        So that dragging a slider stays quick, options are tried again only when a list has
        changed. The network's are also tried again when one of its own sliders has moved.
        """
        if len(self._remembered) > _MAX_REMEMBERED:
            self._remembered.clear()
        lists = {key: control.chosen for key, control in controls.items() if not control.is_slider}
        network = {key: controls[key].chosen for key in controls if is_within(key, "network")}
        problem = self._problem(scenario)
        offered = []
        for key, control in controls.items():
            depends_on = [problem, lists, network if key in network else None]
            setting = json.dumps([key, list(control.options), depends_on])
            if control.chosen not in self._remembered.get(setting, ()):
                runs = partial(self._runs, scenario, problem, control)
                self._remembered[setting] = _runnable(control, runs)
            runnable = self._remembered[setting]
            if len(runnable) > 1:
                options = {option: control.options[option] for option in runnable}
                offered.append(replace(control, options=options))
        return offered

    def _runs(
        self, scenario: Scenario, present_problem: str, control: Control, option: str
    ) -> bool:
        """Return whether an option brings no problem of its own.

        An impossible scenario has the same problem with most options, which is not their fault.
        """
        if option == control.chosen:
            return True
        try:
            problem = self._problem(self._with_option(scenario, control, option), control.key)
        except InputError:
            return False
        return problem in ("", present_problem)

    def _problem(self, scenario: Scenario, moved_key: str = "") -> str:
        """Return the key for which a run would refuse a scenario, or "" if it finds none.

        A large network is tried at a smaller size or, if it has no `size`, is left out. A
        mechanism can say only as it runs that it has too few seats, so a small network is run for
        a generation when the `moved_key` belongs to the network or to a mechanism.
        """
        try:
            keys = keys_of(scenario)
            engine = preflight.engine_for(keys, None, 1)
            network = topology.as_table(keys.network)
            seats = stated_seats(keys)
            if not seats and network["kind"] == self._opened_kind:
                seats = self._opened_seats
            if seats > _MAX_TRIAL_SEATS and network["kind"] != "complete":
                if "size" not in network or isinstance(network.get("groups"), list):
                    with reading(scenario.folder):
                        EraBuilder(keys_by_era(scenario, keys), scenario.seed)
                    return ""
                size = slider_values.fitted(network, "size", _MAX_TRIAL_SEATS)
                scenario = scenario.set({"network.size": size})
            spec = build(scenario).spec
            preflight.check_runnable(spec, engine)
            preflight.recording(keys, spec, 0)
            may_lack_seats = keys.mechanisms and spec.seats <= _MAX_SIMULATED_SEATS
            if may_lack_seats and moved_key.startswith(("network", "mechanisms")):
                with reading(scenario.folder):  # This discards notices, which the run will give.
                    simulate(build(scenario.set({"generations": 1})).spec, range(1), ArrayEngine(1))
        except InputError as error:
            # A plug-in that raises stays on offer, so that its author gets to see the message.
            if error.__cause__ is None or isinstance(error.__cause__, InputError):
                return error.key or error.problem
        return ""


def _runnable(control: Control, runs: Callable[[str], bool]) -> list[str]:
    """Return the texts of a control's options that pass `runs`, trying as few as possible."""
    options = list(control.options)
    if not control.is_slider:
        return options if len(options) > _MAX_TRIED_IN_LIST else list(filter(runs, options))
    chosen = options.index(control.chosen)
    below = _from_first_that_runs(options[:chosen], runs)
    above = _from_first_that_runs(options[:chosen:-1], runs)
    return [*below, control.chosen, *reversed(above)]


def _from_first_that_runs(inwards: Sequence[str], runs: Callable[[str], bool]) -> Sequence[str]:
    """Drop the values that fail from one end of a slider. `inwards` lists them from that end.

    The values that run are taken to lie together. Usually they reach the end, or all but reach it.
    """
    for index, option in enumerate(inwards[:2]):
        if runs(option):
            return inwards[index:]
    return inwards[bisect_left(inwards, True, lo=2, key=runs) :]
