"""The last generation of a sweep: a line for one key, a phase diagram for two."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from iterlearn.base.errors import InputError
from iterlearn.plots import style
from iterlearn.plots.series import THEORY, axis_label, value_label
from iterlearn.results.data import ResultData


def sweep(result: ResultData, measure: str | None = None, ax: Axes | None = None) -> Figure:
    """The last generation against the first two swept keys. Others keep their first value.

    Args:
        result: What `run` or `load` returned.
        measure: The one to draw. By default, the one that differs most between the points.
        ax: Where to draw. By default, a new figure.
    """
    if not result.swept:
        raise InputError("this result is no sweep. Use plots.trajectories.")
    whole, ax = style.axes(ax, 7.2, 4.8)
    measure, keys = result._measure(measure), result.swept
    rows = result.summary[result.summary["measure"] == measure].groupby(keys, sort=False).tail(1)
    held = {key: rows[key].iloc[0] for key in keys[2:]}
    for key, value in held.items():
        rows = rows[rows[key] == value]
    label = style.literal(axis_label(measure))
    note = "Means over replicates in the last generation."
    if len(keys) == 1:
        theories = sorted({THEORY[p["theory"]] for p in result.info["points"] if p["theory"]})
        _line(ax, rows, keys[0], " or ".join(theories))
        ax.set_ylabel(label)
        note += " Bars are one standard deviation."
    else:
        whole.colorbar(_phases(ax, rows, keys[0], keys[1]), ax=ax, label=label)
    ax.set_xlabel(style.literal(keys[0]))
    style.title(ax, result.title)
    note += "".join(
        f" {style.literal(k)} is {style.literal(value_label(v))}." for k, v in held.items()
    )
    style.caption(ax, note, 34 if pd.api.types.is_numeric_dtype(rows[keys[0]]) else 84)
    return whole


def _line(ax: Axes, rows: pd.DataFrame, key: str, theory: str) -> None:
    numeric = rows[key].dtype.kind in "if" and np.isfinite(rows[key]).all()
    rows = rows.sort_values(key) if numeric else rows
    x = rows[key].to_numpy() if numeric else np.arange(len(rows))
    mean, sd = rows["mean"].to_numpy(), rows["sd"].fillna(0).to_numpy()
    chance = rows["measure"].iloc[0].startswith(("share", "rate", "survival", "within"))
    bars = np.minimum(sd, np.abs([mean, 1 - mean])) if chance else sd  # they stop at 0 and 1
    handles: list[Any] = [
        ax.errorbar(
            x,
            mean,
            bars,
            fmt="o-" if numeric else "o",
            color=style.PALETTE[0],
            elinewidth=0.8,
        )
    ]
    handles += ax.plot(
        x, rows["theory"], "x--" if numeric else "x", color=style.INK, linewidth=1, zorder=3
    )
    labels = ["simulation", theory] if theory else ["simulation"]
    style.legend(ax, handles[: len(labels)], labels)
    if not numeric:
        _ticks(ax.xaxis, list(rows[key]))
    elif x[0] > 0 and x[-1] / x[0] >= 50 and len(x) > 2 and np.median(x) < x[-1] / 4:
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
    ax.set_ylabel(style.literal(up))
    return image


def _ticks(axis: Any, values: list[Any]) -> None:
    places = range(0, len(values), -(-len(values) // 12))
    slant = (
        {"rotation": 30, "ha": "right"}
        if axis.axis_name == "x" and isinstance(values[0], str)
        else {}
    )
    axis.set_ticks(
        places, [style.literal(value_label(values[i]), 24) for i in places], fontsize=9, **slant
    )
