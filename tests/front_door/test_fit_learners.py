"""`fit-learners`, against likelihoods and people that SciPy and NumPy give."""

import json

import numpy as np
import pandas as pd
import pytest
from helpers import ERRORS
from scipy import stats

import iterlearn

COLUMNS = {"heard": "heard", "heard_total": "of", "said": "said", "said_total": "asked"}
PRIOR, POLICY, WEIGHT = "learners.0.prior", "learners.0.policy", "learners.0.rule.weight"
EXPERIMENT = iterlearn.Scenario.read("experiment").set({"learners.0.rule": None})


def people(prior, weight=1.0, rows=300, sample=True):
    rng = np.random.default_rng(0)
    of = rng.choice([4, 10], rows)
    heard = rng.binomial(of, 0.65)
    a, b = prior + weight * heard, prior + weight * (of - heard)
    said = rng.binomial(12, rng.beta(a, b) if sample else a / (a + b))
    return pd.DataFrame({"heard": heard, "of": of, "said": said, "asked": 12})


def recovered(model, key, value):
    row = model["parameters"][key]
    return abs(row["estimate"] - value) < ERRORS * (row["high"] - row["low"]) / 3.92 < 3 * value


def test_the_prior_and_the_policy_are_recovered(cli, tmp_path):
    (data := people(0.5)).to_csv(tmp_path / "t.csv", index=False)
    flags = "--heard heard --heard-total of --said said --said-total asked --out f"
    flags += f" --free {PRIOR}=0.001:1000 --compare {POLICY}=mean,sample"
    status, output, _ = cli("fit-learners", "experiment", "t.csv", *flags.split())
    assert status == 0
    assert "The best model is sample" in output
    mean, sample = json.loads((tmp_path / "f" / "fit.json").read_text())["models"]
    assert sample["setting"] == {POLICY: "sample"}
    assert recovered(sample, PRIOR, 0.5)
    usual = sample["usual_deviance"]  # it is roughly χ², with that many degrees of freedom
    assert abs(sample["deviance"] - usual) < ERRORS * np.sqrt(2 * usual) < mean["deviance"] - usual
    prior = sample["parameters"][PRIOR]["estimate"]
    a, b = prior + data["heard"], prior + data["of"] - data["heard"]
    expected = stats.betabinom.logpmf(data["said"], 12, a, b).sum()
    assert (sample["log_likelihood"], sample["aic"]) == pytest.approx((expected, 2 - 2 * expected))
    best = iterlearn.Scenario.read(tmp_path / "f" / "fitted.toml")
    assert best.to_dict()["learners"][0]["prior"] == prior
    assert iterlearn.run(best.set({"replicates": 2})).summary["mean"].notna().all()


@pytest.mark.slow
def test_a_weight_is_recovered_and_without_it_the_fit_is_bad():
    data, free = people(0.3, weight=0.1), {PRIOR: (0.001, 1000)}
    plain = iterlearn.fit_learners(EXPERIMENT, data, **COLUMNS, free={PRIOR: (2, 1000)})
    assert "It fits badly" in plain.verdict
    assert f"{PRIOR} sits at its bound, 2," in plain.verdict
    fit = iterlearn.fit_learners(EXPERIMENT, data, **COLUMNS, free=free | {WEIGHT: (0.001, 1000)})
    assert recovered(fit.info["models"][0], WEIGHT, 0.1)
    spread, by_lesson = fit.plot().axes
    assert spread.patches[-1].get_height() == (data["said"] == 12).mean()
    assert len(by_lesson.collections[0].get_offsets()) == len(fit.data.drop_duplicates())


@pytest.mark.slow
def test_map_and_mean_cannot_be_told_apart():
    fit = iterlearn.fit_learners(
        EXPERIMENT,
        people(1.5, sample=False),
        **COLUMNS,
        free={PRIOR: (0.01, 100)},
        compare={POLICY: ["mean", "map"]},
    )
    assert "cannot tell it apart" in fit.verdict
    assert np.diff(fit.parameters["estimate"]) == pytest.approx(1, abs=0.01)


def test_frequency_counts_its_marked_variant():
    data = people(0.5, rows=20)
    changes = {"language": "frequency", PRIOR: {"a": 3, "b": 0.5}, "start": {"rate": 0.5}}
    fit = iterlearn.fit_learners(EXPERIMENT.set(changes), data, **COLUMNS)
    a, b = 3 + data["heard"], 0.5 + data["of"] - data["heard"]
    expected = stats.betabinom.logpmf(data["said"], 12, a, b).sum()
    assert fit.info["models"][0]["log_likelihood"] == pytest.approx(expected)
    assert "heard counts 'marked'" in fit.verdict


