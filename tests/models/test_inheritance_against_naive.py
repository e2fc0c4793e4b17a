"""Inherited types on both engines, against a simulator that shares no code with them."""

import naive
import pytest
from helpers import assert_alike, crowd, scenario, simulated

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
        ["s", "p", 1],
        ["q", "p", 4],
    ],
}
# Each type leans to a grammar of its own, so that selection on grammars moves the types.
TYPES = [
    {"name": "sampler", "share": 0.7, "prior": [0.8, 0.1, 0.1]},
    {"name": "maximiser", "share": 0.3, "prior": [0.1, 0.1, 0.8], "policy": "map"},
]
STUBBORN = {"name": "stubborn", "policy": {"kind": "always", "grammar": "b"}}
LIKES_C = {"kind": "content", "appeal": {"a": 0.2, "c": 5}}
FITNESS = {"kind": "fitness", "payoff": [[1, 0, 0], [0, 2, 0.5], [1, 0.5, 6]], "baseline": 0.1}
USUAL = {
    "generations": 5,
    "learners": TYPES,
    "network": GRAPH,
    "teaching": {"items": 2},
    "start": {"shares": {"a": 0.5, "b": 0.2, "c": 0.3}},
}
CASES = {
    "drift": {"inheritance": {}},
    "content-and-mutation": {"inheritance": {"prefer": LIKES_C, "mutation": 0.15}},
    "fitness-turnover-and-pinned-seats": crowd(5, 2, turnover=0.6)
    | {"learners": [*TYPES, STUBBORN | {"seats": [0]}], "inheritance": {"prefer": FITNESS}},
    "fitness-on-a-graph": {"inheritance": {"prefer": FITNESS, "mutation": 0.05}},
    "prestige-and-a-change-of-mutation": {
        "network": GRAPH | {"attributes": {"rank": [1, 1, 3, 6]}},
        "learners": [*TYPES, STUBBORN | {"seats": ["s"]}],
        "inheritance": {"prefer": {"kind": "prestige", "by": "rank", "exponent": 2}},
        "changes": [{"at": 3, "set": {"inheritance.mutation": 0.6}}],
    },
    "parents-ignore-how-teachers-are-chosen": {
        "teaching": {"items": 2, "depth": 3, "parent": 0.6, "prefer": LIKES_C},
        "inheritance": {"prefer": {"kind": "conformist", "exponent": 3}},
    },
    "often-no-parent-appeals": {
        "inheritance": {"prefer": {"kind": "content", "appeal": {"a": 0, "b": 0}}},
    },
}


@pytest.mark.parametrize("name", CASES)
def test_both_engines_match_parents_drawn_one_by_one(name):
    given = scenario(**USUAL | CASES[name])
    slow = naive.simulate(given.to_dict() | {"replicates": 1500}, seed=2)
    assert {"type:sampler", "type:maximiser"} <= set(slow)
    for engine, replicates in (("array", 10_000), ("mesa", 400)):
        fast = simulated(given, engine, replicates)
        for measure in sorted(set(slow) - {"unexplained"}):
            assert_alike(fast[measure], slow[measure], f"{engine} {measure}")
