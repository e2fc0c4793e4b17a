"""Plots what learners believed: one prior beside its posterior, or posteriors over time."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from scipy import special

from iterlearn.agents.beliefs import Depiction
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.plots import style
from iterlearn.plots.recorded import RecordedReplicate, recorded_replicate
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
    """Plot one learner's prior and posterior.

    Args:
        result: What `run` or `load` returned.
        generation: Negative generations count from the end. By default 1, or 0 if the
            replicate stopped among its founders.
        seat: The seat's label. By default, the first seat.
        replicate: The replicate to draw. Its learners must have been recorded.
        ax: Where to draw. By default, a new figure.
        legend: Whether to show a legend.
    """
    recorded = _with_beliefs(result, replicate)
    if generation is None:
        generation = min(1, recorded.shape[0] - 1)
    t, seat_index = recorded.locate(generation, seat)
    prior = recorded.priors(np.array([t]))[0, seat_index]
    posterior = recorded.posterior[t, seat_index]
    _, ax = style.axes(ax, 6.4, 3.8)
    if recorded.depiction.form in ("listed", "bits"):
        handles = _draw_bars(ax, prior, posterior, recorded)
    else:
        handles = _draw_densities(ax, prior, posterior, recorded.depiction)
    unknown = np.isnan(prior).any()
    style.legend(ax, handles, ["prior (not recorded)" if unknown else "prior", "posterior"])
    who = f"seat {recorded.labels[seat_index]}, " if recorded.shape[1] > 1 else ""
    style.title(ax, f"One learner's belief: {who}generation {t}")
    return style.finished([ax], legend=legend)


def _with_beliefs(result: ResultData, replicate: int) -> RecordedReplicate:
    """Return a recorded replicate, or raise InputError if its learners have no beliefs to draw."""
    recorded = recorded_replicate(result, replicate)
    if recorded.depiction.form == "certain":
        raise InputError("these learners have a grammar and no belief. Draw `genealogy` instead.")
    return recorded


def _draw_bars(
    ax: Axes, prior: Array, posterior: Array, recorded: RecordedReplicate
) -> list[style.LegendHandle]:
    """Draw a discrete prior and posterior as paired bars, and return their two legend handles.

    Both arrays hold a probability for each grammar, of which the 16 likeliest are drawn. If a
    grammar is a string of bits, they hold each bit's chance of being 1 instead.
    """
    likeliest_first = np.argsort(-posterior, kind="stable")
    if recorded.depiction.form == "listed":
        names = recorded.point["grammars"]
        shown = np.sort(likeliest_first[:16])
        colours = [recorded.key.colour(names[index]) for index in shown]
        rotation = 90 if len(shown) > 8 else 0
        x_label = f"the {len(shown)} likeliest grammars" if len(shown) < len(names) else "grammar"
        ax.set(xlabel=x_label, ylabel="probability")
    else:
        names = [str(bit + 1) for bit in range(len(prior))]
        shown = np.arange(len(posterior))
        colours = [style.colour(0)] * len(shown)
        rotation = 0
        ax.set(xlabel="bit", ylabel="chance of a 1")
    x = np.arange(len(shown))
    ax.bar(x - 0.2, prior[shown], 0.38, color="white", edgecolor=style.OTHER, hatch="////")
    ax.bar(x + 0.2, posterior[shown], 0.38, color=colours)
    ax.set_xticks(x, [style.literal(names[index], 16) for index in shown], rotation=rotation)
    return [Patch(facecolor="white", edgecolor=style.OTHER, hatch="////"), Patch(color="#555555")]


def _draw_densities(
    ax: Axes, prior: Array, posterior: Array, depiction: Depiction
) -> list[style.LegendHandle]:
    """Draw a continuous prior and posterior, and return their two legend handles.

    Each array holds the means of the grammar's components, followed by their variances. A normal or
    beta belief is drawn as a density, and any other as an error bar for each component.
    """
    form = depiction.form
    handles: list[style.LegendHandle] = []
    for moments, colour, shift in ((prior, style.OTHER, -0.1), (posterior, style.PALETTE[0], 0.1)):
        mean, variance = moments.reshape(2, -1)
        sd = np.sqrt(variance)
        if form == "intervals":
            lengths = np.abs(_interval(mean, sd, depiction) - mean)
            x = np.arange(len(mean)) + shift
            handles.append(ax.errorbar(x, mean, lengths, fmt="o", color=colour))
            ax.set(
                xlim=(-0.5, len(mean) - 0.5),
                xticks=range(0, len(mean), len(mean) // 20 + 1) if len(mean) > 1 else [],
                xlabel=style.literal(depiction.part),
                ylabel="mean ± one standard deviation",
            )
            if 0 < len(depiction.names) <= 20:
                ax.set_xticks(range(len(mean)), [style.literal(x, 12) for x in depiction.names])
            continue
        ax.set(xlabel="rate" if form == "beta" else "grammar", ylabel="density")
        if sd[0] <= 1e-9 * abs(mean[0]):  # a certain belief has no density, so it gets a line
            handles.append(ax.axvline(mean[0], color=colour, linewidth=2))
            continue
        x = mean + sd * np.linspace(-4, 4, 400)
        if form == "beta":
            # Find the beta distribution that has this mean and variance.
            x = np.clip(x, 1e-3, 1 - 1e-3)
            concentration = np.maximum(mean * (1 - mean) / variance - 1, 1e-9)
            a = mean * concentration
            b = (1 - mean) * concentration
            y = np.exp((a - 1) * np.log(x) + (b - 1) * np.log1p(-x) - special.betaln(a, b))
        else:
            y = np.exp(-(((x - mean) / sd) ** 2) / 2) / (sd * np.sqrt(2 * np.pi))
        ax.fill_between(x, y, color=colour, alpha=0.2, linewidth=0)
        handles += ax.plot(x, y, color=colour, linewidth=2)
    return handles


def _interval(mean: Array, sd: Array, depiction: Depiction) -> Array:
    """Return the ends of mean ± sd, shaped (2, numbers). Those of a rate stay within 0 and 1."""
    ends = np.array([mean - sd, mean + sd])
    return ends.clip(0, 1) if depiction.form == "beta" or depiction.part == "variant" else ends


def posteriors(
    result: ResultData,
    seat: object | None = None,
    replicate: int = 0,
    ax: Axes | None = None,
    *,
    legend: bool = True,
) -> Figure:
    """Plot the posterior of each generation, in one seat, or averaged over all of them.

    Args:
        result: What `run` or `load` returned.
        seat: The seat's label. By default, the average over all seats is drawn.
        replicate: The replicate to draw. Its learners must have been recorded.
        ax: Where to draw. By default, a new figure.
        legend: Whether to show a legend.
    """
    recorded = _with_beliefs(result, replicate)
    form = recorded.depiction.form
    averaged = seat is None and recorded.shape[1] > 1
    values = (
        recorded.posterior.mean(axis=1)
        if averaged
        else recorded.posterior[:, recorded.locate(0, seat)[1]]
    )
    figure, ax = style.axes(ax, 7.2, 3.8)
    x = np.arange(len(values))
    if form == "listed":
        shares = recorded.key.shares(recorded.point["grammars"], values)
        # Each value is given at both edges of its generation, which draws steps.
        edges = np.repeat(np.append(x, len(x)) - 0.5, 2)[1:-1]
        colours = [
            style.colour(i if i < len(recorded.key.names) else -1) for i in range(len(shares))
        ]
        layers = ax.stackplot(edges, np.repeat(list(shares.values()), 2, axis=1), colors=colours)
        style.legend(ax, layers, list(shares), recorded.key.title)
        ax.set(ylabel="posterior probability", ylim=(0, 1), xlim=(-0.5, len(x) - 0.5))
    elif form == "bits":
        extent = (-0.5, len(x) - 0.5, values.shape[1] + 0.5, 0.5)
        image = ax.imshow(values.T, style.SCALE, vmin=0, vmax=1, aspect="auto", extent=extent)
        figure.colorbar(image, ax=ax, label="chance of a 1")
        ax.set_ylabel("bit")
    else:
        handles: list[style.LegendHandle] = []
        means, variances = values.T.reshape(2, -1, len(x))
        for colour, mean, sd in zip(style.PALETTE, means, np.sqrt(variances), strict=False):
            if len(x) == 1:  # a line through one generation would be invisible
                handles.append(ax.errorbar(x, mean, sd, fmt="o", color=colour))
                continue
            low, high = _interval(mean, sd, recorded.depiction)
            ax.fill_between(x, low, high, color=colour, alpha=0.2, linewidth=0)
            handles += ax.plot(x, mean, color=colour, linewidth=2)
        if len(handles) > 1:
            style.legend(ax, handles, [recorded.part(i) for i in range(len(handles))])
        ax.set_ylabel("posterior mean\n± one standard deviation")
    style.by_generation(ax)
    subject = "posteriors in one replicate" + (", averaged over seats" if averaged else "")
    style.title(ax, f"{recorded.title}: {subject}")
    return style.finished([ax], legend=legend)
