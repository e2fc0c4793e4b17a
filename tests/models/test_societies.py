"""Preferences and changes: their theory, their records, and what is refused."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import ERRORS, assert_mean, crowd, finite, lai, predicted, scenario, simulated

import iterlearn
from iterlearn import plots
from iterlearn.models import Population
from iterlearn.plots import marks
from iterlearn.scenario.build import build

ENGINES = pytest.mark.parametrize("engine", ["mesa", "array"])
COPYING = {"language": finite(np.eye(2)), "start": {"shares": {"a": 0.7, "b": 0.3}}}
LINE = {"kind": "graph", "edges": [["p", "q"], ["q", "r"]], "attributes": {"rank": [1, 2, "high"]}}


def preferring(prefer, size=50, **keys):
    network = {"kind": "complete", "size": size}
    return scenario(
        **COPYING | {"network": network, "teaching": {"items": 1, "prefer": prefer}} | keys
    )


def test_selection_follows_the_textbook():
    given = preferring({"kind": "content", "appeal": {"b": 1.5}}, generations=6)
    odds = 3 / 7 * 1.5 ** np.arange(7)
    assert predicted(given, "share:b") == pytest.approx(odds / (1 + odds))
    assert iterlearn.population_map(given)(0.5) == pytest.approx(0.6)
    one = {"start": {"grammar": "a", "seats": {"b": [0]}}, "teaching.prefer.appeal.b": 1.01}
    kimura = (1 - np.exp(-2 * 0.01)) / (1 - np.exp(-2 * 200 * 0.01))
    chance = iterlearn.fixation(given.set(one | {"network.size": 200}), "b").table[
        "eventual_chance"
    ]
    assert chance[0] == pytest.approx(kimura, rel=0.01)
    assert iterlearn.predict(given.set({"teaching.prefer.appeal.b": 1})).attrs["kind"] == "exact"


@pytest.mark.parametrize("teachers", ["one", "many"])
@pytest.mark.parametrize(
    "prefer", [{"kind": "conformist", "exponent": 2}, {"kind": "fitness", "payoff": 0.2}]
)
def test_a_large_population_follows_the_limit(teachers, prefer):
    given = lai(
        size=40_000, items=5, generations=3, start={"shares": {"CIP": 0.6, "EP": 0.4}, "rate": 0.3}
    )
    given = given.set({"teaching.teachers": teachers, "teaching.prefer": prefer})
    given = given.set({"teaching.depth": 2, "teaching.turnover": 0.8})
    values = simulated(given, replicates=12)
    for name in ("share:EP", "rate"):
        assert_mean(values[name], predicted(given, name), name)
    with pytest.raises(iterlearn.NoTheory, match="exact mix of speakers"):
        iterlearn.predict(given.set({"network": {"kind": "ring", "size": 50}}))


def test_pooled_lessons_credit_the_preferred_teachers():
    teaching = {
        "items": 2000,
        "teachers": "many",
        "parent": 0.25,
        "prefer": {"kind": "content", "appeal": {"b": 6}},
    }
    start = {"grammar": "a", "seats": {"b": [3]}}
    given = scenario(
        network={"kind": "complete", "size": 4}, teaching=teaching, start=start, generations=1
    )
    lessons = iterlearn.run(given, engine="array").lessons.query("seat == '0'")
    wanted = 0.75 * np.array([1, 1, 1, 6]) / 9 + [0.25, 0, 0, 0]
    assert lessons["items"].to_numpy() / 2000 == pytest.approx(wanted, abs=ERRORS * 0.5 / 2000**0.5)


@ENGINES
def test_preferences_of_ones_own(engine):
    @iterlearn.preference
    def herd(shares, exponent=2.0):
        return shares ** (exponent - 1)

    @iterlearn.preference
    def kin(teacher, learner):
        return teacher["community"] == learner["community"]

    own, built_in = (
        iterlearn.run(preferring({"kind": k, "exponent": 3}), engine=engine)
        for k in ("herd", "conformist")
    )
    pd.testing.assert_frame_equal(own.summary, built_in.summary)
    network = {"kind": "communities", "groups": [3, 3], "within": 1, "between": 1}
    given = preferring(
        kin, network=network, start={"grammar": "a", "seats": {"b": {"community": 1}}}
    )
    result = iterlearn.run(given, engine=engine)
    assert result.summary.query("measure == 'share:b'")[
        ["mean", "theory"]
    ].to_numpy() == pytest.approx(0.5)


def test_a_faulty_preference_is_blamed():
    iterlearn.preference(name="mine")(lambda shares: shares - 1)
    with pytest.raises(iterlearn.InputError, match="the preference 'mine' returned"):
        iterlearn.testing.check_preference("mine")


@pytest.mark.parametrize(
    ("language", "start", "grammar", "column"),
    [
        ("frequency", {"rate": 0.1}, 0.75, "value"),
        ("gaussian", {"mean": 0}, 2, "value"),
        ({"kind": "rafferty", "bits": 9, "hidden": 1}, {"grammar": "0" * 9}, "1" * 9, "grammar"),
    ],
)
@ENGINES
def test_always_in_other_languages(engine, language, start, grammar, column):
    given = scenario(
        language=language,
        start=start,
        learners=[{"policy": {"kind": "always", "grammar": grammar}}],
    )
    assert iterlearn.run(given, engine=engine).learners[column].tolist()[1:] == [grammar] * 3


def test_types_with_their_own_lessons_in_other_theories():
    learners = [{"share": 0.5, "items": 2}, {}]
    gaussian = scenario(language="gaussian", start={"mean": 1}, learners=learners)
    assert predicted(gaussian, "estimate") == pytest.approx(((2 / 3 + 3 / 4) / 2) ** np.arange(4))
    clitics = lai(0.5, 3, 3, 30, learners=learners)
    assert_mean(simulated(clitics)["rate"], predicted(clitics, "rate", finite=True))
    assert set(iterlearn.run(clitics).lessons.groupby(["generation", "seat"])["items"].sum()) == {
        2,
        3,
    }


def test_the_least_inflow_that_tips():
    given = iterlearn.Scenario.read("immigrants").set({"sweep": None})
    least = iterlearn.tipping_point(given, "learners.1.share", 0.01, 0.02)
    assert round(100 * least, 1) == 1.2  # as the example says


CONTACT = scenario(
    network={"kind": "graph", "edges": [["p", "q"], ["q", "r"], ["r", "p"]]},
    changes=[
        {"at": 3, "set": {"network": {"kind": "complete", "size": 3}}},
        {"at": 2, "set": {"network": {"edges": [["r", "q"], ["q", "p"]]}}},
    ],
)


@ENGINES
def test_a_changed_network_is_recorded_and_drawn_as_it_was(engine, tmp_path):
    iterlearn.run(CONTACT, tmp_path, engine=engine, plots=False)
    result = iterlearn.load(tmp_path)
    arrows = [{(x.teacher, x.learner) for x in result.edges_at(t).itertuples()} for t in range(4)]
    assert arrows == [{("p", "q"), ("q", "r"), ("r", "p")}] * 2 + [{("r", "q"), ("q", "p")}, set()]
    assert set(iterlearn.network(CONTACT, 2).edges) == arrows[2]
    assert result.lessons.query("generation == 2")["teacher_seat"].tolist() == ["q", "r", "r"]
    drawn = [plots.network(result, t).axes[0] for t in (1, 2, 3)]
    grey = [
        [len(c.get_paths()) for c in ax.collections if c.get_zorder() == marks._TIE_HEADS]
        for ax in drawn
    ]
    assert grey == [[3], [2], []]
    lines = plots.trajectories(result).axes[0].lines
    assert [line.get_xdata()[0] for line in lines if line.get_label() == "change"] == [2, 3]


def test_the_models_graph_follows_a_change_and_its_edits_are_recorded():
    model = Population(CONTACT)
    graph = model.graph
    model.step(), model.step()
    assert set(graph.edges) == {("r", "q"), ("q", "p")}

    class Cutter(iterlearn.agents.Learner):
        def step(self):
            super().step()
            self.model.graph.remove_edges_from(list(self.model.graph.edges))

    result = iterlearn.run(CONTACT.set({"changes": None}), learner=Cutter)
    assert [len(result.edges_at(t)) for t in range(4)] == [3, 3, 0, 0]


def test_each_replicates_own_network_is_recorded_whoever_draws_it():
    given = scenario(network={"kind": "random", "size": 12}, resample_network=True, replicates=3)
    given = given.set({"record.replicates": 3})
    agents, arrays = iterlearn.run(given), iterlearn.run(given, engine="array")
    edges = [agents.edges_at(0, replicate) for replicate in range(3)]
    assert len({x.to_csv() for x in edges}) == 3
    assert edges[2].equals(arrays.edges_at(3, 2))
    graph = nx.from_pandas_edgelist(edges[2], "teacher", "learner", create_using=nx.DiGraph)
    taught = agents.lessons.query("replicate == 2")
    assert all(
        graph.has_edge(u, v) or u == v
        for u, v in zip(taught["teacher_seat"], taught["seat"], strict=True)
    )


@ENGINES
def test_with_no_turnover_nobody_learns(engine, tmp_path):
    result = iterlearn.run(
        scenario(**crowd(3, 3, turnover=0)), tmp_path, engine=engine, plots=engine == "array"
    )
    assert (result.learners["born"].max(), len(result.lessons)) == (0, 0)


def test_a_changes_values_are_swept_and_fitted():
    change = {"at": 4, "set": {"teaching.prefer": {"kind": "content", "appeal": {"b": 1.0}}}}
    given = preferring(None, size=10**6, changes=[change], generations=12)
    key = "changes.0.set.teaching.prefer.appeal.b"
    table = iterlearn.predict(given.set({"sweep": {key: [2, 3], "changes.0.at": [11, 12]}}))
    last = table.query("generation == 12 and measure == 'share:b'")["mean"]
    assert (last / (1 - last)).tolist() == pytest.approx(3 / 7 * np.array([4, 2, 9, 3]))
    truth = predicted(given.set({key: 1.6}), "share:b")
    counts = pd.DataFrame({"year": 25 * np.arange(13), "b": (1e5 * truth).round(), "all": 10**5})
    fitted = iterlearn.fit(
        given.set({"network.size": 50}), counts, time="year", count="b", total="all",
        free={key: (1.1, 3)}, measure="share:b", origin=0,
    )  # fmt: skip
    assert fitted.parameters["estimate"].tolist() == pytest.approx([1.6], abs=0.01)


def changed(settings, **keys):
    return scenario(**keys, changes=[{"at": 2, "set": {}}, {"at": 3, "set": settings}])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (
            changed({"network.size": 4}, **crowd(3, 1)),
            "changes.1.set.network.size: has 4 seats, not 3",
        ),
        (
            changed({"network.edges": [["p", "q"], ["q", "z"]]}, network=LINE),
            "set.network.edges: has the new seat 'z'",
        ),
        (
            changed({"language.grammars": ["x", "y", "z"]}),
            "changes.1.set.language.grammars: cannot change",
        ),
        (
            changed({"language.likelihood": [[1, 0]] * 3}),
            "set.language.likelihood: alters the grammars",
        ),
        (changed({"language": "clitics"}), "changes.1.set.language: alters the grammars"),
        (changed({"start.grammar": "b"}), "changes.1.set.start.grammar: cannot change"),
        (changed({"learners.0.name": "x"}), "set.learners.0.name: adds, removes or renames"),
        (
            changed({"teaching": {"itmes": 2}}),
            "changes.1.set.teaching.itmes: unknown key. Did you mean 'items'",
        ),
        (changed({"teaching.turnover": 2}), "changes.1.set.teaching.turnover: should be at most 1"),
        (
            preferring({"kind": "content", "appeal": {"z": 1}}),
            "teaching.prefer.appeal.z: unknown grammar",
        ),
        (preferring({"kind": "fitness", "payoff": [[1]]}), "teaching.prefer.payoff: needs 2 rows"),
        (
            preferring({"kind": "prestige", "by": "rank"}, network=LINE),
            "prefer.by: is 'high' for seat 'r'",
        ),
        (
            preferring(
                {"kind": "conformist", "exponent": 2}, language="gaussian", start={"mean": 0}
            ),
            "must be listed",
        ),
        (
            scenario(learners=[{"policy": {"kind": "always", "grammar": "z"}}]),
            "policy.grammar: unknown grammar",
        ),
        (
            scenario(
                language="frequency",
                start={"rate": 0},
                learners=[{"policy": {"kind": "always", "grammar": 2}}],
            ),
            "is no grammar",
        ),
        (
            scenario(learners=[{"seats": {"highest": "degree", "count": 2}}]),
            "seats.count: is more than the 1",
        ),
    ],
)
def test_what_makes_no_sense_is_refused_with_its_key(given, message):
    with pytest.raises(iterlearn.InputError, match=message):
        build(given)


def test_another_kind_drops_the_old_ones_keys():
    given = scenario(network={"kind": "small_world", "size": 9, "rewire": 0.2, "neighbours": 2})
    assert given.set({"network.kind": "ring"}).to_dict()["network"] == {
        "kind": "ring",
        "size": 9,
        "neighbours": 2,
    }
    with pytest.raises(iterlearn.InputError, match="rewire: unknown key"):
        build(given.set({"network.rewire": 0.3, "network.kind": "ring"}))


@pytest.mark.parametrize(
    "key", ["genrations", "teaching.itmes", "learners.0.polcy", "network.sise", "record.bye"]
)
def test_a_mistyped_key_is_named_at_once(key):
    with pytest.raises(iterlearn.InputError, match=f"{key}: unknown key. Did you mean"):
        scenario(**crowd(3, 1)).set({key: 1})
    assert build(scenario().set({"network.size": 3}).set({"network.kind": "ring"})).spec.seats == 3


@pytest.mark.parametrize(
    ("keys", "key", "wanted"),
    [
        (
            {"start": {"shares": {"a": 0.5, "b": 0.3, "c": 0.2}}},
            "start.shares.a",
            {"a": 0.9, "b": 0.06, "c": 0.04},
        ),
        ({"learners": [{"prior": [0.2, 0.4, 0.4]}]}, "learners.0.prior.0", [0.9, 0.05, 0.05]),
        ({"learners": [{}]}, "learners.0.prior.b", {"a": 0.05, "b": 0.9, "c": 0.05}),
        (
            {"language": "frequency", "learners": [{"prior": {"a": 0.5, "b": 0.5}}]},
            "learners.0.prior.a",
            {"a": 0.9, "b": 0.5},
        ),
    ],
)
def test_a_swept_probability_rescales_the_others(keys, key, wanted):
    data = scenario(**keys).at({key: 0.9}).to_dict()
    assert (
        data["start"]["shares"] if "start" in keys else data["learners"][0]["prior"]
    ) == pytest.approx(wanted)


def test_a_swept_share_leaves_stated_ones_alone_where_it_can():
    def shares(*tables):
        return build(
            scenario(learners=tables).at({"learners.0.share": 0.6})
        ).spec.opening.type_assignment.shares

    assert shares({"share": 0.2}, {"share": 0.3}, {}) == pytest.approx([0.6, 0.3, 0.1])
    assert shares({"share": 0.2}, {"share": 0.2}, {"share": 0.6}) == pytest.approx([0.6, 0.1, 0.3])
