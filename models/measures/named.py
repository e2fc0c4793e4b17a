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
from iterlearn.models.measures.base import Measure, PopulationBatch

# The columns and measures that iterlearn itself may write, which a user's measure cannot share.
_TAKEN = frozenset(
    {
        "replicate",
        "generation",
        "items",
        "total_items",
        "share",
        "class",
        "trait",
        "survival",
        "within",
    }
    | {"rate", "estimate", "variance", "spread", "unexplained", "understood"}
)


def _seat_labels(batch: PopulationBatch) -> Array:
    labels = np.array(batch.now.network.labels, dtype=object)
    if batch.seats is None:
        return np.broadcast_to(labels, batch.columns["grammar"].shape[:2])
    return labels[batch.seats]


def _type_names(batch: PopulationBatch) -> Array:
    return np.array([x.name for x in batch.now.types], dtype=object)[batch.columns["type"]]


# What a user's function gets by naming it. The first axis of each is the population.
_INPUTS: dict[str, Callable[[PopulationBatch], Array]] = {
    "shares": lambda batch: batch.every_share,
    "grammar": lambda batch: batch.columns["grammar"],
    "speech": lambda batch: batch.now.language.offering(Counted).speech(batch.adults),
    "posterior": lambda batch: batch.columns["posterior"],
    "born": lambda batch: batch.columns["born"],
    "types": _type_names,
    "seats": _seat_labels,
    "generation": lambda batch: batch.generation,
    "teacher_grammar": lambda batch: batch.columns["teacher_grammar"],
}
_COLUMN_FOR_INPUT = {
    "posterior": "posterior",
    "born": "born",
    "types": "type",
    "teacher_grammar": "teacher_grammar",
}

_TRAIT = "trait:"  # marks the traits among a function's arrays, until they are put in one dict


class _FunctionMeasure(Measure):
    """A user's function, wrapped so that it can be used as any other measure."""

    def __init__(self, kind: Kind, keys: Mapping[str, object]) -> None:
        if kind.name in _TAKEN:
            raise InputError(f"the {kind} has the name of a built-in column. Rename it.")
        self.kind, self.keys, wants = kind, keys, set(kind.wants) - {"language"}
        self.needs = frozenset(_COLUMN_FOR_INPUT[x] for x in wants.intersection(_COLUMN_FOR_INPUT))
        self.slowness = 1 if kind.batched else 3000
        self.reads_traits = "traits" in wants
        if wants <= {"shares"}:
            self.reads = "shares"
        elif not self.needs and not wants & {"generation", "traits"}:
            self.reads = "seats"
        self._names: list[str] | None = None  # those in its first answer, which all must have

    def check(self, language: Language) -> None:
        if "shares" in self.kind.wants and not language.offers(Listed):
            raise InputError(f"the {self.kind} takes `shares`, which needs listed grammars.")
        if "speech" in self.kind.wants and not language.offers(Counted):
            raise InputError(f"the {self.kind} takes `speech`, which needs listed sentences.")

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        wants, count = self.kind.wants, len(batch.generation)
        arrays = {name: _INPUTS[name](batch) for name in wants if name in _INPUTS}
        if self.reads_traits:
            names = (*batch.now.teaching.speech_model.traits, *batch.trait_names)
            arrays |= {_TRAIT + name: batch.columns[name] for name in names}
        if self.kind.batched:
            return self._call(batch, arrays, (count,))
        rows = ({name: values[row] for name, values in arrays.items()} for row in range(count))
        answers = [self._call(batch, row, ()) for row in rows]
        return {name: np.array([answer[name] for answer in answers]) for name in answers[0]}

    def is_repeatable(self, batch: PopulationBatch) -> bool:
        count, seats = batch.columns["grammar"].shape[:2]
        sample = batch.part(np.unique(np.linspace(0, count - 1, 8).astype(int)), np.arange(seats))
        return not is_secretly_random(lambda: list(self(sample).values()))

    def _call(
        self, batch: PopulationBatch, arrays: dict[str, Array], shape: tuple[int, ...]
    ) -> dict[str, Array]:
        """Call the function on copies of the `arrays`, and check that each value has that shape."""
        kind, language = self.kind, batch.now.language
        inputs: dict[str, object] = {name: values.copy() for name, values in arrays.items()}
        traits = {k.removeprefix(_TRAIT): x for k, x in inputs.items() if k.startswith(_TRAIT)}
        inputs |= {"language": language, "traits": traits}
        if "posterior" in arrays:
            inputs["posterior"] = language.unpack(arrays["posterior"].copy())
        if "graph" in kind.wants:
            inputs["graph"] = batch.now.network.frozen_graph
        with kind.blamed(arrays):
            answer = kind.call(inputs, self.keys)
        values = {}
        for part, value in (answer if isinstance(answer, Mapping) else {None: answer}).items():
            try:
                number = np.asarray(value)
            except ValueError:  # its parts differ in shape
                number = np.asarray(None)
            if number.dtype.kind not in "biuf" or number.shape != shape or np.isinf(number).any():
                wanted = "a finite number" + (" for each population" if shape else "")
                raise kind.fault(
                    f"returned {brief(value)}, not {wanted} or a dict of those", arrays
                )
            values[kind.name if part is None else f"{kind.name}:{part}"] = number.astype(float)
        self._names = sorted(values) if self._names is None else self._names
        if sorted(values) != self._names:
            raise kind.fault(f"gave {self._names}, and then {sorted(values)}", arrays)
        return values


