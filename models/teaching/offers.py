"""Each learner's chance of each elder in one generation, where that depends on their grammars."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.arrays import Array, Rng
from iterlearn.networks.network import Network
from iterlearn.networks.preferences import Preference
from iterlearn.networks.teachers import by_row, draw_places, running_sums, share_out

_WORTH_COMPILING = 200_000  # entries


class Appeal(NamedTuple):
    """To the learners of a line, an elder appeals by weights[line · stride + cell[elder]].

    Elders are numbered as in `Lines.row_and_age`.
    """

    weights: Array
    cell: Array
    stride: int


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

    @property
    def are_many(self) -> bool:
        """Whether compiled loops pay. A complete network's long lines are searched instead."""
        return self.network.arcs is not None and len(self.plain) >= _WORTH_COMPILING

    def appeal(self, held: Array, preference: Preference, language: Listed, t: int) -> Appeal:
        """`held` is the grammars, by row and age."""
        size, looks = language.size, preference.looks
        shares = np.ones((1, size)) if looks == "grammar" else self._shares(held.ravel(), size)
        weights = preference.weights(shares, language, t).ravel()
        if looks == "teacher":
            cells = held + size * self.line_of(np.arange(len(held)))[:, None]
            return Appeal(weights.take(cells.ravel()), np.arange(held.size), 0)
        return Appeal(weights, held.ravel(), size if looks == "learner" else 0)

    def _shares(self, held: Array, size: int) -> Array:
        if self.are_many:
            from iterlearn.models.teaching import _kernels

            return _kernels.shares(self.starts, self.row_and_age, self.plain, held, size)
        cells, lines = held.take(self.row_and_age) + self.line * size, len(self.starts) - 1
        return np.bincount(cells, self.plain, lines * size).reshape(lines, size)

    def weights(self, appeal: Appeal) -> Array:
        return appeal.weights.take(appeal.cell.take(self.row_and_age) + self.line * appeal.stride)

    def chances(self, appeal: Appeal) -> Array:
        """Each entry's. A line whose appeal is all 0 stays plain."""
        return by_row(self.plain * self.weights(appeal), self.starts, self.plain)


@dataclass(frozen=True, eq=False)
class Offers:
    """`places` is where the elders are kept, by row and age."""

    lines: Lines
    places: Array
    appeal: Appeal

    @cached_property
    def place(self) -> Array:
        """Of each entry's elder."""
        return self.places.take(self.lines.row_and_age)

    @cached_property
    def chance(self) -> Array:
        """Of each entry. It sums to 1 over each line."""
        return self.lines.chances(self.appeal)

    @cached_property
    def _sums(self) -> Array:
        return running_sums(self.chance)

    def _ends(self, rows: Array) -> tuple[Array, Array]:
        line = self.lines.line_of(rows)
        return self.lines.starts.take(line), self.lines.starts.take(line + 1)

    def draw(self, rows: Array, rng: Rng) -> Array:
        """The place of one teacher for each row."""
        lines = self.lines
        if lines.are_many:
            from iterlearn.models.teaching import _kernels

            every = lines.starts, lines.row_and_age, lines.plain
            entries = _kernels.draw(*every, self.appeal, rows, rng.random(len(rows)))
        else:
            entries = draw_places(self._sums, *self._ends(rows), rng)
        return self.places.take(lines.row_and_age.take(entries))

    def split(
        self, rows: Array, items: Array, rng: Rng, factors: Array | None = None
    ) -> tuple[Array, Array, Array]:
        """A fresh teacher for each item: the row, place and count of every share.

        `factors`, which are by place, multiply the elders' chances.
        """
        if factors is None:
            sums = self._sums
        else:
            weights = self.chance * factors[self.place]
            sums = running_sums(by_row(weights, self.lines.starts, self.lines.plain))
        request, entry, counts = share_out(*self._ends(rows), items, sums, rng)
        return rows[request], self.place[entry], counts

    def mean(self, values: Array, rows: Array) -> Array:
        """Each row's mean of its teachers' `values`, which are by place."""
        shape = len(self.lines.starts) - 1, len(values)
        matrix = sparse.csr_array((self.chance, self.place, self.lines.starts), shape)
        return np.asarray((matrix @ values)[self.lines.line_of(rows)])
