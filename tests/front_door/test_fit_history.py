"""`fit --finite`, its null, and counts in the other forms that linguists keep."""

import itertools
import json

import numpy as np
import pandas as pd
import pytest
from helpers import ERRORS, lai
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize, special, stats

import iterlearn
from iterlearn.fitting.bootstrap import Bootstrap
from iterlearn.fitting.corpus import read_corpus
from iterlearn.fitting.free import FreeKeys
from iterlearn.fitting.trajectories import Corpora, Design, MeanCurve, OneHistory
from iterlearn.scenario.build import build

START, APPEAL = "start.shares.new", "teaching.prefer.appeal.new"


def drift(seats, start, appeal, generations):
    changes = {"network.size": seats, APPEAL: appeal, "generations": generations}
    changes["start.shares"] = {"old": 1 - start, "new": start}
    return iterlearn.Scenario.read("drift").set(changes)


def history(scenario, measure="share:new"):
    return OneHistory(build(scenario).spec, measure)


def every_path(seats, start, appeal, generations, counts, totals):
    """The paths, and the log of each one's chance with that of the counts' items in order."""
    paths = np.array(list(itertools.product(range(seats + 1), repeat=max(generations) + 1)))
    x = paths / seats
    chances = np.column_stack(
        [np.full(len(x), start), (appeal * x / (appeal * x + (1 - x)))[:, :-1]]
    )
    rates = x[:, generations].clip(1e-9, 1 - 1e-9)
    seen = counts * np.log(rates) + (totals - counts) * np.log1p(-rates)
    return x, stats.binom.logpmf(paths, seats, chances).sum(axis=1) + seen.sum(axis=1)


@settings(max_examples=25)
@given(
    st.floats(0.05, 0.95),
    st.floats(0.3, 3),
    st.sampled_from([10, 300, 5000]),
    st.lists(st.floats(0, 1), min_size=4, max_size=4),
)
def test_the_forward_algorithm_is_the_sum_over_every_path(start, appeal, tokens, rates):
    design = Design(np.array([0, 0.49, 1.5, 2.7]), np.full(4, float(tokens)))
    counts, trajectory = np.round(tokens * np.array(rates)), history(drift(4, start, appeal, 3))
    paths, logs = every_path(4, start, appeal, [0, 0, 2, 3], counts, design.totals)
    assert trajectory.log_likelihood(design, counts, None) == pytest.approx(
        special.logsumexp(logs), 1e-9
    )
    assert trajectory.path(design, counts, None)["model"] == pytest.approx(
        special.softmax(logs) @ paths
    )


def test_a_state_that_one_row_all_but_rules_out_still_carries_the_history():
    design, counts = Design(np.arange(3.0), np.full(3, 50_000.0)), np.array([10.0, 12_000, 25_000])
    logs = every_path(4, 0.2, 1, [0, 1, 2], counts, design.totals)[1]
    log_likelihood = history(drift(4, 0.2, 1, 2)).log_likelihood(design, counts, None)
    assert log_likelihood == pytest.approx(special.logsumexp(logs), 1e-12)


CROWD = {"kind": "complete", "size": 12}


@pytest.mark.parametrize(
    ("scenario", "measure"),
    [
        (drift(10, 0.4, 1.3, 3).set({"network.kind": "ring", "network.size": 5}), "share:new"),
        (drift(8, 0.4, 1, 3).set({"changes": [{"at": 2, "set": {APPEAL: 3}}]}), "share:new"),
        (lai(items=10, network=CROWD, generations=3, start={"rate": 0.5}), "rate"),
        (iterlearn.Scenario.read("regularisation").set({"generations": 3}), "rate"),
    ],
    ids=["ring", "change", "clitics", "sampled rates"],
)
@pytest.mark.parametrize("log_concentration", [None, 2.5])
def test_the_likelihood_is_the_mean_over_simulated_histories(scenario, measure, log_concentration):
    design, counts = Design(np.array([0, 1, 3.0]), np.full(3, 8.0)), np.array([4.0, 5, 6])
    trajectory, runs = history(scenario, measure), 4000
    result = iterlearn.run(scenario.set({"replicates": runs, "seed": 1}), engine="array")
    rates = result.replicates[measure].to_numpy().reshape(runs, 4)[:, [0, 1, 3]]
    p, size = rates.clip(1e-9, 1 - 1e-9), np.exp(log_concentration or 0)
    distribution = (
        stats.betabinom(8, p * size, (1 - p) * size) if log_concentration else stats.binom(8, p)
    )
    chances = (distribution.pmf(counts) / special.comb(8, counts)).prod(axis=1)
    log_likelihood = trajectory.log_likelihood(design, counts, log_concentration)
    assert abs(np.exp(log_likelihood) - chances.mean()) < ERRORS * stats.sem(chances)
    assert trajectory.log_likelihoods(
        Corpora(design, counts[None]), log_concentration
    ) == pytest.approx([log_likelihood])
    drawn = trajectory.draw_rates(design, runs, np.random.default_rng(0))
    ours, theirs = (x[:, 1] * x[:, 2] for x in (drawn, rates))
    assert abs(ours.mean() - theirs.mean()) < ERRORS * np.hypot(*map(stats.sem, (ours, theirs)))


