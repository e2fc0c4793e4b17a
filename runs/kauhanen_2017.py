"""A network that rewires, after Kauhanen (2017)."""

import networkx as nx
import numpy as np

import iterlearn
from iterlearn.models import Mechanism, Speakers


@iterlearn.mechanism
class Rewiring(Mechanism):
    """In each generation one random speaker is replaced, and the newcomer makes its own ties.

    With chance `preference`, a tie goes to the best-connected speaker that the newcomer has not yet
    tied, with equals drawn evenly. Otherwise it goes to a random one. Every tie runs both ways.
    """

    ties: int = 3  # K: how many ties a newcomer makes
    preference: float = 1.0  # σ
    rewires = True

    def __post_init__(self) -> None:
        if self.ties < 1 or not 0 <= self.preference <= 1:
            raise iterlearn.InputError("needs `ties` from 1 up, and a `preference` from 0 to 1.")

    def choose_leavers(self, speakers: Speakers, rng: np.random.Generator) -> list[int]:
        return [int(rng.integers(len(speakers.seats)))]

    def on_birth(self, speakers: Speakers, rng: np.random.Generator) -> None:
        if self.ties >= len(speakers.seats):
            raise iterlearn.InputError("has too few speakers to tie. Lower `ties`.")
        graph = speakers.graph
        for newcomer in speakers.seats[speakers.newcomers]:
            graph.remove_edges_from([*graph.in_edges(newcomer), *graph.out_edges(newcomer)])
            strangers = [seat for seat in speakers.seats if seat != newcomer]
            rng.shuffle(strangers)  # `max` takes the first of equals, so their order must be random
            for _ in range(self.ties):
                if rng.random() < self.preference:
                    friend = max(strangers, key=graph.out_degree)
                else:
                    friend = strangers[rng.integers(len(strangers))]
                strangers.remove(friend)
                graph.add_edges_from([(newcomer, friend), (friend, newcomer)])


@iterlearn.measure
def hub(graph: nx.DiGraph) -> float:
    """The fraction of the other speakers that the best-connected one is tied to."""
    most_ties = max(len(set(graph[seat]) - {seat}) for seat in graph)
    return float(most_ties / (len(graph) - 1))
