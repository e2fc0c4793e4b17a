"""Languages in which a speaker has a rate for each variant."""

import functools
import math
import statistics

import numpy as np

from naive.choices import choice_weights, item_weight, new_adult, pick, policy
from naive.finite import Discrete


@functools.cache
def mean_alpha(enclitics, items, sharpness):
    """Return Lai's E[alpha | k] by the midpoint rule, which is fine enough up to 100 items."""
    p = (np.arange(600) + 0.5) / 600
    alpha = p[:, None]
    q = alpha + (1 - alpha) * p
    prior = np.exp(-sharpness * (p - 0.05 - 0.95 * alpha) ** 2)
    joint = prior * q**enclitics * (1 - q) ** (items - enclitics)
    return (alpha * joint).sum() / joint.sum()


class Clitics(Discrete):
    """An adult's `rate` is its rate of enclisis whenever it speaks CIP.

    A belief is the number of enclitics heard and the number of items.
    """

    names = ("CIP", "EP")
    CIP, EP = 0, 1

    def __init__(self, language, start, rng):
        self.start, self.rng, self.classes = start, rng, language.get("classes", {})

    def speak(self, adult, grammar):
        return grammar == self.EP or self.rng.random() < adult.rate

    def first_belief(self, learner):
        return 0, 0

    def hear(self, learner, belief, items):
        return belief[0] + sum(items), belief[1] + len(items)

    def adult(self, learner, belief):
        enclitics, items = belief
        rate, weight = enclitics / items, item_weight(learner)
        sharpness = learner.get("prior", {}).get("sharpness", 1)
        alpha = mean_alpha(weight * enclitics, weight * items, sharpness)
        _, keys = policy(learner)
        utilities = np.array(keys.get("matrix", [[0, -0.5], [-0.5, 0]]), float)
        utilities[self.CIP] -= keys.get("cost", 0) * (1 - rate)
        logs = np.log([1 - alpha, alpha])
        weights = self.insisted(learner) or choice_weights(learner, logs, utilities)
        return new_adult(lambda: pick(self.rng, weights), mixture=None, rate=rate)

    def shock(self, adult, bias):
        odds_for = adult.rate * math.exp(bias)  # no logarithm, so rates of 0 and 1 are safe
        adult.rate = odds_for / (odds_for + (1 - adult.rate))

    def spoken_rate(self, adult):
        return 1 if adult.grammar == self.EP else adult.rate

    def align(self, adults, sources):
        before = [self.spoken_rate(a) for a in adults]  # everybody moves at once
        for adult, (seats, weights) in zip(adults, sources, strict=True):
            pull = adult.learner.get("alignment", 0)
            if pull and adult.grammar == self.CIP:
                target = statistics.fmean([before[s] for s in seats], weights)
                adult.rate += pull * (target - adult.rate)

    def rates(self, adult):
        return [self.spoken_rate(adult), 1 - self.spoken_rate(adult)]

    def measure(self, adults):
        return {"rate": np.mean([self.spoken_rate(a) for a in adults])}


class Frequency:
    """A grammar is one rate, and a belief is the two parameters of a beta distribution."""

    def __init__(self, language, start, rng):
        self.start, self.rng = start, rng

    def founder(self, learner, pinned):
        return new_adult(lambda: self.start["rate"])

    def speak(self, adult, grammar):
        return self.rng.random() < grammar

    def first_belief(self, learner):
        prior = learner.get("prior", {})
        return prior.get("a", 1), prior.get("b", 1)

    def hear(self, learner, belief, items):
        weight = item_weight(learner)
        return belief[0] + weight * items.count(True), belief[1] + weight * items.count(False)

    def adult(self, learner, belief):
        a, b = belief
        kind, keys = policy(learner)
        if kind == "map":
            return new_adult(lambda: (a - 1) / (a + b - 2) if min(a, b) > 1 else self.end(a, b))
        if kind in ("mean", "utility"):
            return new_adult(lambda: a / (a + b))
        e = 1 if kind == "sample" else keys["exponent"]
        return new_adult(lambda: self.rng.betavariate(e * (a - 1) + 1, e * (b - 1) + 1))

    def end(self, a, b):
        """Return the likelier of the rates 0 and 1."""
        return float(self.rng.random() < 0.5 if a == b else a > b)

    def rates(self, adult):
        return [adult.grammar, 1 - adult.grammar]

    def measure(self, adults):
        return {"rate": np.mean([a.grammar for a in adults])}


def normalised(weights):
    return [weight / sum(weights) for weight in weights]


class Variants:
    """A grammar is a list of rates, and a belief is the parameters of a Dirichlet distribution."""

    def __init__(self, language, start, rng):
        self.start, self.rng, self.variants = start, rng, language["variants"]

    def founder(self, learner, pinned):
        return new_adult(lambda: normalised(self.start.get("rates", [1] * len(self.variants))))

    def speak(self, adult, grammar):
        return pick(self.rng, grammar)

    def first_belief(self, learner):
        prior = learner.get("prior", 1)
        return prior if isinstance(prior, list) else [prior] * len(self.variants)

    def hear(self, learner, belief, items):
        return [a + item_weight(learner) * items.count(v) for v, a in enumerate(belief)]

    def mode(self, belief):
        if max(belief) > 1:
            return normalised([max(a - 1, 0) for a in belief])
        corner = pick(self.rng, [a == max(belief) for a in belief])  # no peak lies inside
        return [float(v == corner) for v in range(len(belief))]

    def adult(self, learner, belief):
        kind, keys = policy(learner)
        if kind == "map":
            return new_adult(lambda: self.mode(belief))
        if kind in ("mean", "utility"):
            return new_adult(lambda: normalised(belief))
        e = 1 if kind == "sample" else keys["exponent"]
        shapes = [e * (a - 1) + 1 for a in belief]
        return new_adult(lambda: normalised([self.rng.gammavariate(a, 1) for a in shapes]))

    def rates(self, adult):
        return adult.grammar

    def measure(self, adults):
        rates = np.mean([a.grammar for a in adults], axis=0)
        return {f"rate:{name}": rate for name, rate in zip(self.variants, rates, strict=True)}
