"""Lai's learner, the rules that she reviews, and her future work, against reference values."""

import numpy as np
import pytest
from helpers import ERRORS, LAI, assert_mean, crowd, lai, predicted, scenario, simulated
from numpy.testing import assert_allclose
from scipy import special

import iterlearn
from iterlearn.agents import Briscoe, Clitics, Finite, Pearl, Yang

ENCLISIS = {"kind": "finite", "grammars": ["CIP", "EP"], "likelihood": [[0.95, 0.05], [0, 1]]}


def close(found, expected, atol=1e-8):
    assert_allclose(found, expected, rtol=0, atol=atol)


@pytest.mark.parametrize("prior", ["prior_once", "prior_twice", "unit_variance", "flat"])
def test_threshold_and_mean_alpha(prior):
    case, means = LAI[f"threshold_{prior}"], LAI[f"mean_alpha_{prior}"]
    assert [Clitics.threshold(n, case["sharp"]) for n in case["N"]] == case["k_star"]
    assert Clitics.threshold(10**12, case["sharp"]) / 1e12 == pytest.approx(case["limit"], abs=1e-8)
    close(Clitics.mean_alpha(100, np.array(means["k"]), means["sharp"]), means["mean"], 1e-10)


def test_other_lengths_and_widths():
    case, widths = LAI["mean_alpha_other_N"], LAI["threshold_by_width"]
    close([Clitics.mean_alpha(n, k) for n, k in case["N_k"]], case["mean"], 1e-10)
    assert [Clitics.threshold(100, s) for s in widths["sharp"]] == widths["k_star"]