def test_a_table_with_a_users_policy_and_two_types():
    @iterlearn.policy
    def sharpen(posterior, by=1.0):
        return posterior**by / sum(posterior**by)

    rng, chain = np.random.default_rng(0), iterlearn.Scenario.read("chain")
    table, prior = np.array(chain.to_dict()["language"]["likelihood"]), np.array([0.2, 0.3, 0.5])
    heard = rng.multinomial(2, [1 / 3] * 3, 500)
    posterior = prior * np.prod(table ** heard[:, None], axis=-1)

    def choice(by):  # 30% of people always take the first grammar
        return 0.7 * posterior**by / (posterior**by).sum(1, keepdims=True) + [0.3, 0, 0]

    said = np.array([rng.multinomial(15, table[rng.choice(3, p=p)]) for p in choice(2.5)])
    data = pd.DataFrame(np.hstack([heard, said]), columns=[*"abcxyz"])
    stubborn = {"share": 0.3, "policy": {"kind": "always", "grammar": "SOV"}}
    fit = iterlearn.fit_learners(
        chain.set({"learners.1": stubborn}),
        data,
        heard=[*"abc"],
        said=[*"xyz"],
        free={f"{POLICY}.by": (0.1, 20)},
        compare={POLICY: ["sample", sharpen]},
    )
    sample, model = fit.info["models"]
    assert sample["parameters"] == {}
    assert recovered(model, f"{POLICY}.by", 2.5)
    chances = np.column_stack([stats.multinomial.pmf(said, 15, row) for row in table])
    for fitted, by in ((sample, 1), (model, model["parameters"][f"{POLICY}.by"]["estimate"])):
        assert fitted["log_likelihood"] == pytest.approx(
            np.log((choice(by) * chances).sum(1)).sum()
        )


def test_a_table_as_people_save_it(tmp_path):
    data = people(0.5, rows=30).assign(group="Adults")
    both = pd.concat([data, data[:9].assign(group="children", said=0)])
    text = "Our experiment\n\n" + both.to_csv(sep=";", index=False).upper().replace(
        "\n", "\r\n\r\n"
    )
    (tmp_path / "t.csv").write_text(text, "utf-16")
    clean = iterlearn.fit_learners(EXPERIMENT, data, **COLUMNS)
    saved = iterlearn.fit_learners(EXPERIMENT, tmp_path / "t.csv", **COLUMNS, where="group=adults")
    assert saved.info == clean.info


def test_columns_named_as_the_variants_may_come_in_any_order():
    data = people(0.5, rows=30)
    named = data.assign(first=data["heard"], second=data["of"] - data["heard"])
    keys = COLUMNS | {"heard": ["second", "first"]}
    fits = (
        iterlearn.fit_learners(EXPERIMENT, table, **own)
        for table, own in [(data, COLUMNS), (named, keys)]
    )
    assert len({fit.info["models"][0]["log_likelihood"] for fit in fits}) == 1


def test_an_impossible_answer_is_named():
    data = pd.DataFrame({"heard": [3, 3], "of": 3, "said": [10, 5], "asked": 10})
    assert (
        "impossible under it, the first on line 3"
        in iterlearn.fit_learners("drift", data, **COLUMNS).verdict
    )


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"heard_total": None}, "a column for each of the language's 2 variants"),
        ({"said": "asked", "said_total": "said"}, "line 2: the count 12 is above its total"),
        ({"free": {f"{POLICY}.exponent": (1, 2)}}, "unknown key"),
        ({"compare": {POLICY: ["smaple"]}}, "Did you mean 'sample'"),
        ({"compare": {POLICY: "sample"}}, "needs a list"),
        ({"scenario": "theorem-3"}, "has no sentences to count"),
        ({"scenario": "rules", "compare": {"learners.0.rule": ["yang"]}}, "for all but the last"),
    ],
)
def test_wrong_input_is_named(keys, message):
    with pytest.raises(iterlearn.InputError, match=message):
        iterlearn.fit_learners(
            **{"scenario": EXPERIMENT, "table": people(1, rows=5)} | COLUMNS | keys
        )
