"""The three tables of Portuguese clitic placement that Lai (2008) reviews in her section 3."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import Field

from iterlearn.agents.languages.base import Language, language
from iterlearn.agents.languages.finite import Finite
from iterlearn.base.errors import InputError
from iterlearn.base.fields import Positive, Probability

_GRAMMARS = ("CIP", "EP")
_SENTENCES = ("proclitic", "enclitic", "obligatory proclitic")
_Weights = Positive | Annotated[list[Positive], Field(min_length=1)]


@dataclass(eq=False)
class _Changing(Finite):
    """A finite language whose table follows a list. After the list, its last table holds."""

    stages: tuple[Finite, ...] = ()

    def at(self, generation: int) -> Language:
        return self.stages[min(max(generation, 1), len(self.stages)) - 1]


@language
def galves(proclitic: _Weights = 1.0, enclitic: _Weights = 1.0, noise: Probability = 0.0) -> Finite:
    """Galves and Galves (1995): a sentence's chance follows the weight of its stress pattern."""
    series = [w if isinstance(w, list) else [w] for w in (proclitic, enclitic)]
    length = max(map(len, series))
    pairs = list(zip(*(w + w[-1:] * (length - len(w)) for w in series), strict=True))
    tables = {}
    for p, e in set(pairs):
        rows = [[w / sum(row) for w in row] for row in ([p, e, p], [0, e, p])]
        tables[p, e] = Finite(_GRAMMARS, rows, _SENTENCES, noise, "enclitic")
    first = tables[pairs[0]]
    if len(tables) == 1:
        return first
    stages = tuple(tables[pair] for pair in pairs)
    return _Changing(_GRAMMARS, first.likelihood, _SENTENCES, noise, "enclitic", stages)


@language
def niyogi(
    p: Annotated[float, Field(ge=0, le=0.5)], q: Probability, noise: Probability = 0.0
) -> Finite:
    """Niyogi (2006): CIP gives each proclitic type the chance p; EP gives the obligatory one q."""
    return Finite(_GRAMMARS, [[p, 1 - 2 * p, p], [0, 1 - q, q]], _SENTENCES, noise, "enclitic")


@language
def bayesian_clitics(p: Annotated[float, Field(ge=0, le=0.5)], error: Probability = 0.0) -> Finite:
    """Lai's section 3.7: only the contexts that vary, with a rate of production errors."""
    enclisis, varying = 1 - 2 * p - error / 2, 1 - p - error
    if not 0 <= enclisis <= varying or varying <= 0:
        raise InputError("gives CIP no valid rate. Keep it at most 2p and 2 − 4p.", "error")
    rates = [enclisis / varying, 1 - error / 2]
    return Finite(_GRAMMARS, [[1 - r, r] for r in rates], _SENTENCES[:2], marked="enclitic")
