"""Every reference value for Chazelle and Wang, and their theorems by simulation."""

import numpy as np
import pytest
from helpers import CW, ERRORS, assert_mean, crowd, finite, predicted, scenario, simulated
from numpy.testing import assert_allclose

import iterlearn
from iterlearn import agents
from iterlearn.agents.languages.rafferty import RaffertyTable
from iterlearn.models import mixing_time, second_eigenvalue, stationary_laws
from iterlearn.models.schedules import whole_items
from iterlearn.scenario.build import build
from iterlearn.theory import normal

POLICY = {"sampler": "sample", "map": "map"}


def cases(prefix):
    return pytest.mark.parametrize("name", [name for name in CW if name.startswith(prefix)])


def close(found, expected):
    assert_allclose(found, expected, rtol=0, atol=1e-10)


def listed(case, policy="sampler", **keys):
    learner = {"prior": case["prior"], "policy": POLICY[policy]}
    return scenario(
        **{"language": finite(case["lik"]) if "lik" in case else None, "learners": [learner]} | keys
    )


def following(lengths, **teaching):
    return {"generations": len(lengths), "teaching": {"items": lengths, **teaching}}


def normal_language(kind, mu0, mu_bar, noise, var_bar=1.0, var0=0.25, policy="sample", **keys):
    learner = {"prior": {"mean": mu_bar, "variance": var_bar}, "policy": policy}
    language = {"kind": kind, "noise": noise}
    return scenario(
        language=language, learners=[learner], start={"mean": mu0, "variance": var0}, **keys
    )


def by_gap(case, **keys):
    if "d" not in case:
        return normal_language("gaussian", case["gap"], 0.0, case["r"], **keys)
    zeros = [0.0] * case["d"]
    return normal_language("regression", [case["gap"], *zeros[1:]], zeros, case["r"], **keys)


def rafferty(bits, hidden, **keys):
    language = {"kind": "rafferty", "bits": bits, "hidden": hidden}
    return scenario(language=language, start={"grammar": "0" * bits}, **keys)


@cases("transition")
@pytest.mark.parametrize("policy", POLICY)
def test_transition_matrices(name, policy):
    given = listed(CW[name], policy, **following(CW[name]["m"]))
    close([iterlearn.transition_matrix(given, t) for t in (1, 2, 3)], CW[name]["expected"][policy])


@cases("growing")
def test_laws_and_survival(name):
    case, expected = CW[name], CW[name]["expected"]
    chain = listed(case, case["rule"], record={"delta": 0.3}, **following(case["schedule"]))
    for network in ("chain", "hopped"):
        given = chain.set({"network": network})
        close(np.array([predicted(given, f"share:{g}")[1:] for g in "abc"]).T, expected[network])
        close(predicted(given, "survival")[1:], expected["survival"])
    close(predicted(chain, "within")[1:], expected["survival_in_0_1"])


def test_distances():
    case = CW["distances"]
    for name, value in case["expected"].items():
        close(getattr(agents, name)(case["a"], case["b"]), value)
    assert agents.root_sine([0.5, 0.5], [0.5 + 1e-9, 0.5 - 1e-9]) == pytest.approx(1e-9, rel=1e-5)
    assert agents.bhattacharyya([1, 0], [0, 1]) == np.inf


@pytest.mark.parametrize("table_bits", [8, 0])
def test_rafferty(table_bits, monkeypatch):
    monkeypatch.setattr("iterlearn.agents.languages.rafferty._TABLE_BITS", table_bits)
    case, expected = CW["rafferty"], CW["rafferty"]["expected"]
    given = rafferty(4, 2, **following(case["schedule"]))
    close(predicted(given, "survival")[1:], expected["survival"])
    close(predicted(given, "share:0000")[1:], expected["chain_mass_on_init"])
    close(
        predicted(given.set({"network": "hopped"}), "share:0000")[1:],
        expected["hopped_mass_on_init"],
    )
    close(build(given).spec.language.separation(np.array([0])), expected["d1_squared"])


