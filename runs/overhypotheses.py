"""Learning how regular a language is, after lab 7 of Edinburgh's Simulating Language course."""

import numpy as np
from scipy.stats import betabinom

import iterlearn
from iterlearn.agents import Finite

ALPHAS = [0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10]


@iterlearn.language
def overhypotheses(uses: int = 6) -> Finite:
    """Each word takes a marked form at its own rate θ ~ Beta(α, α), and a grammar is a value of α.

    With a small α nearly every word is always or never marked, and with a large α words vary.
    An item is one new word, heard `uses` times.
    """
    if uses < 1:
        raise iterlearn.InputError("must be at least 1.", "uses")
    marked = np.arange(uses + 1)
    return Finite(
        grammars=[f"alpha {alpha}" for alpha in ALPHAS],
        sentences=[f"{count} of {uses} marked" for count in marked],
        # Averaging the binomial chance of each count over θ gives the beta-binomial.
        likelihood=[betabinom.pmf(marked, uses, alpha, alpha).tolist() for alpha in ALPHAS],
    )
