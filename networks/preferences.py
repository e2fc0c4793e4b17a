"""Whom learners like to hear. A preference multiplies each possible teacher's edge weight."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Annotated, Literal, NamedTuple, Protocol

import numpy as np
from pydantic import Field
from scipy import sparse

from iterlearn.base import limits
from iterlearn.base.arrays import Array, fold, normalised, rectangular
from iterlearn.base.errors import InputError, at, brief
from iterlearn.base.fields import Label, NonNegative
from iterlearn.base.randomness import is_secretly_random
from iterlearn.base.registry import Inputs, Kind, Registry
from iterlearn.networks.network import Network
from iterlearn.networks.teachers import reweighted_runs


class Grammars(Protocol):
    """The part of a language that a preference uses: the names of its grammars."""

    @property
    def grammars(self) -> Sequence[str]: ...
    def index(self, name: str) -> int: ...


class PossibleTeachers(NamedTuple):
    """What a preference may know of some possible teachers. Each array has an entry for each.

    Args:
        age: The present generation minus the one in which the teacher was born.
        types: The name of the teacher's type.
        traits: The teacher's value of each trait, by name.
    """

    age: Array
    types: Array
    traits: Mapping[str, Array]

    def part(self, entries: slice) -> dict[str, object]:
        """Return copies of these entries, by the names that a user's function may ask for."""
        traits = {name: values[entries].copy() for name, values in self.traits.items()}
        return {
            "age": self.age[entries].copy(),
            "types": self.types[entries].copy(),
            "traits": traits,
        }


class Preference:
    """Multiplies each possible teacher's edge weight by a factor.

    Attributes:
        looks: What the factor depends on, and so which method gives it.
            None: only the two seats, so it never changes (`factors`).
            "grammar": the teacher's grammar (`weights`).
            "learner" or "teacher": that, and each grammar's share among the possible teachers of
            the learner's seat or of the teacher's (`weights`).
            "speaker": the teacher's age, type or traits (`speaker_weights`).
        varies: Whether the factor may depend on the number of the generation.
    """

    looks: Literal["grammar", "learner", "teacher", "speaker"] | None = None
    varies = False

    @property
    def looks_at_grammars(self) -> bool:
        return self.looks not in (None, "speaker")

    def factors(self, network: Network, learners: Array, teachers: Array) -> Array:
        """Return the log of the factor of each arrow from `teachers[i]` to `learners[i]`."""
        raise NotImplementedError

    def weights(self, shares: Array, language: Grammars, generation: int) -> Array:
        """Return a teacher's factor for each grammar, given `shares` of shape (..., grammars)."""
        return np.ones(shares.shape)

    def speaker_weights(
        self, teachers: PossibleTeachers, starts: Array, language: object, generation: int
    ) -> Array:
        """Return each possible teacher's factor. Each learner's begin at an entry of `starts`."""
        raise NotImplementedError

    def check(self, language: Grammars) -> None:
        """Try the preference on some shares, which shows any key that does not fit the language."""
        size = len(language.grammars)
        self.weights(np.full(size, 1 / size), language, 1)

    def reweighted(self, network: Network) -> Network:
        """Return the network with fixed factors applied. If all of a learner's are 0, none is."""
        if self.looks or self.is_even(network):
            return network
        listed = with_listed_arrows(network)
        arcs = listed.chances.copy()
        arcs.data = reweighted_runs(arcs.data, self.log_factors(listed), arcs.indptr)
        arcs.eliminate_zeros()
        return replace(network, arcs=arcs)

    def log_factors(self, network: Network) -> Array:
        """Return the log of the factor of each entry of `network.chances`."""
        chances = network.chances
        learners = np.repeat(np.arange(network.size), np.diff(chances.indptr))
        return self.factors(network, learners, chances.indices)

    def is_even(self, network: Network) -> bool:
        """Say whether the fixed factors are known to be all alike, so that they change nothing."""
        return False


def with_listed_arrows(network: Network) -> Network:
    """Return the network with every arrow stored, which a complete one usually does without."""
    if network.arcs is not None:
        return network
    cure = "A complete network stores none; use a smaller one."
    limits.within(network.size**2, limits.EDGES, "weighted edges", cure)
    return replace(network, arcs=sparse.csr_array(np.ones((network.size, network.size))))


