"""A scenario after it has been checked and built, which is what engines and theory are given."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from iterlearn.agents.languages.adults import Founders
from iterlearn.agents.languages.base import Language
from iterlearn.base.arrays import Array
from iterlearn.models.conditions import Conditions
from iterlearn.models.measures.base import Measure


class Era(NamedTuple):
    """The generations from `start` until the scenario's next change, and their conditions.

    Within an era only the length of lessons, and a language's own numbers, can vary.
    """

    start: int
    conditions: Conditions


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a scenario asks to be measured, besides the measures that every run has.

    Args:
        classes: The indices of the grammars in each named class.
        named: The measures listed in `record.measures`.
        subsets: The seats that are also measured apart, by a suffix such as `[town=north]`.
        by_type: Whether each type of learner is also measured apart.
    """

    classes: Mapping[str, Array] = field(default_factory=dict)
    named: tuple[Measure, ...] = ()
    subsets: Mapping[str, Array] = field(default_factory=dict)
    by_type: bool = False


@dataclass(frozen=True)
class Stop:
    """A replicate ends when every seat holds one of the `grammars`, or with None any one."""

    grammars: tuple[int, ...] | None = None

    def reached(self, agreed: Array) -> Array:
        """Say which populations end. `agreed` is the grammar that all its seats hold, or −1."""
        return agreed >= 0 if self.grammars is None else np.isin(agreed, self.grammars)


@dataclass(frozen=True, eq=False)
class Spec:
    """The frozen settings of one run. Whatever varies with time is found through `at`.

    Args:
        generations: How many follow the founders.
        seed: From which all the random streams are made.
        eras: One for the start, and one for each generation that has `[[changes]]`.
        items: The length of a lesson in each generation, from 0.
        founders: The different founders that `[start]` describes.
        founder_group: For each seat, its entry in `founders`. None if there is only one.
        traits: A newcomer's value of each trait that a mechanism or the agents' class declares.
        hops: Whether every earlier generation teaches, however long the run is.
        delta: The tolerance of the measure `within`.
        outcomes: What is to be measured.
        stop: When a replicate ends early.
        resampled: Makes a replicate's own spec, if each has a network of its own.
    """

    generations: int
    seed: int
    eras: tuple[Era, ...]
    items: Array
    founders: tuple[Founders, ...]
    founder_group: Array | None
    traits: Mapping[str, Array] = field(default_factory=dict)
    hops: bool = False
    delta: float | None = None
    outcomes: Outcomes = field(default_factory=Outcomes)
    stop: Stop | None = None
    resampled: "Callable[[int], Spec] | None" = None

    def of_replicate(self, replicate: int) -> "Spec":
        """Return the spec that one replicate runs, which differs only if networks are resampled."""
        return self.resampled(replicate) if self.resampled and replicate else self

    def with_items(self, lengths: Array) -> "Spec":
        """Return the same spec with these lesson lengths, from generation 1."""
        return replace(self, items=np.append(0, lengths))

    def at(self, generation: int) -> Conditions:
        """Return the conditions of a generation. Generations that are alike share one object."""
        start, made = self.same_since[generation], self._conditions
        if start not in made:
            if len(made) > 4096:  # with growing lessons, every generation has its own
                made.clear()
            era = next(era.conditions for era in reversed(self.eras) if era.start <= start)
            language, items = era.language.at(start), int(self.items[start])
            made[start] = replace(era, language=language, items=items)
        return made[start]

    @cached_property
    def _conditions(self) -> dict[int, Conditions]:
        return {}

    @cached_property
    def same_since(self) -> list[int]:
        """For each generation, the earliest one since which the conditions have not changed."""
        differs = np.ones(self.generations + 1, dtype=bool)
        differs[1:] = np.diff(self.items) != 0
        differs[[era.start for era in self.eras]] = True
        for era, span in self.spans():
            if (language := era.conditions.language).at(0) is not language:
                changes = [a is not b for a, b in pairwise(map(language.at, span))]
                differs[span.start + 1 : span.stop] |= np.array(changes, dtype=bool)
        starts: list[int] = np.maximum.accumulate(differs * np.arange(len(differs))).tolist()
        return starts

    def spans(self) -> Iterator[tuple[Era, range]]:
        """Yield each era with the range of its generations."""
        ends = [era.start for era in self.eras[1:]] + [self.generations + 1]
        return ((era, range(era.start, end)) for era, end in zip(self.eras, ends, strict=True))

    @property
    def opening(self) -> Conditions:
        """The conditions of generation 1, for code that has made sure that they never change."""
        return self.at(1)

    @property
    def language(self) -> Language:
        """The language, for its grammars and capabilities. Take its numbers from `at`."""
        return self.eras[0].conditions.language

    @cached_property
    def seats(self) -> int:
        return self.eras[0].conditions.network.size

    @cached_property
    def depth(self) -> int:
        """The most generations that any learner listens back."""
        return max(now.teachers.depth for _, now in self.eras)

    @cached_property
    def overlaps(self) -> bool:
        """Whether anyone can stay in a seat for more than one generation."""
        return any(now.turnover < 1 or now.mechanism_chooses_leavers for _, now in self.eras)

    @property
    def is_chain(self) -> bool:
        """Whether each generation has one new learner, who hears the one before."""
        return self.seats == self.depth == 1 and not self.overlaps

    @property
    def steady(self) -> bool:
        """Whether there is only one era, and its language stays the same throughout."""
        return len(self.eras) == 1 and not self.language_changes

    @cached_property
    def language_changes(self) -> bool:
        languages = {id(now.language) for _, now in self.eras}
        return len(languages) > 1 or self.language.at(0) is not self.language

    @cached_property
    def time_dependent(self) -> bool:
        """Whether a plug-in may act on the number of the generation itself."""
        preferences = (now.teaching.preference for _, now in self.eras)
        return (
            any(preference and preference.varies for preference in preferences)
            or any(x.reads_generation for _, now in self.eras for x in now.types)
            or "at" in self.language.overrides
        )

    @cached_property
    def longest(self) -> int:
        """The most items that any lesson has."""
        return max(
            learner_type.items or int(self.items[span.start : span.stop].max())
            for era, span in self.spans()
            for learner_type in era.conditions.types
        )

    @cached_property
    def effort(self) -> int:
        """Roughly how many numbers must be in memory at once to draw the costliest lesson."""
        return max(
            era.conditions.effort(int(self.items[span.start : span.stop].max()))
            for era, span in self.spans()
        )

    @cached_property
    def founding(self) -> Array:
        """The indices of the grammars that a founder may hold, if grammars are named."""
        return np.unique(np.concatenate([group.belief.grammars for group in self.founders]))
