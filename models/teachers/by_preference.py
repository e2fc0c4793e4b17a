"""Drawing teachers under a preference whose weights change from generation to generation."""

from functools import cached_property

import numpy as np
from scipy import sparse

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.arrays import Array, Rng, running_sums
from iterlearn.models.history import History, LessonParts
from iterlearn.models.teachers.base import ElderVectors, TeacherSampler
from iterlearn.models.teachers.candidates import CandidateLists, Weights
from iterlearn.models.teachers.groups import ElderGroups
from iterlearn.networks.preferences import Preference
from iterlearn.networks.teachers import (
    Teachers,
    draw_from_ranges,
    normalised_runs,
    share_out,
)

_WORTH_GROUPING = 8  # generations that can be heard, for each grammar


class PreferenceSampler(TeacherSampler):
    """A learner hears its parent with chance `parent`, and otherwise a neighbour that it prefers.

    Its parent is the previous holder of its own seat.
    """

    _distribution: "TeacherDistribution | GroupedDistribution"

    def __init__(self, teachers: Teachers, history: History, preference: Preference) -> None:
        super().__init__(teachers, history)
        self._preference = preference
        self._lists: CandidateLists | None = None
        self._groups: ElderGroups | None = None

    def prepare(self, language: Language) -> None:
        listed = language.offering(Listed) if self._preference.looks_at_grammars else None
        if listed and self.ages > _WORTH_GROUPING * listed.size:
            self._distribution = self._weigh_groups(listed)
        else:
            self._distribution = self._weigh_elders(language)

    def _lists_with(self, per_row: int) -> CandidateLists:
        if self._lists is None or self._lists.per_row != per_row:
            replicates = self.history.rows // self.history.seats
            self._lists = CandidateLists.of(self.teachers.network, replicates, per_row)
        return self._lists

    def _weigh_groups(self, language: Listed) -> "GroupedDistribution":
        """Weigh each row's elders of one grammar together, however many generations they span."""
        history, size = self.history, language.size
        groups = self._groups = self._groups or ElderGroups(history, self.teachers.depth, size)
        groups.update()
        lists = self._lists_with(size)
        fullness = groups.counts.take(lists.speaker) * size / self.ages  # 1 on average
        lists = lists._replace(network_chance=lists.network_chance * fullness)
        grammars = np.tile(np.arange(size), (history.rows, 1))
        weights = lists.weights_by_grammar(grammars, self._preference, language, history.generation)
        return GroupedDistribution(lists, groups, weights)

    def _weigh_elders(self, language: Language) -> "TeacherDistribution":
        """Weigh every elder who can be heard, one by one."""
        history, lists, preference = self.history, self._lists_with(self.ages), self._preference
        elders = history.index(np.arange(self.ages), np.arange(history.rows)[:, None])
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
        return TeacherDistribution(lists, elders.ravel(), weights)

    def one_each(self, rows: Array, rng: Rng) -> Array:
        neighbours = self._distribution.draw(rows, rng)
        if not (parent := self.teachers.parent):
            return neighbours
        return np.where(rng.random(len(rows)) < parent, self.history.index(0, rows), neighbours)

    def one_per_item(self, rows: Array, items: int, rng: Rng) -> LessonParts:
        lengths = np.full(len(rows), items)
        from_parent = rng.binomial(lengths, self.teachers.parent)
        neighbours = self._distribution.share_out(rows, lengths - from_parent, rng)
        return self.history.merged(self._with_parents(neighbours, rows, from_parent))

    def chances(self, seat: int) -> tuple[Array, Array]:
        distribution, parent = self._distribution.by_elder, self.teachers.parent
        row = np.array([seat])
        candidates = distribution.candidates_of(row)
        elders = np.append(distribution.elder[candidates], self.history.index(0, row))
        chances = np.append((1 - parent) * distribution.chance[candidates], parent)
        elders, which = np.unique(elders, return_inverse=True)
        return elders, np.bincount(which, chances)

    def mean_over_teachers(self, vectors: ElderVectors, same_as_before: bool) -> Array:
        history, rows = self.history, np.arange(self.history.rows)
        means = self._distribution.mean(vectors, same_as_before, rows)
        if parent := self.teachers.parent:
            means = parent * vectors(history.index(0, rows)) + (1 - parent) * means
        return means.reshape(-1, history.seats, means.shape[-1])

    def who_said(
        self, rows: Array, heard: Array, speech: ElderVectors, rng: Rng
    ) -> list[LessonParts]:
        distribution, parent = self._distribution.by_elder, self.teachers.parent
        candidates = distribution.candidates_of(rows)
        by_candidate = speech(distribution.elder[candidates])
        weighted = by_candidate * distribution.chance[candidates, None]
        starts, which = distribution.lists_within(rows)
        from_parent = parent * speech(self.history.index(0, rows))
        from_anyone = from_parent + (1 - parent) * np.add.reduceat(weighted, starts[:-1])[which]
        parent_said = np.minimum(from_parent / np.where(from_anyone > 0, from_anyone, 1), 1)
        parts = []
        for sentence in np.flatnonzero(heard.any(axis=0)):
            items, weights = heard[:, sentence], weighted[:, sentence]
            by_parent = rng.binomial(items, parent_said[:, sentence])
            neighbours = distribution.share_out(rows, items - by_parent, rng, weights)
            parts.append(self._with_parents(neighbours, rows, by_parent))
        return parts

    def _with_parents(
        self, neighbours: LessonParts, rows: Array, from_parent: Array
    ) -> LessonParts:
        """Add a part for each of the `rows` that has any items `from_parent`."""
        heard = from_parent > 0
        parents = LessonParts(rows[heard], self.history.index(0, rows[heard]), from_parent[heard])
        return LessonParts.concatenated([neighbours, parents])


