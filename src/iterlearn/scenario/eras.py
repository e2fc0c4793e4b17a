"""Building the conditions of each era. Eras with the same settings share what those build."""

from collections.abc import Callable
from contextlib import suppress
from functools import cache, reduce
from typing import NamedTuple, TypeVar

from iterlearn.agents.agent_kinds import AgentSetting, agent
from iterlearn.agents.languages.adults import Founders
from iterlearn.agents.languages.base import Language, language
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, at
from iterlearn.base.reading import notice
from iterlearn.models.conditions import Conditions, TypeAssignment
from iterlearn.models.spec import Era
from iterlearn.models.speech import SpeechModel
from iterlearn.models.streams import Stream, generator
from iterlearn.models.teaching import (
    Teaching,
    build_preference,
    check_preference,
    hears_many,
    preferred_network,
)
from iterlearn.networks.network import Network
from iterlearn.networks.preferences import Preference
from iterlearn.networks.teachers import Teachers
from iterlearn.networks.topologies import topology
from iterlearn.scenario import mechanisms
from iterlearn.scenario.changes import CHANGEABLE, EraKeys, check_same_grammars, check_same_types
from iterlearn.scenario.outcomes import without_classes
from iterlearn.scenario.schema import ScenarioKeys
from iterlearn.scenario.seats import Start, learner_types, type_assignment

T = TypeVar("T")


class Seated(NamedTuple):
    """The parts of a `Spec` that depend on the network, under the same names."""

    eras: tuple[Era, ...]
    founders: tuple[Founders, ...]
    founder_group: Array | None


