"""The Mesa model as a Mesa model, and what makes the array engine's results its own."""

import gc
import weakref
from types import SimpleNamespace

import mesa
import numpy as np
import pytest
from helpers import (
    ENGINES,
    ERRORS,
    assert_alike,
    assert_mean,
    crowd,
    finite,
    lai,
    predicted,
    scenario,
    simulated,
)

import iterlearn
from iterlearn.agents import Adults, Finite, Learner
from iterlearn.base.random_kernels import seed_from, uniforms
from iterlearn.models import Population
from iterlearn.models.engines.arrays import ArrayEngine
from iterlearn.models.engines.base import simulate
from iterlearn.models.engines.recording import Recording
from iterlearn.scenario.build import build

RING = {"kind": "ring", "size": 6}


def test_learners_are_mesa_agents_with_beliefs_and_teachers():
    model = Population(
        scenario(network=RING, learners=[{"prior": [0.2, 0.3, 0.5], "policy": "map"}])
    )
    assert isinstance(model, mesa.Model)
    assert [agent.teachers for agent in model.agents] == [[]] * 6
    model.step()
    for agent in model.agents:
        assert isinstance(agent, mesa.Agent)
        weights = agent.prior * np.prod(np.array(finite()["likelihood"]) ** agent.lesson, axis=1)
        assert agent.posterior == pytest.approx(weights / weights.sum())
        assert agent.grammar_name == "abc"[weights.argmax()]
        (teacher,) = agent.teachers
        assert (teacher.generation, teacher.items) == (0, 3)
        assert (int(teacher.seat) - int(agent.seat)) % 6 in (1, 5)


def test_a_data_collector_keeps_each_generation_and_the_model_is_that_replicate():
    given = scenario(network=RING, replicates=2, record={"replicates": 2})
    model = Population(given, replicate=1)
    collector = mesa.DataCollector(
        {"a": lambda m: m.measures["share:a"]}, {"posterior": "posterior"}
    )
    collector.collect(model)
    while model.running:
        model.step()
        collector.collect(model)
    result = iterlearn.run(given)
    assert (
        collector.model_vars["a"] == result.replicates.query("replicate == 1")["share:a"].tolist()
    )
    saved = np.stack(result.learners.query("replicate == 1")["posterior"])
    assert np.array_equal(np.stack(collector.get_agent_vars_dataframe()["posterior"]), saved)
    with pytest.raises(iterlearn.InputError, match="ends at generation 3"):
        model.step()


def test_agents_and_records_name_the_same_teachers():
    given = lai(0.7, 10, 2, 5).set({"teaching.turnover": 0.5})
    model = Population(given)
    model.step()
    model.step()
    lessons = iterlearn.run(given).lessons
    for agent in model.agents:
        rows = lessons[
            (lessons["seat"] == agent.seat) & (lessons["generation"] == agent.generation)
        ]
        assert agent.teachers == list(
            zip(rows["teacher_generation"], rows["teacher_seat"], rows["items"], strict=True)
        )


def test_a_change_to_an_agent_is_heard():
    model = Population(scenario({"teaching.items": 10_000}))
    model.learners[0].grammar = 2
    model.step()
    assert model.learners[0].grammar_name == "c"


class Contrarian(Learner):
    def choose(self, posterior):
        return np.eye(3)[posterior.argmin()]


def test_a_subclass_runs_on_mesa_and_is_refused_by_arrays():
    given = scenario({"teaching.items": 1000, "generations": 1})
    result = iterlearn.run(given, learner=Contrarian)
    assert result.replicates["share:a"].tolist() == [1, 0]
    assert result.summary["theory"].isna().all()
    with pytest.raises(iterlearn.InputError, match="cannot honour Contrarian"):
        iterlearn.run(given, learner=Contrarian, engine="array")


def test_a_released_model_is_freed():
    model = Population(scenario())
    model.step()
    model.release()
    watcher = weakref.ref(model)
    del model
    gc.collect()
    assert watcher() is None


