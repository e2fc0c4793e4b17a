"""The pull of the prior in Bayesian regression with random inputs.

The pull is a(m), where E(I + XᵀX/r)⁻¹ = a(m)·I for an m × d standard normal design X.

Reduced to bidiagonal form, X has independent χ entries, and a corner of the inverse is the
continued fraction 1/V₁ with Vⱼ = 1 + Cⱼ/(r·Vⱼ₊₁). The Cⱼ are χ² with m, d − 1, m − 1, d − 2, …
degrees of freedom, until those run out. Each level is integrated out in turn.
"""

import functools
import itertools

import numpy as np
from numpy.polynomial import chebyshev

from iterlearn.base.arrays import Array, softmax


@functools.lru_cache(maxsize=2**16)
def prior_pull(items: int, dimensions: int, r: float) -> float:
    """Return a(m) for m `items`, where E(I + XᵀX/r)⁻¹ = a(m)·I and X is (items, dimensions).

    It is the fraction of the way from its teacher to its prior that a learner moves on average.
    """
    pairs = ((items - j, dimensions - 1 - j) for j in itertools.count())
    levels = list(itertools.takewhile(bool, itertools.chain.from_iterable(pairs)))
    top = np.log1p((3 * max(items, dimensions) + 150) / r)  # No ln V goes beyond this.
    nodes = chebyshev.chebpts1(int(24 + 5 * top))
    to_series = np.linalg.inv(chebyshev.chebvander(nodes, len(nodes) - 1))
    # This is ln E[1/V₁ | ln Vⱼ] as a Chebyshev series on [0, top]. Logs keep a tiny a(m) accurate.
    series = np.array([-top / 2, -top / 2])
    for depth, freedom in enumerate(levels, start=1):
        below = np.zeros(1) if depth == len(levels) else (nodes + 1) * top / 2
        logs, weights = _log_chi_square(freedom, top)
        level = np.minimum(np.logaddexp(0, logs - np.log(r) - below[:, None]), top)
        mean = np.exp(chebyshev.chebval(2 * level / top - 1, series)) @ weights
        if depth < len(levels):
            series = to_series @ np.log(mean)
    return float(mean[0])


def _log_chi_square(freedom: int, reach: float) -> tuple[Array, Array]:
    """Return nodes and weights for averaging a function of ln χ² by the trapezoid rule.

    `freedom` is the degrees of freedom. With few of them the left tail matters, and is extended in
    proportion to `reach`. The rule converges geometrically.
    """
    width = np.sqrt(2 / freedom)
    left = 9 * width + (60 + 2 * reach * (freedom < 8)) / freedom
    offsets = np.arange(-left, min(9 * width, 5), min(0.3, width / 2))
    return np.log(freedom) + offsets, softmax(freedom / 2 * (offsets - np.expm1(offsets)))
