"""Checks of what a mechanism returns and writes.

Each message is the end of a sentence, and the caller puts the mechanism's name before it.
"""

from collections.abc import Iterable

import numpy as np

from iterlearn.agents.beliefs import Distribution
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Discrete, Listed, Rated
from iterlearn.base.arrays import Array, fold
from iterlearn.base.errors import InputError, brief
from iterlearn.models.state import State


def changed_rows(before: Array, after: Array) -> Array:
    """Return the rows in which two arrays differ. A NaN that stays a NaN is no change."""
    differs = (before != after) & ((before == before) | (after == after))
    return np.flatnonzero(fold(np.logical_or, differs.reshape(len(differs), -1)))


def as_seat_indices(answer: object, seats: int) -> Array:
    """Read what `choose_leavers` returned: indices of seats, or a true or false for each seat."""
    try:
        chosen = np.atleast_1d(np.array(list(answer) if isinstance(answer, Iterable) else answer))
    except (TypeError, ValueError):
        chosen = np.array([None])
    if chosen.dtype == bool and chosen.shape == (seats,):
        return np.flatnonzero(chosen)
    whole = chosen.ndim == 1 and (chosen.dtype.kind in "iu" or not chosen.size)
    if not (whole and ((chosen >= 0) & (chosen < seats)).all()):
        raise InputError(
            f"returned {brief(answer)}. Return a list of indices of seats, from 0 to {seats - 1}."
        )
    return chosen.astype(int)


def check_traits(state: State, names: Iterable[str], language: Language) -> None:
    for name in names:
        if not np.isfinite(state.columns[name]).all():
            raise InputError(f"left a NaN or an infinity in the trait {name!r}.")
    if language.offers(Rated) and "rate" in state.columns:
        rate = state.columns["rate"]
        if not ((rate >= 0) & (rate <= 1)).all():
            raise InputError("left a NaN, or a value outside 0 to 1, in the trait 'rate'.")


def check_grammars(grammars: Array, language: Language) -> None:
    if discrete := language.offers(Discrete):
        if len(wrong := grammars[(grammars < 0) | (grammars >= discrete.size)]):
            raise InputError(
                f"wrote the grammar {wrong[0]}, which is out of range. Grammars are numbered from "
                f"0 to {discrete.size - 1}."
            )
    elif not (np.isfinite(grammars).all() and language.family.point(grammars).valid()):
        raise InputError(f"wrote a grammar that is NaN or out of range, among {brief(grammars)}.")


def check_priors(packed: Array, like: object, language: Language) -> None:
    """Check rows of packed priors, which stand for priors of the same class as `like`."""
    if isinstance(like, Distribution):
        with np.errstate(all="ignore"):
            priors = like.unpack(packed)
            sound = priors.valid() and bool((priors.variance > 0).all())
        if not sound:
            name = type(like).__name__
            raise InputError(f"wrote a prior that is no {name} distribution, in {brief(packed)}.")
    elif language.offers(Listed):
        lowest, total = fold(np.minimum, packed)[:, 0], fold(np.add, packed)[:, 0]
        wrong = ~((lowest >= 0) & (np.abs(total - 1) <= 1e-6))
        if wrong.any():
            raise InputError(
                f"wrote the prior {brief(packed[wrong][0].tolist())}, which is no distribution. "
                "Give each grammar a probability from 0 up, and make them sum to 1."
            )
    elif not np.isfinite(packed).all():
        raise InputError("wrote a prior with a NaN or an infinity.")
