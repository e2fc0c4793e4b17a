"""Both engines and the theory against a simulator that shares no code with them."""

import naive
import numpy as np
import pytest
from helpers import assert_alike, assert_mean, crowd, finite, scenario, simulated

import iterlearn
from iterlearn.scenario.data import keys_of

GRAPH = {
    "kind": "graph",
    "nodes": ["p", "q", "r", "s"],
    "edges": [
        ["p", "q", 3],
        ["r", "q", 1],
        ["q", "r", 1],
        ["p", "r", 2],
        ["r", "s", 1],
        ["s", "s", 2],
    ],
}
GAPS = finite([[0.5, 0.5, 0], [0, 0.5, 0.5], [0.5, 0, 0.5]])
TWO = finite([[0.3, 0.5, 0.2], [0, 0.6, 0.4]])
HALVES = {"shares": {"a": 0.5, "b": 0.5}}
MIXED = [
    {"share": 0.6, "prior": [0.2, 0.3, 0.5], "policy": {"kind": "power", "exponent": 2}},
    {"share": 0.4, "policy": "map"},
]
CLITICS = {
    "language": {"kind": "clitics"},
    "start": {"shares": {"CIP": 0.7, "EP": 0.3}, "rate": 0.5},
}
HER = [{"policy": "utility"}]
FREQUENCY = {"language": {"kind": "frequency"}, "start": {"rate": 0.8}}
GAUSSIAN = {
    "language": {"kind": "gaussian", "noise": 2.0},
    "start": {"mean": 2.0, "variance": 1.5},
    "learners": [
        {"share": 0.7, "prior": {"mean": -1.0, "variance": 4.0}},
        {"share": 0.3, "policy": {"kind": "utility", "loss": "linear", "under": 3.0, "over": 1.0}},
    ],
}
REGRESSION = {
    "language": {"kind": "regression", "noise": 0.5},
    "start": {"mean": [1.0, -1.0, 2.0], "variance": 0.7},
    "learners": [{"prior": {"mean": [0.0, 1.0, 0.0], "variance": 2.0}}],
}
RAFFERTY = {
    "language": {"kind": "rafferty", "bits": 3, "hidden": 1},
    "start": {"shares": {"000": 0.5, "111": 0.5}},
}


def taught(teachers="one", redraw="never", items=4, network=GRAPH, **more):
    return {
        "network": network,
        "teaching": {"items": items, "teachers": teachers, "redraw": redraw, **more},
    }


HOPPED, CHAIN = {"kind": "hopped"}, {"kind": "chain"}
CASES = {
    "chain": {"learners": MIXED},
    "hopped": {"network": HOPPED, "teaching": {"items": [1, 5, 2]}},
    "hopped-many": taught("many", network=HOPPED),
    "noise": {"language": GAPS | {"noise": 0.2}},
    "utility": {
        "learners": [{"policy": {"kind": "utility", "matrix": [[1, 0.8, 0], [0, 1, 0], [0, 0, 1]]}}]
    },
    "chain-lesson": taught(redraw="lesson", network=CHAIN),
    "chain-item": taught(redraw="item", network=CHAIN),
    "pinned": taught()
    | {
        "learners": [{"seats": ["q"], "policy": "map"}, {}],
        "start": {"grammar": "a", "seats": {"c": ["p"]}},
    },
    "unexplained": taught("many") | {"language": GAPS, "start": HALVES},
    "many-lesson": taught("many", "lesson", 8) | {"learners": MIXED},
    "many-item": taught("many", "item") | {"learners": MIXED},
    "controls": taught(parent=0.3, depth=2, turnover=0.6) | {"start": HALVES},
    "controls-many": taught("many", parent=0.4, depth=2, turnover=0.7) | {"start": HALVES},
    "controls-lesson": taught("many", "lesson", 9, parent=0.4, depth="all", turnover=0.5),
    "complete-parent": taught(network={"kind": "complete", "size": 3}, parent=0.5)
    | {"start": {"grammar": "a", "seats": {"c": [0]}}},
    "meanings": {
        "language": {
            "kind": "meanings",
            "grammars": ["a", "b"],
            "meanings": [0.8, 0.2],
            "likelihood": [[[0.9, 0.1], [0.2, 0.8]], [[0.5, 0.5], [0.9, 0.1]]],
        }
    },
    "rafferty": RAFFERTY | taught(items=2),
    "rafferty-many": RAFFERTY | taught("many"),
    "clitics-chain": CLITICS
    | taught(items=10, network=CHAIN)
    | {"learners": HER, "shocks": [{"start": 2, "stop": 2, "bias": 1.0}]},
    "clitics-lesson": CLITICS | taught(redraw="lesson", items=6, depth=2),
    "clitics-item": CLITICS | taught(redraw="item", items=6, turnover=0.5),
    "clitics-aligned": CLITICS
    | taught("many", items=10)
    | {"learners": [{"policy": {"kind": "utility", "cost": 0.2}, "alignment": 0.5}]},
    "frequency": FREQUENCY | {"learners": [{"prior": {"a": 0.5, "b": 3.0}}]},
    "frequency-map": FREQUENCY
    | taught()
    | {"learners": [{"prior": {"a": 0.5, "b": 0.5}, "policy": "map"}]},
    "frequency-power": FREQUENCY
    | taught("many")
    | {"learners": [{"policy": {"kind": "power", "exponent": 3}}]},
    **{
        f"gaussian-{t}-{r}": GAUSSIAN | taught(t, r)
        for t in ("one", "many")
        for r in ("never", "lesson", "item")
    },
    "gaussian-hopped-many": GAUSSIAN | taught("many", "lesson", 6, HOPPED),
    "gaussian-all": GAUSSIAN | taught("many", items=9, depth="all"),
    "gaussian-complete": GAUSSIAN | taught(network={"kind": "complete", "size": 3}),
    "gaussian-controls": GAUSSIAN | taught("many", items=12, parent=0.3, depth=2, turnover=0.5),
    "regression-few-points": REGRESSION | {"teaching": {"items": [1, 2, 6]}},
    "regression-many": REGRESSION | taught("many"),
    "regression-item": REGRESSION | taught(redraw="item", items=2, network=CHAIN),
    "mle-subset": taught()
    | {"language": TWO, "start": HALVES, "learners": [{"rule": "mle"}, {"rule": "subset"}]},
    "trigger": taught()
    | {"language": GAPS, "learners": [{"rule": "trigger", "prior": [0.2, 0.3, 0.5]}]},
    "briscoe": taught(items=6)
    | {
        "language": TWO,
        "start": HALVES,
        "learners": [
            {"rule": {"kind": "briscoe", "start": [2, 3], "update": u}} for u in ("parse", "count")
        ],
    },
    "weights": crowd(3, 6)
    | {
        "language": TWO,
        "start": HALVES,
        "learners": [
            {},
            {"rule": {"kind": "yang", "weight": 0.6, "rate": 0.3}},
            {"rule": {"kind": "pearl", "weight": 0.2, "memory": 3, "step": 1}},
        ],
    },
}
NEUTRAL = finite([[0.3, 0.6, 0.1], [0.1, 0.6, 0.3]])  # the second sentence favours neither
CASES["briscoe-neutral"] = CASES["briscoe"] | {"language": NEUTRAL}
CASES["weights-neutral"] = CASES["weights"] | {"language": NEUTRAL}
LIMITS = {"weights", "weights-neutral"}
NO_THEORY = {
    *("hopped-many", "unexplained", "many-lesson", "many-item", "controls-many"),
    *("controls-lesson", "rafferty-many", "clitics-aligned", "frequency-power"),
}


