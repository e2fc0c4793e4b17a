"""What a measure is, and the batch of populations that it is given."""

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
from iterlearn.models.state import Columns

_ALL = 1 - 1e-12  # a share that is 1 but for rounding


@dataclass(eq=False)
class PopulationBatch:
    """Populations that are measured together. A population is one replicate in one generation.

    Args:
        columns: Arrays of shape (populations, seats, ...).
        now: The conditions, which are the same for all the populations.
        generation: The generation of each population.
        reported: The indices of the grammars that are measured one by one.
        trait_names: The columns that are traits of a mechanism or of the agents' class.
        seats: If the populations are only parts of the network, the seats of each, in an array of
            shape (populations, seats).
    """

    columns: Columns
    now: Conditions
    generation: Array
    reported: Array
    trait_names: tuple[str, ...] = ()
    seats: Array | None = None

    @cached_property
    def adults(self) -> Adults:
        """The speakers, in the form that a language's methods take."""
        return self.now.teaching.speech_model.on_average(self.now.language, self.columns)

    @cached_property
    def every_share(self) -> Array:
        """Each listed grammar's share, as (populations, grammars). Weights count as fractions."""
        language, grammars = self.now.language.offering(Listed), self.columns["grammar"]
        weights = self.now.teaching.speech_model.weights(language, self.columns, grammars)
        if weights is not None:
            return np.asarray(weights.mean(axis=1))
        (count, seats), size = grammars.shape, language.size
        cells = grammars if count == 1 else grammars + size * np.arange(count)[:, None]
        counts = np.bincount(cells.ravel(), minlength=count * size).reshape(count, size)
        return np.asarray(counts / seats)

    @cached_property
    def shares(self) -> Array:
        """Each reported grammar's share, as (populations, reported), even if none are listed."""
        if self.now.language.offers(Listed):
            return self.every_share[:, self.reported]
        grammars = self.columns["grammar"]
        return np.stack([(grammars == one).mean(axis=1) for one in self.reported], axis=1)

    @cached_property
    def agreed(self) -> Array:
        """For each population, the grammar that every seat holds, or −1 if they differ."""
        if any(self.now.teaching.speech_model.keeps_weights):
            shares = self.every_share
            return np.where(shares.max(axis=1) >= _ALL, shares.argmax(axis=1), -1)
        grammars = self.columns["grammar"]
        return np.where((grammars == grammars[:, :1]).all(axis=1), grammars[:, 0], -1)

    def by_grammar(self, family: str, values: Array) -> dict[str, Array]:
        """Name the columns of `values`, one for each reported grammar, as `family:GRAMMAR`."""
        names = map(self.now.language.offering(Discrete).name, self.reported.tolist())
        return {f"{family}:{name}": column for name, column in zip(names, values.T, strict=True)}

    def part(self, populations: Array, seats: Array) -> "PopulationBatch":
        """Return some populations with only some `seats`: the same for all, or a row for each."""
        cells = populations[:, None], seats
        columns = {name: values[cells] for name, values in self.columns.items()}
        seats = np.broadcast_to(seats, columns["grammar"].shape[:2])
        return replace(self, columns=columns, generation=self.generation[populations], seats=seats)

    def measured(self, measures: Iterable["Measure"]) -> dict[str, Array]:
        """Apply the measures, and return all their values by name."""
        return {name: values for measure in measures for name, values in measure(self).items()}


class Measure(ABC):
    """Gives one or more named numbers for each population. NaN leaves a population out.

    Attributes:
        needs: The columns that it reads, besides those that speech depends on.
        reads: What its value depends on, which decides whether theory can compute it: the shares
            alone, the speakers in any order, who sits where, or the speakers' past as well.
        reads_traits: Whether it also reads every declared trait.
        additive: Whether it is a mean over the seats of something that each speaker has.
        slowness: Its cost for one population, in vectorised arithmetic steps.
    """

    needs: frozenset[str] = frozenset()
    reads: Literal["shares", "speakers", "seats", "history"] = "history"
    reads_traits: bool = False
    additive: bool = False
    slowness: int = 1

    @abstractmethod
    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        """Return, by name, an array with a value for each population."""

    def is_repeatable(self, batch: PopulationBatch) -> bool:
        """Say whether it gives these populations the same values each time, as theory needs."""
        return True

    def check(self, language: Language) -> None:  # noqa: B027
        """Raise InputError if the measure makes no sense for the language."""
