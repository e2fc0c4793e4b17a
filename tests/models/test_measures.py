"""Classes, subsets, named measures, a user's own, `stop`, and fixation in a result."""

import numpy as np
import pytest
from helpers import assert_theory_fits, crowd, finite, lai, predicted, scenario, simulated
from scipy import stats

import iterlearn
from iterlearn.models import Population

ENGINES = pytest.mark.parametrize("engine", ["mesa", "array"])
TOWNS = {
    "kind": "graph",
    "directed": False,
    "edges": [["p", "q"], ["q", "r"], ["r", "s"], ["s", "t"], ["q", "s"]],
    "attributes": {"Town": ["north", "north", "south", "south", ""]},
}
TYPES = [{"name": "bold", "share": 0.3, "policy": "map"}, {"name": "shy"}]
CLASSES = finite(classes={"outer": ["a", "c"], "middle": "b"})
DRIFT = {"language": finite(np.eye(2)), "start": {"shares": {"a": 0.6, "b": 0.4}}, **crowd(4, 1)}


@ENGINES
def test_measures_are_those_of_the_recorded_learners(engine):
    record = {
        "by": ["town", "TYPE"],
        "measures": ["fixed", "diversity", "entropy"],
        "replicates": 12,
    }
    given = scenario(language=CLASSES, network=TOWNS, learners=TYPES, record=record, replicates=12)
    result = iterlearn.run(given.set({"teaching.turnover": 0.7}), engine=engine)
    learners, values = result.learners, result.replicates.set_index(["replicate", "generation"])
    entropies = dict(zip("abc", stats.entropy(finite()["likelihood"], base=2, axis=1), strict=True))
    for ending, own in {
        "": learners,
        "[Town=south]": learners[learners["seat"].isin(["r", "s"])],
        "[type=bold]": learners[learners["type"] == "bold"],
    }.items():
        held = own["grammar"].astype(str).groupby([own["replicate"], own["generation"]])
        for name, measure in {
            "class:outer": lambda g: (g != "b").mean(),
            "fixed:a": lambda g: float((g == "a").all()),
            "diversity": lambda g: 1 - (g.value_counts(normalize=True) ** 2).sum(),
            "entropy": lambda g: g.map(entropies).mean(),
        }.items():
            wanted = held.apply(measure).reindex(values.index)
            assert values[name + ending].tolist() == pytest.approx(wanted.tolist(), nan_ok=True)
        loyal = held.apply(lambda g: float((g == "a").all())).groupby(level=0).cummin()
        assert values["survival" + ending].equals(loyal.reindex(values.index))
    assert values["share:a[type=bold]"].isna().any()
    summary = result.summary.set_index(["measure", "generation"]).loc["share:a[type=bold]"]
    known = values["share:a[type=bold]"].groupby("generation")
    assert summary[["mean", "sd"]].to_numpy() == pytest.approx(
        known.agg(["mean", "std"]).to_numpy()
    )
    unrecorded = given.set({"teaching.turnover": 0.7, "record.replicates": 0})
    assert iterlearn.run(unrecorded, engine=engine).summary.equals(result.summary)


SEATED = {"network": TOWNS, "learners": TYPES, "record": {"by": ["town", "type"]}}
APART = {"groups": [{"seats": ["p"], "rate": 0.9}], "rate": 0.2}
WITH_THEORY = {
    "table": scenario(**SEATED, language=CLASSES, start={"grammar": "a", "seats": {"c": ["p"]}}),
    "bits": scenario(
        **SEATED, language={"kind": "rafferty", "bits": 9, "hidden": 4}, start={"grammar": "0" * 9}
    ),
    "clitics": scenario(**SEATED, language="clitics", start=APART),
    "frequency": scenario(**SEATED, language="frequency", start=APART).set(
        {"record.measures": "entropy"}
    ),
    "gaussian": scenario(
        **SEATED, language="gaussian", start={"mean": 2, "groups": [{"seats": ["p"], "mean": -1}]}
    ),
    "one who stays": scenario(learners=TYPES, record={"by": "type"}).set(
        {"teaching.turnover": 0.5}
    ),
}


@pytest.mark.parametrize("name", WITH_THEORY)
def test_subsets_have_theory_wherever_the_whole_has(name):
    table = iterlearn.predict(WITH_THEORY[name])
    first, names = table["measure"].iloc[0], set(table["measure"])
    assert first + "[type=bold]" in names
    assert first + "[Town=north]" in names or name == "one who stays"
    assert_theory_fits(
        table, simulated(WITH_THEORY[name], replicates=3000 if name == "bits" else 20_000)
    )


def test_types_have_the_limit_too_but_no_false_theory_where_some_stay():
    given = lai(0.6, 10, 3, 20_000, learners=TYPES, record={"by": "type"})
    given = given.set({"teaching.turnover": 0.5})
    for name, values in simulated(given, replicates=1).items():
        if name.startswith(("share", "rate")):
            assert values[0] == pytest.approx(predicted(given, name), abs=5 * 0.5 / 6000**0.5)
    few = scenario(**SEATED).set({"teaching.turnover": 0.5})
    assert np.isnan(predicted(few, "share:a[type=bold]")[1:]).all()


def test_diversity_among_too_many_grammars_to_list():
    given = WITH_THEORY["bits"].set({"record": {"measures": "diversity"}, "teaching.items": 1})
    result = iterlearn.run(given)
    shares = result.learners.groupby("generation")["grammar"].value_counts(normalize=True)
    wanted = 1 - (shares**2).groupby("generation").sum()
    assert result.replicates["diversity"].tolist() == pytest.approx(wanted.tolist())
    assert wanted.max() > 0.5


