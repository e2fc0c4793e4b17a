"""Who is heard in conversation, and what is said of conversation that cannot happen."""

import numpy as np
import pytest
from helpers import ERRORS, finite, scenario

import iterlearn
from iterlearn.models import Population
from iterlearn.scenario.build import build

ROUNDS = 400


def heard_by_first_seat(network, prefer):
    """Each seat always says its own sentence. Returns seat 0's share of items from each."""
    learners = [
        {"policy": {"kind": "always", "grammar": grammar}, "seats": [seat]}
        for seat, grammar in enumerate("abc")
    ]
    model = Population(
        scenario(
            language=finite(np.eye(3)),
            network=network,
            learners=learners,
            teaching={"items": 1, "prefer": prefer, "parent": 1},
            conversation={"rounds": ROUNDS},
        )
    )
    model.step()
    return (model.learners[0].lesson - [1, 0, 0]) / ROUNDS


def graph(rank, own_weight=1):
    edges = [[0, 0, own_weight], [1, 0, 3], [2, 0, 1]]
    return {"kind": "graph", "edges": edges, "attributes": {"rank": rank}}


RANK, COMPLETE = {"kind": "prestige", "by": "rank"}, {"kind": "complete", "size": 3}


@pytest.mark.parametrize(
    ("network", "prefer", "second_seat"),
    [
        (graph([1, 0, 0]), RANK, 3 / 4),
        (graph([1e30, 1, 9]), RANK, 1 / 4),
        (graph([1e9, 1, 1]), RANK | {"exponent": 500}, 3 / 4),
        (graph([1, 1, 1], own_weight=1e20), "none", 3 / 4),
        (graph([1, 1, 1]), {"kind": "content", "appeal": {"b": 0, "c": 0}}, 3 / 4),
        (COMPLETE, {"kind": "content", "appeal": {"b": 0, "c": 0}}, 1 / 2),
        (COMPLETE, {"kind": "content", "appeal": {"a": 1e30, "b": 9}}, 9 / 10),
    ],
)
def test_partners_are_weighed_among_themselves(network, prefer, second_seat):
    shares = heard_by_first_seat(network, prefer)
    assert (shares[0], shares.sum()) == (0, pytest.approx(1))
    assert shares[1] == pytest.approx(second_seat, abs=ERRORS * 0.5 / ROUNDS**0.5)


def test_conversation_among_founders_alone_gets_a_notice():
    given = scenario(network=COMPLETE, conversation={"rounds": 2})
    with pytest.warns(iterlearn.Notice, match="founders take no part in conversation"):
        iterlearn.run(given.set({"teaching.turnover": 0}))
    later = given.set({"changes": [{"at": 2, "set": {"teaching.turnover": 0}}]})
    assert iterlearn.run(later).info["notices"] == []


def test_no_preference_may_be_a_table_or_a_swept_kind():
    given = scenario(network=COMPLETE, teaching={"items": 1, "prefer": RANK | {"by": "degree"}})
    swept = iterlearn.run(given.set({"sweep": {"teaching.prefer.kind": ["none", "prestige"]}}))
    plain = iterlearn.run(given.set({"teaching.prefer": None}))
    assert swept.at({"teaching.prefer.kind": "none"}).summary.equals(plain.summary)


MIXTURE = {"rule": {"kind": "mixture", "concentration": 1}}


@pytest.mark.parametrize(
    "keys",
    [
        {"changes": [{"at": 2, "set": {"learners.0.rule": "bayes", "teaching.items": 5000}}]},
        {"changes": [{"at": 2, "set": {"learners.0.rule": "bayes", "conversation.rounds": 900}}]},
        {"learners": [{}, MIXTURE | {"share": 0}], "teaching.items": 5000},
        {"conversation.rounds": 2, "teaching.turnover": 0.9, "generations": 1000},
    ],
)
def test_a_mixture_is_not_refused_for_lessons_that_it_never_hears(keys):
    model = Population(scenario(learners=[MIXTURE], network=COMPLETE).set(keys))
    model.step()
    assert model.generation == 1


@pytest.mark.parametrize(
    ("keys", "blamed"),
    [
        ({"teaching.items": 5000}, "teaching.items"),
        ({"learners.0.items": 5000}, "learners.0.items"),
        ({"conversation.rounds": 900}, "conversation.rounds"),
        (
            {"conversation.rounds": 2, "teaching.turnover": 0.01, "generations": 1000},
            "conversation.rounds",
        ),
    ],
)
def test_a_lesson_too_long_for_a_mixture_is_blamed_on_its_cause(keys, blamed):
    with pytest.raises(iterlearn.InputError, match=f"^{blamed}: .*terms for a lesson"):
        Population(scenario(learners=[MIXTURE], network=COMPLETE).set(keys))


def test_a_mixture_is_refused_rounds_that_are_too_slow_only_when_added_up():
    given = scenario(learners=[MIXTURE], network=COMPLETE).set({"teaching.items": 1})
    build(given.set({"conversation.rounds": 130}))
    with pytest.raises(iterlearn.InputError, match=r"^conversation\.rounds: .*for a conversation"):
        build(given.set({"conversation.rounds": 150}))
