"""`[[cases]]`, from the scenario to tables, pictures, the page and the explorer."""

import numpy as np
import pandas as pd
import pytest
from helpers import predicted, scenario
from matplotlib.colors import to_hex
from scipy.stats import binom

import iterlearn
from iterlearn import plots
from iterlearn.explorer.controls import ControlPanel
from iterlearn.plots import style
from iterlearn.running.folder import Folder

MAP = {"learners.0.policy": "map", "teaching.items": 1}
CASES = [{"name": "Samplers"}, {"name": "MAP", "set": MAP}]
COMPARED = scenario(cases=CASES, replicates=20)
CROSSED = COMPARED.set({"sweep.language.noise": [0.0, 0.2]})


def legend_of(ax):
    return [text.get_text() for text in ax.get_legend().get_texts()]


def test_each_case_at_each_point_equals_that_scenario_run_alone():
    result, theory = iterlearn.run(CROSSED), iterlearn.predict(CROSSED)
    assert result.swept == ["case", "language.noise"]
    for name, keys in (("Samplers", {}), ("MAP", MAP)):
        for noise in (0.0, 0.2):
            alone = scenario(keys | {"language.noise": noise}, replicates=20)
            point = result.at({"case": name, "language.noise": noise})
            pd.testing.assert_frame_equal(point.summary, iterlearn.run(alone).summary)
            rows = theory[(theory["case"] == name) & (theory["language.noise"] == noise)]
            assert np.allclose(rows["mean"], iterlearn.predict(alone)["mean"])
    assert list(iterlearn.fixation(COMPARED, "b").table["case"]) == ["Samplers", "MAP"]


def test_picking_a_case_keeps_the_sweep_and_comes_before_other_keys():
    picked = CROSSED.set({"teaching.items": 7, "case": "MAP"}).to_dict()
    assert (picked["teaching"], picked["learners"]) == ({"items": 7}, [{"policy": "map"}])
    assert "cases" not in picked
    assert picked["sweep"] == {"language.noise": [0.0, 0.2]}


def test_a_case_rescales_probabilities_without_ending_their_sweep():
    given = scenario(
        start={"shares": {"a": 0.5, "b": 0.25, "c": 0.25}},
        cases=[{"name": "x", "set": {"start": {"shares": {"a": 0.8}}}}],
        sweep={"start.shares.b": [0.1, 0.2]},
    )
    picked = given.set({"case": "x"})
    assert picked.to_dict()["start"]["shares"] == pytest.approx({"a": 0.8, "b": 0.1, "c": 0.1})
    assert picked.sweep == {"start.shares.b": [0.1, 0.2]}


def test_a_sweep_may_vary_a_key_of_a_table_that_a_case_sets():
    case = {"name": "x", "set": {"learners.0.policy": {"kind": "power", "exponent": 9}}}
    given = scenario(cases=[case], sweep={"learners.0.policy.exponent": [1]})
    assert np.allclose(predicted(given, "share:a"), predicted(scenario(), "share:a"))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"cases.1.name": "Samplers"}, "cases.1.name: two cases are named 'Samplers'"),
        ({"cases.1.name": " "}, "cases.1.name: is empty"),
        ({"cases.1.name": None}, "cases.1.name: .*missing"),
        ({"cases.1.set.teaching.itms": 2}, "cases.1.set.teaching.itms: unknown key.*'items'"),
        ({"cases.1.set.language.noise": 0.1}, "cases.1.set.language.noise: .*the sweep of"),
        ({"sweep.learners": [[{}]]}, "cases.1.set.learners.0.policy: .*the sweep of learners"),
        ({"cases.1.set.seed": 2}, "cases.1.set.seed: is the same for every case"),
        ({"cases.1.set.teaching.items": -1}, "case 'MAP': teaching.items"),
        ({"cases": "MAP"}, "cases: needs a"),
        ({"sweep.case": ["MAP"]}, "sweep.case: cannot be swept"),
        ({"case": "MAT"}, "no case 'MAT'. Did you mean 'MAP'"),
    ],
)
def test_a_wrong_case_is_refused(changes, message):
    with pytest.raises(iterlearn.InputError, match=message):
        iterlearn.run(CROSSED.set(changes))


def test_the_command_line_picks_a_case_or_asks_for_one(cli, tmp_path):
    (tmp_path / "s.toml").write_text(COMPARED.set({"cases.1.name": "1.50"}).to_toml())
    status, _, errors = cli("network", "s.toml", "--out", "n.graphml")
    assert status == 2
    assert "--set case=NAME. The cases are 'Samplers', '1.50'." in errors
    assert cli("run", "s.toml", "--set", "case=1.50", "--out", "o", "--no-plots")[0] == 0
    assert iterlearn.load("o").info["scenario"]["teaching"]["items"] == 1
    _, _, errors = cli("predict", "s.toml", "--set", "teaching.items=5")
    assert "keep their own teaching.items: '1.50'" in errors


