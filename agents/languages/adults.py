"""The records that describe speakers to a language, and that describe its founders."""

from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeAlias, TypeVar

from iterlearn.base.arrays import Array

_Value = TypeVar("_Value")

# Each language chooses how to describe its founders' belief, and its own `found` reads it.
FoundersBelief: TypeAlias = Any


class _WithTraits(Generic[_Value]):
    """A record with named traits, which can also be unpacked and indexed like a tuple.

    The tuple holds the subclass's `__slots__` and then `rate`. Languages that were written for
    release 1.0 rely on this, as in `grammar, choice, rate = adults`.
    """

    __slots__ = ("traits",)
    traits: Mapping[str, _Value]

    @property
    def rate(self) -> _Value | None:
        """The trait named "rate", or None if the language has no such trait."""
        return self.traits.get("rate")

    def __iter__(self) -> Iterator[object]:
        return iter([*(getattr(self, name) for name in self.__slots__), self.rate])

    def __len__(self) -> int:
        return len(self.__slots__) + 1

    def __getitem__(self, index: int) -> object:
        return list(self)[index]

    def __repr__(self) -> str:
        fields = {name: getattr(self, name) for name in self.__slots__} | dict(self.traits)
        arguments = ", ".join(f"{name}={value!r}" for name, value in fields.items())
        return f"{type(self).__name__}({arguments})"


class Adults(_WithTraits[Array]):
    """Some speakers, described by arrays whose leading axes run over those speakers.

    Args:
        grammar: The grammar that each speaker holds.
        choice: The parameters of the distribution from which each speaker draws grammars. It is
            given only if they draw a new grammar for every item, and it then takes the place
            of `grammar`.
        rate: The trait of that name, if the language has it.
        traits: The other traits that the language declares, by name.
    """

    __slots__ = ("grammar", "choice")  # noqa: RUF023  (the order of the tuple)

    def __init__(
        self,
        grammar: Array,
        choice: Array | None = None,
        rate: Array | None = None,
        **traits: Array,
    ) -> None:
        self.grammar, self.choice = grammar, choice
        self.traits = traits if rate is None else {**traits, "rate": rate}

    def take(self, index: Array | slice | int) -> "Adults":
        """Return the speakers that `index` selects along the first axis."""
        choice = None if self.choice is None else self.choice[index]
        traits = {name: values[index] for name, values in self.traits.items()}
        return Adults(self.grammar[index], choice, **traits)

    def _replace(self, **changes: Array) -> "Adults":
        """Return a copy in which the named fields or traits have new values."""
        grammar, choice = changes.pop("grammar", self.grammar), changes.pop("choice", self.choice)
        return Adults(grammar, choice, **{**self.traits, **changes})


class Founders(_WithTraits[float]):
    """The learners of generation 0, as a scenario's `[start]` table describes them.

    Args:
        belief: The distribution from which the founders take their grammars.
        rate: Their value of the trait of that name, if the language has it.
        traits: Their value of each other trait that the language declares.
    """

    __slots__ = ("belief",)

    def __init__(self, belief: FoundersBelief, rate: float | None = None, **traits: float) -> None:
        self.belief = belief
        self.traits = traits if rate is None else {**traits, "rate": rate}

    def _replace(self, belief: object = None, **changes: float) -> "Founders":
        """Return a copy in which the belief or the named traits have new values."""
        return Founders(self.belief if belief is None else belief, **{**self.traits, **changes})
