import functools
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import assert_mean, predicted, scenario, simulated

import iterlearn
from iterlearn import agents, testing

SHARPEN = """
import iterlearn

@iterlearn.policy
def sharpen(posterior, by=1.0):
    return posterior**by / sum(posterior**by)
"""
POWER = scenario({"learners.0.policy": {"kind": "power", "exponent": 3}, "replicates": 3000})


@pytest.mark.parametrize("engine", ["mesa", "array"])
def test_five_lines_give_theory_and_both_engines_on_two_workers(cli, tmp_path, engine):
    (tmp_path / "mine.py").write_text(SHARPEN)
    (tmp_path / "s.toml").write_text(
        POWER.set({"learners.0.policy": {"kind": "sharpen", "by": 3.0}}).to_toml()
    )
    status, _, errors = cli("predict", "s.toml")
    assert status == 2
    assert "--plugin" in errors
    assert (
        cli(
            "run", "s.toml", "--plugin", "mine.py", "--workers", 2, "--engine", engine, "--no-plots"
        )[0]
        == 0
    )
    result, expected = iterlearn.load("results/s"), predicted(POWER, "share:a")
    assert result.summary.query("measure == 'share:a'")["theory"].to_numpy() == pytest.approx(
        expected, abs=1e-12
    )
    assert_mean(result.replicates["share:a"].to_numpy().reshape(3000, -1), expected)
    (tmp_path / "mine.py").write_text(SHARPEN + "\nHELPER = 2\n")
    assert (
        "before its plug-ins changed"
        in cli("run", "s.toml", "--plugin", "mine.py", "--engine", engine)[2]
    )


def test_a_function_may_ask_for_more_or_come_batched():
    @iterlearn.policy
    def weary(posterior, prior, lesson, generation, language, until=1):
        assert lesson.sum() == 3
        assert language.grammars == ["a", "b", "c"]
        return posterior if generation <= until else prior

    @iterlearn.policy(batched=True)
    def cubed(posterior):
        return posterior**3 / (posterior**3).sum(axis=1, keepdims=True)

    given = scenario(learners=[{"policy": functools.partial(weary, until=2)}])
    assert predicted(given, "share:a") == pytest.approx(
        [*predicted(scenario(), "share:a")[:3], 1 / 3]
    )
    assert_mean(simulated(given)["share:a"], predicted(given, "share:a"))
    testing.check_policy(cubed)
    plans = (
        iterlearn.plan(POWER.set({"learners.0.policy": p}), 0.3) for p in (cubed, agents.Power(3))
    )
    pd.testing.assert_series_equal(*(plan["achieved"] for plan in plans), atol=1e-12)


def test_a_continuous_policy_returns_a_point_or_a_distribution():
    @iterlearn.policy
    def halve(posterior):
        return posterior.mean / 2

    @iterlearn.policy
    def blur(posterior):
        return agents.Normal(posterior.mean, 2 * posterior.variance)

    given = scenario(
        language="gaussian",
        start={"mean": 8},
        learners=[{"policy": halve}],
        teaching={"items": 10**12},
    )
    assert simulated(given, "mesa", 1)["estimate"][0] == pytest.approx([8, 4, 2, 1], abs=1e-4)
    testing.check_policy(blur, "gaussian", {"mean": 1, "variance": 1})


def scale_in_place(posterior):
    posterior *= 2
    return posterior / 2


@pytest.mark.parametrize(
    ("function", "complaint"),
    [
        (lambda posterior: posterior[:2], "shape must be"),
        (lambda posterior: posterior * np.nan, "NaN"),
        (lambda posterior: [1.5, -0.5, 0], "negative"),
        (lambda posterior: posterior / 2, "sum to 1"),
        (lambda posterior: None, "shape must be"),
        (scale_in_place, "changed its posterior"),
        (lambda posterior: 1 / 0, "ZeroDivisionError"),
    ],
)
@pytest.mark.parametrize("engine", ["mesa", "array"])
def test_a_wrong_policy_is_named_with_its_input(function, complaint, engine, tmp_path):
    iterlearn.policy(name="wrong")(function)
    with pytest.raises(
        iterlearn.InputError, match=rf"policy 'wrong'.*{complaint}.*'posterior': array"
    ):
        iterlearn.run(scenario({"learners.0.policy": "wrong"}), tmp_path / "out", engine=engine)
    assert not (tmp_path / "out").exists()