class TeacherDistribution:
    """Every learner's chance of each of its candidate teachers, in one generation."""

    def __init__(self, lists: CandidateLists, elders: Array, weights: Weights) -> None:
        """`elders` has the history index of each speaker, numbered as in `lists.speaker`."""
        self._lists, self._elders, self._weights = lists, elders, weights

    @property
    def by_elder(self) -> "TeacherDistribution":
        """The distribution with a candidate for each elder, which this one already has."""
        return self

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

    def share_out(
        self, rows: Array, items: Array, rng: Rng, weights: Array | None = None
    ) -> LessonParts:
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

    def mean(self, vectors: ElderVectors, same_as_before: bool, rows: Array) -> Array:
        """Average the elders' `vectors` over each row's teachers, giving (rows, length)."""
        lists = self._lists
        shape = len(lists.starts) - 1, len(self._elders)
        matrix = sparse.csr_array((self.chance, lists.speaker, lists.starts), shape)
        return np.asarray((matrix @ vectors(self._elders))[lists.list_of(rows)])


class GroupedDistribution:
    """Every learner's chance of each of the `ElderGroups`, whose elders share it evenly."""

    def __init__(self, lists: CandidateLists, groups: ElderGroups, weights: Weights) -> None:
        self._network, self._groups, self._weights = lists.network, groups, weights
        self._by_group = TeacherDistribution(lists, np.arange(len(groups.counts)), weights)

    @cached_property
    def by_elder(self) -> TeacherDistribution:
        """The same distribution with a candidate for each elder, for code that must list them."""
        groups, history = self._groups, self._groups.history
        lists = CandidateLists.of(self._network, history.rows // history.seats, groups.ages)
        elders = history.index(np.arange(groups.ages), np.arange(history.rows)[:, None]).ravel()
        cells = self._weights.cell.take(groups.group_of(elders))
        return TeacherDistribution(lists, elders, self._weights._replace(cell=cells))

    def draw(self, rows: Array, rng: Rng) -> Array:
        """Draw one teacher for each row, and return their history indices."""
        return self._groups.draw(self._by_group.draw(rows, rng), rng)

    def share_out(self, rows: Array, items: Array, rng: Rng) -> LessonParts:
        """Draw a teacher for each of the `items` of each row."""
        return self._groups.share_out(self._by_group.share_out(rows, items, rng), rng)

    def mean(self, vectors: ElderVectors, same_as_before: bool, rows: Array) -> Array:
        """Average the elders' `vectors` over each row's teachers, giving (rows, length)."""
        means = self._groups.means(vectors, same_as_before)
        return self._by_group.mean(lambda groups: means[groups], False, rows)
