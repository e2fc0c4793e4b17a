"""Agreement without teachers: the minimal naming game."""

from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

import iterlearn
from iterlearn.models import Mechanism, Speakers

NAMES = 8  # the number of grammars in the scenario, each of which stands for a name


@iterlearn.mechanism(name="naming_game")
class NamingGame(Mechanism):
    """A speaker says one of its names to a neighbour, and first takes one up if it has none.

    If the hearer has that name, the meeting succeeds, and both drop all their others. If not, the
    hearer adds it. A generation has as many meetings as seats, each on an arrow that is drawn
    evenly. The trait `success` counts the meetings of that generation in which a speaker's name was
    known, so its mean is the share of meetings that succeed. A speaker's grammar is the last name
    that it said or heard or, until it has met anyone, the one that it would take up.
    """

    traits: ClassVar = {"known": [False] * NAMES, "success": 0.0}

    def on_adulthood(self, speakers: Speakers, rng: np.random.Generator) -> None:
        known, success = speakers.traits["known"], speakers.traits["success"]
        success[:] = 0
        arrows = [(one, other) for one, other in speakers.graph.edges if one != other]
        if not arrows:
            raise iterlearn.InputError("found no two speakers with a tie. Change `network`.")
        for arrow in rng.integers(len(arrows), size=len(speakers.seats)):
            speaker, hearer = map(speakers.seats.index, arrows[arrow])
            if not known[speaker].any():
                known[speaker, speakers.grammar[speaker]] = True
            name = rng.choice(np.flatnonzero(known[speaker]))
            if known[hearer, name]:
                success[speaker] += 1
                known[speaker] = known[hearer] = False
            known[speaker, name] = known[hearer, name] = True
            speakers.grammar[[speaker, hearer]] = name


@iterlearn.measure
def names(traits: dict[str, NDArray[np.bool_]]) -> dict[str, float]:
    """How many names a speaker has on average, and how many the whole population has."""
    known = traits["known"]  # shaped (seats, names)
    return {"speaker": known.sum(axis=1).mean(), "population": int(known.any(axis=0).sum())}