def test_clashing_names_and_unknown_keys():
    with pytest.raises(iterlearn.InputError, match="policy 'map' is taken"):
        iterlearn.policy(name="MAP")(lambda posterior: posterior)
    for _ in range(2):  # as when a notebook cell is run again

        @iterlearn.policy
        def mine(posterior, strength=1.0):
            return posterior

    with pytest.raises(
        iterlearn.InputError, match=r"policy.strenth: unknown key. Did you mean 'strength'.*'mine'"
    ):
        iterlearn.predict(scenario({"learners.0.policy": {"kind": "mine", "strenth": 2}}))


def test_the_contracts_catch_what_a_run_cannot():
    @iterlearn.policy(batched=True)
    def pooled(posterior):
        return np.tile(posterior.mean(axis=0), (len(posterior), 1))

    unseeded = np.random.default_rng(0)

    @iterlearn.topology
    def fickle():
        return nx.gnp_random_graph(12, 0.5, int(unseeded.integers(1000)))

    @iterlearn.schedule
    def moody(generation):
        return unseeded.integers(1, 9)

    @iterlearn.rule
    class Overrated(agents.Trigger):
        def expected(self, language, prior, speech, items):
            return np.tile([0.0, 1.0], (len(speech), 1))

    for check, plugin, complaint in [
        (testing.check_policy, pooled, "a batch"),
        (testing.check_topology, fickle, "two networks"),
        (testing.check_schedule, moody, "and then"),
        (testing.check_rule, Overrated, "theory gives"),
    ]:
        with pytest.raises(AssertionError, match=complaint):
            check(plugin)


def test_other_wrong_plug_ins_are_named():
    iterlearn.topology(name="nothing")(lambda: [1, 2])
    iterlearn.schedule(name="never")(lambda generation: -generation)
    iterlearn.language(name="mute")(lambda: 3)
    for key, name in (("network", "nothing"), ("teaching.items", "never"), ("language", "mute")):
        with pytest.raises(iterlearn.InputError, match=f"{key}: the .* '{name}'"):
            iterlearn.predict(scenario({key: name}))


def test_a_package_ships_a_policy_through_an_entry_point(tmp_path):
    (tmp_path / "theirs.py").write_text(SHARPEN)
    (info := tmp_path / "theirs-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: theirs\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[iterlearn.plugins]\ntheirs = theirs\n")
    command = [
        sys.executable,
        "-m",
        "iterlearn",
        "predict",
        "chain",
        "--set",
        "learners.0.policy=sharpen",
    ]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "25,share:SOV,0.2000" in done.stdout, done.stderr


def test_plug_in_classes_are_checked_too():
    @iterlearn.policy
    class Doubled(agents.Policy):
        def choose(self, posterior, situation):
            return 2 * posterior

    @iterlearn.rule
    class Blank(agents.Rule):
        def learn(self, language, prior, lesson, rng):
            return np.nan * lesson

    @iterlearn.language
    class Silent(agents.Gaussian):
        def speak(self, adults, items, rng):
            raise KeyError("lost for words")

    for changes, complaint in [
        ({"learners.0.policy": Doubled}, "policy 'doubled'.*sum to 1"),
        ({"learners.0.rule": Blank}, "rule 'blank'.*NaN"),
        ({"language": Silent, "start": {"mean": 0}}, "language 'silent'.*lost for words"),
    ]:
        with pytest.raises(iterlearn.InputError, match=complaint):
            iterlearn.run(scenario(changes))
