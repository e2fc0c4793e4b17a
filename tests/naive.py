"""A slow simulator that speaks and hears every item, to check the real engines against.

It imports nothing from iterlearn and takes none of its shortcuts, since shared code would share
bugs. `simulate` is the entry point. Scenarios are assumed to be valid.
"""

import functools
import itertools
import math
import random
import statistics
from types import SimpleNamespace

import numpy as np

TIE = 1e-9  # rounding must not break a tie that is exact on paper


def spec(value):
    """Return (kind, keys) for a value written either as a name or as a table."""
    keys = {"kind": value} if isinstance(value, str) else value
    return keys["kind"].lower(), keys


def pick(rng, weights):
    # Floats, because NumPy booleans add up as a logical "or", which would not split ties.
    return rng.choices(range(len(weights)), map(float, weights))[0]


def new_adult(choose, **state):
    """An adult holds the first grammar it chose, and keeps `choose` so that it can redraw."""
    return SimpleNamespace(choose=choose, grammar=choose(), **state)


def choice_weights(learner, log_posterior, utilities=None):
    """Return the learner's relative chances of choosing each grammar of a finite list."""
    kind, keys = spec(learner.get("policy", "sample"))
    logs = np.array(log_posterior) - max(log_posterior)
    if kind == "map":
        return [x > -TIE for x in logs]
    if kind == "utility":
        matrix = np.array(keys["matrix"] if utilities is None else utilities, float)
        # Compare rows term by term, so that a tiny but real advantage is not taken for a tie.
        gains = [(matrix - row) * np.exp(logs) for row in matrix]
        return [all(g.sum() <= TIE * abs(g).sum() for g in rivals) for rivals in gains]
    exponent = 1 if kind == "sample" else keys["exponent"]
    return [math.exp(exponent * x) if x > -math.inf else 0 for x in logs]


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


class Discrete:
    """What languages with named grammars have in common. A grammar is an index into `names`."""

    def founding_weights(self, seat):
        start = self.start
        shares = start.get("shares") or {start.get("grammar", self.names[0]): 1}
        for name, seats in start.get("seats", {}).items():
            if seat in map(str, seats):
                shares = {name: 1}
        return [shares.get(name, 0) for name in self.names]

    def founder(self, learner, seat):
        grammar = pick(self.rng, self.founding_weights(seat))
        rate = self.start.get("rate", 0.05)
        return new_adult(lambda: grammar, mixture=None, unexplained=False, rate=rate)

    def shares(self, adults):
        held = [a.mixture or [g == a.grammar for g in range(len(self.names))] for a in adults]
        return {f"share:{n}": x for n, x in zip(self.names, np.mean(held, axis=0), strict=True)}


class Finite(Discrete):
    def __init__(self, language, start, rng):
        self.start, self.rng = start, rng
        self.names, table = likelihood_table(language)
        noise = language.get("noise", 0)
        self.table = ((1 - noise) * table + noise / table.shape[1]).tolist()

    def speak(self, adult, grammar):
        if adult.mixture:
            grammar = pick(self.rng, adult.mixture)
        return pick(self.rng, self.table[grammar])

    def log_posterior(self, prior, lesson):
        """As noise vanishes, only the grammars with the fewest unparsed items keep any belief."""
        misses = [sum(row[item] == 0 for item in lesson) for row in self.table]
        fewest = min(m for m, p in zip(misses, prior, strict=True) if p > 0)
        logs = [-math.inf] * len(prior)
        for g, row in enumerate(self.table):
            if prior[g] > 0 and misses[g] == fewest:
                logs[g] = math.log(prior[g]) + sum(math.log(row[i]) for i in lesson if row[i] > 0)
        return logs, fewest > 0

    def learn(self, learner, lesson):
        rule, keys = spec(learner.get("rule", "bayes"))
        flat = [1] * len(self.names)
        prior = learner.get("prior", flat)
        logs, unexplained = self.log_posterior(prior, lesson)
        if rule == "bayes":
            weights = choice_weights(learner, logs)
        elif rule == "mle":
            weights = choice_weights({"policy": "map"}, self.log_posterior(flat, lesson)[0])
        elif rule == "subset":
            ranks = [(sum(r[i] == 0 for i in lesson), np.count_nonzero(r)) for r in self.table]
            weights = [rank == min(ranks) for rank in ranks]
        elif rule == "trigger":
            weights = self.trigger(prior, lesson)
        else:
            second = getattr(self, rule)(keys, lesson)
            weights = [1 - second, second]
        mixture = weights if rule in ("pearl", "yang") else None
        return new_adult(lambda: pick(self.rng, weights), mixture=mixture, unexplained=unexplained)

    def trigger(self, prior, lesson):
        grammars = range(len(prior))
        held = pick(self.rng, prior)
        for item in lesson:
            if self.table[held][item] == 0:
                other = self.rng.choice([g for g in grammars if g != held])
                if self.table[other][item] > 0:
                    held = other
        return [g == held for g in grammars]

    def is_enclitic(self, item):
        return self.table[1][item] > self.table[0][item]

    def telling(self, lesson):
        return [item for item in lesson if not math.isclose(*(row[item] for row in self.table))]

    def briscoe(self, keys, lesson):
        num, den = keys["start"]
        for item in self.telling(lesson):
            if self.is_enclitic(item) and (keys["update"] == "count" or 2 * num > den):
                num += 1
            den += 1
        return int(2 * num > den)

    def pearl(self, keys, lesson):
        weight, memory, step = keys["weight"], keys["memory"], keys["step"]
        for item in self.telling(lesson):
            weight = (memory * weight + step * self.is_enclitic(item)) / (memory + step)
        return weight

    def yang(self, keys, lesson):
        weight = keys["weight"]
        for item in lesson:
            tried = int(self.rng.random() < weight)
            rewarded = tried if self.table[tried][item] > 0 else 1 - tried
            weight += keys["rate"] * (rewarded - weight)
        return weight

    def measure(self, adults):
        return self.shares(adults) | {"unexplained": np.mean([a.unexplained for a in adults])}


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
    """An adult's `rate` is its rate of enclisis whenever it speaks CIP."""

    names = ("CIP", "EP")
    CIP, EP = 0, 1

    def __init__(self, language, start, rng):
        self.start, self.rng = start, rng

    def speak(self, adult, grammar):
        return grammar == self.EP or self.rng.random() < adult.rate

    def learn(self, learner, lesson):
        rate = sum(lesson) / len(lesson)
        alpha = mean_alpha(sum(lesson), len(lesson), learner.get("prior", {}).get("sharpness", 1))
        _, keys = spec(learner.get("policy", "sample"))
        utilities = np.array(keys.get("matrix", [[0, -0.5], [-0.5, 0]]), float)
        utilities[self.CIP] -= keys.get("cost", 0) * (1 - rate)
        weights = choice_weights(learner, np.log([1 - alpha, alpha]), utilities)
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

    def measure(self, adults):
        return self.shares(adults) | {"rate": np.mean([self.spoken_rate(a) for a in adults])}


