"""Draws means with their bands, theory and priors, so that every plot of lines reads alike."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.transforms import offset_copy

from iterlearn.base.arrays import Array
from iterlearn.plots import bands, style

MARKERS = "osD^vPX<>ph*"
_MOST_GENERATIONS = 5000  # in one line
_MOST_NAMES_IN_A_NOTE = 4


class Series(NamedTuple):
    """One line of a plot, with its legend label in `name`.

    Every array is shaped (positions,), and `x` holds generations or the values of a swept key.
    `low` and `high` bound the band around the `mean`. `exact` is the exact theory and `limit` that
    of an infinite population. Each is NaN where it is not available. `prior` is the value that the
    learners' prior gives the measure, if that is worth marking. `band` is the kind of band.
    """

    name: str
    colour: str
    x: Array
    mean: Array
    low: Array
    high: Array
    exact: Array
    limit: Array
    prior: float | None = None
    band: bands.Band = "none"

    @property
    def has_theory(self) -> bool:
        """Whether either kind of theory is available anywhere along the line."""
        return bool(np.isfinite([self.exact, self.limit]).any())

    def thinned(self) -> "Series":
        """Return a copy with evenly spaced positions, if there are too many to draw."""
        shown = slice(None, None, max(len(self.x) // _MOST_GENERATIONS, 1))
        arrays = (self.x, self.mean, self.low, self.high, self.exact, self.limit)
        x, mean, low, high, exact, limit = (values[shown] for values in arrays)
        return self._replace(x=x, mean=mean, low=low, high=high, exact=exact, limit=limit)


class Drawn(NamedTuple):
    """What a legend and a caption need to know about the lines that were drawn in a panel.

    `means` has a legend handle for each series by its name, and `keys` one for each kind of theory
    and for the prior. Each list in `coinciding` names series that lie on top of one another.
    """

    means: dict[str, Line2D]
    keys: dict[str, Line2D]
    coinciding: list[list[str]]


def entries_of(panels: Sequence[Drawn]) -> list[tuple[str, Line2D]]:
    """Return the name and handle of each entry of one legend that serves all these `panels`."""
    means: dict[str, Line2D] = {}
    keys: dict[str, Line2D] = {}
    for drawn in panels:
        # If a line has markers in any panel, the legend shows them.
        means |= {name: line for name, line in drawn.means.items() if name not in means}
        means |= {name: drawn.means[name] for names in drawn.coinciding for name in names}
        keys |= drawn.keys
    return [*means.items(), *sorted(keys.items())]


def coinciding(group: Sequence[Series], height: float = 0) -> list[list[int]]:
    """Return lists of the indices of series whose means lie on top of one another.

    Two means do so if they never differ by more than the width of a line. That is 2% of the
    `height` of the y axis, or of the range of all the means if that is greater.
    """
    known = np.concatenate([series.mean[np.isfinite(series.mean)] for series in group])
    tolerance = 0.02 * max(np.ptp(known) if len(known) else 0, height)
    clusters: list[list[int]] = []
    for index, series in enumerate(group):
        for cluster in clusters:
            other = group[cluster[0]]
            same_x = np.array_equal(series.x, other.x)
            if same_x and np.allclose(series.mean, other.mean, 0, tolerance, equal_nan=True):
                cluster.append(index)
                break
        else:
            clusters.append([index])
    return [cluster for cluster in clusters if len(cluster) > 1]


def coinciding_note(clusters: Sequence[Sequence[str]]) -> str:
    """Return sentences for a caption that name the lines which lie on top of one another."""
    note = ""
    for names in clusters[:2]:
        quoted = [f"“{style.literal(name, 28)}”" for name in names]
        if len(names) > _MOST_NAMES_IN_A_NOTE:
            quoted[2:] = [f"{len(names) - 2} others"]
        note += f" The lines of {', '.join(quoted[:-1])} and {quoted[-1]} coincide."
    return note + (" So do others." if len(clusters) > 2 else "")


def draw_over_time(ax: Axes, group: Sequence[Series], height: float = 0) -> Drawn:
    """Draw each series' band, mean, theory and prior, all in the colour of that series.

    Means that coincide get markers, which take turns along the line so that each one shows.
    `height` is that of the y axis, if it is known to be greater than the series need.
    """
    group = [series.thinned() for series in group]
    clusters = coinciding(group, height)
    means = []
    for series in group:
        low, high = (np.where(np.isnan(x), series.mean, x) for x in (series.low, series.high))
        ax.fill_between(series.x, low, high, color=series.colour, alpha=0.14, linewidth=0)
        means.append(draw_mean(ax, series))
    for cluster in clusters:
        for turn, index in enumerate(cluster):
            _add_markers(means[index], MARKERS[index % len(MARKERS)], turn, len(cluster))
    return finish_lines(ax, group, means, clusters)


def draw_mean(ax: Axes, series: Series) -> Line2D:
    """Draw a series' mean, wide and pale if it has theory, so that both show where they agree."""
    width, alpha = (3.2, 0.6) if series.has_theory else (2.2, 1)
    (line,) = ax.plot(series.x, series.mean, color=(series.colour, alpha), gid="mean")
    line.set(linewidth=width, markerfacecolor=series.colour, markeredgewidth=0)
    return line


