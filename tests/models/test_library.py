"""The library's mechanisms, against exact values and against plain loops."""

import ast
import random
import subprocess
import sys
from functools import partial

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import ENGINES, ERRORS, assert_alike, assert_mean, simulated
from naive import library

import iterlearn
from iterlearn import runs

MODELS = ["thompson-2016", "utterance-selection", "naming-game", "kauhanen-2017"]
on_both_engines = pytest.mark.parametrize("engine", ENGINES)
# A quick case finds a gross fault, and the slow one with more replicates a small one.
at_two_sizes = pytest.mark.parametrize("scale", [1, pytest.param(10, marks=pytest.mark.slow)])


def example(name, settings=None, **keys):
    """Read an example, with these dotted `settings` and these `keys` of its mechanism."""
    own = {f"mechanisms.0.{key}": value for key, value in keys.items()}
    return iterlearn.Scenario.read(name).set((settings or {}) | own)


def last_values(given, engine, replicates):
    return {name: x[:, -1] for name, x in simulated(given, engine, replicates).items()}


def assert_like_loop(given, engine, replicates, loop):
    rng = random.Random(1)
    expected = pd.DataFrame([loop(rng) for _ in range(3 * replicates)])
    values = last_values(given, engine, replicates)
    for name in expected:
        assert_alike(values[name], expected[name].to_numpy(), name)


@on_both_engines
@at_two_sizes
@pytest.mark.parametrize("policy", ["map", "sample"])
def test_genes_agree_with_a_plain_loop(engine, scale, policy):
    keys = {"count": 2, "mutation": 0.05}
    settings = {"network.size": 9, "generations": 5, "learners.0.policy": policy}
    loop = partial(library.thompson, seats=9, generations=5, policy=policy, **keys)
    assert_like_loop(example("thompson-2016", settings, **keys), engine, 150 * scale, loop)


@pytest.mark.slow
@pytest.mark.parametrize(("engine", "replicates"), [("array", 20), ("mesa", 5)])
def test_map_learners_make_a_strong_universal_of_a_weak_bias(engine, replicates):
    values = last_values(example("thompson-2016", {"network.size": 1500}), engine, replicates)
    for name, mean, sd in [("commoner:share", 0.94, 0.04), ("commoner:prior", 0.548, 0.008)]:
        assert abs(values[name].mean() - mean) < ERRORS * sd / replicates**0.5


@pytest.mark.slow
@pytest.mark.parametrize(("engine", "replicates"), [("array", 20), ("mesa", 5)])
def test_samplers_favour_neither_grammar(engine, replicates):
    settings = {"network.size": 1500, "generations": 60, "learners.0.policy": "sample"}
    values = last_values(example("thompson-2016", settings), engine, replicates)
    assert_mean(values["share:second"], 0.5)
    assert_mean(values["trait:bias"], 0.5)
    assert values["commoner:share"].max() < 0.75  # the mean is not one of winners and losers


@on_both_engines
@at_two_sizes
@pytest.mark.parametrize(
    ("network", "sd", "disagreement"),
    [("complete", 0.105964, 0.159962), ("ring", 0.097104, 0.166633), ("star", 0.117411, 0.155029)],
)
def test_utterance_selection_has_its_exact_moments(engine, scale, network, sd, disagreement):
    given = example("utterance-selection", {"network.kind": network, "generations": 2}, meetings=50)
    values = last_values(given, engine, 300 * scale)
    assert_mean(values["rate"], 0.1)
    assert_mean((values["rate"] - 0.1) ** 2, sd**2)
    assert_mean(values["disagreement"], disagreement)


@on_both_engines
@at_two_sizes
def test_selection_agrees_with_a_plain_loop(engine, scale):
    keys = {"meetings": 30, "tokens": 5, "step": 0.8, "other_weight": 0.3, "selection": 0.4}
    settings = {"network": {"kind": "ring", "size": 5}, "generations": 1}
    loop = partial(library.utterance_selection, seats=5, **keys)
    assert_like_loop(example("utterance-selection", settings, **keys), engine, 300 * scale, loop)


@on_both_engines
@at_two_sizes
@pytest.mark.parametrize(
    ("kind", "graph"), [("complete", nx.complete_graph(10)), ("ring", nx.cycle_graph(10))]
)
def test_the_naming_game_agrees_with_a_plain_loop(engine, scale, kind, graph):
    given = example("naming-game", {"network": {"kind": kind, "size": 10}, "generations": 3})
    arrows = list(graph.to_directed().edges)
    loop = partial(library.naming_game, seats=10, arrows=arrows, generations=3, names=8)
    assert_like_loop(given, engine, 200 * scale, loop)


