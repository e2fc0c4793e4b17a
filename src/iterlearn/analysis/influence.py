"""`iterlearn.influence`: which seats matter most for the language's future."""

import pandas as pd

from iterlearn.base.errors import InputError
from iterlearn.base.reading import announce
from iterlearn.scenario.build import build
from iterlearn.scenario.data import ScenarioLike
from iterlearn.theory.influence import influence_of


def influence(scenario: ScenarioLike, generation: int | None = None) -> "pd.Series[float]":
    """Return each seat's exact influence, as a Series that sums to 1.

    Follow a random speaker's teacher back, and that one's, for many generations. A seat's influence
    is the long-run share of time that this line spends there. It is also the chance that a neutral
    variant takes over from that seat. On a network that is periodic or in pieces, where no variant
    need take over, it is the share of all speakers that the variant can expect in the long run.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        generation: If `[[changes]]` alter the influence, the generation whose settings to use.

    Example:
        >>> star = iterlearn.Scenario.read("chain").set({"network": {"kind": "star", "size": 5}})
        >>> iterlearn.influence(star).round(3).to_dict()
        {'0': 0.5, '1': 0.125, '2': 0.125, '3': 0.125, '4': 0.125}
    """
    built = build(scenario)
    announce(built.notices)
    spec = built.spec
    if generation is not None and generation not in range(spec.generations + 1):
        raise InputError(f"must be a whole number from 0 to {spec.generations}.", "generation")
    seats = pd.Index(spec.at(0).network.labels, name="seat")
    return pd.Series(influence_of(spec, generation), seats, name="influence")
