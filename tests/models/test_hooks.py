"""The agent as a Mesa user meets it: its hooks, its one copy of the state, and `model.graph`."""

import networkx as nx
import numpy as np
import pytest
from helpers import ERRORS, assert_alike, assert_mean, crowd, finite, lai, scenario
from hypothesis import given, settings
from hypothesis import strategies as st

import iterlearn
from iterlearn.agents import Learner
from iterlearn.models import Population

COPYING = finite(np.eye(3))
WEIGHTED = nx.DiGraph([(0, 2, {"weight": 3}), (1, 2), (2, 0), (3, 0), (2, 1), (0, 3), (3, 3)])
TEACHERS = pytest.mark.parametrize("teachers", ["one", "many"])


def ring(teachers="one", **keys):
    usual = {"network": {"kind": "ring", "size": 5}, "teaching": {"items": 6, "teachers": teachers}}
    return scenario(**usual | {"language": COPYING} | keys)


def stepped(given, learner=Learner, steps=1, replicate=0):
    model = Population(given, replicate, learner)
    for _ in range(steps):
        model.step()
    return model


class Usual(Learner):
    def pick_teacher(self, elders):
        return super().pick_teacher(elders)

    def speak(self, items):
        return super().speak(items)


class Talker(Learner):
    def speak(self, items):
        return super().speak(items)


class Sifter(Learner):
    def pick_teacher(self, elders):
        return super().pick_teacher(list(reversed(elders)))


@settings(max_examples=14)
@given(
    st.sampled_from([Usual, Talker, Sifter]),
    st.sampled_from(["one", "many"]),
    st.sampled_from(["never", "lesson", "item"]),
    st.sampled_from([{}, {"parent": 0.4, "depth": 2}, {"turnover": 0.5, "depth": "all"}]),
)
@pytest.mark.slow
def test_hooks_that_only_call_super_change_no_law(learner, teachers, redraw, more):
    teaching = {"items": 3, "teachers": teachers, "redraw": redraw, **more}
    start = {"grammar": "a", "seats": {"c": [0], "b": [1]}}
    made = scenario(network=WEIGHTED, teaching=teaching, start=start, record={"learners": False})
    hooked = iterlearn.run(made.set({"replicates": 120}), learner=learner).replicates
    plain = iterlearn.run(made.set({"replicates": 4000}), engine="array").replicates
    for name in ("share:a", "share:c"):
        assert_alike(*(table[name].to_numpy().reshape(-1, 4) for table in (hooked, plain)), name)


@pytest.mark.parametrize("learner", [Usual, Sifter, Talker])
def test_the_default_teacher_follows_the_weights_and_the_parent(learner):
    teaching = {"items": 4000, "teachers": "many", "parent": 0.2}
    model = stepped(scenario(network=WEIGHTED, teaching=teaching), learner)
    heard = {x.seat: x.items / 4000 for x in model.learners[model.row_of("2")].teachers}
    assert heard == pytest.approx({"0": 0.6, "1": 0.2, "2": 0.2}, abs=ERRORS * 0.5 / 4000**0.5)


@TEACHERS
def test_a_picked_teacher_is_heard_and_recorded(teachers):
    class Follower(Learner):
        def pick_teacher(self, elders):
            return min(elders, key=lambda elder: elder.seat)

    made = ring(teachers, start={"grammar": "a", "seats": {"b": [0], "c": [2]}})
    assert [x.grammar_name for x in stepped(made, Follower).learners] == list("abacb")
    lessons = iterlearn.run(made, learner=Follower).lessons.query("generation == 1")
    assert (lessons["teacher_seat"].tolist(), set(lessons["items"])) == (list("10120"), {6})


@TEACHERS
@pytest.mark.parametrize("network", [{"kind": "chain"}, {"kind": "complete", "size": 5}])
def test_an_agent_speaks_for_itself(teachers, network):
    class Shifter(Learner):
        def speak(self, items):
            return np.roll(super().speak(items), 1)

    model = stepped(ring(teachers, network=network), Shifter, 2)
    assert model.measures["share:c"] == 1
    assert model.learners[0].lesson.tolist() == [0, 0, 6]


@TEACHERS
def test_elders_are_as_they_were_when_the_generation_began(teachers):
    class Heir(Learner):
        wealth = 0

        def pick_teacher(self, elders):
            self.mentor = super().pick_teacher(elders)
            assert {elder.generation for elder in elders} == {self.generation - 1}
            return self.mentor

        def step(self):
            super().step()
            self.wealth = self.mentor.wealth + 1
            self.grammar = self.wealth % 3

    model = stepped(ring(teachers, generations=5), Heir, 2)
    mentor = model.learners[0].mentor
    model.step()
    assert {x.wealth for x in model.learners} == {3}
    assert (mentor.wealth, mentor.grammar, mentor.teachers[0].generation) == (1, 1, 0)
    assert len(model.agents) == 5