@pytest.mark.parametrize("n", [1, 7, 10**5, 10**9])
def test_a_flat_prior_has_a_closed_form(n):
    k = np.unique([0, n // 3, n - 1, n])
    exact = 1 - (k + 1) / ((n + 2) * (special.digamma(n + 2) - special.digamma(n - k + 1)))
    close(Clitics.mean_alpha(n, k, 0)[k > 0], exact[k > 0], 1e-9)


def test_the_joint_posterior_has_that_mean():
    density = Clitics.joint_posterior(20, 12, resolution=1000)
    close(
        density.mean(axis=1) @ (np.arange(1000) + 0.5) / 1000**2, Clitics.mean_alpha(20, 12), 1e-5
    )


@pytest.mark.parametrize("name", ["trajectory_k63", "trajectory_k64"])
def test_trajectories(name):
    case = LAI[name]
    close(predicted(lai(case["q0"]), "share:EP")[case["t"]], case["alpha"])
    close(predicted(lai(case["q0"]), "rate")[case["t"]], case["q"])


@pytest.mark.slow
def test_flips():
    case, half = LAI["flip_times_kstar80"], LAI["figure3_from_half"]
    assert [iterlearn.flip_generation(lai(k / 100, generations=4000)) for k in case["k0"]] == case[
        "t"
    ]
    assert [iterlearn.flip_generation(lai(0.5, n, 8000)) for n in half["N"]] == half["flip"]
    assert iterlearn.flip_generation(lai(0.63)) is None


def test_the_map_and_its_fixed_points():
    step = iterlearn.population_map(lai())
    close([step(q) for q in LAI["one_step"]["q"]], np.array(LAI["one_step"]["alpha_q_next"])[:, 1])
    assert iterlearn.fixed_points(lai()) == [(0, False), (1, True)]
    for p, expected in zip(
        *(LAI["figure2_frozen_p"][key] for key in ("p", "fixed_points")), strict=True
    ):
        close(iterlearn.fixed_points(lai(), p), expected)


@pytest.mark.slow
def test_tipping_points():
    close(iterlearn.tipping_point(lai()), LAI["surge"]["q_critical"], 1e-7)
    close(iterlearn.tipping_point(lai(), "start.shares.EP"), LAI["surge"]["alpha0_critical"], 1e-7)
    close(
        iterlearn.tipping_point(lai(), "learners.0.policy.cost"),
        LAI["production_cost"]["critical"],
        1e-7,
    )
    pulse = lai(shocks=[{"start": 1, "stop": 4, "bias": 0}])
    close(
        iterlearn.tipping_point(pulse, "shocks.0.bias", 0, 4),
        LAI["bias_pulse"]["critical"][1],
        1e-7,
    )


def test_one_teacher_a_lesson_is_exact():
    case = LAI["one_teacher"]
    found = [
        predicted(lai(k / 100).set({"teaching.teachers": "one"}), "share:EP")[-1]
        for k in case["k0"]
    ]
    close(found, case["ep_share"])


@pytest.mark.parametrize("row", LAI["finite_population"], ids=lambda row: str(row["k0"]))
def test_small_communities_flip_by_chance(row):
    flipped = (
        simulated(lai(row["k0"] / 100, size=row["M"]), replicates=200)["share:EP"] > 0.5
    ).any(axis=1)
    error = np.sqrt(row["p_flip"] * (1 - row["p_flip"]) * (1 / 200 + 1 / 4000))
    assert abs(flipped.mean() - row["p_flip"]) <= ERRORS * error


def test_cost_shock_and_alignment():
    cost, bias, align = LAI["production_cost"], LAI["lasting_bias"], LAI["alignment"]
    flip = iterlearn.flip_generation
    assert [flip(lai().set({"learners.0.policy.cost": c})) for c in cost["cost"]] == cost["flip"]
    assert [
        flip(lai(generations=400, shocks=[{"start": 1, "bias": b}])) for b in bias["bias"]
    ] == bias["flip"]
    assert [flip(lai(0.64).set({"learners.0.alignment": a})) for a in align["align"]] == align[
        "flip_from_064"
    ]
    shocked = lai(generations=12, shocks=[{"start": 1, "bias": 0.5}])
    close(
        np.array([predicted(shocked, m) for m in ("share:EP", "rate")]).T,
        LAI["lasting_bias_trajectory"]["alpha_q"],
    )


@pytest.mark.parametrize("engine", ["mesa", "array"])
def test_each_cause_reduces_exactly_to_her_model_at_zero(engine):
    plain = lai(0.72, generations=5, size=30)
    nothing = plain.set(
        {
            "learners.0.policy.cost": 0,
            "learners.0.alignment": 0,
            "shocks": [{"start": 1, "bias": 0}],
        }
    )
    assert np.array_equal(
        simulated(plain, engine, 3)["rate"], simulated(nothing, engine, 3)["rate"]
    )
    assert iterlearn.predict(plain).equals(iterlearn.predict(nothing))


def reviewed(name, size=1000, share=0.5):
    case, family = LAI[name], name.partition("_")[0]
    language, learner = ENCLISIS, {}
    if family == "galves":
        language, learner = (
            {"kind": "galves", "proclitic": case["wp"], "enclitic": case["we"]},
            {"rule": "mle"},
        )
    elif family in ("niyogi", "subset", "tla"):
        language = {"kind": "niyogi", "p": case["p"], "q": case.get("q", 0.3)}
        learner = {"rule": {"niyogi": "mle", "subset": "subset", "tla": "trigger"}[family]}
    elif family == "briscoe":
        learner = {"rule": Briscoe([case["num"], case["den"]], name.partition("_")[2])}
    elif family == "bil":
        language = {
            "kind": "bayesian_clitics",
            "p": LAI["bil_rates"]["p"],
            "error": LAI["bil_rates"]["eps"],
        }
        learner = {"prior": [0.6, 0.4], "policy": {"kind": "power", "exponent": float(case["r"])}}
    else:
        learner = {
            "rule": Pearl(case["w0"], case["n"], case["c"])
            if family == "pearl"
            else Yang(case["w0"], case["gamma"])
        }
    start = {"shares": {"CIP": 1 - share, "EP": share}}
    keys = crowd(size, case.get("N", case.get("n")))
    return scenario(language=language, learners=[learner], start=start, generations=2, **keys)


MAPS = [name for name in LAI if "x_next" in LAI[name]]


@pytest.mark.parametrize("name", MAPS)
def test_each_rules_map(name):
    step = iterlearn.population_map(reviewed(name))
    close([step(x) for x in LAI[name]["x"]], LAI[name]["x_next"])
    close(iterlearn.fixed_points(reviewed(name)), LAI[name]["fixed_points"])
    if "one_teacher_stationary" in LAI[name]:
        matrix = iterlearn.transition_matrix(reviewed(name))
        close(iterlearn.models.stationary_laws(matrix)[0, 1], LAI[name]["one_teacher_stationary"])


@pytest.mark.parametrize("name", MAPS)
@pytest.mark.parametrize(("engine", "size"), [("mesa", 1000), ("array", 50_000)])
def test_a_large_population_follows_its_map(name, engine, size):
    given = reviewed(name, size)
    shares, step = simulated(given, engine, 1)["share:EP"][0], iterlearn.population_map(given)
    # Given the elders, learners are independent, and a weight varies no more than a coin.
    expected = np.array([step(x) for x in shares[:-1]])
    assert (
        np.abs(shares[1:] - expected)
        <= ERRORS * np.sqrt(expected * (1 - expected) / size) + 2 / size
    ).all()


def test_online_rules_follow_the_traces_token_by_token():
    case = LAI["online_traces"]
    language, tokens = Finite(["CIP", "EP"], ENCLISIS["likelihood"]), np.array(case["tokens"])
    briscoe, pearl, yang = Briscoe([4, 5]), Pearl(0.5, 20, 1), Yang(0.5, 0.05)
    (numerator, denominator), mean, weight, expected = (4, 5), 0.5, 0.5, 0.5
    for i, (token, tried) in enumerate(zip(tokens, case["yang"]["tried_ep"], strict=True)):
        numerator, denominator = (
            numerator + (token and numerator / denominator > 0.5),
            denominator + 1,
        )
        assert briscoe.leads(2 * tokens - 1)[i] == 2 * numerator - denominator
        mean = (20 * mean + token) / 21
        close(pearl.follow(language, None, tokens[: i + 1], None)[1], mean)
        expected += 0.05 * ((tried and token) - expected)
        close(weight := yang.rewarded(language, weight, token, tried), expected)
    assert [numerator, denominator] == case["briscoe_parse"]["end"]
    close([mean, weight], [case["pearl"]["end"], case["yang"]["end"]])


@pytest.mark.parametrize("engine", ["mesa", "array"])
def test_galves_weights_change_over_time(engine):
    given = reviewed("galves_1_2").set({"language.enclitic": [2, 12], "generations": 3})
    early, late = (
        iterlearn.population_map(reviewed(name)) for name in ("galves_1_2", "galves_1_12")
    )
    close(predicted(given, "share:EP"), [0.5, early(0.5), late(early(0.5)), late(late(early(0.5)))])
    chain = given.set({"network": "chain"})
    found = simulated(chain, engine, 500)
    for measure in ("share:EP", "rate"):
        assert_mean(found[measure], predicted(chain, measure))


def test_the_limit_with_mixed_types_overlap_and_alignment():
    types = [
        {"share": 0.5, "policy": "utility", "alignment": 0.4},
        {"share": 0.5},
        {"seats": list(range(2000)), "policy": "map"},
    ]
    aligned = lai(0.6, 10, 3, 8000, learners=types, shocks=[{"start": 2, "bias": -0.5}])
    overlapping = lai(0.6, 10, 3, 8000).set({"teaching.turnover": 0.5, "teaching.depth": 2})
    rates = aligned.set(
        {"language": "frequency", "learners": [{"policy": "map", "alignment": 0.3}]}
    )
    for given in (aligned, overlapping, rates):
        assert iterlearn.predict(given).attrs["kind"] == "limit"
        assert_mean(simulated(given, replicates=30)["rate"], predicted(given, "rate"))


def test_old_teachers_speak_with_todays_prosody():
    given = reviewed("galves_1_2", 3000, 0).set(
        {"language.proclitic": [5, 0.05], "teaching.depth": "all"}
    )
    assert_mean(simulated(given, replicates=20)["share:EP"], predicted(given, "share:EP"))


def test_ep_spreads_from_a_village_but_dies_out_in_a_crowd():
    def shares(keys):
        given = iterlearn.Scenario.read("villages").set({"engine": "array"} | keys)
        return iterlearn.run(given).summary.pivot(index="generation", columns="measure")["mean"]

    apart = shares({})
    halfway = (apart > 0.5).idxmax()
    assert 0 < halfway["share:EP[community=Valley]"] < halfway["share:EP[community=Uplands]"]
    assert apart["share:EP"].iloc[-1] == 1
    assert shares({"network.between": 0.3})["share:EP"].iloc[-1] < 0.001
