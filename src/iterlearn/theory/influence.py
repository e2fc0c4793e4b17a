"""Each seat's influence: how much of the population's far future descends from it."""

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.base.errors import NoTheory
from iterlearn.models.conditions import Conditions
from iterlearn.models.mechanisms.conversation import Conversation
from iterlearn.models.spec import Spec
from iterlearn.theory.features import users_code
from iterlearn.theory.numerics.random_walks import long_run_shares


def influence_of(spec: Spec, generation: int | None = None) -> Array:
    """Return the long-run share of time that a line of teachers spends in each seat, as (seats,).

    With a `generation`, it is as if the settings of that generation held for ever.
    """
    if reason := users_code(spec):
        raise NoTheory(f"influence is not known, since {reason}.")
    if spec.resampled:
        raise NoTheory(
            "gives each replicate a network of its own, so no seat has a fixed influence.",
            "resample_network",
        )
    if generation is not None:
        return _influence_under(spec.at(generation))
    # Nobody is taught in an era that holds only the founders.
    first, *later = (era.conditions for era, span in spec.spans() if span.stop > 1)
    influence = _influence_under(first)
    for now in later:
        if not np.allclose(_influence_under(now), influence, rtol=1e-9, atol=0):
            raise NoTheory(
                "alter the seats' influence during the run. "
                "Ask for one era's, as in iterlearn.influence(scenario, generation=1).",
                "changes",
            )
    return influence


def _influence_under(now: Conditions) -> Array:
    """Return each seat's influence under conditions that never change.

    `parent`, `turnover` and `depth` hold a line of teachers back by the same amount in every seat.
    So they change nothing, unless they keep it from ever leaving its seat.
    """
    network = now.teachers.network  # its weights include prestige
    even = np.full(network.size, 1 / network.size)
    if now.turnover == 0 or network.size == 1:
        return even
    if any(isinstance(x, Conversation) and x.later_items for x in now.mechanisms):
        raise NoTheory(
            "lets learners teach each other, which influence does not count. Remove it.",
            "conversation",
        )
    if now.teachers.parent == 1:
        return even
    if now.teaching.by_preference:
        raise NoTheory(
            "looks at teachers' grammars, ages, types or traits, so no seat has a fixed influence. "
            "Remove it, or use prestige.",
            "teaching.prefer",
        )
    return even if network.arcs is None else long_run_shares(network.chances)
