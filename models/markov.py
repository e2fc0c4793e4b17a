"""Long-run properties of a transition matrix whose rows are the teacher's grammar."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csgraph

from iterlearn.base.arrays import Array, normalised, rectangular
from iterlearn.base.errors import InputError


def _checked(matrix: ArrayLike) -> Array:
    """Return a transition matrix as an array, or raise InputError if it is not one."""
    rows = rectangular(matrix, 2, "matrix")
    if rows.shape[0] != rows.shape[1] or rows.min() < 0 or np.abs(rows.sum(1) - 1).max() > 1e-8:
        raise InputError("must be square, with rows of probabilities that sum to 1.", "matrix")
    return rows


def _recurrent_classes(rows: Array) -> list[Array]:
    """Return the indices of each set of states that reach one another and are never left."""
    _, labels = csgraph.connected_components(rows > 0, connection="strong")
    classes = [np.flatnonzero(labels == label) for label in dict.fromkeys(labels.tolist())]
    return [members for members in classes if not np.delete(rows[members], members, axis=1).any()]


def stationary_laws(matrix: ArrayLike) -> Array:
    """Return the long-run shares of the grammars, as an array of shape (classes, grammars).

    Each row is a stationary distribution: shares that another generation leaves unchanged. There
    is a row for each recurrent class, which is a set of grammars that lead to one another and are
    never left. Every stationary distribution of the matrix is a mixture of these rows.

    Args:
        matrix: A transition matrix, as from `iterlearn.transition_matrix`.

    Example:
        >>> iterlearn.models.stationary_laws([[0.9, 0.1], [0.3, 0.7]]).round(2).tolist()
        [[0.75, 0.25]]
    """
    rows = _checked(matrix)
    classes = _recurrent_classes(rows)
    stationary = np.zeros((len(classes), len(rows)))
    for distribution, members in zip(stationary, classes, strict=True):
        distribution[members] = _state_reduction(rows[np.ix_(members, members)])
    return stationary


def _state_reduction(rows: Array) -> Array:
    """Return the stationary distribution of an irreducible matrix, which is overwritten.

    This is Grassmann, Taksar and Heyman's method. It never subtracts, so tiny probabilities stay
    accurate.
    """
    for last in range(len(rows) - 1, 0, -1):
        rows[:last, last] /= rows[last, :last].sum()
        rows[:last, :last] += np.outer(rows[:last, last], rows[last, :last])
    distribution = np.ones(len(rows))
    for state in range(1, len(rows)):
        distribution[state] = distribution[:state] @ rows[:state, state]
    return normalised(distribution)


def second_eigenvalue(matrix: ArrayLike) -> float:
    """Return the second largest modulus among the eigenvalues of a transition `matrix`.

    The nearer it is to 1, the more slowly a chain of learners forgets its first grammar. It is 1 if
    the chain cycles for ever, or if `stationary_laws` has more than one row.
    """
    moduli = np.sort(np.abs(np.linalg.eigvals(_checked(matrix))))
    return min(float(moduli[-2]), 1.0) if len(moduli) > 1 else 0.0


def mixing_time(matrix: ArrayLike, distance: float = 0.25) -> float:
    """Return the number of generations until the chain is near its stationary distribution.

    Near means within `distance` in total variation, whichever grammar the chain starts from. The
    time is infinite if the chain never gets there. `matrix` is from `iterlearn.transition_matrix`.
    """
    rows, stationary = _checked(matrix), stationary_laws(matrix)
    if not 0 < distance < 1:
        raise InputError("must be between 0 and 1.", "distance")
    if len(stationary) > 1:
        return math.inf

    def too_far(power: Array) -> bool:
        """Say whether any row of a power of the matrix is still too far from stationary."""
        return bool(np.abs(power - stationary[0]).sum(axis=1).max() / 2 > distance)

    reached, squares, time = np.eye(len(rows)), [rows], 0
    if not too_far(reached):
        return 0
    while too_far(squares[-1]):
        squares.append(normalised(squares[-1] @ squares[-1]))
        if len(squares) > 1020 or np.array_equal(squares[-1], squares[-2]):
            return math.inf
    # Find the last generation that is still too far, one binary digit at a time.
    for exponent in reversed(range(len(squares) - 1)):
        if too_far(further := reached @ squares[exponent]):
            reached, time = further, time + 2**exponent
    return time + 1
