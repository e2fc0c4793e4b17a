"""The transition matrix: a learner's chance of each grammar, given its teacher's."""

import math

import numpy as np
from scipy import special

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Masked, Tabled
from iterlearn.agents.types import LearnerType
from iterlearn.base.arrays import Array
from iterlearn.theory.budget import STEP, Budget, none_because
from iterlearn.theory.numerics import counts

_NEGLIGIBLE = 1e-25


def price(language: Language, learner_type: LearnerType, items: int, budget: Budget) -> None:
    """Charge the budget for one transition matrix, or raise NoTheory if none can be computed."""
    if closed_form(language, learner_type):
        tabled = language.offers(Tabled)
        budget.spend(10 * STEP + (tabled.table.size if tabled else 0), "too many lessons")
        return
    tabled = language.offering(Tabled)
    if learner_type.rule.online:
        budget.spend(10 * STEP + 30 * items * tabled.size, "the lessons are too long")
    elif _never_errs(tabled, learner_type, items):
        budget.spend(STEP + tabled.table.size * tabled.size / 10, "too many lessons")
    else:
        work, table = counts.cost(tabled, learner_type, items)
        budget.spend(STEP + work, counts.describe(items, tabled.sentence_count), table)


def transition(
    language: Tabled,
    learner_type: LearnerType,
    items: int,
    generation: int,
    holding: Array | None = None,
) -> Array:
    """Return P[i, j], the chance that a pupil of grammar i takes grammar j.

        P[i, j] = Σ P(counts | i) · choice(j | counts)

    This is Chazelle and Wang's equation (2), for any policy. With `holding`, an array of grammars,
    P[i, j] is the chance that the pupil holds one of those and then, choosing anew, teaches j.
    """
    masked = closed_form(language, learner_type)
    if masked and holding is None:
        grammars = np.arange(masked.size)
        distances = np.bitwise_count(grammars[:, None] ^ grammars)
        ways = special.comb(masked.bits, range(masked.bits + 1))
        return np.asarray((flips(masked, items) / ways)[distances])
    if learner_type.rule.online:
        matrix = expected_choice(language, learner_type, language.spoken_table, items)
    elif _never_errs(language, learner_type, items):
        matrix = np.eye(language.size)
    else:
        choice = np.asarray(counts.choices(language, learner_type, items, generation))
        if holding is not None:
            choice = choice * choice[:, holding].sum(axis=1, keepdims=True)
        return np.asarray(counts.chances(language.spoken_table, items) @ choice)
    if holding is None:
        return matrix
    return np.where(np.isin(np.arange(language.size), holding), matrix, 0)


def expected_choice(
    language: Tabled, learner_type: LearnerType, speech: Array, items: int
) -> Array:
    """Return the mean choice of a learner whose rule takes one item at a time.

    `speech` is the chance of each sentence, as (rows, sentences), and the result is (rows,
    grammars).
    """
    name = learner_type.name
    if learner_type.policy.sharpness != 1:
        raise none_because(f"the learners {name!r} put a policy on top of an online rule")
    belief = learner_type.rule.expected(language, learner_type.prior, speech, items)
    if belief is None:
        raise none_because(f"the rule of the learners {name!r} depends on order or chance")
    return belief


def closed_form(language: Language, learner_type: LearnerType) -> Masked | None:
    """Return the language as `Masked` if its transition matrix has a closed form, or else None.

    It has one if the learner is equally likely to choose every grammar that no item rules out.
    Raises NoTheory if such a language has neither a closed form nor a table.
    """
    if not (masked := language.offers(Masked)):
        return None
    treats_grammars_alike = learner_type.rule.worth and learner_type.policy.sharpness is not None
    if language.offers(Tabled):
        return masked if treats_grammars_alike and not np.ptp(learner_type.prior) else None
    if not treats_grammars_alike:
        raise none_because("a plug-in rule or policy needs a table of grammars, so at most 8 bits")
    return masked


def flips(language: Masked, items: int) -> Array:
    """Return the chance that a learner differs from its teacher in 0, 1, 2, … bits.

    The shape is (bits + 1,).
    """
    unknown = np.arange(language.hidden + 1)[:, None]
    guesses = special.comb(unknown, np.arange(language.bits + 1)) / 2.0**unknown
    return np.asarray(language.never_revealed(items) @ guesses)


def _never_errs(language: Tabled, learner_type: LearnerType, items: int) -> bool:
    """Say whether lessons are so long that the transition matrix is the identity, up to rounding.

    This uses Chazelle and Wang's bound (6) on the chance of an error.
    """
    exponent, prior = learner_type.policy.sharpness, learner_type.prior
    if not learner_type.rule.bayesian or exponent is None or exponent < 0.5:
        return False
    if "posterior" in language.overrides or prior.min() == 0:
        return False
    if language.spoken_table is not language.table:
        return False
    roots = np.sqrt(language.table)
    overlap = (roots @ roots.T - np.eye(language.size)).max() + 1e-15
    scale = language.size / math.sqrt(prior.min())
    return bool(overlap < 1 and items * math.log(overlap) < math.log(_NEGLIGIBLE / scale))
