"""A scenario after it has been checked and built: everything that an engine or theory needs."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from iterlearn.agents.languages.adults import Founders
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Discrete, Meaningful
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.conditions import Conditions
from iterlearn.models.measures.base import Measure
from iterlearn.models.measures.subsets import BySeats, ByType, of_type
from iterlearn.models.measures.usual import (
    Classes,
    Faithful,
    OfTheLanguage,
    Shares,
    Understood,
    Unexplained,
)
from iterlearn.models.state import State
from iterlearn.networks.network import Network

MOST_SHARES = 100  # with more grammars than this, only the founders' are reported


class Phase(Protocol):
    """One part of a generation. It changes the state in place."""

    __name__: str  # by which a solver knows it

    def __call__(self, state: State, spec: "Spec", rng: Rng) -> None: ...


class Era(NamedTuple):
    """From the generation `start`, these conditions hold, but for items, shocks and language."""

    start: int
    conditions: Conditions


@dataclass(frozen=True, eq=False)
class Outcomes:
    """What a scenario asks to be measured, beyond the usual."""

    classes: Mapping[str, Array] = field(default_factory=dict)  # the grammars of each
    named: tuple[Measure, ...] = ()
    subsets: Mapping[str, Array] = field(default_factory=dict)  # seats, by `[attribute=value]`
    by_type: bool = False


@dataclass(frozen=True)
class Stop:
    """A replicate ends when every seat holds one of the `grammars`, or with None any one."""

    grammars: tuple[int, ...] | None = None

    def reached(self, agreed: Array) -> Array:
        """`agreed` is the grammar that all hold, or −1."""
        return agreed >= 0 if self.grammars is None else np.isin(agreed, self.grammars)


@dataclass(frozen=True, eq=False)
class Spec:
    """`at(generation)` is the one way in which anything varies with time."""

    generations: int
    seed: int
    eras: tuple[Era, ...]
    items: Array  # the length of a lesson, from generation 0
    bias: Array  # the sum of the shocks that cover each generation
    founders: tuple[Founders, ...]
    founder_group: Array | None  # each seat's entry in `founders`
    phases: tuple[Phase, ...] = ()  # those that follow the lessons
    hops: bool = False  # whether every earlier generation teaches, however long the run
    delta: float | None = None  # the tolerance of the measure `within`
    outcomes: Outcomes = field(default_factory=Outcomes)
    stop: Stop | None = None
    resampled: "Callable[[int], Spec] | None" = None  # a replicate's own, on its own network

    def of_replicate(self, replicate: int) -> "Spec":
        return self.resampled(replicate) if self.resampled and replicate else self

    def at(self, generation: int) -> Conditions:
        """What holds for the learners of a generation."""
        return self._stretches[self._stretch_of[generation]]

    @cached_property
    def _stretch_of(self) -> list[int]:
        """For each generation, the first of the run of generations that are just like it."""
        turns = np.ones(self.generations + 1, dtype=bool)
        turns[1:] = (np.diff(self.items) != 0) | (np.diff(self.bias) != 0)
        turns[[era.start for era in self.eras]] = True
        for era, span in self.spans():
            if (language := era.conditions.language).at(0) is not language:
                changes = [a is not b for a, b in pairwise(map(language.at, span))]
                turns[span.start + 1 : span.stop] |= np.array(changes, dtype=bool)
        return np.maximum.accumulate(np.where(turns, np.arange(len(turns)), 0)).tolist()  # type: ignore[no-any-return]

    @cached_property
    def _stretches(self) -> "_Stretches":
        return _Stretches(self.eras, self.items, self.bias)

    def spans(self) -> Iterator[tuple[Era, range]]:
        ends = [era.start for era in self.eras[1:]] + [self.generations + 1]
        return ((era, range(era.start, end)) for era, end in zip(self.eras, ends, strict=True))

    @cached_property
    def turns(self) -> list[int]:
        """The generations, from 1, whose conditions differ from those of the one before."""
        return sorted({max(start, 1) for start in set(self._stretch_of[1:])})

    @property
    def opening(self) -> Conditions:
        """The conditions of the first lessons, for code that refuses any change."""
        return self.at(1)

    @property
    def language(self) -> Language:
        """For its grammars and capabilities, which never change. `at` has its numbers."""
        return self.eras[0].conditions.language

    @cached_property
    def seats(self) -> int:
        return self.eras[0].conditions.network.size

    @cached_property
    def depth(self) -> int:
        """The furthest back that anyone listens."""
        return max(era.conditions.teachers.depth for era in self.eras)

    @cached_property
    def overlaps(self) -> bool:
        """Whether anyone can stay on for more than a generation."""
        return any(era.conditions.turnover < 1 for era in self.eras)

    @cached_property
    def converses(self) -> bool:
        return self.seats > 1 and any(era.conditions.rounds for era in self.eras)

    @property
    def is_chain(self) -> bool:
        return self.seats == self.depth == 1 and not self.overlaps

    @property
    def steady(self) -> bool:
        """Whether nothing changes but the lessons' length and shocks."""
        return len(self.eras) == 1 and not self.language_changes

    @cached_property
    def language_changes(self) -> bool:
        languages = {id(era.conditions.language) for era in self.eras}
        return len(languages) > 1 or self.language.at(0) is not self.language

    @cached_property
    def dated(self) -> bool:
        """Whether a plug-in may act on the number of the generation itself."""
        eras = [era.conditions for era in self.eras]
        if any(now.teaching.preference and now.teaching.preference.varies for now in eras):
            return True
        policies = (each.policy for now in eras for each in now.types)
        return "at" in self.language.overrides or any(policy.varies for policy in policies)

    @cached_property
    def longest(self) -> int:
        """The most items that a lesson may have."""
        return max(
            each.items or int(self.items[span.start : span.stop].max())
            for era, span in self.spans()
            for each in era.conditions.types
        )

    @cached_property
    def features(self) -> frozenset[str]:
        """The mechanisms in use, by name. A solver refuses any that it does not know."""
        taught = (era for era, span in self.spans() if span.stop > 1)
        found = {name for era in taught for name in era.conditions.teaching.features}
        found |= {phase.__name__ for phase in self.phases}
        found |= {"conversation"} if self.converses else set()
        found |= {"stop"} if self.stop else set()
        return frozenset(found | {"resample_network"} if self.resampled else found)

    @cached_property
    def effort(self) -> int:
        """Roughly how many numbers one lesson needs at once, which sets the size of a chunk."""
        return max(
            era.conditions.effort(int(self.items[span.start : span.stop].max()))
            for era, span in self.spans()
        )

    @cached_property
    def total_items(self) -> Array:
        return self.items.astype(float).cumsum()

    @cached_property
    def founding(self) -> Array:
        """The grammars that a founder may hold, in a discrete language."""
        return np.unique(np.concatenate([group.belief.grammars for group in self.founders]))

    @cached_property
    def reported(self) -> Array:
        """The grammars whose shares are measured."""
        if not (language := self.language.offers(Discrete)):
            return np.zeros(0, dtype=int)
        size = language.size
        return np.arange(size) if size <= MOST_SHARES else self.founding[:MOST_SHARES]

    @cached_property
    def share_names(self) -> tuple[str, ...]:
        """The measures of `reported`."""
        language = self.language.offers(Discrete)
        return tuple(f"share:{language.name(g)}" for g in self.reported) if language else ()

    @cached_property
    def guarantees(self) -> dict[str, float]:
        """Measures that are 1 until a learner strays from the founders, with their tolerances."""
        language = self.language.offers(Discrete)
        if not language or any(any(era.conditions.teaching.voice.mixing) for era in self.eras):
            return {}
        watched = {"survival": 0.0} if len(self.founding) == 1 else {}
        if self.delta is not None or 1 < len(self.founding) < language.size:
            watched["within"] = self.delta or 0.0
        return watched

    @cached_property
    def overall(self) -> tuple[Measure, ...]:
        """The measures of all the seats together."""
        found: list[Measure] = [Shares()] if self.share_names else []
        found += [Classes(self.outcomes.classes)] if self.outcomes.classes else []
        found += [Faithful(name, self.founding, delta) for name, delta in self.guarantees.items()]
        found.append(OfTheLanguage(self.language))
        if any(era.conditions.may_fail for era in self.eras):
            found.append(Unexplained())
        if self.converses and self.language.offers(Meaningful):
            found.append(Understood())
        return (*found, *self.outcomes.named)

    @cached_property
    def measures(self) -> tuple[Measure, ...]:
        """In the order of `summary.csv`."""
        found, asked = list(self.overall), self.outcomes
        found += [BySeats(self.overall, asked.subsets)] if asked.subsets else []
        found += [ByType(self.overall)] if asked.by_type else []
        return tuple(found)

    @cached_property
    def endings(self) -> list[str]:
        """What the measures of a subset or a type end with, such as `[town=north]`."""
        types = self.at(0).types if self.outcomes.by_type else ()
        return [*self.outcomes.subsets, *(of_type(each.name) for each in types)]

    @cached_property
    def width(self) -> int:
        """About how many numbers the measures give for one population."""
        asked = self.outcomes
        each = len(self.reported) * (1 + bool(asked.named)) + len(asked.classes) + len(asked.named)
        return (each + 6) * (1 + len(self.endings))

    @cached_property
    def spoken(self) -> frozenset[str]:
        """The fields that speech depends on."""
        return frozenset().union(*(era.conditions.teaching.needs for era in self.eras))

    @cached_property
    def measured(self) -> frozenset[str]:
        """The fields that the measures read."""
        voices = (era.conditions.teaching.voice.needs for era in self.eras)
        return frozenset().union(*voices, *(measure.needs for measure in self.measures))

    @cached_property
    def kept(self) -> frozenset[str]:
        """All the fields that its phases and measures read."""
        return self.spoken | self.measured | ({"choice"} if self.converses else set())

    def with_items(self, lengths: Array) -> "Spec":
        """The same spec with these lessons, from generation 1."""
        return replace(self, items=np.append(0, lengths))

    def rewired(self, network: Network, generation: int) -> "Spec":
        """The same spec with another network from a generation on, until its own one changes."""
        index = sum(era.start <= generation for era in self.eras) - 1
        earlier, (current, *later) = list(self.eras[:index]), self.eras[index:]
        replaced = current.conditions.network
        # A model never goes back, so the era is replaced whole.
        eras = [
            Era(start, now.on(network) if now.network is replaced else now)
            for start, now in (current, *later)
        ]
        return replace(self, eras=(*earlier, *eras))


class _Stretches(dict[int, Conditions]):
    """Conditions by the generation from which they hold, made when they are first asked for."""

    def __init__(self, eras: tuple[Era, ...], items: Array, bias: Array) -> None:
        self._eras, self._lengths, self._bias = eras, items, bias

    def __missing__(self, start: int) -> Conditions:
        if len(self) > 4096:  # a growing schedule has as many as it has generations
            self.clear()
        usual = next(era.conditions for era in reversed(self._eras) if era.start <= start)
        self[start] = now = replace(
            usual,
            language=usual.language.at(start),
            items=int(self._lengths[start]),
            bias=float(self._bias[start]),
        )
        return now
