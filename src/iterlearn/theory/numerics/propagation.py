"""Carrying each seat's distribution of states from one generation to the next.

With one teacher a lesson, this is linear on any network.
"""

from collections import deque
from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from typing import TypeAlias

from iterlearn.base.arrays import Array
from iterlearn.models.spec import Spec
from iterlearn.theory.numerics.seats import Groups, window_length

# Each array has the shape (groups, states). Most solvers have one array, under the key None. Those
# whose states mean different things in different generations have a key for each set of states.
SeatDistributions: TypeAlias = dict[Hashable, Array]


def mix(*parts: tuple[float, SeatDistributions]) -> SeatDistributions:
    """Return the weighted sum of some distributions, each given as (weight, distribution)."""
    mixed: SeatDistributions = {}
    for weight, distribution in parts:
        if not weight:
            continue
        for key, values in distribution.items():
            mixed[key] = mixed[key] + weight * values if key in mixed else weight * values
    return mixed


def propagate(
    spec: Spec,
    groups: Groups,
    distribution: SeatDistributions,
    learn: Callable[[int, SeatDistributions], SeatDistributions],
    hear: Callable[[int, SeatDistributions], SeatDistributions] | None = None,
) -> Iterator[SeatDistributions]:
    """Yield the distribution of states in each generation, beginning with the founders' one.

    `learn(t, heard)` maps the distribution of a teacher's state to that of its pupil's. With pₜ the
    distribution in generation t, and W each seat's chance of each teacher,

        heard = parent · pₜ₋₁ + (1 − parent) · W · (the mean of the last `depth` distributions)
        pₜ    = turnover · learn(heard) + (1 − turnover) · pₜ₋₁

    If `hear` is given, `hear(t, recent)` replaces the multiplication by W.
    """
    window: deque[SeatDistributions] = deque(maxlen=window_length(spec))
    running_mean = distribution
    yield distribution
    for t in range(1, spec.generations + 1):
        now = spec.at(t)
        depth, parent = now.teachers.depth, now.teachers.parent
        window.appendleft(distribution)
        if spec.depth >= spec.generations > 1:
            running_mean = mix((1 - 1 / t, running_mean), (1 / t, distribution))
        if depth == 1:
            recent = distribution
        elif depth >= spec.generations:
            recent = running_mean
        else:
            recent = mix(*((1 / min(t, depth), earlier) for earlier in islice(window, depth)))
        if hear:
            heard = hear(t, recent)
        else:
            heard = {key: groups.heard(now, values) for key, values in recent.items()}
        if parent:
            heard = mix((parent, distribution), (1 - parent, heard))
        learned = learn(t, heard)
        if now.turnover < 1:
            distribution = mix((now.turnover, learned), (1 - now.turnover, distribution))
        else:
            distribution = learned
        yield distribution
