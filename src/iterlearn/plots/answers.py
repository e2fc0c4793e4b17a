"""People's answers in an experiment, beside those of each fitted model."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.results.format import Info

_MOST_MODELS = 6
_BINS = 11  # centred on the tenths


def answers(data: pd.DataFrame, simulated: Array, info: Info) -> Figure:
    """A row for each of the best models: how answers are spread, and how they follow the lesson."""
    ranked = np.argsort([model["aic"] for model in info["models"]], kind="stable")[:_MOST_MODELS]
    figure = style.figure(8.2, 1 + 2.5 * len(ranked))
    grid = figure.subplots(len(ranked), 2, sharex=True, sharey="col", squeeze=False)
    variant = style.literal(info["variant"])
    for rank, (left, right) in enumerate(grid):
        model, shade = info["models"][ranked[rank]], style.PALETTE[rank]
        _spread(style.axes(left)[1], data["said"].to_numpy(), simulated[ranked[rank]], shade)
        _by_lesson(style.axes(right)[1], data, simulated[ranked[rank]], shade)
        style.title(left, f"{model['name']}: AIC {model['aic']:.1f}")
        left.set_ylabel("share of the answers")
        right.set(ylabel="share said", xlim=(-0.07, 1.07), ylim=(-0.05, 1.05))
    grid[-1, 0].set_xlabel(f"share of {variant} said")
    grid[-1, 1].set_xlabel(f"share of {variant} heard")
    note = (
        "Grey is people, and colour the model. Left: its bars cover 95% of simulated experiments."
    )
    style.caption(grid[-1, 0], f"{note} Right: its mean, and the middle 80% of its answers.")
    return style.finished([grid[-1, 0]])


def _tenths(shares: Array) -> Array:
    return np.asarray(np.floor(shares * (_BINS - 1) + 0.5 + 1e-6), dtype=int)


def _spread(ax: Axes, said: Array, simulated: Array, shade: str) -> None:
    def histogram(shares: Array) -> Array:
        return np.bincount(_tenths(shares), minlength=_BINS) / len(shares)

    centres, repeats = np.linspace(0, 1, _BINS), np.array(list(map(histogram, simulated)))
    ax.bar(centres, histogram(said), 0.09, color=style.OTHER, alpha=0.6, label="people")
    ax.vlines(centres, *np.quantile(repeats, [0.025, 0.975], axis=0), color=shade)
    ax.plot(centres, repeats.mean(axis=0), "o", color=shade, markersize=4, label="model")


def _by_lesson(ax: Axes, data: pd.DataFrame, simulated: Array, shade: str) -> None:
    dots = data.dropna().value_counts().reset_index()
    sizes = 8 + 120 * dots["count"] / dots["count"].max()
    ax.scatter(dots["heard"], dots["said"], sizes, style.OTHER, alpha=0.6, linewidths=0)
    heard = data["heard"].to_numpy()
    tenths = _tenths(np.nan_to_num(heard, nan=-1))
    for rows in (tenths == tenth for tenth in np.unique(tenths[tenths >= 0])):
        x = heard[rows].mean() + 0.025  # beside the dots
        ax.vlines(x, *np.quantile(simulated[:, rows], [0.1, 0.9]), color=shade)
        ax.plot(x, simulated[:, rows].mean(), "o", color=shade, markersize=4)
