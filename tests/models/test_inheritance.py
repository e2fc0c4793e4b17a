"""`[inheritance]`: types pass from parents to newcomers, and theory follows them."""

import numpy as np
import pytest
from helpers import assert_mean, crowd, finite, lai, predicted, scenario, simulated

import iterlearn
from iterlearn.models import Population

TYPES = [{"name": "sampler", "share": 0.8}, {"name": "map", "policy": "map"}]
MIXED = {"shares": {"a": 0.5, "b": 0.3, "c": 0.2}}
FITNESS = {"prefer": {"kind": "fitness", "payoff": 0.1}, "mutation": 0.1}


def competing(size=20_000, **keys):
    usual = {"learners": TYPES, "start": MIXED, "inheritance": FITNESS, "generations": 4}
    return scenario(**usual | {"network": {"kind": "complete", "size": size}} | keys)


def test_selection_of_fixed_speakers_is_the_replicator_equation():
    learners = [{"name": x, "policy": {"kind": "always", "grammar": x}} for x in "ab"]
    inheritance = {"prefer": {"kind": "content", "appeal": {"b": 3}}}
    given = competing(learners=learners, inheritance=inheritance, start={"grammar": "c"})
    odds = np.array([1, 1, 3, 9, 27])  # founders all hold c, so selection starts with their pupils
    assert predicted(given, "type:b") == pytest.approx(odds / (1 + odds))


PINNED = [*TYPES, {"name": "pinned", "seats": list(range(4000)), "prior": [0.1, 0.1, 0.8]}]
CASES = {
    "one teacher": competing(record={"by": ["type"]}),
    "many, staying on": competing(**crowd(20_000, 3, turnover=0.6, depth=2), record={"by": "type"}),
    "preferred teachers": competing(
        teaching={"items": 2, "parent": 0.3, "prefer": {"kind": "conformist", "exponent": 2}}
    ),
    "pinned": competing(learners=PINNED),
    "switched on": competing(
        inheritance=None, changes=[{"at": 3, "set": {"inheritance.prefer": FITNESS["prefer"]}}]
    ),
    "clitics": lai(0.7, 6, 4, 20_000, learners=TYPES, inheritance=FITNESS),
}


@pytest.mark.parametrize("name", CASES)
def test_a_large_population_follows_the_limit(name):
    table, values = iterlearn.predict(CASES[name]), simulated(CASES[name], replicates=30)
    assert table.attrs["kind"] == "limit"
    assert "type:map" in set(table["measure"])
    for measure, rows in table.groupby("measure"):
        assert_mean(values[measure], rows["mean"].to_numpy(), measure)


def test_a_plug_in_policy_competes_with_theory():
    iterlearn.policy(name="cubed")(lambda posterior: posterior**3 / sum(posterior**3))
    ours = competing().set({"learners.1.policy": "cubed"})
    built_in = ours.set({"learners.1.policy": {"kind": "power", "exponent": 3}})
    assert predicted(ours, "type:map") == pytest.approx(predicted(built_in, "type:map"))
    assert_mean(simulated(ours, replicates=30)["type:map"], predicted(ours, "type:map"))


def test_an_agent_arrives_with_its_parents_type_and_policy():
    ring = {"kind": "graph", "edges": [[0, 1], [1, 2], [2, 0]]}
    learners = [{"name": "free"}, {"name": "pinned", "policy": "map", "seats": [0]}]
    model = Population(scenario(network=ring, learners=learners, inheritance={}))
    for pinned in (1, 2, 3):
        assert model.measures["type:pinned"] == pytest.approx(pinned / 3)
        assert sum(x.policy.sharpness > 1 for x in model.learners) == pinned
        model.step()


def test_parents_may_be_preferred_by_a_plug_in_that_sees_types():
    iterlearn.preference(name="only_map")(lambda types: types == "map")
    given = competing(200, inheritance={"prefer": "only_map"})
    for engine in ("mesa", "array"):
        assert (simulated(given, engine, 2)["type:map"][:, 1:] == 1).all()
    with pytest.raises(iterlearn.NoTheory, match="age, type or traits"):
        iterlearn.predict(given)


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ({"learners": [{}]}, "inheritance: passes on a learner's type, and there is only one"),
        ({"inheritance": {"mutation": 2}}, "inheritance.mutation: should be at most 1"),
        ({"inheritance": {"prefer": "fitnes"}}, "inheritance.prefer: unknown preference"),
        ({"inheritance": {"prefer": {"kind": "prestige", "by": "x"}}}, "inheritance.prefer.by"),
        ({"language": "frequency", "start": {"rate": 0.5}}, "inheritance.prefer: looks at gramm"),
        ({"network": {"kind": "ring", "size": 5}}, "only on a complete network"),
        ({"language": finite(), "network": "chain"}, "only on a complete network"),
    ],
)
def test_refusals(keys, complaint):
    with pytest.raises(iterlearn.InputError, match=complaint):
        iterlearn.predict(competing(5, **keys))


def test_no_theory_that_ignores_inheritance_is_offered():
    for ask in (iterlearn.transition_matrix, iterlearn.population_map):
        with pytest.raises(iterlearn.NoTheory, match="inheritance"):
            ask(competing(3))
    assert iterlearn.run(competing(3)).summary["finite"].isna().all()
