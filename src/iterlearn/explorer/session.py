"""One tab of the explorer: its controls, its scenario, and the work that is under way for it."""

import json
import re
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import TypeAlias

from bokeh.core.properties import String
from bokeh.document import Document
from bokeh.model import DataModel
from bokeh.models import Button, CategoricalSlider, Column, CustomJS, Div, Select

from iterlearn import runs
from iterlearn.base.errors import InputError
from iterlearn.explorer.controls import Control, Desk
from iterlearn.explorer.worker import Reserve, Worker
from iterlearn.results.format import Info
from iterlearn.scenario.data import Scenario, portable
from iterlearn.scenario.setting import key_path, value_at

_WIDTH = 270
_FIRST_EXAMPLE = "portuguese"
Widget: TypeAlias = CategoricalSlider | Select


class Feed(DataModel):  # type: ignore[misc]
    """Carries each report to `explorer.js`, as JSON."""

    text = String()


class Row:
    """A control on the page, with room for a message. `move` is told the words that were chosen."""

    def __init__(self, control: Control, move: Callable[[str], None]) -> None:
        self.control, self._move = control, move
        # Bokeh reads a title with TeX's delimiters as HTML.
        title = re.sub(r"[$\\]", "\\g<0>\u200b", control.label)
        self.widget: Widget = (
            CategoricalSlider(categories=list(control.options), value=control.chosen)
            if control.slides
            else Select(options=list(control.options), value=control.chosen)
        )
        self.widget.update(title=title, name=control.key, width=_WIDTH, margin=(3, 10))
        self.widget.on_change("value", self._changed)
        self.message = Div(render_as_text=True, disable_math=True, visible=False, width=_WIDTH)
        self.message.update(styles={"color": "#a33c00"}, html_attributes={"role": "alert"})
        self.widget.html_attributes = {"data-key": control.key}

    def looks_like(self, control: Control) -> bool:
        """Bokeh cannot change the notches of a slider, so other ones need a new row."""
        own = self.control
        return (own.label, own.slides, *own.options) == (
            control.label,
            control.slides,
            *control.options,
        )

    def show(self, control: Control) -> None:
        self.control = control
        listed = "categories" if control.slides else "options"
        self.widget.update(**{listed: list(control.options)}, value=control.chosen)

    def say(self, problem: str) -> None:
        self.message.update(text=problem, visible=bool(problem))

    def _changed(self, attr: str, old: object, new: object) -> None:
        # A browser can rewrite any property of a widget, so only our own copy is trusted.
        if not isinstance(new, str) or new not in self.control.options:
            self.show(self.control)
            self.say("That value is not offered, and was refused.")
        elif new != self.control.chosen:
            self._move(new)


class Session:
    """`wanted` is what the controls say. The page keeps the last scenario that was possible."""

    def __init__(self, document: Document, desk: Desk | None, reserve: Reserve) -> None:
        self._document, self._reserve = document, reserve
        self._worker: Worker | None = None
        self._rows: dict[str, Row] = {}
        self._feed, self._serial = Feed(), 0
        self._panel = Column(name="controls", tags=[self._feed])  # only a root's parts are sent
        self._feed.js_on_change("text", CustomJS(code="receive(cb_obj.text)", module=False))
        self._blamed: tuple[str, str] = ("", "")  # the key that was moved, and what came of it
        self._examples = None if desk else Row(_examples(_FIRST_EXAMPLE), self._open_example)
        self._reset = Button(label="Back to the start", margin=(10, 10))
        self._reset.on_click(lambda: self._open(self._desk, start=True))
        self._open(desk or Desk(Scenario.read(_FIRST_EXAMPLE), {}), start=False)
        document.add_root(self._panel)
        document.on_event("document_ready", lambda event: self._start(""))
        document.on_session_destroyed(lambda session_context: self.end())

    def end(self) -> None:
        """Cancels the work under way."""
        if self._worker:
            self._worker.end()
        self._worker = None

    def _open_example(self, name: str) -> None:
        assert self._examples is not None
        self._examples.control = _examples(name)
        self._open(Desk(Scenario.read(name), {}), start=True)

    def _open(self, desk: Desk, start: bool) -> None:
        self._desk, self._wanted = desk, desk.opened
        self._opening = desk.controls(desk.opened)
        self._arrange(self._opening, "")
        if start:
            self._start("")

    def _move(self, key: str, option: str) -> None:
        try:
            self._wanted = self._desk.moved(self._wanted, self._rows[key].control, option)
            controls = self._desk.controls(self._wanted)
        except InputError as error:
            self._rows[key].show(self._rows[key].control)
            self._rows[key].say(error.problem)
            return
        self._arrange(controls, key)
        self._start(key)

    def _arrange(self, controls: Mapping[str, Control], moved: str) -> None:
        """Keeps the rows that it can, and the notches of a slider that is still being dragged."""
        rows = {}
        for key, control in controls.items():
            row = self._rows.get(key)
            if row and key == moved and control.slides:
                row.control = replace(row.control, chosen=row.widget.value)
            elif row and row.looks_like(control):
                row.show(control)
            else:
                row = Row(control, partial(self._move, key))
            rows[key] = row
        self._rows, first = rows, [self._examples] if self._examples else []
        parts = [part for row in (*first, *rows.values()) for part in (row.widget, row.message)]
        self._panel.children = [*parts, self._reset]

    def _start(self, moved: str) -> None:
        self.end()
        self._worker = worker = self._reserve.take()
        scenario, opened, changes = self._wanted, self._desk.opened.to_dict(), self._changes()
        title = opened.get("title") or scenario.name
        if changes:  # a title or a description may state an outcome that the changes undo
            whole = f"{title} (but with {', '.join(changes)})"
            scenario = scenario.set({"title": whole, "description": None})
        about = {"name": scenario.name, "title": title, "changes": changes}

        def deliver(report: Info) -> None:
            if self._worker is worker:
                take = partial(self._take, worker, report, about, scenario, moved)
                self._document.add_next_tick_callback(take)

        worker.begin(scenario, self._reserve.plugins, deliver)
        self._send({"busy": True})

    def _changes(self) -> list[str]:
        """The controls that differ from the start. One that came up at its default does not."""
        data, found = self._wanted.to_dict(), []
        for key, row in self._rows.items():
            was, now = self._opening.get(key), row.control
            if now.chosen != was.chosen if was else value_at(data, key_path(key)) is not None:
                found.append(f"{now.label} {now.chosen}")
        return found

    def _take(
        self, worker: Worker, report: Info, about: Info, scenario: Scenario, moved: str
    ) -> None:
        if self._worker is not worker:
            return
        if "problem" in report:
            if report["problem"] != self._blamed[1] or self._blamed[0] not in self._rows:
                self._blamed = (moved, report["problem"])
        elif "charts" in report and about:
            self._blamed = ("", "")
            report |= {"about": about | {"toml": portable(scenario, self._desk.inputs).to_toml()}}
            about.clear()  # it is sent once
        for key, row in self._rows.items():
            row.say(self._blamed[1] if key == self._blamed[0] else "")
        self._send(report)
        if "charts" not in report:
            self._reserve.restock()

    def _send(self, report: Info) -> None:
        self._serial += 1
        self._feed.text = json.dumps(report | {"serial": self._serial})


def _examples(chosen: str) -> Control:
    return Control("example", "example", {name: name for name in runs.names()}, chosen, False)
