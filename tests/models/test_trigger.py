"""The trigger learner under Gibson and Wexler's single-value constraint."""

from dataclasses import dataclass

import naive
import numpy as np
import pytest
from helpers import assert_alike, assert_mean, crowd, finite, predicted, scenario, simulated

import iterlearn
from iterlearn.agents import Finite, Trigger
from iterlearn.scenario.build import build

GAPS = [[0.5, 0.5, 0], [0, 0.5, 0.5], [0.5, 0, 0.5]]
LINE = [[0, 0], [0, 1], [1, 1]]  # b lies between a and c, and [1, 0] is not listed
CONSTRAINED = {"kind": "trigger", "single_value": True}


def constrained(parameters=LINE, **keys):
    usual = {"language": finite(GAPS, parameters=parameters), "learners": [{"rule": CONSTRAINED}]}
    return scenario(**usual | keys)


CASES = {
    "chain": constrained(),
    "unreachable-grammar": constrained([[0, 0, 0], [0, 0, 1], [1, 1, 0]]),
    "with-and-without": constrained(
        learners=[{"rule": CONSTRAINED, "prior": [0.1, 0.2, 0.7]}, {"rule": "trigger"}],
        network={"kind": "complete", "size": 3},
        teaching={"items": 5, "turnover": 0.7},
    ),
    "switched-on": constrained(
        learners=[{"rule": {"kind": "trigger"}}],
        changes=[{"at": 2, "set": {"learners.0.rule.single_value": True}}],
    ),
    "many-teachers": constrained(**crowd(4, 6), start={"shares": {"a": 0.5, "c": 0.5}}),
}


@pytest.mark.parametrize("name", CASES)
def test_engines_and_theory_match_the_naive_learner(name):
    given = CASES[name]
    slow = naive.simulate(given.to_dict() | {"replicates": 3000}, seed=2)
    arrays, agents = simulated(given, "array", 10_000), simulated(given, "mesa", 400)
    for measure in ("share:a", "share:b", "share:c"):
        assert_alike(arrays[measure], slow[measure], f"array {measure}")
        assert_alike(agents[measure], slow[measure], f"mesa {measure}")
        theory = predicted(given, measure, finite=name == "many-teachers")
        assert_mean(slow[measure], theory, f"theory {measure}")


def test_a_flip_to_an_unlisted_grammar_wastes_the_item():
    # c fails on half of a's items, and b parses those. One of c's two flips leads to b.
    given = constrained(learners=[{"rule": CONSTRAINED, "prior": {"c": 1}}], teaching={"items": 1})
    assert [predicted(given, f"share:{g}")[1] for g in "abc"] == pytest.approx([0, 0.25, 0.75])


def test_parameters_change_nothing_without_the_constraint():
    learners = [{"rule": "trigger"}]
    given, plain = (simulated(constrained(x, learners=learners)) for x in (LINE, None))
    assert np.array_equal(given["share:a"], plain["share:a"])


@pytest.mark.parametrize(("single_value", "share"), [(True, 1.0), (False, 0.141)])
def test_verb_second_persists_only_with_the_constraint(single_value, share):
    given = iterlearn.Scenario.read("verb-second")
    given = given.at({"learners.0.rule.single_value": single_value})
    assert predicted(given, "share:SOV+V2")[30] == pytest.approx(share, abs=5e-4)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        (None, r"learners\.0\.rule\.single_value: needs language\.parameters"),
        ([0, 1, 1], r"language\.parameters: needs a list of 0s and 1s for each grammar"),
        ("table.csv", r"language\.parameters: needs a list"),
        ([[], [], []], r"language\.parameters: needs a list"),
        ([[0], [1]], r"language\.parameters: has 2 lists\. Give one for each of 3"),
        ([[0, 0], [1], [1, 1]], r"language\.parameters: .*the same number of parameters"),
        ([[0, 0], [0, 0.5], [1, 1]], r"language\.parameters: has 0\.5 for 'b'"),
        ([[0, 0], [0, [1]], [1, 1]], r"language\.parameters: .*only 0 and 1"),
        ([[0, 0], [0, 1], [0, 0]], r"language\.parameters: is the same for 'a' and 'c'"),
    ],
)
def test_bad_parameters_are_refused(parameters, message):
    with pytest.raises(iterlearn.InputError, match=message):
        build(constrained(parameters))


@pytest.mark.parametrize(
    "settings",
    [{"language.parameters": LINE[::-1]}, {"language.parameters.0.0": 1}, {"language": finite()}],
)
def test_a_change_cannot_alter_the_parameters(settings):
    with pytest.raises(iterlearn.InputError, match=r"changes\.0\.set\.language\.param.*cannot"):
        build(constrained(changes=[{"at": 2, "set": settings}]))


def test_a_change_may_alter_the_rest_of_the_language():
    given = constrained(changes=[{"at": 2, "set": {"language.noise": 0.1}}])
    # Under noise every grammar parses everything, so a learner keeps its first guess.
    assert predicted(given, "share:a")[2] == pytest.approx(1 / 3)


def test_methods_describe_the_constraint_and_give_the_parameters(tmp_path):
    iterlearn.run(constrained(), out=tmp_path / "out")
    methods = (tmp_path / "out" / "methods.md").read_text("utf-8")
    assert "single-value constraint, flips one parameter" in methods
    assert r"single\_value: yes" in methods
    assert "| a | 0 | 0 |\n| b | 0 | 1 |\n| c | 1 | 1 |" in methods


def test_a_subclass_of_finite_keeps_its_own_parameters():
    @iterlearn.language
    class OwnParameters(Finite):
        label: str = ""
        parameters: int = 0

    by_position = OwnParameters(list("abc"), GAPS, (), 0.0, None, "mine", 7)
    assert (by_position.label, by_position.parameters) == ("mine", 7)
    given = scenario(
        language=finite(GAPS, kind="ownparameters", parameters=7),
        changes=[{"at": 2, "set": {"language.parameters": 8}}],
    )
    assert build(given).spec.at(2).language.parameters == 8


def test_a_subclass_of_trigger_keeps_its_own_fields():
    @dataclass
    class Patient(Trigger):
        patience: int = 0

    @iterlearn.rule
    class OwnSingleValue(Trigger):
        single_value: int = 1

        def follow(self, language, prior, items, rng):
            return super().follow(language, prior, items[: self.single_value], rng)

    assert (Patient(3).patience, Patient(3).single_value) == (3, False)
    own = constrained(None, learners=[{"rule": "ownsinglevalue"}])
    one_item = constrained(None, learners=[{"rule": "trigger"}], teaching={"items": 1})
    assert_mean(simulated(own)["share:a"], predicted(one_item, "share:a"))
