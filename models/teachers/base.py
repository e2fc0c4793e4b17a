"""What every teacher sampler can do."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import TypeAlias

from iterlearn.agents.languages.base import Language
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.history import History, LessonParts
from iterlearn.networks.teachers import Teachers

# From history indices of any shape to a vector for each elder, such as its chance of each sentence.
ElderVectors: TypeAlias = Callable[[Array], Array]


class TeacherSampler(ABC):
    """Draws teachers for newcomers from among the elders in a `History`.

    In every method, `rows` are the newcomers' rows of the state in ascending order, and a teacher
    is given as its history index.
    """

    def __init__(self, teachers: Teachers, history: History) -> None:
        self.teachers, self.history = teachers, history

    @property
    def ages(self) -> int:
        """How many past generations can be heard at present."""
        return self.history.ages(self.teachers.depth)

    def prepare(self, language: Language) -> None:  # noqa: B027
        """Do whatever work all the newcomers of a generation share, before any is taught."""

    @abstractmethod
    def one_each(self, rows: Array, rng: Rng) -> Array:
        """Draw one teacher for each newcomer."""

    @abstractmethod
    def one_per_item(self, rows: Array, items: int, rng: Rng) -> LessonParts:
        """Draw a teacher for each item, and return how many items each elder gives each row."""

    @abstractmethod
    def chances(self, seat: int) -> tuple[Array, Array]:
        """Return a seat's possible teachers and the chance of each, if there is one replicate."""

    @abstractmethod
    def mean_over_teachers(self, vectors: ElderVectors, same_as_before: bool) -> Array:
        """Average the `vectors` over each seat's teachers, giving (replicates, seats, length).

        `same_as_before` promises that an elder's vector is what it was in the last generation.
        """

    @abstractmethod
    def who_said(
        self, rows: Array, heard: Array, speech: ElderVectors, rng: Rng
    ) -> list[LessonParts]:
        """Draw who said each item of lessons that came from pooled speech, in one replicate.

        `heard` has the shape (rows, sentences). An item goes to a teacher in proportion to the
        chance of picking that teacher, times the teacher's chance of that sentence in `speech`.
        """
