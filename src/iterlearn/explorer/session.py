"""Connects the controls in one browser tab of the explorer to the worker that simulates them."""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeAlias

from bokeh.core.properties import String
from bokeh.document import Document
from bokeh.model import DataModel
from bokeh.models import Button, CategoricalSlider, Column, CustomJS, Div, Select

from iterlearn import runs
from iterlearn.base.errors import InputError
from iterlearn.explorer.controls import Control, ControlPanel
from iterlearn.explorer.worker import Worker, WorkerPool, example_plugin
from iterlearn.results.format import Info
from iterlearn.scenario.data import Scenario, portable
from iterlearn.scenario.setting import key_path, value_at

_WIDTH = 270
_FIRST_EXAMPLE = "portuguese"
Widget: TypeAlias = CategoricalSlider | Select


class UpdateChannel(DataModel):  # type: ignore[misc]  # mypy does not read Bokeh's types.
    """A Bokeh model whose `text` carries each update to `explorer.js`, as JSON."""

    text = String()


class ControlRow:
    """The Bokeh widget for one control, with a place for an error message beneath it.

    When the user picks another option, `on_choice` is called with that option's text.
    """

    def __init__(self, control: Control, on_choice: Callable[[str], None]) -> None:
        self.control = control
        self._on_choice = on_choice
        # Bokeh reads a title with TeX's delimiters as HTML, so a zero-width space breaks them up.
        title = re.sub(r"[$\\]", "\\g<0>\u200b", control.label)
        self.widget: Widget = (
            CategoricalSlider(categories=list(control.options), value=control.chosen)
            if control.is_slider
            else Select(options=list(control.options), value=control.chosen)
        )
        self.widget.update(title=title, name=control.key, width=_WIDTH, margin=(3, 10))
        self.widget.on_change("value", self._on_widget_change)
        self.message = Div(render_as_text=True, disable_math=True, visible=False, width=_WIDTH)
        self.message.update(styles={"color": "#a33c00"}, html_attributes={"role": "alert"})
        self.widget.html_attributes = {"data-key": control.key}

    def can_show(self, control: Control) -> bool:
        """Return whether `control` has the same label and options, so that it can reuse this row.

        Bokeh cannot change the values of a slider, so different values need a new row.
        """
        return (
            control.label == self.control.label
            and control.is_slider == self.control.is_slider
            and list(control.options) == list(self.control.options)
        )

    def show(self, control: Control) -> None:
        """Set the widget to this control's options and to the one that is chosen."""
        self.control = control
        options_property = "categories" if control.is_slider else "options"
        self.widget.update(**{options_property: list(control.options)}, value=control.chosen)

    def show_problem(self, problem: str) -> None:
        """Show an error message beneath the widget, or hide it if `problem` is empty."""
        self.message.update(text=problem, visible=bool(problem))

    def _on_widget_change(self, attr: str, old: object, new: object) -> None:
        """Pass on the user's choice, or put the widget back if that value was never offered."""
        # A browser can rewrite any property of a widget, so only the server's options are trusted.
        if not isinstance(new, str) or new not in self.control.options:
            self.show(self.control)
            self.show_problem("That value is not offered, and was refused.")
        elif new != self.control.chosen:
            self._on_choice(new)


@dataclass
class _Simulation:
    """One setting of the controls, and the worker that is simulating it."""

    worker: Worker
    scenario: Scenario
    moved_key: str  # the key of the control whose move led to this setting, or ""
    about: Info  # the name, title and changes by which the page describes this setting
    about_sent: bool = False