@on_both_engines
def test_the_naming_game_ends_with_one_name_which_is_everyones_grammar(engine):
    given = example("naming-game", {"network.size": 6, "replicates": 1})
    last = iterlearn.run(given, engine=engine).learners.query("generation == 30")
    (name,) = set(last["grammar"])
    names = given.to_dict()["language"]["grammars"]
    assert (np.stack(last["known"]) == [each == name for each in names]).all()


@on_both_engines
@pytest.mark.parametrize(
    ("preference", "replicates"),
    [(0.8, 50), *(pytest.param(x, 400, marks=pytest.mark.slow) for x in (0.0, 0.5, 1.0))],
)
def test_rewiring_agrees_with_a_plain_loop(engine, preference, replicates):
    keys = {"ties": 2, "preference": preference}
    settings = {
        "network.size": 8,
        "generations": 10,
        "language.noise": 0.2,
        "start": {"grammar": "A", "seats": {"B": [0]}},
        "changes": [],
    }
    loop = partial(library.kauhanen, seats=8, steps=10, innovation=0.2, **keys)
    assert_like_loop(example("kauhanen-2017", settings, **keys), engine, replicates, loop)


@on_both_engines
def test_a_newcomer_ties_the_best_connected_and_learns_from_them(engine):
    settings = {"network.size": 8, "generations": 10, "changes": []}
    result = iterlearn.run(example("kauhanen-2017", settings, preference=1.0), engine=engine)
    assert result.lessons["generation"].tolist() == list(range(1, 11))
    for lesson in result.lessons.itertuples():
        edges = result.edges_at(lesson.generation)
        graph = nx.from_pandas_edgelist(edges, "teacher", "learner", create_using=nx.DiGraph)
        graph.add_nodes_from(result.seats["seat"])
        friends = set(graph[lesson.seat])
        assert len(friends) == 3
        assert lesson.teacher_seat in friends == set(graph.predecessors(lesson.seat))
        others = graph.subgraph(set(graph) - {lesson.seat})
        most_of_the_rest = max(others.out_degree(seat) for seat in set(others) - friends)
        assert min(others.out_degree(seat) for seat in friends) >= most_of_the_rest


@pytest.mark.parametrize(
    ("name", "key", "value"),
    [
        ("thompson-2016", "count", 0),
        ("thompson-2016", "mutation", 2),
        ("utterance-selection", "tokens", 0),
        ("utterance-selection", "step", -1),
        ("kauhanen-2017", "preference", 2),
        ("kauhanen-2017", "ties", 24),
    ],
)
def test_a_senseless_key_is_refused_by_name(name, key, value):
    with pytest.raises(iterlearn.InputError, match=f"`{key}`"):
        iterlearn.run(example(name, **{key: value}))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # one founder has nobody to disagree with
@pytest.mark.parametrize("name", ["utterance-selection", "naming-game"])
def test_meetings_need_a_tie(name):
    with pytest.raises(iterlearn.InputError, match="no two speakers"):
        iterlearn.run(example(name, {"network.size": 1}))


@pytest.mark.parametrize("name", MODELS)
def test_a_plugin_imports_only_public_names(name):
    modules = set()
    for node in ast.walk(ast.parse(runs.plugin_path(name).read_text("utf-8"))):
        if isinstance(node, ast.Import):
            modules |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            modules.add(node.module)
    allowed = {"iterlearn", "iterlearn.models", "numpy", "numpy.typing", "networkx", "typing"}
    assert modules <= allowed


@pytest.mark.slow
@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("name", MODELS)
def test_a_copy_gives_the_examples_numbers(cli, tmp_path, name, workers):
    assert cli("examples", name, "--copy", "mine")[0] == 0
    # Mesa's blocks are small, so that both workers get some. A fresh process has only the copy.
    settings = {"generations": 3, "replicates": 40, "network.size": 10, "engine": "mesa"}
    command = [sys.executable, "-m", "iterlearn", "run", f"mine/{name}.toml", "--out", "out"]
    command += ["--plugin", f"mine/{runs.plugin_path(name).name}", "--workers", str(workers)]
    command += [f"--set={key}={value}" for key, value in settings.items()]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    expected = iterlearn.run(example(name, settings)).replicates
    pd.testing.assert_frame_equal(iterlearn.load(tmp_path / "out").replicates, expected)