def _make(kind: Kind, keys: Mapping[str, object]) -> Measure:
    if not isinstance(kind.maker, type):
        return _FunctionMeasure(kind, keys)
    if not kind.built_in:
        raise InputError(f"the {kind} is a class. Write it as a function.")
    instance: Measure = kind.maker(**keys)
    return instance


measure: Registry[Measure] = Registry(
    "measure",
    _make,
    Inputs({*_INPUTS, "language", "graph"} - {"teacher_grammar"}, ("teacher_grammar", "traits")),
    doc="""Register a function from one generation of one replicate to a number, or a dict of them.

    A scenario asks for it in `record.measures`. iterlearn fills in these parameters by name:

    - `shares`, with an entry for each grammar;
    - `grammar`, `teacher_grammar`, `speech`, `posterior`, `born`, `types`, `seats` and `traits`,
      with an entry for each seat;
    - `generation`, `language` and `graph`.

    Its other parameters become scenario keys. Returning NaN leaves the replicate out of the mean.

    Args:
        name: What scenarios and tables call it. By default, the function's name in lower case.
        batched: Whether the function takes many replicates in one call, as arrays with a row for
            each. That is far quicker.

    Example:
        >>> @iterlearn.measure
        ... def majority(shares):
        ...     return shares.max()
        >>> iterlearn.testing.check_measure(majority)
    """,
)


class _OfGrammars(Measure):
    """A measure of the shares alone, which needs grammars that have names."""

    reads = "shares"

    def check(self, language: Language) -> None:
        if not language.offers(Discrete):
            raise InputError("needs named grammars, and these are numbers. Remove it.")


@measure
@dataclass(eq=False)
class Fixed(_OfGrammars):
    """`fixed:NAME` is 1 where every seat holds that grammar."""

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        return batch.by_grammar("fixed", batch.agreed[:, None] == batch.reported)


@measure
@dataclass(eq=False)
class Diversity(_OfGrammars):
    """`diversity` is 1 − Σ share²: the chance that two seats, drawn with replacement, differ."""

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        if batch.now.language.offers(Listed):
            return {"diversity": 1 - (batch.every_share**2).sum(axis=1)}
        # There are too many grammars to list. Sorting puts the n holders of each side by side,
        # with the ranks 0 to n − 1 among themselves, and Σ (2 · rank + 1) is n².
        grammars = np.sort(batch.columns["grammar"], axis=1)
        position = np.arange(grammars.shape[1])
        first = np.where(np.diff(grammars, axis=1, prepend=-1) != 0, position, 0)
        rank = position - np.maximum.accumulate(first, axis=1)
        return {"diversity": 1 - (2 * rank + 1).sum(axis=1) / grammars.shape[1] ** 2}


@measure
@dataclass(eq=False)
class Entropy(Measure):
    """`entropy` is that of each speaker's sentences, in bits, averaged over the seats."""

    reads, additive = "speakers", True

    def check(self, language: Language) -> None:
        if not language.offers(Counted):
            raise InputError("needs a language whose sentences are listed. Remove it.")

    def __call__(self, batch: PopulationBatch) -> Mapping[str, Array]:
        speech = batch.now.language.offering(Counted).speech(batch.adults)
        return {"entropy": entropy(speech).mean(axis=1)}
