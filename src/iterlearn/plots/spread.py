"""How the replicates are spread in each generation, beside the exact law."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import QuadMesh
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.base.histogram import bin_of, edges_for
from iterlearn.plots import style
from iterlearn.plots.words import axis_label
from iterlearn.results.data import ResultData, reader_of

_MOST_GENERATIONS = 121
_MEAN = style.PALETTE[5]


class Spread(NamedTuple):
    """`simulated` and `exact` are chances by generation and bin."""

    generations: Array
    edges: Array
    simulated: Array
    exact: Array | None


def mean_misleads(result: ResultData) -> bool:
    """Whether the replicates of the main measure part ways, so that few are near their mean.

    A share m has at most the variance m(1 − m), when every replicate is at 0 or 1. An even spread
    has a third of that. One seat's share is a coin, of which the mean says everything.
    """
    point, measure = result.info["points"][0], reader_of(result).choose_measure(None)
    name = reader_of(result).measure_names[measure]
    coin = point["seats"] == 1 and name.family != "rate"
    if result.swept or coin or not name.is_chance or point["replicates"] < 10:
        return False
    mean, sd = result.summary.loc[result.summary["measure"] == measure, ["mean", "sd"]].iloc[-1]
    return bool(sd > 0.1 and sd**2 > mean * (1 - mean) / 4)


def spread_of(result: ResultData, measure: str) -> Spread:
    last = result.info["points"][0]["generations"]
    values = result.replicates[measure].to_numpy().reshape(-1, last + 1)
    law = (
        reader_of(result).table("laws")[reader_of(result).table("laws")["measure"] == measure]
        if reader_of(result).has_table("laws")
        else pd.DataFrame()
    )
    generations, exact = (
        np.unique(np.linspace(0, last, _MOST_GENERATIONS).round().astype(int)),
        None,
    )
    if len(law):
        generations = law["generation"].unique()
        exact = law["chance"].to_numpy().reshape(len(generations), -1)
        edges = np.append(law["low"].to_numpy()[: exact.shape[1]], law["high"].iloc[-1])
    elif np.isnan(values).all():
        raise InputError(f"no replicate has a value of {measure!r}. Choose another measure.")
    else:
        edges = edges_for(values[:, generations][~np.isnan(values[:, generations])])
    known = (column[~np.isnan(column)] for column in values[:, generations].T)
    counts = np.array([np.bincount(bin_of(x, edges), minlength=len(edges) - 1) for x in known])
    return Spread(generations, edges, counts / np.maximum(counts.sum(1, keepdims=True), 1), exact)


def distribution(
    result: ResultData,
    measure: str | None = None,
    ax: Axes | None = None,
    *,
    caption: bool = True,
    legend: bool = True,
) -> Figure:
    """How a measure is spread over the replicates in each generation, beside its exact law.

    Args:
        result: What `run` or `load` returned. For a sweep, one point of it.
        measure: The one to draw. By default, the main one.
        ax: Where to draw the replicates alone. By default, a new figure with every panel.
        caption: Whether to explain it underneath.
        legend: Whether to name its colours and lines.
    """
    if result.swept:
        raise InputError("this is a sweep. Choose a point first, with result.at({...}).")
    measure = reader_of(result).choose_measure(measure)
    spread, rows = spread_of(result, measure), result.summary[result.summary["measure"] == measure]
    maps = {f"{result.info['points'][0]['replicates']:,} replicates": (spread.simulated, "mean")}
    if spread.exact is not None and ax is None:
        maps["exact law"] = spread.exact, "finite"
    row = [ax] if ax else _panels(len(maps))
    top = max(chances[1:].max() for chances, _ in maps.values())
    for panel, (name, (chances, column)) in zip(row, maps.items(), strict=False):
        whole, _ = style.axes(panel)
        mesh = _draw(panel, spread, chances, top)
        panel.plot(rows["generation"], rows[column], color=_MEAN, linewidth=1.6)
        panel.set_title(name, fontsize="medium")
        style.by_generation(panel)
        marked = style.mark_changes(panel, result.info["points"][0].get("changes", []))
    style.label_y(row[0], axis_label(reader_of(result).measure_names[measure]))
    whole.colorbar(mesh, ax=row[-1], label="share of replicates", aspect=30)
    if ax is None:
        _draw_last(row[-1], spread)
        style.heading(whole, result.title)
    style.caption(row[0], f"The line is the mean. Darker bins hold more replicates.{marked}")
    return style.finished(row, caption, legend)


def _panels(maps: int) -> list[Axes]:
    whole = style.figure(3.6 + 2.7 * maps, 4.2)
    return list(whole.subplots(1, maps + 1, sharey=True, width_ratios=[2] * maps + [1]))


def _draw(ax: Axes, spread: Spread, chances: Array, top: float) -> QuadMesh:
    t = spread.generations
    across = np.concatenate([[t[0] - 0.5], (t[1:] + t[:-1]) / 2, [t[-1] + 0.5]])
    scale = PowerNorm(0.5, 0, top)  # or thin paths would vanish beside the ends
    return ax.pcolormesh(across, spread.edges, chances.T, norm=scale, cmap="Blues", rasterized=True)


def _draw_last(ax: Axes, spread: Spread) -> None:
    style.axes(ax)
    edges, blue = spread.edges, style.PALETTE[0]
    ax.stairs(
        spread.simulated[-1], edges, orientation="horizontal", fill=True, color=blue, alpha=0.6
    )
    if spread.exact is not None:
        ax.stairs(spread.exact[-1], edges, orientation="horizontal", color=style.INK)
        line = Line2D([], [], color=style.INK, linewidth=1)
        ax.legend([line], ["exact"], frameon=False, fontsize="small", loc="center right")
    ax.set_title(f"generation {spread.generations[-1]:,}", fontsize="medium")
    ax.set_xlabel("share")
