"""The settings under `[teaching]` that say whom a newcomer hears, and how those teachers speak."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Counted, Listed
from iterlearn.base.errors import InputError
from iterlearn.models.speech import SpeechModel
from iterlearn.networks.network import Network
from iterlearn.networks.preferences import Preference, preference
from iterlearn.networks.teachers import Teachers

Mode: TypeAlias = Literal["one", "many", "cohort", "overheard"]  # the key `teaching.teachers`


def hears_many(mode: Mode, teachers: Teachers) -> bool:
    """Say whether a lesson can have more than one teacher on this network."""
    most = teachers.network.most_teachers if teachers.cohort else teachers.most
    return mode != "one" and most > 1


def build_preference(given: object) -> Preference | None:
    """Build the preference that a key `prefer` names, or return None if it names none."""
    # A sweep or a change of the kind alone leaves the other kind's keys, so "none" takes any.
    if given is None or preference.as_table(given)["kind"] == "none":
        return None
    return preference.build(given)


def check_preference(built: Preference | None, language: Language) -> None:
    """Raise InputError if a preference makes no sense for the language."""
    listed = language.offers(Listed)
    if built and built.looks_at_grammars and not listed:
        raise InputError("looks at grammars, so they must be listed. Use prestige.")
    if built and listed and built.looks != "speaker":
        built.check(listed)


def preferred_network(network: Network, built: Preference | None) -> Network:
    """Return the network with a preference applied, if there is one and it never changes."""
    return built.reweighted(network) if built else network


@dataclass(frozen=True, eq=False)
class Teaching:
    """How lessons are given in one era. `models/lessons/` has the code that draws them.

    Args:
        mode: The value of `teaching.teachers`.
        teachers: Each seat's chance of each teacher. It already includes a preference that never
            changes, such as prestige.
        speech_model: Which grammar a teacher uses.
        preference: The value of `teaching.prefer`, if there is one.
        pooled: Whether a lesson can be drawn from its teachers' mean speech, in one go.
        by_teacher: Whether a lesson has many teachers, and a rule asks what each of them said.
    """

    mode: Mode
    teachers: Teachers
    speech_model: SpeechModel
    preference: Preference | None = None
    pooled: bool = False
    by_teacher: bool = False

    @classmethod
    def of(
        cls,
        mode: Mode,
        teachers: Teachers,
        speech_model: SpeechModel,
        language: Language,
        preference: Preference | None,
        rule_reads_teachers: bool = False,
    ) -> "Teaching":
        """Decide whether speech can be pooled. `teachers` must include any fixed preference."""
        independent_items = speech_model.redraw != "lesson" and not teachers.cohort
        own_lessons = language.overrides & {"speak", "hear", "join_lessons"}
        plain_counts = language.offers(Counted) and not own_lessons
        can_pool = mode != "overheard" and independent_items and bool(plain_counts)
        many = hears_many(mode, teachers)
        pooled = many and can_pool and not rule_reads_teachers
        return cls(mode, teachers, speech_model, preference, pooled, many and rule_reads_teachers)

    @cached_property
    def many(self) -> bool:
        """Whether each item of a lesson has a teacher of its own."""
        return self.mode == "overheard" or hears_many(self.mode, self.teachers)

    @cached_property
    def by_preference(self) -> bool:
        """Whether the teachers' weights must be worked out anew in each generation."""
        return bool(self.preference and self.preference.looks and self.teachers.most > 1)

    @property
    def mixes_grammars(self) -> bool:
        """Whether the items of one lesson can come from different grammars."""
        return self.many or not self.speech_model.one_grammar_a_lesson

    @cached_property
    def needs(self) -> frozenset[str]:
        """The names of the elders' columns that drawing a lesson reads."""
        return self.speech_model.needs | ({"said"} if self.mode == "overheard" else set())

    def most_teachers(self, items: int) -> int:
        """Return the most teachers that a lesson of that many items can have."""
        return min(items, self.teachers.most) if self.many else 1

    def effort(self, language: Language, items: int, choosing_by_item: bool) -> int:
        """Return roughly how many numbers must be in memory at once to draw one lesson."""
        for_one_teacher = language.effort(items, choosing_by_item)
        if self.pooled or not self.many:
            return for_one_teacher
        teachers = max(self.teachers.usual(items), min(items, self.teachers.most, 64))
        return math.ceil(for_one_teacher * 2 * teachers)
