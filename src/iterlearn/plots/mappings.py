"""Plots `signals` grammars as tables, and the shares of the classes of grammar over time."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from iterlearn.base.errors import InputError
from iterlearn.plots import style
from iterlearn.plots.colours import class_colour
from iterlearn.plots.priors import prior_to_mark
from iterlearn.plots.recorded import recorded_replicate
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.labels import setting_label

MOST_SETTINGS = 12
_SIGNAL_COLOURS = ("#FFFFFF", "#DDDDDD", "#BBBBBB", "#EFE6D2", "#D7E3EC", "#E3D7E8")


def mapping(
    result: ResultData,
    seat: object | None = None,
    replicate: int = 0,
    ax: Axes | None = None,
    *,
    legend: bool = True,
) -> Figure:
    """Draw one seat's `signals` grammar as a table, in each of up to 16 generations.

    Args:
        result: What `run` or `load` returned.
        seat: The seat's label. By default, the first seat.
        replicate: The replicate to draw. Its learners must have been recorded.
        ax: Where to draw. By default, a new figure.
        legend: Whether to show a legend.
    """
    recorded = recorded_replicate(result, replicate)
    if not (meanings := recorded.point.get("meanings")):
        raise InputError("only the grammars of a `signals` language have a table.")
    seat_index = recorded.locate(0, seat)[1]
    key = recorded.key
    generations = np.unique(np.linspace(0, recorded.shape[0] - 1, 16).round().astype(int))
    grammars = recorded.grid("grammar")[generations, seat_index].tolist()
    _, ax = style.axes(ax, 7.2, 1.7 + 0.3 * len(meanings))
    signals = sorted({signal for grammar in grammars for signal in _signals(grammar)})
    for column, grammar in enumerate(grammars):
        ax.add_patch(Rectangle((column - 0.45, -1.1), 0.9, 0.45, color=key.colour(grammar), lw=0))
        for row, signal in enumerate(_signals(grammar)):
            _draw_signal(ax, column, row, signal, signals, 0.9)
    ax.set(xlim=(-0.5, len(grammars) - 0.5), ylim=(len(meanings) - 0.4, -1.2))
    ax.set(xlabel="generation", ylabel="meaning")
    ax.set_xticks(range(len(grammars)), generations)
    ax.set_yticks(range(len(meanings)), meanings)
    ax.spines[:].set_visible(False)
    patches = [Patch(color=style.colour(i)) for i in [*range(len(key.names)), -1]]
    style.legend(ax, patches, [*key.names, "other"], key.title)
    style.title(ax, f"{recorded.title}: the signal for each meaning")
    return style.finished([ax], legend=legend)


def _signals(grammar: str) -> list[str]:
    """Split the name of a `signals` grammar, such as "aa-ab-ba-bb", into a signal per meaning."""
    return grammar.split()[-1].split("-")


def _draw_signal(
    ax: Axes, x: float, y: float, signal: str, signals: list[str], width: float
) -> None:
    """Draw one cell of a grammar's table, centred on (x, y).

    It shows `signal`, on a background that depends on its position among all the `signals`.
    """
    colour = _SIGNAL_COLOURS[signals.index(signal) % len(_SIGNAL_COLOURS)]
    ax.add_patch(Rectangle((x - width / 2, y - 0.5), width, 1, fc=colour, ec=style.INK, lw=0.5))
    ax.text(x, y, signal, ha="center", va="center", family="monospace", fontsize="small")


def classes(result: ResultData, ax: Axes | None = None, *, legend: bool = True) -> Figure:
    """Plot the share of each class over the generations, in a panel for each point of a sweep.

    If learners of a `signals` language were recorded, a table under each panel shows the commonest
    grammar of the largest class in the last generation.

    Args:
        result: What `run` or `load` returned.
        ax: Where to draw a result that is not a sweep. By default, a new figure.
        legend: Whether to show a legend.
    """
    points = (
        [result.at(entry["parameters"]) for entry in result.info["points"]]
        if result.swept
        else [result]
    )
    if not all(point.info["points"][0].get("classes") for point in points):
        raise InputError("this result has no classes. Give the language some.")
    if len(points) > (1 if ax else MOST_SETTINGS):
        raise InputError("has too many points to draw. Choose one, with result.at({...}).")
    columns, first = min(len(points), 4), points[0]
    with_tables = (
        ax is None
        and bool(first.info["points"][0].get("meanings"))
        and reader_of(first).has_table("learners")
    )
    panels, tables = ([ax], []) if ax else _make_panels(len(points), columns, with_tables)
    layers: dict[str, Patch] = {}
    for panel, point in zip(panels, points, strict=True):
        layers |= _draw_class_shares(style.axes(panel)[1], point)
        settings = point.info["points"][0]["parameters"].items() if result.swept else ()
        title_lines = (
            setting_label(key, value, result.info["scenario"]) for key, value in settings
        )
        panel.set_title(
            "\n".join(style.wrapped(line, 24) for line in title_lines), fontsize="small"
        )
    for table, point in zip(tables, points, strict=False):
        _draw_commonest_grammar(table, point)
    for panel in panels[::columns]:
        panel.set_ylabel("share of learners")
    style.legend(panels[columns - 1], list(layers.values())[::-1], list(layers)[::-1])
    figure = style.axes(panels[0])[0]
    if ax is None:
        style.heading(figure, result.title)
    return style.finished(panels, legend=legend)


def _make_panels(count: int, columns: int, with_tables: bool) -> tuple[list[Axes], list[Axes]]:
    """Make a figure with `count` panels, in rows of `columns`.

    Return the panels and a list of low axes, one under each, for the tables of grammars. That list
    is empty unless `with_tables` is true.
    """
    rows = math.ceil(count / columns)
    heights = [2.6, 0.8] if with_tables else [2.6]
    figure = style.figure(max(1.5 + 1.8 * columns, 6), 0.5 + (0.6 + sum(heights)) * rows)
    grid = figure.add_gridspec(rows * len(heights), columns, height_ratios=heights * rows)
    cells = [(i // columns * len(heights), i % columns) for i in range(count)]
    panels = [figure.add_subplot(grid[row, column]) for row, column in cells]
    for panel, (_, column) in zip(panels, cells, strict=True):
        panel.tick_params(labelleft=not column)
    return panels, [
        figure.add_subplot(grid[row + 1, column]) for row, column in cells if with_tables
    ]


def _draw_class_shares(ax: Axes, result: ResultData) -> dict[str, Patch]:
    """Stack the mean shares of one point's classes, and return a legend patch for each class."""
    point = result.info["points"][0]
    means = result.summary.pivot(index="generation", columns="measure", values="mean")
    shares = {name: means[f"class:{name}"] for name in point["classes"]}
    colours = [class_colour(list(shares), name) for name in shares]
    ax.stackplot(means.index, list(shares.values()), colors=colours, linewidth=0)
    top = np.sum(list(shares.values()), axis=0).max()  # above 1 if classes overlap
    ax.set(xlim=(0, point["generations"]), ylim=(0, max(1, top)))
    style.by_generation(ax)
    _draw_prior_of_classes(ax, result, colours)
    return {name: Patch(color=colour) for name, colour in zip(shares, colours, strict=True)}


