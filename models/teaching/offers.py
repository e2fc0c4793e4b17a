"""Each learner's chance of each elder in one generation, where that depends on their grammars."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.arrays import Array, Rng
from iterlearn.networks.network import Network
from iterlearn.networks.preferences import Preference
from iterlearn.networks.teachers import by_row, draw_places, running_sums, share_out


class Lines(NamedTuple):
    """Every possible teacher, in a line for each learner or, if all teach all, each replicate.

    An entry is a row of the state at one age, with the ages of a row next to each other.
    """

    network: Network
    ages: int
    starts: Array  # of the lines
    line: Array  # each entry's
    row_and_age: Array  # each entry's, as row · ages + age
    plain: Array  # its chance by the network alone

    @classmethod
    def of(cls, network: Network, replicates: int, ages: int) -> "Lines":
        if network.arcs is None:
            lengths, row = np.full(replicates, network.size), np.arange(replicates * network.size)
            plain = np.full(len(row), 1 / network.size)
        else:
            chances = network.chances
            lengths, plain = (
                np.tile(x, replicates) for x in (np.diff(chances.indptr), chances.data)
            )
            row = (chances.indices + network.size * np.arange(replicates)[:, None]).ravel()
        line = np.repeat(np.arange(len(lengths)), lengths * ages)
        starts = np.append(0, lengths.cumsum() * ages)
        row_and_age = (row[:, None] * ages + np.arange(ages)).ravel()
        return cls(network, ages, starts, line, row_and_age, plain.repeat(ages) / ages)

    def line_of(self, rows: Array) -> Array:
        return rows // self.network.size if self.network.arcs is None else rows

    def preferred(self, held: Array, preference: Preference, language: Listed, t: int) -> Array:
        """Each entry's chance. `held` is by row and age. A line of zeros stays plain."""
        size, lines = language.size, len(self.starts) - 1
        shares: Array = np.ones((1, size))
        if preference.looks != "grammar":
            cells = held.take(self.row_and_age)
            cells += self.line * size
            shares = np.bincount(cells, self.plain, lines * size).reshape(lines, size)
        weights = preference.weights(shares, language, t)
        if preference.looks == "learner":
            appeal = weights.take(cells)
        else:
            own = self.line_of(np.arange(len(held)))[:, None] if len(shares) > 1 else 0
            appeal = weights[own, held].take(self.row_and_age)
        appeal *= self.plain
        return by_row(appeal, self.starts, self.plain)


class Offers(NamedTuple):
    """`place` is where each entry's elder is kept, and `chance` sums to 1 over each line."""

    lines: Lines
    place: Array
    chance: Array
    sums: Array

    @classmethod
    def of(cls, lines: Lines, place: Array, chance: Array) -> "Offers":
        return cls(lines, place, chance, running_sums(chance))

    def _ends(self, rows: Array) -> tuple[Array, Array]:
        line = self.lines.line_of(rows)
        return self.lines.starts.take(line), self.lines.starts.take(line + 1)

    def draw(self, rows: Array, rng: Rng) -> Array:
        """The place of one teacher for each row."""
        return self.place.take(draw_places(self.sums, *self._ends(rows), rng))

    def split(self, rows: Array, items: Array, rng: Rng) -> tuple[Array, Array, Array]:
        """A fresh teacher for each item: the row, place and count of every share."""
        request, entry, counts = share_out(*self._ends(rows), items, self.sums, rng)
        return rows[request], self.place[entry], counts

    def times(self, appeal: Array) -> "Offers":
        """With each elder's chance multiplied by its `appeal`, which is by place."""
        lines = self.lines
        chance = by_row(self.chance * appeal[self.place], lines.starts, lines.plain)
        return Offers.of(lines, self.place, chance)

    def mean(self, values: Array, rows: Array) -> Array:
        """Each row's mean of its teachers' `values`, which are by place."""
        shape = len(self.lines.starts) - 1, len(values)
        matrix = sparse.csr_array((self.chance, self.place, self.lines.starts), shape)
        return np.asarray((matrix @ values)[self.lines.line_of(rows)])
