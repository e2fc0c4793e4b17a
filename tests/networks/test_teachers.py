import networkx as nx
import numpy as np
import pytest
from helpers import ERRORS, assert_mean, lai, predicted, scenario

import iterlearn
from iterlearn.networks import Network
from iterlearn.networks.teachers import Teachers

GRAPH = nx.DiGraph([(0, 2, {"weight": 3}), (1, 2), (3, 2, {"weight": 0.5}), (2, 0), (2, 3)])


@pytest.mark.parametrize("items", [2, 1000, 10**12])
@pytest.mark.parametrize("appealing", [False, True])
@pytest.mark.parametrize("complete", [False, True])
def test_a_lesson_is_shared_out_by_weight(items, appealing, complete):
    network = (
        Network(4)
        if complete
        else Network.from_graph(nx.compose(nx.empty_graph(4, nx.DiGraph), GRAPH))
    )
    chances = (
        np.tile(np.full(4, 0.25) if complete else np.array([3, 1, 0, 0.5]) / 4.5, (2, 1)) * 0.8 / 2
    )
    chances[0, 2] += 0.2
    appeal = np.array([[1, 0, 0.5, 2], [0.1, 1, 1, 0]]) if appealing else None
    chances = chances * appeal if appealing else chances
    shares = Teachers(network, 0.2, 2).split(
        np.full(3000, 2), np.full(3000, items), 2, np.random.default_rng(0), appeal
    )
    heard = np.zeros((3000, 2, 4))
    np.add.at(heard, shares[:3], shares.items)
    assert (heard.sum(axis=(1, 2)) == items).all()
    assert not heard[:, chances == 0].any()
    assert_mean(heard / items, chances / chances.sum())


def test_a_sentence_is_credited_only_to_teachers_who_could_say_it():
    start = {"shares": {"CIP": 0.5, "EP": 0.5}, "rate": 0.0}
    result = iterlearn.run(lai(size=30, items=20, generations=1, start=start))
    elders, pupils = (result.learners.query(f"generation == {t}").set_index("seat") for t in (0, 1))
    from_ep = result.lessons[
        result.lessons["teacher_seat"].isin(elders.index[elders["grammar"] == "EP"])
    ]
    assert (
        from_ep.groupby("seat", observed=False)["items"].sum().to_dict()
        == pupils["marked"].to_dict()
    )


@pytest.mark.parametrize(
    ("keys", "edges"),
    [
        ({"kind": "ring", "neighbours": 4}, 72),
        ({"kind": "grid"}, 60),
        ({"kind": "grid", "width": 4, "periodic": True}, 72),
        ({"kind": "star"}, 35),
        ({"kind": "small_world", "neighbours": 6, "rewire": 0.5}, 108),
        ({"kind": "scale_free", "links": 3}, 99),
        ({"kind": "random", "probability": 1}, 630),
        ({"kind": "communities", "groups": 3, "within": 1, "between": 0}, 198),
    ],
)
def test_generated_networks(keys, edges):
    graph = iterlearn.network(scenario(network=keys | {"size": 36}))
    assert (len(graph), graph.number_of_edges()) == (36, 2 * edges)


def test_communities_meet_as_often_as_asked_and_may_differ():
    given = lai(
        network={"kind": "communities", "groups": [100, 200], "within": 0.1, "between": 0.02},
        generations=1,
    )
    given = given.set(
        {"teaching.teachers": "one", "start.groups": [{"seats": {"community": 1}, "rate": 0.5}]}
    )
    graph = iterlearn.network(given)
    across = sum(graph.nodes[u] != graph.nodes[v] for u, v in graph.edges) / 2
    assert abs(across - 400) <= ERRORS * 20
    assert predicted(given, "rate")[0] == pytest.approx((100 * 0.05 + 200 * 0.5) / 300)


def test_any_labels_will_do_unless_two_read_alike():
    graph = nx.MultiGraph([((0, 1), "x"), ((0, 1), "x"), ("x", 2.5)])
    given = scenario(network=graph, start={"grammar": "a", "seats": {"b": ["(0, 1)", 2.5]}})
    assert predicted(given, "share:b")[0] == pytest.approx(2 / 3)
    assert iterlearn.network(given)["x"]["(0, 1)"]["weight"] == 2
    with pytest.raises(iterlearn.InputError, match="both read '1'"):
        scenario(network=nx.Graph([(1, "1")]))


def test_genealogy_and_ancestry():
    result = iterlearn.run(scenario(network="hopped", generations=30))
    tree = result.genealogy()
    assert nx.is_arborescence(tree)
    assert len(tree) == 31
    line = result.ancestry(30)
    assert set(line) == nx.ancestors(tree, (30, "0")) | {(30, "0")}
    assert line.nodes[0, "0"]["grammar"] == "a"
    overlapping = iterlearn.run(lai(size=5, items=3, generations=6).set({"teaching.turnover": 0.4}))
    whole, born = overlapping.genealogy(), int(overlapping.learners["born"].iloc[-1])
    assert all("type" in data for _, data in whole.nodes(data=True))
    assert set(overlapping.ancestry(6, 4)) == nx.ancestors(whole, (born, "4")) | {(born, "4")}
