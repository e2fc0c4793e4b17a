"""The page's account says only what is true of the run, and a mailed page can be run again."""

import base64
import re
import tomllib

import numpy as np
import pytest
from browsing import download, saved
from helpers import crowd, finite, lai, scenario
from playwright.sync_api import expect

import iterlearn
from iterlearn import plots
from iterlearn.pages.page import ReportPage
from iterlearn.pages.writeup import markdown, scenario_text, write_up
from iterlearn.papers import claims
from iterlearn.papers.evidence import Claim, Evidence, Paper
from iterlearn.plots.recorded import recorded_replicate
from iterlearn.plots.style import figure
from iterlearn.results.labels import setting_label, short_paths, title_with

COPYING = finite([[1, 0], [0, 1]])
TIES = "source,target,weight\nAna,José,2.5\nJosé,7,1\n7,Ana,0.1\nAna,7,3\nalone,,\n"


def run(given):
    return iterlearn.run(given, engine="array")


def example(name, settings=None, **keys):
    few = {"generations": 3, "replicates": 2} | keys | (settings or {})
    return run(iterlearn.Scenario.read(name).set(few))


def methods(result):
    return " ".join(write_up(result).methods)


def last(result, measure):
    return result.replicates.groupby("replicate")[measure].last()


def drift(start=0.5, **keys):
    shares = {"shares": {"a": 1 - start, "b": start}}
    return scenario(language=COPYING, start=shares, **crowd(4, 1, teachers="one") | keys)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        (lai(size=3, start={"shares": {"CIP": 0.7, "EP": 0.3}}), "rate 0.05 if it speaks CIP"),
        (
            lai(size=3, start={"rate": 0.2, "groups": [{"seats": [0, 2], "rate": 0.9}]}),
            "Each founder in the seats 0 and 2 uses enclisis at the rate 0.9",
        ),
        (
            scenario(language="gaussian", start={"mean": 1, "variance": 2}),
            "It chooses its grammar from a normal belief with mean 1 and variance 2.",
        ),
        (
            scenario(
                {"start.seats.b": {"highest": "degree", "count": 2}},
                network={"kind": "star", "size": 4},
            ),
            "Each founder in the 2 seats with the highest degree has the grammar b.",
        ),
    ],
)
def test_founders_are_described_as_they_are(given, words):
    assert words in methods(run(given.set({"generations": 1})))


@pytest.mark.parametrize(
    ("prefer", "is_even"),
    [
        ({"kind": "content", "appeal": {"b": 1.0}}, True),
        ("content", True),
        ({"kind": "content", "appeal": {"b": 1.1}}, False),
        ({"kind": "prestige", "exponent": 0}, True),
        ({"kind": "prestige", "exponent": -1}, False),
        ({"kind": "conformist", "exponent": 1}, True),
        ({"kind": "fitness", "payoff": 1}, True),
        ({"kind": "fitness", "payoff": 0.5}, False),
    ],
)
def test_a_preference_that_weights_all_alike_is_not_called_one(prefer, is_even):
    text = methods(run(drift().set({"teaching.prefer": prefer})))
    assert ("No teacher is preferred" in text) == is_even
    assert not (is_even and "Learners prefer" in text)


def test_a_stopped_run_gives_its_takeovers_and_a_spread_that_is_wide():
    given = drift(0.04, generations=40, replicates=400, stop="fixed")
    result = run(given.set({"record.measures": ["fixed"]}))
    share = last(result, "share:b").mean()
    assert 0 < share < 0.1  # so the middle 80% of the replicates are all at 0
    outcome = write_up(result).outcome
    assert "the replicates run from 0 to 1." in outcome
    assert f"over in {100 - 100 * share:.3g}% of replicates and b in {100 * share:.3g}%" in outcome
    assert "Exact theory gives 96% and 4%." in outcome
    assert "histories of up to 40 generations" in methods(result)


def test_founders_who_are_never_replaced_are_not_said_to_talk():
    with pytest.warns(iterlearn.Notice, match="no part in conversation"):
        result = example("kirby-2015", {"teaching.turnover": 0}, sweep=None, changes=None)
    assert "then talk" not in methods(result)


def test_few_replicates_have_a_range_and_no_confidence_interval():
    result = run(drift(replicates=3, generations=1, **crowd(50, 1)))
    values = last(result, "share:b")
    outcome = write_up(result).outcome
    assert f"3 replicates, which ran from {values.min():.3g} to {values.max():.3g})" in outcome
    assert "confidence" not in outcome


def test_a_sweep_admits_ties_and_unequal_lengths():
    result = run(drift(0, sweep={"generations": [2, 4]}))
    assert write_up(result).outcome == (
        "In each setting's last generation, the share of b was 0 in every setting."
    )
    result = run(drift(sweep={"start.shares.b": [0, 1], "teaching.items": [1, 2]}))
    assert write_up(result).outcome.count("tied with 1 other setting") == 2
    result.info["failures"] = [{"parameters": {"teaching.items": 3}, "error": "it broke."}]
    assert write_up(result).outcome.endswith("That leaves out 1 setting that failed.")


@pytest.mark.slow
def test_the_outcome_has_what_an_example_is_about():
    result = example("policy-competition", {"network.size": 200})
    share = last(result, "type:MAP learners").mean()
    assert re.search(rf"type MAP learners went from \S+ to {share:.3g}", write_up(result).outcome)
    assert "applied to parents" in methods(result)
    assert "within δ of the founders' grammar" in write_up(example("theorem-2")).outcome
    assert "is compositional when each letter" in methods(example("kirby-2015"))


