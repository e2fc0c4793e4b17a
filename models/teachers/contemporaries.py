"""Drawing partners from a speaker's own generation, by the same weights as teachers."""

import numpy as np

from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.arrays import Array, Rng, running_sums
from iterlearn.models.conditions import Conditions
from iterlearn.models.state import State
from iterlearn.models.teachers.candidates import CandidateLists
from iterlearn.networks.preferences import with_listed_arrows
from iterlearn.networks.teachers import normalised_runs, reweighted_runs


class PartnerSampler:
    """Draws a partner for each hearer, from the seats that may teach it, other than its own.

    If the preference gives none of a hearer's possible partners any weight, the network's own
    weights hold.

    Attributes:
        hearers: The rows that take part and have at least one possible partner.
    """

    def __init__(self, state: State, now: Conditions, talking: Array) -> None:
        """`talking` is a mask of the rows that take part, as hearers and as partners."""
        has_fixed_preference = now.teachers.network is not now.network
        network = with_listed_arrows(now.network) if has_fixed_preference else now.network
        lists = self._lists = CandidateLists.of(network, len(talking) // state.seats, 1)
        # On a complete network a replicate's rows share one list, and each skips its own entry.
        self._shared = network.arcs is None
        allowed = talking[lists.speaker] & (self._shared | (lists.speaker != lists.list_index))
        rows = np.flatnonzero(talking)
        others = np.add.reduceat(allowed, lists.starts[:-1], dtype=int) - self._shared
        self.hearers = rows[others[lists.list_of(rows)] > 0]

        log_factors = _log_preference(state, now, lists)
        self._chances = _chances(lists, log_factors, allowed)
        self._offsets = np.zeros(len(talking), dtype=int)  # where each row's set of lists begins
        if self._shared:
            # Skipping most of a list would leave only rounding errors, so a row that holds most
            # of the weight gets a second list, without itself.
            dominant = self._chances > 0.75
            self._offsets[dominant] = len(allowed)
            without = _chances(lists, log_factors, allowed & ~dominant)
            self._chances = np.append(self._chances, without)
        self._sums = running_sums(self._chances)

    def draw(self, rng: Rng) -> Array:
        """Return the row of one partner for each of the `hearers`."""
        lists, rows, sums = self._lists, self.hearers, self._sums
        offsets, which = self._offsets[rows], lists.list_of(rows)
        first, end = lists.starts[which] + offsets, lists.starts[which + 1] + offsets
        own_chance = self._chances[rows + offsets] if self._shared else 0
        target = sums[first] + rng.random(len(rows)) * (sums[end] - sums[first] - own_chance)
        if self._shared:
            target += own_chance * (target >= sums[rows + offsets])
        candidate = np.clip(sums.searchsorted(target, "right") - 1, first, end - 1)
        return np.asarray(lists.speaker[candidate - offsets])


def _log_preference(state: State, now: Conditions, lists: CandidateLists) -> Array:
    """Return the log of the factor by which the preference weighs each candidate."""
    preference = now.teaching.preference
    if preference and preference.looks:
        if preference.looks_at_grammars:
            grammars, language = state.columns["grammar"][:, None], now.language.offering(Listed)
            weights = lists.weights_by_grammar(grammars, preference, language, state.generation)
            factors = lists.for_each_candidate(weights)
        else:
            factors = lists.weights_by_speaker(state, state.all_rows, preference, now.language)
        with np.errstate(divide="ignore"):
            return np.asarray(np.log(factors))
    if preference and now.teachers.network is not now.network:
        return np.tile(preference.log_factors(lists.network), len(state.all_rows) // state.seats)
    return np.zeros(len(lists.speaker))


def _chances(lists: CandidateLists, log_factors: Array, allowed: Array) -> Array:
    """Return each candidate's chance among the `allowed` ones of its list."""
    by_network = normalised_runs(lists.network_chance * allowed, lists.starts)
    return reweighted_runs(by_network, np.where(allowed, log_factors, -np.inf), lists.starts)
