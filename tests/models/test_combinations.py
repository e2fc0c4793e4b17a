"""Random societies: both engines and every theory against the naive simulator."""

import os
from contextlib import suppress

import naive
import numpy as np
import pytest
from helpers import assert_alike, assert_theory_fits, finite, scenario, simulated
from hypothesis import Phase, assume, given, reject, settings
from hypothesis import strategies as st

import iterlearn
from iterlearn.agents import Learner
from iterlearn.models import Population

ARROWS = [[0, 1, 3], [2, 1, 1], [1, 2, 1], [0, 2, 2], [2, 3, 1], [3, 3, 2], [3, 0, 1], [1, 0, 1]]
OTHERS = [[3, 0, 1], [3, 1, 1], [3, 2, 2], [0, 2, 1], [1, 2, 1], [2, 1, 4]]
GRAPH = {
    "kind": "graph",
    "nodes": [0, 1, 2, 3],
    "edges": ARROWS,
    "attributes": {"rank": [5, 0, 1, 2], "town": ["x", "x", "y", "y"]},
}
PREFERENCES = [
    {"kind": "prestige", "exponent": 2},
    {"kind": "content", "appeal": {"A": 0, "B": 3}},
    {"kind": "content", "appeal": {"B": 4}},
    {"kind": "conformist", "exponent": 3},
    {"kind": "conformist", "exponent": 0},
    {"kind": "fitness", "payoff": 0},
    {"kind": "fitness", "payoff": [[0.1, 3], [1, 0]], "baseline": 0.1},
]


EXAMPLES = int(os.environ.get("ITERLEARN_EXAMPLES", 10))


# These subclasses change no behaviour, but each makes the model go through its hooks.
class Picker(Learner):
    def pick_teacher(self, elders):
        return super().pick_teacher(elders)


class Speaker(Learner):
    def speak(self, items):
        return super().speak(items)


class PickerWithOwnFields(Picker, Speaker):
    grammar = rate = None


HOOKS = [Picker, Speaker, PickerWithOwnFields]


def sometimes(*values):
    return st.sampled_from([None, *values])


