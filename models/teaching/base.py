"""What every way of drawing lessons has in common."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, TypeAlias

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.teaching.offers import Offers
from iterlearn.models.transmission import Lessons, Sources, Transmission
from iterlearn.models.voice import Voice
from iterlearn.networks.preferences import Preference
from iterlearn.networks.teachers import Teachers

Asked: TypeAlias = Literal["one", "many", "cohort", "overheard"]  # the key `teaching.teachers`


class Pool(NamedTuple):
    """The `speech` that each row hears. `total` sums each row's speech over `ages` generations."""

    speech: Array
    total: Array
    ages: int
    voice: Voice


class Sitting(NamedTuple):
    """One generation's teaching: who can be heard, in which language, and what was prepared."""

    past: Transmission
    language: Language
    pool: Pool | None = None
    offers: Offers | None = None  # where learners have a preference


@dataclass(frozen=True, eq=False)
class Teaching(ABC):
    """Whom a learner hears is up to `teachers`, and how they speak up to `voice`."""

    name: ClassVar[str]  # by which a solver knows it
    asked: Asked
    teachers: Teachers
    voice: Voice
    preference: Preference | None = None  # `teachers` already has the part that never changes

    @property
    def features(self) -> frozenset[str]:
        """What a solver must know in order to follow it."""
        return frozenset({self.name})

    @property
    def needs(self) -> frozenset[str]:
        """The elders' fields that it reads."""
        return self.voice.needs

    def is_spoken(self, sitting: Sitting) -> bool:
        """Whether teachers speak for this generation's lessons, so that their hooks apply."""
        return True

    @property
    @abstractmethod
    def mixes_grammars(self) -> bool:
        """Whether the items of one lesson can come from different grammars."""

    @abstractmethod
    def most_teachers(self, items: int) -> int:
        """In one lesson."""

    def open(self, past: Transmission, language: Language, before: Sitting | None) -> Sitting:
        """Prepare a generation. `before` is what the previous one prepared."""
        return Sitting(past, language)

    @abstractmethod
    def assign(self, sitting: Sitting, rows: Array, items: int, rng: Rng) -> Sources:
        """Draw the teachers of these rows, in the order of the rows."""

    def chances(self, sitting: Sitting, seat: int) -> tuple[Array, Array]:
        """In a single replicate, the places of a seat's possible teachers, and their chances."""
        past = sitting.past
        ages = past.ages(self.teachers.depth)
        seats, chances = self.teachers.chances(seat, ages)
        return past.place(np.arange(ages)[:, None], seats[None]).ravel(), chances.ravel()

    def lessons(self, sitting: Sitting, rows: Array, items: int, rng: Rng) -> Lessons:
        """Draw a lesson for each of these rows."""
        sources = self.assign(sitting, rows, items, rng)
        elders = sitting.past.elders(sources.place, self.voice.needs)
        speakers = self.voice.for_a_lesson(sitting.language, elders, rng)
        if self.voice.redraw == "lesson" and len(sources.pupil) > len(rows):
            speakers = self.voice.as_one(speakers, sitting.past.same_teacher(sources))
        heard = sitting.language.speak(speakers, sources.items, rng)
        if len(heard) > len(rows):
            heard = np.add.reduceat(heard, sources.pupil.searchsorted(rows))
        return Lessons(rows, heard, sources)

    def credit(self, sitting: Sitting, lessons: Lessons, rng: Rng) -> list[Sources]:
        """Draw who gave one replicate's lessons, if they came without their sources."""
        raise NotImplementedError

    def effort(self, language: Language, items: int, choosing_by_item: bool) -> int:
        """Roughly how many numbers one lesson needs at once."""
        return language.effort(items, choosing_by_item)
