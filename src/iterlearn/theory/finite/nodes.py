"""One generation of the clitics model, computed at a grid of mean rates called nodes.

`totals.py` explains the method, and chains these steps together.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import fft, sparse

from iterlearn.agents.languages.capabilities import Rated
from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions
from iterlearn.models.spec import Spec
from iterlearn.theory.budget import Budget
from iterlearn.theory.finite.states import power
from iterlearn.theory.numerics import counts
from iterlearn.theory.numerics.seats import Groups

INTERPOLATION_ORDER = 8  # The number of nodes from which a rate is interpolated.
_NODES_PER_WINDOW = 8
_TAIL = 32  # A window leaves out totals whose chance is at most exp(−_TAIL).


class _Window(NamedTuple):
    """The distribution of the next total from a few nodes, over the range where it is not tiny.

    Attributes:
        nodes: The nodes that this window covers.
        first: The smallest total in the range.
        running: The chance of each total with the replicate still running, as (nodes, totals).
        ended: The same for a replicate that stops there, or None if that is too unlikely to count.
    """

    nodes: slice
    first: int
    running: Array
    ended: Array | None


class NodeStep:
    """The distribution of the next generation, given that the mean rate is at each node.

    Attributes:
        items: N, such that every learner's rate is a multiple of 1/N.
        max_total: The total when everyone speaks EP, which is N × seats.
        stops: The grammars at whose fixation a replicate stops.
        type_shares: A newcomer's chance of each grammar, as (types, nodes, 2).
        type_rates: A newcomer's mean rate, as (types, nodes).
        speakers: The chance of each number of EP speakers, as (nodes, seats + 1).
        transition: The weight that each node passes to each next node, as (next nodes, nodes).
        running: Σ chance · rateᵏ for k = 0, 1, 2 over the replicates that run on, as (nodes, 3).
        ended: The same sums over the replicates that stop.
    """

    def __init__(self, spec: Spec, t: int, groups: Groups, nodes: Array, budget: Budget) -> None:
        now, self.sizes = spec.at(t), groups.sizes.tolist()
        self.items = rate_denominator(now)
        self.max_total = self.items * spec.seats
        self.stops = [
            grammar for grammar in (0, 1) if spec.stop and spec.stop.reached(np.array(grammar))
        ]
        # The axes are type, grammar, node, and how many enclitics the adult says in N items.
        distributions = np.zeros((len(now.types), 2, len(nodes), self.items + 1))
        for learner_type, (classical, european) in zip(now.types, distributions, strict=True):
            items = now.length(learner_type)
            heard = counts.chances(np.stack([1 - nodes, nodes], axis=-1), items)
            choice = np.asarray(
                counts.choices(now.language.offering(Rated), learner_type, items, t)
            )
            classical[:, :: self.items // items] = heard * choice[:, 0]
            european[:, -1] = heard @ choice[:, 1]
        self.type_shares = distributions.sum(axis=-1).swapaxes(1, 2)
        self.type_rates = distributions.sum(axis=1) @ np.linspace(0, 1, self.items + 1)
        self._seat_distributions = np.tensordot(groups.types(now), distributions, 1)
        spans = list(self._window_ranges())
        cells = _NODES_PER_WINDOW * sum(length for _, _, length in spans)
        budget.spend((4 + 2 * len(self.sizes)) * cells, too_large_reason(spec), cells)
        self.windows = [self._window(*span) for span in spans]
        self.speakers = _success_counts(self.sizes, self._seat_distributions[:, 1].sum(axis=-1))
        self._summarise_windows(len(nodes))

    def _window_ranges(self) -> Iterator[tuple[slice, int, int]]:
        """Yield each window's nodes, its first total and its length.

        A window holds all but a negligible tail. By Chernoff's bound, for any λ above 0, the total
        passes (ln E exp(λ · total) + tail)/λ with a chance below exp(−tail).
        """
        slopes = np.geomspace(1e-3 / self.max_total**0.5, 500, 60) / self.items
        slopes = np.concatenate([slopes, -slopes])
        moments = self._seat_distributions.sum(axis=1) @ np.exp(
            np.outer(np.arange(self.items + 1), slopes)
        )
        bounds = (np.tensordot(self.sizes, np.log(moments), 1) + _TAIL) / slopes
        high, low = bounds[:, slopes > 0].min(axis=1), bounds[:, slopes < 0].max(axis=1)
        for nodes in (
            slice(i, i + _NODES_PER_WINDOW) for i in range(0, len(low), _NODES_PER_WINDOW)
        ):
            first = max(math.floor(low[nodes].min()), 0)
            yield nodes, first, min(math.ceil(high[nodes].max()), self.max_total) - first + 1

    def _window(self, nodes: slice, first: int, length: int) -> _Window:
        """Compute the chances of `length` totals, from `first` up, at each of these nodes."""

        def convolve(distributions: Array) -> Array:
            """Convolve one learner's distribution over all the seats, within the window.

            The input is (groups, nodes, N + 1), and the result is (nodes, length).
            """
            size = fft.next_fast_len(max(length, self.items + 1), real=True)
            transform = np.ones((distributions.shape[1], size // 2 + 1), dtype=complex)
            for seats, one_seat in zip(self.sizes, fft.rfft(distributions, size), strict=True):
                significant = one_seat.real**2 + one_seat.imag**2 > math.exp(-2 * _TAIL / seats)
                transform[significant] *= power(one_seat[significant], seats)
                transform[~significant] = 0
            wrapped: Array = fft.irfft(transform, size)
            return np.roll(wrapped, -first, axis=1)[:, :length]

        distributions = self._seat_distributions[:, :, nodes]
        fixation_chances = (distributions.sum(axis=-1) ** np.array(self.sizes)[:, None, None]).prod(
            axis=0
        )
        if not (
            stops := [
                grammar
                for grammar in self.stops
                if fixation_chances[grammar].max() > math.exp(-2 * _TAIL)
            ]
        ):
            return _Window(nodes, first, convolve(distributions.sum(axis=1)), None)
        ended = np.add.reduce([convolve(distributions[:, grammar]) for grammar in stops])
        return _Window(nodes, first, convolve(distributions.sum(axis=1)) - ended, ended)

    def _summarise_windows(self, count: int) -> None:
        """Compute `transition`, `running` and `ended` from the windows, for `count` nodes."""
        rates = np.linspace(0, 1, self.max_total + 1)
        node_weights, powers = interpolation_weights(rates, count), rates[:, None] ** np.arange(3)
        transition = np.zeros((count, count))
        self.running, self.ended = np.zeros((2, count, 3))
        for nodes, first, running, ended in self.windows:
            totals = slice(first, first + running.shape[1])
            transition[nodes] = running @ node_weights[totals]
            self.running[nodes] = running @ powers[totals]
            if ended is not None:
                self.ended[nodes] = ended @ powers[totals]
        self.transition = sparse.csr_array(transition.T)

    def totals(self, running: Array, ended: Array, bin_width: int) -> Array:
        """Return the distribution of the total divided by `bin_width`, to the nearest whole number.

        `running` and `ended` are weights on the previous generation's nodes, as (rows, nodes). They
        apply to the replicates that run on and to those that stop. The result has the shape (rows,
        bins).
        """
        chances = np.zeros((len(running), (self.max_total + bin_width // 2) // bin_width + 1))
        for nodes, first, *distributions in self.windows:
            for weights, distribution in zip((running, ended), distributions, strict=True):
                if distribution is not None:
                    bins = (first + bin_width // 2 + np.arange(distribution.shape[1])) // bin_width
                    summed = np.add.reduceat(
                        distribution, np.unique(bins, return_index=True)[1], axis=1
                    )
                    chances[:, bins[0] : bins[-1] + 1] += weights[:, nodes] @ summed
        return chances


def rate_denominator(now: Conditions) -> int:
    """Return N, the least number such that every learner's rate is a multiple of 1/N."""
    return math.lcm(*map(now.length, now.types))


