"""Plots the last generation of a sweep, as lines or as a heat map."""

import math
from numbers import Real

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from matplotlib.ticker import MaxNLocator

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.plots import bands, lines, style
from iterlearn.plots.bands import Band
from iterlearn.plots.colours import measure_colour, setting_colours
from iterlearn.plots.lines import Drawn, Series
from iterlearn.plots.priors import prior_to_mark
from iterlearn.plots.swept import (
    has_few_values,
    is_numeric,
    key_for_colour,
    keys_note,
    measures_to_show,
    values_of,
)
from iterlearn.plots.words import listed, measure_label
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.labels import key_label, setting_label, swept_label

_MOST_LINES = 12
_MOST_TICKS = 12


def sweep(
    result: ResultData,
    measure: str | None = None,
    ax: Axes | None = None,
    band: Band | None = None,
    *,
    caption: bool = True,
    legend: bool = True,
    x: str | None = None,
    hue: str | None = None,
    contour: float | None = None,
) -> Figure:
    """Plot the last generation of a sweep against one or two of its keys.

    Two keys are drawn as lines if one of them has few values, and otherwise as a heat map. Any
    further key is held at its first value.

    Args:
        result: What `run` or `load` returned.
        measure: The measure to draw. By default, the one that differs most between points.
        ax: Where to draw. By default, a new figure.
        band: What the bars cover: "mean" for a 95% confidence interval of the mean, "sd",
            "middle" for the middle 80% of the replicates, "range" for all of them, or "none". By
            default it is "mean", or "range" with fewer than ten replicates.
        caption: Whether to write a caption under the plot.
        legend: Whether to show a legend.
        x: The swept key to put on the horizontal axis, such as "teaching.items".
        hue: The swept key that gets a line for each of its values.
        contour: A level of the measure, such as 0.5. The plot is then a heat map, with a line
            where the measure crosses that level.
    """
    if not result.swept:
        raise InputError("this result is no sweep. Use plots.trajectories.")
    x, second, as_lines = _choose_keys(result, x, hue, contour)
    measures = measures_to_show(result, measure, as_lines and not ax)
    scenario = result.info["scenario"]
    rows = reader_of(result).last_rows().drop_duplicates([*result.swept, "measure"])
    rows = rows[rows["measure"].isin(measures)]
    held = {key: rows[key].iloc[0] for key in result.swept if key not in (x, second)}
    for key, value in held.items():
        rows = rows[rows[key] == value]
    if len(measures) == 1:
        panels = [style.axes(ax, 7.2, 4.8)[1]]
        style.title(panels[0], result.title)
    else:
        figure = style.figure(1.6 + 2.6 * len(measures), 4.2)
        panels = [style.axes(each)[1] for each in figure.subplots(1, len(measures), sharey=True)]
        style.heading(figure, result.title)
    if second and not as_lines:
        note = _draw_heat_map(panels[0], result, rows, x, second, contour)
    else:
        note = _draw_panels(panels, result, rows, x, second, band or bands.usual(result, rows))
    for panel in panels:
        panel.set_xlabel(style.literal(key_label(x, scenario), 60))
    if held:
        settings = (setting_label(key, value, scenario) for key, value in held.items())
        note += f" Held fixed: {style.literal('; '.join(settings), 120)}."
    style.caption(panels[0], note + keys_note(result), len(panels))
    return style.finished(panels, caption, legend)


def _choose_keys(
    result: ResultData, x: str | None, hue: str | None, contour: float | None
) -> tuple[str, str | None, bool]:
    """Check the arguments of `sweep`, and fill in those that were left out.

    Return the key of the horizontal axis, the second key if there is one, and whether to draw lines
    and not a heat map.
    """
    for argument, key in (("x", x), ("hue", hue)):
        if key is not None and key not in result.swept:
            choices = listed([repr(each) for each in result.swept], "or")
            raise InputError(f"should be a swept key, {choices}, not {key!r}.", argument)
    if hue is not None and (hue == x or len(result.swept) == 1):
        raise InputError("needs a second swept key, besides the one that is on the x axis.", "hue")
    others = [key for key in result.swept if key not in (x, hue)]
    if contour is not None:
        keys = [x, *others][:2] if x else others[:2]
        _check_contour(result, keys, hue, contour)
        return keys[0], keys[1], False
    if hue or len(result.swept) == 1:
        return x or others[0], hue, True
    second = others[0] if x else key_for_colour(result, others[:2])
    if has_few_values(result, second):
        return x or next(key for key in others if key != second), second, True
    return (x, second, False) if x else (others[0], others[1], False)


