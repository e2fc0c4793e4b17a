"""Every mapping from meanings to signals: the languages of Kirby, Griffiths and their colleagues.

A meaning is a tuple of features, a signal has a letter for each position, and an item is a meaning,
drawn evenly, with the signal that was said for it.
"""

import functools
import itertools
import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from string import ascii_lowercase
from typing import Annotated, Literal, TypeAlias

import numpy as np
from pydantic import Field

from iterlearn.agents.languages.base import language
from iterlearn.agents.languages.capabilities import Meaningful
from iterlearn.agents.languages.finite import Finite
from iterlearn.base import limits
from iterlearn.base.arrays import Array, one_hot, read_only, softmax
from iterlearn.base.errors import InputError
from iterlearn.base.fields import (
    AnyCase,
    Count,
    NonNegative,
    Positive,
    Probability,
    Table,
    validated,
)

# The coding rule gives a compositional grammar 59.2008 bits. Kirby and colleagues' table and code
# have four fewer, and so do we.
_COMPOSITIONAL = "SAB.A0a.A1b.B2a.B3b"
_THEIR_DISCOUNT = 4


class _Ambiguity(Table):
    """The keys of a speaker who avoids ambiguous signals, more strongly as `ambiguity` grows."""

    ambiguity: NonNegative


class _Regularity(Table):
    """The keys of a prior that favours reusing signals, more strongly as `regularity` falls."""

    regularity: Positive


class _Compositional(Table):
    """The keys of a prior that gives the compositional rules this total probability."""

    compositional: Probability = 0.5


_Sizes: TypeAlias = Annotated[
    list[Annotated[Count, Field(le=10)]], Field(min_length=1, max_length=10)
]
Speaker: TypeAlias = Annotated[Literal["literal", "careful"], AnyCase] | _Ambiguity


class _Mappings(Finite, Meaningful):
    """The base of languages whose grammars are all the mappings from meanings to signals.

    `mappings[g, m]` is the index of the signal that grammar g uses for meaning m. A subclass calls
    `_tabulate` to finish its construction.
    """

    def __init__(self, meanings: Sequence[int], signals: Sequence[int], error: float) -> None:
        meaning_count, self._signals = math.prod(meanings), math.prod(signals)
        if self._signals < 2:
            raise InputError("gives only one signal. Allow at least two.", "signals")
        grammar_count = float(self._signals) ** min(meaning_count, 30)
        cure = "Use fewer meanings or signals."
        limits.within(grammar_count, math.isqrt(limits.TABLE_CELLS), "grammars", cure, "meanings")
        self._features = np.array(list(np.ndindex(*meanings)))
        self._letters = np.array(list(np.ndindex(*signals)))
        self.meaning_names = ["".join(map(str, row)) for row in self._features]
        self.signal_names = ["".join(ascii_lowercase[i] for i in row) for row in self._letters]
        self.mappings = np.array(
            list(itertools.product(range(self._signals), repeat=meaning_count))
        )
        self._error = error

    def _tabulate(self, names: list[str], assumed: Speaker, speaker: Speaker) -> None:
        """Build the likelihood table for grammars with these `names`, and set up `Finite` with it.

        `assumed` is the kind of speaker that learners believe in, and `speaker` is the real one.
        """
        pairs = [f"{m}:{s}" for m in self.meaning_names for s in self.signal_names]
        spoken = None if speaker == assumed else self._table(speaker)
        Finite.__init__(self, names, self._table(assumed), pairs, spoken=spoken)
        self.understanding = self._understanding()

    def _name(self, mapping: Array) -> str:
        """Name a grammar by joining its signals for all the meanings, as in aa-ab-bb-ba."""
        return "-".join(self.signal_names[signal] for signal in mapping)

    @property
    def _uses(self) -> Array:
        """The number of meanings that use each signal, of shape (grammars, signals)."""
        return np.asarray(one_hot(self.mappings, self._signals).sum(axis=1))

    def _table(self, speaker: Speaker) -> Array:
        """Return the probability that this kind of speaker says each meaning with each signal.

        The result has the shape (grammars, meanings × signals).
        """
        error, other_signals = self._error, self._signals - 1
        # This has the shape (grammars, meanings, signals), and is 1 at the grammar's own signal.
        mapped = one_hot(self.mappings, self._signals)
        # This counts, for each grammar and meaning, the meanings that share its signal.
        sharing = np.take_along_axis(self._uses, self.mappings, 1)[..., None]
        if isinstance(speaker, _Ambiguity):
            if not error:  # then no other signal has any weight
                return self._table("literal")
            mapped_weights = mapped * (1 - error) * sharing**-speaker.ambiguity
            weights = mapped_weights + (1 - mapped) * error / other_signals
            said = weights / weights.sum(axis=-1, keepdims=True)
        else:
            if speaker == "literal":
                intended = mapped
            else:
                intended = mapped / sharing + (1 - 1 / sharing) / self._signals
            said = intended * (1 - error) + (1 - intended) * error / other_signals
        return np.asarray(said.reshape(len(said), -1) / len(self.meaning_names))

    def _understanding(self) -> Array:
        """Return the probability that a hearer with each grammar understands each sentence.

        The hearer guesses evenly among the meanings for which it uses the signal, or among all
        meanings if there are none. The result has the shape (grammars, meanings × signals).
        """
        mapped, uses = one_hot(self.mappings, self._signals), self._uses[:, None]
        chances = np.where(uses > 0, mapped / np.maximum(uses, 1), 1 / len(self.meaning_names))
        return chances.reshape(len(mapped), -1)


