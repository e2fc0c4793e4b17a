"""The Mesa model, the array engine, schedules and theory. Importing this registers schedules."""

from typing import TYPE_CHECKING

import lazy_loader

from iterlearn.models.schedules import cheapest, theorems  # noqa: F401
from iterlearn.models.theory.numerics.markov import mixing_time, second_eigenvalue, stationary_laws

if TYPE_CHECKING:
    from iterlearn.models.population import Population
else:  # Mesa takes a second to import
    __getattr__, _, _ = lazy_loader.attach(__name__, submod_attrs={"population": ["Population"]})

__all__ = ["Population", "mixing_time", "second_eigenvalue", "stationary_laws"]
