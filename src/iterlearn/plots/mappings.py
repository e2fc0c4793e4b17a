"""A grammar of signals as its table, and the classes of language that each setting leads to."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from iterlearn.base.errors import InputError
from iterlearn.plots import style
from iterlearn.plots.colours import by_class, class_colour
from iterlearn.plots.recorded import recorded_replicate
from iterlearn.plots.words import key_label, value_label
from iterlearn.results.data import ResultData

MOST_SETTINGS = 12
_SHADES = ("#FFFFFF", "#DDDDDD", "#BBBBBB", "#EFE6D2", "#D7E3EC", "#E3D7E8")


def mapping(
    result: ResultData, seat: object | None = None, replicate: int = 0, ax: Axes | None = None
) -> Figure:
    """One seat's `signals` grammar as a table, in each of up to 16 generations.

    Args:
        result: What `run` or `load` returned.
        seat: Its label. By default, the first.
        replicate: One whose learners were recorded.
        ax: Where to draw. By default, a new figure.
    """
    recorded = recorded_replicate(result, replicate)
    if not (meanings := recorded.point.get("meanings")):
        raise InputError("only the grammars of a `signals` language have a table.")
    place, key = recorded.locate(0, seat)[1], recorded.key
    shown = np.unique(np.linspace(0, recorded.shape[0] - 1, 16).round().astype(int))
    held = recorded.grid("grammar")[shown, place].tolist()
    whole, ax = style.axes(ax, 7.2, 1.7 + 0.3 * len(meanings))
    signals = sorted({signal for grammar in held for signal in _signals(grammar)})
    for column, grammar in enumerate(held):
        ax.add_patch(Rectangle((column - 0.45, -1.1), 0.9, 0.45, color=key.colour(grammar), lw=0))
        for row, signal in enumerate(_signals(grammar)):
            _cell(ax, column, row, signal, signals, 0.9)
    ax.set(xlim=(-0.5, len(held) - 0.5), ylim=(len(meanings) - 0.4, -1.2))
    ax.set(xlabel="generation", ylabel="meaning")
    ax.set_xticks(range(len(held)), shown)
    ax.set_yticks(range(len(meanings)), meanings)
    ax.spines[:].set_visible(False)
    patches = [Patch(color=style.colour(i)) for i in [*range(len(key.names)), -1]]
    style.legend(ax, patches, [*key.names, "other"], key.title)
    style.title(ax, f"{recorded.title}: the signal for each meaning")
    return whole


def _signals(grammar: str) -> list[str]:
    return grammar.split()[-1].split("-")


def _cell(ax: Axes, x: float, y: float, signal: str, signals: list[str], width: float) -> None:
    shade = _SHADES[signals.index(signal) % len(_SHADES)]
    ax.add_patch(Rectangle((x - width / 2, y - 0.5), width, 1, fc=shade, ec=style.INK, lw=0.5))
    ax.text(x, y, signal, ha="center", va="center", family="monospace", fontsize="small")


def classes(result: ResultData, ax: Axes | None = None) -> Figure:
    """The share of each class over the generations, in a panel for each point of a sweep.

    Under each is the commonest last grammar of the leading class, if `signals` were recorded.

    Args:
        result: What `run` or `load` returned.
        ax: Where to draw a result that is no sweep. By default, a new figure.
    """
    points = (
        [result.at(x["parameters"]) for x in result.info["points"]] if result.swept else [result]
    )
    if not all(point.info["points"][0].get("classes") for point in points):
        raise InputError("this result has no classes. Give the language some.")
    if len(points) > (1 if ax else MOST_SETTINGS):
        raise InputError("has too many points to draw. Choose one, with result.at({...}).")
    across = min(len(points), 4)
    down = -(-len(points) // across)
    whole = style.axes(ax)[0] if ax else style.figure(max(1.5 + 1.9 * across, 6), 0.6 + 3.1 * down)
    row = [ax] if ax else list(whole.subplots(down, across, sharey=True, squeeze=False).flat)
    layers: dict[str, Patch] = {}
    for panel, point in zip(row, points, strict=False):
        layers |= _stack(style.axes(panel)[1], point)
        settings = point.info["points"][0]["parameters"].items() if result.swept else ()
        words = (f"{key_label(k, result.info['scenario'])}: {value_label(x)}" for k, x in settings)
        panel.set_title("\n".join(style.wrapped(line, 24) for line in words), fontsize="small")
    for unused in row[len(points) :]:
        unused.remove()
    for panel in row[::across]:
        panel.set_ylabel("share of learners")
    style.legend(row[across - 1], list(layers.values())[::-1], list(layers)[::-1])
    if ax is None:
        style.heading(whole, result.title)
    return whole


def _stack(ax: Axes, result: ResultData) -> dict[str, Patch]:
    point = result.info["points"][0]
    means = result.summary.pivot(index="generation", columns="measure", values="mean")
    shares = {name: means[f"class:{name}"] for name in point["classes"]}
    shades = [class_colour(list(shares), name) for name in shares]
    ax.stackplot(means.index, list(shares.values()), colors=shades, linewidth=0)
    ax.set(xlim=(0, point["generations"]), ylim=(0, max(1, sum(shares.values()).max())))
    style.by_generation(ax)
    if point.get("meanings") and result._has("learners"):
        _typical(ax, result, max(shares, key=lambda name: shares[name].iloc[-1]))
    return {name: Patch(color=shade) for name, shade in zip(shares, shades, strict=True)}


def _typical(ax: Axes, result: ResultData, leading: str) -> None:
    learners, key = result.learners, by_class(result)
    last = learners.loc[learners["generation"] == learners["generation"].max(), "grammar"].astype(
        str
    )
    own = last[last.map(key.codes) == (key.names.index(leading) if leading in key.names else -1)]
    if not len(own):
        return
    signals, meanings = _signals(own.mode().iloc[0]), result.info["points"][0]["meanings"]
    table = ax.inset_axes((0, -0.62, 1, 0.3))
    for column, (meaning, signal) in enumerate(zip(meanings, signals, strict=True)):
        table.text(column, -1, meaning, ha="center", va="center", fontsize="small")
        _cell(table, column, 0, signal, sorted(set(signals)), 1)
    table.text(
        (len(signals) - 1) / 2,
        1.1,
        f"a last grammar: {style.literal(leading, 16)}",
        ha="center",
        va="center",
        fontsize="small",
    )
    table.set(xlim=(-0.55, len(signals) - 0.45), ylim=(1.5, -1.5))
    table.set_axis_off()
