"""Measures: one number for each population, from the fields of its learners."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from iterlearn.agents.languages.capabilities import Discrete, Separated
from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions
from iterlearn.models.voice import Fields


@dataclass(eq=False)
class Census:
    """Some populations under the same conditions. Each field leads with population and seat.

    A population is one replicate in one `generation`. Small ones are measured many at a time.
    """

    fields: Fields
    now: Conditions
    generation: Array

    def shares(self, grammars: Array) -> Array:
        """By population, the share of each of these grammars, counting weights where kept."""
        language, held = self.now.language.offering(Discrete), self.fields["grammar"]
        weights = self.now.teaching.voice.weights(language, self.fields, held)
        if weights is not None:
            return np.asarray(weights.mean(axis=1)[:, grammars])
        if len(grammars) < language.size:
            return np.stack([(held == grammar).mean(axis=1) for grammar in grammars], axis=1)
        (count, seats), size = held.shape, language.size
        cells = held if count == 1 else held + size * np.arange(count)[:, None]
        counts = np.bincount(cells.ravel(), minlength=count * size).reshape(count, size)
        return np.asarray(counts / seats)


class Measure(Protocol):
    """Gives its values by name. It may read the fields that it `needs`, and those of the voice."""

    @property
    def needs(self) -> frozenset[str]: ...

    def __call__(self, census: Census) -> Mapping[str, Array]: ...


@dataclass(frozen=True, eq=False)
class Shares:
    """`share:NAME` for each of these grammars."""

    grammars: Array
    names: tuple[str, ...]
    needs = frozenset({"grammar"})

    def __call__(self, census: Census) -> Mapping[str, Array]:
        return dict(zip(self.names, census.shares(self.grammars).T, strict=True))


@dataclass(frozen=True, eq=False)
class Faithful:
    """Whether everyone is within `delta` of a founder. Once that fails, the logbook keeps it 0."""

    name: str
    founding: Array
    delta: float
    needs = frozenset({"grammar"})

    def __call__(self, census: Census) -> Mapping[str, Array]:
        grammar = census.fields["grammar"]
        if self.delta:
            near = census.now.language.offering(Separated).near(grammar, self.founding, self.delta)
        elif len(self.founding) == 1:
            near = grammar == self.founding[0]
        else:
            near = np.isin(grammar, self.founding)
        return {self.name: near.all(axis=1)}


@dataclass(frozen=True)
class OfTheLanguage:
    """Whatever the language's own `measures` gives."""

    needs: frozenset[str]

    def __call__(self, census: Census) -> Mapping[str, Array]:
        language, fields = census.now.language, census.fields
        posterior = language.unpack(fields["posterior"]) if "posterior" in self.needs else None
        return language.measures(census.now.teaching.voice.usual(language, fields), posterior)


class Unexplained:
    """The share of learners whose lesson fit no grammar."""

    needs = frozenset({"unexplained"})

    def __call__(self, census: Census) -> Mapping[str, Array]:
        return {"unexplained": census.fields["unexplained"].mean(axis=1)}
