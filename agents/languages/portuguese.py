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
    """A finite language whose table changes from one generation to the next.

    `stages` holds the language for generations 1, 2 and so on. The last stays in force afterwards.
    """

    stages: tuple[Finite, ...] = ()

    def at(self, generation: int) -> Language:
        return self.stages[min(max(generation, 1), len(self.stages)) - 1]


@language
def galves(proclitic: _Weights = 1.0, enclitic: _Weights = 1.0, noise: Probability = 0.0) -> Finite:
    """Build the language of Galves and Galves (1995), in which stress patterns have weights.

    A sentence's probability is proportional to the weight of its pattern. Each weight is one
    number, or a list with a value for each generation.
    """
    series = [given if isinstance(given, list) else [given] for given in (proclitic, enclitic)]
    length = max(map(len, series))
    padded = [weights + weights[-1:] * (length - len(weights)) for weights in series]
    pairs = list(zip(*padded, strict=True))
    tables = {}
    for pair in set(pairs):
        proclitic_weight, enclitic_weight = pair
        classical = [proclitic_weight, enclitic_weight, proclitic_weight]
        european = [0, enclitic_weight, proclitic_weight]
        rows = [[weight / sum(row) for weight in row] for row in (classical, european)]
        tables[pair] = Finite(_GRAMMARS, rows, _SENTENCES, noise, "enclitic")
    first = tables[pairs[0]]
    if len(tables) == 1:
        return first
    stages = tuple(tables[pair] for pair in pairs)
    return _Changing(_GRAMMARS, first.likelihood, _SENTENCES, noise, "enclitic", stages)


@language
def niyogi(
    p: Annotated[float, Field(ge=0, le=0.5)], q: Probability, noise: Probability = 0.0
) -> Finite:
    """Build the language of Niyogi (2006), with two proclitic sentence types and one enclitic.

    CIP says each proclitic type with probability `p`. EP says only the obligatory one, with
    probability `q`. The rest of each grammar's speech is enclitic.
    """
    return Finite(_GRAMMARS, [[p, 1 - 2 * p, p], [0, 1 - q, q]], _SENTENCES, noise, "enclitic")


@language
def bayesian_clitics(p: Annotated[float, Field(ge=0, le=0.5)], error: Probability = 0.0) -> Finite:
    """Build the language of Lai's section 3.7, which keeps only the contexts that vary.

    `p` is as in `niyogi`, and `error` is the rate of production errors.
    """
    enclisis, varying = 1 - 2 * p - error / 2, 1 - p - error
    if not 0 <= enclisis <= varying or varying <= 0:
        raise InputError("gives CIP no valid rate. Keep it at most 2p and 2 − 4p.", "error")
    rates = [enclisis / varying, 1 - error / 2]
    return Finite(_GRAMMARS, [[1 - r, r] for r in rates], _SENTENCES[:2], marked="enclitic")
