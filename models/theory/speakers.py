"""The adult that each possible lesson produces, for languages whose lessons are counts."""

from typing import Any

import numpy as np

from iterlearn.agents.beliefs import Beta
from iterlearn.agents.languages.base import Adults
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array
from iterlearn.models.cohort import shifted
from iterlearn.models.theory import counts
from iterlearn.models.theory.budget import none_because
from iterlearn.models.theory.seats import founding_laws
from iterlearn.models.world import World

_UNDRAWN = np.zeros(0, dtype=int)


def undrawn(choice: Array, rate: Array | None) -> Adults:
    """Adults known by their choice alone, before any grammar is drawn from it."""
    return Adults(_UNDRAWN, choice, rate)


def after_each_lesson(world: World, kind: LearnerType, t: int) -> Adults:
    """In the order of `counts.lessons`, and after any shock."""
    language: Any = world.language.at(t)
    items, bias = int(world.items[t]), world.bias[t]
    choice = counts.choices(language, kind, items, t)
    rate = language.learned_rate(counts.lessons(items, len(language.sentence_names))[0])
    if bias and isinstance(choice, Beta):
        if not choice.is_point.all():
            raise none_because("a shock moves rates that were sampled from a posterior")
        choice = Beta.point(shifted(choice.mean, bias))
    return undrawn(np.asarray(choice), None if rate is None else shifted(rate, bias))


def founding(world: World) -> Adults:
    """The average founder of each entry of World.founders."""
    language: Any = world.language
    rates = [founders.rate for founders in world.founders]
    if len(world.reported):
        return undrawn(
            founding_laws(world, language.size), None if None in rates else np.array(rates)
        )
    return undrawn(np.array([np.asarray(founders.belief) for founders in world.founders]), None)
