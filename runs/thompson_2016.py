"""A prior that evolves, after Thompson, Kirby and Smith (2016)."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

import iterlearn
from iterlearn.models import Mechanism, Speakers


@iterlearn.mechanism
class Genes(Mechanism):
    """A learner's prior on the second grammar, its bias, is the fraction of its genes that are on.

    A founder's genes are each on with chance ½. A newcomer inherits the genes of one parent, who is
    drawn in proportion to the number of speakers that share its grammar.
    """

    count: int = 100  # how many genes each speaker has
    mutation: float = 0.001  # the chance that a gene flips when it is inherited
    traits: ClassVar = {"bias": 0.5}

    def __post_init__(self) -> None:
        if self.count < 1 or not 0 <= self.mutation <= 1:
            raise iterlearn.InputError("needs a `count` from 1 up, and a `mutation` from 0 to 1.")

    def on_start(self, speakers: Speakers, rng: np.random.Generator) -> None:
        self.give_genes(speakers, rng.binomial(self.count, 0.5, len(speakers.newcomers)))

    def on_birth(self, speakers: Speakers, rng: np.random.Generator) -> None:
        adults = speakers.previous
        fitness = np.bincount(adults.grammar)[adults.grammar]
        parents = rng.choice(len(fitness), len(speakers.newcomers), p=fitness / fitness.sum())
        genes_on = np.rint(adults.traits["bias"][parents] * self.count).astype(int)
        switched_on = rng.binomial(self.count - genes_on, self.mutation)
        switched_off = rng.binomial(genes_on, self.mutation)
        self.give_genes(speakers, genes_on + switched_on - switched_off)

    def give_genes(self, speakers: Speakers, genes_on: NDArray[np.int64]) -> None:
        """Set each newcomer's bias and prior from the number of its genes that are on."""
        bias = genes_on / self.count
        speakers.traits["bias"][speakers.newcomers] = bias
        speakers.prior[speakers.newcomers] = np.column_stack([1 - bias, bias])


@iterlearn.measure
def commoner(
    shares: NDArray[np.float64], traits: dict[str, NDArray[np.float64]]
) -> dict[str, float]:
    """The share of whichever grammar is commoner, and the speakers' mean prior on that grammar."""
    bias = traits["bias"].mean()
    return {"share": shares.max(), "prior": bias if shares[1] > shares[0] else 1 - bias}
