"""Languages whose grammars can be listed, each with a chance for every sentence."""

import functools
import itertools
import math
from types import SimpleNamespace

import numpy as np

from naive.choices import choice_weights, item_weight, new_adult, pick, policy, rule, spec


def likelihood_table(language):
    """Return the grammars' names and each one's probability of each sentence."""
    kind, _ = spec(language)
    if kind == "rafferty":
        # A sentence is a grammar with some of its bits masked; all masks are equally likely.
        names = ["".join(bits) for bits in itertools.product("01", repeat=language["bits"])]
        every = itertools.product("01?", repeat=language["bits"])
        sentences = [s for s in every if s.count("?") == language["hidden"]]
        fits = [
            [all(x in ("?", bit) for x, bit in zip(s, name, strict=True)) for s in sentences]
            for name in names
        ]
        return names, np.array(fits) / np.sum(fits, axis=1, keepdims=True)
    table = np.array(language["likelihood"], float)
    if kind == "meanings":  # a sentence is a (meaning, utterance) pair
        table = (table * np.array(language["meanings"])[:, None]).reshape(len(table), -1)
    return language["grammars"], table


def log(x):
    return math.log(x) if x > 0 else -math.inf


@functools.cache
def expected_shares(pseudo_counts, columns):
    """Return E[shares | lesson] under a Dirichlet prior, trying every grammar for every item.

    A column has each grammar's chance of one item.
    """
    grammars = range(len(pseudo_counts))
    # An item that no credible grammar says is noise, and so tells nothing.
    columns = [c for c in columns if any(c[g] and pseudo_counts[g] for g in grammars)]
    totals = [0.0] * len(pseudo_counts)
    for speakers in itertools.product(grammars, repeat=len(columns)):
        urn, chance = list(pseudo_counts), 1.0
        for g, column in zip(speakers, columns, strict=True):
            chance *= urn[g] / sum(urn) * column[g]
            urn[g] += 1
        for g in grammars:
            totals[g] += chance * urn[g]
    return [total / sum(totals) for total in totals]


class Discrete:
    """What languages with named grammars have in common. A grammar is an index into `names`."""

    def founding_weights(self, pinned):
        """`pinned` is the grammar that `start.seats` gives this seat, if any."""
        start = self.start
        shares = start.get("shares") or {start.get("grammar", self.names[0]): 1}
        if pinned is not None:
            shares = {pinned: 1}
        return [shares.get(name, 0) for name in self.names]

    def founder(self, learner, pinned):
        grammar = pick(self.rng, self.founding_weights(pinned))
        rate = self.start.get("rate", 0.05)
        return new_adult(lambda: grammar, mixture=None, unexplained=False, rate=rate)

    def insisted(self, learner):
        """Return the choice weights of a learner who always takes one grammar, or else None."""
        kind, keys = policy(learner)
        return [name == keys["grammar"] for name in self.names] if kind == "always" else None

    def shares(self, adults):
        totals = [0] * len(self.names)
        for adult in adults:
            for g, weight in enumerate(adult.mixture) if adult.mixture else [(adult.grammar, 1)]:
                totals[g] += weight
        return {name: total / len(adults) for name, total in zip(self.names, totals, strict=True)}


