"""Drawing teachers under a preference whose weights change from generation to generation."""

from functools import cached_property

import numpy as np
from scipy import sparse

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.history import History, LessonParts
from iterlearn.models.teachers.base import ElderVectors, TeacherSampler
from iterlearn.models.teachers.candidates import CandidateLists, Weights
from iterlearn.networks.preferences import Preference
from iterlearn.networks.teachers import (
    Teachers,
    draw_from_ranges,
    normalised_runs,
    running_sums,
    share_out,
)


class PreferenceSampler(TeacherSampler):
    """A learner hears its parent with chance `parent`, and otherwise a neighbour that it prefers.

    Its parent is the previous holder of its own seat.
    """

    _distribution: "TeacherDistribution"

    def __init__(self, teachers: Teachers, history: History, preference: Preference) -> None:
        super().__init__(teachers, history)
        self._preference = preference
        self._lists: CandidateLists | None = None

    def prepare(self, language: Language) -> None:
        history, ages = self.history, self.ages
        if self._lists is None or self._lists.ages != ages:
            replicates = history.rows // history.seats
            self._lists = CandidateLists.of(self.teachers.network, replicates, ages)
        elders = history.index(np.arange(ages), np.arange(history.rows)[:, None])
        lists, preference = self._lists, self._preference
        if preference.looks_at_grammars:
            grammars = history.columns["grammar"].take(elders).astype(int)
            listed = language.offering(Listed)
            weights = lists.weights_by_grammar(grammars, preference, listed, history.generation)
        else:  # these weights fit in no small table, so they go into the lists' own chances
            factors = lists.weights_by_speaker(history, elders.ravel(), preference, language)
            chance = lists.network_chance
            lists = lists._replace(
                network_chance=normalised_runs(chance * factors, lists.starts, chance)
            )
            weights = Weights(np.ones(1), np.zeros(elders.size, dtype=int), 0)
        self._distribution = TeacherDistribution(lists, elders.ravel(), weights)

    def one_each(self, rows: Array, rng: Rng) -> Array:
        neighbours = self._distribution.draw(rows, rng)
        if not (parent := self.teachers.parent):
            return neighbours
        return np.where(rng.random(len(rows)) < parent, self.history.index(0, rows), neighbours)

    def one_per_item(self, rows: Array, items: int, rng: Rng) -> LessonParts:
        lengths = np.full(len(rows), items)
        return self.history.merged(self._share_out(rows, lengths, self.teachers.parent, rng))

    def chances(self, seat: int) -> tuple[Array, Array]:
        distribution, parent, row = self._distribution, self.teachers.parent, np.array([seat])
        candidates = distribution.candidates_of(row)
        elders = np.append(distribution.elder[candidates], self.history.index(0, row))
        chances = np.append((1 - parent) * distribution.chance[candidates], parent)
        elders, which = np.unique(elders, return_inverse=True)
        return elders, np.bincount(which, chances)

    def mean_over_teachers(self, vectors: ElderVectors, same_as_before: bool) -> Array:
        history, rows = self.history, np.arange(self.history.rows)
        by_elder = vectors(np.arange(history.ages(history.depth) * history.rows))
        means = self._distribution.mean(by_elder, rows)
        if parent := self.teachers.parent:
            means = parent * by_elder[history.index(0, rows)] + (1 - parent) * means
        return means.reshape(-1, history.seats, means.shape[-1])

    def who_said(
        self, rows: Array, heard: Array, speech: ElderVectors, rng: Rng
    ) -> list[LessonParts]:
        distribution, parent = self._distribution, self.teachers.parent
        candidates = distribution.candidates_of(rows)
        by_candidate = speech(distribution.elder[candidates])
        weighted = by_candidate * distribution.chance[candidates, None]
        starts, which = distribution.lists_within(rows)
        from_parent = parent * speech(self.history.index(0, rows))
        from_anyone = from_parent + (1 - parent) * np.add.reduceat(weighted, starts[:-1])[which]
        parent_said = np.minimum(from_parent / np.where(from_anyone > 0, from_anyone, 1), 1)
        return [
            self._share_out(rows, heard[:, s], parent_said[:, s], rng, weighted[:, s])
            for s in np.flatnonzero(heard.any(axis=0))
        ]

    def _share_out(
        self,
        rows: Array,
        items: Array,
        parent: Array | float,
        rng: Rng,
        weights: Array | None = None,
    ) -> LessonParts:
        """Give each item to the row's parent with chance `parent`, and otherwise to a neighbour."""
        from_parent = rng.binomial(items, parent)
        neighbours = self._distribution.share_out(rows, items - from_parent, rng, weights)
        heard = from_parent > 0
        parents = LessonParts(rows[heard], self.history.index(0, rows[heard]), from_parent[heard])
        return LessonParts.concatenated([neighbours, parents])


