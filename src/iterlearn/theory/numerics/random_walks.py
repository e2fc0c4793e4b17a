"""Where a random walk on a large, sparse network spends its time in the long run.

Every matrix here is square and sparse. Its entry [i, j] is the chance of a step from node i to
node j. Steps from a node to itself are left out, since the rest of the row implies them.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse import csgraph, linalg

from iterlearn.base.arrays import Array
from iterlearn.base.errors import TooLarge

_TOLERANCE = 1e-6  # the most by which all the shares together may be off
_MOST_NEW_STEPS = 64  # a node is not eliminated if that would add more entries to the matrix
_MOST_ROUNDS = 100  # of elimination
_FEW_RESTARTS, _MOST_RESTARTS = 12, 100  # of the iterative solver, with 30 steps each
_QUICK_FACTOR_WORK = 1e9  # arithmetic operations of a banded LU factorisation
_MOST_FACTOR_WORK = 1e11


def long_run_shares(chances: sparse.csr_array) -> Array:
    """Return the share of its time that a walk from a random node spends in each node.

    The rows of `chances` sum to 1. The walk may be periodic, and the network may be in pieces.
    Sooner or later the walk enters a closed class, a set of nodes that it cannot leave. Each such
    class gets the chance of being entered, spread out by its own stationary distribution.
    """
    steps = _without_loops(chances)
    count, classes = csgraph.connected_components(steps, connection="strong")
    start, end = steps.nonzero()
    is_open = np.zeros(count, dtype=bool)
    is_open[classes[start[classes[start] != classes[end]]]] = True
    passing, closed = np.flatnonzero(is_open[classes]), np.flatnonzero(~is_open[classes])

    classes = np.unique(classes[closed], return_inverse=True)[1]
    arrivals = np.ones(len(closed))
    if len(passing) and classes.any():  # with one closed class, every walk ends there
        exits = steps[passing][:, closed]
        arrivals += len(passing) * _first_arrivals(steps[passing][:, passing], exits)
    chance_of_class = np.bincount(classes, arrivals) / arrivals.sum()
    shares = np.zeros(steps.shape[0])
    shares[closed] = chance_of_class[classes] * _stationary(steps[closed][:, closed], classes)
    return shares


def _first_arrivals(inside: sparse.csr_array, exits: sparse.csr_array) -> Array:
    """Return where a walk from a random node first arrives when it leaves the nodes `inside`.

    `exits` has the chance of a step from each of those nodes to each outside one. If the walk
    starts afresh whenever it leaves, its stationary distribution says how often it takes each exit.
    """
    size = inside.shape[0]
    restart = sparse.csr_array(np.full((1, size), 1 / size))
    leave = sparse.csr_array(exits.sum(axis=1)[:, None])
    renewed = sparse.block_array([[inside, leave], [restart, None]], format="csr")
    arrivals = _stationary(renewed, np.zeros(size + 1, dtype=int))[:size] @ exits
    return np.asarray(arrivals / arrivals.sum())


def _stationary(steps: sparse.csr_array, classes: Array) -> Array:
    """Return the stationary distribution within each class. `classes` numbers each node's."""
    weights = _by_detailed_balance(steps, classes)
    if weights is None:
        weights = _by_elimination(steps, classes)
    if not np.isfinite(weights).all():
        raise _out_of_reach()
    return np.asarray(weights / np.bincount(classes, weights)[classes])


def _by_detailed_balance(steps: sparse.csr_array, classes: Array) -> Array | None:
    """Solve a reversible walk, such as one on an undirected network, or else return None.

    In such a walk π[i]·P[i, j] = π[j]·P[j, i]. So π follows from the ratios of chances along a
    spanning tree, and every other step then confirms it.
    """
    forth, back = steps.sorted_indices(), steps.T.tocsr().sorted_indices()
    if not (np.array_equal(forth.indptr, back.indptr) and (forth.indices == back.indices).all()):
        return None
    start, end = forth.tocoo().coords
    log_ratios = np.log(forth.data) - np.log(back.data)
    roots = np.unique(classes, return_index=True)[1]
    parent = csgraph.dijkstra(
        forth, indices=roots, unweighted=True, min_only=True, return_predecessors=True
    )[1]
    parent[roots] = roots
    logs, in_tree = np.zeros(len(classes)), parent[end] == start
    logs[end[in_tree]] = log_ratios[in_tree]
    while (parent != parent[parent]).any():  # each pass doubles the length of path that is summed
        logs, parent = logs + logs[parent], parent[parent]
    if not np.allclose(logs[end] - logs[start], log_ratios, rtol=0, atol=1e-10):
        return None
    return np.asarray(np.exp(logs - _largest_in_class(logs, classes)))


def _by_elimination(steps: sparse.csr_array, classes: Array) -> Array:
    """Return weights that are proportional, within each class, to the stationary distribution.

    Nodes with few neighbours are taken out, and the steps through them are joined up (Grassmann,
    Taksar and Heyman 1985). That subtracts nothing, so it stays accurate for very uneven weights.
    It removes the long paths that iteration is slow on, and a linear solver does what is left.
    """
    rounds: list[tuple[Array, Array, sparse.csr_array, Array]] = []
    while len(rounds) < _MOST_ROUNDS and len(gone := _cheap_to_eliminate(steps)):
        kept = np.delete(np.arange(steps.shape[0]), gone)
        from_kept, onward = steps[kept], steps[gone][:, kept]
        visits = from_kept[:, gone] / onward.sum(axis=1)
        rounds.append((kept, gone, visits, classes))
        steps, classes = _without_loops(from_kept[:, kept] + visits @ onward), classes[kept]
    weights = _by_linear_system(steps, classes)
    for kept, gone, visits, classes in reversed(rounds):
        fuller = np.empty(len(classes))
        fuller[kept], fuller[gone] = weights, weights @ visits
        weights = fuller / _largest_in_class(fuller, classes)
    return weights


