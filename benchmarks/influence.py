"""How long `iterlearn.influence` takes on sparse networks of 100,000 seats, building included.

python benchmarks/influence.py
"""

from time import process_time

import numpy as np

import iterlearn
from iterlearn.networks import Network

SEATS = np.arange(100_000)


@iterlearn.topology
def uneven(rng, steps=(1, 2), rewire=0.0):
    """Each seat hears those some `steps` away, or else anyone. Every arrow has its own weight."""
    learners = np.tile(SEATS, len(steps))
    teachers = (learners + np.repeat(steps, len(SEATS))) % len(SEATS)
    moved = rng.random(len(teachers)) < rewire
    teachers[moved] = rng.choice(SEATS, moved.sum())
    weights = rng.uniform(0.2, 1.2, len(teachers))
    return Network.from_edges(len(SEATS), teachers, learners, weights, True, {})


NETWORKS = {
    "An undirected ring": {"kind": "ring", "size": len(SEATS)},
    "An undirected small world": {"kind": "small_world", "size": len(SEATS), "neighbours": 8},
    "An undirected random network, in pieces": {"kind": "random", "size": len(SEATS)},
    "A directed ring": {"kind": "uneven"},
    "A directed small world": {"kind": "uneven", "steps": [1, 2, -1, -2], "rewire": 0.01},
    "A directed random network": {"kind": "uneven", "steps": [1, 2, 3, 4], "rewire": 1.0},
    "A grid with uneven weights": {"kind": "uneven", "steps": [1, -1, 316, -316]},
}

if __name__ == "__main__":
    chain = iterlearn.Scenario.read("chain").set({"teaching.prefer": "prestige"})
    print("| Network, with prestige | Seconds |\n|---|--:|")
    for name, network in NETWORKS.items():
        started = process_time()
        iterlearn.influence(chain.set({"network": network}))
        print(f"| {name} | {process_time() - started:.1f} |", flush=True)
