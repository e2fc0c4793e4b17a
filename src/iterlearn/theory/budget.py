"""The limit on theory's work. Solvers estimate their work first, so a refusal is immediate."""

from dataclasses import dataclass

from iterlearn.base import limits
from iterlearn.base.errors import NoTheory, TooLarge

STEP = 4_000  # The fixed cost of one generation, in the units of `Budget`.


@dataclass
class Budget:
    """The work that a solver may still do, counted roughly in array cells computed."""

    left: float = limits.THEORY_WORK

    def spend(self, cells: float, why: str, largest_table: float = 0) -> None:
        """Deduct the cost of some work, and raise TooLarge if it is more than is left.

        It also raises if `largest_table`, the number of cells in the largest array that the work
        needs, passes the memory limit. `why` is the reason that the error gives.
        """
        self.left -= min(cells, 1e300)
        if self.left < 0 or largest_table > limits.THEORY_TABLE_CELLS:
            raise TooLarge(
                f"exact theory exists, but is too large to compute ({why}). Use fewer sentences, "
                "items, seats or generations, or simulate with `iterlearn run`."
            )


def none_because(why: str) -> NoTheory:
    """Make the error that tells a user why there is no exact theory. `why` follows "because"."""
    return NoTheory(f"no exact theory is known for this model, because {why}.")
