"""The landmark models against values from an independent implementation."""

import itertools
import json

import numpy as np
import pytest
from helpers import DATA, crowd, finite, predicted, scenario
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate

import iterlearn
from iterlearn import plots, runs
from iterlearn.agents import Dirichlet, Finite, Mixture, Signals
from iterlearn.agents.counts import lessons
from iterlearn.models import second_eigenvalue, stationary_laws
from iterlearn.scenario.build import build

VALUES = json.loads((DATA / "landmarks.json").read_text())
HOLISTIC = {"grammar": "aa-ab-bb-ba"}


def cases(name):
    return pytest.mark.parametrize("case", VALUES[name], ids=lambda x: str(list(x.values())[:4]))


def by_class(given, chances):
    return np.array([chances[own].sum() for own in build(given).spec.outcomes.classes.values()])


def powered(case):
    return {"kind": "power", "exponent": float(case["exponent"])}


@pytest.mark.parametrize("assume", ["literal", "speaker"])
def test_kirby_2015(assume):
    wanted, keys = VALUES["kirby_2015"], {"speaker": {"ambiguity": 2}, "assume": assume}
    given = scenario(
        language={"kind": "signals", **keys}, learners=[{"prior": "compressible"}], start=HOLISTIC
    )
    language = Signals(**keys)
    prior, own = language.prior("compressible"), wanted["assume"][assume]
    assert by_class(given, np.ones(256)).tolist() == wanted["sizes"]
    assert by_class(given, prior) == pytest.approx(wanted["class_prior"], rel=1e-9)
    lesson = 2.0 * np.isin(language.sentences, ["00:aa", "01:ab", "10:bb", "11:ba"])
    assert by_class(given, language.posterior(prior, lesson)) == pytest.approx(
        own["posterior"], rel=1e-8
    )
    matrix = iterlearn.transition_matrix(given.set({"teaching.items": 5}))
    assert by_class(given, stationary_laws(matrix)[0]) == pytest.approx(own["stationary"], rel=1e-8)
    assert second_eigenvalue(matrix) == pytest.approx(own["lambda2"])


@cases("kirby_2007")
def test_kirby_2007(case):
    learner = {"prior": {"regularity": case["alpha"]}, "policy": powered(case)}
    language = {"kind": "signals", "classes": "pattern"}
    given = scenario(
        language=language, learners=[learner], start=HOLISTIC, teaching={"items": case["items"]}
    )
    (law,) = stationary_laws(iterlearn.transition_matrix(given))
    assert by_class(given, law) / [4, 48, 36, 144, 24] == pytest.approx(case["each"], abs=1e-9)


@cases("griffiths_2007")
def test_griffiths_2007(case):
    learner = {"prior": {"compositional": case["alpha"]}, "policy": powered(case)}
    language = {"kind": "griffiths_kalish", "error": case["error"]}
    given = scenario(
        language=language, learners=[learner], start=HOLISTIC, teaching={"items": case["items"]}
    )
    (law,) = stationary_laws(iterlearn.transition_matrix(given))
    assert by_class(given, law)[1] == pytest.approx(case["compositional"], abs=1e-9)


@cases("many_teachers")
def test_many_teachers_and_mixtures(case):
    rule = {"kind": "mixture", "concentration": case["alpha"]} if case["alpha"] else "bayes"
    language, learners = finite([[0.95, 0.05], [0.05, 0.95]]), [{"prior": [0.4, 0.6], "rule": rule}]
    given = scenario(language=language, learners=learners, **crowd(9, case["items"]))
    assert list(map(iterlearn.population_map(given), (0.2, 0.5))) == pytest.approx(case["next"])
    assert np.array(iterlearn.fixed_points(given)) == pytest.approx(
        np.array(case["points"]), abs=1e-9
    )


