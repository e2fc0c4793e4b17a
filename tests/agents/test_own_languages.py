"""What a user's language may add: joined lessons, random learning, names and colours."""

import base64
import zlib

import cloudpickle
import numpy as np
import pytest
from helpers import ENGINES, TABLE, assert_mean, crowd, scenario, simulated

import iterlearn
from iterlearn import InputError, NoTheory, Notice, testing
from iterlearn.agents import Finite, Gaussian, Learner, SimpleLanguage
from iterlearn.pages.learners import replicate_data
from iterlearn.plots.recorded import recorded_replicate

both_engines = pytest.mark.parametrize("engine", ENGINES)
TALK = {"network": {"kind": "complete", "size": 4}, "conversation": {"rounds": 2}}


class Tally(SimpleLanguage):
    """A learner keeps how many items it heard, and one more than the mean of their depths."""

    def say(self, grammar, items, rng):
        return [{"depth": grammar[1]}] * items

    def learn(self, lesson, rng):
        return [len(lesson), np.mean([item["depth"] for item in lesson]) + 1]


class Table(Finite):
    def __init__(self):
        super().__init__(list("abc"), TABLE)


class Speaking(Learner):
    def speak(self, items):
        return super().speak(items)


def using(parent, start=None, /, members=None, **keys):
    """Return a scenario whose language is a subclass of `parent` with these `members`."""
    subclass = type("Mine", (parent,), members or {})
    iterlearn.language(name="mine")(lambda: subclass())
    usual = {Tally: {"grammar": [0, 0]}, Gaussian: {"mean": 0.0}, Table: {"grammar": "a"}}
    return scenario(language="mine", start=start or usual[parent], **keys)


def last_learners(given, **keys):
    learners = iterlearn.run(given.set({"replicates": 1}), **keys).learners
    return learners[learners["generation"] == learners["generation"].max()]


RUNS = [{"engine": "array"}, {"engine": "mesa"}, {"learner": Speaking}]


@pytest.mark.parametrize("how", RUNS)
@pytest.mark.parametrize(("keys", "heard"), [({}, 3), (crowd(4, 9), 9), (TALK, 5)])
def test_lists_of_items_are_joined(how, keys, heard):
    grammars = np.stack(last_learners(using(Tally, **keys), **how)["weights"])
    assert (grammars[:, 0] == heard).all()
    assert keys is TALK or (grammars[:, 1] == 3).all()


@pytest.mark.parametrize("how", RUNS)
@pytest.mark.parametrize("keys", [crowd(4, 60), TALK])
def test_a_language_joins_its_own_lessons(how, keys):
    members = {"join_lessons": lambda self, parts, rng: [1, 14]}
    posteriors = np.stack(
        last_learners(using(Gaussian, members=members, **keys), **how)["posterior"]
    )
    assert np.allclose(posteriors, [7, 0.5])


@both_engines
def test_speech_is_not_pooled_past_a_join(engine):
    members = {"join_lessons": lambda self, parts, rng: [0, 0, 500]}
    given = using(Table, members=members, **crowd(5, 60))
    assert (simulated(given, engine, 3)["share:c"][:, 1:] == 1).all()
    with pytest.raises(NoTheory, match="join_lessons"):
        iterlearn.predict(given)
    with pytest.raises(InputError, match="join_lessons"):
        iterlearn.run(given.set({"teaching.teachers": "overheard", "conversation.rounds": 1}))


@both_engines
def test_a_posterior_that_takes_rng_is_drawn_for_each_learner(engine):
    def posterior(self, prior, lesson, rng):
        return np.eye(3)[rng.choice(3, lesson.shape[:-1], p=[0.2, 0.3, 0.5])]

    given = using(Table, members={"posterior": posterior}, generations=1, teaching={"items": 1})
    first, second = (simulated(given, engine, 300)["share:c"][:, 1] for _ in range(2))
    assert_mean(first, 0.5)
    assert np.array_equal(first, second)


@pytest.mark.parametrize("theory", [iterlearn.predict, iterlearn.transition_matrix])
def test_a_posterior_that_names_rng_has_no_theory_even_if_it_seldom_draws(theory):
    members = {"posterior": lambda self, prior, lesson, rng: Finite.posterior(self, prior, lesson)}
    with pytest.raises(NoTheory, match="rng"):
        theory(using(Table, members=members))


@pytest.mark.parametrize("name", ["join_lessons", "grammar_name", "grammar_colour", "colour_label"])
def test_a_subclass_may_use_these_names_for_its_own_keys_and_helpers(name):
    keys = {"start": {"mean": 1.0}, "replicates": 2, **crowd(3, 4)}
    expected = iterlearn.run(scenario(language="gaussian", **keys))
    with_key = type("Keyed", (Gaussian,), {"__annotations__": {name: float}, name: 1.0})
    with_helper = type("Helped", (Gaussian,), {name: lambda self: 1 / 0})
    for subclass in (with_key, with_helper):
        iterlearn.language(subclass)
        language = {"kind": "keyed", name: 2.0} if subclass is with_key else "helped"
        result = iterlearn.run(scenario(language=language, **keys))
        assert result.summary.equals(expected.summary)
        assert result.learners.columns.equals(expected.learners.columns)


def test_a_method_with_other_parameters_gets_a_notice():
    with pytest.warns(Notice, match=r"`join_lessons` only if it takes \(self, parts, rng\)"):
        iterlearn.run(using(Gaussian, members={"join_lessons": lambda self, parts: parts[0]}))