class Frequency:
    def __init__(self, language, start, rng):
        self.start, self.rng = start, rng

    def founder(self, learner, seat):
        return new_adult(lambda: self.start["rate"])

    def speak(self, adult, grammar):
        return self.rng.random() < grammar

    def learn(self, learner, lesson):
        prior = learner.get("prior", {})
        a, b = prior.get("a", 1) + lesson.count(True), prior.get("b", 1) + lesson.count(False)
        kind, keys = spec(learner.get("policy", "sample"))
        if kind == "map":
            return new_adult(lambda: (a - 1) / (a + b - 2) if min(a, b) > 1 else float(a > b))
        if kind == "utility":
            return new_adult(lambda: a / (a + b))
        e = 1 if kind == "sample" else keys["exponent"]
        return new_adult(lambda: self.rng.betavariate(e * (a - 1) + 1, e * (b - 1) + 1))

    def measure(self, adults):
        return {"rate": np.mean([a.grammar for a in adults])}


class Regression:
    def __init__(self, language, start, rng):
        self.start, self.rng, self.noise = start, rng, language["noise"]
        self.size = np.size(start["mean"])

    def normals(self):
        return np.array([self.rng.gauss(0, 1) for _ in range(self.size)])

    def inputs(self):
        return self.normals()

    def adult(self, learner, mean, covariance):
        kind, keys = spec(learner.get("policy", "sample"))
        centre, root = mean, np.zeros_like(covariance)  # MAP and squared loss take the mean
        if kind == "utility" and keys["loss"] == "linear":
            z = statistics.NormalDist().inv_cdf(keys["under"] / (keys["under"] + keys["over"]))
            centre = mean + z * np.sqrt(np.diag(covariance))
        elif kind in ("sample", "power") and covariance.any():
            root = np.linalg.cholesky(covariance / keys.get("exponent", 1))
        return new_adult(lambda: centre + root @ self.normals(), mean=mean, covariance=covariance)

    def founder(self, learner, seat):
        covariance = np.eye(self.size) * self.start.get("variance", 0)
        return self.adult(learner, np.ones(self.size) * self.start["mean"], covariance)

    def speak(self, adult, grammar):
        x = self.inputs()
        return x, x @ grammar + self.rng.gauss(0, math.sqrt(self.noise))

    def learn(self, learner, lesson):
        prior = learner.get("prior", {})
        mean = np.ones(self.size) * prior.get("mean", 0)
        covariance = np.eye(self.size) * prior.get("variance", 1)
        for x, y in lesson:  # Bayes' rule one item at a time, as in a Kalman filter
            gain = covariance @ x / (x @ covariance @ x + self.noise)
            mean = mean + gain * (y - x @ mean)
            covariance = covariance - np.outer(gain, x @ covariance)
        return self.adult(learner, mean, covariance)

    def measure(self, adults):
        means = np.mean([a.mean for a in adults], axis=0)
        return {f"estimate:{i}": mean for i, mean in enumerate(means)}