def simulated(seats, start, appeal, generations, seed, tokens=400):
    rng, shares = np.random.default_rng(seed), [start]
    for t in range(generations + 1):
        x = shares[-1]
        shares.append(rng.binomial(seats, appeal * x / (appeal * x + (1 - x)) if t else x) / seats)
    years = 1500 + 25 * np.arange(generations + 1)
    return pd.DataFrame({"year": years, "new": rng.binomial(tokens, shares[1:]), "all": tokens})


def test_selection_is_recovered_and_drift_rejected(cli, tmp_path):
    simulated(40, 0.2, 1.8, 6, seed=0).to_csv(tmp_path / "c.csv", index=False)
    flags = "--time year --count new --total all --measure share:new --finite --set network.size=40"
    flags += f" --set start.shares={{old=0.8,new=0.2}} --free {APPEAL}=0.1:10 --null {APPEAL}=1"
    status, output, _ = cli(
        "fit", "drift", "c.csv", *flags.split(), "--bootstrap", 199, "--out", "f"
    )
    assert status == 0
    assert "one history of 40 seats, with 25 years a generation from 1500" in output
    info = json.loads((tmp_path / "f" / "fit.json").read_text())
    appeal, null = info["model"]["parameters"][APPEAL], info["null"]
    assert abs(appeal["estimate"] - 1.8) < ERRORS * (appeal["high"] - appeal["low"]) / 3.92 < 1.5
    assert (null["held"], null["aic"]) == ({APPEAL: 1}, -2 * null["log_likelihood"])
    assert null["p"] < 0.05 < null["p_changed"]


def test_the_number_of_seats_is_recovered_and_the_path_drawn():
    data = simulated(30, 0.5, 1, 14, seed=3, tokens=60)
    fit = iterlearn.fit(
        drift(99, 0.5, 1, 1),
        data,
        **{"time": "year", "count": "new", "total": "all", "measure": "share:new"},
        free={"network.size": (4, 200)},
        finite=True,
    )
    (row,) = fit.parameters.itertuples()
    assert 4 < row.low <= 30 <= row.high < 200
    ax = fit.plot().axes[0]
    assert ax.lines[0].get_ydata() == pytest.approx(fit.curves["model"])
    band = ax.collections[1].get_paths()[0].vertices[:, 1]
    assert (band.min(), band.max()) == (fit.curves["low"].min(), fit.curves["high"].max())


@pytest.mark.parametrize(("counts", "warned"), [([25, 40, 30], True), ([1000, 2000, 1000], False)])
def test_rates_that_so_few_seats_cannot_make_are_remarked_on(counts, warned):
    data = pd.DataFrame({"year": [1500, 1525, 1550], "new": counts, "all": 10_000})
    columns = {"time": "year", "count": "new", "total": "all", "measure": "share:new"}
    fit = iterlearn.fit(drift(10, 0.5, 1, 1), data, **columns, free={START: (0, 1)}, finite=True)
    assert ("too few seats" in fit.verdict) == warned


@pytest.mark.slow
def test_the_bootstrap_agrees_with_chi_squared_where_that_holds():
    """The mean curve under selection is logistic, and the corpus is large."""
    base, design = drift(50, 0.5, 1, 4), Design(np.arange(5.0), np.full(5, 2000.0))
    keys = FreeKeys(base, {START: (0.2, 0.8), APPEAL: (0.7, 1.4)})
    counts = np.array([975.0, 1010, 985, 1025, 1020])

    def trajectory(scenario):
        return MeanCurve(build(scenario).spec, "share:new")

    def loss(line):
        return -stats.binom.logpmf(
            counts, 2000, special.expit(line[0] + line[1] * design.times)
        ).sum()

    flat = counts.mean() / 2000
    gain = loss([special.logit(flat), 0]) - optimize.minimize(loss, [0, 0]).fun
    test = Bootstrap(keys, {APPEAL: 1}, trajectory, design, False)
    p = test.test(counts, {START: flat, APPEAL: 1}, None, 1999, np.random.default_rng(0))["p"]
    expected = stats.chi2.sf(2 * gain, 1)
    assert abs(p - expected) < ERRORS * np.sqrt(expected * (1 - expected) / 1999)


