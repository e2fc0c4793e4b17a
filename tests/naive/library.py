"""Four of the library's models as plain loops, which share no code with their plug-ins.

Each function plays one history with `rng`, a `random.Random`, and returns its last measures.
"""

from itertools import permutations
from statistics import mean


def thompson(rng, seats, generations, count, mutation, policy):
    """Every gene is kept and flipped by itself, and every item is spoken."""
    genomes = [[rng.random() < 0.5 for _ in range(count)] for _ in range(seats)]
    grammars = [int(rng.random() < 0.55) for _ in range(seats)]
    for _ in range(generations):
        parents = rng.choices(genomes, [grammars.count(grammar) for grammar in grammars], k=seats)
        genomes = [[gene != (rng.random() < mutation) for gene in parent] for parent in parents]
        grammars = [_learn(rng, genome, rng.choice(grammars), policy) for genome in genomes]
    share, bias = sum(grammars) / seats, sum(map(sum, genomes)) / count / seats
    return {
        "share:second": share,
        "trait:bias": bias,
        "commoner:share": max(share, 1 - share),
        "commoner:prior": bias if share > 0.5 else 1 - bias,
    }


def _learn(rng, genome, teacher, policy):
    weights = [genome.count(False), genome.count(True)]  # whole numbers, so that ties are exact
    for _ in range(2):
        sentence = teacher if rng.random() < 0.95 else 1 - teacher
        weights[sentence] *= 19
    if policy == "map" and weights[0] != weights[1]:
        return weights.index(max(weights))
    return rng.choices([0, 1], weights)[0]


def utterance_selection(rng, seats, meetings, tokens, step, other_weight, selection):
    """The seats form a ring, and the first starts with the variant."""
    rates = [1.0] + [0.0] * (seats - 1)
    for _ in range(meetings):
        left = rng.randrange(seats)
        pair = [left, (left + 1) % seats]
        counts = [sum(rng.random() < rates[seat] for _ in range(tokens)) for seat in pair]
        heard = [min(1, (1 + selection) * count / tokens) for count in counts]
        for seat, own, other in zip(pair, heard, heard[::-1], strict=True):
            rates[seat] += step * own + step * other_weight * other
            rates[seat] /= 1 + step + step * other_weight
    differences = [x * (1 - y) + y * (1 - x) for x, y in permutations(rates, 2)]
    return {"rate": mean(rates), "disagreement": mean(differences)}


def naming_game(rng, seats, arrows, generations, names):
    inventories = [set() for _ in range(seats)]
    for _ in range(generations):
        successes = 0
        for _ in range(seats):
            speaker, hearer = rng.choice(arrows)
            name = rng.choice(sorted(inventories[speaker]) or range(names))
            inventories[speaker].add(name)
            if name in inventories[hearer]:
                inventories[speaker], inventories[hearer] = {name}, {name}
                successes += 1
            else:
                inventories[hearer].add(name)
    return {
        "trait:success": successes / seats,
        "names:speaker": mean(map(len, inventories)),
        "names:population": len(set().union(*inventories)),
    }


def kauhanen(rng, seats, steps, ties, preference, innovation):
    """The seats start as a ring, in which the first holds B and the rest A."""
    friends = [{(seat - 1) % seats, (seat + 1) % seats} for seat in range(seats)]
    variants = ["B"] + ["A"] * (seats - 1)
    for _ in range(steps):
        newcomer = rng.randrange(seats)
        friends = [each - {newcomer} for each in friends]
        friends[newcomer] = set()
        for _ in range(ties):
            candidates = sorted(set(range(seats)) - friends[newcomer] - {newcomer})
            if rng.random() < preference:
                most = max(len(friends[seat]) for seat in candidates)
                candidates = [seat for seat in candidates if len(friends[seat]) == most]
            friend = rng.choice(candidates)
            friends[newcomer].add(friend)
            friends[friend].add(newcomer)
        models = [variants[friend] for friend in sorted(friends[newcomer])]
        variants[newcomer] = rng.choice("ABC" if rng.random() < innovation else models)
    shares = {f"share:{variant}": variants.count(variant) / seats for variant in "ABC"}
    return shares | {"hub": max(map(len, friends)) / (seats - 1)}
