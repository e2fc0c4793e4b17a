"""How a belief becomes a grammar, and what every language builds its adults from.

A language has `founder` and `speak`, and three steps of learning: `first_belief`, then `hear`,
which returns a new belief and leaves the old one alone, then `adult`, which applies the policy.
"""

import math
from types import SimpleNamespace

import numpy as np

TIE = 1e-9  # rounding must not break a tie that is exact on paper


def spec(value):
    """Return (kind, keys) for a value written either as a name or as a table."""
    keys = {"kind": value} if isinstance(value, str) else value
    return keys["kind"].lower(), keys


def policy(learner):
    return spec(learner.get("policy", "sample"))


def rule(learner):
    return spec(learner.get("rule", "bayes"))


def item_weight(learner):
    """Return how much one item counts. The `weight` of the other rules means something else."""
    kind, keys = rule(learner)
    return keys.get("weight", 1) if kind == "bayes" else 1


def pick(rng, weights):
    # Floats, because NumPy booleans add up as a logical "or", which would not split ties.
    return rng.choices(range(len(weights)), map(float, weights))[0]


def new_adult(choose, **state):
    """An adult holds the first grammar it chose, and keeps `choose` so that it can redraw."""
    return SimpleNamespace(choose=choose, grammar=choose(), **state)


def choice_weights(learner, log_posterior, utilities=None):
    """Return the learner's relative chances of choosing each grammar of a finite list."""
    kind, keys = policy(learner)
    best = max(log_posterior)
    logs = [x - best for x in log_posterior]
    if kind == "map":
        return [x > -TIE for x in logs]
    if kind == "utility":
        matrix = np.array(keys["matrix"] if utilities is None else utilities, float)
        # Compare rows term by term, so that a tiny but real advantage is not taken for a tie.
        gains = [(matrix - row) * np.exp(logs) for row in matrix]
        return [all(g.sum() <= TIE * abs(g).sum() for g in rivals) for rivals in gains]
    exponent = 1 if kind == "sample" else keys["exponent"]
    return [math.exp(exponent * x) if x > -math.inf else 0 for x in logs]
