"""The shortcuts of large runs on the array engine, each against its plain twin."""

import numpy as np
import pytest
from helpers import ERRORS, assert_theory_fits, finite, scenario, simulated
from hypothesis import given, settings
from hypothesis import strategies as st

import iterlearn
from iterlearn.agents import Adults
from iterlearn.agents.types import LearnerType
from iterlearn.base import random_kernels
from iterlearn.base.exponential import exponentiate
from iterlearn.models.learners import arrays
from iterlearn.scenario.build import build

RING = {"kind": "ring", "size": 6}


@pytest.fixture
def listings(monkeypatch):
    """Treat every run as large, and note each time whether its outcomes were listed."""
    were_listed, outcomes_by_type = [], arrays.outcomes_by_type

    def noting(*arguments):
        were_listed.append((outcomes := outcomes_by_type(*arguments)) is not None)
        return outcomes

    monkeypatch.setattr(arrays, "outcomes_by_type", noting)
    monkeypatch.setattr("iterlearn.models.engines.arrays._WORTH_COMPILING", 0)
    return were_listed


def assert_frequencies(counts, chances, draws):
    errors = np.sqrt(draws * chances * (1 - chances))
    assert (np.abs(counts - draws * chances) <= ERRORS * errors).all()


@settings(max_examples=50, deadline=None)
@given(st.integers(0, 2**32), st.integers(0, 3000), st.sampled_from([1e-9, 1, 40, 800, 1e300]))
def test_the_compiled_exponential_is_numpys_to_within_rounding(seed, size, scale):
    numbers = -scale * np.random.default_rng(seed).random(size)
    wanted = np.exp(numbers)
    exponentiate(numbers)
    np.testing.assert_array_max_ulp(numbers, wanted, 4)


def test_the_compiled_exponential_keeps_certainty_impossibility_and_the_smallest_float():
    numbers = np.array([0, -np.inf, -745, -746])
    exponentiate(numbers)
    assert numbers.tolist() == [1, 0, 5e-324, 0]


@settings(max_examples=50, deadline=None)
@given(st.integers(0, 2**32), st.integers(1, 40))
def test_alias_tables_hold_exactly_the_chances(seed, size):
    rng = np.random.default_rng(seed)
    chances = rng.choice([0, 1e-12, 1, 7], (3, size)) + np.eye(size)[rng.integers(size, size=3)]
    chances /= chances.sum(axis=1, keepdims=True)
    for wanted, keep, pairs in zip(chances, *random_kernels.alias_tables(chances), strict=True):
        held = np.bincount(pairs.ravel(), np.column_stack([keep, 1 - keep]).ravel(), size) / size
        np.testing.assert_allclose(held, wanted, atol=1e-15)
        assert not held[wanted == 0].any()


def test_draws_by_alias_have_those_chances():
    chances, rows = np.array([[0.7, 0, 0.2, 0.1], [0, 0.01, 0, 0.99]]), np.arange(100_000) % 2
    drawn = random_kernels.draw_by_alias(*random_kernels.alias_tables(chances), rows, np.uint64(1))
    assert_frequencies(np.bincount(4 * rows + drawn).reshape(2, 4), chances, 50_000)


def test_compiled_teachers_are_even_among_a_seats_neighbours(monkeypatch):
    monkeypatch.setattr("iterlearn.networks.teachers._WORTH_COMPILING", 0)
    teachers = build(scenario(network={"kind": "star", "size": 4})).spec.opening.teachers
    seats = np.arange(4).repeat(20_000)
    drawn = teachers.draw(seats, 1, np.random.default_rng(1))[1]
    counts = np.bincount(4 * seats + drawn, minlength=16).reshape(4, 4)
    assert_frequencies(counts, teachers.network.chances.toarray(), 20_000)


