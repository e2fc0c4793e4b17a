"""A grammar of signals as its table, and the classes of language that each setting leads to."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from iterlearn.base.errors import InputError
from iterlearn.plots import style
from iterlearn.plots.colours import class_colour
from iterlearn.plots.recorded import recorded_replicate
from iterlearn.plots.words import setting_label
from iterlearn.results.data import ResultData, reader_of

MOST_SETTINGS = 12
_SHADES = ("#FFFFFF", "#DDDDDD", "#BBBBBB", "#EFE6D2", "#D7E3EC", "#E3D7E8")


def mapping(
    result: ResultData,
    seat: object | None = None,
    replicate: int = 0,
    ax: Axes | None = None,
    *,
    legend: bool = True,
) -> Figure:
    """One seat's `signals` grammar as a table, in each of up to 16 generations.

    Args:
        result: What `run` or `load` returned.
        seat: Its label. By default, the first.
        replicate: One whose learners were recorded.
        ax: Where to draw. By default, a new figure.
        legend: Whether to name its colours and lines.
    """
    recorded = recorded_replicate(result, replicate)
    if not (meanings := recorded.point.get("meanings")):
        raise InputError("only the grammars of a `signals` language have a table.")
    place, key = recorded.locate(0, seat)[1], recorded.key
    shown = np.unique(np.linspace(0, recorded.shape[0] - 1, 16).round().astype(int))
    held = recorded.grid("grammar")[shown, place].tolist()
    _, ax = style.axes(ax, 7.2, 1.7 + 0.3 * len(meanings))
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
    return style.finished([ax], legend=legend)


def _signals(grammar: str) -> list[str]:
    return grammar.split()[-1].split("-")


def _cell(ax: Axes, x: float, y: float, signal: str, signals: list[str], width: float) -> None:
    shade = _SHADES[signals.index(signal) % len(_SHADES)]
    ax.add_patch(Rectangle((x - width / 2, y - 0.5), width, 1, fc=shade, ec=style.INK, lw=0.5))
    ax.text(x, y, signal, ha="center", va="center", family="monospace", fontsize="small")


def classes(result: ResultData, ax: Axes | None = None, *, legend: bool = True) -> Figure:
    """The share of each class over the generations, in a panel for each point of a sweep.

    Under each is the commonest last grammar of the leading class, if `signals` were recorded.

    Args:
        result: What `run` or `load` returned.
        ax: Where to draw a result that is no sweep. By default, a new figure.
        legend: Whether to name its colours and lines.
    """
    points = (
        [result.at(x["parameters"]) for x in result.info["points"]] if result.swept else [result]
    )
    if not all(point.info["points"][0].get("classes") for point in points):
        raise InputError("this result has no classes. Give the language some.")
    if len(points) > (1 if ax else MOST_SETTINGS):
        raise InputError("has too many points to draw. Choose one, with result.at({...}).")
    across, first = min(len(points), 4), points[0]
    tabled = (
        ax is None
        and bool(first.info["points"][0].get("meanings"))
        and reader_of(first).has_table("learners")
    )
    panels, tables = ([ax], []) if ax else _grid(len(points), across, tabled)
    layers: dict[str, Patch] = {}
    for panel, point in zip(panels, points, strict=True):
        layers |= _stack(style.axes(panel)[1], point)
        settings = point.info["points"][0]["parameters"].items() if result.swept else ()
        words = (setting_label(key, value, result.info["scenario"]) for key, value in settings)
        panel.set_title("\n".join(style.wrapped(line, 24) for line in words), fontsize="small")
    for table, point in zip(tables, points, strict=False):
        _typical(table, point)
    for panel in panels[::across]:
        panel.set_ylabel("share of learners")
    style.legend(panels[across - 1], list(layers.values())[::-1], list(layers)[::-1])
    whole = style.axes(panels[0])[0]
    if ax is None:
        style.heading(whole, result.title)
    return style.finished(panels, legend=legend)


def _grid(count: int, across: int, tabled: bool) -> tuple[list[Axes], list[Axes]]:
    """The panels and, if asked for, a strip under each."""
    down, heights = -(-count // across), [2.6, 0.8] if tabled else [2.6]
    whole = style.figure(max(1.5 + 1.8 * across, 6), 0.5 + (0.6 + sum(heights)) * down)
    grid = whole.add_gridspec(down * len(heights), across, height_ratios=heights * down)
    cells = [(i // across * len(heights), i % across) for i in range(count)]
    panels = [whole.add_subplot(grid[row, column]) for row, column in cells]
    for panel, (_, column) in zip(panels, cells, strict=True):
        panel.tick_params(labelleft=not column)
    return panels, [whole.add_subplot(grid[row + 1, column]) for row, column in cells if tabled]


def _stack(ax: Axes, result: ResultData) -> dict[str, Patch]:
    point = result.info["points"][0]
    means = result.summary.pivot(index="generation", columns="measure", values="mean")
    shares = {name: means[f"class:{name}"] for name in point["classes"]}
    shades = [class_colour(list(shares), name) for name in shares]
    ax.stackplot(means.index, list(shares.values()), colors=shades, linewidth=0)
    top = np.sum(list(shares.values()), axis=0).max()  # above 1 if classes overlap
    ax.set(xlim=(0, point["generations"]), ylim=(0, max(1, top)))
    style.by_generation(ax)
    return {name: Patch(color=shade) for name, shade in zip(shares, shades, strict=True)}


def _typical(ax: Axes, result: ResultData) -> None:
    ax.set_axis_off()
    point, learners = result.info["points"][0], result.learners
    means = reader_of(result).last_rows().set_index("measure")["mean"]
    leading = max(point["classes"], key=lambda name: means[f"class:{name}"])
    ends = learners.groupby("replicate")["generation"].transform("max")  # some may stop early
    last = learners.loc[learners["generation"] == ends, "grammar"].astype(str)
    own = last[last.isin([point["grammars"][g] for g in point["classes"][leading]])]
    if not len(own):
        return
    signals = _signals(own.mode().iloc[0])
    for column, (meaning, signal) in enumerate(zip(point["meanings"], signals, strict=True)):
        ax.text(column, -1, meaning, ha="center", va="center", fontsize="small")
        _cell(ax, column, 0, signal, sorted(set(signals)), 1)
    name = f"{style.literal(leading, 16)}, as in"
    ax.text((len(signals) - 1) / 2, -2, name, ha="center", va="center", fontsize="small")
    ax.set(xlim=(-0.55, len(signals) - 0.45), ylim=(0.6, -2.5))
