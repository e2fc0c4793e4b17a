"""Loops that show what one core can do. Each returns seconds a lesson.

They keep no posterior, check nothing and know one model each, so they are ceilings and not designs.
"""

from time import perf_counter

import numba
import numpy as np

from iterlearn.base.random_kernels import alias_tables, random_bits

U = np.uint64
GENERATIONS = 100


@numba.njit(inline="always")
def teacher_of(seat, starts, neighbours, bits):
    """Pick a neighbour with the low 32 of these bits."""
    degree = U(starts[seat + 1] - starts[seat])
    return U(neighbours[U(starts[seat]) + (((bits & U(0xFFFFFFFF)) * degree) >> U(32))])


@numba.njit(fastmath=True)
def samplers(starts, neighbours, keep, pairs, likelihood, items, generations):
    """Eight grammars and 16 sentences. Each 32 random bits draw a pair of items."""
    held, counter = np.zeros((2, len(starts) - 1), np.uint8), U(0)
    totals, weights = np.zeros((generations, 8), np.int64), np.empty(8)
    for t in range(generations):
        elders, pupils = held[t % 2], held[1 - t % 2]
        for seat in range(len(pupils)):
            counter += U(1)
            own_bits = random_bits(counter)
            taught = elders[teacher_of(seat, starts, neighbours, own_bits)]
            for g in range(8):
                weights[g] = 1
            for _ in range(items // 4):
                counter += U(1)
                bits = random_bits(counter)
                low, high = bits & U(255), (bits >> U(32)) & U(255)
                first = pairs[taught, low, U((bits >> U(8)) & U(0xFFFFFF) >= keep[taught, low])]
                second = pairs[taught, high, U(bits >> U(40) >= keep[taught, high])]
                for g in range(8):
                    weights[g] *= likelihood[first, g] * likelihood[second, g]
            for g in range(1, 8):
                weights[g] += weights[g - 1]
            target, chosen = np.int64(own_bits >> U(32)) * 2.0**-32 * weights[7], 0
            for g in range(7):
                chosen += weights[g] <= target
            pupils[seat] = chosen
            totals[t, U(chosen)] += 1
    return totals


@numba.njit
def three_grammars(starts, neighbours, thresholds, generations):
    """A pupil's grammar is one draw, from the row of the transition matrix for its teacher's."""
    held, counter = np.zeros((2, len(starts) - 1), np.uint8), U(0)
    totals = np.zeros((generations, 3), np.int64)
    for t in range(generations):
        elders, pupils = held[t % 2], held[1 - t % 2]
        for seat in range(len(pupils)):
            counter += U(1)
            bits = random_bits(counter)
            taught, draw = elders[teacher_of(seat, starts, neighbours, bits)], bits >> U(32)
            chosen = U(thresholds[taught, 0] <= draw) + U(thresholds[taught, 1] <= draw)
            pupils[seat] = chosen
            totals[t, chosen] += 1
    return totals


def timed(loop, arcs, *tables):
    loop(arcs.indptr, arcs.indices, *tables, 1)  # compiles it
    started = perf_counter()
    lessons = loop(arcs.indptr, arcs.indices, *tables, GENERATIONS).sum()
    return (perf_counter() - started) / lessons


def tuned_loop(table, items, arcs):
    of_pairs = np.einsum("gs,gt->gst", table, table).reshape(len(table), -1)
    keep, pairs = alias_tables(of_pairs)
    tables = np.rint(keep * 2**24).astype(np.uint32), pairs.astype(np.uint8), of_pairs.T.copy()
    return timed(samplers, arcs, *tables, items)


def transition_loop(matrix, arcs):
    return timed(three_grammars, arcs, (matrix.cumsum(axis=1) * 2**32).astype(np.uint64))
