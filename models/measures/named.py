"""The measures that `record.measures` names, and `@iterlearn.measure` for a user's own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Counted, Discrete, Listed
from iterlearn.base.arrays import Array, entropy
from iterlearn.base.errors import InputError, brief
from iterlearn.base.randomness import is_secretly_random
from iterlearn.base.registry import Inputs, Kind, Registry
from iterlearn.models.measures.base import Census, Measure

# Columns and measures that a run may have of its own.
_TAKEN = frozenset(
    {"replicate", "generation", "items", "total_items", "share", "class", "survival", "within"}
    | {"rate", "estimate", "variance", "spread", "unexplained", "understood"}
)


def _seat_labels(census: Census) -> Array:
    labels = np.array(census.now.network.labels, dtype=object)
    if census.seats is None:
        return np.broadcast_to(labels, census.fields["grammar"].shape[:2])
    return labels[census.seats]


def _type_names(census: Census) -> Array:
    return np.array([each.name for each in census.now.types], dtype=object)[census.fields["type"]]


# What a user's function gets by naming it. These lead with the population.
_BY_POPULATION: dict[str, Callable[[Census], Array]] = {
    "shares": lambda census: census.every_share,
    "grammar": lambda census: census.fields["grammar"],
    "speech": lambda census: census.now.language.offering(Counted).speech(census.adults),
    "posterior": lambda census: census.fields["posterior"],
    "born": lambda census: census.fields["born"],
    "types": _type_names,
    "seats": _seat_labels,
    "generation": lambda census: census.generation,
}
_FIELDS = {"posterior": "posterior", "born": "born", "types": "type"}


class _FunctionMeasure(Measure):
    def __init__(self, kind: Kind, keys: Mapping[str, object]) -> None:
        if kind.name in _TAKEN:
            raise InputError(f"the {kind} has the name of a built-in column. Rename it.")
        self.kind, self.keys, wants = kind, keys, set(kind.wants) - {"language"}
        self.needs = frozenset(_FIELDS[name] for name in wants.intersection(_FIELDS))
        self.slowness = 1 if kind.batched else 3000
        if wants <= {"shares"}:
            self.reads = "shares"
        elif not self.needs and "generation" not in wants:
            self.reads = "seats"
        self._parts: list[str] | None = None  # the keys of its first answer

    def check(self, language: Language) -> None:
        if "shares" in self.kind.wants and not language.offers(Listed):
            raise InputError(f"the {self.kind} takes `shares`, which needs listed grammars.")
        if "speech" in self.kind.wants and not language.offers(Counted):
            raise InputError(f"the {self.kind} takes `speech`, which needs listed sentences.")

    def __call__(self, census: Census) -> Mapping[str, Array]:
        wants, count = self.kind.wants, len(census.generation)
        arrays = {name: _BY_POPULATION[name](census) for name in wants if name in _BY_POPULATION}
        if self.kind.batched:
            return self._answer(census, arrays, (count,))
        rows = ({name: values[row] for name, values in arrays.items()} for row in range(count))
        answers = [self._answer(census, row, ()) for row in rows]
        return {name: np.array([answer[name] for answer in answers]) for name in answers[0]}

    def is_repeatable(self, census: Census) -> bool:
        count, seats = census.fields["grammar"].shape[:2]
        sample = census.part(np.unique(np.linspace(0, count - 1, 8).astype(int)), np.arange(seats))
        return not is_secretly_random(lambda: list(self(sample).values()))

    def _answer(
        self, census: Census, arrays: dict[str, Array], shape: tuple[int, ...]
    ) -> dict[str, Array]:
        kind, language = self.kind, census.now.language
        given: dict[str, object] = {name: values.copy() for name, values in arrays.items()}
        if "posterior" in arrays:
            given["posterior"] = language.unpack(arrays["posterior"].copy())
        if "language" in kind.wants:
            given["language"] = language
        if "graph" in kind.wants:
            given["graph"] = census.now.network.frozen_graph
        with kind.blamed(arrays):
            answer = kind.maker(**given, **self.keys)
        parts = answer if isinstance(answer, Mapping) else {None: answer}
        found = {}
        for part, value in parts.items():
            try:
                number = np.asarray(value)
            except ValueError:  # its parts differ in shape
                number = np.asarray(None)
            if number.dtype.kind not in "biuf" or number.shape != shape or np.isinf(number).any():
                each = " for each population" if shape else ""
                problem = f"returned {brief(value)}, not a finite number{each} or a dict of those"
                raise kind.fault(problem, arrays)
            found[kind.name if part is None else f"{kind.name}:{part}"] = number.astype(float)
        self._parts = sorted(found) if self._parts is None else self._parts
        if sorted(found) != self._parts:
            raise kind.fault(f"gave {self._parts}, and then {sorted(found)}", arrays)
        return found


def _make(kind: Kind, keys: Mapping[str, object]) -> Measure:
    if not isinstance(kind.maker, type):
        return _FunctionMeasure(kind, keys)
    if not kind.built_in:
        raise InputError(f"the {kind} is a class. Write it as a function.")
    made: Measure = kind.maker(**keys)
    return made


measure: Registry[Measure] = Registry(
    "measure",
    _make,
    Inputs((*_BY_POPULATION, "language", "graph")),
    doc="""Register a function from one generation of one replicate to a number, or a dict of them.

    A scenario asks for it in `record.measures`. It gets any of these by naming them: `shares`, by
    grammar; `grammar`, `speech`, `posterior`, `born`, `types` and `seats`, by seat; `generation`,
    `language` and `graph`. Its other parameters become scenario keys. NaN leaves the replicate
    out of the mean.

    Args:
        name: Its name in scenarios and tables. By default, its own name in lower case.
        batched: Whether it takes a row for each population, which is far quicker.

    Example:
        >>> @iterlearn.measure
        ... def majority(shares):
        ...     return shares.max()
        >>> iterlearn.testing.check_measure(majority)
    """,
)


class _OfGrammars(Measure):
    reads = "shares"

    def check(self, language: Language) -> None:
        if not language.offers(Discrete):
            raise InputError("needs named grammars, and these are numbers. Remove it.")


@measure
@dataclass(eq=False)
class Fixed(_OfGrammars):
    """`fixed:NAME` is 1 where every seat holds that grammar."""

    def __call__(self, census: Census) -> Mapping[str, Array]:
        return census.by_grammar("fixed", census.agreed[:, None] == census.reported)


@measure
@dataclass(eq=False)
class Diversity(_OfGrammars):
    """1 − Σ share²: the chance that two seats, drawn with replacement, differ."""

    def __call__(self, census: Census) -> Mapping[str, Array]:
        if census.now.language.offers(Listed):
            return {"diversity": 1 - (census.every_share**2).sum(axis=1)}
        # Too many grammars to list. Once they are sorted, a seat's rank among its like is known.
        held = np.sort(census.fields["grammar"], axis=1)
        place = np.arange(held.shape[1])
        first = np.where(np.diff(held, axis=1, prepend=-1) != 0, place, 0)
        rank = place - np.maximum.accumulate(first, axis=1)
        return {"diversity": 1 - (2 * rank + 1).sum(axis=1) / held.shape[1] ** 2}


@measure
@dataclass(eq=False)
class Entropy(Measure):
    """Of each speaker's chances of the sentences, in bits, averaged over the seats."""

    reads, additive = "speakers", True

    def check(self, language: Language) -> None:
        if not language.offers(Counted):
            raise InputError("needs a language whose sentences are listed. Remove it.")

    def __call__(self, census: Census) -> Mapping[str, Array]:
        speech = census.now.language.offering(Counted).speech(census.adults)
        return {"entropy": entropy(speech).mean(axis=1)}