def test_the_names_of_the_code_do_not_show():
    result = example("naming-game", generations=30)
    names = result.replicates.groupby("generation")["names:population"].mean()
    assert f"peaked at {names.max():.3g} in generation {names.idxmax()}" in write_up(result).outcome
    assert "“names (population)”" in write_up(result).outcome
    assert "`" not in ReportPage(result).html({}).partition("<script")[0]
    assert "An item is one utterance" not in methods(example("overhypotheses"))
    key = "learners.0.rule.single_value"
    for value in (True, 1.0, np.True_):
        label = setting_label(key, value, {"sweep": {key: [True, False]}})
        assert label == "single-value constraint: yes"


@pytest.mark.parametrize(("mean", "slope"), [([1], "slope"), ([1, 2], "slope on x0")])
def test_a_slope_is_called_a_slope(mean, slope):
    result = iterlearn.run(scenario(language="regression", start={"mean": mean}))
    label = plots.trajectories(result, "estimate:0").axes[0].get_ylabel()
    assert " ".join(label.split()) == f"posterior mean of the {slope}"
    assert recorded_replicate(result, 0).part(0) == slope
    assert len(plots.belief(result, 1).axes[0].get_xticks()) == (2 if mean[1:] else 0)


@pytest.mark.slow
def test_the_reason_for_having_no_theory_is_a_sentence(cli):
    _, output, _ = cli("run", "villages", "--set", "generations=1", "--no-plots", "--out", "here")
    (line,) = (line for line in output.splitlines() if "theory is known" in line)
    assert line.startswith("No exact theory is known for this model, because each learner hears")
    assert ":" not in line


def test_a_sweep_promises_only_the_theory_that_is_drawn(visit, tmp_path):
    settings = {"sweep": {"network.size": [3, 5]}, "teaching.items": 5}
    page = visit(saved(example("community-size", settings, replicates=1), tmp_path))
    caption = page.locator("#theory")
    expect(caption).to_contain_text("Dashed lines are exact")
    expect(caption).not_to_contain_text("dotted")
    page.get_by_label("measure", exact=True).select_option(label="share of EP")
    expect(caption).to_contain_text("dotted lines an infinite population")


@pytest.mark.parametrize(
    "sweep", [{}, pytest.param({"teaching.items": [1, 2]}, marks=pytest.mark.slow)]
)
def test_a_mailed_page_runs_again_without_its_network_file(visit, tmp_path, sweep):
    ties, people = tmp_path / "ties.csv", tmp_path / "people.csv"
    ties.write_text(TIES, "utf-8")
    people.write_text("id,town,rank\nAna,Porto,3\nJosé,,1\n7,Faro,2\n", "utf-8")
    given = scenario(
        network={"kind": "file", "path": str(ties), "nodes": str(people), "directed": True},
        teaching={"items": 2, "prefer": "prestige"},
        start={"grammar": "a", "seats": {"b": {"town": "Faro"}}},
        record={"learners": True, "by": ["town"]},
        replicates=5,
        sweep=sweep,
    )
    with pytest.warns(iterlearn.Notice):
        result = iterlearn.run(given)
    ties.unlink()
    page = visit(saved(result, tmp_path))
    assert tmp_path.name not in page.content()
    expect(page.locator("#provenance")).to_contain_text("The network came from ties.csv")
    text = download(page, page.get_by_text("Save scenario.toml")).decode()
    assert iterlearn.run(tomllib.loads(text)).replicates.equals(result.replicates)


def test_files_that_are_still_needed_are_named_without_their_folders(tmp_path):
    paths = [str(tmp_path / name / "ties.csv") for name in ("north", "south")]
    for name in ("north", "south"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "ties.csv").write_text("source,target\nx,y\n")
    result = run(scenario(network={"kind": "file"}, sweep={"network.path": paths}))
    assert tmp_path.name not in ReportPage(result).html({}).replace("\\_", "_")
    assert "needs these input files beside the scenario: north/ties.csv" in markdown(result)
    swept = tomllib.loads(scenario_text(result))["sweep"]["network.path"]
    assert swept == ["north/ties.csv", "south/ties.csv"]
    assert title_with("T", {"network.path": paths[0]}, {}) == "T (but with path: ties.csv)"
    assert title_with("T", {"start.grammar": "/a/"}, {}).endswith("/a/)")
    assert short_paths(["C:\\Users\\me\\a.csv", "data/b.csv"]) == {"C:\\Users\\me\\a.csv": "a.csv"}


@pytest.mark.parametrize("width", [390, 720])
def test_the_page_of_claims_fits_and_holds_its_figures(visit, monkeypatch, tmp_path, width):
    evidence = Evidence("the chance of straying", 5.205e-12, np.array([1.234e-5, 3.456e-5]))
    claim = Claim("Proposition 12", "Lessons that grow keep a language. " * 3, evidence, True)
    paper = Paper("A paper", lambda: [claim], lambda: [("one", "A caption", figure(2, 2))])
    monkeypatch.setattr(claims, "_PAPERS", {"a": paper})
    claims.reproduce(tmp_path / "out")
    mailed = (tmp_path / "out" / "index.html").rename(tmp_path / "index.html")
    page = visit(mailed.as_uri(), width)
    for cell in page.locator("td").all():
        box = cell.bounding_box()
        assert box["x"] + box["width"] <= width
        assert cell.evaluate("cell => cell.scrollWidth <= cell.clientWidth")
    expect(page.locator("[data-heading=Verdict]")).to_have_text("holds")
    expect(page.locator("#key")).to_contain_text("Agree, or disagree")
    png = base64.b64decode(page.locator("img").get_attribute("src").partition(",")[2])
    assert png == (tmp_path / "out" / "one.png").read_bytes()
    assert page.locator("img").evaluate("image => image.naturalWidth") > 0
