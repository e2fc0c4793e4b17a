"""The last generation of a sweep: a line for one key, a phase diagram for two."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from iterlearn.base.errors import InputError
from iterlearn.plots import bands, style
from iterlearn.plots.bands import Band
from iterlearn.plots.words import axis_label, key_label, value_label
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
    """The last generation against the first two swept keys. Others keep their first value.

    Args:
        result: What `run` or `load` returned.
        measure: The one to draw. By default, the one that differs most between the points.
        ax: Where to draw. By default, a new figure.
        band: What the bars cover: "mean" for a 95% confidence interval of the mean, "sd",
            "middle" for the middle 80% of the replicates, or "none".
        caption: Whether to explain it underneath.
        legend: Whether to name its colours and lines.
    """
    if not result.swept:
        raise InputError("this result is no sweep. Use plots.trajectories.")
    whole, ax = style.axes(ax, 7.2, 4.8)
    measure, keys = reader_of(result).choose_measure(measure), result.swept
    rows = result.summary[result.summary["measure"] == measure].groupby(keys, sort=False).tail(1)
    held = {key: rows[key].iloc[0] for key in keys[2:]}
    for key, value in held.items():
        rows = rows[rows[key] == value]
    label = style.literal(axis_label(reader_of(result).measure_names[measure]), 64)
    note = "Means over replicates in the last generation."
    if len(keys) == 1:
        _line(ax, result, rows, band)
        ax.set_ylabel(label)
        note += f" Bars cover {bands.MEANING[band]}." if band != "none" else ""
    else:
        whole.colorbar(_phases(ax, rows, keys[0], keys[1]), ax=ax, label=label)
    words = {key: style.literal(key_label(key, result.info["scenario"]), 60) for key in keys}
    ax.set_xlabel(words[keys[0]])
    if len(keys) > 1:
        ax.set_ylabel(words[keys[1]])
    style.title(ax, result.title)
    note += "".join(
        f" {words[k].capitalize()} is {style.literal(value_label(v))}." for k, v in held.items()
    )
    style.caption(ax, note)
    return style.finished([ax], caption, legend)


def _line(ax: Axes, result: ResultData, rows: pd.DataFrame, band: Band) -> None:
    key = result.swept[0]
    numeric = rows[key].dtype.kind in "if" and np.isfinite(rows[key]).all()
    rows = rows.sort_values(key) if numeric else rows
    x, mean = rows[key].to_numpy() if numeric else np.arange(len(rows)), rows["mean"].to_numpy()
    (low, high), (exact, limit) = bands.interval(result, rows, band), bands.theories(result, rows)
    ax.vlines(x, low, high, color=style.PALETTE[0], linewidth=1.2)
    joined = numeric and not np.isfinite(exact).all()  # otherwise theory joins the points
    entries = {"simulation": ax.plot(x, mean, "o-" if joined else "o", color=style.PALETTE[0])[0]}
    beside = style.DOTTED if np.isfinite(exact).any() else style.DASHED
    for label, values, marker, look in (
        (bands.EXACT, exact, "x", style.DASHED),
        (bands.LIMIT, limit, "+", beside),
    ):
        if np.isfinite(values).any():
            (line,) = ax.plot(x, values, marker=marker, color=style.INK, label=label, **look)
            entries[label] = line
            if not numeric:
                line.set_linestyle("none")
    style.legend(ax, list(entries.values()), list(entries))
    if not numeric:
        _ticks(ax.xaxis, list(rows[key]))
    elif x[0] > 0 and x[-1] / x[0] >= 20 and len(x) > 2 and np.median(x) < x[-1] / 4:
        ax.set_xscale("log")


def _phases(ax: Axes, rows: pd.DataFrame, across: str, up: str) -> Any:
    def ordered(key: str) -> list[Any]:
        values = list(rows[key].unique())
        return sorted(values) if rows[key].dtype.kind in "if" else values

    grid = rows.pivot(index=up, columns=across, values="mean").reindex(
        index=ordered(up), columns=ordered(across)
    )
    image = ax.imshow(
        grid.to_numpy(), origin="lower", aspect="auto", cmap=style.SCALE, interpolation="nearest"
    )
    _ticks(ax.xaxis, list(grid.columns))
    _ticks(ax.yaxis, list(grid.index))
    return image


def _ticks(axis: Any, values: list[Any]) -> None:
    places = range(0, len(values), -(-len(values) // 12))
    slant = (
        {"rotation": 30, "ha": "right"}
        if axis.axis_name == "x" and isinstance(values[0], str)
        else {}
    )
    axis.set_ticks(
        places,
        [style.literal(value_label(values[i]), 24) for i in places],
        fontsize="small",
        **slant,
    )
