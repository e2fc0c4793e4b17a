"""A plug-in gets the arguments that it names, and one random draw never stands for many."""

import random

import numpy as np
import pytest
from helpers import assert_mean, crowd, finite, predicted, scenario, simulated

import iterlearn
from iterlearn import agents, testing

ENGINES = pytest.mark.parametrize("engine", ["mesa", "array"])
MIRRORED = finite([[0.8, 0.2], [0.2, 0.8]])
OWN = np.random.default_rng(0)


def numpy_sampler(posterior):
    return np.eye(len(posterior))[np.random.choice(len(posterior), p=posterior)]  # noqa: NPY002


def sampler_with_its_own_generator(posterior):
    return np.eye(len(posterior))[OWN.choice(len(posterior), p=posterior)]


def rarely_wayward(posterior):
    return posterior[::-1] if random.random() < 1e-6 else posterior


def tosses_for_ties(posterior):
    leaders = np.flatnonzero(np.isclose(posterior, posterior.max()))
    return np.eye(len(posterior))[OWN.choice(leaders)]


@pytest.mark.parametrize(
    "function", [numpy_sampler, sampler_with_its_own_generator, rarely_wayward, tosses_for_ties]
)
def test_a_secretly_random_policy_is_refused_wherever_its_answer_would_be_reused(function):
    iterlearn.policy(name="mine")(function)
    given = scenario(language=MIRRORED, learners=[{"policy": "mine"}], **crowd(300, 14))
    given = given.set({"start": {"shares": {"a": 0.5, "b": 0.5}}})
    long_chain = {"network": "chain", "generations": 600, "engine": "array"}
    for use in (
        lambda: simulated(given, "mesa", 1),
        lambda: simulated(given, "array", 1),
        lambda: iterlearn.run(given.set(long_chain)),
        lambda: iterlearn.predict(given),
        lambda: iterlearn.transition_matrix(given),
    ):
        with pytest.raises(iterlearn.InputError, match=r"policy 'mine' draws.*posterior, rng\)"):
            use()


def test_the_contract_and_other_kinds_refuse_secret_draws_too():
    iterlearn.policy(numpy_sampler)
    iterlearn.rule(name="guess")(lambda lesson: OWN.dirichlet(np.ones(3)))
    iterlearn.preference(name="whim")(lambda shares: OWN.random(3))
    with pytest.raises(iterlearn.InputError, match="draws random numbers of its own"):
        testing.check_policy(numpy_sampler)
    for key, name in (("learners.0.rule", "guess"), ("teaching.prefer", "whim")):
        with pytest.raises(iterlearn.InputError, match=f"'{name}' draws random numbers"):
            iterlearn.run(scenario(**crowd(5, 3)).set({key: name}))


def test_a_random_measure_or_posterior_is_simulated_and_has_no_theory():
    @iterlearn.measure
    def poll(shares):
        return OWN.random() < shares[0]

    @iterlearn.language
    class Misheard(agents.Finite):
        def posterior(self, prior, lesson):
            return super().posterior(prior, OWN.permuted(lesson, axis=-1))

    polled = iterlearn.run(scenario(record={"measures": ["poll"]}, **crowd(4, 2)))
    polled = polled.summary.set_index("measure")
    assert polled.loc["poll", "finite"].isna().all()
    assert polled.loc["share:a", "finite"].notna().all()
    misheard = iterlearn.run(scenario(language=finite(kind="misheard")))
    assert misheard.summary["theory"].isna().all()


@ENGINES
@pytest.mark.parametrize("batched", [False, True])
def test_a_policy_that_names_rng_draws_for_each_learner(engine, batched):
    @iterlearn.policy(batched=batched)
    def sampler(posterior, rng):
        return rng.multinomial(1, posterior)

    given = scenario(learners=[{"policy": "sampler"}], network={"kind": "complete", "size": 10})
    shares = simulated(given, engine, 100)["share:a"]
    assert_mean(shares, predicted(scenario(), "share:a"))
    assert np.array_equal(shares[:, 1], simulated(given, engine, 100)["share:a"][:, 1])
    with pytest.raises(iterlearn.NoTheory, match="draw from `rng`"):
        iterlearn.predict(given)


def test_a_policy_that_names_rng_passes_its_contract_and_founders_get_one():
    @iterlearn.policy
    def jitter(posterior, rng):
        return posterior.mean + rng.normal()

    testing.check_policy(jitter, "gaussian", {"mean": 1.0})


@ENGINES
@pytest.mark.parametrize("keys", [crowd(50, 2), {"generations": 500}], ids=["crowd", "long"])
def test_a_rule_class_may_use_the_rng_that_it_is_handed(engine, keys):
    @iterlearn.rule
    class Coin(agents.Rule):
        def learn(self, language, prior, lesson, rng):
            return np.eye(2)[rng.integers(2, size=lesson.shape[:-1])]

    given = scenario(language=MIRRORED, learners=[{"rule": "coin"}], engine=engine, **keys)
    result = iterlearn.run(given)
    held = result.learners.query("generation > 0")["grammar"]
    assert_mean((held == "a").to_numpy(float), 0.5)
    assert result.summary[["theory", "finite"]].isna().all(axis=None)


def test_arguments_go_by_name():
    iterlearn.policy(name="deaf")(lambda prior: prior)
    iterlearn.policy(name="any_name")(lambda p, prior: p)
    iterlearn.policy(name="swapped")(lambda prior, posterior: posterior)
    iterlearn.rule(name="recency")(lambda items: np.eye(3)[items[-1]])
    iterlearn.rule(name="usual")(lambda language, prior, lesson: language.posterior(prior, lesson))
    iterlearn.schedule(name="countdown")(lambda world, generation: world.generations - generation)

    def share(**learner):
        return predicted(scenario(learners=[{"prior": [0.2, 0.3, 0.5], **learner}]), "share:c")

    assert share(policy="deaf") == pytest.approx([0, 0.5, 0.5, 0.5])
    for learner in ({"policy": "any_name"}, {"policy": "swapped"}, {"rule": "usual"}):
        assert share(**learner) == pytest.approx(share())
    assert_mean(simulated(scenario(learners=[{"rule": "recency"}]))["share:c"][:, 1], 0.1)
    assert predicted(scenario({"teaching.items": "countdown"}), "items").tolist() == [0, 2, 1, 1]


def test_a_newly_offered_name_with_a_default_stays_a_key():
    @iterlearn.policy
    def old(p, rng=1.0, posterior=1.0):
        return p**rng / sum(p**rng)

    sharp = [{"kind": "old", "rng": 3.0}, {"kind": "power", "exponent": 3}]
    ours, theirs = (predicted(scenario(learners=[{"policy": x}]), "share:a") for x in sharp)
    assert ours == pytest.approx(theirs)


def test_a_ragged_measure_is_named():
    iterlearn.measure(name="lead")(lambda shares: (shares.max(), shares))
    with pytest.raises(iterlearn.InputError, match=r"measure 'lead' returned .*or a dict"):
        iterlearn.run(scenario(record={"measures": ["lead"]}))
