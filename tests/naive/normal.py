"""Languages of real numbers, in which a belief is a mean and a covariance."""

import math
import statistics

import numpy as np

from naive.choices import item_weight, new_adult, policy


class Regression:
    def __init__(self, language, start, rng):
        self.start, self.rng, self.noise = start, rng, language.get("noise", 1)
        self.size = np.size(start["mean"])

    def normals(self):
        return np.array([self.rng.gauss(0, 1) for _ in range(self.size)])

    def inputs(self):
        return self.normals()

    def adult(self, learner, belief):
        mean, covariance = belief
        kind, keys = policy(learner)
        centre, root = mean, np.zeros_like(covariance)  # the mode is the mean too
        if kind == "utility" and keys.get("loss") == "linear":
            z = statistics.NormalDist().inv_cdf(keys["under"] / (keys["under"] + keys["over"]))
            centre = mean + z * np.sqrt(np.diag(covariance))
        elif kind in ("sample", "power") and covariance.any():
            root = np.linalg.cholesky(covariance / keys.get("exponent", 1))
        return new_adult(lambda: centre + root @ self.normals(), mean=mean, covariance=covariance)

    def founder(self, learner, pinned):
        covariance = np.eye(self.size) * self.start.get("variance", 0)
        return self.adult(learner, (np.ones(self.size) * self.start["mean"], covariance))

    def speak(self, adult, grammar):
        x = self.inputs()
        return x, x @ grammar + self.rng.gauss(0, math.sqrt(self.noise))

    def first_belief(self, learner):
        prior = learner.get("prior", {})
        mean = np.ones(self.size) * prior.get("mean", 0)
        return mean, np.eye(self.size) * prior.get("variance", 1)

    def hear(self, learner, belief, items):
        mean, covariance = belief
        weight = item_weight(learner)
        noise = self.noise / weight if weight else math.inf
        for x, y in items:  # Bayes' rule one item at a time, as in a Kalman filter
            gain = covariance @ x / (x @ covariance @ x + noise)
            mean = mean + gain * (y - x @ mean)
            covariance = covariance - gain[:, None] * (x @ covariance)
        return mean, covariance

    def measure(self, adults):
        means = np.mean([a.mean for a in adults], axis=0)
        return {f"estimate:{i}": mean for i, mean in enumerate(means)}


class Gaussian(Regression):
    """Regression on a single input that is always 1."""

    ONE = np.ones(1)

    def inputs(self):
        return self.ONE

    def measure(self, adults):
        means = [a.mean[0] for a in adults]
        variance = np.mean([a.covariance[0, 0] for a in adults])
        return {"estimate": np.mean(means), "variance": variance, "spread": np.var(means)}
