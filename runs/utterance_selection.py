"""Adults who adjust to each other, after Baxter, Blythe, Croft and McKane (2006)."""

import numpy as np
from numpy.typing import NDArray

import iterlearn
from iterlearn.models import Mechanism, Speakers


@iterlearn.mechanism(name="utterance_selection")
class UtteranceSelection(Mechanism):
    """Two tied speakers meet and say some tokens. Each moves its rate towards what both said.

    Meetings come one after another, each on a tie that is drawn evenly. If a fraction u of a
    speaker's tokens are the variant, both hear that as min(1, (1 + b)·u). Each then changes its
    rate x to (x + λ(own + H·other)) / (1 + λ(1 + H)), where own and other are those two fractions.
    Here λ is `step`, H is `other_weight` and b is `selection`.
    """

    meetings: int = 25  # in each generation
    tokens: int = 2  # T: how many each speaker says in a meeting
    step: float = 0.5  # λ: the weight of one's own tokens, against 1 for one's present rate
    other_weight: float = 0.5  # H: the weight of the other's tokens, against 1 for one's own
    selection: float = 0.0  # b: how much more often the variant is heard than it is said

    def __post_init__(self) -> None:
        if self.tokens < 1 or self.selection < -1:
            raise iterlearn.InputError("needs `tokens` from 1 up, and `selection` from -1 up.")
        if min(self.meetings, self.step, self.other_weight) < 0:
            raise iterlearn.InputError("needs `meetings`, `step` and `other_weight` from 0 up.")

    def on_adulthood(self, speakers: Speakers, rng: np.random.Generator) -> None:
        rates = speakers.grammar  # in the language `frequency`, a grammar is a rate
        ties = [(one, other) for one, other in speakers.graph.edges if one != other]
        if not ties:
            raise iterlearn.InputError("found no two speakers with a tie. Change `network`.")
        for tie in rng.integers(len(ties), size=self.meetings):
            i, j = map(speakers.seats.index, ties[tie])
            from_i, from_j = self.heard(rates[i], rng), self.heard(rates[j], rng)
            rates[i] = self.adjusted(rates[i], own=from_i, other=from_j)
            rates[j] = self.adjusted(rates[j], own=from_j, other=from_i)

    def heard(self, rate: float, rng: np.random.Generator) -> float:
        """Say the tokens at this rate, and return the fraction that is heard as the variant."""
        said = rng.binomial(self.tokens, rate) / self.tokens
        return min(1, (1 + self.selection) * said)

    def adjusted(self, rate: float, own: float, other: float) -> float:
        """Return the weighted mean of a speaker's rate and the two fractions that it heard."""
        total_weight = 1 + self.step * (1 + self.other_weight)
        return (rate + self.step * (own + self.other_weight * other)) / total_weight


@iterlearn.measure
def disagreement(grammar: NDArray[np.float64]) -> float:
    """The chance that two different speakers, saying one token each, say different variants."""
    seats = len(grammar)
    only_first_says_it = grammar.sum() * (1 - grammar).sum() - (grammar * (1 - grammar)).sum()
    return float(2 * only_first_says_it / (seats * (seats - 1)))
