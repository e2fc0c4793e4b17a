"""The measures that a scenario gets without asking for them."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Separated
from iterlearn.base.arrays import Array
from iterlearn.models.measures.base import Census, Measure


class Shares(Measure):
    """`share:NAME` for each reported grammar."""

    reads, additive = "shares", True

    def __call__(self, census: Census) -> Mapping[str, Array]:
        return census.by_grammar("share", census.shares)


@dataclass(eq=False)
class Classes(Measure):
    """`class:NAME`, the share of the seats that hold any of a class's grammars."""

    members: Mapping[str, Array]
    reads, additive = "shares", True

    def __call__(self, census: Census) -> Mapping[str, Array]:
        shares = census.every_share
        return {f"class:{name}": shares[:, own].sum(axis=1) for name, own in self.members.items()}


@dataclass(eq=False)
class Faithful(Measure):
    """Whether everyone is within `delta` of a founder. Once that fails, the logbook keeps it 0."""

    name: str
    founding: Array
    delta: float

    def __call__(self, census: Census) -> Mapping[str, Array]:
        grammar = census.fields["grammar"]
        if self.delta:
            near = census.now.language.offering(Separated).near(grammar, self.founding, self.delta)
        elif len(self.founding) == 1:
            near = grammar == self.founding[0]
        else:
            near = np.isin(grammar, self.founding)
        return {self.name: near.all(axis=1)}


class OfTheLanguage(Measure):
    """Whatever the language's own `measures` gives."""

    def __init__(self, language: Language) -> None:
        if language.measures_posterior or "measures" in language.overrides:
            self.needs = frozenset({"posterior"})
        else:
            self.reads, self.additive = "speakers", True

    def __call__(self, census: Census) -> Mapping[str, Array]:
        language = census.now.language
        posterior = language.unpack(census.fields["posterior"]) if self.needs else None
        found = language.measures(census.adults, posterior)
        if (count := len(census.generation)) == 1 or all(map(np.ndim, found.values())):
            return found
        # It gave one number for all the populations, which may be of different generations.
        seats = np.arange(census.fields["grammar"].shape[1])
        each = [self(census.part(np.array([row]), seats)) for row in range(count)]
        return {name: np.ravel([one[name] for one in each]) for name in found}


class Unexplained(Measure):
    """The share of learners whose lesson fit no grammar."""

    needs = frozenset({"unexplained"})

    def __call__(self, census: Census) -> Mapping[str, Array]:
        return {"unexplained": census.fields["unexplained"].mean(axis=1)}


class Understood(Measure):
    """The chance that a hearer would have picked the speaker's meaning, over a conversation."""

    needs = frozenset({"understood"})

    def __call__(self, census: Census) -> Mapping[str, Array]:
        each = census.fields["understood"]
        hearers = np.isfinite(each).sum(axis=1)
        return {"understood": np.nansum(each, axis=1) / np.where(hearers > 0, hearers, np.nan)}