@pytest.mark.parametrize(
    "keys",
    [
        {},
        crowd(60_000, 4),
        {
            "network": {"kind": "complete", "size": 60_000},
            "teaching": {"items": 3, "turnover": 0.5},
        },
    ],
)
def test_results_do_not_depend_on_threads(keys):
    spec = build(scenario(generations=4, **keys)).spec
    runs = [simulate(spec, range(60_000 // spec.seats), ArrayEngine(n)).values for n in (1, 2, 5)]
    assert np.array_equal(runs[0], runs[1])
    assert np.array_equal(runs[0], runs[2])


@pytest.mark.parametrize("engine", ["mesa", "array"])
@pytest.mark.parametrize("keys", [{"network": RING}, crowd(6, 5), crowd(6, 5, redraw="lesson")])
def test_recording_changes_no_number(engine, keys):
    spec = build(scenario(**keys)).spec
    plain, recorded = (
        simulate(spec, range(3), ENGINES[engine], r).values
        for r in (Recording(), Recording(2, True))
    )
    assert np.array_equal(plain, recorded)


GAPPY = Finite(list("abc"), [[0.5, 0.5, 0, 0], [0, 0.25, 0.7, 0.05], [0.999, 0, 0.001, 0]])


@pytest.mark.parametrize("language", [GAPPY, Finite(list("abc"), GAPPY.likelihood, noise=0.1)])
@pytest.mark.parametrize("prior", [[0.2, 0.3, 0.5], [0, 0.5, 0.5]])
def test_the_posterior_kernel_matches_the_plain_one(language, prior):
    lessons = (
        np.random.default_rng(0).integers(0, 3, (700, 4)) * np.repeat([1.0, 1e3], 350)[:, None]
    )
    prior = np.array(prior)
    np.testing.assert_allclose(
        language.compiled().posterior(prior, lessons),
        language.posterior(prior, lessons),
        atol=1e-12,
    )


@pytest.mark.parametrize("items", [1, 7, 100])
def test_the_speaking_kernel_matches_the_plain_one(items):
    rng, adults = np.random.default_rng(0), Adults(np.tile(np.arange(3), 20_000))
    fast, plain = (
        form.speak(adults, items, rng).reshape(-1, 3, 4) for form in (GAPPY.compiled(), GAPPY)
    )
    assert (fast.sum(axis=-1) == items).all()
    assert not fast[:, GAPPY.table == 0].any()
    assert_alike(fast, plain)
    assert abs(np.corrcoef(fast[:, 0, 0], fast[:, 1, 2])[0, 1]) < ERRORS / np.sqrt(len(fast))


def test_the_drawing_kernel_matches_the_plain_one():
    choice = np.random.default_rng(0).dirichlet([1, 1, 1], 5000) * [1, 0, 1]
    numbers = uniforms(seed_from(np.random.default_rng(1)), len(choice))
    fast = GAPPY.compiled().draw(choice, np.random.default_rng(1))
    plain = GAPPY.draw(choice, SimpleNamespace(random=numbers.reshape))
    assert np.array_equal(fast, plain)


def test_the_compiled_engine_follows_theory():
    given = scenario(
        generations=5,
        network={"kind": "small_world", "size": 500},
        start={"grammar": "a", "seats": {"c": [1, 2]}},
    )
    assert_mean(simulated(given, replicates=200)["share:c"], predicted(given, "share:c"))


@pytest.mark.parametrize("redraw", ["never", "lesson"])
def test_a_cohort_of_teachers_comes_from_one_generation(redraw):
    teaching = {"items": 6, "teachers": "cohort", "depth": "all", "redraw": redraw}
    start = {"mean": 3, "variance": 1, "groups": [{"seats": [0], "mean": -2}]}
    given = scenario(
        language="gaussian", start=start, network={"kind": "star", "size": 4}, teaching=teaching
    )
    lessons = iterlearn.run(given).lessons.groupby(["generation", "seat"])
    assert (lessons["teacher_generation"].nunique() == 1).all()
    assert lessons["teacher_seat"].nunique().max() > 1
    found = simulated(given, replicates=40_000)
    assert_mean(found["spread"], predicted(given, "spread"))
    assert_mean(
        (found["estimate"] - predicted(given, "estimate")) ** 2,
        predicted(given, "estimate", "sd") ** 2,
    )
