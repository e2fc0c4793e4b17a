"""A user's rule works on every language, and may ask which teacher said what."""

import numpy as np
import pytest
from helpers import assert_mean, predicted, scenario, simulated

import iterlearn
from iterlearn import testing
from iterlearn.agents import Learner, Rule
from iterlearn.models import Population

ENGINES = ["mesa", "array"]
HALF = {"kind": "bayes", "weight": 0.5}
LANGUAGES = {
    "frequency": ({"kind": "frequency"}, {"rate": 0.9}, "rate"),
    "variants": ({"kind": "variants", "variants": list("xy")}, {"rates": [0.9, 0.1]}, "rate:x"),
    "gaussian": ({"kind": "gaussian"}, {"mean": 3.0}, None),
    "regression": ({"kind": "regression"}, {"mean": [1.0, 2.0]}, None),
    "clitics": ({"kind": "clitics"}, {"grammar": "CIP", "rate": 0.6}, "rate"),
    "rafferty": ({"kind": "rafferty", "bits": 30, "hidden": 20}, {"grammar": "0" * 30}, None),
}


def register_forgetful(form):
    if form == "class":

        @iterlearn.rule
        class Forgetful(Rule):
            def learn(self, language, prior, lesson, rng):
                return language.posterior(prior, language.weighted(lesson, 0.5))

        return

    @iterlearn.rule(batched=form == "batched")
    def forgetful(lesson, prior, language):
        return language.posterior(prior, language.weighted(lesson, 0.5))


def with_rule(name, rule, **keys):
    language, start, _ = LANGUAGES[name]
    usual = {"teaching": {"items": 4}, "generations": 3, "replicates": 6}
    return scenario(language=language, start=start, learners=[{"rule": rule}], **usual | keys)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("form", ["function", "batched", "class"])
@pytest.mark.parametrize("name", LANGUAGES)
def test_a_rule_gives_the_same_run_as_the_built_in_one_that_it_copies(name, form, engine):
    register_forgetful(form)
    network = {"kind": "complete", "size": 3}
    own, built_in = (
        simulated(with_rule(name, rule, network=network), engine, 6) for rule in ("forgetful", HALF)
    )
    for measure, values in built_in.items():
        assert own[measure] == pytest.approx(values, nan_ok=True)


@pytest.mark.parametrize("name", ["frequency", "variants", "clitics"])
def test_a_rule_of_the_counts_alone_keeps_its_theory(name):
    register_forgetful("function")
    measure = LANGUAGES[name][2]
    own = predicted(with_rule(name, "forgetful"), measure)
    assert own == pytest.approx(predicted(with_rule(name, HALF), measure))
    assert own[-1] != pytest.approx(predicted(with_rule(name, "bayes"), measure)[-1])


@pytest.mark.parametrize("name", ["gaussian", "regression", "rafferty"])
def test_theory_does_not_take_an_unknown_rule_for_bayes(name):
    register_forgetful("function")
    with pytest.raises(iterlearn.NoTheory):
        iterlearn.predict(with_rule(name, "forgetful"))


@pytest.mark.parametrize("teachers", ["one", "many"])
def test_a_memory_limit_on_rates_remembers_the_last_items(teachers):
    @iterlearn.rule
    def last_two(items, prior, language):
        return language.posterior(prior, np.bincount(items[-2:], minlength=2).astype(float))

    keys = {"network": {"kind": "complete", "size": 50}, "generations": 1, "replicates": 40}
    limited = with_rule(
        "frequency", "last_two", teaching={"items": 9, "teachers": teachers}, **keys
    )
    short = with_rule("frequency", "bayes", teaching={"items": 2, "teachers": teachers}, **keys)
    assert_mean(simulated(limited, "array", 200)["rate"], predicted(short, "rate"))
    with pytest.raises(iterlearn.NoTheory, match="order or chance"):
        iterlearn.predict(limited)


def test_a_rule_may_return_one_grammar_and_passes_its_check():
    @iterlearn.rule
    def matching(lesson):
        return lesson[1] / lesson.sum()

    testing.check_rule(matching, language="frequency", start={"rate": 0.7})
    assert predicted(with_rule("frequency", "matching"), "rate") == pytest.approx([0.9] * 4)