@pytest.mark.slow
def test_an_interrupted_run_resumes_on_workers(tmp_path, monkeypatch):
    first, second = (scenario({"seed": None}, cases=CASES, replicates=20) for _ in range(2))
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(Folder, "finish", lambda *_: 1 / 0)
        iterlearn.run(first, tmp_path, workers=2)
    resumed = iterlearn.run(second, tmp_path, workers=2, plots=False)
    pd.testing.assert_frame_equal(resumed.summary, iterlearn.run(first).summary)


def test_each_case_has_one_colour_for_its_mean_and_its_theory_in_every_panel():
    result = iterlearn.run(CROSSED)
    panels = result.plot("share:a").axes
    assert [ax.get_title() for ax in panels] == ["noise: 0", "noise: 0.2"]
    assert legend_of(panels[-1]) == ["Samplers", "MAP", "exact theory"]
    for ax, noise in zip(panels, (0.0, 0.2), strict=True):
        for name, colour in zip(("Samplers", "MAP"), style.GROUP_PALETTE, strict=False):
            point = result.at({"case": name, "language.noise": noise})
            rows = point.summary.query("measure == 'share:a'")
            shades = (colour.lower(), style.darker(colour))
            mean, theory = (x for x in ax.lines if to_hex(x.get_color()) in shades)
            assert np.allclose(mean.get_ydata(), rows["mean"])
            assert np.allclose(theory.get_ydata(), rows["theory"])


def test_names_stay_text_in_every_output(tmp_path):
    names = ['["a": 1]', "=1+1", "_$x^$", "<img src=x>", "NA", "007"]
    cases = [{"name": name, "set": {"learners.0.policy": "map"}} for name in names]
    iterlearn.run(scenario(cases=cases, replicates=3), tmp_path)
    result = iterlearn.load(tmp_path)
    assert list(result.summary["case"].unique()) == names
    labels = [name.replace("$", r"\$") for name in names]
    assert legend_of(result.plot().axes[0])[:-1] == labels
    assert [x.get_text() for x in plots.sweep(result).axes[0].get_xticklabels()] == labels
    assert ",=1+1" not in (tmp_path / "summary.csv").read_text()
    assert "<img src=x>" not in (tmp_path / "report.html").read_text("utf-8")
    assert "“007” sets policy to map." in (tmp_path / "methods.md").read_text("utf-8")
    assert (tmp_path / "decisions.png").exists()


def test_cases_may_differ_in_their_language(tmp_path):
    rates = {"language": {"kind": "frequency"}, "learners.0.policy": "mean"}
    given = scenario(start={}, cases=[{"name": "Table", "set": {"start.grammar": "a"}}])
    given = given.set({"cases.1": {"name": "Rates", "set": rates | {"start.rate": 0.3}}})
    result = iterlearn.run(given, tmp_path)
    assert legend_of(result.plot("rate").axes[0]) == ["Rates", "exact theory"]
    assert not (tmp_path / "decisions.png").exists()


@pytest.mark.parametrize(
    ("scales", "labels"), [([1], ["utility"]), ([1, 2], ["utility, matrix 1", "utility, matrix 2"])]
)
def test_swept_policies_are_labelled_without_their_matrices(scales, labels):
    utilities = [{"kind": "utility", "matrix": scale * np.eye(3)} for scale in scales]
    policies = ["map", {"kind": "power", "exponent": 2}, *utilities]
    result = iterlearn.run(scenario(sweep={"learners.0.policy": policies}))
    expected = ["map", "power, exponent 2", *labels]
    assert legend_of(plots.trajectories(result).axes[0])[:-1] == expected
    assert [text.get_text() for text in result.plot().axes[0].get_xticklabels()] == expected


def test_the_explorer_keeps_moves_of_keys_that_no_case_sets():
    panel = ControlPanel(COMPARED, {}, "Samplers")
    assert list(panel.case_control.options) == ["Samplers", "MAP"]
    moved = panel.initial_scenario
    for key in ("generations", "teaching.items"):
        moved = panel.with_option(moved, panel.controls(moved)[key], "9")
    panel, moved = panel.at_case("MAP", moved)
    keys = moved.to_dict()
    assert (panel.case_control.chosen, keys["learners"]) == ("MAP", [{"policy": "map"}])
    assert (keys["generations"], keys["teaching"]["items"]) == (9, 1)


def test_the_example_settles_where_its_thresholds_say():

    def settled(threshold):
        gained, lost = binom.sf(threshold - 1, 6, 0.3), binom.cdf(threshold - 1, 6, 0.7)
        return gained / (gained + lost)

    table = iterlearn.predict("policies").query("measure == 'share:formal' and generation == 20")
    assert list(table["mean"]) == pytest.approx([0.4, settled(4), settled(3)], abs=1e-3)
