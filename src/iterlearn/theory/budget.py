"""Theory prices its work before it starts, so that a refusal is immediate."""

from dataclasses import dataclass

from iterlearn.base import limits
from iterlearn.base.errors import NoTheory, TooLarge

STEP = 4_000  # the cost of one generation's bookkeeping, in cells


@dataclass
class Budget:
    left: float = limits.THEORY_WORK

    def spend(self, cells: float, why: str, largest_table: float = 0) -> None:
        self.left -= min(cells, 1e300)
        if self.left < 0 or largest_table > limits.THEORY_TABLE_CELLS:
            raise TooLarge(
                f"exact theory exists, but is too large to compute: {why}. Use fewer sentences, "
                "items, seats or generations, or simulate with `iterlearn run`."
            )


def none_because(why: str) -> NoTheory:
    return NoTheory(f"no exact theory exists here: {why}. Only simulation can tell.")