class EraBuilder:
    """Builds the languages, types, mechanisms and networks that a scenario has in each era.

    The constructor builds and checks all that needs no network, since a network can take long to
    make, and `on_networks` does the rest. Each of its lists has an entry for each era.
    """

    def __init__(self, eras: list[EraKeys], seed: int) -> None:
        self.eras, self._seed = eras, seed
        every_era = [era.keys for era in eras]
        self._unprepared = self._per_era(self._build_language, "language")
        self._built_in = self._per_era(
            lambda i: mechanisms.with_own_keys(every_era[i], every_era), *CHANGEABLE
        )
        hears_more = any(x.later_items for built_in in self._built_in for x in built_in)
        self._prepare(hears_more or any(keys.teaching.redraw == "item" for keys in every_era))
        self._listed = self._per_era(
            lambda i: mechanisms.listed_mechanisms(every_era[i]), "mechanisms"
        )
        self.traits = mechanisms.declared_traits(self._listed[0], self.language)
        self._per_era(self._check_mechanisms, *CHANGEABLE)
        self._agents = self._per_era(self._build_agent, "agent")
        self._per_era(self._check_agent, "agent")
        if first := self._agents[0]:
            others = [*self.traits, *self.language.trait_names]
            with at("agent"):
                declared = getattr(first.agent_class, "traits", {})
                self.traits |= mechanisms.read_traits(str(first.kind), declared, others)
        self._preferences = self._per_value(self._build_preference, "teaching", "prefer")
        self._per_era(self._check_cohort, "teaching")
        self._topologies = self._per_value(self._build_topology, "network")
        kinds = (topology.find(topology.as_table(keys.network)["kind"]) for keys in every_era)
        self.network_is_random = any(kind.wants for kind in kinds)
        self._first_network: Network | None = None

    @property
    def language(self) -> Language:
        return self._languages[0]

    def eras_that_change(self, *path: str) -> list[EraKeys]:
        """Return the first era, and those in which the key at this `path` takes a new value."""
        values = [reduce(getattr, path, era.keys) for era in self.eras]
        return [era for i, era in enumerate(self.eras) if not i or values[i] != values[i - 1]]

    def _per_era(self, make: Callable[[int], T], *tables: str) -> list[T]:
        """Call `make` with the index of each era in which one of these `tables` changes.

        Any other era gets the very object of the era before.
        """
        starts = {era.start for name in tables for era in self.eras_that_change(name)}
        results: list[T] = []
        for index, era in enumerate(self.eras):
            with era.blamed():
                results.append(make(index) if era.start in starts else results[-1])
        return results

    def _per_value(self, make: Callable[[int], T], *path: str) -> list[T]:
        """Call `make` with the index of each era that gives the key at this `path` a new value.

        An era that keeps a value, or goes back to an earlier one, gets the object made for it.
        """
        made: dict[str, tuple[object, T]] = {}  # by text, since tables cannot be hashed

        def make_once(index: int) -> T:
            value = reduce(getattr, path, self.eras[index].keys)
            text = repr(value)
            if text not in made or made[text][0] != value:
                made[text] = value, make(index)
            return made[text][1]

        return self._per_era(make_once, path[0])

    def _build_language(self, index: int) -> Language:
        with at("language"):
            return language.build(without_classes(self.eras[index].keys.language)[0])

    def _prepare(self, mixed: bool) -> None:
        """Build the languages, founders and types. A `mixed` lesson has several grammars in it."""

        def start(index: int) -> Start:
            with at("start"):  # a language may take its size from the founders
                return Start(self._languages[index], self.eras[0].keys.start)

        def check_grammars(index: int) -> None:
            with suppress(InputError):  # a change of grammars has a better message
                start(index)
            check_same_grammars(self.language, self._languages[index])

        def types(index: int) -> tuple[LearnerType, ...]:
            return learner_types(self._languages[index], self.eras[index].keys.learners)

        self._languages = self._per_era(lambda i: self._unprepared[i].prepared(mixed), "language")
        self._start = start(0)
        self._per_era(check_grammars, "language")
        self._types = self._per_era(types, "language", "learners")
        self._per_era(lambda i: check_same_types(self._types[0], self._types[i]), "learners")

    def _check_mechanisms(self, index: int) -> None:
        for built_in in self._built_in[index]:
            built_in.check(self.eras[index].keys, self.language, self._types[index])
        mechanisms.check_same_mechanisms(self._listed[0], self._listed[index], self.language)

    def _build_agent(self, index: int) -> AgentSetting | None:
        with at("agent"):
            given = self.eras[index].keys.agent
            return None if given is None else agent.build(given)

    def _check_agent(self, index: int) -> None:
        first, later = (x and x.kind for x in (self._agents[0], self._agents[index]))
        if first != later:
            raise InputError("cannot become another class. Set only its keys.", "agent")

    def _build_preference(self, index: int) -> Preference | None:
        with at("teaching.prefer"):
            built = build_preference(self.eras[index].keys.teaching.prefer)
            check_preference(built, self.language)
        return built

    def _check_cohort(self, index: int) -> None:
        built = self._preferences[index]
        if built and built.looks and self.eras[index].keys.teaching.teachers == "cohort":
            raise InputError('does not go with teachers = "cohort". Use "many".', "teaching.prefer")

    def _build_topology(self, index: int) -> Callable[[int], Network]:
        with at("network"):
            return topology.build(self.eras[index].keys.network)

    def _networks(self, replicate: int) -> list[Network]:
        """Make each era's network, with its seats in the order of the very first one."""
        which = (replicate,) if replicate else ()
        seed = int(generator(self._seed, Stream.NETWORK, *which).integers(2**32))

        def make(index: int) -> Network:
            with at("network"):
                network = self._topologies[index](seed)
                first = self._first_network = self._first_network or network
                return network if network is first else network.seated_as(first)

        return self._per_value(make, "network")

    def on_networks(self, replicate: int = 0) -> Seated:
        """Make a replicate's networks, and return its eras and the seats of its founders."""
        networks, eras = self._networks(replicate), self.eras

        def make_teachers(index: int) -> Teachers:
            return _teachers(eras[index].keys, networks[index])

        def assign_types(index: int) -> TypeAssignment:
            return type_assignment(networks[index], eras[index].keys.learners)

        def check_network(index: int) -> None:
            for built_in in self._built_in[index]:
                built_in.check_network(networks[index])

        self._per_era(check_network, *CHANGEABLE)
        teachers = self._per_era(make_teachers, "teaching", "network")
        many = any(map(hears_many, (era.keys.teaching.teachers for era in eras), teachers))
        if many and self.language.prepared(True) is not self.language:
            self._prepare(True)
        with at("start"):
            founders, founder_group = self._start.seated(networks[0])
        traits = (*self.language.trait_names, *(name for x in founders for name in x.traits))
        keeps_weights = tuple(learner_type.rule.keeps_weights for learner_type in self._types[0])
        assignments = self._per_era(assign_types, "learners", "network")
        # Each of these holds arrays as large as the network, so eras share them where they can.
        shared_network, shared_teachers = cache(preferred_network), cache(Teachers)

        def preferred_teachers(index: int) -> Teachers:
            plain = teachers[index]
            network = shared_network(plain.network, self._preferences[index])
            return shared_teachers(network, plain.parent, plain.depth, plain.cohort)

        def make_era(index: int) -> Era:
            keys, spoken = eras[index].keys.teaching, self._languages[index]
            speech_model = SpeechModel(keys.redraw, keeps_weights, tuple(dict.fromkeys(traits)))
            with at("teaching.prefer"):
                teaching = Teaching.of(
                    keys.teachers,
                    preferred_teachers(index),
                    speech_model,
                    spoken,
                    self._preferences[index],
                    any(learner_type.rule.reads_teachers for learner_type in self._types[index]),
                )
            conditions = Conditions(
                spoken,
                self._types[index],
                assignments[index],
                networks[index],
                teaching,
                keys.turnover,
                (*self._built_in[index], *self._listed[index]),
                self._agents[index],
            )
            return Era(eras[index].start, conditions)

        distinct = dict.fromkeys(self._per_era(make_era, *CHANGEABLE))
        reached = tuple(era for era in distinct if era.start <= eras[0].keys.generations)
        return Seated(reached, founders, founder_group)


def _teachers(keys: ScenarioKeys, network: Network) -> Teachers:
    """Read `parent`, `depth` and `cohort` for one era's network."""
    teaching = keys.teaching
    if count := len(network.untaught):
        notice(f"{count} of {network.size} seats have no teacher, and learn from their own past.")
    if network.hopped and teaching.depth not in (None, "all"):
        raise InputError('is always "all" in hopped learning. Use a chain.', "teaching.depth")
    depth = "all" if network.hopped else teaching.depth or 1
    ages = keys.generations if isinstance(depth, str) else min(depth, keys.generations)
    cohort = teaching.teachers == "cohort" and ages > 1
    if cohort and teaching.parent:
        raise InputError('does not go with teachers = "cohort". Remove it.', "teaching.parent")
    return Teachers(network, teaching.parent, ages, cohort)
