"""The colour of every learner in a replicate, by category or along a scale."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from iterlearn.base.arrays import Array
from iterlearn.plots import style


@dataclass
class Colouring:
    """The colour of every learner in a replicate, with what a legend needs to explain it.

    Attributes:
        name: What the colours show, such as "grammar" or "rate".
        indices: Each learner's index into `palette`, shaped (generations, seats).
        palette: The colours.
        names: The label of each colour, if they stand for categories. Otherwise it is empty.
        span: The values at the two ends of the palette, if the colours stand for numbers.
        values: Those numbers, unrounded and unclipped, shaped (generations, seats).
    """

    name: str
    indices: Array
    palette: list[str]
    names: list[str]
    span: tuple[float, float] | None = None
    values: Array | None = None

    @classmethod
    def of_numbers(cls, name: str, values: Array, low: float, high: float) -> "Colouring":
        """Colour `values`, shaped (generations, seats), from `low` to `high`. NaN is grey."""
        high = high if high > low else low + abs(low) + 1
        indices = np.nan_to_num(np.clip((values - low) / (high - low), 0, 1) * 255, nan=256)
        palette = [*style.ramp(256), style.OTHER]
        return cls(name, indices.round().astype(np.uint16), palette, [], (low, high), values)

    @classmethod
    def of_categories(
        cls, name: str, codes: Array, names: list[str], colour: Callable[[int], str]
    ) -> "Colouring":
        """Colour by `codes`, which index `names` and are shaped (generations, seats).

        `colour` is `style.colour` for grammars, and `style.group_colour` for groups of speakers. An
        index of −1, or one that has no colour, is drawn grey and labelled "other".
        """
        palette = [each for each in map(colour, range(len(names))) if each != style.OTHER]
        coloured = names[: len(palette)]
        is_other = (codes < 0) | (codes >= len(coloured))
        indices = np.where(is_other, len(coloured), codes).astype(np.uint8)
        labels = [*coloured, "other"] if is_other.any() else coloured
        return cls(name, indices, [*palette, style.OTHER], labels)

    @classmethod
    def of_attribute(cls, name: str, texts: list[str], generations: int) -> "Colouring":
        """Colour by an attribute, given each seat's value as text. A seat without one is grey.

        Numbers get a scale if there are more of them than colours, unless they number communities.
        Otherwise the commonest values each get a colour, in the order of the seats.
        """
        shape, most = (generations, len(texts)), len(style.GROUP_PALETTE)
        counts = pd.Series(texts).value_counts(sort=False).drop("", errors="ignore")
        numbers = as_numbers(texts)
        if numbers is not None and len(counts) > most and name.casefold() != "community":
            values = np.broadcast_to(numbers, shape)
            return cls.of_numbers(name, values, np.nanmin(numbers), np.nanmax(numbers))
        names = counts.index[counts.index.isin(counts.nlargest(most).index)]
        codes = np.broadcast_to(names.get_indexer(texts), shape)
        return cls.of_categories(name, codes, names.tolist(), style.group_colour)

    def at(self, generations: int | Array, seats: Array) -> Array:
        """Return the colours of the holders of these `seats` in one generation, or in one each."""
        return np.asarray(np.array(self.palette)[self.indices[generations, seats]])

    @property
    def legend(self) -> tuple[str, list[str], tuple[float, float] | None]:
        """All that the legend says, for comparing it with another's."""
        return self.name, self.names, self.span

    @property
    def caption(self) -> str:
        """A sentence about the grey seats, which a colour bar does not explain, or else ""."""
        has_gaps = self.values is not None and np.isnan(self.values).any()
        return f"Grey seats have no {style.literal(self.name)}." if has_gaps else ""

    def add_legend(self, ax: Axes) -> None:
        """Add a legend of the categories to `ax`, or a colour bar if the colours are numbers."""
        if self.span is None:
            dots = [
                Line2D([], [], marker="o", linestyle="", color=colour) for colour in self.palette
            ]
            style.legend(ax, dots[: len(self.names)], self.names, self.name)
        else:
            scale = ScalarMappable(Normalize(*self.span), style.SCALE)
            ax.figure.colorbar(scale, ax=ax, label=style.literal(self.name), shrink=0.7)


def on_one_scale(colourings: list[Colouring]) -> list[Colouring]:
    """Stretch the scales of colourings that show the same number, so that one bar serves all."""
    ends = [end for each in colourings for end in each.span or ()]
    if len({each.name for each in colourings}) > 1:
        return colourings
    return [
        each
        if each.values is None
        else Colouring.of_numbers(each.name, each.values, min(ends), max(ends))
        for each in colourings
    ]


def as_numbers(texts: list[str]) -> Array | None:
    """Return an attribute's values as numbers, shaped (seats,), or None if they are not numbers.

    A value that is empty or "NA" becomes NaN.
    """
    column = pd.Series(texts, dtype=str)
    numbers = pd.to_numeric(column, errors="coerce").to_numpy(float)
    is_missing = column.isin(["", "NA", "nan", "NaN"]).to_numpy()
    return numbers if (np.isfinite(numbers) | is_missing).all() and not is_missing.all() else None
