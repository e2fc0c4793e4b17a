"""The distribution of a measure in each generation, over its exact values or over bins."""

from typing import NamedTuple

import numpy as np

from iterlearn.base.arrays import Array

BINS = 41  # This is the default number of bins.
_DIGITS = 11  # Values that agree to this many decimal places count as the same value.


class Histogram(NamedTuple):
    """The probability that a measure falls in each bin, in each generation.

    Attributes:
        low: The lower edge of each bin, of shape (bins,).
        high: The upper edge of each bin, which equals `low` for a bin of one exact value.
        chances: The probabilities, of shape (generations, bins).
    """

    low: Array
    high: Array
    chances: Array

    @classmethod
    def of(cls, values: Array, chances: Array) -> "Histogram":
        """Build a histogram with a bin for each distinct value, adding up any repeated values.

        `values` has shape (outcomes,), and `chances` has shape (generations, outcomes).
        """
        rounded = values.round(_DIGITS) + 0.0  # Adding 0 turns −0.0 into 0.0.
        distinct, bin_indices = np.unique(rounded, return_inverse=True)
        return cls(distinct, distinct, _sum_by_bin(bin_indices, chances, len(distinct)))

    def binned(self, edges: Array) -> "Histogram":
        """Regroup into the bins between `edges`. Each old bin goes where its midpoint falls."""
        midpoints = (self.low + self.high) / 2
        chances = _sum_by_bin(bin_of(midpoints, edges), self.chances, len(edges) - 1)
        return Histogram(edges[:-1], edges[1:], chances)


def _sum_by_bin(bin_indices: Array, chances: Array, bins: int) -> Array:
    """Sum chances (generations, outcomes) into (generations, bins), given each outcome's bin."""
    return np.array([np.bincount(bin_indices, row, bins) for row in chances])


def bin_of(values: Array, edges: Array) -> Array:
    """Return the index of the bin that each value falls in, given `edges` of shape (bins + 1,).

    A value on an edge goes into the upper bin, even after a rounding error. Values beyond the
    outer edges go into the first or last bin.
    """
    tolerance = 1e-9 * (edges[1] - edges[0])
    return np.asarray(edges[1:-1].searchsorted(values + tolerance))


def edges_for(values: Array, bins: int = BINS) -> Array:
    """Choose the edges of about `bins` equally wide bins that cover the values.

    If the values lie on a regular grid, as shares of a population do, every bin covers the same
    number of grid points. Otherwise the histogram would show false peaks.
    """
    distinct = np.unique(values.round(_DIGITS))
    if len(distinct) == 1:
        return np.asarray(distinct + np.array([-0.5, 0.5]) / bins)
    gaps, value_range = np.diff(distinct), np.ptp(distinct)
    step = np.quantile(gaps, 0.25, method="lower")  # This is the grid's spacing, if there is one.
    share_on_grid = np.isclose(gaps / step, (gaps / step).round(), rtol=0, atol=1e-4).mean()
    if share_on_grid < 0.8 or step < value_range / 1e4:
        return np.linspace(distinct[0], distinct[-1], bins + 1)
    grid_points = round(value_range / step) + 1
    width = step * np.ceil(grid_points / bins)
    # Edges lie halfway between grid points, starting from just below the smallest value.
    halfway_point = distinct[np.abs(gaps - step).argmin()] - step / 2
    first_edge = halfway_point + step * np.floor((distinct[0] - halfway_point) / step + 1e-3)
    edge_count = (distinct[-1] - first_edge) // width + 2
    return np.asarray(first_edge + width * np.arange(edge_count))
