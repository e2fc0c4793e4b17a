"""One position of all the explorer's controls, and the moves that lead to it."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeAlias

from iterlearn.base.errors import InputError, brief
from iterlearn.explorer.controls import Control, ControlPanel
from iterlearn.results.format import Info
from iterlearn.scenario.data import Scenario
from iterlearn.scenario.setting import key_path, value_at

Move: TypeAlias = tuple[str, str]  # a control's key, and the text of one of its options


@dataclass(frozen=True)
class Setting:
    """The scenario that the controls give, after some moves from where they opened.

    The order of the moves matters, because one move can rescale, add or remove other controls.
    """

    opening_panel: ControlPanel
    panel: ControlPanel  # This differs from `opening_panel` once the user has chosen a case.
    scenario: Scenario
    moves: tuple[Move, ...] = ()

    @classmethod
    def opening(cls, panel: ControlPanel) -> "Setting":
        """Return the setting at which a panel opens."""
        return cls(panel, panel, panel.initial_scenario)

    @cached_property
    def controls(self) -> dict[str, Control]:
        """The controls by key, starting with the list of cases if there is one."""
        case = self.panel.case_control
        return ({case.key: case} if case else {}) | self.panel.controls(self.scenario)

    def moved(self, control: Control, option: str) -> "Setting":
        """Return the setting with one control at this option, and forget any needless moves."""
        return self._with_option(control, option)._with_fewer_moves()

    def replayed(self, moves: Iterable[Move]) -> "Setting":
        """Return the setting after these moves, each of which must be on offer when it is made."""
        setting = self
        for key, option in moves:
            control = setting.controls.get(key)
            if control is None:
                raise InputError(f"there is no control {brief(key, 60)}.")
            if option not in control.options:
                raise InputError(f"{key} does not offer {brief(option, 60)}.")
            setting = setting._with_option(control, option)
        return setting

    def reset(self) -> "Setting":
        """Return the setting at which the present case opens."""
        case = self.panel.case_control
        moves = ((case.key, case.chosen),) if case else ()
        return replace(self, scenario=self.panel.initial_scenario, moves=moves)

    @cached_property
    def about(self) -> Info:
        """The "name", "title" and "changes" by which the page describes this setting."""
        name, case = self.scenario.name, self.panel.case_control
        return {
            "name": f"{name}, {case.chosen}" if case else name,
            "title": self.panel.initial_scenario.to_dict().get("title") or name,
            "changes": [f"{control.label} {control.chosen}" for control in self._changed],
        }

    def titled_scenario(self) -> Scenario:
        """Return the scenario to run and to save, whose title lists the user's changes."""
        if not self.about["changes"]:
            return self.scenario
        # The title or the description may state an outcome that the changes undo.
        title = f"{self.about['title']} (but with {', '.join(self.about['changes'])})"
        return self.scenario.set({"title": title, "description": None})

    @cached_property
    def _changed(self) -> list[Control]:
        """The controls that differ from where the present case opens.

        A control that appeared later counts only if the scenario now gives its key a new value.
        """
        data, initial = self.scenario.to_dict(), self.reset().controls
        initial_data = self.panel.initial_scenario.to_dict()
        return [
            control
            for key, control in self.controls.items()
            if (
                control.chosen != initial[key].chosen
                if key in initial
                else value_at(data, key_path(key))
                not in (None, value_at(initial_data, key_path(key)))
            )
        ]

    def _with_option(self, control: Control, option: str) -> "Setting":
        if control.key == "case":
            panel, scenario = self.panel.at_case(option, self.scenario)
        else:
            panel, scenario = self.panel, self.panel.with_option(self.scenario, control, option)
        return Setting(self.opening_panel, panel, scenario, (*self.moves, (control.key, option)))

    def _with_fewer_moves(self) -> "Setting":
        """Return this setting by way of fewer moves, if those leave every control where it is.

        It tries the last move of each changed control, and then the last move of a drag.
        """
        case_moves = self.reset().moves
        # A control that is hidden at present keeps its move, since its key may still be set.
        unchanged = self.controls.keys() - {control.key for control in self._changed}
        last_moves = [move for move in dict(self.moves).items() if move[0] not in unchanged]
        *earlier, last = self.moves
        while earlier and earlier[-1][0] == last[0]:
            earlier.pop()
        for moves in ((*case_moves, *last_moves), (*earlier, last)):
            if moves == self.moves:
                break
            with suppress(InputError):
                shorter = Setting.opening(self.opening_panel).replayed(moves)
                if shorter._chosen_options() == self._chosen_options():
                    return shorter
        return self

    def _chosen_options(self) -> dict[str, str]:
        return {key: control.chosen for key, control in self.controls.items()}