def _make(kind: Kind, keys: Mapping[str, object]) -> Preference:
    if not isinstance(kind.maker, type):
        return _FunctionPreference(kind, keys)
    if not kind.built_in:
        raise InputError(f"the {kind} is a class. Write it as a function.")
    instance: Preference = kind.maker(**keys)
    return instance


preference: Registry[Preference] = Registry(
    "preference",
    _make,
    Inputs(
        ("shares", "teacher_shares", "language", "generation", "teacher", "learner"),
        PossibleTeachers._fields,
    ),
    doc="""Register a function that says how much learners like to hear each teacher.

    A scenario names it in `teaching.prefer`. The names of its parameters say what it weighs:

    - To weigh grammars, take `shares` (around the learner) or `teacher_shares`, and if you wish
      `language` and `generation`. Return a weight for each grammar.
    - To weigh seats, take `teacher`, `learner` or both. Each is a dict of a seat's attributes, with
      its label under "seat". Return one weight.
    - To weigh speakers, take any of `age`, `types` and `traits`, which have an entry for each of a
      learner's possible teachers. Return a weight for each teacher.

    Its other parameters become scenario keys.

    Args:
        name: What scenarios call it. By default, the function's or class's name in lower case.
        batched: Whether it takes all the learners' shares or possible teachers in one call, which
            is far quicker.

    Example:
        >>> @iterlearn.preference
        ... def novelty(shares, strength=1.0):
        ...     return 1 + strength * (1 - shares)
        >>> iterlearn.testing.check_preference(novelty)
    """,
)


class _FunctionPreference(Preference):
    """A user's function, wrapped so that it can be used as any other preference."""

    def __init__(self, kind: Kind, keys: Mapping[str, object]) -> None:
        self.kind, self.keys, wants = kind, keys, set(kind.wants)
        seats, shares = wants & {"teacher", "learner"}, wants & {"shares", "teacher_shares"}
        speakers = wants.intersection(PossibleTeachers._fields)
        if len(shares) + bool(speakers) > 1 or (seats and wants > seats):
            raise InputError(
                f"the {kind} takes {', '.join(kind.wants)}. It may look at seats, at `shares`, at "
                "`teacher_shares`, or at `age`, `types` and `traits`, but only at one of the four."
            )
        if speakers:
            self.looks = "speaker"
        elif not seats:
            self.looks = "learner" if "shares" in wants else "teacher" if shares else "grammar"
        self.varies = "generation" in wants

    def factors(self, network: Network, learners: Array, teachers: Array) -> Array:
        seats = [network.describe(seat) for seat in range(network.size)]
        pairs = zip(learners.tolist(), teachers.tolist(), strict=True)
        factors = [self._call((), learner=dict(seats[i]), teacher=dict(seats[j])) for i, j in pairs]
        with np.errstate(divide="ignore"):
            return np.log(factors)

    def weights(self, shares: Array, language: Grammars, generation: int) -> Array:
        if not self.looks:
            return super().weights(shares, language, generation)

        def call(rows: Array) -> Array:
            both = dict.fromkeys(("shares", "teacher_shares"), rows.copy())
            return self._call(rows.shape, **both, language=language, generation=generation)

        rows = shares.reshape(-1, shares.shape[-1])
        if self.kind.batched and self.looks != "grammar":
            return call(rows).reshape(shares.shape)
        distinct, which = np.unique(rows, return_inverse=True, axis=0)
        return np.array([call(row) for row in distinct])[which].reshape(shares.shape)

    def speaker_weights(
        self, teachers: PossibleTeachers, starts: Array, language: object, generation: int
    ) -> Array:
        weights = []
        for first, end in pairwise(
            starts[[0, -1]].tolist() if self.kind.batched else starts.tolist()
        ):
            inputs = teachers.part(slice(first, end))
            weights.append(
                self._call((end - first,), **inputs, language=language, generation=generation)
            )
        return np.concatenate(weights)

    def check(self, language: Grammars) -> None:
        even = np.full(len(language.grammars), 1 / len(language.grammars))
        rising = normalised(np.arange(1.0, len(even) + 1))
        shares = np.stack([even, rising, rising[::-1]])
        if is_secretly_random(lambda: self.weights(shares, language, 1)):
            raise InputError(
                f"the {self.kind} draws random numbers of its own, so one draw would be reused "
                "for many learners. Return fixed weights, and iterlearn draws teachers by them."
            )

    def _call(self, shape: tuple[int, ...], **offered: object) -> Array:
        """Call the function with the inputs that it names, and check its weights."""
        given = {name: offered[name] for name in self.kind.wants}
        shown = {name: value for name, value in given.items() if name != "language"}
        with self.kind.blamed(shown), np.errstate(all="ignore"):
            answer = self.kind.maker(**given, **self.keys)
            weights = np.asarray(answer, dtype=float)
        if weights.shape != shape or not ((weights >= 0) & (weights < 1e100)).all():
            each = "possible teacher" if self.looks == "speaker" else "grammar"
            wanted = f"a weight for each {each}" if shape else "one weight"
            raise self.kind.fault(
                f"returned {brief(answer)}, not {wanted}, from 0 to 10^100", shown
            )
        return weights


