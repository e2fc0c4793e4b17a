"""New learners take some or all of the seats."""

from iterlearn.base.arrays import Rng
from iterlearn.models.spec import Spec
from iterlearn.models.state import State


def replace(state: State, spec: Spec, rng: Rng) -> None:
    """Sets `state.newcomers`, with their `type` and the generation in which they are `born`."""
    now, rows = spec.at(state.generation), state.live
    if now.turnover < 1:
        rows = rows[rng.random(len(rows)) < now.turnover]
    state.newcomers = rows
    if rows is state.everyone:
        state.fields["born"].fill(state.generation)
    else:
        state.fields["born"][rows] = state.generation
    if len(now.types) > 1:
        state.fields["type"][rows] = now.seating.draw(rows % spec.seats, rng)
