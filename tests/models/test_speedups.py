"""Shortcuts change no law, and a replicate that was saved halfway ends with the same bytes."""

import gc

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import (
    ERRORS,
    assert_alike,
    assert_mean,
    crowd,
    finite,
    lai,
    predicted,
    scenario,
    simulated,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import iterlearn
from iterlearn.agents import Adults
from iterlearn.models.engines.base import simulate
from iterlearn.models.engines.lookup import LookupEngine
from iterlearn.models.simulation import Simulation
from iterlearn.networks import generators, topologies
from iterlearn.running.checkpoint import Checkpoint
from iterlearn.scenario.build import build

SEEDS = st.integers(0, 2**32 - 1)
CHANCES = st.sampled_from([0, 1e-300, 0.02, 0.5, 1])


def same(network, graph):
    return np.array_equal(network.arcs.toarray(), nx.to_numpy_array(graph, range(network.size)))


@settings(max_examples=60)
@given(SEEDS, st.integers(3, 70), st.integers(1, 35), CHANCES)
def test_a_seed_gives_the_network_that_networkx_gives(seed, size, half, chance):
    neighbours, usable = 2 * min(half, (size - 1) // 2), chance * (chance > 1e-15)
    assert same(
        topologies.small_world(seed, size, neighbours, chance),
        nx.watts_strogatz_graph(size, neighbours, chance, seed),
    )
    assert same(
        topologies.random(seed, size, probability=chance),
        nx.fast_gnp_random_graph(size, usable, seed),
    )
    first, second = generators.crossing_ties(size, half, chance, seed)
    crossing = nx.bipartite.random_graph(size, half, usable, seed)
    assert sorted(zip(first, second + size, strict=True)) == sorted(crossing.edges)


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (2, 2), (3, 4)])
@pytest.mark.parametrize("periodic", [False, True])
def test_grids(shape, periodic):
    lattice = nx.convert_node_labels_to_integers(nx.grid_2d_graph(*shape, periodic))
    assert same(topologies.grid(shape[0] * shape[1], shape[1], periodic), lattice)


@pytest.mark.slow
def test_rewiring_at_once_has_the_law_of_rewiring_in_turn(monkeypatch):
    def statistics(seed):
        arcs = topologies.small_world(seed, 12, 4, 0.6).arcs.toarray()
        assert (arcs.sum(), arcs.trace()) == (48, 0)
        return [arcs[0, 1], arcs[11, 1], arcs[0, 5], np.trace(arcs @ arcs @ arcs), arcs[0].sum()]

    in_turn = np.array([statistics(seed) for seed in range(1500)])
    monkeypatch.setattr(generators, "AS_NETWORKX", 0)
    assert_alike(np.array([statistics(seed) for seed in range(1500)]), in_turn)


GRAPH = {"kind": "graph", "edges": [[0, 1, 3], [2, 1, 1], [1, 2], [0, 2], [2, 0]]}
FEW = {
    "chain": {},
    "hopped": {"network": "hopped"},
    "society": {
        "network": GRAPH,
        "teaching": {"items": 2, "parent": 0.3, "depth": 2, "turnover": 0.6},
        "learners": [{"policy": "map", "items": 4}, {"prior": [0, 0.5, 0.5]}],
        "language": finite([[1, 0, 0], [0, 0.5, 0.5], [0.2, 0, 0.8]]),
        "start": {"grammar": "a", "seats": {"b": [2]}},
        "record": {"measures": "diversity"},
    },
}


@pytest.mark.parametrize("name", FEW)
def test_look_ups_have_the_law_of_the_array_engine(name):
    given = scenario(**FEW[name], generations=4)
    block, arrays = simulate(build(given).spec, range(800), LookupEngine()), simulated(given)
    assert block.names == list(arrays)
    for column, measure in enumerate(block.names):
        assert_alike(block.values[..., column], arrays[measure], measure)


def test_looked_up_lessons_have_the_law_of_drawn_ones():
    """They are drawn after the grammars, so their joint law with both grammars is at stake."""

    def links(generations, replicates):
        record = {"replicates": replicates, "learners": True}
        given = scenario(generations=generations, replicates=replicates, record=record)
        even = {"start": {"shares": dict.fromkeys("abc", 1 / 3)}, "engine": "array"}
        learners = iterlearn.run(given.set(even)).learners.sort_values(["replicate", "generation"])
        held = learners["grammar"].map(dict(zip("abc", range(3), strict=True))).to_numpy(int)
        beliefs = np.stack(learners["posterior"])
        pupils = np.flatnonzero(learners["generation"] % 5 == 1)  # far apart, so nearly independent
        taught, chosen = held[pupils - 1], held[pupils]
        return taught != chosen, np.c_[beliefs[pupils, taught], beliefs[pupils, chosen]]

    (switched, looked_up), (also_switched, drawn) = links(5000, 1), links(5, 1000)
    assert_alike(looked_up[switched], drawn[also_switched], "of those who changed grammar")
    assert_alike(looked_up[~switched], drawn[~also_switched], "of those who kept it")


def test_a_long_run_is_looked_up_and_recording_changes_nothing(monkeypatch):
    @iterlearn.policy
    def counted(posterior):
        calls.append(1)
        return posterior

    calls, given = [], scenario(**FEW["society"], generations=600, engine="array")
    given = given.set({"learners.1.policy": "counted"})
    monkeypatch.setattr("iterlearn.models.engines.arrays.ArrayEngine.run", None)
    recorded, plain = iterlearn.run(given), iterlearn.run(given.set({"record.learners": False}))
    pd.testing.assert_frame_equal(recorded.replicates, plain.replicates)
    for_two_runs = len(calls)
    iterlearn.run(given.set({"generations": 6000, "record.learners": False}))
    assert len(calls) == 1.5 * for_two_runs  # however many learners there are
    holders = recorded.learners.set_index(["generation", "seat"])["grammar"]
    shares = (holders == "b").groupby("generation").mean()
    assert shares.tolist() == pytest.approx(plain.replicates["share:b"].tolist())
    assert recorded.genealogy().number_of_edges() == plain.info["timing"]["lessons"]
    assert "one teacher" in LookupEngine().refusal(build(scenario(**crowd(2, 3))).spec)


