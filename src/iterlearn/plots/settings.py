"""Plots a measure over the generations for each setting of a sweep, or for each case."""

import math
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from iterlearn.plots import bands, lines, style
from iterlearn.plots.bands import Band
from iterlearn.plots.colours import distinct_colours, setting_colours
from iterlearn.plots.lines import Series
from iterlearn.plots.priors import prior_to_mark
from iterlearn.plots.swept import key_for_colour, keys_note, measures_to_show
from iterlearn.plots.words import measure_label
from iterlearn.results.data import ResultData
from iterlearn.results.labels import key_label, setting_label, swept_label

_MOST_PANELS = 9
_MOST_LINES = 12  # in one panel, unless they are cases
_MOST_BANDS = 6  # in one panel, unless the user asks for bands

T = TypeVar("T")


def draw_settings(
    result: ResultData, measure: str | None, ax: Axes | None, band: Band | None
) -> list[Axes]:
    """Draw a measure over the generations for each point of a sweep, and return the panels.

    One swept key, or the cases, get the colours. Each setting of the other keys gets a panel. A
    given `ax` gets a line for each point instead, or the cases at the first setting. Of many lines
    or panels, evenly spaced ones are drawn.
    """
    line_keys = result.swept if ax and "case" not in result.swept else [key_for_colour(result)]
    panel_keys = [key for key in result.swept if key not in line_keys]
    has_room = not ax and len(_by_setting(result, result.summary, panel_keys)) <= 3
    measures = measures_to_show(result, measure, has_room)
    rows = result.summary[result.summary["measure"].isin(measures)]
    settings = _by_setting(result, rows, panel_keys)
    shown = _evenly_spaced(settings, 1 if ax else _MOST_PANELS)
    cells = [(each, setting, own) for each in measures for setting, own in shown]
    colours = _line_colours(result, rows, line_keys)
    band = band or (bands.usual(result, rows) if len(colours) <= _MOST_BANDS else "none")
    has_one_panel = len(cells) == 1
    lengths = _growing_lessons(result) if has_one_panel and not (ax or measure) else None
    columns = 2 if len(shown) == 4 else min(len(shown), 3)
    panels = [ax] if ax else _make_panels(len(cells), columns, lengths is not None)

    drawn, change_note = [], ""
    for index, (panel_measure, setting, setting_rows) in enumerate(cells):
        _, panel = style.axes(panels[index])
        own_rows = setting_rows[setting_rows["measure"] == panel_measure]
        group = _series(result, own_rows, line_keys, colours, band)
        drawn.append(lines.draw_over_time(panel, group, rows["mean"].max() - rows["mean"].min()))
        change_note = _mark_changes(panel, result, own_rows, line_keys, colours) or change_note
        style.by_generation(panel)
        if index % columns == 0:
            style.label_y(panel, measure_label(result, panel_measure))
        if has_one_panel:
            style.title(panel, f"{result.title} ({setting})" if setting else result.title)
        elif panel_measure == measures[0]:
            panel.set_title(style.wrapped(setting, 36), fontsize="medium")
    if not has_one_panel:
        style.heading(style.figure_of(panels[0]), result.title)
    if lengths is not None:
        _draw_lesson_lengths(panels, _series(result, lengths, line_keys, colours, "none"))
    labels = (key_label(key, result.info["scenario"]) for key in line_keys if key != "case")
    lines.legend_of_names(panels[columns - 1], lines.entries_of(drawn), "\n".join(labels) or None)

    note = bands.note(result, "Solid lines", [band])
    if has_one_panel:
        note += lines.coinciding_note(drawn[0].coinciding)
    elif any(each.coinciding for each in drawn):
        note += " Markers show lines that coincide."
    if len(colours) < (count := rows.groupby(line_keys).ngroups):
        note += f" {len(colours)} of {count} lines are shown."
    if len(shown) < len(settings):
        note += f" {len(shown)} of {len(settings)} settings are shown."
    last_row = panels[(len(panels) - 1) // columns * columns :]
    style.caption(last_row[0], note + change_note + keys_note(result), len(last_row))
    return panels


def _by_setting(
    result: ResultData, rows: pd.DataFrame, keys: list[str]
) -> list[tuple[str, pd.DataFrame]]:
    """Split summary `rows` by their values of the `keys`, and label each part with those."""
    if not keys:
        return [("", rows)]
    parts = []
    for values, own_rows in rows.groupby(keys, sort=False):
        pairs = zip(keys, values, strict=True)
        labels = (setting_label(key, value, result.info["scenario"]) for key, value in pairs)
        parts.append(("; ".join(labels), own_rows))
    return parts


def _evenly_spaced(values: Sequence[T], most: int) -> list[T]:
    """Return all the `values` or, if there are more than `most`, that many evenly spaced ones."""
    indices = np.linspace(0, len(values) - 1, min(len(values), most)).round().astype(int)
    return [values[index] for index in indices]


def _line_colours(
    result: ResultData, rows: pd.DataFrame, keys: list[str]
) -> dict[tuple[object, ...], str]:
    """Choose the lines to draw, and return the colour of each by its values of the `keys`."""
    every_line = list(rows[keys].drop_duplicates().itertuples(index=False, name=None))
    shown = every_line if keys == ["case"] else _evenly_spaced(every_line, _MOST_LINES)
    if len(keys) > 1:
        return dict(zip(shown, distinct_colours(len(shown)), strict=True))
    by_value = setting_colours(result, keys[0])
    return {values: by_value[values[0]] for values in shown}


def _series(
    result: ResultData,
    rows: pd.DataFrame,
    keys: list[str],
    colours: dict[tuple[object, ...], str],
    band: Band,
) -> list[Series]:
    """Split one measure's summary `rows` into a series for each line that has a colour."""
    columns = np.array(
        [rows["mean"], *bands.interval(result, rows, band), *bands.theories(result, rows)]
    )
    prior = prior_to_mark(result, rows)
    group = []
    for values, colour in colours.items():
        is_own = np.all([rows[key] == value for key, value in zip(keys, values, strict=True)], 0)
        if not is_own.any():
            continue
        name = ", ".join(
            swept_label(key, value, result.info["scenario"])
            for key, value in zip(keys, values, strict=True)
        )
        mean, low, high, exact, limit = columns[:, is_own]
        generations = rows["generation"].to_numpy()[is_own]
        group.append(Series(name, colour, generations, mean, low, high, exact, limit, prior))
    return group


def _mark_changes(
    ax: Axes,
    result: ResultData,
    rows: pd.DataFrame,
    keys: list[str],
    colours: dict[tuple[object, ...], str],
) -> str:
    """Mark the generations of changes, in each line's colour if the lines differ in them.

    Return a sentence for the caption, or "" if there are no changes.
    """
    changes = {
        colours[values]: bands.point_values(result, own_rows[:1], "changes")[0] or []
        for values, own_rows in rows.groupby(keys, sort=False)
        if values in colours
    }
    if len({tuple(generations) for generations in changes.values()}) == 1:
        return style.mark_changes(ax, next(iter(changes.values())))
    notes = [style.mark_changes(ax, generations, colour) for colour, generations in changes.items()]
    return max(notes, default="")


def _growing_lessons(result: ResultData) -> pd.DataFrame | None:
    """Return the summary's rows of lesson lengths, if those vary in time and between settings."""
    rows = result.summary.query("measure == 'items' and generation > 0")
    in_time = rows.groupby(result.swept)["mean"].nunique()
    between_settings = rows.groupby("generation")["mean"].nunique()
    is_scheduled = (rows["sd"].fillna(0) == 0).all()  # and not a matter of who happened to learn
    return rows if is_scheduled and (in_time > 1).any() and (between_settings > 1).any() else None


def _draw_lesson_lengths(panels: list[Axes], group: list[Series]) -> None:
    """Draw each setting's lesson lengths in the lower of two panels."""
    upper, lower = panels
    style.axes(lower)
    for series in group:
        lower.plot(series.x, series.mean, color=series.colour, linewidth=2.2)
    lower.set_ylim(bottom=0)
    style.label_y(lower, "items in a lesson")
    style.by_generation(lower)
    upper.set_xlabel("")


def _make_panels(count: int, columns: int, with_lesson_lengths: bool) -> list[Axes]:
    """Make a grid of `count` panels that share their y axis, or one above a panel for lessons."""
    if with_lesson_lengths:
        return style.stacked(2, 7.2, 6.2)
    rows = math.ceil(count / columns)
    figure = (
        style.figure(7.2)
        if count == 1
        else style.figure(max(2 + 3 * columns, 7.2), 1.8 + 2.6 * rows)
    )
    panels = list(figure.subplots(rows, columns, sharey=True, squeeze=False).flat)
    for unused in panels[count:]:
        unused.remove()
    return panels[:count]
