"""Builds the conditions of each era. What a change leaves alone is shared with the era before."""

from collections.abc import Callable
from contextlib import suppress
from functools import reduce
from typing import TypeVar

from iterlearn.agents.languages.adults import Founders
from iterlearn.agents.languages.base import Language, language
from iterlearn.agents.languages.capabilities import Counted, Listed
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, at
from iterlearn.base.reading import notice
from iterlearn.models.conditions import Conditions
from iterlearn.models.spec import Era
from iterlearn.models.streams import Stream, generator
from iterlearn.models.teaching import hears_many, teaching_for
from iterlearn.models.voice import Voice
from iterlearn.networks.network import Network
from iterlearn.networks.preferences import Preference, preference
from iterlearn.networks.teachers import Teachers
from iterlearn.networks.topologies import topology
from iterlearn.scenario.changes import CHANGEABLE, Draft, check_same_grammars, check_same_types
from iterlearn.scenario.outcomes import without_classes
from iterlearn.scenario.schema import ScenarioKeys
from iterlearn.scenario.seats import Start, learner_types, seating

T = TypeVar("T")


class Society:
    """Making one checks all that needs no network. Its lists have an entry for each draft."""

    def __init__(self, drafts: list[Draft], seed: int) -> None:
        self.drafts, self._seed = drafts, seed
        self._plain = self._each(self._language, "language")
        self._talks = any(_rounds(draft.keys) for draft in drafts)
        self._prepare(self._talks or any(x.keys.teaching.redraw == "item" for x in drafts))
        self._each(self._check_conversation, *CHANGEABLE)
        self._preferences = self._each(self._preference, "teaching")
        self._topologies = self._each(self._topology, "network")
        kinds = (topology.find(topology.as_table(x.keys.network)["kind"]) for x in drafts)
        self.is_random = any(kind.wants for kind in kinds)
        self._first: Network | None = None

    @property
    def language(self) -> Language:
        return self._languages[0]

    def changing(self, *path: str) -> list[Draft]:
        """The first draft, and those in which that key is another."""
        values = [reduce(getattr, path, draft.keys) for draft in self.drafts]
        return [x for i, x in enumerate(self.drafts) if not i or values[i] != values[i - 1]]

    def _each(self, make: Callable[[int], T], *tables: str) -> list[T]:
        """`make` for each draft, by its number, unless these tables are as they were."""
        anew, found = {x.start for name in tables for x in self.changing(name)}, list[T]()
        for index, draft in enumerate(self.drafts):
            with draft.blamed():
                found.append(make(index) if draft.start in anew else found[-1])
        return found

    def _language(self, index: int) -> Language:
        with at("language"):
            return language.build(without_classes(self.drafts[index].keys.language)[0])

    def _prepare(self, mixed: bool) -> None:
        """In a `mixed` lesson, the items may come from different grammars."""

        def prepared(index: int) -> Language:
            return self._plain[index].prepared(mixed)

        def start(index: int) -> Start:
            with at("start"):  # a language may take its size from the founders
                return Start(self._languages[index], self.drafts[0].keys.start)

        def same(index: int) -> None:
            with suppress(InputError):  # a change of grammars has a better message
                start(index)
            check_same_grammars(self.language, self._languages[index])

        def types(index: int) -> tuple[LearnerType, ...]:
            return learner_types(self._languages[index], self.drafts[index].keys.learners)

        self._languages = self._each(prepared, "language")
        self._start = start(0)
        self._each(same, "language")
        self._types = self._each(types, "language", "learners")
        self._each(lambda i: check_same_types(self._types[0], self._types[i]), "learners")

    def _check_conversation(self, index: int) -> None:
        teaching = self.drafts[index].keys.teaching
        if self._talks and any(each.rule.online for each in self._types[index]):
            raise InputError(
                "has learners weigh all their items anew, which an online rule cannot do.",
                "conversation",
            )
        if _rounds(self.drafts[index].keys) and not any(
            draft.keys.teaching.turnover for draft in self.drafts[: index + 1]
        ):
            notice(
                "With turnover = 0 every speaker is a founder, and founders take no part in "
                "conversation, so it changes nothing. Raise teaching.turnover."
            )
        if teaching.teachers != "overheard":
            return
        with at("teaching.teachers"):
            if not self._talks:
                raise InputError("overhears a conversation. Add [conversation] with `rounds`.")
            if not self.language.offers(Counted):
                raise InputError('overhears only sentences that are listed. Use "many".')
            if teaching.parent or teaching.depth not in (None, 1):
                raise InputError(
                    "overhears all of the last generation. Remove `parent` and `depth`."
                )

    def _preference(self, index: int) -> Preference | None:
        teaching = self.drafts[index].keys.teaching
        if teaching.prefer is None:
            return None
        with at("teaching.prefer"):
            # A sweep or a change of the kind alone leaves the other kind's keys behind.
            if preference.as_table(teaching.prefer)["kind"] == "none":
                return None
            made, listed = preference.build(teaching.prefer), self.language.offers(Listed)
            if made.looks and not listed:
                raise InputError("looks at grammars, so they must be listed. Use prestige.")
            if listed:
                made.check(listed)
            if made.looks and teaching.teachers == "cohort":
                raise InputError('does not go with teachers = "cohort". Use "many".')
        return made

    def _topology(self, index: int) -> Callable[[int], Network]:
        with at("network"):
            return topology.build(self.drafts[index].keys.network)

    def _networks(self, replicate: int) -> list[Network]:
        own = (replicate,) if replicate else ()
        seed = int(generator(self._seed, Stream.NETWORK, *own).integers(2**32))

        def network(index: int) -> Network:
            with at("network"):
                made = self._topologies[index](seed)
                self._first = self._first or made
                return made if made is self._first else made.seated_as(self._first)

        return self._each(network, "network")

    def seated(
        self, replicate: int = 0
    ) -> tuple[tuple[Era, ...], tuple[tuple[Founders, ...], Array | None]]:
        """The eras on a replicate's networks, and the founders as `Start.seated` gives them."""
        networks, drafts = self._networks(replicate), self.drafts
        teachers = self._each(
            lambda i: _teachers(drafts[i].keys, networks[i]), "teaching", "network"
        )
        asked = (draft.keys.teaching.teachers for draft in drafts)
        if (
            any(map(hears_many, asked, teachers))
            and self.language.prepared(True) is not self.language
        ):
            self._prepare(True)
        with at("start"):
            founders, group = self._start.seated(networks[0])
        traits = (*self.language.trait_names, *(name for x in founders for name in x.traits))
        mixing = tuple(each.rule.keeps_weights for each in self._types[0])
        seatings = self._each(
            lambda i: seating(networks[i], drafts[i].keys.learners), "learners", "network"
        )

        def era(index: int) -> Era:
            keys, spoken = drafts[index].keys.teaching, self._languages[index]
            voice = Voice(keys.redraw, mixing, tuple(dict.fromkeys(traits)))
            with at("teaching.prefer"):
                teaching = teaching_for(
                    keys.teachers, teachers[index], voice, spoken, self._preferences[index]
                )
            parts = spoken, self._types[index], seatings[index], networks[index], teaching
            return Era(
                drafts[index].start, Conditions(*parts, keys.turnover, _rounds(drafts[index].keys))
            )

        eras = dict.fromkeys(self._each(era, *CHANGEABLE))
        last = drafts[0].keys.generations
        return tuple(era for era in eras if era.start <= last), (founders, group)


def _rounds(keys: ScenarioKeys) -> int:
    return keys.conversation.rounds if keys.conversation else 0


def _teachers(keys: ScenarioKeys, network: Network) -> Teachers:
    teaching = keys.teaching
    if teaching.teachers == "overheard" and (network.arcs is not None or network.hopped):
        raise InputError("overhears everyone, so it needs a complete network.", "teaching.teachers")
    if _rounds(keys) and network.size == 1:
        notice("With one seat there is nobody to talk to. Use a complete network of two or more.")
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
