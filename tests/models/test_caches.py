"""Reusing what a lesson taught another learner changes no draw, so the tables are identical."""

import numpy as np
import pandas as pd
import pytest
from helpers import TABLE, crowd, finite, lai, predicted, scenario

import iterlearn
from iterlearn.agents import Clitics, Finite, Learner

MIXED = {"shares": {"a": 0.5, "b": 0.3, "c": 0.2}}
TYPES = [{"policy": "map"}, {"prior": [0.1, 0.2, 0.7]}]
SHOCKS = [{"start": 2, "stop": 3, "bias": 1}]


class Uncached(Learner):
    """Every learner of a subclass works out its own posterior and choice."""


class OwnFields(Learner):
    """It keeps these on the agent, so the model must copy them to and from its arrays."""

    grammar = rate = None


@pytest.fixture(autouse=True)
def plug_ins(own_registries):
    @iterlearn.policy
    def fashion(posterior, generation):
        return np.eye(3)[generation % 3]

    @iterlearn.policy
    def by_first_count(posterior, lesson):
        return np.eye(3)[int(lesson[0]) % 3]

    # A language with its own `posterior` is asked about every lesson, however often it repeats.
    @iterlearn.language
    class UncachedFinite(Finite):
        def posterior(self, prior, lesson):
            return super().posterior(prior, lesson)

    @iterlearn.language
    class UncachedClitics(Clitics):
        def posterior(self, prior, lesson):
            return super().posterior(prior, lesson)


def table_society(**keys):
    return scenario(**crowd(6, 2) | {"start": MIXED, "learners": TYPES, "generations": 4} | keys)


def after_change(settings):
    return table_society(changes=[{"at": 3, "set": settings}])


SOCIETIES = {
    "two types": table_society(),
    "chain": table_society(network="chain", teaching={"items": 2}),
    "redraw": table_society(**crowd(6, 2, redraw="item", turnover=0.6)),
    "cohorts": table_society(**crowd(6, 2, teachers="cohort", depth="all")),
    "conversation": table_society(**crowd(6, 2, turnover=0.6), conversation={"rounds": 2}),
    "policy of the generation": table_society(learners=[{"policy": "fashion"}, {}]),
    "policy of the lesson": table_society(learners=[{"policy": "by_first_count"}, {}]),
    "new prior": after_change({"learners.1.prior": [0.8, 0.1, 0.1]}),
    "new policy": after_change({"learners.0.policy": "sample"}),
    "new likelihood": after_change({"language.likelihood": TABLE[::-1]}),
    "shocks": lai(0.4, 4, 4, 6, shocks=SHOCKS).set({"teaching.turnover": 0.6}),
    "alignment": lai(0.4, 4, 4, 6, learners=[{"alignment": 0.5}]),
}


def assert_same_draws(first, second):
    pd.testing.assert_frame_equal(first.replicates, second.replicates, check_exact=True)


@pytest.mark.parametrize("learner", [Uncached, OwnFields])
@pytest.mark.parametrize("name", SOCIETIES)
def test_a_subclass_that_changes_nothing_draws_what_plain_learners_draw(name, learner):
    given = SOCIETIES[name].set({"replicates": 6, "engine": "mesa"})
    assert_same_draws(iterlearn.run(given), iterlearn.run(given, learner=learner))


@pytest.mark.parametrize("name", SOCIETIES)
def test_arrays_draw_the_same_whether_or_not_equal_lessons_are_merged(name):
    given = SOCIETIES[name].set({"replicates": 400, "engine": "array"})
    if given.to_dict()["language"] == "clitics":
        given = given.set({"start.shares": {"CIP": 0.8, "EP": 0.2}})
        uncached = given.set({"language": "uncachedclitics"})
    else:
        uncached = given.set({"language": finite() | {"kind": "uncachedfinite"}})
    assert_same_draws(iterlearn.run(given), iterlearn.run(uncached))


@pytest.mark.parametrize("engine", ["mesa", "array"])
@pytest.mark.parametrize("generations", [6, 600])  # long runs of few seats have their own shortcut
def test_a_policy_that_reads_the_generation_is_asked_in_each(engine, generations):
    given = scenario(learners=[{"policy": "fashion"}], generations=generations, engine=engine)
    shares = iterlearn.run(given).replicates["share:b"]
    assert shares.tolist() == [generation % 3 == 1 for generation in range(generations + 1)]


@pytest.mark.parametrize("teachers", ["one", "many"])
@pytest.mark.parametrize("finite_theory", [False, True])
def test_theory_asks_a_policy_that_reads_the_generation_in_each(teachers, finite_theory):
    given = scenario(learners=[{"policy": "fashion"}], **crowd(3, 2, teachers=teachers))
    assert predicted(given, "share:b", finite=finite_theory) == pytest.approx([0, 1, 0, 0])
