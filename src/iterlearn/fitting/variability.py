"""How far single histories stray from the mean curve, which is all that `fit` compares."""

from dataclasses import replace

import numpy as np

from iterlearn.models.engines.arrays import ArrayEngine
from iterlearn.models.engines.base import simulate
from iterlearn.models.spec import Spec
from iterlearn.models.theory.solve import solve

_MUCH = 0.05  # of a share or a rate
_LESSONS = 20_000_000  # a few seconds


def largest_sd(spec: Spec, measure: str, seed: int) -> float | None:
    """The measure's largest sd over replicates, by theory or simulation. None if too costly."""
    theory = solve(spec)
    if theory.label == "exact" and measure in theory.sds:
        return float(theory.sds[measure].max())
    each = spec.seats * spec.generations * max(spec.effort / 16, 1)
    if (count := int(min(_LESSONS / each, 100))) < 4:
        return None
    block = simulate(replace(spec, seed=seed), range(count), ArrayEngine())
    return float(np.std(block.values[..., block.names.index(measure)], axis=0, ddof=1).max())


def caveat(sd: float | None) -> str:
    """A sentence for the verdict, or nothing if replicates keep close to their mean."""
    if sd is not None and sd <= _MUCH:
        return ""
    how = (
        "were too large to compare" if sd is None else f"differ much, with an sd of up to {sd:.2f}"
    )
    return (
        f" Caution: only the model's mean curve was fitted, and its replicates {how}. "
        "One history can stray far from the mean by drift alone, so this is no test of the model. "
        "--finite fits one history."
    )
