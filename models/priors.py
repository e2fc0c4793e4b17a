"""Priors packed as one array with a row for each learner, so that each can have its own."""

from typing import TYPE_CHECKING

import numpy as np

from iterlearn.agents.beliefs import Belief, Distribution
from iterlearn.base.arrays import Array, read_only

if TYPE_CHECKING:
    from iterlearn.models.spec import Spec


def can_pack_priors(spec: "Spec") -> bool:
    """Say whether a prior of this language can be written as an array of floats."""
    prior = spec.eras[0].conditions.types[0].prior
    return hasattr(prior, "__array__") and np.asarray(prior).dtype == float


def can_unpack_priors(spec: "Spec") -> bool:
    """Say whether such an array is all of the prior, so that a new array makes a new prior."""
    prior = spec.eras[0].conditions.types[0].prior
    return isinstance(prior, np.ndarray | Distribution) and can_pack_priors(spec)


def priors_of_types(spec: "Spec", types: Array, born: Array) -> Array:
    """Return the packed prior that each learner's type had in the generation of its birth."""
    by_era = np.array([[np.asarray(x.prior) for x in now.types] for _, now in spec.eras])
    if len(by_era) == 1:
        return np.asarray(by_era[0].take(types, axis=0))
    era = np.searchsorted([era.start for era in spec.eras], born, "right") - 1
    return np.asarray(by_era[era, types])


def unpack_prior(packed: Array, like: object) -> Belief:
    """Turn one learner's row back into a read-only prior, of the same class as `like`."""
    row = read_only(packed.copy())
    return like.unpack(row) if isinstance(like, Distribution) else row
