"""A subclass's own code is never skipped: by theory, by a shortcut, or by recording."""

import numpy as np
import pytest
from helpers import assert_mean, crowd, finite, predicted, scenario, simulated
from scipy import stats

import iterlearn
from iterlearn import agents, testing
from iterlearn.agents import Adults, Finite, Founders

TWO = finite([[0.8, 0.2], [0.3, 0.7]])
ENGINES = pytest.mark.parametrize("engine", ["mesa", "array"])


def flipping(base, method):
    """A registered subclass in which one method gives its answer backwards."""

    def flipped(self, *arguments):
        answer = getattr(base, method)(self, *arguments)
        return 1 - answer if method in ("draw", "marked_rate") else answer[..., ::-1]

    return iterlearn.language(name="own")(type("Own", (base,), {method: flipped}))


@pytest.mark.parametrize("method", ["speak", "speech", "hear", "draw"])
@pytest.mark.parametrize("keys", [{}, crowd(20, 3), {"teaching": {"items": 3, "redraw": "item"}}])
def test_theory_refuses_a_table_whose_science_is_overridden(method, keys):
    flipping(Finite, method)
    given = scenario(language=TWO | {"kind": "own"}, **keys)
    for ask in (iterlearn.predict, iterlearn.population_map):
        with pytest.raises(iterlearn.NoTheory, match=f"its own `{method}`"):
            ask(given)
    with pytest.raises(iterlearn.NoTheory):
        iterlearn.transition_matrix(given)
    assert iterlearn.plan(given, 0.1)["achieved"].isna().all()
    assert iterlearn.run(given).summary["theory"].isna().all()


@pytest.mark.parametrize(
    ("base", "method", "keys", "start"),
    [
        (agents.Clitics, "marked_rate", {}, {}),
        (agents.Frequency, "speak", {}, {"rate": 0.1}),
        (agents.Gaussian, "speak", {}, {"mean": 1}),
        (agents.Rafferty, "draw", {"bits": 3, "hidden": 1}, {"grammar": "000"}),
    ],
)
def test_and_any_other_language(base, method, keys, start):
    flipping(base, method)
    with pytest.raises(iterlearn.NoTheory, match=f"its own `{method}`"):
        iterlearn.predict(scenario(language={"kind": "own", **keys}, start=start))


def test_an_overridden_posterior_keeps_its_exact_theory():
    flipping(Finite, "posterior")
    given = scenario(language=TWO | {"kind": "own"}, teaching={"items": 2000}, generations=2)
    assert predicted(given, "share:a") == pytest.approx([1, 0, 1])


@ENGINES
@pytest.mark.parametrize("method", ["speak", "speech", "hear"])
def test_many_teachers_speak_as_the_subclass_says(engine, method):
    flipping(Finite, method)
    given = scenario(language=TWO | {"kind": "own"}, generations=1, **crowd(50, 5))
    k = np.arange(6)  # of the second sentence, which the founders now say with chance 0.8
    first, second = 0.2**k * 0.8 ** (5 - k), 0.7**k * 0.3 ** (5 - k)
    expected = stats.binom.pmf(k, 5, 0.8) @ (second / (first + second))
    assert_mean(simulated(given, engine, 40)["share:b"], [0, expected])


@ENGINES
def test_a_measure_of_the_posterior_does_not_depend_on_recording(engine):
    @iterlearn.language
    class Believed(Finite):
        def measures(self, adults, posterior):
            return {"belief": posterior[..., 0].mean(axis=1)}

    given = scenario(language=TWO | {"kind": "believed"}, network={"kind": "ring", "size": 6})
    on, off = (
        iterlearn.run(given.set({"record.learners": x}), engine=engine) for x in (True, False)
    )
    assert on.replicates.equals(off.replicates)
    believed = np.stack(on.learners["posterior"])[:, 0].reshape(-1, 6).mean(axis=1)
    assert on.replicates["belief"].to_numpy() == pytest.approx(believed)


def test_a_policy_or_rule_inherits_no_claim_about_code_that_it_replaced():
    @iterlearn.policy
    class Contrary(agents.Sample):
        def choose(self, posterior, situation):
            return posterior[..., ::-1] if isinstance(posterior, np.ndarray) else posterior.mean * 0

    @iterlearn.rule
    class Deaf(agents.Bayes):
        def learn(self, language, prior, lesson, rng):
            return super().learn(language, prior, 0 * lesson, rng)

    @iterlearn.rule
    class Stubborn(agents.Pearl):
        def follow(self, language, prior, items, rng):
            return super().follow(language, prior, items[:1], rng)

    long = scenario(language=TWO, teaching={"items": 2000}, generations=1)
    assert predicted(long.set({"learners.0.policy": Contrary}), "share:a")[1] == pytest.approx(0)
    assert predicted(long.set({"learners.0.rule": Deaf}), "share:a")[1] == pytest.approx(0.5)
    normal = scenario(language="gaussian", start={"mean": 1})
    for given in (
        normal.set({"learners.0.policy": Contrary}),
        normal.set({"learners.0.rule": Deaf}),
        scenario(language=TWO, learners=[{"rule": Stubborn}], **crowd(9, 5)),
    ):
        with pytest.raises(iterlearn.NoTheory):
            iterlearn.predict(given)