def test_rafferty_sentences_and_matrix():
    expected, table = CW["rafferty"]["expected"], RaffertyTable(agents.Rafferty(4, 2))
    assert len(table.sentences) == expected["sentences"]
    assert set(np.array(table.sentences)[table.parses[2]]) == set(expected["language_index_2"])
    given = rafferty(4, 2, **following([1, 2, 3, 4, 5]))
    rows = [iterlearn.transition_matrix(given, t)[0, [0, 1, 3, 7, 15]] for t in range(1, 6)]
    close(rows, expected["entry_by_lesson_and_hamming"])


def test_meanings():
    case = CW["meaning_utterance"]
    language = {
        "kind": "meanings",
        "grammars": list("abc"),
        "meanings": case["mu"],
        "likelihood": case["cond"],
    }
    for policy in POLICY:
        given = listed(case, policy, language=language)
        close(iterlearn.transition_matrix(given), case["expected"][policy])
    table = build(given).spec.language.table
    close(agents.root_sine(table[:, None], table) ** 2, case["expected"]["eq14_squared_root_sine"])


@cases("schedule")
def test_theorem_schedules(name):
    case = CW[name]
    bound = "tight" if name.endswith(("tight", "proof")) else "paper"
    items = {"kind": "sustain", "epsilon": case["eps"], "delta": case.get("delta"), "bound": bound}
    keys = {
        "generations": 1000,
        "teaching": {"items": items},
        "network": "hopped" if "thm4" in name else "chain",
    }
    given = by_gap(case, **keys) if "gap" in case else listed(CW["transition_three"], **keys)
    assert build(given).spec.items[case["t"]].tolist() == case["expected"]["m"]
    assert not build(given).notices


@cases("gaussian")
def test_gaussian_moments(name):
    case, expected = CW[name], CW[name]["expected"]

    def built(policy, **keys):
        values = (case[key] for key in ("mu0", "mu_bar", "noise", "var_bar", "var0"))
        return normal_language("gaussian", *values, POLICY[policy], generations=5, **keys)

    if "size" in case:
        edges = [[a, b] for a in range(case["size"]) for b in range(case["size"])]
        keys = crowd(1, case["schedule"], redraw="item") | {
            "network": {"kind": "graph", "edges": edges}
        }
        for policy in POLICY:
            given = built(policy, **keys)
            variance = predicted(given, "spread") + predicted(given, "estimate", "sd") ** 2
            close(variance[1:], expected[f"var_of_mean_{policy}"])
        return
    if case["share"] == "population":
        given = built(
            case["teacher"],
            **crowd(
                50,
                case["schedule"],
                redraw="item",
                teachers="cohort",
                depth="all" if case["hopped"] else 1,
            ),
        )
        variance = predicted(given, "spread")
    else:
        teaching = {
            "items": case["schedule"],
            "redraw": "item" if case["share"] == "datum" else "never",
        }
        given = built(
            case["teacher"], network="hopped" if case["hopped"] else "chain", teaching=teaching
        )
        variance = predicted(given, "estimate", "sd") ** 2
    close(variance[1:], expected["var_of_mean"])
    close(predicted(given, "estimate")[1:], expected["mean"])
    close(predicted(given, "variance")[1:], expected["posterior_var"])


def test_hopped_gamma():
    case = CW["hopped_gamma"]
    given = by_gap(case | {"gap": 1.0}, network="hopped", **following(case["schedule"]))
    close(predicted(given, "estimate")[1:], case["expected"]["gamma"])


def regression(case, **keys):
    return normal_language(
        "regression",
        case.get("mu0", [0, 0]),
        case["mu_bar"],
        case["noise"],
        case["var_bar"],
        **keys,
    )


def regression_posterior(case, x, y):
    spec, x = build(regression(case)).spec, np.array(x, dtype=float)
    return spec.language.posterior(spec.opening.types[0].prior, x.T @ np.column_stack([x, y]))


def test_regression_posterior():
    case = CW["regression_posterior"]
    posterior = regression_posterior(case, case["x"], case["y"])
    close(posterior.mean, case["expected"]["mean"])
    close(posterior.covariance, case["expected"]["cov"])


