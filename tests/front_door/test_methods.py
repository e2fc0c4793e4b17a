"""`methods.md` says what was run, and gives enough to run it again."""

import re
import shutil
import sys
import tomllib
import types

import numpy as np
import pytest
from helpers import DATA, crowd, finite, scenario

import iterlearn
from iterlearn.agents import Learner, Rule
from iterlearn.pages.writeup import command, markdown, write_up


class Contrarian(Learner):
    """Believes in the last grammar."""

    def infer(self, lesson):
        """Ignores the lesson."""
        return np.array([0.0, 0.0, 1.0])


def block(text, syntax):
    return re.search(rf"^```{syntax}\n(.*?)^```$", text, re.DOTALL | re.MULTILINE)[1]


def example(name, **settings):
    few = {"generations": 2, "replicates": 1, "engine": "mesa"}
    return iterlearn.run(iterlearn.Scenario.read(name).set(few | settings))


def test_a_subclass_is_described_and_its_command_runs_it(tmp_path, monkeypatch):
    result = iterlearn.run(scenario(replicates=3), learner=Contrarian)
    text = markdown(result)
    for words in ("Contrarian.infer", "Believes in the last grammar.", "Ignores the lesson."):
        assert words in text
    assert "Bayes' rule" not in text
    assert "Griffiths" not in text
    assert "draws a grammar from its belief" in text
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "YOUR_FILE", types.SimpleNamespace(Contrarian=Contrarian))
    (tmp_path / "scenario.toml").write_text(block(text, "toml"))
    exec(block(text, "python"))
    assert iterlearn.load("results").replicates.equals(result.replicates)


def test_an_older_record_of_a_subclass_is_not_described_as_the_default():
    result = iterlearn.run(scenario(), learner=Contrarian)
    del result.info["model"]
    assert "Bayes' rule" not in markdown(result)
    assert "learner=Contrarian" in command(result)


def test_the_quoted_scenario_is_the_one_that_ran():
    awkward = finite() | {"grammars": ["a", "],\n```", "[c, {"]}
    result = iterlearn.run(scenario(language=awkward, title="```\n# x"))
    assert tomllib.loads(block(markdown(result), "toml")) == result.info["scenario"]


def test_the_tables_hold_the_numbers_of_a_file(tmp_path):
    (tmp_path / "table.csv").write_text("grammar,x,y\na,0.83,0.17\nb|c,0.3,0.7\n")
    language = {"kind": "finite", "likelihood": str(tmp_path / "table.csv")}
    learner = {"prior": [0.25, 0.75], "policy": {"kind": "utility", "matrix": [[1, -2], [0, 3]]}}
    iterlearn.run(scenario(language=language, learners=[learner]), tmp_path / "out", plots=False)
    (tmp_path / "table.csv").unlink()
    text = markdown(iterlearn.load(tmp_path / "out"))
    for row in ("| a | 0.83 | 0.17 |", r"| b\|c | 0.3 | 0.7 |", "| 0.25 | 0.75 |", "| 1 | -2 |"):
        assert row in text


def test_plugins_give_their_settings_defaults_and_docstrings():
    @iterlearn.policy
    def methods_sharpen(posterior, by=1.0, floor=0.125, through=np.abs):
        """Raises the posterior to a power."""
        return posterior**by / sum(posterior**by)

    @iterlearn.rule
    class MethodsDeaf(Rule):
        def learn(self, language, prior, lesson, rng):
            return np.broadcast_to(prior, (*lesson.shape[:-1], len(prior)))

    @iterlearn.schedule
    def methods_flat(generation, usual=7):
        """The same in each generation."""
        return usual

    @iterlearn.measure
    def methods_lead(shares, scale=2.5):
        """The largest share."""
        return scale * shares.max()

    given = scenario(
        learners=[{"policy": {"kind": "methods_sharpen", "by": 3.25}}],
        teaching={"items": "methods_flat"},
        record={"measures": ["methods_lead"]},
        changes=[{"at": 2, "set": {"learners.0.rule": "methodsdeaf"}}],
    )
    text = " ".join(write_up(iterlearn.run(given)).methods)
    for words in (
        "by: 3.25; floor: 0.125; through: absolute",
        "Raises the posterior to a power.",
        "The rule methodsdeaf is a plug-in. It has no docstring.",
        "The same in each generation.",
        "7 items in generation 1",
        "“The largest share.” Its defaults are scale: 2.5.",
    ):
        assert words in text


def test_lai_is_credited_with_her_learner_and_its_prior():
    text = markdown(example("portuguese", **{"network.size": 4}))
    assert "exp(−s(p − 0.05 − 0.95α)²)" in text
    assert "the sharpness s is 1 " in text
    assert "| CIP | 0 | -0.5 |" in text
    assert "Griffiths" not in text


@pytest.mark.parametrize(
    ("language", "prior", "start", "words"),
    [
        ("frequency", {"a": 3}, {"rate": 0.5}, "Beta(3, 1)"),
        ("frequency", 2, {"rate": 0.5}, "Beta(2, 2)"),
        ("gaussian", {"variance": 4}, {"mean": 1}, "normal, with mean 0 and variance 4"),
        ("regression", {"variance": 4}, {"mean": [1, 2]}, "normal, with mean 0, 0 and variance 4"),
        ({"kind": "variants", "variants": ["x", "y"]}, None, {"rates": [0.5, 0.5]}, "counts 1"),
        ("signals", {"regularity": 2}, {"grammar": "aa-ab-bb-ba"}, "Γ(n + 2)"),
        ("griffiths_kalish", None, {"grammar": "aa-ab-bb-ba"}, "0.5 for the four"),
        ({"kind": "rafferty", "bits": 12, "hidden": 1}, None, {"grammar": "0" * 12}, "is uniform"),
    ],
)
def test_each_family_of_priors_is_written_out(language, prior, start, words):
    given = scenario(language=language, learners=[{"prior": prior}], start=start, generations=1)
    assert words in markdown(iterlearn.run(given))


def test_the_defaults_of_every_swept_rule_are_given():
    sweep = {"learners.0.rule": ["bayes", "yang"]}
    niyogi = {"kind": "niyogi", "p": 0.05, "q": 0.08}
    given = scenario(language=niyogi, start={"grammar": "CIP"}, sweep=sweep, **crowd(2, 3))
    text = markdown(iterlearn.run(given))
    assert "weight: 0.5; rate: 0.05" in text
    assert "Yang, C. (2001)" in text


def test_results_of_earlier_releases_are_still_described(tmp_path):
    records = [*DATA.glob("format-1/**/run.json"), *DATA.glob("release-1.1/**/run.json")]
    assert len(records) > 1
    for index, record in enumerate(records):
        result = iterlearn.load(shutil.copytree(record.parent, tmp_path / str(index)))
        assert tomllib.loads(block(markdown(result), "toml"))["seed"] == result.info["seed"]