def _check_contour(result: ResultData, keys: list[str], hue: str | None, contour: object) -> None:
    """Raise `InputError` unless a boundary at the level `contour` can be drawn over the `keys`."""
    if hue is not None:
        raise InputError("is drawn on a heat map, and `hue` asks for lines. Give one.", "contour")
    if isinstance(contour, bool) or not isinstance(contour, Real) or not math.isfinite(contour):
        raise InputError(
            f"should be a level of the measure, as 0.5 is, not {contour!r}.", "contour"
        )
    if len(keys) < 2:
        raise InputError("needs a sweep of two keys. Sweep another, or leave it out.", "contour")
    for key in keys:
        if not is_numeric(result, key) or len(values_of(result, key)) < 2:
            problem = f"needs two or more numbers on each axis, which {key} does not have."
            raise InputError(f"{problem} Draw lines with `hue` instead.", "contour")


def _draw_panels(
    panels: list[Axes], result: ResultData, rows: pd.DataFrame, x: str, hue: str | None, band: Band
) -> str:
    """Plot each measure in `rows` against the key `x` in a panel of its own, and return a caption.

    `rows` holds the summary's last row of each measure for each point.
    """
    drawn = []
    by_measure = rows.groupby("measure", sort=False)
    for ax, (measure, own_rows) in zip(panels, by_measure, strict=False):
        group = _series(result, own_rows, x, hue, band)
        drawn.append(_draw_lines(ax, group, is_numeric(result, x)))
        style.label_y(ax, measure_label(result, measure))
        _mark_x_axis(ax, result, x)
        if not is_numeric(result, x) and reader_of(result).measure_names[measure].is_chance:
            ax.update_datalim([(0, 0)])  # separate points are compared by their heights
            ax.autoscale(axis="y")
    title = key_label(hue, result.info["scenario"]) if hue and hue != "case" else None
    lines.legend_of_names(panels[-1], lines.entries_of(drawn), title)
    note = bands.note(result, "Points", [band], "Bars", _when(result))
    if hue and len(group) < (count := rows[hue].nunique()):
        note += f" {len(group)} of {count} lines are shown."
    return note + (lines.coinciding_note(drawn[0].coinciding) if len(drawn) == 1 else "")


def _when(result: ResultData) -> str:
    """Return the phrase of a caption that names the generation which a sweep's plot shows."""
    lengths = {point["generations"] for point in result.info["points"]}
    return f" in generation {lengths.pop():,}" if len(lengths) == 1 else " in the last generation"


def _draw_lines(ax: Axes, group: list[Series], joined: bool) -> Drawn:
    """Draw each series as points with bars and theory, which may be `joined` by lines."""
    clusters = lines.coinciding(group)
    # Where lines coincide, each marker is smaller than the one beneath it.
    sizes = {i: min(6 + 6 * n, 24) for cluster in clusters for n, i in enumerate(cluster[::-1])}
    means = []
    for index, series in enumerate(group):
        ax.vlines(series.x, series.low, series.high, color=series.colour, linewidth=1.2)
        line = lines.draw_mean(ax, series)
        line.set(marker=lines.MARKERS[index], markersize=sizes.get(index, 7))
        if not joined:
            line.set_linestyle("none")
        means.append(line)
    return lines.finish_lines(ax, group, means, clusters, joined)


def _series(
    result: ResultData, rows: pd.DataFrame, x: str, hue: str | None, band: Band
) -> list[Series]:
    """Split the `rows` into a series for each value of `hue`, or for evenly spaced ones of many.

    If the values of `x` are not numbers, they are placed at 0, 1, 2, …, with the series side by
    side around each.
    """
    place_of = {value: place for place, value in enumerate(values_of(result, x))}
    places = np.array([place_of[value] for value in rows[x]])
    rows, places = rows.iloc[places.argsort()], np.sort(places)
    columns = np.array(
        [rows["mean"], *bands.interval(result, rows, band), *bands.theories(result, rows)]
    )
    if hue is None:
        colour = measure_colour(result, rows["measure"].iloc[0])
        selections = [("simulation", colour, np.full(len(rows), True))]
    else:
        colours = setting_colours(result, hue)
        values = [value for value in values_of(result, hue) if (rows[hue] == value).any()]
        selections = [
            (swept_label(hue, value, result.info["scenario"]), colours[value], rows[hue] == value)
            for value in values[:: math.ceil(len(values) / _MOST_LINES)]
        ]
    prior = prior_to_mark(result, rows)
    group = []
    for index, (name, colour, is_own) in enumerate(selections):
        shift = 0.6 * ((index + 0.5) / len(selections) - 0.5)
        positions = rows[x].to_numpy() if is_numeric(result, x) else places + shift
        mean, low, high, exact, limit = columns[:, is_own]
        group.append(Series(name, colour, positions[is_own], mean, low, high, exact, limit, prior))
    return group