@st.composite
def societies(draw, teachers=(None, "many"), redraw=(None, "lesson", "item"), for_theory=False):
    """Four seats over three generations, with `teachers` and `redraw` from the values given.

    A society `for_theory` avoids the keys that would leave it without a finite theory.
    """
    wired, clitics = draw(st.booleans()), draw(st.booleans())
    teachers = draw(st.sampled_from(teachers))
    a, b = ("CIP", "EP") if clitics else ("a", "b")
    ranks = [{"kind": "prestige", "by": "rank"}] if wired else []
    prefer = st.sampled_from([*PREFERENCES, *ranks]).map(
        lambda x: (
            x | {"appeal": {{"A": a, "B": b}[k]: v for k, v in x["appeal"].items()}}
            if "appeal" in x
            else x
        )
    )
    second = draw(
        st.sampled_from(
            [
                {"share": 0.3, "items": 1},
                {"share": 0.2, "policy": {"kind": "always", "grammar": b}},
                {
                    "seats": {"highest": "degree", "count": 1},
                    "policy": {"kind": "always", "grammar": a},
                },
                {"seats": {"lowest": "degree", "count": 2}, "items": 5},
            ]
        )
    )
    later = [
        {"teaching.prefer": draw(prefer)},
        {"teaching.turnover": 0},
        {"teaching.items": 1, "teaching.parent": 0.6},
        {"teaching.teachers": "many", "teaching.depth": 2},
        {"teaching.redraw": "lesson"},
        {"learners.0.policy": "sample", "learners.1.items": 2},
        {"network.edges": OTHERS} if wired else {"teaching.teachers": "one"},
        {} if clitics else {"language.likelihood": [[0.3, 0.7], [0.9, 0.1]]},
    ]
    teaching = {
        "items": 2 if for_theory else 3,
        "teachers": teachers,
        "redraw": draw(st.sampled_from(redraw)),
        "prefer": draw(st.one_of(prefer, prefer, st.none())),
        "parent": draw(sometimes(0.3)),
        "depth": None if for_theory else draw(sometimes(None, 2)),
        "turnover": draw(sometimes(0.6)),
    }
    if teachers == "cohort":  # it allows neither a parent nor a preference for grammars
        prestige = draw(sometimes(PREFERENCES[0], *ranks))
        teaching |= {"prefer": prestige, "parent": None, "depth": draw(st.sampled_from([2, "all"]))}
        later = [x for x in later if not x.keys() & {"teaching.prefer", "teaching.parent"}]
    if for_theory:
        later = [x for x in later if not x.keys() & {"teaching.depth", "teaching.redraw"}]
    changes = draw(st.lists(st.sampled_from(later), max_size=2))
    founders = [
        {"shares": {a: 0.6, b: 0.4}, "seats": {b: [3]}},
        {"shares": {a: 0.3, b: 0.7}},
        {"grammar": a, "seats": {b: [0, 3]}},
    ]
    shocks = [[{"start": 1, "bias": 1.5}], [{"start": 2, "stop": 3, "bias": -2}], []]
    measures = ["fixed", "diversity", "entropy"] if for_theory else ["fixed", "diversity"]
    return scenario(
        language={"kind": "clitics"} if clitics else finite([[0.9, 0.1], [0.15, 0.85]]),
        learners=[{"policy": "map"}, second],
        network=GRAPH if wired else {"kind": "complete", "size": 4},
        teaching=teaching,
        start=draw(st.sampled_from(founders)) | ({"rate": 0.3} if clitics else {}),
        shocks=draw(st.sampled_from(shocks)) if clitics else [],
        changes=[{"at": at, "set": own} for at, own in zip((2, 3), changes, strict=False)],
        record={"measures": measures, "by": ["town", "type"] if wired else ["type"]},
        stop=draw(sometimes(None, "fixed")),
    )


def assert_same(ours, theirs, names):
    for name in names:
        for t in range(ours[name].shape[1]):
            samples = [x[name][:, t][~np.isnan(x[name][:, t])] for x in (ours, theirs)]
            if min(map(len, samples)) > 20:
                assert_alike(*samples, f"{name} at {t}")


def with_hooks(given, learner, replicates):
    """Run a subclass of `Learner`, and return each measure by replicate and generation."""
    table = iterlearn.run(given.set({"replicates": replicates}), learner=learner).replicates
    return {name: table[name].to_numpy().reshape(replicates, -1) for name in table}


def check(given, replicates=400, learner=None):
    arrays = simulated(given, "array", 6000)
    slow = naive.simulate(given.to_dict() | {"replicates": replicates}, seed=3)
    names = [name for name in slow if not name.startswith("unexplained")]
    assert set(names) <= set(arrays)
    anew = "redraw" in str(given.to_dict())  # ours averages a rate over a speaker's choices
    assert_same(arrays, slow, [name for name in names if not (anew and name.startswith("rate"))])
    assert_same(arrays, simulated(given, "mesa", 50), names)
    if learner:
        assert_same(arrays, with_hooks(given, learner, 100), names)
    for finite_theory in (False, True):
        with suppress(iterlearn.NoTheory):
            table = iterlearn.predict(given, finite=finite_theory)
            if table.attrs["kind"] == "exact":
                assert_theory_fits(table, arrays)


@settings(max_examples=EXAMPLES, phases=[Phase.generate])
@given(societies(), st.sampled_from(HOOKS))
def test_societies(society, learner):
    check(society, learner=learner)