@ENGINES
def test_a_language_declares_traits_of_its_own(engine):
    @iterlearn.language
    class Loud(agents.Gaussian):
        trait_names = ("volume",)

        def founders(self, start):
            return Founders(super().founders(start).belief, volume=1.0)

        def learned_traits(self, lesson):
            return {"volume": lesson[..., 0]}

        def measures(self, adults, posterior):
            return {"volume": adults.traits["volume"].mean(axis=1)}

    result = iterlearn.run(scenario(language="loud", start={"mean": 0}), engine=engine)
    assert (
        result.replicates["volume"].tolist() == result.learners["volume"].tolist() == [1, 3, 3, 3]
    )


@ENGINES
def test_a_language_written_for_release_1_keeps_its_rate(engine):
    @iterlearn.language
    class Old(agents.Gaussian):
        def founders(self, start):
            belief, _ = super().founders(start)
            return Founders(belief, 2.0)

        def learned_rate(self, lesson):
            return lesson[..., 1] / lesson[..., 0]

        def speak(self, adults, items, rng):
            _, choice, rate = adults._replace(rate=adults.rate + 1)
            return super().speak(Adults(rate, choice, rate), items, rng)

    given = scenario(language="old", start={"mean": 0}, teaching={"items": 10**12})
    assert simulated(given, engine, 1)["estimate"][0] == pytest.approx([0, 3, 4, 5], abs=1e-4)
    testing.check_language("old", {"mean": 0})


@pytest.mark.parametrize(
    "rule", ["pearl", "briscoe", {"kind": "briscoe", "update": "count"}], ids=str
)
def test_a_sentence_that_favours_neither_grammar_is_skipped(rule):
    keys = {"learners": [{"rule": rule}], "start": {"grammar": "b"}, **crowd(400, 400)}
    given = scenario(language=finite([[0.3, 0.7, 0], [0, 0.7, 0.3]]), generations=1, **keys)
    assert predicted(given, "share:b")[1] > 0.99
    assert_mean(simulated(given, replicates=20)["share:b"], predicted(given, "share:b"))


@pytest.mark.parametrize("items", [1e3, 1e7, 1e11, 1e15])
@pytest.mark.parametrize("form", ["plain", "one", "compiled"])
def test_ties_and_priors_survive_any_length(items, form):
    def posterior(table, prior, lesson):
        language = Finite(list("abc")[: len(table)], table)
        language = language.compiled() if form == "compiled" else language
        lessons = np.array(lesson if form == "one" else [lesson])
        return language.posterior(np.array(prior), lessons).ravel()

    mirrored = [[0.6, 0.3, 0.1], [0.1, 0.3, 0.6], [0.1, 0.1, 0.8]]
    tenth = items / 10
    assert posterior(mirrored, [0.3, 0.6, 0.1], [3 * tenth, 4 * tenth, 3 * tenth]) == pytest.approx(
        [1 / 3, 2 / 3, 0], abs=1e-10
    )
    by_product = [[0.2, 0.3, 0.5], [0.1, 0.6, 0.3]]
    assert posterior(by_product, [0.45, 0.55], [items / 2, items / 2, 0]) == pytest.approx(
        [0.45, 0.55], abs=1e-10
    )
    # One item more is still evidence, as long as rounding leaves room for it.
    if items < 1e14:
        assert posterior(mirrored[:2], [0.5, 0.5], [tenth + 1, tenth, tenth])[0] == pytest.approx(
            6 / 7, abs=1e-4
        )


def test_close_grammars_are_still_told_apart_by_a_long_lesson():
    gap = 2.0**-26
    language = Finite(["a", "b"], [[0.5, 0.5], [0.5 + gap, 0.5 - gap]])
    odds = np.exp(5e14 * np.log1p(-4 * gap**2))
    found = language.posterior(np.array([0.5, 0.5]), np.array([5e14, 5e14]))
    assert found[1] == pytest.approx(odds / (1 + odds), abs=1e-6)


GAUSSIAN = {"language": "gaussian", "start": {"mean": 2.0}, "replicates": 3}


def test_a_plug_ins_own_keys_are_no_claims_to_theory():
    @iterlearn.policy
    class Upper(iterlearn.agents.Policy):
        quantile: float = 0.25
        decisive: bool = True

        def choose(self, posterior, situation):
            return posterior.point(posterior.quantile(1 - self.quantile))

    with pytest.raises(iterlearn.NoTheory):
        iterlearn.predict(scenario(**GAUSSIAN, learners=[{"policy": "upper"}]))


@pytest.mark.parametrize("engine", ["mesa", "array"])
def test_languages_in_the_manner_of_release_1(engine):
    @iterlearn.language
    class Old(iterlearn.agents.Gaussian):
        traits: int = 3

        def founders(self, start):
            return super().founders(start)._replace(rate=0.3)

        def measures(self, adults, posterior):
            assert len(adults) == 3
            by_population = {"kept": adults.rate.mean(axis=1), "each": adults.grammar.mean(axis=1)}
            return by_population | {"one": adults.grammar.mean()}

    table = iterlearn.run(scenario(**GAUSSIAN | {"language": "old"}), engine=engine).replicates
    assert (table["kept"] == 0.3).all()
    assert table["one"].equals(table["each"])
    assert table["one"].nunique() > 3
