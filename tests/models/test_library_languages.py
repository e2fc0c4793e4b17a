"""The bundled models `overhypotheses` and `lexicon`, against independently computed values."""

from itertools import permutations

import numpy as np
import pytest
from helpers import ENGINES, ERRORS, assert_mean, predicted, simulated

import iterlearn
from iterlearn.scenario.build import build

# By generation, each measure's mean and the standard error of that reference value.
LEXICON = {
    1: {"error": (13 / 27, 0), "distinct_words": (14, 0), "structure": (5.132, 0.009)},
    5: {"error": (0.325, 0.002), "distinct_words": (5.89, 0.03), "structure": (4.33, 0.03)},
    10: {"error": (0.259, 0.002), "distinct_words": (3.70, 0.03), "structure": (3.19, 0.04)},
}


@pytest.fixture
def lexicon():
    """The names in the plug-in file of the example."""
    iterlearn.Scenario.read("lexicon")
    return iterlearn.measure.kinds["structure"].maker.__globals__


@pytest.mark.parametrize(
    ("marked", "grammar", "chance"), [([5, 1], "alpha 1", 0.303676), ([3] * 3, "alpha 10", 0.52407)]
)
def test_the_posterior_on_alpha(marked, grammar, chance):
    spec = build(iterlearn.Scenario.read("overhypotheses")).spec
    posterior = spec.language.posterior(spec.at(0).types[0].prior, np.bincount(marked, minlength=7))
    assert posterior[spec.language.index(grammar)] == pytest.approx(chance, abs=1e-6)


def test_the_chain_of_alphas_forgets_at_its_second_eigenvalue():
    given = iterlearn.Scenario.read("overhypotheses")
    eigenvalues = np.sort(np.abs(np.linalg.eigvals(iterlearn.transition_matrix(given))))
    assert eigenvalues[-2] == pytest.approx(0.825087, abs=1e-6)
    gap = 5 / 9 - predicted(given, "class:regular")
    assert gap[-1] / gap[-2] == pytest.approx(0.825087, abs=1e-5)


@pytest.mark.parametrize("engine", ENGINES)
def test_chains_of_alphas_follow_their_theory(engine):
    given = iterlearn.Scenario.read("overhypotheses").set({"generations": 10})
    values = simulated(given, engine, 500)
    for measure in ("class:regular", "share:alpha 10", "share:alpha 1"):
        assert_mean(values[measure], predicted(given, measure), measure)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("replicates", [200, pytest.param(3000, marks=pytest.mark.slow)])
def test_a_chain_of_lexicons(engine, replicates):
    values = simulated(iterlearn.Scenario.read("lexicon"), engine, replicates)
    assert np.isnan(values["error"][:, 0]).all()
    for generation, expected in LEXICON.items():
        for measure, (mean, its_error) in expected.items():
            sample = values[measure][:, generation]
            error = np.hypot(sample.std() / replicates**0.5, its_error)
            assert abs(sample.mean() - mean) <= ERRORS * error + 1e-9, (measure, generation)


def test_the_structure_of_a_word_for_each_value_of_one_feature(lexicon):
    assert lexicon["structure"](lexicon["MEANINGS"].T) == pytest.approx(9.4868, abs=1e-4)
    assert lexicon["structure"](np.array([np.arange(27), np.zeros(27)])) == 0


def test_the_mantel_score_is_that_over_every_relabelling(lexicon):
    apart = np.abs(np.arange(6)[:, None] - np.arange(6))
    ring, words = np.minimum(apart, 6 - apart), np.array([0, 0, 0, 1, 2, 1])
    scores = np.array([ring[w[:, None] != w].sum() for w in np.array(list(permutations(words)))])
    expected = (scores[0] - scores.mean()) / scores.std()
    assert lexicon["mantel_z"](ring, words[:, None] != words) == pytest.approx(expected)


@pytest.mark.parametrize("engine", ENGINES)
def test_a_lexicon_that_is_heard_in_full_never_changes(engine):
    values = simulated(iterlearn.Scenario.read("lexicon").set({"teaching.items": 27}), engine, 3)
    assert not values["error"][:, 1:].any()
