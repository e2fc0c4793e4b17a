"""How a learner's state becomes speech: the key `redraw`, and rules whose adults keep weights."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, TypeAlias

import numpy as np

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.base import Language
from iterlearn.base.arrays import Array, Rng

Fields: TypeAlias = dict[str, Array]  # by name, an array with a row for each learner


def take(fields: Fields, rows: Array | slice) -> Fields:
    return {name: values[rows] for name, values in fields.items()}


@dataclass(frozen=True, eq=False)
class Voice:
    """`mixing` says, by type, whether its adults speak the mixture of their grammars."""

    redraw: Literal["never", "lesson", "item"]
    mixing: tuple[bool, ...]
    traits: tuple[str, ...]

    @cached_property
    def holds_grammar(self) -> bool:
        """Whether everyone speaks one grammar for life."""
        return self.redraw == "never" and not any(self.mixing)

    @cached_property
    def one_grammar_a_lesson(self) -> bool:
        return self.redraw != "item" and not any(self.mixing)

    @cached_property
    def needs(self) -> frozenset[str]:
        """The fields that speech depends on."""
        extra = () if self.holds_grammar else ("choice", "type")
        return frozenset(("grammar", *self.traits, *extra))

    def usual(self, language: Language, fields: Fields) -> Adults:
        """How these learners speak, averaged over any grammars that they choose anew."""
        grammar = fields["grammar"]
        if self.redraw != "never":
            return self._adults(fields, grammar, fields["choice"])
        return self._adults(fields, grammar, self.weights(language, fields, grammar))

    def for_a_lesson(self, language: Language, fields: Fields, rng: Rng) -> Adults:
        """How they speak in one lesson each."""
        if self.redraw != "lesson":
            return self.usual(language, fields)
        grammar = language.draw(language.unpack(fields["choice"]), rng)
        return self._adults(fields, grammar, self.weights(language, fields, grammar))

    def as_one(self, speakers: Adults, first: Array) -> Adults:
        """Where one teacher is several `speakers`, they all use the grammar of the `first`."""
        choice = None if speakers.choice is None else speakers.choice[first]
        return Adults(speakers.grammar[first], choice, **speakers.traits)

    def weights(self, language: Language, fields: Fields, grammar: Array) -> Array | None:
        """The mixtures of those who keep weights, and `grammar` for the rest. None if nobody."""
        if not any(self.mixing):
            return None
        mixes = np.array(self.mixing)[fields["type"]][..., None]
        return np.where(mixes, fields["choice"], np.asarray(language.point(grammar)))

    def _adults(self, fields: Fields, grammar: Array, choice: Array | None) -> Adults:
        if not self.traits:
            return Adults(grammar, choice)
        return Adults(grammar, choice, **{name: fields[name] for name in self.traits})
