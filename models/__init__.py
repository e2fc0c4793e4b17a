"""The Mesa model, the array engine, schedules and theory. Importing this registers schedules."""

from typing import TYPE_CHECKING

from iterlearn.base.lazy import exports
from iterlearn.models import cheapest, theorems  # noqa: F401
from iterlearn.models.theory.markov import mixing_time, second_eigenvalue, stationary_laws

if TYPE_CHECKING:
    from iterlearn.models.population import Population
else:
    __getattr__ = exports(__name__, {"population": "Population"})  # Mesa takes a second to import

__all__ = ["Population", "mixing_time", "second_eigenvalue", "stationary_laws"]
