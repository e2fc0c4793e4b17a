"""Measures how far single replicates stray from the mean curve, which is what `fit` fits."""

from dataclasses import replace

import numpy as np

from iterlearn.models.engines.arrays import ArrayEngine
from iterlearn.models.engines.base import simulate
from iterlearn.models.spec import Spec
from iterlearn.theory.solve import solve

_MOST_LESSONS = 20_000_000  # simulating this many takes a few seconds
_FEWEST_REPLICATES = 4
_MOST_REPLICATES = 100


def largest_sd(spec: Spec, measure: str, seed: int) -> float | None:
    """Return a measure's standard deviation over replicates, in the generation where it peaks.

    It comes from exact theory where there is one, and otherwise from a short simulation. The
    result is None if even a few replicates would take too long.
    """
    theory = solve(spec)
    if theory.label == "exact" and measure in theory.sds:
        return float(theory.sds[measure].max())
    cost_of_a_lesson = max(spec.effort / 16, 1)  # a costly lesson counts as several simple ones
    lessons_per_replicate = spec.seats * spec.generations * cost_of_a_lesson
    replicates = int(min(_MOST_LESSONS / lessons_per_replicate, _MOST_REPLICATES))
    if replicates < _FEWEST_REPLICATES:
        return None
    block = simulate(replace(spec, seed=seed), range(replicates), ArrayEngine())
    values = block.values[..., block.names.index(measure)]  # (replicates, generations)
    return float(np.std(values, axis=0, ddof=1).max())