def _draw_prior_of_classes(ax: Axes, result: ResultData, colours: list[str]) -> None:
    """Stack each class's prior in a bar beside the panel, if the scenario states a prior."""
    point, by_measure = result.info["points"][0], result.summary.groupby("measure")
    marked = (prior_to_mark(result, by_measure.get_group(f"class:{x}")) for x in point["classes"])
    priors = [prior for prior in marked if prior is not None]
    if len(priors) < len(colours):
        return
    last = point["generations"]
    ax.bar(1.1 * last, priors, 0.1 * last, np.cumsum([0, *priors[:-1]]), color=colours, gid="prior")
    ax.text(1.1 * last, ax.get_ylim()[1], "prior", ha="center", va="bottom", fontsize="x-small")
    ax.set_xticks([tick for tick in ax.get_xticks() if 0 <= tick <= last])
    ax.set_xlim(0, 1.15 * last)


def _draw_commonest_grammar(ax: Axes, result: ResultData) -> None:
    """Draw the table of the commonest grammar in the class that is largest at the end.

    It counts the recorded learners of the last generation, and draws nothing if none is in that
    class.
    """
    ax.set_axis_off()
    point = result.info["points"][0]
    learners = result.learners
    means = reader_of(result).last_rows().set_index("measure")["mean"]
    largest_class = max(point["classes"], key=lambda name: means[f"class:{name}"])
    # Some replicates may stop early, so each has its own last generation.
    last_generation = learners.groupby("replicate")["generation"].transform("max")
    last_grammars = learners.loc[learners["generation"] == last_generation, "grammar"].astype(str)
    in_class = last_grammars[
        last_grammars.isin([point["grammars"][g] for g in point["classes"][largest_class]])
    ]
    if not len(in_class):
        return
    signals = _signals(in_class.mode().iloc[0])
    for column, (meaning, signal) in enumerate(zip(point["meanings"], signals, strict=True)):
        ax.text(column, -1, meaning, ha="center", va="center", fontsize="small")
        _draw_signal(ax, column, 0, signal, sorted(set(signals)), 1)
    name = f"{style.literal(largest_class, 16)}, as in"
    ax.text((len(signals) - 1) / 2, -2, name, ha="center", va="center", fontsize="small")
    ax.set(xlim=(-0.55, len(signals) - 0.45), ylim=(0.6, -2.5))