@cases("reali_2010")
def test_reali_2010(case):
    count, items = case["variants"], case["items"]
    given = scenario(
        language={"kind": "variants", "variants": list("wxyz"[:count])},
        learners=[{"policy": case["policy"], "prior": case["alpha"] / count}],
        teaching={"items": items},
        start={"rates": {"w": 1}},
    )
    matrix, rates = iterlearn.transition_matrix(given), lessons(items, count)[0] / items
    (law,) = stationary_laws(matrix)
    found = (
        law[rates.max(axis=1) == 1].sum(),
        law @ (1 - (rates**2).sum(axis=1)),
        second_eigenvalue(matrix),
    )
    assert found == pytest.approx((case["alone"], case["diversity"], case["lambda2"]))


@cases("nowak_2001")
@pytest.mark.parametrize("accuracy", ["0.95", "0.99"])
def test_nowak_2001(case, accuracy):
    count = case["grammars"]
    noise = (1 - float(accuracy)) * count / (count - 1)
    prefer = {"kind": "fitness", "payoff": case["payoff"], "baseline": case["baseline"]}
    given = scenario(
        generations=400,
        language=Finite(list(map(str, range(count))), np.eye(count), noise=noise),
        learners=[{"policy": "map"}],
        network={"kind": "complete", "size": 9},
        teaching={"items": 1, "prefer": prefer},
        start={"grammar": "0"},
    )
    assert predicted(given, "share:0")[-1] == pytest.approx(case[accuracy], abs=1e-8)


def test_a_careful_speaker_and_other_sizes():
    language = Signals(speaker="careful")
    assert 4 * language.spoken_table[language.index("aa-aa-ab-ba"), 0] == pytest.approx(0.6)
    small = Signals(meanings=[3], signals=[3])
    assert {k: len(x) for k, x in small.default_classes().items()} == {
        "degenerate": 3,
        "holistic": 0,
        "compositional": 6,
        "other": 18,
    }


@settings(max_examples=8)
@given(st.integers(0, 200), st.integers(1, 200), st.sampled_from([1, 2.5, 40]))
def test_a_mixture_of_two_against_its_integral(first, second, alpha):
    language, prior = Finite(["a", "b"], [[0.9, 0.1], [0.3, 0.7]]), np.array([0.5, 0.5])

    def weighed(x, power):
        rate, best = 0.3 + 0.6 * x, min(max(first / (first + second), 0.3), 0.9)
        return x**power * (rate / best) ** first * ((1 - rate) / (1 - best)) ** second

    whole, part = (
        integrate.quad(weighed, 0, 1, (k,), weight="alg", wvar=(alpha / 2 - 1,) * 2, epsabs=0)[0]
        for k in (0, 1)
    )
    belief = Mixture(alpha).learn(language, prior, np.array([first, second]), None)
    assert belief[0] == pytest.approx(part / whole, rel=1e-6)


@pytest.mark.parametrize("batch_cells", [200, 2_000_000])
@pytest.mark.parametrize("grammars", [1, 2, 3, 4])
def test_a_mixture_sums_over_who_said_what_in_lessons_of_any_length(
    grammars, batch_cells, monkeypatch
):
    monkeypatch.setattr("iterlearn.agents.rules.mixture._BATCH_CELLS", batch_cells)
    rng = np.random.default_rng(grammars)
    table, prior = rng.dirichlet(np.ones(3), 4), np.zeros(4)
    prior[:grammars] = rng.dirichlet(np.ones(grammars))
    heard = np.array([[1, 0, 1], [0, 0, 0], [2, 2, 1], [0, 1, 0], [0, 5, 0], [0, 2, 0], [0, 0, 0]])
    beliefs = Mixture(1.5).learn(Finite(list("abcd"), table.tolist()), prior, heard, None)
    for lesson, belief in zip(heard, beliefs, strict=True):
        items, total = np.repeat(range(3), lesson), np.zeros(4)
        for sources in itertools.product(range(grammars), repeat=len(items)):
            urn, chance = 1.5 * prior, 1.0
            for source, item in zip(sources, items, strict=True):
                chance *= urn[source] * table[source, item]
                urn[source] += 1
            total += chance * urn
        assert belief == pytest.approx(total / total.sum(), rel=1e-12)


