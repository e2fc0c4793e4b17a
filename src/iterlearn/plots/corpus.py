"""Plots corpus counts with the fitted model and the logistic curve."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from iterlearn.plots import style
from iterlearn.results.format import Info


def fitted(data: pd.DataFrame, curves: pd.DataFrame, info: Info, ax: Axes | None) -> Figure:
    """Plot a variant's share in a corpus by year, under the curves of the two fits.

    `data` has the columns `year`, `count` and `total`. `curves` has `year`, `model` and `logistic`,
    and may have a band from `low` to `high`. `info` describes the fit.
    """
    _, ax = style.axes(ax, 7.6, 4.6)
    data = data[data["total"] > 0]
    sizes = np.maximum(160 * data["total"] / data["total"].max(), 4)
    rates = data["count"] / data["total"]
    handles: list[Artist] = [
        ax.scatter(data["year"], rates, sizes, style.OTHER, alpha=0.6, linewidths=0)
    ]
    labels = ["counts"]
    for name, colour in zip(("model", "logistic"), style.PALETTE, strict=False):
        handles += ax.plot(curves["year"], curves[name], color=colour, linewidth=2)
        labels.append(f"{name}, AIC {info[name]['aic']:.1f}")
    note = f"A dot's area follows its number of tokens. The likelihood is {info['likelihood']}."
    if "low" in curves:
        band = curves["year"], curves["low"], curves["high"]
        ax.fill_between(*band, color=style.PALETTE[0], alpha=0.2, linewidth=0)
        note += " The model's line is the population's path given the counts, with a 95% band."
    style.legend(ax, handles, labels)
    ax.set(xlabel="year", ylabel=f"share of {style.literal(info['variant'])}", ylim=(-0.03, 1.03))
    style.title(ax, info["verdict"].partition(":")[0])
    style.caption(ax, note)
    return style.finished([ax])