def test_regression_given_designs():
    case = CW["regression_given_x"]
    mean = case["mu0"]
    for x, expected in zip(case["xs"], case["expected"]["mean"], strict=True):
        close(mean := regression_posterior(case, x, np.dot(x, mean)).mean, expected)


def test_regression_over_random_designs():
    case = CW["regression_random_x"]
    given = regression(case, **following(case["schedule"]))
    pulls = [
        normal.prior_pull(build(given).spec.language, build(given).spec.opening.types[0], m)
        for m in case["schedule"]
    ]
    close(pulls, case["expected"]["prior_pull"])
    close(
        np.array([predicted(given, f"estimate:{i}")[1:] for i in (0, 1)]).T,
        case["expected"]["mean"],
    )
    huge = normal.prior_pull(build(given).spec.language, build(given).spec.opening.types[0], 10**12)
    assert huge == pytest.approx(0.5625e-12, rel=1e-7)


@cases("cheapest")
@pytest.mark.parametrize("index", [0, 1])
def test_cheapest_schedules(name, index):
    case = CW[name]
    keys = {
        "generations": case["horizon"][index],
        "teaching": {"items": {"kind": "cheapest", "epsilon": case["eps"]}},
    }
    if "hopped" in name:
        given = by_gap(case, network="hopped", **keys)
        assert build(given).spec.items.sum() == case["expected"]["total"][index]
        assert predicted(given, "estimate").min() >= 0.9 - 1e-12
        return
    given = (
        by_gap(case, **keys)
        if "gap" in case
        else listed(case, **keys)
        if "lik" in case
        else rafferty(4, 2, **keys)
    )
    items, plan = build(given).spec.items[1:], case["expected"]["plans"][index]
    found = {
        "total": items.sum(),
        "m": items.max(),
        "lessons_one_shorter": (items < items.max()).sum(),
    }
    assert found == plan


@pytest.mark.parametrize(
    ("example", "measure", "changes"),
    [
        ("theorem-1", "survival", {}),
        ("theorem-1", "within", {"start": {"shares": {"a": 0.5, "b": 0.5}}}),
        ("theorem-1", "survival", {"teaching.items.kind": "cheapest"}),
        ("theorem-2", "within", {"record.delta": 0.3}),
        ("theorem-3", "estimate", {}),
        ("theorem-4", "estimate", {}),
        ("theorem-5", "estimate:0", {}),
    ],
)
@pytest.mark.parametrize("bound", ["paper", "tight"])
def test_each_schedule_keeps_its_guarantee_and_a_fixed_lesson_does_not(
    example, measure, changes, bound
):
    growing = iterlearn.Scenario.read(example).set(changes | {"generations": 40})
    if "teaching.items.kind" not in changes:
        growing = growing.set({"teaching.items.bound": bound})

    def drift(given):
        values = simulated(given)[measure]
        return np.abs(values.mean(axis=0) - values[0, 0]), ERRORS * values.std(axis=0) / np.sqrt(
            len(values)
        )

    moved, error = drift(growing)
    assert (moved <= 0.1 + error).all()
    moved, error = drift(growing.set({"teaching.items": 4}))
    assert moved[-1] > 0.1 + error[-1]


@pytest.mark.parametrize("engine", ["mesa", "array"])
@pytest.mark.parametrize("teachers", ["one", "many"])
def test_a_lesson_of_a_trillion_items_passes_the_grammar_on(engine, teachers):
    keys = {
        "network": {"kind": "ring", "size": 4},
        "teaching": {"items": 10**12, "teachers": teachers},
    }
    for given, measure, expected in [
        (scenario(language=finite([[0.3, 0.7, 0], [0.3, 0.6, 0.1]]), **keys), "survival", 1),
        (rafferty(20, 2, **keys), "survival", 1),
        (normal_language("gaussian", 2.0, 0.0, 1.0, var0=0, **keys), "estimate", 2),
        (normal_language("regression", [2.0, 1.0], [0, 0], 1.0, var0=0, **keys), "estimate:0", 2),
        (
            scenario(language="clitics", start={"rate": 0.3}, learners=[{"policy": "map"}], **keys),
            "rate",
            0.3,
        ),
    ]:
        assert_allclose(simulated(given, engine, 2)[measure], expected, atol=2e-5)


