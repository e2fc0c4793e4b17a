"""The law of a measure in each generation, on its own values or in bins."""

from typing import NamedTuple

import numpy as np

from iterlearn.base.arrays import Array

BINS = 41
_DIGITS = 11  # values that agree this far are one


class Histogram(NamedTuple):
    """`chances[generation, i]` is that of the values from `low[i]` to `high[i]`, perhaps equal."""

    low: Array
    high: Array
    chances: Array

    @classmethod
    def of(cls, values: Array, chances: Array) -> "Histogram":
        """On the distinct `values`, of which `chances` has a column for each."""
        distinct, place = np.unique(values.round(_DIGITS) + 0.0, return_inverse=True)
        return cls(distinct, distinct, _summed(place, chances, len(distinct)))

    def binned(self, edges: Array) -> "Histogram":
        middle = (self.low + self.high) / 2
        chances = _summed(bin_of(middle, edges), self.chances, len(edges) - 1)
        return Histogram(edges[:-1], edges[1:], chances)


def _summed(place: Array, chances: Array, count: int) -> Array:
    return np.array([np.bincount(place, row, count) for row in chances])


def bin_of(values: Array, edges: Array) -> Array:
    """A value on an edge goes up, however it was rounded. The end bins take what lies beyond."""
    slack = 1e-9 * (edges[1] - edges[0])
    return np.asarray(edges[1:-1].searchsorted(values + slack))


def edges_for(values: Array, bins: int = BINS) -> Array:
    """About that many even bins. Evenly spaced values, such as shares, fall equally into them."""
    distinct = np.unique(values.round(_DIGITS))
    if len(distinct) == 1:
        return np.asarray(distinct + np.array([-0.5, 0.5]) / bins)
    gaps, reach = np.diff(distinct), np.ptp(distinct)
    step = np.quantile(gaps, 0.25, method="lower")
    if np.isclose(gaps / step, (gaps / step).round(), 0, 1e-4).mean() < 0.8 or step < reach / 1e4:
        return np.linspace(distinct[0], distinct[-1], bins + 1)
    steps = round(reach / step) + 1
    width = step * np.ceil(steps / bins)
    anchor = distinct[np.abs(gaps - step).argmin()] - step / 2
    start = anchor + step * np.floor((distinct[0] - anchor) / step + 1e-3)
    return np.asarray(start + width * np.arange((distinct[-1] - start) // width + 2))
