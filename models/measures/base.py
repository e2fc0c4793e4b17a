"""What a measure is, and the populations that it is given."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Discrete, Listed
from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions
from iterlearn.models.voice import Fields

_ALL = 1 - 1e-12  # a share that is whole but for rounding


@dataclass(eq=False)
class Census:
    """Some populations under the same conditions. Each field leads with population and seat.

    A population is one replicate in one `generation`. Small ones are measured many at a time.
    """

    fields: Fields
    now: Conditions
    generation: Array
    reported: Array  # the grammars that are measured one by one
    seats: Array | None = None  # by population, its seats, if it is only a part of the network

    @cached_property
    def adults(self) -> Adults:
        return self.now.teaching.voice.usual(self.now.language, self.fields)

    @cached_property
    def every_share(self) -> Array:
        """By population, the share of each listed grammar, counting weights where kept."""
        language, held = self.now.language.offering(Listed), self.fields["grammar"]
        weights = self.now.teaching.voice.weights(language, self.fields, held)
        if weights is not None:
            return np.asarray(weights.mean(axis=1))
        (count, seats), size = held.shape, language.size
        cells = held if count == 1 else held + size * np.arange(count)[:, None]
        counts = np.bincount(cells.ravel(), minlength=count * size).reshape(count, size)
        return np.asarray(counts / seats)

    @cached_property
    def shares(self) -> Array:
        """The same for the reported grammars, in any discrete language."""
        if self.now.language.offers(Listed):
            return self.every_share[:, self.reported]
        held = self.fields["grammar"]
        return np.stack([(held == grammar).mean(axis=1) for grammar in self.reported], axis=1)

    @cached_property
    def agreed(self) -> Array:
        """By population, the grammar that every seat holds, or −1."""
        if any(self.now.teaching.voice.mixing):
            shares = self.every_share
            return np.where(shares.max(axis=1) >= _ALL, shares.argmax(axis=1), -1)
        held = self.fields["grammar"]
        return np.where((held == held[:, :1]).all(axis=1), held[:, 0], -1)

    def by_grammar(self, family: str, values: Array) -> dict[str, Array]:
        """`values` has a column for each reported grammar. They become `family:NAME`."""
        names = map(self.now.language.offering(Discrete).name, self.reported.tolist())
        return {f"{family}:{name}": column for name, column in zip(names, values.T, strict=True)}

    def part(self, populations: Array, seats: Array) -> "Census":
        """Some populations, with only some of the seats: the same ones, or a row for each."""
        cells = populations[:, None], seats
        fields = {name: values[cells] for name, values in self.fields.items()}
        seats = np.broadcast_to(seats, fields["grammar"].shape[:2])
        return replace(self, fields=fields, generation=self.generation[populations], seats=seats)

    def measured(self, measures: Iterable["Measure"]) -> dict[str, Array]:
        return {name: values for each in measures for name, values in each(self).items()}


class Measure(ABC):
    """Gives its values by name, with NaN for a population that is to be left out.

    It may read the fields that it `needs`, and those of the voice. For theory, it says whether it
    `reads` only the shares, the speakers in any order, who sits where, or even their past; and
    whether it is `additive`, a mean over seats of something that each speaker has.
    """

    needs: frozenset[str] = frozenset()
    reads: Literal["shares", "speakers", "seats", "history"] = "history"
    additive: bool = False
    slowness: int = 1  # for one population, in units of a vectorised arithmetic step

    @abstractmethod
    def __call__(self, census: Census) -> Mapping[str, Array]: ...

    def is_repeatable(self, census: Census) -> bool:
        """Say whether it gives these populations the same values each time, as theory needs."""
        return True

    def check(self, language: Language) -> None:  # noqa: B027
        """Raise InputError if the measure makes no sense for the language."""
