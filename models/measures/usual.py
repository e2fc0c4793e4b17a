"""The measures that a scenario gets without asking for them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Separated
from iterlearn.base.arrays import Array
from iterlearn.models.measures.base import Measure, PopulationBatch


class Shares(Measure):
    """`share:NAME` is the fraction of the seats that hold each reported grammar."""

    reads, additive = "shares", True

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        return batch.by_grammar("share", batch.shares)


@dataclass(eq=False)
class Classes(Measure):
    """`class:NAME` is the fraction of the seats that hold any of a class's grammars."""

    members: Mapping[str, Array]
    reads, additive = "shares", True

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        return {
            f"class:{name}": batch.every_share[:, grammars].sum(axis=1)
            for name, grammars in self.members.items()
        }


@dataclass(eq=False)
class Faithful(Measure):
    """`survival` or `within` is 1 if every grammar is within `delta` of a `founding` one.

    Once it has been 0, the collector keeps it at 0.
    """

    name: str
    founding: Array
    delta: float

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        grammar = batch.columns["grammar"]
        if self.delta:
            near = batch.now.language.offering(Separated).near(grammar, self.founding, self.delta)
        elif len(self.founding) == 1:
            near = grammar == self.founding[0]
        else:
            near = np.isin(grammar, self.founding)
        return {self.name: np.asarray(near.all(axis=1))}


class OfTheLanguage(Measure):
    """Gives whatever the language's own `measures` method does, such as `rate`."""

    def __init__(self, language: Language) -> None:
        if language.measures_posterior or "measures" in language.overrides:
            self.needs = frozenset({"posterior"})
        else:
            self.reads, self.additive = "speakers", True

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        language = batch.now.language
        posterior = language.unpack(batch.columns["posterior"]) if self.needs else None
        values = language.measures(batch.adults, posterior)
        if (count := len(batch.generation)) == 1 or all(map(np.ndim, values.values())):
            return values
        # It gave one number for all the populations together, so each is measured alone.
        seats = np.arange(batch.columns["grammar"].shape[1])
        alone = [self(batch.part(np.array([row]), seats)) for row in range(count)]
        return {name: np.ravel([one[name] for one in alone]) for name in values}


class Unexplained(Measure):
    """`unexplained` is the fraction of the learners whose lesson fit no grammar."""

    needs = frozenset({"unexplained"})

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        return {"unexplained": batch.columns["unexplained"].mean(axis=1)}


class TraitMeans(Measure):
    """`trait:NAME` is the mean over the seats of a trait that is a single number."""

    def __init__(self, names: Sequence[str]) -> None:
        self.names, self.needs = names, frozenset(names)

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        return {f"trait:{name}": batch.columns[name].mean(axis=1) for name in self.names}