def test_a_mixture_that_expects_one_grammar_is_bayes():
    language, prior = Finite(list("abc"), finite()["likelihood"]), np.array([0.2, 0, 0.8])
    heard = lessons(4, 3)[0]
    assert Mixture(1e-12).learn(language, prior, heard, None) == pytest.approx(
        language.posterior(prior, heard)
    )


def test_tiny_pseudo_counts_still_give_rates():
    rates = Dirichlet(np.full((1000, 3), 1e-30)).draw(np.random.default_rng(0))
    assert (rates.max(axis=1) == 1).all()
    assert rates.mean(axis=0) == pytest.approx([1 / 3] * 3, abs=4.75 * 0.47 / 1000**0.5)


def test_a_subclass_with_a_weight_of_its_own_is_not_weighted_twice():
    @iterlearn.rule
    class Tempered(iterlearn.agents.Bayes):
        weight: float = 0.5

        def learn(self, language, prior, lesson, rng):
            return super().learn(language, prior, lesson * self.weight, rng)

    own, built_in = (
        scenario(learners=[{"rule": {"kind": x, "weight": 0.3}}]) for x in ("tempered", "bayes")
    )
    assert predicted(own, "share:a") == pytest.approx(predicted(built_in, "share:a"))


SIGNALS = {"language": "signals", "start": HOLISTIC}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (
            SIGNALS | {"language": {"kind": "signals", "meanings": [3, 3]}},
            "meanings: 262,144 grammars is past",
        ),
        (
            SIGNALS | {"language": {"kind": "signals", "speaker": "lazy"}},
            "language.speaker: should be 'literal' or",
        ),
        (
            SIGNALS | {"learners": [{"prior": "simple"}]},
            'prior: should be "uniform", "compressible"',
        ),
        (
            SIGNALS | {"learners": [{"rule": {"kind": "mixture", "concentration": 1}}]},
            "terms for a lesson",
        ),
        ({"language": finite(speech=[[1, 0]])}, "language.speech: needs 3 rows of 3"),
        ({"language": finite(speach=1)}, "Did you mean 'speech'"),
        (
            {"language": {"kind": "variants", "variants": ["x", "y"]}, "start": {"rates": [1]}},
            "start.rates: has 1 entries",
        ),
        ({"learners": [{"policy": "mean"}]}, "named grammars have no mean"),
        (crowd(2, 1, teachers="overheard"), "teaching.teachers: overhears a conversation"),
        (
            {"conversation": {"rounds": 1}, "learners": [{"rule": "trigger"}]},
            "conversation: has learners weigh",
        ),
    ],
)
def test_what_makes_no_sense_is_refused(keys, message):
    with pytest.raises(iterlearn.InputError, match=message):
        build(scenario(**keys))


@pytest.mark.parametrize("name", [name for name in runs.names() if name[-4:].isdigit()])
def test_a_landmark_is_a_short_file(name):
    assert len(runs.path(name).read_text("utf-8").splitlines()) < 30


def test_pictures_of_a_large_language():
    result = iterlearn.run(scenario(**SIGNALS, generations=6, replicates=5), engine="array")
    held = result.learners["grammar"].astype(str).tolist()
    assert "-".join(text.get_text() for text in plots.mapping(result).axes[0].texts) == "-".join(
        held
    )
    layers = plots.classes(result).axes[0].collections
    top = layers[0].get_paths()[0].vertices[:, 1].max()
    assert top == result.summary.query("measure == 'class:degenerate'")["mean"].max()
    plain = iterlearn.run(
        scenario(language={"kind": "rafferty", "bits": 6, "hidden": 4}, start={"grammar": "1" * 6})
    )
    legend = [text.get_text() for text in plots.genealogy(plain).axes[0].get_legend().texts]
    assert sorted(legend) == sorted(plain.learners["grammar"].unique())
