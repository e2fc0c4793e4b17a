"""Generation 0: making the founders, and with them the columns of the state."""

import functools
from collections.abc import Iterable, Iterator

import numpy as np

from iterlearn.agents.languages.adults import Founders
from iterlearn.agents.languages.capabilities import Listed
from iterlearn.agents.policies import Situation
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.measures.plan import measure_plan
from iterlearn.models.spec import Spec
from iterlearn.models.state import Columns, State


def history_columns(spec: Spec) -> frozenset[str]:
    """Return the names of the elders' columns that lessons and mechanisms read."""
    needs = frozenset({"born", *spec.traits}).union(*(now.teaching.needs for _, now in spec.eras))
    preferences = (now.teaching.preference for _, now in spec.eras)
    mechanisms = spec.eras[0].conditions.mechanisms_with_own_keys
    reads_types = any(x and x.looks == "speaker" for x in preferences)
    return needs | {"type"} if reads_types or any(x.sets_types for x in mechanisms) else needs


def needed_columns(spec: Spec) -> frozenset[str]:
    """Return the names of the columns that the spec's lessons, mechanisms and measures read."""
    return measure_plan(spec).needs.union(
        history_columns(spec),
        *(mechanism.needs for mechanism in spec.eras[0].conditions.mechanisms_with_own_keys),
    )


def make_founders(spec: Spec, replicates: int, rng: Rng, wanted: Iterable[str]) -> State:
    """Return generation 0 of that many replicates, with at least the `wanted` columns."""
    count = replicates * spec.seats
    if _are_all_alike(spec):
        founder = _only_founder(spec, frozenset(wanted))
        columns = {name: row.repeat(count, axis=0) for name, row in founder.items()}
    else:
        columns = _draw(spec, count, rng, frozenset(wanted))
    return State(columns, spec.seats, tuple(spec.traits), tuple(x.name for x in spec.at(0).types))


def _are_all_alike(spec: Spec) -> bool:
    """Say whether the founders leave nothing to chance: they have one type and one grammar."""
    language = spec.language
    one_grammar = language.offers(Listed) and len(spec.founding) == len(spec.founders) == 1
    return bool(one_grammar and len(spec.at(0).types) == 1 and not language.overrides)


@functools.lru_cache(maxsize=1)
def _only_founder(spec: Spec, wanted: frozenset[str]) -> Columns:
    """Make such a founder once for all the replicates, which saves a tenth of a chain on Mesa."""
    return _draw(spec, 1, np.random.default_rng(0), wanted)


def _draw(spec: Spec, count: int, rng: Rng, wanted: frozenset[str]) -> Columns:
    """Draw the types and grammars of `count` founders, and give them their other columns."""
    now = spec.at(0)
    language, seats = now.language, np.arange(count) % spec.seats
    columns: Columns = {
        "type": now.type_assignment.draw(seats, rng).astype(np.int16),
        "born": np.zeros(count, dtype=np.int32),
    }
    defaults = {"unexplained": np.array(False)} if "unexplained" in wanted else {}
    for mechanism in now.mechanisms_with_own_keys:
        defaults |= {k: x for k, x in mechanism.columns(language).items() if k in wanted}
    for name, value in {**defaults, **spec.traits}.items():
        columns[name] = np.full((count, *value.shape), value)
    for founders, learner_type, rows in _groups(spec, seats, columns["type"]):
        choice = posterior = language.found(founders, len(rows), rng)
        if language.founders_choose:
            traits = {name: columns[name][rows] for name in spec.traits}
            situation = Situation(language, learner_type.prior, None, 0, rng, traits)
            choice = learner_type.policy.checked_choice(posterior, situation)
        drawn = {"grammar": language.draw(choice, rng), "choice": choice, "posterior": posterior}
        for name in now.teaching.speech_model.traits:
            drawn[name] = np.full(len(rows), founders.traits.get(name, np.nan), float)
        drawn["teacher_grammar"] = drawn["grammar"]  # a founder has no teacher but itself
        for name in wanted.intersection(drawn):
            values = np.asarray(drawn[name])
            if name not in columns:
                columns[name] = np.empty((count, *values.shape[1:]), values.dtype)
            columns[name][rows] = values
    return columns


def _groups(
    spec: Spec, seats: Array, types: Array
) -> Iterator[tuple[Founders, LearnerType, Array]]:
    """Yield the rows that have the same founders and type, in chunks that fit in memory."""
    size = max(2**20 // spec.language.effort(1, False), 1)
    for group, founders in enumerate(spec.founders):
        for learner_type in spec.at(0).types:
            chosen = types == learner_type.index
            if spec.founder_group is not None:
                chosen &= spec.founder_group[seats] == group
            (rows,) = chosen.nonzero()
            for start in range(0, len(rows), size):
                yield founders, learner_type, rows[start : start + size]