def test_theory_of_a_trillion_items_is_the_identity():
    assert predicted(scenario({"teaching.items": 10**12}), "survival").tolist() == [1] * 4


def test_a_chains_variance_does_not_vanish():
    chain = iterlearn.Scenario.read("theorem-3").set({"generations": 10})
    variance = predicted(chain, "estimate", "sd") ** 2
    assert variance[-1] == pytest.approx(0.9989, abs=5e-5)
    assert_mean((simulated(chain)["estimate"] - predicted(chain, "estimate")) ** 2, variance)


def test_a_schedule_outside_its_theorem_says_so():
    given = iterlearn.Scenario.read("theorem-1").set({"learners.0.policy": "map", "generations": 2})
    with pytest.warns(iterlearn.Notice, match="Theorem 1 assumes learners who sample"):
        iterlearn.predict(given)


def test_plain_schedules_and_rounding():
    assert whole_items([0.9 / 0.03 * 3, 90.001, 0]).tolist() == [90, 91, 1]
    log = scenario({"teaching.items": {"kind": "log", "scale": 10, "offset": 2}})
    power = scenario({"teaching.items": {"kind": "power", "scale": 3, "exponent": 2}})
    assert (build(log).spec.items[1:].tolist(), build(power).spec.items[1:].tolist()) == (
        [2, 9, 13],
        [3, 12, 27],
    )


def test_plan_reports_what_each_schedule_achieves():
    table = iterlearn.plan(iterlearn.Scenario.read("fixed-lessons").set({"generations": 20}), 0.1)
    assert table["holds"].tolist() == [False, True, True, True]
    assert (
        table["total_items"]["cheapest"]
        < table["total_items"]["tight"]
        < table["total_items"]["theorem"]
    )
    lengths = table["lengths"]["cheapest"].tolist()
    survival = predicted(listed(CW["transition_three"], **following(lengths)), "survival")
    assert table["achieved"]["cheapest"] == pytest.approx(1 - survival[-1])


def test_long_run_of_a_matrix():
    sampler = iterlearn.transition_matrix(listed(CW["transition_three"]))
    close(stationary_laws(sampler), [[0.2, 0.3, 0.5]])
    flip = [[0.9, 0.1], [0.1, 0.9]]
    assert second_eigenvalue(flip) == pytest.approx(0.8)
    assert mixing_time(flip, 0.01) == np.ceil(np.log(0.02) / np.log(0.8))
    periodic, reducible = [[0, 1], [1, 0]], [[1, 0, 0], [0.2, 0.3, 0.5], [0, 0, 1]]
    close(stationary_laws(periodic), [[0.5, 0.5]])
    close(stationary_laws(reducible), [[1, 0, 0], [0, 0, 1]])
    assert mixing_time(periodic) == mixing_time(reducible) == np.inf
    close(stationary_laws([[1, 1e-30], [3e-30, 1]]), [[0.75, 0.25]])


@pytest.mark.parametrize(
    ("keys", "why"),
    [
        (
            {"language": finite(np.full((2, 16), 1 / 16)), "teaching": {"items": 20}},
            "too large.*20 items over 16",
        ),
        (
            {"network": {"kind": "ring", "size": 5}, "teaching": {"items": 3, "teachers": "many"}},
            "no exact theory.*many",
        ),
        (crowd(9, 3, parent=0.5), "no exact theory.*parent"),
    ],
)
def test_theory_says_which_and_why(keys, why):
    with pytest.raises(iterlearn.NoTheory, match=why):
        iterlearn.predict(scenario(**keys))


def test_a_schedule_does_not_depend_on_the_horizon():
    given = iterlearn.Scenario.read("theorem-3").set({"teaching.depth": 5})
    short, longer = (build(given.set({"generations": n})).spec.items for n in (5, 6))
    assert short.tolist() == longer[:6].tolist()