def too_large_reason(spec: Spec) -> str:
    """Return the reason to give if this spec is too large for the budget."""
    return f"{spec.seats:,} seats with lessons of {spec.longest:,} items have too many totals"


def _success_counts(sizes: list[int], chances: Array) -> Array:
    """Return the distribution of the number of successes among all the seats, at each node.

    `sizes` is each group's number of seats, and `chances` is one seat's chance of success, as
    (groups, nodes). The result has the shape (nodes, seats + 1).
    """
    distributions = [
        counts.chances(np.stack([1 - chance, chance], axis=-1), size)
        for size, chance in zip(sizes, np.clip(chances, 0, 1), strict=True)
    ]
    if len(distributions) == 1:
        return distributions[0]
    length = sum(sizes) + 1
    return np.asarray(
        fft.irfft(
            math.prod(fft.rfft(distribution, length) for distribution in distributions), length
        )
    )


def interpolation_weights(rates: Array, count: int) -> sparse.csr_array:
    """Return the Lagrange weights that interpolate each rate from the nodes around it.

    There are `count` nodes, and the shape is (rates, nodes). Past either end, the nodes are
    mirrored.
    """
    position = np.arcsin(np.sqrt(rates)) / (np.pi / 2) * (count - 1)
    first = np.floor(position).astype(int) - (INTERPOLATION_ORDER // 2 - 1)
    offsets = np.arange(INTERPOLATION_ORDER)
    gaps = (position - first)[:, None] - offsets
    weights = np.empty_like(gaps)
    for node in offsets:
        others = offsets != node
        weights[:, node] = gaps[:, others].prod(axis=1) / (node - offsets[others]).prod()
    nodes = count - 1 - np.abs(count - 1 - np.abs(first[:, None] + offsets))
    starts = np.arange(len(rates) + 1) * INTERPOLATION_ORDER
    return sparse.csr_array((weights.ravel(), nodes.ravel(), starts), (len(rates), count))
