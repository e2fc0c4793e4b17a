"""Influence is exact: it matches rational arithmetic, and the chance that a variant takes over."""

from fractions import Fraction

import networkx as nx
import numpy as np
import pytest
from helpers import DATA, ERRORS, finite, scenario
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

import iterlearn
from iterlearn.networks.network import Network
from iterlearn.results.influence import influence_in
from iterlearn.theory.numerics import random_walks

STAR = {"kind": "star", "size": 5}
ARROWS = [["a", "b", 3], ["b", "a", 1], ["b", "c", 1], ["c", "a", 2], ["a", "d", 1], ["d", "c", 1]]


def by_fractions(chances):
    """The time spent in each node by a walk that restarts at random once in 10^60 steps."""
    size, keep = len(chances), 1 - Fraction(1, 10**60)
    rows = [[Fraction(x) for x in row] for row in chances.tolist()]
    rows = [[x / sum(row) for x in row] for row in rows]
    system = [
        [(i == j) - keep * rows[j][i] for j in range(size)] + [(1 - keep) / size]
        for i in range(size)
    ]
    for i, pivot in enumerate(system):
        pivot[:] = [x / pivot[i] for x in pivot]
        for row in system[:i] + system[i + 1 :]:
            row[:] = [x - row[i] * y for x, y in zip(row, pivot, strict=True)]
    return [float(row[-1]) for row in system]


def random_chances(rng, size, density, weights, directed):
    arcs = (rng.random((size, size)) < density) * rng.choice(weights, (size, size))
    return Network(size, sparse.csr_array(arcs if directed else arcs + arcs.T)).chances


@settings(max_examples=80)
@given(st.integers(0, 2**32), st.integers(1, 7), st.floats(0.1, 0.6), st.booleans())
def test_any_small_network_matches_exact_arithmetic(seed, size, density, directed):
    chances = random_chances(np.random.default_rng(seed), size, density, [1, 3, 1e-7], directed)
    wanted = by_fractions(chances.toarray())
    np.testing.assert_allclose(random_walks.long_run_shares(chances), wanted, 1e-9, 1e-15)


@pytest.mark.parametrize("quick", [0, np.inf], ids=["iteration", "factorisation"])
def test_dense_pieces_go_to_a_linear_solver(quick, monkeypatch):
    monkeypatch.setattr(random_walks, "_QUICK_FACTOR_WORK", quick)
    monkeypatch.setattr(random_walks, "_MOST_FACTOR_WORK", quick)
    rng = np.random.default_rng(1)
    pieces = [random_chances(rng, size, 0.5, [1.0, 5.0], True) for size in (60, 40, 50)]
    chances = sparse.block_diag([*pieces, [[1]]]).toarray()
    chances[:60, [70, 120, 150]] = 0.01  # the first piece learns from the others
    chances /= chances.sum(axis=1, keepdims=True)
    wanted = np.linalg.matrix_power(chances, 2**12).mean(axis=0)
    shares = random_walks.long_run_shares(sparse.csr_array(chances))
    np.testing.assert_allclose(shares, wanted, atol=1e-10)


def test_an_answer_that_cannot_be_trusted_is_refused():
    rng = np.random.default_rng(1)
    arcs = np.kron(np.eye(2), rng.random((30, 30)))
    arcs[0, 40], arcs[50, 1] = 1e-15, 3e-15
    with pytest.raises(iterlearn.NoTheory, match="weakly tied"):
        random_walks.long_run_shares(Network(60, sparse.csr_array(arcs)).chances)


def test_a_long_cycle_that_mixes_slowly():
    size, rng = 20_000, np.random.default_rng(0)
    seats, leaving = np.arange(size), rng.uniform(0.1, 1, size)
    places = np.tile(seats, 2), np.append(seats, np.roll(seats, 1))
    chances = sparse.csr_array((np.append(1 - leaving, leaving), places))
    wanted = 1 / leaving / (1 / leaving).sum()
    np.testing.assert_allclose(random_walks.long_run_shares(chances), wanted, rtol=1e-10)


def test_prestige_on_an_undirected_network():
    graph = nx.barabasi_albert_graph(300, 2, seed=1)
    weights = np.array([graph.degree(x) * sum(d for _, d in graph.degree(graph[x])) for x in graph])
    given = scenario({"teaching.prefer": "prestige"}, network=graph)
    np.testing.assert_allclose(iterlearn.influence(given), weights / weights.sum())


@pytest.mark.parametrize(
    "teaching",
    [
        {"parent": 0.4},
        {"turnover": 0.5, "prefer": {"kind": "prestige", "exponent": 2}},
        {"depth": 3, "parent": 0.2},
    ],
)
def test_influence_is_the_chance_that_a_neutral_variant_takes_over(teaching):
    count = 8000
    given = scenario(
        generations=200,
        replicates=count,
        engine="array",
        language=finite([[1, 0], [0, 1]]),
        network={"kind": "graph", "edges": ARROWS},
        teaching={"items": 1, **teaching},
        record={"learners": False},
    )
    influence = iterlearn.influence(given)
    for seat in "ad":
        last = iterlearn.run(given.set({"start.seats.b": [seat]})).summary.query(
            "measure == 'share:b' and generation == 200"
        )
        chance = influence[seat]
        assert abs(last["mean"].item() - chance) < ERRORS * np.sqrt(chance * (1 - chance) / count)


@pytest.mark.parametrize("keys", [{"teaching.parent": 1}, {"teaching.turnover": 0}])
def test_seats_that_never_hear_each_other_are_equal(keys):
    assert iterlearn.influence(scenario(keys, network=STAR)).tolist() == [0.2] * 5


@pytest.mark.parametrize(
    ("keys", "blamed"),
    [
        ({"teaching.prefer": {"kind": "conformist", "exponent": 2}}, "teaching.prefer"),
        ({"conversation": {"rounds": 1}, "teaching.teachers": "many"}, "conversation"),
        ({"changes": [{"at": 2, "set": {"teaching.parent": 1}}]}, "changes"),
        ({"network": {"kind": "scale_free", "size": 9}, "resample_network": True}, "resample"),
    ],
)
def test_a_refusal_names_its_cause_and_the_result_keeps_it(keys, blamed):
    given = scenario(network=STAR).set(keys)
    with pytest.raises(iterlearn.NoTheory, match=blamed):
        iterlearn.influence(given)
    with pytest.raises(iterlearn.NoTheory, match=blamed):
        influence_in(iterlearn.run(given))


def test_one_era_can_be_asked_for():
    given = scenario(network=STAR, changes=[{"at": 2, "set": {"teaching.parent": 1}}])
    assert iterlearn.influence(given, generation=1)["0"] == pytest.approx(0.5)
    assert iterlearn.influence(given, generation=2)["0"] == pytest.approx(0.2)
    with pytest.raises(iterlearn.InputError, match="from 0 to 3"):
        iterlearn.influence(given, generation=4)


def test_each_recorded_point_stores_its_own_influence(tmp_path):
    given = scenario(network=STAR, sweep={"teaching.parent": [0, 1]}, record={"learners": True})
    result = iterlearn.run(given, tmp_path, plots=False)
    assert influence_in(result.at({"teaching.parent": 0}))[0] == pytest.approx(0.5)
    assert influence_in(result.at({"teaching.parent": 1}))[0] == pytest.approx(0.2)


def test_an_older_result_says_why_it_has_none():
    with pytest.raises(iterlearn.NoTheory, match="Run it again"):
        influence_in(iterlearn.load(DATA / "release-1.1"))
