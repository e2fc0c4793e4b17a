"""What learners believed: one prior against its posterior, and posteriors over time."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy import special

from iterlearn.agents.beliefs import Depiction
from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.plots.recorded import recorded_replicate
from iterlearn.results.data import ResultData


def belief(
    result: ResultData,
    generation: int | None = None,
    seat: object | None = None,
    replicate: int = 0,
    ax: Axes | None = None,
    *,
    legend: bool = True,
) -> Figure:
    """One learner's prior and posterior.

    Args:
        result: What `run` or `load` returned.
        generation: Negative ones count from the end. By default 1, or 0 if the replicate stopped
            among its founders.
        seat: Its label. By default, the first.
        replicate: One whose learners were recorded.
        ax: Where to draw. By default, a new figure.
        legend: Whether to name its colours and lines.
    """
    recorded = recorded_replicate(result, replicate)
    if generation is None:
        generation = min(1, recorded.shape[0] - 1)
    t, place = recorded.locate(generation, seat)
    prior, posterior = recorded.priors(np.array([t]))[0, place], recorded.posterior[t, place]
    _, ax = style.axes(ax, 6.4, 3.8)
    form = recorded.depiction.form
    if form in ("listed", "bits"):
        listed = form == "listed"
        names = recorded.point["grammars"] if listed else [str(i + 1) for i in range(len(prior))]
        shown = np.sort(np.argsort(-posterior, kind="stable")[: 16 if listed else None])
        x = np.arange(len(shown))
        ax.bar(x - 0.2, prior[shown], 0.38, color="white", edgecolor=style.OTHER, hatch="////")
        ax.bar(
            x + 0.2,
            posterior[shown],
            0.38,
            color=[recorded.key.colour(names[g]) if listed else style.colour(0) for g in shown],
        )
        ax.set_xticks(
            x,
            [style.literal(names[g], 16) for g in shown],
            rotation=90 if listed and len(x) > 8 else 0,
        )
        most = f"the {len(x)} likeliest grammars" if len(x) < len(names) else "grammar"
        ax.set(
            xlabel=most if listed else "bit", ylabel="probability" if listed else "chance of a 1"
        )
        handles = [
            Patch(facecolor="white", edgecolor=style.OTHER, hatch="////"),
            Patch(color="#555555"),
        ]
    else:
        handles = _densities(ax, prior, posterior, recorded.depiction)
    unknown = np.isnan(prior).any()
    style.legend(ax, handles, ["prior (not recorded)" if unknown else "prior", "posterior"])
    who = f"seat {recorded.labels[place]}, " if recorded.shape[1] > 1 else ""
    style.title(ax, f"One learner's belief: {who}generation {t}")
    return style.finished([ax], legend=legend)


def _densities(ax: Axes, prior: Array, posterior: Array, depiction: Depiction) -> list[Any]:
    form = depiction.form
    handles: list[Any] = []
    for packed, shade, shift in ((prior, style.OTHER, -0.1), (posterior, style.PALETTE[0], 0.1)):
        mean, variance = packed.reshape(2, -1)
        sd = np.sqrt(variance)
        if form == "intervals":
            handles.append(
                ax.errorbar(np.arange(len(mean)) + shift, mean, sd, fmt="o", color=shade)
            )
            ax.set(
                xticks=range(0, len(mean), len(mean) // 20 + 1),
                xlabel=style.literal(depiction.part),
                ylabel="mean ± one standard deviation",
            )
            if 0 < len(depiction.names) <= 20:
                ax.set_xticks(range(len(mean)), [style.literal(x, 12) for x in depiction.names])
            continue
        ax.set(xlabel="grammar", ylabel="density")
        if sd[0] <= 1e-9 * abs(mean[0]):
            handles.append(ax.axvline(mean[0], color=shade, linewidth=2))
            continue
        x = mean + sd * np.linspace(-4, 4, 400)
        if form == "beta":
            x, size = np.clip(x, 1e-3, 1 - 1e-3), np.maximum(mean * (1 - mean) / variance - 1, 1e-9)
            a, b = mean * size, (1 - mean) * size
            y = np.exp((a - 1) * np.log(x) + (b - 1) * np.log1p(-x) - special.betaln(a, b))
        else:
            y = np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
        ax.fill_between(x, y, color=shade, alpha=0.2, linewidth=0)
        handles += ax.plot(x, y, color=shade, linewidth=2)
    return handles


def posteriors(
    result: ResultData,
    seat: object | None = None,
    replicate: int = 0,
    ax: Axes | None = None,
    *,
    legend: bool = True,
) -> Figure:
    """The posterior of each generation: in one seat, or averaged over all of them.

    Args:
        result: What `run` or `load` returned.
        seat: Its label. By default, the average.
        replicate: One whose learners were recorded.
        ax: Where to draw. By default, a new figure.
        legend: Whether to name its colours and lines.
    """
    recorded = recorded_replicate(result, replicate)
    form, averaged = recorded.depiction.form, seat is None and recorded.shape[1] > 1
    values = (
        recorded.posterior.mean(axis=1)
        if averaged
        else recorded.posterior[:, recorded.locate(0, seat)[1]]
    )
    whole, ax = style.axes(ax, 7.2, 3.8)
    x = np.arange(len(values))
    if form == "listed":
        parts = recorded.key.shares(recorded.point["grammars"], values)
        edges = np.repeat(np.append(x, len(x)) - 0.5, 2)[1:-1]
        shades = [style.colour(i if i < len(recorded.key.names) else -1) for i in range(len(parts))]
        layers = ax.stackplot(edges, np.repeat(list(parts.values()), 2, axis=1), colors=shades)
        style.legend(ax, layers, list(parts), recorded.key.title)
        ax.set(ylabel="posterior probability", ylim=(0, 1), xlim=(-0.5, len(x) - 0.5))
    elif form == "bits":
        extent = (-0.5, len(x) - 0.5, values.shape[1] + 0.5, 0.5)
        image = ax.imshow(values.T, style.SCALE, vmin=0, vmax=1, aspect="auto", extent=extent)
        whole.colorbar(image, ax=ax, label="chance of a 1")
        ax.set_ylabel("bit")
    else:
        handles: list[Any] = []
        means, variances = values.T.reshape(2, -1, len(x))
        for shade, mean, sd in zip(style.PALETTE, means, np.sqrt(variances), strict=False):
            if len(x) == 1:  # a line through one generation would be invisible
                handles.append(ax.errorbar(x, mean, sd, fmt="o", color=shade))
                continue
            ax.fill_between(x, mean - sd, mean + sd, color=shade, alpha=0.2, linewidth=0)
            handles += ax.plot(x, mean, color=shade, linewidth=2)
        if len(handles) > 1:
            style.legend(ax, handles, [recorded.part(i) for i in range(len(handles))])
        ax.set_ylabel("posterior mean ± one standard deviation")
    style.by_generation(ax)
    style.title(ax, f"{recorded.title}: posteriors{', averaged over seats' if averaged else ''}")
    return style.finished([ax], legend=legend)