@pytest.mark.parametrize(
    ("name", "answer", "message"),
    [("frequency", [0.5, 0.5], "shape"), ("frequency", 2.0, "range"), ("gaussian", np.nan, "NaN")],
)
def test_a_wrong_kind_of_belief_is_refused(name, answer, message):
    iterlearn.rule(name="odd")(lambda lesson: answer)
    with pytest.raises(iterlearn.InputError, match=f"rule 'odd'.*{message}"):
        iterlearn.run(with_rule(name, "odd"))


def test_rules_that_need_sentences_or_a_table_say_so():
    iterlearn.rule(name="ordered")(lambda items: items)
    with pytest.raises(iterlearn.InputError, match="no list of sentences"):
        iterlearn.run(with_rule("gaussian", "ordered"))
    for built_in in ("mle", "subset", "trigger", {"kind": "mixture", "concentration": 1}):
        with pytest.raises(iterlearn.InputError, match="needs a table"):
            iterlearn.run(with_rule("frequency", built_in))


COPY = {"kind": "finite", "grammars": ["a", "b"], "likelihood": [[1, 0], [0, 1]]}


class Picking(Learner):
    def pick_teacher(self, elders):
        return super().pick_teacher(elders)


def voting(**teaching):
    """Seat 0 says nine items in ten, and seat 1 is the only one with the grammar b."""
    edges = [[teacher, seat, weight] for teacher, weight in [(0, 9), (1, 1)] for seat in (0, 1)]
    return scenario(
        language=COPY,
        network={"kind": "graph", "edges": edges},
        teaching={"items": 300, "teachers": "many"} | teaching,
        start={"grammar": "a", "seats": {"b": [1]}},
        learners=[{"rule": "vote"}],
        generations=1,
        replicates=1,
    )


@pytest.fixture
def heard():
    lessons = []

    @iterlearn.rule
    def vote(by_teacher, lesson):
        assert (by_teacher.sum(axis=0) == lesson).all()
        lessons.append(by_teacher)
        votes = (by_teacher > 0).sum(axis=0)
        return votes / votes.sum()

    return lessons


@pytest.mark.parametrize("how", [{"engine": "array"}, {"engine": "mesa"}, {"learner": Picking}])
def test_each_teacher_is_one_row_even_when_heard_at_several_ages(heard, how):
    staying = {"teaching.depth": 3, "teaching.turnover": 0.3, "generations": 12}
    mixed = {"network": {"kind": "complete", "size": 4}, "start": {"shares": {"a": 0.5, "b": 0.5}}}
    result = iterlearn.run(voting().set(staying | mixed), **how)
    heard_from = result.lessons.groupby(["generation", "seat"]).size()
    # The first call is the trial that every plug-in gets before a run.
    assert sorted(map(len, heard[1:])) == sorted(heard_from)
    assert all((rows > 0).sum(axis=1).tolist() == [1] * len(rows) for rows in heard)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_quiet_teacher_has_the_same_vote(heard, engine):
    assert_mean(simulated(voting(), engine, 300)["share:a"], [0.5, 0.5])
    with pytest.raises(iterlearn.NoTheory, match="tells its teachers apart"):
        iterlearn.predict(voting())


def test_with_one_teacher_there_is_one_row_and_theory(heard):
    assert predicted(voting(teachers="one"), "share:a")[-1] == pytest.approx(0.9)
    assert {rows.shape for rows in heard} == {(1, 2)}


def test_by_teacher_is_refused_where_the_teachers_are_not_known(heard):
    class Doubling(Learner):
        def learn(self, lesson):
            super().learn(2 * lesson)

    with pytest.raises(iterlearn.InputError, match="another lesson"):
        Population(voting(), learner=Doubling).step()
    with pytest.raises(iterlearn.InputError, match="without their speakers"):
        iterlearn.run(voting().set({"conversation.rounds": 2}))
    iterlearn.rule(name="together", batched=True)(lambda by_teacher: by_teacher)
    with pytest.raises(iterlearn.InputError, match="cannot be batched"):
        iterlearn.run(voting().set({"learners.0.rule": "together"}))


def test_a_parameter_by_teacher_with_a_default_stays_a_key():
    @iterlearn.rule
    def released(lesson, by_teacher=False):
        return np.eye(2)[int(by_teacher)]

    given = voting(teachers="one").set(
        {"learners.0.rule": {"kind": "released", "by_teacher": True}}
    )
    assert predicted(given, "share:b")[-1] == 1
