"""Plots the distribution of a measure over the replicates, beside the exact distribution."""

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
from iterlearn.plots.words import measure_label
from iterlearn.results.data import ResultData, reader_of

_MOST_GENERATIONS = 121
_MEAN_COLOUR = style.PALETTE[5]


class Histograms(NamedTuple):
    """A histogram of one measure for each of some `generations`, all with the same bin `edges`.

    `simulated` holds the share of replicates in each bin, and `exact` the probability from theory,
    if there is any. Both are shaped (generations, bins).
    """

    generations: Array
    edges: Array
    simulated: Array
    exact: Array | None


def mean_misleads(result: ResultData) -> bool:
    """Return whether few replicates end near the mean of the main measure.

    A share with mean m has a variance of at most m(1 − m), reached when every replicate is at 0 or
    1. An even spread has a third of that, and the threshold here is a quarter. With one seat a
    share is always 0 or 1, so its mean says everything.
    """
    point = result.info["points"][0]
    measure = reader_of(result).choose_measure(None)
    name = reader_of(result).measure_names[measure]
    is_binary = point["seats"] == 1 and name.family != "rate"
    if result.swept or is_binary or not name.is_chance or point["replicates"] < 10:
        return False
    mean, sd = result.summary.loc[result.summary["measure"] == measure, ["mean", "sd"]].iloc[-1]
    return bool(sd > 0.1 and sd**2 > mean * (1 - mean) / 4)


def _histograms(result: ResultData, measure: str) -> Histograms:
    """Count the replicates' values of a measure into bins, in evenly spaced generations.

    If the run stored the measure's exact distribution, its generations and bins are used.
    """
    reader = reader_of(result)
    last = result.info["points"][0]["generations"]
    values = result.replicates[measure].to_numpy().reshape(-1, last + 1)
    exact_rows = pd.DataFrame()
    if reader.has_table("laws"):
        distributions = reader.table("laws")
        exact_rows = distributions[distributions["measure"] == measure]
    if len(exact_rows):
        generations = exact_rows["generation"].unique()
        exact = exact_rows["chance"].to_numpy().reshape(len(generations), -1)
        bins = exact.shape[1]
        edges = np.append(exact_rows["low"].to_numpy()[:bins], exact_rows["high"].iloc[-1])
    elif np.isnan(values).all():
        raise InputError(f"no replicate has a value of {measure!r}. Choose another measure.")
    else:
        generations = np.unique(np.linspace(0, last, _MOST_GENERATIONS).round().astype(int))
        exact = None
        shown_values = values[:, generations]
        edges = edges_for(shown_values[~np.isnan(shown_values)])
    samples = (column[~np.isnan(column)] for column in values[:, generations].T)
    counts = np.array([np.bincount(bin_of(x, edges), minlength=len(edges) - 1) for x in samples])
    shares = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    return Histograms(generations, edges, shares, exact)


def distribution(
    result: ResultData,
    measure: str | None = None,
    ax: Axes | None = None,
    *,
    caption: bool = True,
    legend: bool = True,
) -> Figure:
    """Plot a measure's distribution over the replicates in each generation, beside exact theory.

    Args:
        result: What `run` or `load` returned. For a sweep, one point of it.
        measure: The measure to draw. By default, the main one.
        ax: Where to draw the replicates alone. By default, a new figure with every panel.
        caption: Whether to write a caption under the plot.
        legend: Whether to show a legend.
    """
    if result.swept:
        raise InputError("this is a sweep. Choose a point first, with result.at({...}).")
    measure = reader_of(result).choose_measure(measure)
    histograms = _histograms(result, measure)
    rows = result.summary[result.summary["measure"] == measure]
    heat_maps = {
        f"{result.info['points'][0]['replicates']:,} replicates": (histograms.simulated, "mean")
    }
    if histograms.exact is not None and ax is None:
        heat_maps["exact theory"] = histograms.exact, "finite"
    row = [ax] if ax else _make_panels(len(heat_maps))
    darkest = max(chances[1:].max() for chances, _ in heat_maps.values())
    for panel, (name, (chances, column)) in zip(row, heat_maps.items(), strict=False):
        figure, _ = style.axes(panel)
        mesh = _draw_heat_map(panel, histograms, chances, darkest)
        panel.plot(rows["generation"], rows[column], color=_MEAN_COLOUR, linewidth=1.6)
        panel.set_title(name, fontsize="medium")
        style.by_generation(panel)
        change_note = style.mark_changes(panel, result.info["points"][0].get("changes", []))
    style.label_y(row[0], measure_label(result, measure))
    figure.colorbar(mesh, ax=row[-1], label="share of replicates", aspect=30)
    if ax is None:
        _draw_last_generation(row[-1], histograms)
        style.heading(figure, result.title)
    style.caption(
        row[0], f"The line is the mean. Darker bins hold more replicates.{change_note}", len(row)
    )
    return style.finished(row, caption, legend)


def _make_panels(heat_maps: int) -> list[Axes]:
    """Make a row of wide panels for the heat maps, and a narrow one for the last generation."""
    figure = style.figure(3.6 + 2.7 * heat_maps, 4.2)
    return list(figure.subplots(1, heat_maps + 1, sharey=True, width_ratios=[2] * heat_maps + [1]))


def _draw_heat_map(ax: Axes, histograms: Histograms, chances: Array, darkest: float) -> QuadMesh:
    """Draw `chances`, shaped (generations, bins), with the value `darkest` at the scale's top."""
    t = histograms.generations
    x_edges = np.concatenate([[t[0] - 0.5], (t[1:] + t[:-1]) / 2, [t[-1] + 0.5]])
    # On a linear scale, rare values would vanish beside the crowded bins at 0 and 1.
    scale = PowerNorm(0.5, 0, darkest)
    return ax.pcolormesh(
        x_edges, histograms.edges, chances.T, norm=scale, cmap="Blues", rasterized=True
    )


def _draw_last_generation(ax: Axes, histograms: Histograms) -> None:
    """Draw the last generation's histogram sideways, with the exact one as an outline."""
    style.axes(ax)
    edges, blue = histograms.edges, style.PALETTE[0]
    ax.stairs(
        histograms.simulated[-1], edges, orientation="horizontal", fill=True, color=blue, alpha=0.6
    )
    if histograms.exact is not None:
        ax.stairs(histograms.exact[-1], edges, orientation="horizontal", color=style.INK)
        line = Line2D([], [], color=style.INK, linewidth=1)
        ax.legend([line], ["exact"], frameon=False, fontsize="small", loc="center right")
    ax.set_title(f"generation {histograms.generations[-1]:,}", fontsize="medium")
    ax.set_xlabel("share of replicates")
