"""Theory for finite populations, against brute force, known results and both engines."""

import itertools
import math

import numpy as np
import pytest
from helpers import (
    TABLE,
    assert_theory_fits,
    crowd,
    finite,
    lai,
    predicted,
    scenario,
    simulated,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import integrate, stats

import iterlearn
from iterlearn.agents import Clitics, Dirichlet
from iterlearn.scenario.build import build
from iterlearn.theory.finite.enumeration import Enumeration
from iterlearn.theory.finite.pairs import Pairs
from iterlearn.theory.finite.totals import Totals
from iterlearn.theory.solve import solve_finite

ALL = {"measures": ["fixed", "diversity", "entropy"]}
WEIGHTS = np.array([[0, 2, 1], [1, 0, 0], [3, 1, 1]])  # by learner and teacher
TRIANGLE = {
    "kind": "graph",
    "nodes": [0, 1, 2],
    "edges": [[t, s, w] for (s, t), w in np.ndenumerate(WEIGHTS)],
    "attributes": {"side": ["left", "left", "right"]},
}
COPYING = finite(np.eye(2))


def by(solver, given):
    return solve_finite(build(given).spec, solvers=[solver])


def brute_force(weights, many, parent, turnover, stops):
    """Three samplers with two items each: the law of who holds what, over three generations."""
    table, states = np.array(TABLE), list(itertools.product(range(3), repeat=3))
    chances = (1 - parent) * weights / weights.sum(axis=1, keepdims=True) + parent * np.eye(3)
    matrix = np.eye(27)
    for row, held in enumerate(states):
        if stops and len(set(held)) == 1:
            continue
        seats = (1 - turnover) * np.eye(3)[list(held)]
        for seat, (u, v), (x, y) in itertools.product(range(3), *[list(np.ndindex(3, 3))] * 2):
            teachers = chances[seat, u] * (chances[seat, v] if many else u == v)
            posterior = table[:, x] * table[:, y] / (table[:, x] @ table[:, y])
            seats[seat] += turnover * teachers * table[held[u], x] * table[held[v], y] * posterior
        matrix[row] = [math.prod(seats[s, g] for s, g in enumerate(new)) for new in states]
    law = np.array([(held[0] == 2) * 0.25 * (2 not in held[1:]) for held in states])
    return np.array(states), np.array([law @ np.linalg.matrix_power(matrix, t) for t in range(4)])


@settings(max_examples=25)
@given(
    st.booleans(),
    st.booleans(),
    st.sampled_from([0, 0.3]),
    st.sampled_from([1, 0.6]),
    st.booleans(),
)
def test_three_seats_against_brute_force(wired, many, parent, turnover, stops):
    given = scenario(
        network=TRIANGLE if wired else {"kind": "complete", "size": 3},
        teaching={"items": 2, "teachers": "many" if many else "one", "parent": parent},
        start={"shares": {"a": 0.5, "b": 0.5}, "seats": {"c": [0]}},
        record=ALL,
    ).set({"teaching.turnover": turnover, "stop": "fixed" if stops else None})
    states, laws = brute_force(WEIGHTS if wired else np.ones((3, 3)), many, parent, turnover, stops)
    shares = np.eye(3)[states].mean(axis=1)
    table = iterlearn.predict(given, finite=True)
    for name, values in {
        "share:b": shares[:, 1],
        "fixed:c": shares[:, 2] == 1,
        "diversity": 1 - (shares**2).sum(axis=1),
        "entropy": shares @ stats.entropy(TABLE, base=2, axis=1),
    }.items():
        rows, mean = table[table["measure"] == name], laws @ values
        assert rows["mean"].to_numpy() == pytest.approx(mean, abs=1e-12)
        assert rows["sd"].to_numpy() ** 2 == pytest.approx(laws @ values**2 - mean**2, abs=1e-12)


def test_ten_samplers_settle_away_from_their_prior():
    given = scenario(
        **crowd(10, 3),
        generations=6000,
        language=finite([[0.95, 0.05], [0.05, 0.95]]),
        learners=[{"prior": [0.6, 0.4]}],
    )
    assert predicted(given, "share:a", finite=True)[-1] == pytest.approx(0.8266770583, abs=1e-8)


def test_clitics_against_the_chain_over_every_total():
    seats, items = 30, 60
    said, european = np.arange(items + 1), np.arange(items + 1) >= Clitics.threshold(items)

    def after(rate):
        heard = stats.binom.pmf(said, items, rate)
        one = np.where(european, 0, heard) + (said == items) * heard[european].sum()
        return np.fft.irfft(np.fft.rfft(one, 2048) ** seats)[: seats * items + 1]

    rates = np.linspace(0, 1, seats * items + 1)
    matrix, laws = np.array([after(rate) for rate in rates]), [after(0.66)]
    for _ in range(11):
        laws.append(laws[-1] @ matrix)
    given = lai(0.66, items, 12, seats)
    assert predicted(given, "rate", finite=True)[1:] == pytest.approx(laws @ rates, abs=1e-9)
    found = iterlearn.law(given, "rate").iloc[1:].reindex(columns=rates.round(11))
    assert found.to_numpy() == pytest.approx(np.array(laws), abs=1e-9)


TYPES = [{"name": "x", "share": 0.3, "policy": "utility"}, {"name": "y"}]
PINNED = [{"name": "x", "seats": [1], "policy": "utility"}, {"name": "y"}]
MIXED_START = {
    "shares": {"CIP": 0.6, "EP": 0.4},
    "rate": 0.4,
    "groups": [{"seats": [0], "rate": 0.9}],
}


@pytest.mark.parametrize("stop", [None, "fixed", "fixed:CIP"])
@pytest.mark.parametrize("learners", [TYPES, PINNED])
def test_the_totals_of_clitics_match_their_enumeration(learners, stop):
    given = lai(size=3, generations=4, learners=learners, start=MIXED_START, stop=stop)
    given = given.set({"teaching.items": [4, 4, 2, 4], "record": ALL | {"by": "type"}})
    totals, whole = by(Totals(), given), by(Enumeration(), given)
    assert {"fixed:EP", "diversity", "rate"} <= set(totals.means)
    assert ("rate[type=x]" in totals.means) == (stop is None)
    for name, means in totals.means.items():
        assert means == pytest.approx(whole.means[name], abs=1e-10), name
    for name, sds in totals.sds.items():
        assert sds**2 == pytest.approx(whole.sds[name] ** 2, abs=1e-10), name
    laws = [x.laws.of("rate", np.arange(5)).binned(np.linspace(0, 1, 8)) for x in (totals, whole)]
    assert laws[0].chances == pytest.approx(laws[1].chances, abs=1e-10)


@pytest.mark.parametrize("network", [TRIANGLE, {"kind": "complete", "size": 3}])
@pytest.mark.parametrize("redraw", ["never", "lesson", "item"])
def test_pairs_match_enumeration(network, redraw):
    teaching = {"items": 1, "parent": 0.2, "turnover": 0.7, "redraw": redraw}
    given = lai(generations=4, network=network, teaching=teaching, learners=PINNED, record=ALL)
    given = given.set({"start": MIXED_START, "record.by": ["side"] if network is TRIANGLE else []})
    pairs, whole = by(Pairs(), given), by(Enumeration(), given)
    assert {"share:EP", "rate", "entropy", "diversity"} <= set(pairs.means)
    for name, means in pairs.means.items():
        assert means == pytest.approx(whole.means[name], abs=1e-12), name
    for name, sds in pairs.sds.items():
        assert sds**2 == pytest.approx(whole.sds[name] ** 2, abs=1e-12), name


FREQUENCY = {"language": "frequency", "start": {"rate": 0.3}, "record": {"measures": "entropy"}}
CASES = {
    "one teacher, many seats": lai(0.6, 10, 4, 30, record=ALL).set({"teaching.teachers": "one"}),
    "many teachers, by type": lai(0.6, 10, 4, 12, learners=TYPES, record={"by": "type"}),
    "stopping": scenario(**crowd(4, 5), stop="fixed:b", record=ALL, generations=5),
    "by side": scenario(
        network=TRIANGLE,
        teaching={"items": 3, "teachers": "many", "turnover": 0.5},
        learners=[{"seats": [0], "policy": "map"}, {}],
        record=ALL | {"by": ["side", "type"]},
    ),
    "by item": scenario(**crowd(2, 2, redraw="item"), record=ALL),
    "trigger": scenario(
        **crowd(4, 3), language=finite((1 - np.eye(3)) / 2), learners=[{"rule": "trigger"}]
    ),
    "changing weights": scenario(
        **crowd(3, 4),
        language={"kind": "galves", "proclitic": [1, 0.5, 0.1]},
        start={"grammar": "CIP"},
    ),
    "a shock": lai(0.5, 3, 3, 2, shocks=[{"start": 2, "stop": 2, "bias": 1}]),
    "rates by map": scenario(**FREQUENCY, **crowd(3, 4), learners=[{"policy": "map"}]),
    "sampled rates": scenario(**FREQUENCY),
    "gaussian": scenario(
        **crowd(3, 4, redraw="lesson"), language="gaussian", start={"mean": 1, "variance": 2}
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_both_engines_follow_the_finite_theory(name):
    table = iterlearn.predict(CASES[name], finite=True)
    assert table.attrs["kind"] == "exact"
    assert table.groupby("measure", sort=False)["sd"].count().iloc[0] > 1
    for engine, replicates in (("array", 20_000), ("mesa", 150)):
        assert_theory_fits(table, simulated(CASES[name], engine, replicates))


def test_the_law_of_a_frequency_chain():
    given = scenario(**FREQUENCY, generations=200, learners=[{"prior": {"a": 0.5, "b": 2}}])
    law = iterlearn.law(given, "rate", bins=20)
    assert law.iloc[0, 6] == pytest.approx(1)
    prior = np.diff(stats.beta.cdf(np.linspace(0, 1, 21), 0.5, 2))
    assert law.iloc[-1].to_numpy() == pytest.approx(prior, abs=1e-9)
    averagers = iterlearn.law(given.set({"learners.0.policy": "utility"}), "rate")
    assert averagers.loc[1, round(1.5 / 5.5, 11)] == pytest.approx(stats.binom.pmf(1, 3, 0.3))


@pytest.mark.parametrize(("a", "b"), [(0.3, 0.7), (5, 2)])
def test_the_entropy_of_a_sampled_rate(a, b):
    def moment(k):
        return integrate.quad(
            lambda x: stats.entropy([x, 1 - x], base=2) ** k * stats.beta.pdf(x, a, b), 0, 1
        )[0]

    assert Dirichlet(np.array([a, b])).entropy_moments() == pytest.approx(
        (moment(1), moment(2)), abs=1e-7
    )


def test_neutral_fixation_has_the_chance_of_the_founders_share():
    pair = scenario(**crowd(2, 1), language=COPYING, start={"grammar": "a", "seats": {"b": [0]}})
    found = iterlearn.fixation(pair, "b")
    # Each generation, both copy the same parent with chance ½.
    assert found.times["chance"].tolist() == pytest.approx([0, 1 / 4, 1 / 8, 1 / 16])
    wanted = {"chance": 7 / 16, "lost": 7 / 16, "undecided": 1 / 8, "mean_time": 11 / 7}
    wanted |= {"median_time": 1, "eventual_chance": 1 / 2, "eventual_time": 2}
    assert found.table.iloc[0].to_dict() == pytest.approx(wanted)
    hubs = iterlearn.fixation("hub-or-edge", "new").table
    assert hubs["eventual_chance"].tolist() == pytest.approx([7 / 28, 3 / 28, 1 / 28])  # by degree


def test_a_wait_that_rounding_would_decide_is_left_out():
    sharp = scenario(**crowd(40, 60), language=finite([[0.9, 0.1], [0.1, 0.9]]))
    assert np.isnan(iterlearn.fixation(sharp, "b").table.loc[0, "eventual_time"])


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        (scenario(**crowd(2000, 3)), "2,000 seats with 3 kinds of speaker have too many states"),
        (lai(size=10**6), "too many totals"),
        (lai(size=50, shocks=[{"start": 1, "bias": 1}]), "no longer whole numbers"),
        (scenario(**crowd(3, 3, depth=2)), "several generations"),
        (scenario(network={"kind": "ring", "size": 5000}), "Without `finite=True`"),
        (scenario(**FREQUENCY, **crowd(3, 4)), "only in a chain"),
    ],
)
def test_what_cannot_be_solved_is_refused_with_the_reason(given, reason, monkeypatch):
    monkeypatch.setattr("iterlearn.theory.finite.states.States.step", None)
    with pytest.raises(iterlearn.NoTheory, match=reason):
        iterlearn.predict(given, finite=True)


def test_a_run_has_both_theories_and_the_command_line_either(cli):
    given = iterlearn.Scenario.read("portuguese").set({"replicates": 1, "engine": "array"})
    summary = iterlearn.run(given).summary
    row = summary.set_index(["generation", "measure"]).loc[8, "share:EP"]
    assert summary.columns[-1] == "finite"
    assert (round(row["finite"], 4), round(row["theory"], 2)) == (0.5773, 0.70)
    status, output, errors = cli("predict", "portuguese", "--finite")
    assert (status, "\n8,share:EP,0.5773" in output, "exact" in errors) == (0, True, True)