def _add_markers(line: Line2D, marker: str, turn: int, count: int) -> None:
    """Put markers on one of `count` coinciding lines, at the positions whose `turn` it is."""
    positions = len(np.asarray(line.get_xdata()))
    places = np.unique(np.linspace(0, positions - 1, max(12, 2 * count)).round().astype(int))
    line.set(marker=marker, markersize=7)
    line.set_markevery(places[turn % len(places) :: count].tolist())


def finish_lines(
    ax: Axes,
    group: Sequence[Series],
    means: Sequence[Line2D],
    clusters: list[list[int]],
    joined: bool = True,
) -> Drawn:
    """Add each series' theory and prior to a panel in which the `means` have been drawn.

    Exact theory is always dashed, and the infinite-population limit always dotted. If the positions
    are not `joined` by lines, they are an × and a + beside each point. `clusters` comes from
    `coinciding`.
    """
    keys = {}
    for series in group:
        for label, values, dashes, marker, points_aside in (
            (bands.EXACT, series.exact, style.DASHED, "x", -9),
            (bands.LIMIT, series.limit, style.DOTTED, "+", 9),
        ):
            if not np.isfinite(values).any():
                continue
            colour = style.darker(series.colour)
            (line,) = ax.plot(series.x, values, color=colour, label=label, zorder=3, **dashes)
            keys[label] = Line2D([], [], color=style.INK, **dashes)
            if not joined:
                figure = style.figure_of(ax)
                line.set_transform(offset_copy(ax.transData, figure, points_aside, 0, "points"))
                for each in (line, keys[label]):
                    each.set(linestyle="none", marker=marker)
            elif np.isfinite(values).sum() == 1:  # one point alone makes no line
                line.set_marker(marker)
    priors = {series.prior: series.colour for series in group if series.prior is not None}
    for prior, own_colour in priors.items():
        is_shared = sum(series.prior == prior for series in group) > 1
        colour = style.INK if is_shared else own_colour
        look = {"linewidth": 0.7, "marker": "<", "markersize": 7, "markevery": [1]}
        line = ax.axhline(prior, color=colour, label="prior", zorder=1.8, clip_on=False)
        keys["prior"] = Line2D([], [], color=style.INK)
        line.set(**look)
        keys["prior"].set(**look)
    names = [series.name for series in group]
    named_clusters = [[names[index] for index in cluster] for cluster in clusters]
    return Drawn(dict(zip(names, means, strict=True)), keys, named_clusters)


def legend_of_names(
    ax: Axes, entries: Sequence[tuple[str, Line2D]], title: str | None = None
) -> None:
    """Add a legend of (name, line) pairs, in which a long name is wrapped and not cut short."""
    style.legend(ax, [line for _, line in entries], [name for name, _ in entries], title)
    if box := ax.get_legend():
        for text, (name, _) in zip(box.get_texts(), entries, strict=True):
            text.set_text(style.wrapped(name, 24))
