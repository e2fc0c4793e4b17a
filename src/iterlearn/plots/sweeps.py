"""Plots the last generation of a sweep, as a line for one key or a phase diagram for two."""

import math

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.figure import Figure
from matplotlib.image import AxesImage

from iterlearn.base.errors import InputError
from iterlearn.plots import bands, style
from iterlearn.plots.bands import Band
from iterlearn.plots.words import axis_label, key_label, swept_label
from iterlearn.results.data import ResultData, reader_of


def sweep(
    result: ResultData,
    measure: str | None = None,
    ax: Axes | None = None,
    band: Band = "mean",
    *,
    caption: bool = True,
    legend: bool = True,
) -> Figure:
    """Plot the last generation against the first two swept keys.

    Any other swept key is held at its first value.

    Args:
        result: What `run` or `load` returned.
        measure: The measure to draw. By default, the one that differs most between points.
        ax: Where to draw. By default, a new figure.
        band: What the bars cover: "mean" for a 95% confidence interval of the mean, "sd",
            "middle" for the middle 80% of the replicates, or "none".
        caption: Whether to write a caption under the plot.
        legend: Whether to show a legend.
    """
    if not result.swept:
        raise InputError("this result is no sweep. Use plots.trajectories.")
    figure, ax = style.axes(ax, 7.2, 4.8)
    measure = reader_of(result).choose_measure(measure)
    keys = result.swept
    rows = result.summary[result.summary["measure"] == measure].groupby(keys, sort=False).tail(1)
    held_fixed = {key: rows[key].iloc[0] for key in keys[2:]}
    for key, value in held_fixed.items():
        rows = rows[rows[key] == value]
    label = style.literal(axis_label(reader_of(result).measure_names[measure]), 64)
    note = "Means over replicates in the last generation."
    if len(keys) == 1:
        _draw_one_key(ax, result, rows, band)
        ax.set_ylabel(label)
        note += f" Bars cover {bands.MEANING[band]}." if band != "none" else ""
    else:
        figure.colorbar(_draw_phase_diagram(ax, result, rows), ax=ax, label=label)
    key_labels = {key: style.literal(key_label(key, result.info["scenario"]), 60) for key in keys}
    ax.set_xlabel(key_labels[keys[0]])
    if len(keys) > 1:
        ax.set_ylabel(key_labels[keys[1]])
    style.title(ax, result.title)
    for key, value in held_fixed.items():
        value_text = style.literal(swept_label(key, value, result.info["scenario"]))
        note += f" {key_labels[key].capitalize()} is {value_text}."
    style.caption(ax, note)
    return style.finished([ax], caption, legend)


def _draw_one_key(ax: Axes, result: ResultData, rows: pd.DataFrame, band: Band) -> None:
    """Plot the mean, its error bars and the theory against the one swept key.

    `rows` holds the summary's last row of one measure for each point.
    """
    key = result.swept[0]
    numeric = rows[key].dtype.kind in "if" and np.isfinite(rows[key]).all()
    rows = rows.sort_values(key) if numeric else rows
    x = rows[key].to_numpy() if numeric else np.arange(len(rows))
    mean = rows["mean"].to_numpy()
    low, high = bands.interval(result, rows, band)
    exact, limit = bands.theories(result, rows)
    ax.vlines(x, low, high, color=style.PALETTE[0], linewidth=1.2)
    joined = numeric and not np.isfinite(exact).all()  # otherwise theory joins the points
    entries = {"simulation": ax.plot(x, mean, "o-" if joined else "o", color=style.PALETTE[0])[0]}
    limit_style = style.DOTTED if np.isfinite(exact).any() else style.DASHED
    for label, values, marker, line_style in (
        (bands.EXACT, exact, "x", style.DASHED),
        (bands.LIMIT, limit, "+", limit_style),
    ):
        if np.isfinite(values).any():
            (line,) = ax.plot(x, values, marker=marker, color=style.INK, label=label, **line_style)
            entries[label] = line
            if not numeric:
                line.set_linestyle("none")
    style.legend(ax, list(entries.values()), list(entries))
    if not numeric:
        _label_ticks(ax.xaxis, result, key, list(rows[key]))
    elif x[0] > 0 and x[-1] / x[0] >= 20 and len(x) > 2 and np.median(x) < x[-1] / 4:
        # The values span a wide range, and crowd at its low end.
        ax.set_xscale("log")


def _draw_phase_diagram(ax: Axes, result: ResultData, rows: pd.DataFrame) -> AxesImage:
    """Draw the means in `rows` as a grid of colours over two swept keys, and return the image."""
    x_key, y_key = result.swept[:2]

    def ordered(key: str) -> list[object]:
        """Return a key's distinct values, sorted if they are numbers and otherwise as swept."""
        values = list(rows[key].unique())
        return sorted(values) if rows[key].dtype.kind in "if" else values

    grid = rows.pivot(index=y_key, columns=x_key, values="mean").reindex(
        index=ordered(y_key), columns=ordered(x_key)
    )
    image = ax.imshow(
        grid.to_numpy(), origin="lower", aspect="auto", cmap=style.SCALE, interpolation="nearest"
    )
    _label_ticks(ax.xaxis, result, x_key, list(grid.columns))
    _label_ticks(ax.yaxis, result, y_key, list(grid.index))
    return image


def _label_ticks(axis: Axis, result: ResultData, key: str, values: list[object]) -> None:
    """Label the positions 0, 1, 2, … of an axis with swept `values`, using 12 ticks at most."""
    positions = range(0, len(values), math.ceil(len(values) / 12))
    scenario = result.info["scenario"]
    labels = [style.literal(swept_label(key, values[i], scenario), 24) for i in positions]
    if isinstance(axis, XAxis) and isinstance(values[0], str):
        axis.set_ticks(positions, labels, fontsize="small", rotation=30, ha="right")
    else:
        axis.set_ticks(positions, labels, fontsize="small")
