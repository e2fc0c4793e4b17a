"""The simulation itself: the Mesa model, mechanisms, and the long run of a transition matrix."""

from importlib import import_module
from typing import TYPE_CHECKING

from iterlearn.models.markov import mixing_time, second_eigenvalue, stationary_laws
from iterlearn.models.mechanisms import Mechanism, Speakers

if TYPE_CHECKING:
    from iterlearn.scenario.population import Population
else:

    def __getattr__(name):
        # Users import `Population` from here. It reads scenarios, so it lives in that layer, and
        # it is loaded on first use because Mesa takes a second to import.
        if name == "Population":
            return import_module("iterlearn.scenario.population").Population
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "Mechanism",
    "Population",
    "Speakers",
    "mixing_time",
    "second_eigenvalue",
    "stationary_laws",
]
