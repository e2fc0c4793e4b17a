"""Plots the participants' answers in an experiment beside those of each fitted model."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.results.format import Info

_MOST_MODELS = 6
_BINS = 11  # the bins are centred on 0, 0.1, …, 1


def answers(data: pd.DataFrame, simulated: Array, info: Info) -> Figure:
    """Draw a row of two panels for each of the models with the lowest AIC.

    The left panel is a histogram of the answers, and the right one plots the share said against the
    share heard. `data` has the columns `heard` and `said`, with a row for each answer. `simulated`
    is shaped (models, simulated experiments, answers), and `info` describes the fit.
    """
    ranked = np.argsort([model["aic"] for model in info["models"]], kind="stable")[:_MOST_MODELS]
    figure = style.figure(8.2, 1 + 2.5 * len(ranked))
    grid = figure.subplots(len(ranked), 2, sharex=True, sharey="col", squeeze=False)
    variant = style.literal(info["variant"])
    for rank, (left, right) in enumerate(grid):
        model = info["models"][ranked[rank]]
        colour = style.PALETTE[rank]
        _draw_histogram(
            style.axes(left)[1], data["said"].to_numpy(), simulated[ranked[rank]], colour
        )
        _draw_said_against_heard(style.axes(right)[1], data, simulated[ranked[rank]], colour)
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


def _nearest_tenth(shares: Array) -> Array:
    """Return the index, from 0 to 10, of the tenth nearest to each share. Halves round up."""
    return np.asarray(np.floor(shares * (_BINS - 1) + 0.5 + 1e-6), dtype=int)


def _draw_histogram(ax: Axes, said: Array, simulated: Array, colour: str) -> None:
    """Draw a histogram of people's answers, with the model's mean and 95% range for each bin.

    `said` is shaped (answers,), and `simulated` (simulated experiments, answers).
    """

    def histogram(shares: Array) -> Array:
        return np.bincount(_nearest_tenth(shares), minlength=_BINS) / len(shares)

    centres = np.linspace(0, 1, _BINS)
    histograms = np.array(list(map(histogram, simulated)))
    ax.bar(centres, histogram(said), 0.09, color=style.OTHER, alpha=0.6, label="people")
    ax.vlines(centres, *np.quantile(histograms, [0.025, 0.975], axis=0), color=colour)
    ax.plot(centres, histograms.mean(axis=0), "o", color=colour, markersize=4, label="model")


def _draw_said_against_heard(ax: Axes, data: pd.DataFrame, simulated: Array, colour: str) -> None:
    """Plot the share that people said against the share that they heard.

    For each tenth of the share heard, it adds the mean and the middle 80% of the model's answers.
    `simulated` is shaped (simulated experiments, answers).
    """
    dots = data.dropna().value_counts().reset_index()
    sizes = 8 + 120 * dots["count"] / dots["count"].max()
    ax.scatter(dots["heard"], dots["said"], sizes, style.OTHER, alpha=0.6, linewidths=0)
    heard = data["heard"].to_numpy()
    tenths = _nearest_tenth(np.nan_to_num(heard, nan=-1))
    for rows in (tenths == tenth for tenth in np.unique(tenths[tenths >= 0])):
        x = heard[rows].mean() + 0.025  # the shift keeps the model clear of people's dots
        ax.vlines(x, *np.quantile(simulated[:, rows], [0.1, 0.9]), color=colour)
        ax.plot(x, simulated[:, rows].mean(), "o", color=colour, markersize=4)