@pytest.mark.parametrize(("sentences", "items"), [(12, 255), (12, 256), (23, 9), (24, 9), (300, 9)])
def test_compiled_speech_counts_every_item_at_the_edges_of_its_types(sentences, items):
    table = np.zeros((2, sentences))
    table[0, -1], table[1] = 1, 1 / sentences
    language = build(scenario(language=finite(table.tolist()))).spec.language.compiled()
    grammars = np.arange(3000) % 2
    heard = language.speak(Adults(grammars), items, np.random.default_rng(1))
    assert (heard.sum(axis=1) == items).all()
    assert_frequencies(np.stack([heard[g::2].sum(axis=0) for g in (0, 1)]), table, 1500 * items)


MIXED = [
    {"name": "short", "policy": "map", "items": 1, "share": 0.3},
    {"name": "long", "prior": [0.2, 0.3, 0.5]},
]


@pytest.mark.parametrize(
    "keys",
    [
        {"learners": MIXED},
        {"teaching": {"items": [1, 2, 4], "depth": 2, "parent": 0.2, "turnover": 0.7}},
        {"changes": [{"at": 2, "set": {"learners.0.policy": "map"}}]},
        {"learners": [{"policy": "by_generation"}]},
    ],
)
def test_listed_outcomes_agree_with_exact_theory(keys, listings):
    @iterlearn.policy
    def by_generation(posterior, generation):
        return posterior**generation / sum(posterior**generation)

    given = scenario(network=RING, **keys)
    theory = iterlearn.predict(given)
    assert_theory_fits(theory[theory["measure"].str.startswith("share")], simulated(given))
    assert listings
    assert all(listings)


def test_recording_listed_outcomes_changes_nothing_and_keeps_each_lesson_with_its_grammar(listings):
    given = scenario(
        network={"kind": "ring", "size": 300},
        language=finite([[0.9, 0.1, 0], [0, 0.1, 0.9]]),
        learners=[{"policy": "map", "prior": [0.6, 0.4]}],
        teaching={"items": 1},
        start={"shares": {"a": 0.5, "b": 0.5}},
        engine="array",
    )
    recorded, plain = (iterlearn.run(given.set({"record.learners": x})) for x in (True, False))
    assert listings == [True, True]
    assert recorded.summary.equals(plain.summary)
    learners = recorded.learners.query("generation > 0")
    on_a = np.stack(learners["posterior"])[:, 0]
    assert set(on_a.round(6)) == {0, 0.6, 1}
    assert ((learners["grammar"] == "a") == (on_a > 0.5)).all()


def test_a_policy_may_fail_on_a_lesson_that_nobody_hears(listings):
    @iterlearn.policy
    def fussy(posterior, lesson):
        return posterior / float(lesson[0] > 0)

    language = finite([[1, 0], [0, 1]])
    shares = simulated(scenario(language=language, learners=[{"policy": "fussy"}]))["share:a"]
    assert listings == [False]
    assert (shares == 1).all()


@pytest.mark.parametrize("policy", ["sample", "map", {"kind": "power", "exponent": 2}])
def test_a_prior_for_each_learner_gives_the_posteriors_of_one_at_a_time(policy, monkeypatch):
    @iterlearn.mechanism
    class Whims(iterlearn.models.Mechanism):
        def on_birth(self, speakers, rng):
            weights = rng.random((len(speakers.seats), 3)) * [1, 1, 0] + [0, 0, 1e-3]
            weights[::3, 0] = 0
            speakers.prior = weights / weights.sum(axis=1, keepdims=True)

    given = scenario(
        generations=1,
        engine="array",
        network={"kind": "ring", "size": 40},
        language=finite([[0.6, 0.4, 0], [0, 0.5, 0.5], [0.1, 0.2, 0.7]]),
        learners=[{"policy": policy}],
        mechanisms=["whims"],
    )
    assert (now := build(given).spec.opening).types[0].takes_a_prior_each(now.language)
    together = np.stack(iterlearn.run(given).learners["posterior"])
    monkeypatch.setattr(LearnerType, "takes_a_prior_each", lambda self, language: False)
    np.testing.assert_allclose(np.stack(iterlearn.run(given).learners["posterior"]), together)
