"""Whom a seat listens to, among the adults of some generations."""

from collections import Counter

from naive.choices import spec


class Speakers:
    """A possible teacher is a seat in one of `generations`, which all count the same."""

    def __init__(self, era, generations):
        self.era, self.generations, self.known_shares = era, generations, {}

    def possible(self, seat):
        """Return the seat, adult and plain weight of each possible teacher."""
        return [
            (source, generation.adults[source], weight)
            for generation in self.generations
            for source, weight in self.era.network.edges_into(seat)
        ]

    def shares(self, seat):
        """Return each grammar's share among a seat's possible teachers, by the plain weights."""
        if seat not in self.known_shares:
            totals = Counter()
            for _, adult, weight in self.possible(seat):
                totals[adult.grammar] += weight
            self.known_shares[seat] = {g: x / totals.total() for g, x in totals.items()}
        return self.known_shares[seat]

    def prestige(self, keys, seat, source, grammar):
        return self.era.network.values(keys.get("by", "degree"))[source] ** keys.get("exponent", 1)

    def content(self, keys, seat, source, grammar):
        return keys["appeal"].get(self.era.language.names[grammar], 1)

    def conformist(self, keys, seat, source, grammar):
        return self.shares(seat)[grammar] ** (keys["exponent"] - 1)

    def fitness(self, keys, seat, source, grammar):
        payoff, total = keys["payoff"], keys.get("baseline", 0)
        for other, share in self.shares(source).items():
            if isinstance(payoff, list):
                total += share * payoff[grammar][other]
            else:
                total += share * (1 if other == grammar else payoff)
        return total

    def weigh(self, seat, candidates, table):
        """Return the weights that a seat gives to some of its possible teachers.

        `table` is the scenario's [teaching] or [inheritance], whose `prefer` applies.
        """
        plain = [weight for _, _, weight in candidates]
        kind, keys = spec(table.get("prefer", "none"))
        if kind == "none":
            return plain
        liking = getattr(self, kind)
        products = [w * liking(keys, seat, source, a.grammar) for source, a, w in candidates]
        return products if any(products) else plain
