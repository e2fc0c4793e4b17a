"""The transition matrix: a learner's chance of each grammar, given its teacher's."""

import math
from typing import Any

import numpy as np
from scipy import special

from iterlearn.agents.languages.finite import Finite
from iterlearn.agents.languages.rafferty import Rafferty, RaffertyTable
from iterlearn.agents.policies import Sample
from iterlearn.agents.rules import Bayes
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array
from iterlearn.models.theory import counts
from iterlearn.models.theory.budget import STEP, Budget, none_because

_NEGLIGIBLE = 1e-25


def price(language: Any, kind: LearnerType, items: int, budget: Budget) -> None:
    """Charge for one matrix, or say why there is none."""
    if rafferty_of(language, kind):
        budget.spend(10 * STEP + getattr(language, "table", np.zeros(0)).size, "too many lessons")
    elif kind.rule.online:
        budget.spend(10 * STEP + 10 * items * language.size, "the lessons are too long")
    elif _never_errs(language, kind, items):
        budget.spend(STEP + language.table.size * language.size / 10, "too many lessons")
    else:
        work, table = counts.cost(language, kind, items)
        budget.spend(STEP + work, counts.describe(items, len(language.sentences)), table)


def transition(
    language: Finite, kind: LearnerType, items: int, generation: int, holding: Array | None = None
) -> Array:
    """Equation (2) of Chazelle and Wang for any policy, summed over counts and not sequences.

    With `holding`, it is the chance of holding one of those grammars and then, choosing
    anew, teaching each grammar.
    """
    source = rafferty_of(language, kind)
    if source and holding is None:
        grammars = np.arange(source.size)
        apart = np.bitwise_count(grammars[:, None] ^ grammars)
        return np.asarray(
            (flips(source, items) / special.comb(source.bits, range(source.bits + 1)))[apart]
        )
    if kind.rule.online:
        matrix = expected_choice(language, kind, language.table, items)
    elif _never_errs(language, kind, items):
        matrix = np.eye(language.size)
    else:
        choice = counts.choices(language, kind, items, generation)
        if holding is not None:
            choice = choice * choice[:, holding].sum(axis=1, keepdims=True)
        return np.asarray(counts.chances(language.table, items) @ choice)
    return matrix if holding is None else matrix * np.isin(np.arange(language.size), holding)


def expected_choice(language: Any, kind: LearnerType, speech: Array, items: int) -> Array:
    """The mean choice of a learner whose rule takes one item at a time."""
    if not isinstance(kind.policy, Sample):
        raise none_because(f"the learners {kind.name!r} put a policy on top of an online rule")
    belief = kind.rule.expected(language, kind.prior, speech, items)
    if belief is None:
        raise none_because(f"the rule of the learners {kind.name!r} depends on order or chance")
    return belief


def rafferty_of(language: Any, kind: LearnerType) -> Rafferty | None:
    """The language, if its closed form holds: what no item rules out is equally likely."""
    if isinstance(language, Rafferty):
        return language
    plain = isinstance(kind.rule, Bayes) and kind.policy.sharpness is not None
    if isinstance(language, RaffertyTable) and plain and not np.ptp(kind.prior):
        return language.source
    return None


def flips(language: Rafferty, items: int) -> Array:
    """The chance that a learner differs from its teacher in 0, 1, 2, … bits."""
    unknown = np.arange(language.hidden + 1)[:, None]
    guesses = special.comb(unknown, np.arange(language.bits + 1)) / 2.0**unknown
    return np.asarray(language.never_revealed(items) @ guesses)


def _never_errs(language: Finite, kind: LearnerType, items: int) -> bool:
    """Whether bound (6) puts every error so far below rounding that the matrix is the identity."""
    exponent = kind.policy.sharpness
    if not isinstance(kind.rule, Bayes) or exponent is None or exponent < 0.5:
        return False
    if type(language).posterior is not Finite.posterior or kind.prior.min() == 0:
        return False
    roots = np.sqrt(language.table)
    overlap = (roots @ roots.T - np.eye(language.size)).max() + 1e-15
    scale = language.size / math.sqrt(kind.prior.min())
    return bool(overlap < 1 and items * math.log(overlap) < math.log(_NEGLIGIBLE / scale))
