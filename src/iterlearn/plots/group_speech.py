"""Works out what each group speaks over time, and charts it inside the group's box."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from iterlearn.agents.languages.optional import COLOUR_COLUMN
from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.plots.colours import by_class, by_grammar
from iterlearn.plots.words import part_label
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.groups import Groups, indices_in


class Chart(NamedTuple):
    """Where a small chart goes, in the units of the axes, and the size of its text in points."""

    left: float
    right: float
    bottom: float
    top: float
    font_size: float

    def across(self, values: Array) -> tuple[Array, Array]:
        """Spread `values`, shaped (generations, ...), over the width. Return each x, and them."""
        values = values if len(values) > 1 else values.repeat(2, axis=0)
        return np.linspace(self.left, self.right, len(values)), values

    def up(self, fractions: Array) -> Array:
        """Return the y of each of these fractions of the height."""
        return self.bottom + fractions * (self.top - self.bottom)

    def label(self, ax: Axes, fraction: float, text: str) -> None:
        """Write `text` to the right of the chart, at this fraction of its height."""
        y = self.bottom + float(np.clip(fraction, 0.07, 0.93)) * (self.top - self.bottom)
        ax.text(self.right + 0.04, y, text, va="center", size=self.font_size, color=style.INK)


@dataclass
class GrammarShares:
    """The `shares` of named grammars or classes, shaped (groups, generations, names)."""

    title: str
    names: list[str]
    colours: list[str]
    shares: Array

    @property
    def description(self) -> str:
        """What a chart shows, as a phrase for the caption."""
        return f"the share of each {self.title}"

    def draw(self, ax: Axes, group: int, chart: Chart) -> None:
        """Stack one group's shares, and label the larger of the last ones."""
        x, shares = chart.across(self.shares[group])
        tops = shares.cumsum(axis=1)
        is_tall = chart.top - chart.bottom > 1.5
        names_fit = max(map(len, self.names)) <= 5
        for share, top, colour, name in zip(
            shares.T, tops.T, self.colours, self.names, strict=True
        ):
            ends = chart.up(top - share), chart.up(top)
            ax.fill_between(x, *ends, color=colour, linewidth=0, gid="shares", zorder=3)
            if share[-1] >= 0.2:
                above = f"{style.literal(name)}\n" if is_tall and names_fit else ""
                below = "\nat end" if share[-1] >= (0.25 if is_tall else 0.5) else ""
                chart.label(ax, top[-1] - share[-1] / 2, f"{above}{share[-1]:.0%}{below}")

    def add_legend(self, ax: Axes) -> None:
        """Name the colours that occur, in the order in which they are stacked."""
        used = np.flatnonzero((self.shares > 0).any(axis=(0, 1)))[::-1]
        patches = [Patch(color=self.colours[index]) for index in used]
        style.legend(ax, patches, [self.names[index] for index in used], self.title)


@dataclass
class GrammarValues:
    """The mean and the 10th and 90th percentiles of a number, shaped (groups, generations, 3).

    Every group's chart has the same scale, which is `span`.
    """

    title: str
    values: Array
    span: tuple[float, float]

    @property
    def description(self) -> str:
        """What a chart shows, as a phrase for the caption."""
        low, high = self.span
        return f"the mean {style.literal(self.title)}, on a scale of {low:.3g} to {high:.3g},"

    def draw(self, ax: Axes, group: int, chart: Chart) -> None:
        """Draw one group's mean as a line within a band, and label its last value."""
        x, values = chart.across(self.values[group])
        mean, low, high = (values.T - self.span[0]) / (self.span[1] - self.span[0])
        ax.fill_between(x, chart.bottom, chart.top, color="#F1F1F1", linewidth=0, zorder=3)
        ends = chart.up(low), chart.up(high)
        ax.fill_between(x, *ends, color=style.colour(0), alpha=0.25, linewidth=0, zorder=3)
        ax.plot(x, chart.up(mean), color=style.colour(0), linewidth=2, gid="mean", zorder=4)
        if np.isfinite(mean[-1]):
            decimals = 2 - int(np.floor(np.log10(self.span[1] - self.span[0])))
            chart.label(ax, mean[-1], f"{round(values[-1, 0], decimals) + 0:.4g}")

    def add_legend(self, ax: Axes) -> None:
        """Add a legend for the speakers' mean and for the band that holds their middle 80%."""
        line = Line2D([], [], color=style.colour(0), linewidth=2)
        band = Patch(color=style.colour(0), alpha=0.25, linewidth=0)
        style.legend(ax, [line, band], ["mean", "middle 80%"], self.title)


def speech_of(
    result: ResultData, groups: Groups, replicate: int, generations: Array
) -> GrammarShares | GrammarValues:
    """Summarise what each group speaks in each of these `generations`.

    Named grammars are counted, by class if there are classes. Others are summarised by the number
    that colours them in the other pictures.
    """
    point = result.info["points"][0]
    seats, count = np.arange(point["seats"]), len(groups.names)
    title, column = _column_to_show(result, replicate)
    if column.name == "grammar":
        key = by_class(result) if point.get("classes") else by_grammar(result)
        names = [*key.names, "other"]
        # The index −1, of a grammar that has no colour, picks the last entry.
        codes = np.array([*key.codes.values(), len(key.names)])[indices_in(list(key.codes), column)]
        counts = np.zeros((count, len(generations), len(names)))
        for index, t in enumerate(generations.tolist()):
            np.add.at(counts[:, index], (groups.of(t, seats), codes[t * len(seats) + seats]), 1)
        with np.errstate(invalid="ignore"):  # a type may have no speakers
            shares = counts / counts.sum(axis=2, keepdims=True)
        colours = [*map(style.colour, range(len(key.names))), style.OTHER]
        return GrammarShares(key.title, names, colours, shares)
    values = np.full((count, len(generations), 3), np.nan)
    for index, t in enumerate(generations.tolist()):
        cells = column.iloc[t * len(seats) : (t + 1) * len(seats)].to_numpy()
        numbers = np.stack(cells)[:, 0] if column.name == "weights" else cells
        members = groups.of(t, seats)
        for group in np.unique(members):
            own = numbers[members == group]
            values[group, index] = own.mean(), *np.quantile(own, [0.1, 0.9])
    low, high = (0, 1) if column.name == "rate" else (np.nanmin(values), np.nanmax(values))
    return GrammarValues(title, values, (low, high if high > low else low + abs(low) + 1))


def _column_to_show(result: ResultData, replicate: int) -> tuple[str, pd.Series]:
    """Return the column of `learners` that stands for the grammars, after a label for it."""
    reader, point = reader_of(result), result.info["points"][0]
    labels = {
        "grammar": "grammar",
        COLOUR_COLUMN: point.get("colour", "grammar"),
        "rate": "rate",
        "value": "grammar",
        "weights": part_label(point, 0),
    }
    stored = reader.store.column_names("learners.parquet")
    columns = (reader.columns("learners", replicate, [x])[x] for x in labels if x in stored)
    # A column that only a sweep's other points have is empty here.
    column = next(column for column in columns if column.notna().all())
    return labels[column.name], column