class Finite(Discrete):
    """Learners assume `table`, and speakers follow `speech`."""

    def __init__(self, language, start, rng):
        self.start, self.rng = start, rng
        self.names, table, speech = self.read(language)
        self.classes = self.read_classes(language)
        self.parameters = language.get("parameters")
        noise = language.get("noise", 0)
        self.table = ((1 - noise) * table + noise / table.shape[1]).tolist()
        self.speech = ((1 - noise) * speech + noise / speech.shape[1]).tolist()

    def read(self, language):
        names, table = likelihood_table(language)
        return names, table, np.array(language.get("speech", table), float)

    def read_classes(self, language):
        return language.get("classes", {})

    def speak(self, adult, grammar):
        if adult.mixture:
            grammar = pick(self.rng, adult.mixture)
        return pick(self.rng, self.speech[grammar])

    def prior(self, learner):
        prior = learner.get("prior", [1] * len(self.names))
        return [prior.get(name, 0) for name in self.names] if isinstance(prior, dict) else prior

    def first_belief(self, learner):
        """For each grammar, `misses` counts the unparsed items and `logs` scores the others.

        `state` is whatever else the rule remembers.
        """
        kind, keys = rule(learner)
        prior = self.prior(learner)
        if kind == "trigger":
            state = pick(self.rng, prior)
        elif kind == "briscoe":
            state = keys["start"]
        elif kind in ("pearl", "yang"):
            state = keys["weight"]
        else:
            state = ()
        zeros = [0] * len(prior)
        return SimpleNamespace(prior=prior, misses=zeros, logs=zeros, state=state)

    def hear(self, learner, belief, items):
        kind, keys = rule(learner)
        misses, logs, state = list(belief.misses), list(belief.logs), belief.state
        for g, row in enumerate(self.table):
            for item in items:
                if row[item] > 0:
                    logs[g] += math.log(row[item])
                else:
                    misses[g] += 1
        if kind not in ("bayes", "mle", "subset"):
            state = getattr(self, kind)(keys, state, items)
        return SimpleNamespace(prior=belief.prior, misses=misses, logs=logs, state=state)

    def log_posterior(self, prior, belief, weight=1):
        """As noise vanishes, only the grammars with the fewest unparsed items keep any belief."""
        fewest = min(m for m, p in zip(belief.misses, prior, strict=True) if p > 0)
        return [
            log(p) + weight * score if misses == fewest or weight == 0 else -math.inf
            for p, misses, score in zip(prior, belief.misses, belief.logs, strict=True)
        ]

    def weights(self, learner, belief):
        """Return the relative chances that the learner chooses each grammar."""
        kind, keys = rule(learner)
        prior, state = belief.prior, belief.state
        if kind == "bayes":
            return choice_weights(learner, self.log_posterior(prior, belief, item_weight(learner)))
        if kind == "mixture":
            pseudo_counts = tuple(keys["concentration"] * p / sum(prior) for p in prior)
            return choice_weights(learner, [log(x) for x in expected_shares(pseudo_counts, state)])
        if kind == "mle":
            return choice_weights({"policy": "map"}, self.log_posterior([1] * len(prior), belief))
        if kind == "subset":
            ranks = list(zip(belief.misses, map(np.count_nonzero, self.table), strict=True))
            return [rank == min(ranks) for rank in ranks]
        if kind == "trigger":
            return [g == state for g in range(len(prior))]
        second = int(2 * state[0] > state[1]) if kind == "briscoe" else state
        return [1 - second, second]

    def adult(self, learner, belief):
        weights = self.insisted(learner) or self.weights(learner, belief)
        return new_adult(
            lambda: pick(self.rng, weights),
            weights=weights,
            mixture=weights if rule(learner)[0] in ("pearl", "yang") else None,
            unexplained=all(m for m, p in zip(belief.misses, belief.prior, strict=True) if p > 0),
        )

    def mixture(self, keys, columns, items):
        # Order tells a mixture learner nothing, and sorted lessons can share the brute force.
        heard = [tuple(row[item] for row in self.table) for item in items]
        return tuple(sorted([*columns, *heard]))

    def trigger(self, keys, held, items):
        for item in items:
            if self.table[held][item] == 0:
                if keys.get("single_value"):
                    other = self.flip_one_parameter(held)
                else:
                    other = self.rng.choice([g for g in range(len(self.names)) if g != held])
                if other is not None and self.table[other][item] > 0:
                    held = other
        return held

    def flip_one_parameter(self, grammar):
        """Return the grammar that differs in one random parameter, or None if it is not listed."""
        values = list(self.parameters[grammar])
        which = self.rng.randrange(len(values))
        values[which] = 1 - values[which]
        return self.parameters.index(values) if values in self.parameters else None

    def is_enclitic(self, item):
        return self.table[1][item] > self.table[0][item]

    def telling(self, items):
        return [item for item in items if not math.isclose(*(row[item] for row in self.table))]

    def briscoe(self, keys, fraction, items):
        num, den = fraction
        for item in self.telling(items):
            if self.is_enclitic(item) and (keys["update"] == "count" or 2 * num > den):
                num += 1
            den += 1
        return num, den

    def pearl(self, keys, weight, items):
        memory, step = keys["memory"], keys["step"]
        for item in self.telling(items):
            weight = (memory * weight + step * self.is_enclitic(item)) / (memory + step)
        return weight

    def yang(self, keys, weight, items):
        for item in items:
            tried = int(self.rng.random() < weight)
            rewarded = tried if self.table[tried][item] > 0 else 1 - tried
            weight += keys["rate"] * (rewarded - weight)
        return weight

    def rates(self, adult):
        return np.dot(adult.mixture, self.speech) if adult.mixture else self.speech[adult.grammar]

    def measure(self, adults):
        return {"unexplained": np.mean([a.unexplained for a in adults])}