class TeacherDistribution:
    """Every learner's chance of each of its candidate teachers, in one generation."""

    def __init__(self, lists: CandidateLists, elders: Array, weights: Weights) -> None:
        """`elders` has the history index of each speaker, numbered as in `lists.speaker`."""
        self._lists, self._elders, self._weights = lists, elders, weights

    @cached_property
    def elder(self) -> Array:
        """Each candidate's history index."""
        return self._elders.take(self._lists.speaker)

    @cached_property
    def chance(self) -> Array:
        """Each candidate's probability. If all of a list's weights are 0, the network's apply."""
        lists = self._lists
        products = lists.network_chance * lists.for_each_candidate(self._weights)
        return normalised_runs(products, lists.starts, lists.network_chance)

    @cached_property
    def _running_sums(self) -> Array:
        return running_sums(self.chance)

    def candidates_of(self, rows: Array) -> slice:
        """Return the stretch of candidates from the first row's list to the last row's."""
        first, last = self._lists.list_of(rows[[0, -1]])
        return slice(self._lists.starts[first], self._lists.starts[last + 1])

    def lists_within(self, rows: Array) -> tuple[Array, Array]:
        """Return where each list starts within `candidates_of(rows)`, and which is each row's."""
        which = self._lists.list_of(rows)
        starts = self._lists.starts[which[0] : which[-1] + 2]
        return starts - starts[0], which - which[0]

    def draw(self, rows: Array, rng: Rng) -> Array:
        """Draw one teacher for each row, and return their history indices."""
        lists, which = self._lists, self._lists.list_of(rows)
        if lists.worth_compiling:
            from iterlearn.models.teachers import _kernels

            arrays = lists.starts, lists.speaker, lists.network_chance
            drawn = _kernels.draw(*arrays, self._weights, which, rng.random(len(rows)))
        else:
            first, end = lists.starts.take(which), lists.starts.take(which + 1)
            drawn = draw_from_ranges(self._running_sums, first, end, rng)
        return self._elders.take(lists.speaker.take(drawn))

    def share_out(self, rows: Array, items: Array, rng: Rng, weights: Array | None) -> LessonParts:
        """Draw a teacher for each of the `items` of each row.

        `weights`, which has an entry for each of `candidates_of(rows)`, replaces their chances.
        """
        candidates, (starts, which) = self.candidates_of(rows), self.lists_within(rows)
        chances = self.chance[candidates]
        if weights is not None:
            chances = normalised_runs(weights, starts, chances)
        sums = running_sums(chances)
        row, candidate, counts = share_out(starts[which], starts[which + 1], items, sums, rng)
        return LessonParts(rows[row], self.elder[candidates][candidate], counts)

    def mean(self, by_elder: Array, rows: Array) -> Array:
        """Average vectors of shape (elders, length) over each row's teachers: (rows, length)."""
        shape = len(self._lists.starts) - 1, len(by_elder)
        matrix = sparse.csr_array((self.chance, self.elder, self._lists.starts), shape)
        return np.asarray((matrix @ by_elder)[self._lists.list_of(rows)])
