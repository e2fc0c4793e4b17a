"""What a language is told about its speakers, and what it says about its founders."""

from collections.abc import Iterator, Mapping
from typing import Any, Generic, TypeVar

from iterlearn.base.arrays import Array

_Value = TypeVar("_Value")


class _WithTraits(Generic[_Value]):
    """Release 1.0 knew one trait, `rate`, and these classes were tuples that ended with it."""

    __slots__ = ("traits",)
    traits: Mapping[str, _Value]

    @property
    def rate(self) -> _Value | None:
        """Short for `traits.get("rate")`."""
        return self.traits.get("rate")

    def __iter__(self) -> Iterator[object]:
        return iter([*(getattr(self, name) for name in self.__slots__), self.rate])

    def __len__(self) -> int:
        return len(self.__slots__) + 1

    def __getitem__(self, index: int) -> object:
        return list(self)[index]

    def __repr__(self) -> str:
        named = {name: getattr(self, name) for name in self.__slots__} | dict(self.traits)
        return f"{type(self).__name__}({', '.join(f'{k}={v!r}' for k, v in named.items())})"


class Adults(_WithTraits[Array]):
    """What speakers need in order to speak, as arrays with the same leading axes.

    Args:
        grammar: The grammar that each holds.
        choice: The packed distribution that each chooses grammars from. It is given only when
            they choose anew for every item, and then it counts and `grammar` does not.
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
        """The speakers that `index` selects along the first axis."""
        choice = None if self.choice is None else self.choice[index]
        traits = {name: values[index] for name, values in self.traits.items()}
        return Adults(self.grammar[index], choice, **traits)

    def _replace(self, **changes: Array) -> "Adults":
        grammar, choice = changes.pop("grammar", self.grammar), changes.pop("choice", self.choice)
        return Adults(grammar, choice, **{**self.traits, **changes})


class Founders(_WithTraits[float]):
    """What a `[start]` table says.

    Args:
        belief: What the founders take their grammars from.
        rate: Their value of the trait of that name, if the language has it.
        traits: Their value of each other trait that the language declares.
    """

    __slots__ = ("belief",)

    def __init__(self, belief: Any, rate: float | None = None, **traits: float) -> None:
        self.belief = belief
        self.traits = traits if rate is None else {**traits, "rate": rate}

    def _replace(self, belief: object = None, **changes: float) -> "Founders":
        return Founders(self.belief if belief is None else belief, **{**self.traits, **changes})
