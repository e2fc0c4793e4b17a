"""Every learner's possible teachers as flat arrays, and the weight that a preference gives each."""

from typing import NamedTuple

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.arrays import Array
from iterlearn.models.history import History
from iterlearn.models.state import State
from iterlearn.networks.network import Network
from iterlearn.networks.preferences import PossibleTeachers, Preference

_WORTH_COMPILING = 200_000  # candidates


class Weights(NamedTuple):
    """A preference's weights, kept as a small table so that they need not be listed one by one.

    In list i, the speaker s has the weight table[i · stride + cell[s]]. Speakers are numbered as
    in `CandidateLists.speaker`.
    """

    table: Array
    cell: Array
    stride: int


class CandidateLists(NamedTuple):
    """A list of possible teachers for each row of the state, laid end to end.

    On a complete network all the rows of a replicate share one list. A *candidate* is one entry of
    one list: the holder of some row at one age, or one of that row's `ElderGroups`.

    Args:
        network: The network that the lists were made from.
        per_row: How many ages or groups each row is listed with.
        starts: List i runs from starts[i] up to starts[i + 1].
        list_index: For each candidate, the list that it is in.
        speaker: For each candidate, its row of the state × `per_row` + its age or grammar.
        network_chance: For each candidate, its chance by the network's weights alone.
    """

    network: Network
    per_row: int
    starts: Array
    list_index: Array
    speaker: Array
    network_chance: Array

    @classmethod
    def of(cls, network: Network, replicates: int, per_row: int) -> "CandidateLists":
        if network.arcs is None:
            lengths, row = np.full(replicates, network.size), np.arange(replicates * network.size)
            chance = np.full(len(row), 1 / network.size)
        else:
            matrix = network.chances
            lengths = np.tile(np.diff(matrix.indptr), replicates)
            chance = np.tile(matrix.data, replicates)
            row = (matrix.indices + network.size * np.arange(replicates)[:, None]).ravel()
        return cls(
            network,
            per_row,
            starts=np.append(0, lengths.cumsum() * per_row),
            list_index=np.repeat(np.arange(len(lengths)), lengths * per_row),
            speaker=(row[:, None] * per_row + np.arange(per_row)).ravel(),
            network_chance=chance.repeat(per_row) / per_row,
        )

    def list_of(self, rows: Array) -> Array:
        """Return the index of the list that each of these rows draws its teachers from."""
        return rows // self.network.size if self.network.arcs is None else rows

    @property
    def worth_compiling(self) -> bool:
        """Whether compiled loops pay. A complete network's few long lists are searched instead."""
        return self.network.arcs is not None and len(self.speaker) >= _WORTH_COMPILING

    def weights_by_grammar(
        self, grammars: Array, preference: Preference, language: Listed, generation: int
    ) -> Weights:
        """Ask a preference for its weights. `grammars` has the shape (rows, per_row)."""
        size, looks = language.size, preference.looks
        shares = np.ones((1, size)) if looks == "grammar" else self._shares(grammars.ravel(), size)
        table = preference.weights(shares, language, generation).ravel()
        if looks == "teacher":  # each speaker is weighed by the shares in its own list
            cells = grammars + size * self.list_of(np.arange(len(grammars)))[:, None]
            return Weights(table.take(cells.ravel()), np.arange(grammars.size), 0)
        return Weights(table, grammars.ravel(), size if looks == "learner" else 0)

    def weights_by_speaker(
        self, source: State | History, indices: Array, preference: Preference, language: Language
    ) -> Array:
        """Ask a preference for each candidate's weight, given its age, type and traits.

        `indices` says where each speaker, numbered as in `speaker`, is in the `source`'s columns.
        """
        where, columns = indices.take(self.speaker), source.columns
        traits = (*language.trait_names, *source.trait_names)
        teachers = PossibleTeachers(
            age=source.generation - columns["born"][where].astype(int),
            types=np.array(source.type_names, dtype=object)[columns["type"][where]],
            traits={name: columns[name][where] for name in traits},
        )
        return preference.speaker_weights(teachers, self.starts, language, source.generation)

    def for_each_candidate(self, weights: Weights) -> Array:
        """Look up every candidate's weight."""
        cells = weights.cell.take(self.speaker) + self.list_index * weights.stride
        return np.asarray(weights.table.take(cells))

    def _shares(self, grammars: Array, size: int) -> Array:
        """Return each grammar's share of each list by the network's weights: (lists, grammars)."""
        if self.worth_compiling:
            from iterlearn.models.teachers import _kernels

            return _kernels.shares(self.starts, self.speaker, self.network_chance, grammars, size)
        cells, lists = grammars.take(self.speaker) + self.list_index * size, len(self.starts) - 1
        return np.bincount(cells, self.network_chance, lists * size).reshape(lists, size)
