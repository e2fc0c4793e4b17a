"""The size of every seat's dot in a picture of a network, and the key that explains it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.plots import style
from iterlearn.plots.layout import Layout
from iterlearn.plots.recorded import RecordedReplicate, recorded_replicate
from iterlearn.results.data import ResultData
from iterlearn.results.influence import influence_in

# These are radii, as multiples of the layout's own. The smallest dot must still show its colour.
_SMALLEST, _LARGEST = 0.35, 4.0
_LARGEST_RADIUS = 0.055  # in the unit square
_LARGEST_FACTOR = 10


@dataclass
class Sizing:
    """What the sizes of the dots show.

    Attributes:
        name: What a dot's area stands for, or "" if all dots are alike.
        values: Each learner's number, shaped (generations, seats). It is NaN where it is missing.
        low: The value that has no area, which is 0 unless some are negative.
        mean: The value that has the layout's usual dot, if the largest dot then fits.
        high: The value that has the largest dot.
        factor: The width of all dots is multiplied by this.
    """

    name: str
    values: Array
    low: float = 0
    mean: float = 1
    high: float = 1
    factor: float = 1

    def radii(self, layout: Layout, t: int) -> Array:
        """Return the radius of each shown seat in generation `t`, shaped (shown seats,)."""
        return self._radii_of(self.values[t, layout.shown], layout.radius)

    def _radii_of(self, values: Array, usual: float) -> Array:
        """Return the radii whose areas are in proportion to these `values`."""
        if self.high == self.low:
            return np.full(len(values), _SMALLEST * usual)
        span = self.high - self.low
        largest = usual * math.sqrt(span / (self.mean - self.low))
        largest = min(largest, _LARGEST * usual, _LARGEST_RADIUS)
        radii = largest * np.sqrt((values - self.low) / span)
        return np.asarray(self.factor * np.fmax(radii, _SMALLEST * usual))

    @property
    def caption(self) -> str:
        """A sentence that says what the sizes mean, or "" if all dots are alike."""
        if self.name == "influence":
            return (
                "A dot's area shows its seat's influence: the chance that a neutral variant from "
                "there takes over."
            )
        missing = " Seats without one get the smallest." if np.isnan(self.values).any() else ""
        return f"A dot's area shows its {style.literal(self.name)}.{missing}" if self.name else ""

    def add_key(self, ax: Axes, layout: Layout) -> None:
        """Draw dots of a few round values under the network, on its own scale."""
        if not self.name or self.high == self.low:
            return
        examples = self.low + (self.high - self.low) * np.array([1, 0.4, 0.1])
        rounded = np.array(
            [float(f"{examples[0]:.2g}"), *(float(f"{x:.1g}") for x in examples[1:])]
        )
        values = np.array(sorted({max(value, self.low) for value in rounded}))
        radii = self._radii_of(values, layout.radius)
        (left, right), bottom = ax.get_xlim(), ax.get_ylim()[0]
        step = max(2.4 * radii.max(), 0.13)
        x = (left + right) / 2 + step * (np.arange(len(values)) - (len(values) - 1) / 2)
        y = bottom - radii.max() - 0.01
        for centre, radius, value in zip(x, radii, values, strict=True):
            ax.add_patch(Circle((centre, y), radius, fc="none", ec=style.INK, clip_on=False))
            ax.text(
                centre, y - radii.max() - 0.01, f"{value:g}", ha="center", va="top", size="small"
            )
        ax.text(x[0] - step / 2, y, style.literal(self.name, 28), ha="right", va="center")
        ax.set_ylim(bottom=y - radii.max() - 0.06)


def even_sizing(shape: tuple[int, int], factor: float = 1) -> Sizing:
    """Return dots that are all alike, for this `shape` of generations and seats."""
    return Sizing("", np.broadcast_to(1.0, shape), factor=factor)


def sizings_of(results: Sequence[ResultData], replicate: int, size: str | float) -> list[Sizing]:
    """Work out what the argument `size` asks for in each of these results, on one scale for all."""
    replicates = [recorded_replicate(result, replicate) for result in results]
    if not isinstance(size, str):
        if isinstance(size, bool) or not isinstance(size, Real) or not 0 < size <= _LARGEST_FACTOR:
            raise InputError(
                f'cannot be {size!r}. Give "influence", the name of a numeric attribute or trait, '
                f"or a number above 0 and up to {_LARGEST_FACTOR} that multiplies a dot's width.",
                "size",
            )
        return [even_sizing(recorded.shape, size) for recorded in replicates]
    named = [_numbers(*pair, size) for pair in zip(results, replicates, strict=True)]
    low = min(0, *(np.nanmin(values) for _, values in named))
    mean = float(np.mean([np.nanmean(values) for _, values in named]))
    high = max(np.nanmax(values) for _, values in named)
    return [Sizing(name, values, low, mean, high) for name, values in named]


def _numbers(result: ResultData, recorded: RecordedReplicate, size: str) -> tuple[str, Array]:
    """Return the label of what `size` names, and its values shaped (generations, seats)."""
    if size == "influence" and size not in recorded.traits:
        return size, np.broadcast_to(influence_in(result), recorded.shape)
    return recorded.sizes(size)
