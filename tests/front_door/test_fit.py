import json

import numpy as np
import pandas as pd
import pytest
from helpers import ERRORS, LAI, lai, predicted, scenario
from scipy import special, stats

import iterlearn
from iterlearn.fitting.corpus import read_corpus
from iterlearn.fitting.search import DROP, Search

COLUMNS = {"time": "year", "count": "new", "total": "all"}
CLEAN = "year,text,new,old\n1300,a,1,1200\n1300,b,4,16\n1350,c,10,10\n1425,d,19,1\n"


def corpus(rates, size, seed=0, step=25):
    counts = np.random.default_rng(seed).binomial(size, rates)
    return pd.DataFrame({"year": 1500 + step * np.arange(len(rates)), "new": counts, "all": size})


@pytest.mark.slow
def test_a_shock_and_its_whole_numbered_start_are_recovered(cli, tmp_path):
    case = LAI["synthetic_corpus_fit"]
    table = pd.DataFrame(
        {"year": 1500 + 25 * np.arange(17), "new": case["enclitics"], "all": case["totals"]}
    )
    table.to_csv(tmp_path / "c.csv", index=False)
    flags = "--time year --count new --total all --out fit"
    flags += " --free shocks.0.bias=0:3 --free shocks.0.start=1:14"
    status, output, _ = cli("fit", "shock", "c.csv", *flags.split())
    assert status == 0
    assert "The model fits better than the logistic curve" in output
    model = json.loads((tmp_path / "fit" / "fit.json").read_text())["model"]
    start, bias = (model["parameters"][f"shocks.0.{key}"] for key in ("start", "bias"))
    assert start["estimate"] == case["true_onset"]
    assert bias["low"] < case["true_bias"] < bias["high"]
    # The reference searched a grid in steps of 0.01.
    assert bias["estimate"] == pytest.approx(case["bias"], abs=0.005)
    assert model["log_likelihood"] >= case["loglik"] - 1e-8
    rates = predicted("fit/fitted.toml", "rate").clip(1e-9, 1 - 1e-9)
    assert model["log_likelihood"] == pytest.approx(
        stats.binom.logpmf(table["new"], 200, rates).sum()
    )
    assert cli("run", "fit/fitted.toml", "--set", "replicates=1", "--no-plots")[0] == 0


@pytest.mark.slow
def test_a_prior_and_a_share_of_a_finite_language_are_recovered():
    truth = scenario(
        generations=7, learners=[{"prior": [0.2, 0.3, 0.5]}], start={"shares": {"a": 0.9, "b": 0.1}}
    )
    guess = truth.set({"learners.0.prior": [0.6, 0.15, 0.25], "start": {"grammar": "b"}})
    free = {"learners.0.prior.0": (0.01, 0.99), "start.shares.a": (0, 1)}
    fit = iterlearn.fit(
        guess, corpus(predicted(truth, "share:a"), 3000), **COLUMNS, free=free, measure="share:a"
    )
    for row, value in zip(fit.parameters.itertuples(), (0.2, 0.9), strict=True):
        assert abs(row.estimate - value) <= ERRORS * (row.high - row.low) / 3.92 < 0.1


@pytest.mark.slow
def test_the_logistic_curve_wins_on_its_own_data_and_weak_keys_are_flagged():
    data = corpus(special.expit((np.arange(9) - 4) * 1.0), 5000)
    given = lai(items=10, shocks=[{"start": 50, "bias": 0}])
    fit = iterlearn.fit(
        given, data, **COLUMNS, free={"start.rate": (0.01, 0.1), "shocks.0.bias": (0, 1)}
    )
    assert fit.verdict.startswith("The logistic curve fits better")
    assert fit.parameters["note"].tolist() == [
        "it sits at its bound",
        "the data do not identify it",
    ]
    slope, midpoint = (fit.info["logistic"][key] for key in ("slope", "midpoint"))
    rates = special.expit(slope * (data["year"] - midpoint))
    residuals = data["new"] - 5000 * rates  # at the maximum they are orthogonal to the predictors
    assert abs(residuals.sum()) + abs(residuals @ np.arange(9)) < 0.01


def test_the_beta_binomial_widens_intervals_when_texts_differ():
    rng, given = (
        np.random.default_rng(1),
        scenario(language="frequency", start={"rate": 0.3}, learners=[{"policy": "map"}]),
    )
    data = corpus(rng.beta(3, 7, 60), 100, step=1)
    plain, wide = (
        iterlearn.fit(given, data, **COLUMNS, free={"start.rate": (0, 1)}, likelihood=name)
        for name in ("binomial", "beta-binomial")
    )
    (narrow,), (row,) = plain.parameters.itertuples(), wide.parameters.itertuples()
    assert row.high - row.low > 2 * (narrow.high - narrow.low)
    size = 1 / wide.info["model"]["overdispersion"] - 1
    expected = stats.betabinom.logpmf(
        data["new"], 100, row.estimate * size, (1 - row.estimate) * size
    ).sum()
    assert wide.info["model"]["log_likelihood"] == pytest.approx(expected)