@pytest.mark.parametrize(
    "given",
    [
        lai(0.7, 20, 3, 400),
        scenario(**crowd(400, 3)),
        scenario(language="frequency", start={"rate": 0.2}, **crowd(400, 4)),
    ],
    ids=["clitics", "table", "rates"],
)
def test_listed_lessons_keep_the_law(given):
    measure = iterlearn.predict(given)["measure"].iloc[0]
    values = simulated(given, replicates=300)[measure]
    assert_mean(values[:, 1], predicted(given, measure)[1])
    if measure != "rate":  # learners are independent
        share = values[:, 1].mean()
        assert values[:, 1].var() * 400 / (share * (1 - share)) == pytest.approx(
            1, abs=ERRORS * (2 / 300) ** 0.5
        )


@pytest.mark.parametrize(
    "prefer",
    [
        {"kind": "content", "appeal": {"a": 0, "b": 3}},  # so that some have no appealing teacher
        {"kind": "conformist", "exponent": 2.5},
        {"kind": "fitness", "payoff": 0.1},
    ],
    ids=lambda prefer: prefer["kind"],
)
@pytest.mark.parametrize("depth", [1, 3])
def test_compiled_preferences_draw_the_same_teachers(prefer, depth, monkeypatch):
    graph = nx.star_graph(70)  # the hub's line is longer than the kernel's first buffer
    graph.add_weighted_edges_from((seat, seat + 1, 0.1 * seat) for seat in range(1, 70))
    teaching = {"items": 3, "prefer": prefer, "depth": depth, "parent": 0.1, "turnover": 0.8}
    given = scenario(network=graph, teaching=teaching, generations=6)
    plain = simulated(given, replicates=5)
    monkeypatch.setattr("iterlearn.models.teachers.candidates._WORTH_COMPILING", 0)
    monkeypatch.setattr("iterlearn.models.teachers.by_preference.draw_from_ranges", None)
    np.testing.assert_equal(simulated(given, replicates=5), plain)


@pytest.mark.parametrize("sentences", [4, 300, 6000])
def test_compiled_speech_is_exact_for_chances_below_one_slot(sentences):
    rng, items = np.random.default_rng(sentences), 7 * sentences + 1
    table = rng.dirichlet(np.full(sentences, 5.0), 2)
    table[0, :2], table[1, -2:] = (0, 3e-5), (1e-4, 0)
    table /= table.sum(axis=1, keepdims=True)
    language = iterlearn.agents.Finite(["a", "b"], table).compiled()
    for grammar, chances in enumerate(table):
        speakers = Adults(np.full(2_000_000 // items, grammar))
        heard = language.speak(speakers, items, rng)
        assert heard.dtype == np.int32  # so it came from the kernel
        assert (heard.sum(axis=1) == items).all()
        assert not heard[:, chances == 0].any()
        totals, whole = heard.sum(axis=0), heard.sum()
        tails = stats.binom.cdf(totals, whole, chances), stats.binom.sf(totals - 1, whole, chances)
        assert np.min(tails) > 1e-6 / sentences


LONG = {
    "history": scenario(
        **crowd(30, 5, depth="all", turnover=0.7), learners=[{}, {"policy": "map"}]
    ),
    "changes": scenario(
        network={"kind": "ring", "size": 6},
        teaching={"items": 2, "prefer": {"kind": "conformist", "exponent": 2}},
        changes=[{"at": 2, "set": {"network.neighbours": 4}}],
        stop="fixed:c",
    ),
    "talk": scenario(**crowd(4, 3, teachers="overheard"), conversation={"rounds": 2}),
    "rates": lai(0.5, 10, size=9, shocks=[{"start": 2, "bias": 0.1}]),
}


@pytest.mark.parametrize("engine", ["mesa", "array"])
@pytest.mark.parametrize("name", LONG)
def test_one_replicate_resumes_from_halfway(name, engine, tmp_path, monkeypatch):
    given = LONG[name].set({"generations": 8, "engine": engine})
    whole = iterlearn.run(given, tmp_path / "whole", plots=False)
    save, saved = Checkpoint.save, []

    def save_and_die(self, snapshot):
        save(self, snapshot)
        saved.append(snapshot["measures"]["values"].shape[1] - 1)
        if len(saved) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "is_due", lambda self: True)
    monkeypatch.setattr(Checkpoint, "save", save_and_die)
    with pytest.raises(KeyboardInterrupt):
        iterlearn.run(given, tmp_path / "cut", plots=False)
    resumed = iterlearn.run(given, tmp_path / "cut", plots=False)
    assert saved == [1, 2, 3, 4, 5, 6, 7]
    assert resumed.info["files"] == whole.info["files"]


def test_a_finished_block_is_freed_without_the_garbage_collector():
    given = scenario(**crowd(4, 3), engine="array", conversation={"rounds": 1})
    gc.collect()
    gc.disable()
    try:
        before = sum(type(x) is Simulation for x in gc.get_objects())
        iterlearn.run(given.set({"teaching.teachers": "overheard"}))
        assert sum(type(x) is Simulation for x in gc.get_objects()) == before
    finally:
        gc.enable()
