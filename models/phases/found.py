"""Generation 0: the founders take their seats."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

from iterlearn.agents.languages.adults import Founders
from iterlearn.agents.languages.capabilities import Counted, Listed
from iterlearn.agents.policies import Situation
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.spec import Spec
from iterlearn.models.state import State
from iterlearn.models.transmission import Transmission
from iterlearn.models.voice import Fields


def found(spec: Spec, replicates: int, rng: Rng, kept: Iterable[str] = ()) -> State:
    """The state holds the fields that the spec needs, and those named in `kept`."""
    wanted = spec.kept.union(kept)
    count = replicates * spec.seats
    if _are_certain(spec):
        fields = {name: one.repeat(count, axis=0) for name, one in _certain(spec, wanted).items()}
    else:
        fields = _drawn(spec, count, rng, wanted)
    return State(fields, Transmission(fields, spec.spoken | {"born"}, spec.seats, spec.depth))


def _are_certain(spec: Spec) -> bool:
    language = spec.language
    one_grammar = language.offers(Listed) and len(spec.founding) == len(spec.founders) == 1
    return bool(one_grammar and len(spec.at(0).types) == 1 and not language.overrides)


@functools.lru_cache(maxsize=1)
def _certain(spec: Spec, wanted: frozenset[str]) -> Fields:
    """A founder that leaves nothing to chance is made once, for every seat and replicate."""
    return _drawn(spec, 1, np.random.default_rng(0), wanted)


def _drawn(spec: Spec, count: int, rng: Rng, wanted: frozenset[str]) -> Fields:
    now = spec.at(0)
    language, seats = now.language, np.arange(count) % spec.seats
    traits = now.teaching.voice.traits
    fields: Fields = {
        "type": now.seating.draw(seats, rng).astype(np.int16),
        "born": np.zeros(count, dtype=np.int32),
    }
    if "unexplained" in wanted:
        fields["unexplained"] = np.zeros(count, dtype=bool)
    if "understood" in wanted:
        fields["understood"] = np.full(count, np.nan)
    if "said" in wanted:
        fields["said"] = np.zeros((count, len(language.offering(Counted).sentence_names)))
    for founders, learner_type, rows in _alike(spec, seats, fields["type"]):
        choice = posterior = language.found(founders, len(rows), rng)
        if language.founders_choose:
            situation = Situation(language, learner_type.prior, None, 0, rng)
            choice = learner_type.policy.checked_choice(posterior, situation)
        made = {"grammar": language.draw(choice, rng), "choice": choice, "posterior": posterior}
        made |= {
            name: np.full(len(rows), founders.traits.get(name, np.nan), float) for name in traits
        }
        for name in wanted.intersection(made):
            values = np.asarray(made[name])
            if name not in fields:
                fields[name] = np.empty((count, *values.shape[1:]), values.dtype)
            fields[name][rows] = values
    return fields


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