@settings(max_examples=max(EXAMPLES // 3, 1), phases=[Phase.generate])
@given(societies(teachers=["cohort"]), st.sampled_from(HOOKS))
def test_societies_of_cohorts(society, learner):
    check(society, learner=learner)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("teachers", "redraw"),
    [("one", "never"), ("one", "lesson"), ("one", "item"), ("many", "never"), ("many", "item")],
)
@settings(max_examples=max(EXAMPLES // 2, 1), phases=[Phase.generate])
@given(data=st.data())
def test_finite_theory_and_its_sds_fit_many_replicates(teachers, redraw, data):
    society = data.draw(societies([teachers], [redraw], for_theory=True))
    try:
        table = iterlearn.predict(society, finite=True)
    except iterlearn.NoTheory:
        reject()  # Hypothesis draws another, and fails if none has a theory
    assume(table.loc[table["measure"] == "entropy", "sd"].notna().all())
    assert_theory_fits(table, simulated(society, "array", 30_000))


@pytest.mark.parametrize("teachers", ["one", "many"])
def test_agents_who_pick_and_speak_keep_the_preference(teachers):
    teaching = {
        "items": 3,
        "teachers": teachers,
        "parent": 0.2,
        "depth": 2,
        "prefer": PREFERENCES[2] | {"appeal": {"b": 9}},
    }
    given = scenario(
        network=GRAPH,
        teaching=teaching,
        language=finite(np.eye(2)),
        start={"grammar": "a", "seats": {"b": [3]}},
    )
    assert_alike(with_hooks(given, Picker, 100)["share:b"], simulated(given)["share:b"])


@pytest.mark.parametrize("learner", HOOKS)
def test_hooks_take_all_of_a_lessons_teachers_from_one_cohort(learner):
    teaching = {"items": 6, "teachers": "cohort", "depth": "all"}
    model = Population(scenario(network=GRAPH, teaching=teaching, generations=8), learner=learner)
    ages = set()
    while model.running:
        model.step()
        for pupil in model.learners:
            (cohort,) = {teacher.generation for teacher in pupil.teachers}
            ages.add(model.generation - cohort)
    assert len(ages) > 2


SHOCKED = scenario(
    language={"kind": "clitics"},
    learners=[{}],
    network={"kind": "complete", "size": 8},
    teaching={"items": 20, "teachers": "many", "turnover": 0.5},
    start={"rate": 0.3},
    shocks=[{"start": 1, "stop": 3, "bias": 1}],
)


@pytest.mark.parametrize("learner", [Learner, *HOOKS])
def test_a_shock_moves_newcomers_and_leaves_those_who_stay(learner):
    model, is_new = Population(SHOCKED, learner=learner), []
    while model.running:
        earlier_rates = [each.rate for each in model.learners]
        model.step()
        for each, earlier_rate in zip(model.learners, earlier_rates, strict=True):
            is_new.append(each.generation == model.generation)
            if is_new[-1]:
                proclitics, enclitics = each.lesson
                assert each.rate == pytest.approx(
                    np.e * enclitics / (np.e * enclitics + proclitics)
                )
            else:
                assert each.rate == earlier_rate
    assert set(is_new) == {True, False}


def test_shocks_with_turnover():
    check(SHOCKED.set({"network.size": 3, "teaching.items": 4}), learner=PickerWithOwnFields)


def test_a_fresh_network_for_each_replicate():
    given = scenario(
        language=finite(np.eye(2)),
        network={"kind": "random", "size": 4, "probability": 0.4},
        teaching={"items": 1, "prefer": {"kind": "prestige"}},
        start={"grammar": "a", "seats": {"b": {"highest": "degree", "count": 1}}},
        record={"measures": ["diversity"]},
        resample_network=True,
    )
    slow = naive.simulate(given.to_dict() | {"replicates": 1000, "learners": [{}]}, seed=3)
    for engine in ("mesa", "array"):
        assert_same(simulated(given, engine, 120), slow, ["share:b", "diversity"])
    with pytest.raises(iterlearn.NoTheory, match="another network"):
        iterlearn.predict(given)


TALK = {"conversation": {"rounds": 2}}
MIXED = {"start": {"shares": {"a": 0.5, "c": 0.5}}}
VARIANTS = {
    "language": {"kind": "variants", "variants": ["x", "y", "z"]},
    "start": {"rates": [0.6, 0.4, 0]},
}
THREE = {"kind": "complete", "size": 3}
SIGNALS = {
    "language": {
        "kind": "signals",
        "meanings": [2],
        "signals": [3],
        "error": 0.1,
        "speaker": "careful",
    },
    "start": {"shares": {"a-b": 0.5, "c-c": 0.5}},
}
HALF = {"kind": "bayes", "weight": 0.4}
LANDMARKS = {
    "speech": {"language": finite(speech=np.eye(3)[[1, 2, 0]], noise=0.1)},
    "speech, many": {
        "language": finite(speech=np.eye(3)[[1, 2, 0]]),
        "network": THREE,
        "teaching": {"items": 2, "teachers": "many"},
        **MIXED,
    },
    "variants": VARIANTS
    | {"learners": [{"prior": [0.3, 1, 2]}], "record": {"measures": ["entropy"]}},
    "variants, mixed": VARIANTS
    | {
        "network": GRAPH,
        "learners": [
            {"policy": "mean", "share": 0.5},
            {"policy": "map", "share": 0.5, "prior": 0.7, "rule": HALF},
        ],
    },
    "weight, gaussian": {
        "language": {"kind": "gaussian", "noise": 1},
        "start": {"mean": 2},
        "learners": [{"rule": HALF}],
    },
    "weight, clitics": {
        "language": {"kind": "clitics"},
        "start": {"rate": 0.7},
        "learners": [{"rule": HALF}],
    },
    "mixture": MIXED
    | {
        "network": THREE,
        "teaching": {"items": 3, "teachers": "many"},
        "learners": [{"rule": {"kind": "mixture", "concentration": 0.7}}],
    },
    "talk on a graph": TALK
    | MIXED
    | {
        "network": GRAPH,
        "teaching": {
            "items": 1,
            "turnover": 0.6,
            "prefer": {"kind": "content", "appeal": {"a": 0, "b": 5}},
        },
    },
    "talk, conformist": TALK
    | MIXED
    | {
        "network": THREE,
        "teaching": {"items": 1, "prefer": PREFERENCES[3]},
        "learners": [{"policy": "map"}],
    },
    "talk after a change": TALK
    | MIXED
    | {
        "network": THREE,
        "teaching": {"items": 1, "turnover": 0.5},
        "changes": [{"at": 2, "set": {"learners.0.prior": [0.02, 0.96, 0.02]}}],
    },
    "talk, gaussian": TALK
    | {
        "language": {"kind": "gaussian", "noise": 1},
        "start": {"mean": 2, "variance": 1},
        "network": THREE,
    },
    "talk, clitics": TALK
    | {"language": {"kind": "clitics"}, "start": {"rate": 0.5}, "network": GRAPH},
    "overheard signals": TALK
    | SIGNALS
    | {"network": THREE, "teaching": {"items": 3, "teachers": "overheard", "turnover": 0.7}},
    "overheard variants": TALK
    | VARIANTS
    | {
        "network": THREE,
        "teaching": {"items": 5, "teachers": "overheard"},
        "learners": [{"prior": 0.2}],
    },
}


@pytest.mark.parametrize("name", LANDMARKS)
def test_landmark_mechanisms(name):
    check(scenario(**{"learners": [{}]} | LANDMARKS[name]))


def test_agents_talk_through_their_own_hooks():
    class Liar(iterlearn.agents.Learner):
        def speak(self, items):
            return np.array([0, 0, items]) if self.generation else super().speak(items)

    given = scenario(
        **TALK,
        language=finite(np.eye(3)),
        network=THREE,
        teaching={"items": 1, "teachers": "overheard"},
    )
    model = iterlearn.models.Population(given, learner=Liar)
    model.step()
    assert [each.lesson.tolist() for each in model.learners] == [[1, 0, 2]] * 3
    model.step()
    assert [each.lesson.tolist() for each in model.learners] == [[0, 0, 3]] * 3
    assert all(each.teachers[0].generation == 1 for each in model.learners)
