"""Averaging measures over groups of seats, for the population, its subsets and its types."""

from collections.abc import Sequence

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.models.measures.subsets import type_suffix
from iterlearn.models.spec import Spec
from iterlearn.theory.numerics.seats import Groups


class Averages:
    """A collector of the means of additive measures, which is filled a generation at a time.

    An additive measure is one whose value for a population is the mean of its seats' values.
    `names` lists the measures, and `by_type` says whether they are also reported for each type.

    A newcomer's type is independent of all that it hears, so a type's mean is that of its
    newcomers. Where some adults stay on, it is E[value · 1(type)] / P(type) instead. That is exact
    only if the number of the type's members is certain, or there is one seat, or in the infinite
    `limit`. Other cases are left out.
    """

    def __init__(
        self, spec: Spec, groups: Groups, names: Sequence[str], limit: bool = False
    ) -> None:
        self._spec, self._groups, self._names, self._limit = spec, groups, names, limit
        subsets = spec.outcomes.subsets
        self._suffixes = ["", *subsets]
        self._group_weights = np.array(
            [groups.sizes / spec.seats, *map(groups.parts, subsets.values())]
        )
        # The values of an adult who stays on would have to be recomputed if the language changed.
        self.by_type = spec.outcomes.by_type and not (spec.overlaps and spec.language_changes)
        if self.by_type:
            self._suffixes += [type_suffix(learner_type.name) for learner_type in spec.at(0).types]
        self._newcomers = self._value_totals = self._type_chances = np.zeros(())
        self._rows: list[Array] = []

    def newcomers(self, values: Array) -> None:
        """Store the newcomers' means, with the shape (types, groups, measures).

        If `by_type` is true, call this before each `add` except that of the founders.
        """
        self._newcomers = values

    def add(self, values: Array) -> None:
        """Append the next generation's means, which have the shape (groups, measures)."""
        row = self._group_weights @ values
        self._rows.append(np.vstack([row, self._next_type_means(values)]) if self.by_type else row)

    def add_all(self, values: Array) -> None:
        """Store all generations' means at once, as (generations + 1, groups, measures).

        This is only for use when `by_type` is false.
        """
        self._rows = list(self._group_weights @ values)

    def _next_type_means(self, values: Array) -> Array:
        """Advance each type's running totals by a generation, and return its means.

        `values` is (groups, measures) and the result is (types, measures), with NaN where a type's
        mean is not known exactly.
        """
        now, sizes = self._spec.at(len(self._rows)), self._groups.sizes
        new, turnover = (self._newcomers, now.turnover) if self._rows else (values, 1)
        newcomer_types = self._groups.types(now).T
        self._type_chances = (1 - turnover) * self._type_chances + turnover * newcomer_types
        self._value_totals = (1 - turnover) * self._value_totals + turnover * newcomer_types[
            ..., None
        ] * new
        certain = np.isclose(self._type_chances, self._type_chances.round(), 0, 1e-12).all(axis=1)
        exact = certain | (turnover == 1 or self._limit or self._spec.seats == 1)
        members = self._type_chances @ sizes
        members = np.where(exact & (members > 0), members, np.nan)
        return np.asarray(sizes @ self._value_totals / members[:, None])

    def of_types(self) -> dict[str, Array]:
        """Return only the series for each type, such as `rate[type=adult]`.

        These depend only on the founders and on `newcomers`, so later calls of `add` may pass
        zeros.
        """
        suffixes = tuple(self._suffixes[len(self._group_weights) :])
        return {name: series for name, series in self.means().items() if name.endswith(suffixes)}

    def means(self) -> dict[str, Array]:
        """Return each measure's mean by generation, under its name in `summary.csv`."""
        rows = np.array(self._rows)
        return {
            name + suffix: rows[:, part, column]
            for part, suffix in enumerate(self._suffixes)
            for column, name in enumerate(self._names)
            if np.isfinite(rows[:, part, column]).any()
        }