@both_engines
@pytest.mark.parametrize(
    ("parent", "method", "function", "message"),
    [
        (Tally, "say", lambda self, grammar, items, rng: grammar, "Return a list"),
        (Tally, "learn", lambda self, lesson, rng: [1, 2, 3], r"founders' grammar, \(2,\)"),
        (Tally, "learn", lambda self, lesson, rng: [1, np.nan], "finite numbers"),
        (Tally, "learn", lambda self, lesson, rng: None, "returned None"),
        (Tally, "learn", lambda self, lesson, rng: 1 / 0, "ZeroDivisionError"),
        (Tally, "grammar_name", lambda self, grammar: 3, "Return text"),
        (Tally, "grammar_colour", lambda self, grammar: "red", "one finite number"),
        (Gaussian, "grammar_colour", lambda self, grammar: np.nan, "one finite number"),
        (Gaussian, "join_lessons", lambda self, parts, rng: parts, r"one part's shape, \(2,\)"),
    ],
)
def test_a_bad_answer_names_its_method(engine, parent, method, function, message):
    given = using(parent, members={method: function}, **crowd(3, 9))
    with pytest.raises(InputError, match=rf"Mine\.{method} .*{message}"):
        iterlearn.run(given, engine=engine)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"learners.0.prior": [0.5, 0.5]}, "prior.*have none"),
        ({"learners.0.rule": {"kind": "bayes", "weight": 2}}, "cannot be weighted"),
        ({"start.grammar": "a"}, "start.grammar.*needs numbers"),
        ({"start.groups": [{"seats": [0], "grammar": [1, 2, 3]}]}, "has the shape"),
    ],
)
def test_bad_keys_of_a_simple_language(settings, message):
    with pytest.raises(InputError, match=message):
        iterlearn.run(using(Tally, **crowd(2, 3)).set(settings))


@both_engines
def test_a_simple_language_goes_with_policies_mechanisms_and_changes(engine):
    @iterlearn.policy
    def doubling(posterior, lesson):
        return posterior.mean * [2, 1]

    @iterlearn.mechanism
    class Idle(iterlearn.models.Mechanism):
        """Does nothing."""

        def on_birth(self, speakers, rng):
            pass

    keys = {
        "learners": [{"policy": doubling}],
        "mechanisms": [Idle],
        "changes": [{"at": 2, "set": {"teaching.items": 5}}],
    }
    given = using(Tally, **keys, **crowd(3, 4))
    assert np.stack(last_learners(given, engine=engine)["weights"]).tolist() == [[10, 3]] * 3
    assert replicate_data(iterlearn.run(given, engine=engine))["belief"] == "certain"


@both_engines
def test_names_and_colours_are_saved_for_pictures_and_the_page(engine, tmp_path):
    members = {
        "colour_label": "depth",
        "grammar_name": lambda self, grammar: f"<b>{grammar[1]:g} deep",
        "grammar_colour": lambda self, grammar: 10 * grammar[1],
    }
    iterlearn.run(using(Tally, members=members), tmp_path / "out", engine=engine)
    del iterlearn.language.kinds["mine"]
    result = iterlearn.load(tmp_path / "out")
    colouring = recorded_replicate(result, 0).colouring(None)
    assert (colouring.name, colouring.values.ravel().tolist()) == ("depth", [0, 10, 20, 30])
    page = replicate_data(result)
    assert page["vectorNames"] == [f"<b>{depth} deep" for depth in range(4)]
    (on_page,) = page["colourings"]
    assert (on_page["title"], on_page["array"], on_page["span"]) == ("depth", "grammar", [0, 30])
    packed = zlib.decompress(base64.b64decode(page["arrays"]["grammar"]["bytes"]))
    assert np.frombuffer(packed, np.float32).tolist() == [0, 0, 10, 1, 20, 2, 30, 3]
    assert "Bayes" not in (tmp_path / "out" / "methods.md").read_text("utf-8")
    with pytest.raises(InputError, match="no belief"):
        iterlearn.plots.belief(result)


def test_a_language_that_has_been_checked_can_still_be_subclassed():
    @iterlearn.language
    class Parent(Tally):
        noise: float = 30.0

    cloudpickle.loads(cloudpickle.dumps(Parent))  # as every check in `testing` does

    @iterlearn.language
    class Child(Parent):
        pass

    assert Child().noise == 30
    assert iterlearn.language.kinds["child"].defaults == {"noise": 30}


def test_check_language_tries_names_and_colours():
    iterlearn.language(type("Mine", (Tally,), {"grammar_colour": lambda self, grammar: "red"}))
    with pytest.raises(InputError, match="grammar_colour"):
        testing.check_language("mine", start={"grammar": [0, 0]})


@both_engines
@pytest.mark.parametrize("teachers", ["one", "many"])
def test_a_measure_sees_the_teacher_who_gave_most_items(engine, teachers):
    @iterlearn.measure
    def taught_by(teacher_grammar):
        return dict(enumerate(teacher_grammar))

    given = scenario(
        network={"kind": "complete", "size": 2},
        teaching={"items": 5, "teachers": teachers},
        start={"grammar": "a", "seats": {"c": [1]}},
        record={"measures": [taught_by]},
        generations=12,
        replicates=1,
    )
    result = iterlearn.run(given, engine=engine)
    held = result.learners["grammar"].map("abc".index).to_numpy(int).reshape(-1, 2)
    seen = result.replicates[["taught_by:0", "taught_by:1"]].to_numpy()
    assert seen[0].tolist() == [0, 2]
    main = result.lessons.sort_values("items").drop_duplicates(["generation", "seat"], keep="last")
    assert len(main) == 24
    for row in main.itertuples():
        teacher = held[row.teacher_generation, int(row.teacher_seat)]
        assert seen[row.generation, int(row.seat)] == teacher