@preference
@dataclass(eq=False)
class Prestige(Preference):
    """A teacher is weighted by its degree, or a numeric attribute, to the `exponent`."""

    by: Label = "degree"
    exponent: Annotated[float, Field(ge=-1000, le=1000)] = 1.0

    def is_even(self, network: Network) -> bool:
        with at("by"):
            values = network.numbers(self.by)
            if values.min() < 0:
                raise InputError(f"is below 0 for seat {network.label(int(values.argmin()))!r}.")
        return not (self.exponent and np.ptp(values))

    def factors(self, network: Network, learners: Array, teachers: Array) -> Array:
        values = network.numbers(self.by)[teachers]
        alone = np.bincount(learners)[learners] == 1  # an only teacher needs no weight
        if self.exponent < 0 and len(zero := teachers[(values == 0) & ~alone]):
            problem = f"is below 0, but seat {network.label(zero[0])!r} has 0 for {self.by}."
            raise InputError(problem, "exponent")
        with np.errstate(divide="ignore"):
            return self.exponent * np.log(np.where(alone, 1, values))


@preference
@dataclass(eq=False)
class Content(Preference):
    """A teacher is weighted by the `appeal` of its grammar, which is 1 unless it is given."""

    appeal: dict[str, NonNegative] | None = None

    def __post_init__(self) -> None:
        # Where no grammar is favoured, theory should be as exact as with no preference.
        self.looks = "grammar" if set((self.appeal or {}).values()) - {1} else None

    def is_even(self, network: Network) -> bool:
        return True

    def weights(self, shares: Array, language: Grammars, generation: int) -> Array:
        appeal = np.ones(len(language.grammars))
        for name, value in (self.appeal or {}).items():
            with at(f"appeal.{name}"):
                appeal[language.index(name)] = value
        return np.broadcast_to(appeal, shares.shape)


@preference
@dataclass(eq=False)
class Conformist(Preference):
    """A grammar with the share f around the learner is heard in proportion to f^`exponent`."""

    exponent: Annotated[float, Field(ge=-5, le=1000)]
    looks = "learner"

    def weights(self, shares: Array, language: Grammars, generation: int) -> Array:
        if self.exponent > 5:  # against the largest, so that they cannot all underflow
            shares = shares / fold(np.maximum, shares)
        weights: Array = np.maximum(shares, 1e-40)
        np.log(weights, out=weights)  # by logs and in place, which takes half the time of a power
        weights *= self.exponent - 1
        return np.exp(weights, out=weights)


@preference
@dataclass(eq=False)
class Fitness(Preference):
    """A teacher of g is weighted by `baseline` + Σ payoff[g][h] · f[h], with the f around itself.

    A number for `payoff` stands for 1 on the diagonal, and that number elsewhere.
    """

    payoff: NonNegative | list[list[NonNegative]]
    baseline: NonNegative = 0.0
    looks = "teacher"

    def weights(self, shares: Array, language: Grammars, generation: int) -> Array:
        if not isinstance(self.payoff, list):
            weights = (1 - self.payoff) * shares
            weights += self.baseline + self.payoff
            return np.asarray(np.abs(weights) if self.payoff > 1 else weights)  # against rounding
        matrix, size = rectangular(self.payoff, 2, "payoff"), len(language.grammars)
        if matrix.shape != (size, size):
            raise InputError(f"needs {size} rows of {size} numbers, or one number.", "payoff")
        return np.asarray(self.baseline + shares @ matrix.T)