def _mark_x_axis(ax: Axes, result: ResultData, key: str) -> None:
    """Choose the scale and the ticks of the horizontal axis, to suit the values of a swept key."""
    if not is_numeric(result, key):
        count = len(values_of(result, key))
        _label_ticks(ax.xaxis, result, key)
        ax.set_xlim(-0.5, count - 0.5)
        return
    x = np.array(values_of(result, key))
    if x[0] > 0 and x[-1] / x[0] >= 20 and len(x) > 2 and np.median(x) < x[-1] / 4:
        # The values span a wide range, and crowd at its low end.
        ax.set_xscale("log")
        if len(x) <= 8:
            ax.set_xticks(x, [f"{value:,}" if value >= 1000 else f"{value:g}" for value in x])
            ax.minorticks_off()
    elif x.dtype.kind == "i":
        ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))


def _draw_heat_map(
    ax: Axes, result: ResultData, rows: pd.DataFrame, x: str, y: str, contour: float | None
) -> str:
    """Draw the means in `rows` as a grid of colours over two swept keys, and return a caption."""

    def grid(values: Array) -> Array:
        """Arrange a value for each row by its keys, in an array shaped (y values, x values)."""
        table = rows.assign(value=values).pivot(index=y, columns=x, values="value")
        return np.asarray(table.reindex(index=values_of(result, y), columns=values_of(result, x)))

    means = grid(rows["mean"].to_numpy())
    image = ax.imshow(means, style.SCALE, origin="lower", aspect="auto", interpolation="nearest")
    label = style.literal(measure_label(result, rows["measure"].iloc[0]), 64)
    style.figure_of(ax).colorbar(image, ax=ax, label=label)
    _label_ticks(ax.xaxis, result, x)
    _label_ticks(ax.yaxis, result, y)
    ax.set_ylabel(style.literal(key_label(y, result.info["scenario"]), 60))
    note = bands.note(result, "Colours", ["none"], when=_when(result))
    if contour is None:
        return note
    exact, limit = (grid(values) for values in bands.theories(result, rows))
    grids = {"simulation": means, bands.EXACT: exact, bands.LIMIT: limit}
    return note + _draw_boundaries(ax, grids, contour)


def _draw_boundaries(ax: Axes, grids: dict[str, Array], level: float) -> str:
    """Draw where the simulation and each theory cross a `level`, and return a caption's sentence.

    Each of the `grids` is shaped (y values, x values), and is NaN where it is not known.
    """
    looks = {
        "simulation": style.LineStyle(linestyle="-", linewidth=3, dash_capstyle="butt"),
        bands.EXACT: style.DASHED,
        bands.LIMIT: style.DOTTED,
    }
    entries = {}
    for name, values in grids.items():
        if not ((values < level).any() and (values > level).any()):
            continue
        contours = ax.contour(np.ma.masked_invalid(values), [level])
        contours.remove()  # its paths are drawn as lines, which can look like theory elsewhere
        colour = "white" if name == "simulation" else style.INK
        # The outline shows the line against every colour of the map.
        edge = style.INK if name == "simulation" else "white"
        outline = [withStroke(linewidth=looks[name]["linewidth"] + 1.4, foreground=edge)]
        for path in contours.allsegs[0]:
            if len(path):
                entries[name] = Line2D(
                    *path.T, color=colour, label=name, path_effects=outline, **looks[name]
                )
                ax.add_line(entries[name])
    if entries:
        ax.legend(entries.values(), entries, title=f"boundary at {level:g}", fontsize="small")
    if "simulation" not in entries:
        return f" The means do not cross {level:g}."
    return f" The boundary is where they cross {level:g}, interpolated between the cells' centres."


def _label_ticks(axis: Axis, result: ResultData, key: str) -> None:
    """Label the positions 0, 1, 2, … of an axis with a swept key's values, or with some of many."""
    values = values_of(result, key)
    positions = range(0, len(values), math.ceil(len(values) / _MOST_TICKS))
    scenario = result.info["scenario"]
    labels = [style.literal(swept_label(key, values[i], scenario), 28) for i in positions]
    is_crowded = len(labels) * max(map(len, labels)) > 60
    if isinstance(axis, XAxis) and is_crowded:
        axis.set_ticks(positions, labels, fontsize="small", rotation=30, ha="right")
    else:
        axis.set_ticks(positions, labels, fontsize="small")