def _cheap_to_eliminate(steps: sparse.csr_array) -> Array:
    """Return some nodes with few neighbours, no two of which are neighbours of each other."""
    size, (start, end) = steps.shape[0], steps.tocoo().coords
    outward, inward = np.diff(steps.indptr), np.bincount(end, minlength=size)
    new_steps = outward * inward
    chosen = (outward > 0) & (new_steps <= _MOST_NEW_STEPS)
    cost = new_steps + np.random.default_rng(0).random(size)  # the fraction breaks ties
    chosen[np.where(cost[start] > cost[end], start, end)[chosen[start] & chosen[end]]] = False
    return np.flatnonzero(chosen)


def _by_linear_system(steps: sparse.csr_array, classes: Array) -> Array:
    """Solve for the time spent in each node between two visits to one node of its class."""
    leaving = steps.sum(axis=1)
    most_entered_first = np.argsort(-steps.sum(axis=0), kind="stable")
    anchors = most_entered_first[np.unique(classes[most_entered_first], return_index=True)[1]]
    others, weights = np.delete(np.arange(len(classes)), anchors), np.ones(len(classes))
    if not len(others):
        return weights
    if not leaving[np.isin(classes, classes[others])].all():
        raise _out_of_reach()  # a chance was too small for floating point
    stay = 1 / np.where(leaving > 0, leaving, 1)  # a node that is a class by itself is never left
    jumps = sparse.csr_array(steps * stay[:, None])
    system = (sparse.eye_array(len(others)) - jumps[others][:, others]).T.tocsr()
    inflow = jumps[anchors][:, others].sum(axis=0)
    weights[others] = _solve(system, inflow, stay[others], classes[others])
    return np.asarray(weights * stay)


def _solve(system: sparse.csr_array, inflow: Array, stay: Array, classes: Array) -> Array:
    """Solve `system @ visits = inflow`, or refuse if the answer cannot be shown to be accurate.

    `stay` is the length of a visit to each node. The inverse of `system` has no negative entry, so
    any vector that `system` maps to more than the residual is a bound on the error.
    """
    for solve in _solvers(system):
        visits = solve(inflow, 1e-11)
        residual = np.abs(inflow - system @ visits) + np.finfo(float).eps * np.abs(visits)
        bound = solve(residual + residual.mean(), 1e-4)
        error, total = np.bincount(classes, bound * stay), np.bincount(classes, visits * stay)
        if (system @ bound >= residual).all() and (error <= _TOLERANCE * total).all():
            return np.maximum(visits, 0)
    raise _out_of_reach()


def _solvers(system: sparse.csr_array) -> Iterator[Callable[[Array, float], Array]]:
    """Yield functions that solve `system` for a right-hand side, to a relative tolerance.

    Iteration suits well-mixed networks, and factorisation suits small or flat ones.
    """
    work = _banded_work(system)
    can_factorise = work <= _MOST_FACTOR_WORK
    if work > _QUICK_FACTOR_WORK:
        yield partial(_iterate, system, _FEW_RESTARTS if can_factorise else _MOST_RESTARTS)
    if can_factorise:
        with suppress(RuntimeError):  # rounding has made it singular
            factors = linalg.splu(system.tocsc())
            yield lambda target, tolerance: factors.solve(target)


def _iterate(system: sparse.csr_array, restarts: int, target: Array, tolerance: float) -> Array:
    """Solve by GCROT, which unlike BiCGSTAB converges on many weakly tied communities."""
    return np.asarray(linalg.gcrotmk(system, target, rtol=tolerance, maxiter=restarts, m=30)[0])


def _banded_work(system: sparse.csr_array) -> float:
    """Estimate the work of factorising a matrix, from its band once neighbours are put together."""
    ties = sparse.csr_array(abs(system) + abs(system.T))
    position = np.argsort(csgraph.reverse_cuthill_mckee(ties, True))
    widths = position - np.minimum.reduceat(position[ties.indices], ties.indptr[:-1])
    return float(np.square(widths, dtype=float).sum())


def _without_loops(matrix: sparse.csr_array) -> sparse.csr_array:
    """Return a copy that stores neither the diagonal nor any zero."""
    entries = matrix.tocoo()
    keep = (entries.row != entries.col) & (entries.data > 0)
    coordinates = entries.row[keep], entries.col[keep]
    return sparse.csr_array((entries.data[keep], coordinates), matrix.shape)


def _largest_in_class(values: Array, classes: Array) -> Array:
    """Return, for each node, the largest of the `values` in its class."""
    largest = np.full(classes.max() + 1, -np.inf)
    np.maximum.at(largest, classes, values)
    return np.asarray(largest[classes])


def _out_of_reach() -> TooLarge:
    return TooLarge(
        "parts of this network are so weakly tied that influence cannot be worked out to six "
        "decimal places. Remove the weakest ties, or make the network undirected."
    )
