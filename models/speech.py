"""Which grammar a speaker uses when it speaks.

Most speakers keep one grammar for life. With `teaching.redraw` they choose anew for each lesson
or each item, and under a rule such as Yang's they keep a weight for each grammar.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np

from iterlearn.agents.languages.adults import Adults
from iterlearn.agents.languages.base import Language
from iterlearn.base.arrays import Array, Rng
from iterlearn.models.state import Columns


@dataclass(frozen=True, eq=False)
class SpeechModel:
    """Turns learners' columns into the `Adults` that a language's `speak` takes.

    Args:
        redraw: How often a speaker draws a new grammar from its choice.
        keeps_weights: For each type of learner, whether it speaks a mixture of all the grammars.
        traits: The names of the language's own traits, on which speech may depend.
    """

    redraw: Literal["never", "lesson", "item"]
    keeps_weights: tuple[bool, ...]
    traits: tuple[str, ...]

    @cached_property
    def holds_grammar(self) -> bool:
        """Whether everyone speaks one grammar for life."""
        return self.redraw == "never" and not any(self.keeps_weights)

    @cached_property
    def one_grammar_a_lesson(self) -> bool:
        """Whether all that one teacher says in one lesson comes from one grammar."""
        return self.redraw != "item" and not any(self.keeps_weights)

    @cached_property
    def needs(self) -> frozenset[str]:
        """The names of the columns that speech depends on."""
        extra = () if self.holds_grammar else ("choice", "type")
        return frozenset(("grammar", *self.traits, *extra))

    def on_average(self, language: Language, columns: Columns) -> Adults:
        """Return how these learners speak, averaged over any grammars that they draw anew."""
        grammar = columns["grammar"]
        if self.redraw != "never":
            return self._adults(columns, grammar, columns["choice"])
        return self._adults(columns, grammar, self.weights(language, columns, grammar))

    def for_a_lesson(self, language: Language, columns: Columns, rng: Rng) -> Adults:
        """Return how these learners speak in one lesson each, drawing a grammar if they redraw."""
        if self.redraw != "lesson":
            return self.on_average(language, columns)
        grammar = language.draw(language.unpack(columns["choice"]), rng)
        return self._adults(columns, grammar, self.weights(language, columns, grammar))

    def weights(self, language: Language, columns: Columns, grammar: Array) -> Array | None:
        """Return each learner's weight on each grammar, or None if nobody keeps weights.

        A learner that keeps none has the weight 1 on its `grammar`.
        """
        if not any(self.keeps_weights):
            return None
        mixes = np.array(self.keeps_weights)[columns["type"]][..., None]
        return np.where(mixes, columns["choice"], np.asarray(language.point(grammar)))

    def _adults(self, columns: Columns, grammar: Array, choice: Array | None) -> Adults:
        if not self.traits:
            return Adults(grammar, choice)
        return Adults(grammar, choice, **{name: columns[name] for name in self.traits})
