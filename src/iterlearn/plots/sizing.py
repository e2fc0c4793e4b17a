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
from iterlearn.plots.recorded import RecordedReplicate, recorded_replicate
from iterlearn.results.data import ResultData
from iterlearn.results.influence import influence_in

# These are radii, as multiples of the layout's own. The smallest dot must still show its colour.
_SMALLEST, _LARGEST = 0.45, 5.0
_LARGEST_RADIUS = 0.055  # in the unit square
_LARGEST_FACTOR = 10


@dataclass
class Sizing:
    """What the sizes of the dots show.

    Attributes:
        name: What a dot's area stands for, or "" if all dots are alike.
        values: Each learner's number, shaped (generations, seats). It is NaN where it is missing.
        smallest: The radius of the smallest dot, which smaller values get too.
        largest: The radius of the dot for the value `high`.
        low: The value that would have no area, which is 0 unless some are negative.
        high: The highest value.
    """

    name: str
    values: Array
    smallest: float
    largest: float
    low: float = 0
    high: float = 1

    def radii(self, t: int, seats: Array) -> Array:
        """Return the radii of these `seats` in generation `t`."""
        return self._radii_of(self.values[t, seats])

    def _radii_of(self, values: Array) -> Array:
        """Return the radii whose areas are in proportion to these `values`."""
        areas = (values - self.low) / (self.high - self.low or 1)
        return np.asarray(np.fmax(self.largest * np.sqrt(areas), self.smallest))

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

    def add_key(self, ax: Axes) -> None:
        """Draw dots of a few round values under the network, on its own scale."""
        if not self.name or self.high == self.low:
            return
        examples = self.low + (self.high - self.low) * np.array([1, 0.4, 0.1])
        rounded = np.array(
            [float(f"{examples[0]:.2g}"), *(float(f"{x:.1g}") for x in examples[1:])]
        )
        values = np.array(sorted({max(value, self.low) for value in rounded}))
        radii = self._radii_of(values)
        (left, right), bottom = ax.get_xlim(), ax.get_ylim()[0]
        step = max(2.4 * radii.max(), 0.13)
        x = (left + right) / 2 + step * (np.arange(len(values)) - (len(values) - 1) / 2)
        y = bottom - radii.max() - 0.01
        for centre, radius, value in zip(x, radii, values, strict=True):
            ax.add_patch(Circle((centre, y), radius, fc="none", ec=style.INK, clip_on=False))
            ax.text(
                centre, y - radii.max() - 0.01, f"{value:g}", ha="center", va="top", size="small"
            )
        meaning = "\n(chance to take over)" if self.name == "influence" else ""
        ax.text(x[0] - step / 2, y, style.literal(self.name, 28) + meaning, ha="right", va="center")
        ax.set_ylim(bottom=y - radii.max() - 0.06)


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
        return [
            Sizing("", np.broadcast_to(1.0, recorded.shape), 0, size * recorded.layout.radius)
            for recorded in replicates
        ]
    named = [_numbers(*pair, size) for pair in zip(results, replicates, strict=True)]
    low = min(0, *(np.nanmin(values) for _, values in named))
    mean = float(np.mean([np.nanmean(values) for _, values in named]))
    high = max(np.nanmax(values) for _, values in named)
    # The mean value gets the usual dot, unless the largest would then crowd the picture.
    usual = min(recorded.layout.radius for recorded in replicates)
    ratio = math.sqrt((high - low) / (mean - low)) if mean > low else 1
    largest = min(usual * min(ratio, _LARGEST), _LARGEST_RADIUS)
    return [Sizing(name, values, _SMALLEST * usual, largest, low, high) for name, values in named]


def _numbers(result: ResultData, recorded: RecordedReplicate, size: str) -> tuple[str, Array]:
    """Return the label of what `size` names, and its values shaped (generations, seats)."""
    if size == "influence" and size not in recorded.traits:
        return size, np.broadcast_to(influence_in(result), recorded.shape)
    return recorded.sizes(size)