class Session:
    """One browser tab. Each move of a control cancels the current simulation and starts another.

    The controls may describe an impossible scenario. The page then shows the error beside the
    control that caused it, and keeps the last charts. With no `panel`, it offers the examples.
    """

    def __init__(self, document: Document, panel: ControlPanel | None, workers: WorkerPool) -> None:
        self._document = document
        self._workers = workers
        self._simulation: _Simulation | None = None
        self._rows: dict[str, ControlRow] = {}
        self._case_row: ControlRow | None = None
        self._problem = ""
        self._problem_key = ""  # the key of the control beneath which the problem is shown
        self._updates_sent = 0
        self._channel = UpdateChannel()
        self._channel.js_on_change("text", CustomJS(code="receive(cb_obj.text)", module=False))
        # Bokeh sends the browser only the models that a root refers to, hence the tag.
        self._column = Column(name="controls", tags=[self._channel])
        self._example_row = ControlRow(_example_control(_FIRST_EXAMPLE), self._open_example)
        self._offers_examples = panel is None
        self._reset_button = Button(label="Back to the start", margin=(10, 10))
        self._reset_button.on_click(self._reset)
        self._open(panel or ControlPanel(Scenario.read(_FIRST_EXAMPLE), {}))
        document.add_root(self._column)
        document.on_event("document_ready", lambda event: self._simulate())
        document.on_session_destroyed(lambda session_context: self.cancel_work())

    def cancel_work(self) -> None:
        """Kill this tab's worker, if it has one, and ignore any updates still to come from it."""
        if self._simulation:
            self._simulation.worker.kill()
        self._simulation = None

    def _open(self, panel: ControlPanel) -> None:
        """Show the controls of a panel at their initial values, without starting a simulation."""
        self._panel = panel
        self._scenario = panel.initial_scenario
        self._initial_controls = panel.controls(self._scenario)
        control = panel.case_control
        if control and self._case_row:
            self._case_row.show(control)  # a new widget would lose the keyboard's focus
            self._case_row.show_problem("")
        else:
            self._case_row = ControlRow(control, self._open_case) if control else None
        self._lay_out(self._initial_controls)

    def _reset(self) -> None:
        """Put every control back to its initial value, and simulate that scenario."""
        self._open(self._panel)
        self._simulate()

    def _open_example(self, name: str) -> None:
        """Switch to the bundled example of this name, and simulate it."""
        self._example_row.control = _example_control(name)
        self._open(ControlPanel(Scenario.read(name), {}))
        self._simulate()

    def _open_case(self, name: str) -> None:
        """Switch to the case of this name, keeping the user's other moves, and simulate it."""
        try:
            panel, scenario = self._panel.at_case(name, self._scenario)
        except InputError as error:
            if row := self._case_row:
                row.show(row.control)
                row.show_problem(str(error))
            return
        self._open(panel)
        self._scenario = scenario
        self._lay_out(panel.controls(scenario))
        self._simulate()

    def _on_choice(self, key: str, option: str) -> None:
        """Simulate the scenario with the control `key` at this option, or else undo the choice."""
        row = self._rows[key]
        try:
            self._scenario = self._panel.with_option(self._scenario, row.control, option)
            controls = self._panel.controls(self._scenario)
        except InputError as error:
            row.show(row.control)
            row.show_problem(error.problem)
            return
        self._lay_out(controls, key)
        self._simulate(key)

    def _lay_out(self, controls: Mapping[str, Control], moved_key: str = "") -> None:
        """Put a row on the page for each control, reusing the existing rows where possible."""
        rows = {}
        for key, control in controls.items():
            row = self._rows.get(key)
            if row and key == moved_key and control.is_slider:
                # The user may still be dragging this slider, so it keeps its values.
                row.control = replace(row.control, chosen=row.widget.value)
            elif row and row.can_show(control):
                row.show(control)
            else:
                row = ControlRow(control, partial(self._on_choice, key))
            rows[key] = row
        self._rows = rows
        example_row = self._example_row if self._offers_examples else None
        shown_rows = [row for row in (example_row, self._case_row, *rows.values()) if row]
        widgets = [widget for row in shown_rows for widget in (row.widget, row.message)]
        self._column.children = [*widgets, self._reset_button]

    def _simulate(self, moved_key: str = "") -> None:
        """Cancel any work under way, and start a worker on the scenario that the controls give."""
        self.cancel_work()
        scenario, changes = self._scenario, self._describe_changes()
        title = self._panel.initial_scenario.to_dict().get("title") or scenario.name
        if changes:
            # The title or the description may state an outcome that the changes undo.
            full_title = f"{title} (but with {', '.join(changes)})"
            scenario = scenario.set({"title": full_title, "description": None})
        case = self._panel.case_control
        name = f"{scenario.name}, {case.chosen}" if case else scenario.name
        about = {"name": name, "title": title, "changes": changes}
        worker = self._workers.take()
        self._simulation = simulation = _Simulation(worker, scenario, moved_key, about)

        def schedule_update(update: Info) -> None:
            # This runs on the worker's relay thread, which may not change a Bokeh document itself.
            if self._simulation is simulation:
                self._document.add_next_tick_callback(partial(self._on_update, simulation, update))

        worker.run(scenario, self._workers.plugins, schedule_update)
        self._send({"busy": True})

    def _describe_changes(self) -> list[str]:
        """Return the label and value of each control that differs from the initial scenario.

        A control that appeared later counts only if the scenario sets its key.
        """
        data = self._scenario.to_dict()
        changes = []
        for key, row in self._rows.items():
            if initial := self._initial_controls.get(key):
                changed = row.control.chosen != initial.chosen
            else:
                changed = value_at(data, key_path(key)) is not None
            if changed:
                changes.append(f"{row.control.label} {row.control.chosen}")
        return changes

    def _on_update(self, simulation: _Simulation, update: Info) -> None:
        """Pass a worker's update to the page, and show or clear the error beside the controls."""
        if self._simulation is not simulation:
            return
        if "problem" in update:
            # While the same problem lasts, it stays beneath the control that first caused it.
            if update["problem"] != self._problem or self._problem_key not in self._rows:
                self._problem_key, self._problem = simulation.moved_key, update["problem"]
        elif "charts" in update and not simulation.about_sent:
            # The first charts show that the setting is possible, so the page may take its title.
            self._problem_key = self._problem = ""
            toml = self._saved_text(simulation.scenario)
            update |= {"about": simulation.about | {"toml": toml}}
            simulation.about_sent = True
        for key, row in self._rows.items():
            row.show_problem(self._problem if key == self._problem_key else "")
        self._send(update)
        if "charts" not in update:  # Starting a process any sooner would delay the first charts.
            self._workers.refill()

    def _saved_text(self, scenario: Scenario) -> str:
        """Return a scenario as TOML. If it needs plug-ins, a comment says how to run it."""
        text = portable(scenario, self._panel.inputs).to_toml()
        plugins = [path for path in (*self._workers.plugins, example_plugin(scenario)) if path]
        if not plugins:
            return text
        flags = (f"--plugin {shlex.quote(path.resolve().as_posix())}" for path in plugins)
        # A path may hold characters that a comment may not.
        in_comment = "".join(char if char.isprintable() else "?" for char in " ".join(flags))
        return f"{text}\n# To run this: iterlearn run scenario.toml {in_comment}\n"

    def _send(self, update: Info) -> None:
        """Send an update to `receive` in `explorer.js`."""
        # Bokeh sends only changes, so the serial number makes two equal updates differ.
        self._updates_sent += 1
        self._channel.text = json.dumps(update | {"serial": self._updates_sent})


def _example_control(chosen: str) -> Control:
    """Return the drop-down list of the bundled examples, with this one chosen."""
    options: dict[str, object] = {name: name for name in runs.names()}
    return Control("example", "example", options, chosen, is_slider=False)