@pytest.mark.slow
def test_a_stated_least_change_gives_the_p_among_corpora_that_reach_it():
    """With three rows and no drift, both evidence and change are the last less the first."""
    data = pd.DataFrame({"year": [1500, 1525, 1550], "new": [965, 1000, 1035], "all": 2000})
    fit = iterlearn.fit(
        drift(50, 0.5, 1, 1),
        data,
        **{"time": "year", "count": "new", "total": "all", "measure": "share:new"},
        free={START: (0.4, 0.6), APPEAL: (0.7, 1.4)},
        null={APPEAL: 1},
        least_change=0.025,
    )
    ours, least = 2 * stats.binom.sf(2000 + np.array([70, 50]) - 1, 4000, 0.5)
    null, expected = fit.info["null"], ours / least
    assert abs(null["chance_of_change"] - least) < ERRORS * np.sqrt(least * (1 - least) / 250_000)
    assert abs(null["p_changed"] - expected) < ERRORS * np.sqrt(expected * (1 - expected) / 999)
    assert "changed by at least 0.025 (this one by 0.0" in fit.verdict


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"least_change": 0.1}, "Add `null`"),
        ({"least_change": 1, "null": {APPEAL: 1}}, "should be from 0 to 0.[0-9]+, the change in"),
        ({"least_change": -0.1, "null": {APPEAL: 1}}, "should be from 0 to"),
        ({"null": {"network.size": 3}}, "must hold a key that is free"),
        ({"null": {APPEAL: 30}}, "needs a number from 0.1 to 10"),
        ({"measure": "share:nwe"}, "Did you mean 'share:new'"),
        ({"scenario": drift(60, 0.5, 1, 1).set({"network.kind": "ring"})}, "whole distribution"),
    ],
)
def test_what_cannot_be_fitted_is_named(keys, message):
    usual = {"scenario": "drift", "measure": "share:new", "free": {APPEAL: (0.1, 10)}}
    columns = {"counts": simulated(9, 0.5, 1, 3, 0), "time": "year", "count": "new", "total": "all"}
    with pytest.raises(iterlearn.InputError, match=message):
        iterlearn.fit(**usual | columns | keys, finite=True)


WIDE = pd.DataFrame(
    {
        "from": [1400, 1450, 1500] * 2,
        "to": [1450, 1500, 1600] * 2,
        "context": ["Negative"] * 3 + ["question"] * 3,
        "do": [1, 4, 10, 10, 15, 19],
        "other": [19, 16, 10, 10, 5, 1],
    }
)
LONG = WIDE.melt(["from", "to", "context"], var_name="form", value_name="n")
NEGATIVES = [[1425, 1475, 1550], [1, 4, 10], [20, 20, 20]]


def read(table, against=("other",), time=("from", "to"), **keys):
    loaded = read_corpus(table, time, ["do"], against, None, None, **keys)
    return [loaded.years.tolist(), loaded.counts.tolist(), loaded.totals.tolist()]


def test_rows_are_selected_and_every_form_gives_the_same_counts():
    tokens = LONG.loc[LONG.index.repeat(LONG["n"])].sample(frac=1, random_state=0)
    where = {"where": ["CONTEXT = negative."]}
    assert read(WIDE, where={"context": "negative"}) == NEGATIVES
    assert read(LONG, variant="form", tokens="n", **where) == NEGATIVES
    assert (
        read(tokens, variant="form", **where)
        == read(tokens, (), variant="form", **where)
        == NEGATIVES
    )
    assert read(WIDE, where=["context=negative", "context=question"])[1] == WIDE["do"].tolist()
    stray = pd.concat([tokens, tokens[:50].assign(form="unclear", context="Negative")])
    with pytest.warns(iterlearn.Notice, match="left out: 'unclear' .50."):
        assert read(stray, variant="form", **where) == NEGATIVES
    two_spellings = pd.concat([tokens, tokens[:50].assign(context="negative")])
    with pytest.raises(iterlearn.InputError, match="could be 'Negative' or 'negative'"):
        read(two_spellings, variant="form", **where)


def test_contexts_are_not_pooled_in_silence():
    with pytest.warns(
        iterlearn.Notice, match="'context' are pooled, though rates run from 25% to 73%"
    ):
        read(WIDE)


@pytest.mark.parametrize(
    ("table", "keys", "message"),
    [
        (WIDE, {"where": "context=negtive"}, "Did you mean 'Negative'"),
        (WIDE, {"where": "context"}, "COLUMN=VALUE"),
        (WIDE, {"time": ["to", "from"]}, "line 2: to is after from"),
        (WIDE, {"tokens": "do"}, "Add `variant`"),
        (LONG, {"variant": "form", "against": ["others"]}, "no row has form = 'others'"),
        (LONG, {"variant": "form", "against": ["DO"]}, "Name it once"),
    ],
)
def test_wrong_selections_are_named(table, keys, message):
    with pytest.raises(iterlearn.InputError, match=message):
        read(table, **keys)