@TEACHERS
def test_every_learner_steps_and_only_newcomers_learn(teachers):
    class Ageing(Learner):
        steps = lessons = 0

        def step(self):
            self.steps += 1
            super().step()

        def learn(self, lesson):
            self.lessons += 1
            super().learn(lesson)

    made = ring(teachers, generations=8).set({"teaching.turnover": 0.3})
    model, result = stepped(made, Ageing, 8), iterlearn.run(made)
    assert {x.steps for x in model.learners} == {8}
    assert sum(x.lessons for x in model.learners) == result.info["timing"]["lessons"] < 30


@TEACHERS
def test_a_learner_who_skips_its_lesson_has_no_teacher(teachers):
    class Truant(Learner):
        def step(self):
            if self.seat != "0":
                super().step()

    assert set(iterlearn.run(ring(teachers), learner=Truant).lessons["seat"]) == set("1234")


@TEACHERS
@pytest.mark.parametrize("learner", [Learner, Usual])
def test_an_edit_to_the_graph_holds_from_the_next_step(teachers, learner):
    model = Population(ring(teachers, start={"grammar": "a", "seats": {"c": [0]}}), 0, learner)
    assert set(model.graph.predecessors("0")) == {"1", "4"}
    model.graph.clear_edges()
    model.graph.add_edges_from(("0", seat) for seat in "01234")
    model.step()
    assert model.measures["share:c"] == 1
    model.learners[3].grammar = 1
    model.graph = nx.DiGraph([(3, seat) for seat in range(5)])
    model.step()
    assert model.measures["share:b"] == 1


def test_a_new_arrow_gives_a_second_teacher_and_a_complete_network_can_be_cut():
    model = Population(
        ring("many", network=nx.cycle_graph(3, nx.DiGraph)).set({"teaching.items": 99})
    )
    model.graph.add_edge("1", "0")
    model.step()
    assert [x.seat for x in model.learners[0].teachers] == ["1", "2"]
    model = Population(scenario(**crowd(3, 99)))
    model.graph.remove_edge("0", "0")
    model.step()
    assert [x.seat for x in model.learners[0].teachers] == ["1", "2"]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda model: model.graph.add_edge(0, 1), "gained or lost a node.*Nodes are text"),
        (lambda model: model.graph.add_edge("0", "new"), "new node 'new'"),
        (lambda model: model.graph.remove_node("0"), "only its arrows"),
        (lambda model: model.graph.add_edge("0", "2", weight=-1), "weight -1"),
        (lambda model: model.learners[0].remove(), "cannot be removed"),
        (lambda model: model.remove_all_agents(), "cannot be removed"),
    ],
)
def test_what_cannot_be_honoured_is_refused(edit, message):
    model = Population(ring())
    with pytest.raises(iterlearn.InputError, match=message):
        edit(model)
        model.step()


def test_a_failed_model_never_steps_on_in_silence():
    class Lost(Learner):
        def pick_teacher(self, elders):
            return self

    model = Population(ring(), learner=Lost)
    for message in ("Return one of the `elders`", "failed halfway", "failed halfway"):
        with pytest.raises(iterlearn.InputError, match=message):
            model.step()


def test_mesas_generators_follow_the_seed_and_the_replicate():
    def draws(seed, replicate):
        model = Population(scenario(seed=seed, **crowd(30, 1)), replicate)
        order = tuple(agent.seat for agent in model.agents.shuffle())
        return model.random.random(), model.learners[0].rng.random(), order

    found = [draws(1, 0), draws(1, 1), draws(2, 0)]
    assert draws(1, 0) == found[0]
    assert all(len(set(column)) == 3 for column in zip(*found, strict=True))

    class Coin(Learner):
        def choose(self, posterior):
            return np.eye(3)[int(self.random.random() < 0.5)]

    shares = iterlearn.run(scenario(replicates=400), learner=Coin).replicates["share:b"]
    assert_mean(shares.to_numpy().reshape(400, -1), [0, 0.5, 0.5, 0.5])


def test_resetting_starts_the_same_streams_again():
    model = Population("chain", 3)
    first = model.random.random(), model.rng.random()
    model.reset_randomizer()
    model.reset_rng()
    assert (model.random.random(), model.rng.random()) == first


def test_agents_and_engine_share_one_state():
    model = Population(lai(size=3, items=10**9))
    for learner in model.learners:
        learner.rate = 0.25
    assert model.learners[0].trait("rate") == 0.25
    model.step()
    assert model.measures["rate"] == pytest.approx(0.25, abs=1e-3)
    vectors = scenario(language="regression", start={"mean": [1, 2]}, teaching={"items": 10**9})
    model = Population(vectors)
    model.learners[0].grammar[1] = 5
    kept = model.learners[0].posterior
    model.step()
    assert model.learners[0].grammar == pytest.approx([1, 5], abs=1e-3)
    assert (kept.mean.tolist(), model.learners[0].rate) == ([1, 2], None)


