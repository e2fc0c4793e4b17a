"""Long-run properties of a transition matrix whose rows are the teacher's grammar."""

import math

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csgraph

from iterlearn.base.arrays import Array, normalised, rectangular
from iterlearn.base.errors import InputError


def _checked(matrix: ArrayLike) -> Array:
    rows = rectangular(matrix, 2, "matrix")
    if rows.shape[0] != rows.shape[1] or rows.min() < 0 or np.abs(rows.sum(1) - 1).max() > 1e-8:
        raise InputError("must be square, with rows of probabilities that sum to 1.", "matrix")
    return rows


def _recurrent_classes(rows: Array) -> list[Array]:
    _, labels = csgraph.connected_components(rows > 0, connection="strong")
    classes = [np.flatnonzero(labels == label) for label in dict.fromkeys(labels.tolist())]
    return [c for c in classes if not np.delete(rows[c], c, axis=1).any()]


def stationary_laws(matrix: ArrayLike) -> Array:
    """One row for each recurrent class. Every stationary law is a mixture of them.

    Args:
        matrix: A transition matrix, as from `iterlearn.transition_matrix`.

    Example:
        >>> stationary_laws([[0.9, 0.1], [0.3, 0.7]]).round(2).tolist()
        [[0.75, 0.25]]
    """
    rows = _checked(matrix)
    classes = _recurrent_classes(rows)
    laws = np.zeros((len(classes), len(rows)))
    for law, members in zip(laws, classes, strict=True):
        law[members] = _state_reduction(rows[np.ix_(members, members)])
    return laws


def _state_reduction(rows: Array) -> Array:
    """Grassmann, Taksar and Heyman's method. It never subtracts, so tiny leaks stay accurate."""
    for last in range(len(rows) - 1, 0, -1):
        rows[:last, last] /= rows[last, :last].sum()
        rows[:last, :last] += np.outer(rows[:last, last], rows[last, :last])
    law = np.ones(len(rows))
    for state in range(1, len(rows)):
        law[state] = law[:state] @ rows[:state, state]
    return normalised(law)


def second_eigenvalue(matrix: ArrayLike) -> float:
    """The second largest modulus of the `matrix`'s eigenvalues: 1 if it is periodic or splits."""
    moduli = np.sort(np.abs(np.linalg.eigvals(_checked(matrix))))
    return min(float(moduli[-2]), 1.0) if len(moduli) > 1 else 0.0


def mixing_time(matrix: ArrayLike, distance: float = 0.25) -> float:
    """The generations until every start is within `distance` of the stationary law.

    The distance is total variation. The time is infinite if the `matrix` never gets there.
    """
    rows, laws = _checked(matrix), stationary_laws(matrix)
    if not 0 < distance < 1:
        raise InputError("must be between 0 and 1.", "distance")
    if len(laws) > 1:
        return math.inf

    def far(power: Array) -> bool:
        return bool(np.abs(power - laws[0]).sum(axis=1).max() / 2 > distance)

    reached, squares, time = np.eye(len(rows)), [rows], 0
    if not far(reached):
        return 0
    while far(squares[-1]):
        squares.append(normalised(squares[-1] @ squares[-1]))
        if len(squares) > 1020 or np.array_equal(squares[-1], squares[-2]):
            return math.inf
    for exponent in reversed(range(len(squares) - 1)):
        if far(further := reached @ squares[exponent]):
            reached, time = further, time + 2**exponent
    return time + 1
