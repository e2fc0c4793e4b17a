"""Connects the controls in one browser tab of the explorer to the worker that simulates them."""

import json
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TypeAlias

from bokeh.core.properties import String
from bokeh.document import Document
from bokeh.model import DataModel
from bokeh.models import Button, CategoricalSlider, Column, CustomJS, Div, Select

from iterlearn import runs
from iterlearn.base.errors import InputError
from iterlearn.explorer import address
from iterlearn.explorer.controls import Control, ControlPanel
from iterlearn.explorer.setting import Setting
from iterlearn.explorer.worker import Worker, WorkerPool, example_plugin
from iterlearn.results.format import Info
from iterlearn.scenario.data import portable

_WIDTH = 270
_MARK = """
:host { border-left: 4px solid #0072b2; padding: 2px 0 4px 6px; }
:host::before { content: "Try changing this"; display: block; font-weight: bold; color: #0072b2; }
"""
Widget: TypeAlias = CategoricalSlider | Select


class UpdateChannel(DataModel):  # type: ignore[misc]  # mypy does not read Bokeh's types.
    """A Bokeh model whose `text` carries JSON to `explorer.js`, which answers in `request`."""

    text = String()
    request = String()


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
        self.widget.stylesheets = [_MARK] if control.is_marked else []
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
            and control.is_marked == self.control.is_marked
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


@dataclass(eq=False)
class _Simulation:
    """One setting of the controls, and how far its worker has got."""

    setting: Setting
    moved_key: str = ""  # the key of the control whose move led to this setting
    worker: Worker | None = None  # This is None until the work starts.
    progress: Info = field(default_factory=dict)  # the worker's updates so far, merged

    @property
    def has_ended(self) -> bool:
        return "finished" in self.progress or "problem" in self.progress