def test_a_subclass_may_keep_a_belief_of_its_own_design():
    class Tallier(Learner):
        def infer(self, lesson):
            return {"favourite": int(lesson.argmax())}

        def choose(self, posterior):
            return np.eye(3)[posterior["favourite"]]

    assert stepped(ring(), Tallier).learners[0].posterior == {"favourite": 0}


@pytest.mark.parametrize(
    "keys",
    [
        {"language": "regression", "start": {"mean": [1, 2]}},
        {"language": "gaussian", "start": {"mean": 1}},
        {"language": "frequency", "start": {"rate": 0.5}},
        {},
    ],
)
def test_a_shared_prior_cannot_be_written(keys):
    prior = Population(scenario(**keys)).learners[0].prior
    with pytest.raises(ValueError, match="read-only"):
        getattr(prior, "packed", prior)[0] = 7


def test_too_many_agents_are_refused_before_any_network_is_built(monkeypatch):
    monkeypatch.setattr("networkx.watts_strogatz_graph", None)
    made = scenario(network={"kind": "small_world", "size": 1_000_001})
    for start in (Population, iterlearn.run):
        with pytest.raises(iterlearn.InputError, match="1,000,001 agents"):
            start(made)
    with pytest.raises(iterlearn.InputError, match="unknown policy"):
        iterlearn.run(made.set({"learners.0.policy": "nope"}), engine="array")


@pytest.mark.parametrize("learner", [Learner, Talker, Usual])
@pytest.mark.parametrize("redraw", ["never", "lesson"])
def test_one_who_stayed_on_speaks_as_it_did_at_each_age(learner, redraw):
    teaching = {"items": 400, "teachers": "many", "depth": 2, "turnover": 0.3, "redraw": redraw}
    given = lai(rate=0.0, size=30, generations=2).set({"teaching": teaching})
    model = stepped(given, learner)
    for each in model.learners:
        each.rate = 1.0
    model.step()
    heard = np.array([each.lesson[1] / 400 for each in model.learners if each.generation == 2])
    assert abs(heard.mean() - 0.5) < ERRORS * 0.5 / np.sqrt(400 * len(heard))


@pytest.mark.parametrize("learner", [Learner, Usual])
def test_a_teacher_of_several_ages_chooses_one_grammar_for_a_lesson(learner):
    teaching = {"items": 9, "teachers": "many", "depth": 2, "turnover": 0.5, "redraw": "lesson"}
    given, alone = scenario(language=COPYING, teaching=teaching, generations=2), []
    for replicate in range(60):
        model = Population(given, replicate, learner)
        model.learners[0].choice = np.full(3, 1 / 3)
        model.step(), model.step()
        if len(model.learners[0].teachers) == 1:
            alone.append(np.count_nonzero(model.learners[0].lesson))
    assert len(alone) > 5
    assert set(alone) == {1}


class Placeholder(Learner):
    def __init__(self, model, seat):
        super().__init__(model, seat)
        self.grammar, self.posterior = None, None


class Declared(Learner):
    grammar = posterior = None


class Wrapped(Learner):
    grammar = property(lambda self: self.held, lambda self, value: setattr(self, "held", value))


class Chatty(Learner):
    def speak(self):
        return "hello"


class Weighing(Learner):
    def choose(self, posterior):
        return 4 * posterior


@pytest.mark.parametrize("learner", [Placeholder, Declared, Wrapped, Chatty, Weighing])
@pytest.mark.parametrize("redraw", ["never", "item"])
def test_harmless_ways_to_write_a_subclass_change_no_number(learner, redraw):
    given = ring(language=finite(), start={"shares": {"b": 0.5, "c": 0.5}})
    given = given.set({"teaching.redraw": redraw})
    for steps in (0, 3):
        plain, own = stepped(given, Learner, steps), stepped(given, learner, steps)
        assert own.measures == plain.measures
        assert [x.grammar for x in own.learners] == [x.grammar for x in plain.learners]


def test_a_step_that_never_learns_gets_a_notice():
    class Ageing(Learner):
        def step(self):
            self.age = 1

    with pytest.warns(iterlearn.Notice, match=r"Ageing.step does not call `super\(\).step"):
        Population(ring(), learner=Ageing)
    with pytest.warns(iterlearn.Notice, match="may not learn"):
        iterlearn.run(ring(), learner=Ageing)


def test_shuffling_the_list_of_learners_moves_nobody():
    model = Population(scenario(**crowd(30, 3, turnover=0.5)))
    model.random.shuffle(model.learners)
    model.step()
    assert all((x.generation == 1) == (x.lesson is not None) for x in model.learners)


def test_unexplained_is_about_the_lesson_that_was_learned_from():
    class Filter(Learner):
        def learn(self, lesson):
            super().learn(lesson * (np.arange(3) == lesson.argmax()))

    given = ring("many", start={"shares": {"a": 0.5, "b": 0.5}})
    assert stepped(given).measures["unexplained"] > 0
    assert stepped(given, Filter).measures["unexplained"] == 0