@pytest.mark.parametrize("name", CASES)
def test_engines_and_theory_match_item_by_item_lessons(name):
    given = scenario(**CASES[name])
    slow = naive.simulate(
        given.to_dict() | {"replicates": 500, "learners": given.to_dict().get("learners", [{}])},
        seed=2,
    )
    arrays, agents = simulated(given, "array", 10_000), simulated(given, "mesa", 120)
    shared = set(slow) & set(arrays)
    assert shared >= set(slow) - {"unexplained"}
    for measure in shared:
        if measure == "rate" and keys_of(given).teaching.redraw != "never":
            # Ours averages over a speaker's choices, and the naive one takes the grammar held.
            assert_mean(slow[measure], arrays[measure].mean(axis=0))
        else:
            assert_alike(arrays[measure], slow[measure], f"array {measure}")
        assert_alike(agents[measure], arrays[measure], f"mesa {measure}")
    if name in NO_THEORY:
        with pytest.raises(iterlearn.NoTheory):
            iterlearn.predict(given)
        return
    theory = iterlearn.predict(given)
    assert theory.attrs["kind"] == ("limit" if name in LIMITS else "exact")
    assert set(theory["measure"]) >= set(arrays) - {"survival", "within", "spread", "unexplained"}
    for measure, rows in theory.groupby("measure") if name not in LIMITS else ():
        mean, sd = rows["mean"].to_numpy(), rows["sd"].to_numpy()
        assert_mean(arrays[measure], mean, f"theory {measure}")
        if np.isfinite(sd).all():
            assert_mean((arrays[measure] - mean) ** 2, sd**2, f"theory sd {measure}")


@pytest.mark.parametrize(
    "teaching",
    [
        taught(),
        taught(redraw="lesson"),
        taught("many"),
        taught("many", "item", 40),
        taught(redraw="item"),
    ],
)
def test_rafferty_without_a_table_matches_the_table(teaching, monkeypatch):
    keys = teaching | {
        "language": {"kind": "rafferty", "bits": 4, "hidden": 2},
        "start": {"shares": {"0000": 0.5, "0111": 0.5}},
    }
    table = simulated(scenario(**keys), replicates=5000)
    monkeypatch.setattr("iterlearn.agents.languages.rafferty._TABLE_BITS", 0)
    given = scenario(**keys)
    for engine, count in (("array", 400), ("mesa", 60)):
        free = simulated(given, engine, count)
        assert set(free) == set(table)
        for measure in free:
            assert_alike(free[measure], table[measure], measure)
    if teaching["teaching"]["teachers"] == "many" or teaching["teaching"]["redraw"] == "item":
        with pytest.raises(iterlearn.NoTheory, match="at most 8 bits"):
            iterlearn.predict(given)
        return
    for measure, rows in iterlearn.predict(given).groupby("measure"):
        assert_mean(table[measure], rows["mean"].to_numpy(), measure)


@pytest.mark.parametrize("size", [2, 4, 4000])
def test_the_comparison_of_means_can_fail(size):
    for wrong in (10**9, 0.5):
        with pytest.raises(AssertionError):
            assert_mean(np.zeros((size, 3)), wrong)