@language
@dataclass(eq=False, init=False, repr=False)
class Signals(_Mappings):
    """A language whose grammar gives each meaning a signal, and is named by them: aa-ab-bb-ba.

    Its priors include "compressible" and { regularity = α }.

    Args:
        meanings: For each feature of a meaning, the number of values that it can take.
        signals: For each position in a signal, the number of letters that can stand there.
        error: The chance of saying another signal than the one that was meant.
        speaker: A "literal" speaker aims for its grammar's signal. If n meanings share that signal,
            a "careful" speaker aims for it with chance 1/n, and otherwise for any signal. With
            { ambiguity = γ }, a speaker divides the weight of its own signal by n^γ.
        assume: Whether learners take speakers to be "literal", or know the "speaker".
        classes: Whether to classify grammars by their "structure", or by the "pattern" of how often
            each signal is used.

    Example:
        >>> language = iterlearn.agents.Signals(speaker="careful")
        >>> language.size, len(language.default_classes()["compositional"])
        (256, 8)
    """

    def __init__(
        self,
        meanings: _Sizes = [2, 2],  # noqa: B006  (never changed)
        signals: _Sizes = [2, 2],  # noqa: B006
        error: Probability = 0.05,
        speaker: Speaker = "literal",
        assume: Annotated[Literal["literal", "speaker"], AnyCase] = "literal",
        classes: Annotated[Literal["structure", "pattern"], AnyCase] = "structure",
    ) -> None:
        super().__init__(meanings, signals, error)
        self.meanings, self.signals, self.error = list(meanings), list(signals), error
        self.speaker = speaker.model_dump() if isinstance(speaker, _Ambiguity) else speaker
        self.assume, self.classes = assume, classes
        if isinstance(self.speaker, Mapping):
            speaker = validated(_Ambiguity, self.speaker)
        names = list(map(self._name, self.mappings))
        self._tabulate(names, speaker if assume == "speaker" else "literal", speaker)

    def default_classes(self) -> Mapping[str, Array]:
        by_pattern = self.classes == "pattern"
        labels = np.array(list(map(_pattern, self.mappings))) if by_pattern else self._structures()
        order = sorted(set(labels.tolist())) if by_pattern else _STRUCTURES
        return {name: np.flatnonzero(labels == name) for name in order}

    def _structures(self) -> Array:
        """Classify each grammar by its structure, and return the labels, of shape (grammars,).

        It is "degenerate" if all meanings share one signal, and "other" if only some share one.
        Otherwise it is "compositional" if each position of the signal depends on just one feature
        of the meaning, and "holistic" if not.
        """
        letters = self._letters[self.mappings]  # (grammars, meanings, positions)
        # A feature determines a position if any two meanings that agree in it have the same letter.
        determined = np.zeros((len(letters), letters.shape[2]), dtype=bool)
        for feature in self._features.T:
            one, another = np.nonzero(feature[:, None] == feature)
            determined |= (letters[:, one] == letters[:, another]).all(axis=1)
        signals_used = np.count_nonzero(self._uses, axis=1)
        unambiguous = np.where(determined.all(axis=1), "compositional", "holistic")
        ambiguous = np.where(signals_used == 1, "degenerate", "other")
        return np.where(signals_used == len(self.meaning_names), unambiguous, ambiguous)

    def prior(self, given: object) -> Array:
        """Build a prior from "compressible", { regularity = α }, or anything `Finite` accepts."""
        if isinstance(given, Mapping) and "regularity" in given:
            alpha = validated(_Regularity, given).regularity
            # The prior is proportional to Π Γ(n + α) over signals, where n meanings use the signal.
            # Summing the logs of α, α + 1, … stays accurate for a large α, unlike log Γ.
            rising = np.append(0, np.log(alpha + np.arange(len(self.meaning_names))).cumsum())
            return read_only(softmax(rising[self._uses.astype(int)].sum(axis=1)))
        if isinstance(given, str) and given.strip().lower() == "compressible":
            if self.meanings != [2, 2] or self.signals != [2, 2]:
                raise InputError("is defined only for meanings = [2, 2] and signals = [2, 2].")
            code_lengths = np.array(list(map(_bits, self.grammars, self._structures().tolist())))
            return read_only(softmax(-math.log(2) * code_lengths))
        if isinstance(given, str) and given != "uniform":
            raise InputError('should be "uniform", "compressible", { regularity = α } or chances.')
        return super().prior(given)


