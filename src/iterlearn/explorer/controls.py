"""The sliders and drop-down lists that the explorer offers for a scenario, and what they do.

Each control lists its options, and nothing else can be set. A `key` is a dotted path into the
scenario, such as "teaching.items".
"""

import json
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from iterlearn.base.errors import worded
from iterlearn.explorer.candidates import Candidates, Control
from iterlearn.explorer.opening import is_marked, opening_point
from iterlearn.explorer.runnable import RunnableOptions
from iterlearn.scenario.build import build
from iterlearn.scenario.cases import is_within
from iterlearn.scenario.data import Scenario, adjusted, resolved
from iterlearn.scenario.ranges import Range

__all__ = ["Control", "ControlPanel"]

_MAX_REMEMBERED = 100  # scenarios


class ControlPanel:
    """Offers the controls for one opened scenario, and for each variation that the user makes.

    A sweep opens at its `opening_point`, and its keys become controls too. `sliders` gives the two
    ends of each extra slider that the user asked for, by its key. A scenario with cases opens at
    the named `case`, or else at its last.
    """

    def __init__(
        self, given: Scenario, sliders: Mapping[str, tuple[float, float]], case: str | None = None
    ) -> None:
        self._given, self._sliders = given, sliders
        self.case_control: Control | None = None
        if names := given.sweep.get("case"):
            chosen = case or names[-1]
            options = {name: name for name in names}
            self.case_control = Control(
                "case", "case", options, chosen, is_slider=False, is_marked=True
            )
            title = f"{given.to_dict().get('title') or given.name}: {chosen}"
            given = given.set({"case": chosen, "title": title})
        opening = given.at(opening_point(given))
        # The seed is made explicit, so that every variation and its saved file use the same one.
        self.initial_scenario = opening.set({"seed": opening.seed})
        built = build(self.initial_scenario)
        self.inputs = built.inputs
        requested = [
            Range.of(self.initial_scenario, key, *ends, worded("sliders", "--slider"))
            for key, ends in sliders.items()
        ]
        initial_data = resolved(self.initial_scenario)
        self._candidates = Candidates(initial_data, built.spec, given.sweep, requested)
        self._runnable = RunnableOptions(self.with_option, built)
        self._is_marked = partial(is_marked, given.sweep, initial_data.get("description", ""))
        self._remembered: dict[str, dict[str, Control]] = {}

    def controls(self, scenario: Scenario) -> dict[str, Control]:
        """Return a scenario's controls by key, each with only the options that can be run.

        Any sliders that the user asked for come first, and then the marked controls. Even an
        impossible scenario has controls, with which to mend it.
        """
        # Each move replays the earlier ones to shorten the address, so the same scenarios recur.
        text = json.dumps(scenario.to_dict())
        if text not in self._remembered:
            if len(self._remembered) >= _MAX_REMEMBERED:
                self._remembered.clear()
            self._remembered[text] = self._new_controls(scenario)
        return dict(self._remembered[text])

    def _new_controls(self, scenario: Scenario) -> dict[str, Control]:
        offered = self._runnable.of(scenario, self._candidates.controls(scenario.to_dict()))
        controls = [replace(control, is_marked=self._is_marked(control.key)) for control in offered]
        controls.sort(
            key=lambda control: control.key not in self._sliders and not control.is_marked
        )
        return {control.key: control for control in controls}

    def with_option(self, scenario: Scenario, control: Control, option: str) -> Scenario:
        """Return the scenario with a control's key set to the value of one of its options.

        If the key is one of some probabilities that add up to 1, the others are rescaled.
        """
        value = control.options[option]
        if control.key == "start.grammar":
            return scenario.set({"start.shares": None, "start.grammar": value})
        if control.key.startswith("start.shares."):
            scenario = self._with_other_shares(scenario, control.key.removeprefix("start.shares."))
        return adjusted(scenario, {control.key: value})

    def at_case(self, case: str, scenario: Scenario) -> tuple["ControlPanel", Scenario]:
        """Return the panel of another case, and its scenario with the moves made in `scenario`.

        A move is dropped if any case sets that key, or if the new case has no such control.
        """
        panel = ControlPanel(self._given, self._sliders, case)
        case_keys = [key for x in self._given.to_dict()["cases"] for key in x.get("set", ())]
        initial, moved = self.controls(self.initial_scenario), panel.initial_scenario
        for key, control in self.controls(scenario).items():
            if key in initial and control.chosen == initial[key].chosen:
                continue
            set_by_a_case = any(is_within(key, x) or is_within(x, key) for x in case_keys)
            if not set_by_a_case and key in panel.controls(moved):
                moved = panel.with_option(moved, control, control.chosen)
        return panel, moved

    def _with_other_shares(self, scenario: Scenario, grammar: str) -> Scenario:
        """If `grammar` is all that the founders have, list the others, to take up what it loses."""
        start, grammars = (
            scenario.to_dict().get("start", {}),
            self._candidates.grammars_with_sliders(),
        )
        if not grammars or list(start.get("shares") or [start.get("grammar", grammars[0])]) != [
            grammar
        ]:
            return scenario
        shares = {name: float(name == grammar) for name in grammars}
        return scenario.set({"start.grammar": None, "start.shares": shares})
