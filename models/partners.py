"""Who talks with whom in one generation's conversation."""

import numpy as np

from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.conditions import Conditions
from iterlearn.models.state import State
from iterlearn.models.teaching.offers import Lines
from iterlearn.networks.network import Network
from iterlearn.networks.preferences import with_listed_arrows
from iterlearn.networks.teachers import by_row, reweighted_rows, running_sums


class Partners:
    """A partner is drawn as a teacher is, but is never oneself or a founder.

    If the preference gives none of a hearer's possible partners any weight, the network's own
    weights hold.
    """

    def __init__(self, state: State, now: Conditions, talking: Array, lines: Lines) -> None:
        self._lines, self._shared = lines, lines.network.arcs is None
        allowed = talking[lines.row_and_age] & (self._shared | (lines.row_and_age != lines.line))
        rows, logs = np.flatnonzero(talking), _log_preference(state, now, lines)
        others = np.add.reduceat(allowed, lines.starts[:-1], dtype=int) - self._shared
        self.hearers = rows[others[lines.line_of(rows)] > 0]
        self._chances = _chances(lines, logs, allowed)
        self._offsets = np.zeros(len(talking), dtype=int)
        if self._shared:
            # Skipping most of a list would leave only rounding errors, so a seat that holds most
            # of the weight gets a second list, without itself.
            dominant = self._chances > 0.75
            self._offsets[dominant] = len(allowed)
            self._chances = np.append(self._chances, _chances(lines, logs, allowed & ~dominant))
        self._sums = running_sums(self._chances)

    def draw(self, rng: Rng) -> Array:
        """The row of one partner for each of the `hearers`."""
        lines, rows, sums = self._lines, self.hearers, self._sums
        offsets, line = self._offsets[rows], lines.line_of(rows)
        first, end = lines.starts[line] + offsets, lines.starts[line + 1] + offsets
        own = self._chances[rows + offsets] if self._shared else 0
        target = sums[first] + rng.random(len(rows)) * (sums[end] - sums[first] - own)
        if self._shared:
            target += own * (target >= sums[rows + offsets])
        entry = np.clip(sums.searchsorted(target, "right") - 1, first, end - 1)
        return np.asarray(lines.row_and_age[entry - offsets])


def partner_network(now: Conditions) -> Network:
    """The network before any preference, with its arrows listed if the preference weighs them."""
    return now.network if now.teachers.network is now.network else with_listed_arrows(now.network)


def _log_preference(state: State, now: Conditions, lines: Lines) -> Array:
    preference, network = now.teaching.preference, lines.network
    if preference and preference.looks:
        held, language = state.fields["grammar"][:, None], now.language.offering(Listed)
        appeal = lines.appeal(held, preference, language, state.generation)
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(lines.weights(appeal)))
    if preference and now.teachers.network is not now.network:
        return np.tile(preference.log_factors(network), state.past.rows // network.size)
    return np.zeros(len(lines.plain))


def _chances(lines: Lines, logs: Array, allowed: Array) -> Array:
    plain = by_row(lines.plain * allowed, lines.starts)
    return reweighted_rows(plain, np.where(allowed, logs, -np.inf), lines.starts)