def test_profile_intervals_of_a_known_surface_with_a_false_peak():
    precision = np.linalg.inv([[1, 1.6], [1.6, 4]])

    def surface(x):
        return max(-x @ precision @ x / 2, -5 - ((x - 20) ** 2).sum() / 100)

    search = Search(surface, np.full(2, -30.0), np.full(2, 30.0), np.zeros(2, dtype=bool))
    search.maximise(0)
    np.testing.assert_allclose(
        search.intervals(), np.sqrt(2 * DROP) * np.array([[-1, 1], [-2, 2]]), rtol=0.002
    )


@pytest.fixture
def read(tmp_path):
    def counts(text, against=("old",), total=None):
        (tmp_path / "c.csv").write_text(text)
        loaded = read_corpus(tmp_path / "c.csv", "year", ["new"], against, total, None)
        return [loaded.years.tolist(), loaded.counts.tolist(), loaded.totals.tolist()]

    return counts


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "Negation in our texts\n\n" + CLEAN.upper().replace(",", ";").replace("\n", "\n;;;\n"),
        CLEAN.replace("1200", '"1,200"').replace("4,16", "4.0,16"),
        CLEAN.replace(",", ";").replace("1200", "1.200") + "Total;;34;1227\n",
        CLEAN.replace("1350", "1325–1375")
        .replace("1425", "c. 1425")
        .replace("1300,a", "1300-01-01,a"),
        CLEAN.replace("1425", "1420s").replace("1350", "1 Jan 1350") + "Source: our notes\n",
        CLEAN.replace("1300", "a1300").replace("1350", "c1340-c1360").replace("1425", "?a1425"),
        '"year" "new" "old"\n"1" 1300 1 1200\n"2" 1300 4 16\n"5" 1350 10 10\n"6" 1425 19 1\n',
    ],
)
def test_counts_as_linguists_keep_them(read, text):
    assert read(text) == [[1300, 1300, 1350, 1425], [1, 4, 10, 19], [1201, 20, 20, 20]]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("4,16", "-4,16", "line 3: new needs a whole count"),
        ("4,16", "4.5,16", "line 3: new needs a whole count"),
        ("4,16", "4.125,16", "line 3: '4.125' may hold a decimal mark"),
        ("4,16", ",16", "line 3: new needs a whole count from 0 up, not an empty cell"),
        ("1350", "later", "line 4: 'later' is no date"),
        ("1350", "01/02/1350", "line 4: '01/02/1350' can be read in two ways"),
        ("1350", "1300s", "line 4: '1300s' may be a decade or a century"),
        ("1350", "a1350 (c1300)", "line 4: .* is no date"),
        ("year", "yaer", "no column 'year'. Did you mean 'yaer'"),
    ],
)
def test_a_wrong_row_is_refused_with_its_line(read, old, new, message):
    with pytest.raises(iterlearn.InputError, match=message):
        read(CLEAN.replace(old, new))


def test_a_round_decade_among_others_is_a_decade(read):
    assert read("year,new,old\n1890s,1,2\n1900s,2,2\n1910s,3,2\n")[0] == [1895, 1905, 1915]


def test_a_count_above_its_total(read):
    with pytest.raises(iterlearn.InputError, match="line 5: the count 19 is above its total, 1"):
        read(CLEAN, (), "old")


@pytest.mark.parametrize(
    ("free", "message"),
    [
        ({"start.rat": (0, 1)}, "Did you mean 'rate'"),
        ({"start.rate": (0, 2)}, "at most 1"),
        ({"start.rate": (1, 0)}, "LOW below HIGH"),
        ({"learners.0.policy.x": (0, 1)}, "unknown key"),
        ({"start.grammar": (0, 1)}, "unknown grammar"),
    ],
)
def test_wrong_free_keys(free, message):
    with pytest.raises(iterlearn.InputError, match=message):
        iterlearn.fit(
            "shock",
            "synthetic-corpus",
            time="year",
            count="marked",
            against=["unmarked"],
            free=free,
        )


def test_several_counts_are_summed(tmp_path):
    (tmp_path / "c.csv").write_text("year,x,y,z\n1500,1,2,37\n1550,9,8,23\n1600,20,15,5\n")
    loaded = read_corpus(tmp_path / "c.csv", "year", ["x", "y"], ["z"], None, None)
    assert (loaded.counts.tolist(), loaded.totals.tolist()) == ([3, 17, 35], [40, 40, 40])


@pytest.mark.parametrize(("size", "warned"), [(20, True), (20_000, False)])
def test_the_verdict_says_when_replicates_differ_much(size, warned):
    copying = {"kind": "finite", "grammars": ["a", "b"], "likelihood": [[1, 0], [0, 1]]}
    drift = scenario(language=copying, network={"kind": "complete", "size": size})
    data = corpus([0.3, 0.4, 0.5, 0.7, 0.6], 200)
    fit = iterlearn.fit(drift, data, **COLUMNS, free={"start.shares.b": (0, 1)}, measure="share:b")
    assert ("replicates differ much" in fit.verdict) == warned
    sd = np.sqrt(0.25 * (1 - (1 - 1 / size) ** 5))  # Wright and Fisher's, after five draws
    assert fit.info["model"]["sd_of_histories"] == pytest.approx(sd, rel=ERRORS / np.sqrt(2 * 99))