class Session:
    """One browser tab. Each move of a control cancels the current simulation and starts another.

    A pinned simulation is not cancelled, so that a pin always ends with its setting's whole result.
    The tab opens at the `query` of its address. With no `panel`, it offers the examples.
    """

    def __init__(
        self, document: Document, panel: ControlPanel | None, workers: WorkerPool, query: str
    ) -> None:
        self._document = document
        self._workers = workers
        self._address_problem = ""
        try:
            setting, pinned = address.read_query(query, panel)
        except InputError as error:
            setting, pinned = address.opening_setting(None, panel), {}
            self._address_problem = f"The address was ignored, because {error}"
        self._current = _Simulation(setting)
        self._pins = {number: _Simulation(pin) for number, pin in pinned.items()}
        self._rows: dict[str, ControlRow] = {}
        self._problem = ""
        self._problem_key = ""  # the key of the control beneath which the problem is shown
        self._updates_sent = 0
        self._channel = UpdateChannel(name="channel")
        self._channel.js_on_change("text", CustomJS(code="receive(cb_obj.text)", module=False))
        self._channel.on_change("request", self._on_request)
        # Bokeh sends the browser only the models that a root refers to, hence the tag.
        self._column = Column(name="controls", tags=[self._channel])
        self._example_row = ControlRow(_example_control(setting.scenario.name), self._open_example)
        self._offers_examples = panel is None
        self._reset_button = Button(label="Back to the start", margin=(10, 10))
        self._reset_button.on_click(lambda: self._change_to(self._current.setting.reset()))
        self._lay_out(setting.controls)
        document.add_root(self._column)
        document.on_event("document_ready", lambda event: self._change_to(self._current.setting))
        document.on_session_destroyed(lambda session_context: self.cancel_work())
        # Bokeh would reconnect to a new session beside the old charts, so the page reloads instead.
        document.config.update(reconnect_session=False, notify_connection_status=False)
        document.js_on_event("connection_lost", CustomJS(code="awaitServer()", module=False))

    def cancel_work(self) -> None:
        """Kill this tab's workers, and ignore any updates still to come from them."""
        self._replace(_Simulation(self._current.setting), {})

    def _replace(self, current: _Simulation, pins: dict[int, _Simulation]) -> None:
        """Keep these simulations, and kill the worker of any other."""
        before = [self._current, *self._pins.values()]
        self._current, self._pins = current, pins
        for simulation in before:
            if simulation.worker and not self._is_wanted(simulation):
                simulation.worker.kill()

    def _is_wanted(self, simulation: _Simulation) -> bool:
        return simulation is self._current or simulation in self._pins.values()

    def _open_example(self, name: str) -> None:
        """Switch to the bundled example of this name, and drop the pins of the last one."""
        self._example_row.control = _example_control(name)
        self._replace(self._current, {})
        self._change_to(address.opening_setting(name, None))

    def _on_choice(self, key: str, option: str) -> None:
        """Simulate the scenario with the control `key` at this option, or else undo the choice."""
        row = self._rows[key]
        try:
            setting = self._current.setting.moved(row.control, option)
        except InputError as error:
            row.show(row.control)
            row.show_problem(error.problem)
            return
        self._change_to(setting, key)

    def _on_request(self, attr: str, old: object, new: str) -> None:
        """Pin the current setting or remove a pin, as the page asks with "pin" or "remove 2"."""
        request = new.rpartition("#")[0]  # A serial number follows, as in `_send`.
        pins = {number: pin for number, pin in self._pins.items() if request != f"remove {number}"}
        if request == "pin" and (number := self._next_pin_number()):
            pins[number] = self._current
        self._replace(self._current, pins)
        self._start_waiting_pin()
        self._send(self._pins_update())

    def _next_pin_number(self) -> int | None:
        """Return the lowest free number, or None if there is none or this setting has a pin."""
        if any(pin.setting.moves == self._current.setting.moves for pin in self._pins.values()):
            return None
        return next((number for number in address.PIN_NUMBERS if number not in self._pins), None)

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
        shown_rows = [row for row in (example_row, *rows.values()) if row]
        widgets = [widget for row in shown_rows for widget in (row.widget, row.message)]
        self._column.children = [*widgets, self._reset_button]

    def _change_to(self, setting: Setting, moved_key: str = "") -> None:
        """Show a setting's controls, and simulate it in place of the current one."""
        self._replace(_Simulation(setting, moved_key), self._pins)
        self._lay_out(setting.controls, moved_key)
        self._start(self._current)
        about = setting.about | {"toml": self._saved_text(setting)}
        self._send({"about": about, "notice": self._address_problem} | self._pins_update())
        self._address_problem = ""

    def _start(self, simulation: _Simulation) -> None:
        """Start a worker on a simulation, without waiting for it."""

        def schedule_update(update: Info) -> None:
            # This runs on the worker's relay thread, which may not change a Bokeh document itself.
            if self._is_wanted(simulation):
                self._document.add_next_tick_callback(partial(self._on_update, simulation, update))

        simulation.worker = self._workers.take()
        scenario = simulation.setting.titled_scenario()
        simulation.worker.run(scenario, self._workers.plugins, schedule_update)

    def _start_waiting_pin(self) -> None:
        """Start one of the pins that came with the address, unless some pin is being simulated."""
        unfinished = [pin for pin in self._pins.values() if not pin.has_ended]
        if unfinished and not any(pin.worker for pin in unfinished):
            self._start(unfinished[0])

    def _on_update(self, simulation: _Simulation, update: Info) -> None:
        """Pass a worker's update to the page, for the current setting, for its pin or for both."""
        if not self._is_wanted(simulation):
            return
        simulation.progress |= {key: update[key] for key in update if key != "learners"}
        message = {}
        if simulation is self._current:
            self._show_problem(update.get("problem", ""))
            message = update | {"besideControl": self._problem_key in self._rows}
        if simulation in self._pins.values():
            message |= self._pins_update()
        self._send(message)
        self._start_waiting_pin()
        if "charts" not in update:  # Starting a process any sooner would delay the first charts.
            self._workers.refill()

    def _show_problem(self, problem: str) -> None:
        """Show a problem beneath the control that first caused it, or clear it if it is empty."""
        if problem != self._problem or self._problem_key not in self._rows:
            self._problem_key, self._problem = self._current.moved_key, problem
        for key, row in self._rows.items():
            row.show_problem(self._problem if key == self._problem_key else "")

    def _pins_update(self) -> Info:
        """Return the update that lists the pins, each with its charts so far."""
        pins = [
            {"number": number, **pin.setting.about, **pin.progress}
            for number, pin in sorted(self._pins.items())
        ]
        return {"pins": pins, "canPin": self._next_pin_number() is not None}

    def _saved_text(self, setting: Setting) -> str:
        """Return a setting as TOML. If it needs plug-ins, a comment says how to run it."""
        scenario = setting.titled_scenario()
        text = portable(scenario, setting.panel.inputs).to_toml()
        plugins = [path for path in (*self._workers.plugins, example_plugin(scenario)) if path]
        if not plugins:
            return text
        flags = (f"--plugin {shlex.quote(path.resolve().as_posix())}" for path in plugins)
        # A path may hold characters that a comment may not.
        in_comment = "".join(char if char.isprintable() else "?" for char in " ".join(flags))
        return f"{text}\n# To run this: iterlearn run scenario.toml {in_comment}\n"

    def _send(self, update: Info) -> None:
        """Send an update to `receive` in `explorer.js`, with the query for the tab's address."""
        pinned = {number: pin.setting for number, pin in self._pins.items()}
        query = address.write_query(self._current.setting, pinned)
        # Bokeh sends only changes, so the serial number makes two equal updates differ.
        self._updates_sent += 1
        self._channel.text = json.dumps(update | {"query": query, "serial": self._updates_sent})


def _example_control(chosen: str) -> Control:
    """Return the drop-down list of the bundled examples, with this one chosen."""
    options: dict[str, object] = {name: name for name in runs.names()}
    return Control("example", "example", options, chosen, is_slider=False)