_STRUCTURES = ("degenerate", "holistic", "compositional", "other")


@functools.cache  # There are only 256 such grammars, and every scenario that is built needs all.
def _bits(grammar: str, structure: str) -> float:
    """Return the number of bits needed to write a grammar, such as aa-ab-bb-ba, as rewrite rules.

    The "compressible" prior is proportional to 2 to the power of minus this length.
    """
    if structure == "compositional":
        return _code_length(_COMPOSITIONAL) - _THEIR_DISCOUNT
    # Each signal has one rule, which lists the meanings that use it.
    meanings_of: dict[str, list[str]] = {}
    for meaning, signal in zip(("02", "03", "12", "13"), grammar.split("-"), strict=True):
        meanings_of.setdefault(signal, []).append(meaning)
    rules = (f"S{','.join(meanings)}{signal}" for signal, meanings in meanings_of.items())
    return _code_length(".".join(rules))


def _pattern(mapping: Array) -> str:
    """Name a grammar's pattern of signal use: "aabc" if just two of four meanings share one."""
    counts = sorted(Counter(mapping.tolist()).values(), reverse=True)
    return "".join(letter * count for letter, count in zip(ascii_lowercase, counts, strict=False))


def _code_length(text: str) -> float:
    """Return the length of `text` in bits, if a character of frequency p costs −log₂ p bits."""
    return math.fsum(count * math.log2(len(text) / count) for count in Counter(text).values())


@language(name="griffiths_kalish")
@dataclass(eq=False, init=False, repr=False)
class GriffithsKalish(_Mappings):
    """The language of Griffiths and Kalish, with 4 compositional rules and 256 holistic grammars.

    The holistic grammars are all the mappings from four meanings to four signals, so four of them
    speak exactly as the rules do. The prior { compositional = α } shares α among the rules, and the
    rest among the mappings.
    """

    def __init__(self, error: Probability = 0.05) -> None:
        super().__init__([2, 2], [2, 2], error)
        self.error = error
        # A rule copies the meaning's two bits into the signal, and may flip either of them.
        rules = np.arange(4)[:, None] ^ np.arange(4)
        rule_names = [f"rule {self._name(rule)}" for rule in rules]
        names = rule_names + [self._name(mapping) for mapping in self.mappings]
        self.mappings = np.vstack([rules, self.mappings])
        self._tabulate(names, "literal", "literal")

    def default_classes(self) -> Mapping[str, Array]:
        return {"holistic": np.arange(4, self.size), "compositional": np.arange(4)}

    def prior(self, given: object) -> Array:
        alpha = validated(_Compositional, given or {}).compositional
        return read_only(np.repeat([alpha / 4, (1 - alpha) / 256], [4, 256]))