class Gaussian(Regression):
    """Regression on a single input that is always 1."""

    def inputs(self):
        return np.ones(1)

    def measure(self, adults):
        means = [a.mean[0] for a in adults]
        variance = np.mean([a.covariance[0, 0] for a in adults])
        return {"estimate": np.mean(means), "variance": variance, "spread": np.var(means)}


def read_network(network):
    """Return the seats' labels as text and, for each seat, its teachers' seats and weights."""
    kind, keys = spec(network)
    if kind != "graph":
        size = keys["size"] if kind == "complete" else 1
        return [str(seat) for seat in range(size)], [(range(size), None)] * size
    labels = [str(node) for node in keys["nodes"]]
    sources = []
    for label in labels:
        edges = [(labels.index(str(a)), w) for a, b, w in keys["edges"] if str(b) == label and w]
        edges = edges or [(labels.index(label), 1)]  # an unreached seat teaches itself
        sources.append(([seat for seat, _ in edges], [weight for _, weight in edges]))
    return labels, sources


class Spec:
    def __init__(self, scenario, rng):
        kinds = {"clitics": Clitics, "frequency": Frequency}
        kinds |= {"gaussian": Gaussian, "regression": Regression}
        kind, keys = spec(scenario["language"])
        self.language = kinds.get(kind, Finite)(keys, scenario.get("start", {}), rng)
        self.rng, self.shocks = rng, scenario.get("shocks", [])
        self.learners, self.teaching = scenario.get("learners", [{}]), scenario["teaching"]
        self.labels, self.sources = read_network(scenario["network"])
        hopped = spec(scenario["network"])[0] == "hopped"
        self.depth = "all" if hopped else self.teaching.get("depth", 1)

    def draw_type(self, seat):
        for learner in self.learners:
            if self.labels[seat] in map(str, learner.get("seats", [])):
                return learner
        free = [learner for learner in self.learners if "seats" not in learner]
        return free[pick(self.rng, [learner.get("share", 1) for learner in free])]

    def draw_teacher(self, history, seat):
        if self.rng.random() < self.teaching.get("parent", 0):
            return history[-1][seat]
        generation = self.rng.choice(history if self.depth == "all" else history[-self.depth :])
        return generation[self.rng.choices(*self.sources[seat])[0]]

    def lesson(self, history, seat):
        items, redraw = self.teaching["items"], self.teaching.get("redraw", "never")
        teacher, chosen, heard = None, {}, []
        for _ in range(items[len(history) - 1] if isinstance(items, list) else items):
            if teacher is None or self.teaching.get("teachers") == "many":
                teacher = self.draw_teacher(history, seat)
            if redraw == "item" or teacher.name not in chosen:
                chosen[teacher.name] = teacher.grammar if redraw == "never" else teacher.choose()
            heard.append(self.language.speak(teacher, chosen[teacher.name]))
        return heard

    def occupant(self, history, seat):
        """Return who holds the seat in the generation that follows `history`."""
        now = len(history)
        if history and self.rng.random() >= self.teaching.get("turnover", 1):
            # A copy, so that alignment cannot rewrite the generations that deep teaching reads.
            return SimpleNamespace(**vars(history[-1][seat]))
        learner = self.draw_type(seat)
        if history:
            adult = self.language.learn(learner, self.lesson(history, seat))
            for shock in self.shocks:
                if shock["start"] <= now <= shock.get("stop", now):
                    self.language.shock(adult, shock["bias"])
        else:
            adult = self.language.founder(learner, self.labels[seat])
        adult.learner, adult.name = learner, (now, seat)
        return adult

    def has_survival(self):
        rules = {spec(learner.get("rule", "bayes"))[0] for learner in self.learners}
        if not isinstance(self.language, Discrete) or rules & {"pearl", "yang"}:
            return False
        weights = [self.language.founding_weights(label) for label in self.labels]
        return np.any(weights, axis=0).sum() == 1

    def replicate(self, generations):
        """Yield the measures of each generation of one history, founders first."""
        history, has_survival, survived = [], self.has_survival(), True
        for _ in range(generations + 1):
            adults = [self.occupant(history, seat) for seat in range(len(self.labels))]
            if history and isinstance(self.language, Clitics):
                self.language.align(adults, self.sources)
            history.append(adults)
            measures = self.language.measure(adults)
            if has_survival:
                survived = survived and all(a.grammar == history[0][0].grammar for a in adults)
                measures["survival"] = survived
            yield measures


def simulate(scenario, seed):
    """Run a parsed scenario. Each measure is an array of shape (replicates, generations + 1)."""
    world = Spec(scenario, random.Random(int(seed)))
    replicates = range(scenario.get("replicates", 1))
    runs = [list(world.replicate(scenario["generations"])) for _ in replicates]
    return {name: np.array([[m[name] for m in run] for run in runs], float) for name in runs[0][0]}
