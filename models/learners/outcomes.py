"""Everything that can come of a short lesson from one teacher, listed beforehand.

A learner then costs one random draw given its teacher's grammar, whatever its rule and policy.
"""

from typing import NamedTuple

import numpy as np

from iterlearn.agents import counts
from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.agents.lesson_table import is_deterministic, learn_for_reuse
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng
from iterlearn.base.errors import InputError
from iterlearn.models.conditions import Conditions
from iterlearn.models.state import Columns


class ListedLearning(NamedTuple):
    """Every lesson that a type of learner can hear from one teacher, and what each teaches.

    Args:
        hearing: Each lesson's chance given the teacher's grammar, of shape (grammars, lessons).
        columns: `lesson`, `posterior`, `choice` and `unexplained`, with a row for each lesson.
    """

    hearing: Array
    columns: Columns


def can_list_learning(now: Conditions) -> bool:
    """Say whether what each newcomer learns depends only on its type and one teacher's grammar."""
    one_grammar = not now.teaching.many and now.teaching.speech_model.needs == {"grammar"}
    deterministic = all(is_deterministic(now.language, learner_type) for learner_type in now.types)
    return bool(now.language.offers(Tabled)) and one_grammar and deterministic


def count_lessons(now: Conditions) -> float:
    """Return how many lessons there are to list, for all the types together."""
    sentences = now.language.offering(Tabled).sentence_count
    return sum(counts.how_many(now.length(learner_type), sentences) for learner_type in now.types)


def list_learning(now: Conditions, learner_type: LearnerType, generation: int) -> ListedLearning:
    """Work out what learners of this type make of each lesson that some grammar can give."""
    language, items = now.language.offering(Tabled), now.length(learner_type)
    hearing = counts.chances(language.spoken_table, items)
    possible = hearing.any(axis=0)
    lessons = counts.lessons(items, language.sentence_count)[0][possible]
    posterior, choice = learn_for_reuse(language, learner_type, lessons, generation)
    columns = {
        "lesson": lessons,
        "posterior": np.asarray(posterior),
        "choice": np.asarray(choice),
        "unexplained": language.unexplained(learner_type.prior, lessons, posterior),
    }
    return ListedLearning(hearing[:, possible], columns)


class Outcomes:
    """The pairs of a lesson and a grammar that a type of learner can end with, ready to be drawn.

    Attributes:
        columns: What each lesson teaches, as in `ListedLearning`.
    """

    def __init__(self, listed: ListedLearning) -> None:
        from iterlearn.base import random_kernels  # Numba is slow to import

        self._kernels, self.columns = random_kernels, listed.columns
        lesson, grammar = listed.columns["choice"].nonzero()
        chances = listed.hearing[:, lesson] * listed.columns["choice"][lesson, grammar]
        self._keep, pairs = random_kernels.alias_tables(np.ascontiguousarray(chances))
        self._lessons, self._grammars = lesson[pairs], grammar[pairs]

    def draw(self, taught: Array, rng: Rng, with_lessons: bool) -> tuple[Array, Array]:
        """Draw each learner's grammar, given the one that it is `taught`.

        The second result is empty, or `with_lessons` has each learner's row of `columns`. Asking
        for those changes no grammar, since both are read from the same random numbers.
        """
        draw, seed = self._kernels.draw_by_alias, self._kernels.seed_from(rng)
        lessons = draw(self._keep, self._lessons, taught, seed) if with_lessons else taught[:0]
        return draw(self._keep, self._grammars, taught, seed), lessons


def outcomes_by_type(now: Conditions, generation: int, learners: int) -> list[Outcomes] | None:
    """List each type's outcomes, unless that is more work than teaching so many `learners`."""
    if not can_list_learning(now):
        return None
    if count_lessons(now) * now.language.offering(Tabled).size ** 2 > learners:
        return None
    try:
        return [Outcomes(list_learning(now, x, generation)) for x in now.types]
    except InputError:  # a plug-in may fail on a lesson that nobody is going to hear
        return None
