"""Generation 0: the founders take their seats."""

from collections.abc import Iterable, Iterator

import numpy as np

from iterlearn.agents.languages.adults import Founders
from iterlearn.agents.policies import Situation
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.spec import Spec
from iterlearn.models.state import State
from iterlearn.models.transmission import Transmission
from iterlearn.models.voice import Fields


def found(spec: Spec, replicates: int, rng: Rng, kept: Iterable[str] = ()) -> State:
    """The state holds the fields that the spec needs, and those named in `kept`."""
    now, count, wanted = spec.at(0), replicates * spec.seats, spec.measured.union(kept)
    language, seats = now.language, np.arange(count) % spec.seats
    fields: Fields = {
        "type": now.seating.draw(seats, rng).astype(np.int16),
        "born": np.zeros(count, dtype=np.int32),
    }
    if "unexplained" in wanted:
        fields["unexplained"] = np.zeros(count, dtype=bool)
    for founders, learner_type, rows in _alike(spec, seats, fields["type"]):
        choice = posterior = language.found(founders, len(rows), rng)
        if language.founders_choose:
            situation = Situation(language, learner_type.prior, None, 0)
            choice = learner_type.policy.checked_choice(posterior, situation)
        made = {"grammar": language.draw(choice, rng), "choice": choice, "posterior": posterior}
        made |= {name: np.full(len(rows), float(founders.traits[name])) for name in language.traits}
        for name in wanted.intersection(made):
            values = np.asarray(made[name])
            if name not in fields:
                fields[name] = np.empty((count, *values.shape[1:]), values.dtype)
            fields[name][rows] = values
    return State(fields, Transmission(fields, spec.spoken | {"born"}, spec.seats, spec.depth))


def _alike(spec: Spec, seats: Array, types: Array) -> Iterator[tuple[Founders, LearnerType, Array]]:
    """Rows with the same founders and type, in chunks that fit in memory."""
    step = max(2**20 // spec.language.effort(1, False), 1)
    for group, founders in enumerate(spec.founders):
        for learner_type in spec.at(0).types:
            chosen = types == learner_type.index
            if spec.founder_group is not None:
                chosen &= spec.founder_group[seats] == group
            (rows,) = chosen.nonzero()
            for start in range(0, len(rows), step):
                yield founders, learner_type, rows[start : start + step]
