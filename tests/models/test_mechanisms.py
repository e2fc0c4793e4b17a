"""A user's mechanism or registered agent: what it may see and write, and what it is told."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import assert_mean, finite, lai, predicted, scenario
from hypothesis import given, settings
from hypothesis import strategies as st

import iterlearn
from iterlearn import testing
from iterlearn.agents import Learner
from iterlearn.models import Mechanism, Population
from iterlearn.running.checkpoint import Checkpoint

ENGINES = pytest.mark.parametrize("engine", ["mesa", "array"])
COPYING, RING = finite(np.eye(3)), {"kind": "ring", "size": 6}


def with_hook(hook, body, name="mine", **attributes):
    """Registers a mechanism whose one method is `body(speakers)`."""
    members = {hook: lambda self, speakers, rng: body(speakers), **attributes}
    return iterlearn.mechanism(name=name)(type("Mine", (Mechanism,), members))


def run(engine="array", **keys):
    usual = {"network": RING, "mechanisms": ["mine"], "replicates": 2}
    return iterlearn.run(scenario(**usual | keys), engine=engine)


def series(result, measure):
    return result.summary.query("measure == @measure")["mean"].tolist()


class Wealth(Mechanism):
    """A learner has the mean wealth of its teachers, plus a step."""

    step: float = 1.0
    traits = {"wealth": 0.0}

    def on_start(self, speakers, rng):
        speakers.traits["wealth"] = rng.random(len(speakers.seats))

    def on_adulthood(self, speakers, rng):
        heard, size, new = speakers.teachers(), len(speakers.seats), speakers.newcomers
        theirs = heard.traits["wealth"]
        total = np.bincount(heard.learner, heard.items * theirs, size)[new]
        speakers.traits["wealth"][new] = total / np.bincount(heard.learner, heard.items, size)[new]
        speakers.traits["wealth"][new] += self.step


@settings(max_examples=25)
@given(
    st.sampled_from(["mesa", "array"]),
    st.sampled_from(["one", "many"]),
    st.sampled_from([RING, {"kind": "complete", "size": 5}, "chain"]),
    st.sampled_from([{}, {"turnover": 0.5}, {"depth": 3}, {"redraw": "lesson", "parent": 0.3}]),
    st.sampled_from([None, "prestige", {"kind": "conformist", "exponent": 2}]),
)
def test_a_mechanism_sees_the_recorded_teachers_whether_or_not_they_are_recorded(
    engine, teachers, network, more, prefer
):
    iterlearn.mechanism(Wealth)
    teaching = {"items": 4, "teachers": teachers, "prefer": prefer, **more}
    keys = {"mechanisms": ["wealth"], "teaching": teaching, "network": network, "replicates": 3}
    recorded = run(engine, record={"replicates": 3}, **keys)
    unrecorded = run(engine, record={"learners": False}, **keys)
    pd.testing.assert_frame_equal(recorded.replicates, unrecorded.replicates)
    wealth = recorded.learners.set_index(["replicate", "generation", "seat"])["wealth"]
    for (replicate, generation, seat), rows in recorded.lessons.groupby(
        ["replicate", "generation", "seat"], observed=True
    ):
        teachers = zip(rows["teacher_generation"], rows["teacher_seat"], strict=True)
        theirs = [wealth[replicate, born, teacher] for born, teacher in teachers]
        expected = np.average(theirs, weights=rows["items"]) + 1
        assert wealth[replicate, generation, seat] == pytest.approx(expected)
    means = wealth.groupby(["replicate", "generation"]).mean().tolist()
    assert recorded.replicates["trait:wealth"].tolist() == pytest.approx(means)


@ENGINES
def test_its_keys_can_be_swept_and_changed_and_are_in_the_methods(engine, tmp_path):
    iterlearn.mechanism(Wealth)
    given = scenario(
        mechanisms=[Wealth(step=1.25)],
        changes=[{"at": 3, "set": {"mechanisms.0.step": 100}}],
        sweep={"mechanisms.0.step": [1.25, 2]},
    )
    result = iterlearn.run(given, tmp_path, engine=engine)
    for step in (1.25, 2):
        gains = np.diff(series(result.at({"mechanisms.0.step": step}), "trait:wealth"))
        assert gains == pytest.approx([step, step, 100])
    methods = (tmp_path / "methods.md").read_text()
    assert "mean wealth of its teachers" in methods
    assert "step: 1.25" in methods
    for ask in (iterlearn.predict, iterlearn.transition_matrix):
        with pytest.raises(iterlearn.NoTheory, match="mechanism 'wealth'"):
            ask(scenario(mechanisms=["wealth"]))


@ENGINES
def test_a_written_prior_is_the_learners_own_until_it_leaves(engine):
    def bias(speakers):
        if speakers.generation == 2:
            assert speakers.previous.prior[:2].tolist() == [[0.5, 0.3, 0.2]] * 2
            speakers.prior[:2] = [[0, 1, 0], [0, 0, 1]]
        if speakers.generation == 3:
            assert speakers.previous.prior[:2].tolist() == [[0, 1, 0], [0, 0, 1]]

    with_hook("on_birth", bias)
    flat = finite([[0.5, 0.5]] * 3)
    result = run(engine, language=flat, learners=[{"policy": "map", "prior": [0.5, 0.3, 0.2]}])
    assert "".join(result.learners["grammar"]) == "aaaaaa" * 2 + "bcaaaa" + "aaaaaa"
    assert np.stack(result.learners["prior"])[12:15, 1].tolist() == [1, 0, 0.3]


@ENGINES
def test_a_prior_over_rates_is_written_as_its_parameters(engine):
    def bias(speakers):
        speakers.prior[speakers.newcomers] = [8, 2]

    with_hook("on_birth", bias)
    keys = {"language": "frequency", "start": {"rate": 0.1}, "replicates": 100}
    rates = run(engine, **keys).replicates["rate"].to_numpy().reshape(100, -1)
    assert_mean(rates, predicted(scenario(learners=[{"prior": {"a": 8, "b": 2}}], **keys), "rate"))


@ENGINES
@pytest.mark.parametrize("redraw", ["never", "lesson", "item"])
def test_a_written_grammar_is_what_the_next_generation_hears(engine, redraw):
    def convert(speakers):
        if speakers.generation == 1:
            speakers.grammar = 2

    with_hook("on_adulthood", convert)
    result = run(engine, language=COPYING, teaching={"items": 2, "redraw": redraw})
    assert series(result, "share:c") == [0, 1, 1, 1]


@ENGINES
def test_each_replicate_rewires_its_own_network_and_that_is_recorded(engine):
    @iterlearn.mechanism
    class Follow(Mechanism):
        rewires = True

        def on_birth(self, speakers, rng):
            assert speakers.generation > 1 or speakers.graph.number_of_edges() == 12
            leader = speakers.seats[rng.integers(6)]
            speakers.graph.clear_edges()
            speakers.graph.add_edges_from((leader, seat) for seat in speakers.seats)

    result = run(engine, mechanisms=["follow"], record={"replicates": 2})
    for (replicate, generation), rows in result.lessons.groupby(["replicate", "generation"]):
        (leader,) = set(result.edges_at(generation, replicate)["teacher"])
        assert set(rows["teacher_seat"]) == {leader}


@ENGINES
def test_leavers_are_chosen_and_preferences_see_age_types_and_traits(engine):
    def mark(speakers):
        speakers.traits["odd"] = np.arange(6) % 2

    with_hook("choose_leavers", lambda speakers: speakers.born.argmin())
    with_hook("on_start", mark, name="mark", traits={"odd": 0})

    @iterlearn.preference
    def eldest_odd_native(age, types, traits):
        allowed = (traits["odd"] == 1) & (types == "native")
        return allowed & (age == (age * allowed).max())

    learners = [{"name": "native"}, {"name": "guest", "seats": [1]}]
    teaching = {"items": 3, "teachers": "many", "prefer": "eldest_odd_native"}
    keys = {"learners": learners, "teaching": teaching, "mechanisms": ["mine", "mark"]}
    result = run(engine, network={"kind": "complete", "size": 6}, generations=6, **keys)
    teachers = result.lessons.groupby("generation")["teacher_seat"].agg(set).tolist()
    assert all(heard <= {"3", "5"} for heard in teachers[:4])
    assert teachers[4:] == [{"5"}, {"5"}]  # the newcomer in seat 3 has a fresh trait
    assert result.lessons.groupby("generation")["seat"].first().tolist() == list("012345")


def test_theory_refuses_a_preference_for_age():
    iterlearn.preference(name="old")(lambda age: age**2)
    teaching = {"items": 2, "turnover": 0.5, "prefer": "old"}
    for network in (RING, {"kind": "complete", "size": 3}):
        for finite_population in (False, True):
            with pytest.raises(iterlearn.NoTheory):
                iterlearn.predict(scenario(network=network, teaching=teaching), finite_population)


@ENGINES
@pytest.mark.parametrize("batched", [False, True])
def test_policies_and_measures_get_traits(engine, batched):
    def tastes(speakers):
        speakers.traits["taste"] = np.eye(3)[np.arange(6) // 3 + 1]

    with_hook("on_birth", tastes, traits={"taste": [1.0, 0, 0]})
    iterlearn.policy(name="tasteful", batched=batched)(lambda traits: traits["taste"])
    iterlearn.measure(name="last", batched=batched)(lambda traits: traits["taste"][..., 2].sum(-1))
    result = run(engine, learners=[{"policy": "tasteful"}], record={"measures": ["last"]})
    assert "".join(result.learners["grammar"]) == "aaaaaa" + "bbbccc" * 3
    assert series(result, "last") == [0, 3, 3, 3]
    assert result.learners["taste"].iloc[-1].tolist() == [0, 0, 1]


@ENGINES
def test_what_a_mechanism_keeps_on_itself_stays_in_its_replicate(engine):
    @iterlearn.mechanism
    class Tally(Mechanism):
        step: int = 1
        traits = {"count": 0}

        def on_start(self, speakers, rng):
            self.calls = []

        def on_adulthood(self, speakers, rng):
            self.calls.append(self.step)
            speakers.traits["count"] = sum(self.calls)

    changes = [{"at": 3, "set": {"mechanisms.0.step": 10}}]
    result = run(engine, mechanisms=["tally"], changes=changes)
    assert result.replicates["trait:count"].tolist() == [0, 1, 2, 12] * 2


@ENGINES
def test_a_stopped_replicate_is_left_alone(engine):
    seen = []
    with_hook("on_adulthood", lambda speakers: seen.append(speakers.generation))
    keys = {"language": COPYING, "start": {"shares": {"a": 0.5, "b": 0.5}}, "replicates": 8}
    result = run(engine, network={"kind": "complete", "size": 3}, stop="fixed", **keys)
    mixed = result.replicates.query("generation < 3")["share:a"].between(0.1, 0.9)
    assert len(seen) == mixed.sum() < 24


@ENGINES
def test_a_mechanism_resumes_from_halfway_and_runs_on_workers(engine, tmp_path, monkeypatch):
    @iterlearn.mechanism
    class Bias(Wealth):
        def on_birth(self, speakers, rng):
            new = speakers.newcomers
            speakers.prior[new] = [rng.dirichlet(1 + 9 * x) for x in speakers.previous.prior[new]]

    teaching = {"items": 2, "turnover": 0.9, "teachers": "many"}
    given = scenario(network=RING, teaching=teaching, mechanisms=["bias"], generations=8)
    given = given.set({"engine": engine})
    whole = iterlearn.run(given, tmp_path / "whole", plots=False, workers=2)
    save, saves = Checkpoint.save, []

    def save_and_die(self, snapshot):
        saves.append(save(self, snapshot))
        if len(saves) == 4:
            raise KeyboardInterrupt

    monkeypatch.setattr(Checkpoint, "is_due", lambda self: True)
    monkeypatch.setattr(Checkpoint, "save", save_and_die)
    with pytest.raises(KeyboardInterrupt):
        iterlearn.run(given, tmp_path / "cut", plots=False)
    resumed = iterlearn.run(given, tmp_path / "cut", plots=False)
    assert len(saves) == 7
    assert resumed.info["files"] == whole.info["files"]


@ENGINES
@pytest.mark.parametrize(
    ("hook", "line", "complaint"),
    [
        ("on_birth", "s.traits['x'] = [1, 2]", r"shape \(2,\), but it has \(6,\)"),
        ("on_birth", "s.traits['x'][:] = [1, 2]", "broadcast"),
        ("on_birth", "s.traits['x'][0] = np.nan", "NaN or an infinity in the trait 'x'"),
        ("on_birth", "s.traits['y'] = 1", "undeclared trait 'y'"),
        ("on_adulthood", "s.grammar[0] = 3", "grammar 3, which is out of range"),
        ("on_adulthood", "s.grammar[0] = -1", "grammar -1, which is out of range"),
        ("on_adulthood", "s.grammar = 0.5", "whole numbers"),
        ("on_adulthood", "s.grammars = 1", "no attribute 'grammars'"),
        ("on_birth", "s.prior[0] = [1, 1, 0]", "no distribution"),
        ("on_birth", "s.prior[0] = np.nan", "no distribution"),
        ("on_birth", "s.previous.grammar[0] = 1", "read-only"),
        ("on_birth", "s.previous.traits['x'] = 1", "read-only"),
        ("on_birth", "s.previous.prior[0] = 1", "read-only"),
        ("on_birth", "s.previous.grammar = 1", "read-only"),
        ("on_birth", "s.type[0] = 1", "read-only"),
        ("on_birth", "s.graph.add_edge('0', '3')", "rewires = True"),
        ("on_birth", "s.graph['0']['1']['weight'] = 3", "rewires = True"),
        ("on_birth", "s.teachers()", "Call it in on_adulthood"),
        ("choose_leavers", "None", "returned None"),
        ("on_adulthood", "1 / 0", "ZeroDivisionError"),
    ],
)
def test_a_fault_names_the_mechanism_the_method_and_the_generation(engine, hook, line, complaint):
    with_hook(hook, lambda speakers: exec(line, {"s": speakers, "np": np}), traits={"x": 0.0})
    where = f"mechanism 'mine', in {hook} of generation 1"
    with pytest.raises(iterlearn.InputError, match=f"{where}, .*{complaint}"):
        run(engine)


@pytest.mark.parametrize(
    ("hook", "body", "attributes", "complaint"),
    [
        ("on_birth", id, {"traits": {"grammar": 0}}, "name of an existing column"),
        ("on_birth", id, {"traits": {"x": "high"}}, "Give a finite number"),
        ("on_birth", id, {"traits": {"x": np.zeros(10_001)}}, "limit of 10,000"),
        ("on_brith", id, {}, "Did you mean 'on_birth'"),
        ("on_start", lambda s: s.previous, {}, "founders have no generation before"),
        ("choose_leavers", lambda s: [6], {}, "from 0 to 5"),
        ("on_birth", lambda s: s.graph.add_node("x"), {"rewires": True}, "1, left .* node 'x'"),
    ],
)
def test_other_faults(hook, body, attributes, complaint):
    with_hook(hook, body, **attributes)
    with pytest.raises(iterlearn.InputError, match=complaint):
        run()


def test_the_read_only_graph_can_be_copied_and_a_language_may_have_no_array_prior():
    def look(speakers):
        copy = speakers.graph.to_undirected()
        copy["0"]["1"]["weight"] = 2
        assert nx.is_connected(copy)
        return speakers.prior

    with_hook("on_birth", look)
    with pytest.raises(iterlearn.InputError, match="prior is not an array"):
        iterlearn.run(lai(size=4, generations=1).set({"mechanisms": ["mine"]}))


def test_check_mechanism_passes_a_sound_one_and_catches_unseeded_draws():
    unseeded = np.random.default_rng(0)

    def jitter(speakers):
        speakers.traits["x"] = unseeded.random((6, 2))

    testing.check_mechanism(iterlearn.mechanism(Wealth))
    with pytest.raises(AssertionError, match="two different runs for one seed"):
        testing.check_mechanism(with_hook("on_birth", jitter, traits={"x": [0, 0]}))


class Counter(Learner):
    """Counts the items that it heard."""

    by: float = 1.0
    traits = {"count": 0.0}

    def learn(self, lesson):
        super().learn(lesson)
        self.traits["count"] += self.by * lesson.sum()


def test_a_named_agent_has_keys_and_traits_and_is_repeated_from_the_command_line(tmp_path):
    iterlearn.agent(Counter)
    given = scenario(network=RING, agent="counter", changes=[{"at": 3, "set": {"agent.by": 5}}])
    result = iterlearn.run(given.set({"sweep": {"agent.by": [1, 2]}}), tmp_path, workers=2)
    assert series(result.at({"agent.by": 2}), "trait:count") == [0, 6, 6, 15]
    assert result.summary["theory"].isna().all()
    methods = (tmp_path / "methods.md").read_text()
    assert "Counts the items" in methods
    assert "iterlearn run scenario.toml --plugin" in methods
    assert series(iterlearn.run(scenario(), learner=Counter), "trait:count") == [0, 3, 3, 3]
    (agent,) = Population(scenario(agent={"kind": "counter", "by": 4})).learners
    assert (type(agent), agent.by, Counter.by, dict(agent.traits)) == (Counter, 4, 1, {"count": 0})


def test_what_an_agent_cannot_do_is_refused():
    iterlearn.agent(Counter)
    given = scenario(agent="counter")
    for attempt, complaint in [
        (lambda: iterlearn.run(given, engine="array"), "array engine has no agents"),
        (lambda: iterlearn.run(given.set({"agent.by": "much"})), "agent.by: should be a number"),
        (lambda: iterlearn.run(given, learner=type("Other", (Learner,), {})), "another class"),
        (lambda: iterlearn.predict(given), "agent 'counter'"),
        (lambda: iterlearn.agent(int), "must subclass"),
        (lambda: Population(given).learners[0].set_trait("cuont", 1), "undeclared trait 'cuont'"),
        (lambda: Population(given).learners[0].set_trait("count", np.nan), "finite numbers"),
    ]:
        with pytest.raises(iterlearn.InputError, match=complaint):
            attempt()


def test_the_methods_describe_no_lessons_where_there_are_none(tmp_path):
    def methods(hook, name, body=lambda speakers: None):
        with_hook(hook, body, name)
        given = scenario(network=RING, mechanisms=[name], teaching={"items": 2, "turnover": 0})
        iterlearn.run(given, tmp_path / name, engine="array")
        return (tmp_path / name / "methods.md").read_text()

    adults_only = methods("on_start", "shuffling")
    assert "nobody hears a lesson" in adults_only
    assert "A mechanism then acts on the founders" in adults_only
    assert "A new learner hears" not in adults_only
    replacing = methods("choose_leavers", "replacing", lambda speakers: [0])
    assert "A new learner hears 2 items" in replacing
    assert "with chance 0" not in replacing


def test_an_error_gives_its_line_and_a_check_says_which_language_it_used():
    def broken(speakers):
        return 1 / 0

    with_hook("on_start", broken)
    line = broken.__code__.co_firstlineno + 1
    with pytest.raises(iterlearn.InputError, match=f"line {line} of test_mechanisms.py"):
        run()
    with pytest.raises(iterlearn.InputError, match=f"line {line} of") as raised:
        testing.check_mechanism("mine")
    assert "`language=`" in raised.value.__notes__[0]
