"""Plots the trajectories of a scenario's cases, in one colour for each case."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from iterlearn.plots import bands, style
from iterlearn.plots.bands import Band
from iterlearn.plots.words import axis_label, setting_label
from iterlearn.results.data import ResultData, reader_of
from iterlearn.scenario.data import Scenario

_MOST_PANELS = 9
_MOST_GENERATIONS = 5000  # in one line


def distinct_colours(count: int) -> list[str]:
    """Return a colour for each of `count` lines, from the palette if it has enough."""
    return list(style.PALETTE[:count]) if count <= len(style.PALETTE) else style.ramp(count, 0.9)


def case_colours(result: ResultData) -> dict[str, str]:
    """Return each case's colour by its name. A case that failed does not shift the others'."""
    names = Scenario(cases=result.info["scenario"]["cases"]).sweep["case"]
    return dict(zip(names, distinct_colours(len(names)), strict=True))


def legend_of_names(ax: Axes, entries: Sequence[tuple[str, Line2D]]) -> None:
    """Add a legend of (name, line) pairs, in which a long name is wrapped and not cut short."""
    style.legend(ax, [line for _, line in entries], [name for name, _ in entries])
    if box := ax.get_legend():
        for text, (name, _) in zip(box.get_texts(), entries, strict=True):
            text.set_text(style.wrapped(name, 24))


def draw_cases(result: ResultData, measure: str, ax: Axes | None, band: Band) -> list[Axes]:
    """Draw one measure over the generations with a line for each case, and return the panels.

    If the cases are crossed with a sweep, each of its points gets a panel. Of many points, evenly
    spaced ones are drawn, and on a given `ax` only the first.
    """
    rows = result.summary[result.summary["measure"] == measure]
    swept = [key for key in result.swept if key != "case"]
    settings = list(rows.groupby(swept, sort=False)) if swept else [((), rows)]
    count = min(len(settings), 1 if ax else _MOST_PANELS)
    shown = [settings[i] for i in np.linspace(0, len(settings) - 1, count).round().astype(int)]
    columns = 2 if count == 4 else min(count, 3)
    panels = [ax] if ax else _make_panels(count, columns)
    colours = case_colours(result)
    lines: dict[str, Line2D] = {}
    theories: dict[str, Line2D] = {}
    change_note = ""
    for panel, (values, panel_rows) in zip(panels, shown, strict=True):
        style.axes(panel)
        for name, case_rows in panel_rows.groupby("case", sort=False):
            lines[name] = _draw_mean(panel, result, case_rows, colours[name], band)
            theories |= _draw_theory(panel, result, case_rows, colours[name])
            changes = bands.point_values(result, case_rows, "changes")[0] or []
            change_note = style.mark_changes(panel, changes) or change_note
        style.by_generation(panel)
        setting = "; ".join(
            setting_label(key, value, result.info["scenario"])
            for key, value in zip(swept, values, strict=True)
        )
        if count > 1:
            panel.set_title(style.wrapped(setting, 32), fontsize="medium")
        else:
            style.title(panel, f"{result.title} ({setting})" if setting else result.title)
    if count > 1:
        style.heading(style.figure_of(panels[0]), result.title)
    for panel in panels[::columns]:
        style.label_y(panel, axis_label(reader_of(result).measure_names[measure]))
    legend_of_names(panels[columns - 1], [*lines.items(), *theories.items()])
    note = "Pale lines are means over replicates."
    note += f" Bands cover {bands.MEANING[band]}." if band != "none" else ""
    note += " Each case's theory is in its own colour." if theories else ""
    note += f" {count} of {len(settings)} settings are shown." if count < len(settings) else ""
    style.caption(panels[(count - 1) // columns * columns], note + change_note)
    return panels


def _make_panels(count: int, columns: int) -> list[Axes]:
    """Make a figure with a grid of `count` panels that share their y axis."""
    rows = math.ceil(count / columns)
    figure = style.figure(7.2) if count == 1 else style.figure(2 + 3 * columns, 1.4 + 2.6 * rows)
    panels = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
    for unused in panels[count:]:
        unused.remove()
    return panels[:count]


def _shown(rows: pd.DataFrame) -> slice:
    """Select evenly spaced generations, if a case has too many to draw."""
    return slice(None, None, max(len(rows) // _MOST_GENERATIONS, 1))


def _draw_mean(ax: Axes, result: ResultData, rows: pd.DataFrame, colour: str, band: Band) -> Line2D:
    """Draw one case's band and mean, which is pale so that theory shows on top of it."""
    shown = _shown(rows)
    generation, mean = rows["generation"].to_numpy()[shown], rows["mean"].to_numpy()[shown]
    low, high = bands.interval(result, rows, band)
    ax.fill_between(generation, low[shown], high[shown], color=colour, alpha=0.14, linewidth=0)
    return ax.plot(generation, mean, color=colour, linewidth=3, alpha=0.5, gid="mean")[0]


def _draw_theory(
    ax: Axes, result: ResultData, rows: pd.DataFrame, colour: str
) -> dict[str, Line2D]:
    """Draw one case's exact theory dashed and its limit dotted, and return the legend's lines."""
    shown, entries = _shown(rows), {}
    generation = rows["generation"].to_numpy()[shown]
    exact, limit = bands.theories(result, rows)
    for label, values, dashes in ((bands.EXACT, exact, "--"), (bands.LIMIT, limit, ":")):
        if np.isfinite(values).any():
            (line,) = ax.plot(
                generation, values[shown], dashes, color=colour, label=label, zorder=3
            )
            entries[label] = Line2D([], [], color=style.INK, linestyle=line.get_linestyle())
    return entries
