import numpy as np
import pytest
from helpers import finite, scenario
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import iterlearn
from iterlearn import agents, testing
from iterlearn.agents.policies import Situation
from iterlearn.base.arrays import multinomial

WEIGHTS = arrays(float, (5, 3), elements=st.floats(1e-6, 1))
LANGUAGE = agents.Finite(list("abc"), np.eye(3))


def choose(policy, posterior):
    return policy.choose(posterior, Situation(LANGUAGE, None, None, 1))


@given(WEIGHTS, st.floats(0.05, 50))
def test_power_keeps_the_order_and_gives_probabilities(weights, exponent):
    choice = choose(agents.Power(exponent), weights / weights.sum(axis=1, keepdims=True))
    assert choice.sum(axis=1) == pytest.approx(1)
    assert (np.diff(np.take_along_axis(choice, weights.argsort(axis=1), 1)) >= -1e-12).all()


@given(WEIGHTS, st.floats(-5, 5), st.floats(0.1, 10))
def test_utility_of_being_right_is_map_at_any_scale(weights, shift, scale):
    posterior = weights.round(2) + 0.01
    posterior /= posterior.sum(axis=1, keepdims=True)
    utility = agents.Utility(shift + scale * np.eye(3))
    assert np.array_equal(choose(utility, posterior), choose(agents.Map(), posterior))


@given(arrays(float, (2, 4), elements=st.floats(0, 1)).filter(lambda w: w.sum(axis=1).min() > 0.01))
def test_distances_are_ordered(weights):
    a, b = weights / weights.sum(axis=1, keepdims=True)
    assert (
        agents.hellinger(a, b) ** 2 - 1e-12
        <= agents.total_variation(a, b)
        <= agents.root_sine(a, b) + 1e-12
    )


def test_rounding_does_not_break_a_tie():
    assert choose(
        agents.Map(), np.array([0.1 + 0.2 + 0.1, 0.4, 0.2]) * [1 + 2e-16, 1, 1]
    ).tolist() == [0.5, 0.5, 0]


def test_the_beta_mode_goes_to_an_end_without_an_inner_one():
    modes = agents.Beta(np.array([3, 0.5, 4, 1]), np.array([2, 3, 0.2, 5])).mode().mean
    assert modes == pytest.approx([2 / 3, 0, 1, 0])


def test_a_lesson_that_fits_no_grammar_goes_to_those_that_miss_least():
    language = agents.Finite(list("abc"), [[0.5, 0.5, 0], [0, 0.5, 0.5], [0.2, 0, 0.8]])
    noisy = agents.Finite(list("abc"), language.likelihood, noise=1e-10)
    prior, lesson = np.array([0.2, 0.3, 0.5]), np.array([1.0, 1, 2])
    assert language.posterior(prior, lesson) == pytest.approx(
        noisy.posterior(prior, lesson), abs=1e-8
    )
    given = scenario(
        language=finite(language.likelihood),
        start={"shares": {"a": 0.5, "b": 0.5}},
        network={"kind": "complete", "size": 20},
        teaching={"items": 20, "teachers": "many"},
    )
    with pytest.warns(iterlearn.Notice, match="fit no grammar") as notices:
        assert iterlearn.run(given).replicates["unexplained"].max() > 0
    assert len(notices) == 1


def test_no_item_of_chance_zero_slips_into_a_long_lesson():
    chances = np.random.default_rng(0).dirichlet([1] * 3, 20_000) * [1, 1, 0]
    counts = multinomial(
        10**15, chances / chances.sum(axis=1, keepdims=True), np.random.default_rng(0)
    )
    assert not counts[:, -1].any()
    assert (counts.sum(axis=1) == 10**15).all()


KEYS = {
    "power": {"exponent": 2},
    "utility": {"matrix": [[1, 0.5, 0], [0, 1, 0], [0, 0, 2]]},
    "finite": finite(),
    "meanings": {
        "grammars": ["a", "b"],
        "meanings": [0.5, 0.5],
        "likelihood": [[[1, 0], [0.5, 0.5]], [[0.5, 0.5], [0, 1]]],
    },
    "rafferty": {"bits": 10, "hidden": 2},
    "niyogi": {"p": 0.1, "q": 0.2},
    "bayesian_clitics": {"p": 0.3, "error": 0.1},
    "graph": {"edges": [["a", "b"], ["b", "a", 2.0]]},
    "sustain": {"epsilon": 0.1},
    "cheapest": {"epsilon": 0.3},
    "always": {"grammar": "b"},
    "mixture": {"concentration": 1},
    "variants": {"variants": ["x", "y", "z"]},
    "signals": {"meanings": [2], "signals": [3]},
    "conformist": {"exponent": 2},
    "content": {"appeal": {"b": 2}},
    "fitness": {"payoff": 0.5},
}
STARTS = {
    "finite": {"grammar": "a"},
    "meanings": {"grammar": "a"},
    "rafferty": {"grammar": "0" * 10},
    "frequency": {"rate": 0.3},
    "gaussian": {"mean": 1, "variance": 1},
    "regression": {"mean": [1, 2], "variance": 1},
    "variants": {"rates": [0.5, 0.5, 0]},
    "signals": {"grammar": "a-b"},
    "griffiths_kalish": {"grammar": "aa-aa-aa-aa"},
}
NOUNS = ("policy", "rule", "language", "topology", "schedule", "preference", "measure")


@pytest.mark.parametrize(
    ("noun", "name"), [(n, kind) for n in NOUNS for kind in getattr(iterlearn, n).kinds]
)
@pytest.mark.slow
def test_every_built_in_keeps_its_contract(noun, name, tmp_path):
    spec = {"kind": name} | ({} if (noun, name) == ("schedule", "power") else KEYS.get(name, {}))
    if name == "file":
        (tmp_path / "e.csv").write_text("source,target\na,b\n")
        spec["path"] = tmp_path / "e.csv"
    elif name == "places":
        (tmp_path / "p.csv").write_text("place,x,y\n" + "".join(f"p{i},{i},0\n" for i in range(9)))
        spec["path"] = tmp_path / "p.csv"
    elif noun == "topology" and name not in ("chain", "hopped", "graph"):
        spec["size"] = 16
    extra = [STARTS.get(name, {"grammar": "CIP"})] if noun == "language" else []
    extra += [{"kind": "variants"} | KEYS["variants"], STARTS["variants"]] if name == "mean" else []
    assert getattr(testing, f"check_{noun}")(spec, *extra) is None


@pytest.mark.parametrize("language", ["frequency", "gaussian", "regression"])
@pytest.mark.parametrize(
    "policy", ["map", agents.Power(3), "utility", agents.Utility(loss="linear", under=4)], ids=str
)
def test_every_policy_suits_every_continuous_language(language, policy):
    assert testing.check_policy(policy, language, STARTS[language]) is None


def test_every_rule_cites_its_source():
    assert all(kind.maker.citation for kind in iterlearn.rule.kinds.values())