@ENGINES
@pytest.mark.parametrize("stop", ["fixed", "Fixed: b"])
def test_a_stopped_replicate_holds_its_measures(engine, stop):
    given = scenario(**crowd(2, 2), start={"shares": {"a": 0.5, "b": 0.5}}, stop=stop)
    result = iterlearn.run(
        given.set({"generations": 8, "replicates": 60, "record.replicates": 60}), engine=engine
    )
    shares = result.replicates[["share:a", "share:b", "share:c"]].to_numpy().reshape(60, 9, 3)
    whole = (shares[..., 1:2] if "b" in stop else shares).max(axis=-1) == 1
    ends = np.where(whole.any(axis=1), whole.argmax(axis=1), 8)
    assert (ends.min(), ends.max() > 3) == (0, True)
    assert all((own[end:] == own[end]).all() for own, end in zip(shares, ends, strict=True))
    assert result.learners.groupby("replicate")["generation"].max().tolist() == ends.tolist()
    assert result.info["timing"]["lessons"] == 2 * ends.sum()


def test_a_model_stops_and_plain_theory_follows_only_where_that_changes_nothing():
    model = Population(scenario(**DRIFT, stop="fixed", generations=500))
    while model.running:
        model.step()
    assert model.generation < 500
    with pytest.raises(iterlearn.InputError, match="Remove `stop`"):
        model.step()
    one = scenario(**DRIFT, stop="fixed").set({"teaching.teachers": "one"})
    assert predicted(one, "share:b") == pytest.approx([0.4] * 4)
    with pytest.raises(iterlearn.NoTheory, match="finite=True"):
        iterlearn.predict(one.set({"language.noise": 0.1}))


def test_fixation_in_a_sweep_agrees_with_its_theory():
    given = scenario(**DRIFT, generations=6, replicates=4000, engine="array")
    given = given.set({"sweep": {"network.size": [3, 8]}})
    result = iterlearn.run(given)
    seen, exact = result.fixation("B"), iterlearn.fixation(given, "b")
    assert seen.table["network.size"].tolist() == [3, 8]
    assert (seen.table[["fixed", "lost", "undecided"]].sum(axis=1) == 4000).all()
    error = 4.75 * 0.5 / 4000**0.5
    assert seen.times["chance"].tolist() == pytest.approx(exact.times["chance"].tolist(), abs=error)
    assert (seen.table["undecided"] / 4000).tolist() == pytest.approx(
        exact.table["undecided"].tolist(), abs=error
    )
    row = result.at({"network.size": 8}).fixation("b").table.iloc[0]
    interval = stats.binomtest(int(row["fixed"]), 4000).proportion_ci(method="wilson")
    assert (row["low"], row["high"]) == pytest.approx(interval)
    with pytest.raises(iterlearn.InputError, match="no share of 'z'"):
        result.fixation("z")


@ENGINES
def test_a_measure_of_ones_own(engine):
    @iterlearn.measure
    def majority(shares, above=0.5):
        return shares.max() > above

    @iterlearn.measure
    def ties(grammar, seats, graph, generation):
        held = dict(zip(seats, grammar, strict=True))
        differ = [held[u] != held[v] for u, v in graph.subgraph(seats).edges]
        return {"differ": np.mean(differ), "when": generation}

    asked = [{"kind": "majority", "above": 0.7}, ties]
    given = scenario(network=TOWNS, record={"measures": asked, "by": "town"}, replicates=5)
    result = iterlearn.run(given, engine=engine)
    table = result.replicates
    assert table["majority"].equals(
        1.0 * (table[["share:a", "share:b", "share:c"]].max(axis=1) > 0.7)
    )
    assert table["ties:when"].tolist() == table["generation"].tolist()
    north = table[[f"share:{g}[Town=north]" for g in "abc"]].max(axis=1)
    assert table["ties:differ[Town=north]"].equals(1.0 * (north < 1))
    assert result.summary.query("measure == 'majority'")["finite"].notna().all()
    iterlearn.testing.check_measure(majority)


@pytest.mark.parametrize(
    ("answer", "complaint"),
    [
        (lambda shares: shares, "not a finite number"),
        (lambda shares: "many", "not a finite number"),
        (lambda shares: 1 / 0, "raised ZeroDivisionError"),
        (lambda shares: {shares.argmax(): 1}, "and then"),
    ],
)
def test_a_faulty_measure_is_blamed(answer, complaint):
    iterlearn.measure(name="mine")(answer)
    with pytest.raises(iterlearn.InputError, match=f"the measure 'mine' .*{complaint}"):
        iterlearn.run(scenario(record={"measures": "mine"}, replicates=20))


GAUSSIAN = {"language": "gaussian", "start": {"mean": 0}}


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"language.classes": {"x": ["a", "z"]}}, "language.classes.x: unknown grammar 'z'"),
        ({"language.classes": {"x": []}}, "language.classes.x: is empty"),
        ({"language.classes": "regular"}, "language.classes: should be a table"),
        ({"record.by": "town"}, "record.by.0: no seat has this attribute"),
        ({"record.measures": ["fixd"]}, "record.measures.0: unknown measure .* 'fixed'"),
        ({"record.measures": ["fixed", "Fixed"]}, "record.measures.1: names 'fixed' a second"),
        ({"stop": "agreed"}, 'stop: should be "fixed"'),
        ({"stop": "fixed:z"}, "stop: unknown grammar"),
        (GAUSSIAN | {"stop": "fixed"}, "stop: needs named grammars"),
        (GAUSSIAN | {"record.measures": "entropy"}, "record.measures.0: needs a language whose"),
        (GAUSSIAN | {"language.classes": {"x": "a"}}, "language.classes: needs a language whose"),
    ],
)
def test_bad_keys_are_named(changes, message):
    with pytest.raises(iterlearn.InputError, match=message):
        iterlearn.run(scenario(changes))
