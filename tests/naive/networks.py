"""Who may teach whom, and how a scenario picks out seats."""

import functools
import itertools

from naive.choices import spec


class Network:
    """`sources` has each seat's possible teachers and their weights, or None for even weights."""

    def __init__(self, network, rng):
        self.kind, keys = spec(network)
        self.attributes = keys.get("attributes", {})
        nodes = keys["nodes"] if self.kind == "graph" else range(keys.get("size", 1))
        self.labels = [str(node) for node in nodes]
        self.seats = range(len(nodes))
        if self.kind == "graph":
            self.sources = self.connect(keys["edges"], keys.get("directed", True))
        elif self.kind == "random":
            pairs = itertools.combinations(nodes, 2)
            edges = [pair for pair in pairs if rng.random() < keys["probability"]]
            self.sources = self.connect(edges, directed=False)
        else:
            self.sources = [(self.seats, None)] * len(nodes)

    def connect(self, edges, directed):
        heard = [[] for _ in self.seats]
        for a, b, *rest in edges:
            teacher, learner = self.labels.index(str(a)), self.labels.index(str(b))
            weight = rest[0] if rest else 1
            if weight:
                heard[learner].append((teacher, weight))
                if not directed and teacher != learner:
                    heard[teacher].append((learner, weight))
        # An unreached seat teaches itself.
        return [tuple(zip(*(heard[seat] or [(seat, 1)]), strict=True)) for seat in self.seats]

    def edges_into(self, seat):
        teachers, weights = self.sources[seat]
        return zip(teachers, weights or [1] * len(teachers), strict=True)

    @functools.cached_property
    def degrees(self):
        return [
            sum(seat in self.sources[other][0] for other in self.seats if other != seat)
            for seat in self.seats
        ]

    def values(self, name):
        return self.degrees if name == "degree" else self.attributes[name]

    def select(self, choice):
        """Return the seats named by a list of labels, by rank, or by their attributes."""
        if not isinstance(choice, dict):
            return [self.labels.index(str(label)) for label in choice]
        for end, sign in (("highest", -1), ("lowest", 1)):
            if end in choice:
                ranked = sorted((sign * x, seat) for seat, x in enumerate(self.values(choice[end])))
                return [seat for _, seat in ranked[: choice["count"]]]
        return [s for s in self.seats if all(self.values(k)[s] == x for k, x in choice.items())]
