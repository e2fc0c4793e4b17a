"""Who talks with whom in one generation's conversation."""

import numpy as np

from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.conditions import Conditions
from iterlearn.models.state import State
from iterlearn.models.teaching.offers import Lines
from iterlearn.networks.teachers import running_sums

_NOTHING = 1e-12  # of a line's chance


class Partners:
    """A partner is drawn as a teacher is, but is never oneself or a founder.

    On a complete network all of a replicate's seats share one line of chances, so each skips the
    part of it that is its own.
    """

    def __init__(self, state: State, now: Conditions, talking: Array, lines: Lines) -> None:
        self._lines, self._complete = lines, lines.network.arcs is None
        open_to = talking[lines.row_and_age] & (self._complete | (lines.row_and_age != lines.line))
        rows = np.flatnonzero(talking)
        chances, self._offsets = [lines.plain * open_to], np.zeros(len(talking), dtype=int)
        self.hearers = rows[self._others(chances[0], rows) > _NOTHING]
        preference = now.teaching.preference
        if preference and preference.looks:
            held, language = state.fields["grammar"][:, None], now.language.offering(Listed)
            appeal = lines.appeal(held, preference, language, state.generation)
            chances.append(lines.chances(appeal) * open_to)
            # Those who prefer none of the others keep the first, plain, set of chances.
            self._offsets[rows] = len(open_to) * (self._others(chances[1], rows) > _NOTHING)
        self._chances = np.concatenate(chances)
        self._sums = running_sums(self._chances)

    def _others(self, chances: Array, rows: Array) -> Array:
        totals = np.add.reduceat(chances, self._lines.starts[:-1])[self._lines.line_of(rows)]
        return np.asarray(totals - chances[rows] if self._complete else totals)

    def draw(self, rng: Rng) -> Array:
        """The row of one partner for each of the `hearers`."""
        lines, rows, sums = self._lines, self.hearers, self._sums
        offsets, line = self._offsets[rows], lines.line_of(rows)
        first, end = lines.starts[line] + offsets, lines.starts[line + 1] + offsets
        own = self._chances[rows + offsets] if self._complete else 0
        target = sums[first] + rng.random(len(rows)) * (sums[end] - sums[first] - own)
        if self._complete:
            target += own * (target >= sums[rows + offsets])
        entry = np.clip(sums.searchsorted(target, "right") - 1, first, end - 1)
        return np.asarray(lines.row_and_age[entry - offsets])
