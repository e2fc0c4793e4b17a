"""From each group of seats' mean to that of the population, of its subsets and of its types."""

from collections.abc import Sequence

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.measures.subsets import type_suffix
from iterlearn.models.spec import Spec
from iterlearn.theory.numerics.seats import Groups


class Averages:
    """Gathers additive measures, a generation at a time.

    A newcomer's type is independent of all that it hears, so a type's mean is that of its
    newcomers. Where some stay on, it is E[value · 1(type)] / P(type) instead. That is exact only
    if the number of the type's members is certain, or there is one seat, or in the `limit`.
    """

    def __init__(
        self, spec: Spec, groups: Groups, names: Sequence[str], limit: bool = False
    ) -> None:
        self._spec, self._groups, self._names, self._limit = spec, groups, names, limit
        subsets = spec.outcomes.subsets
        self._endings = ["", *subsets]
        self._parts = np.array([groups.sizes / spec.seats, *map(groups.parts, subsets.values())])
        # One who stays on in a changing language would need its values anew.
        self.by_type = spec.outcomes.by_type and not (spec.overlaps and spec.language_changes)
        if self.by_type:
            self._endings += [type_suffix(each.name) for each in spec.at(0).types]
        self._newcomers = self._joint = self._present = np.zeros(())
        self._rows: list[Array] = []

    def newcomers(self, values: Array) -> None:
        """Their means by type, group and measure. Needed before `add`, if `by_type`."""
        self._newcomers = values

    def add(self, values: Array) -> None:
        """The next generation's means, by group and measure."""
        row = self._parts @ values
        self._rows.append(np.vstack([row, self._of_types(values)]) if self.by_type else row)

    def add_all(self, values: Array) -> None:
        """Every generation's at once, if not `by_type`."""
        self._rows = list(self._parts @ values)

    def _of_types(self, values: Array) -> Array:
        now, sizes = self._spec.at(len(self._rows)), self._groups.sizes
        new, turnover = (self._newcomers, now.turnover) if self._rows else (values, 1)
        drawn = self._groups.types(now).T
        self._present = (1 - turnover) * self._present + turnover * drawn
        self._joint = (1 - turnover) * self._joint + turnover * drawn[..., None] * new
        certain = np.isclose(self._present, self._present.round(), 0, 1e-12).all(axis=1)
        exact = certain | (turnover == 1 or self._limit or self._spec.seats == 1)
        members = self._present @ sizes
        members = np.where(exact & (members > 0), members, np.nan)
        return np.asarray(sizes @ self._joint / members[:, None])

    def of_types(self) -> dict[str, Array]:
        """Only the types' means, for a solver that has the others, and may `add` zeros."""
        endings = tuple(self._endings[len(self._parts) :])
        return {name: series for name, series in self.means().items() if name.endswith(endings)}

    def means(self) -> dict[str, Array]:
        rows = np.array(self._rows)
        return {
            name + ending: rows[:, part, column]
            for part, ending in enumerate(self._endings)
            for column, name in enumerate(self._names)
            if np.isfinite(rows[:, part, column]).any()
        }
