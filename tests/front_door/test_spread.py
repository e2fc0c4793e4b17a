"""Pictures of outcomes beyond the mean, by the values that they plot."""

import numpy as np
import pytest
from helpers import crowd, finite, lai, scenario
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.colors import to_hex
from scipy import stats

import iterlearn
from iterlearn import plots
from iterlearn.base.histogram import bin_of, edges_for
from iterlearn.plots.style import PALETTE


def lines(ax, label):
    return [line.get_ydata() for line in ax.lines if line.get_label() == label]


def test_the_distribution_is_the_default_where_a_mean_misleads(tmp_path):
    given = iterlearn.Scenario.read("drift").set({"network.size": 6, "generations": 9})
    iterlearn.run(given.set({"record.learners": False}), tmp_path)
    result = iterlearn.load(tmp_path)
    seen, exact = (ax.collections[0].get_array() for ax in result.plot().axes[:2])
    assert pytest.approx(iterlearn.law(given, "share:new").to_numpy()) == np.asarray(exact).T
    last = result.replicates.query("generation == 9")["share:new"]
    assert np.asarray(seen)[:, -1] == pytest.approx(
        np.bincount((last * 6).round().astype(int)) / 400
    )
    assert (tmp_path / "distribution.png").exists()
    for calm in (scenario(replicates=50), scenario(**crowd(200, 3), replicates=20)):
        assert (
            iterlearn.run(calm, engine="array").plot().axes[0].get_ylabel() == "share of learners"
        )


def test_a_distribution_without_a_law_and_of_one_point():
    given = scenario(language="gaussian", start={"mean": 1}, replicates=30, engine="array")
    result = iterlearn.run(given.set({"sweep": {"teaching.items": [1, 2]}}))
    drawn = plots.distribution(result.at({"teaching.items": 2}), "estimate")
    assert drawn.axes[0].collections[0].get_array().sum(axis=0).tolist() == pytest.approx([1] * 4)
    assert "exact theory" not in [ax.get_title() for ax in drawn.axes]
    with pytest.raises(iterlearn.InputError, match="Choose a point"):
        plots.distribution(result)


@given(st.integers(1, 3000))
def test_shares_fall_equally_into_bins(seats):
    shares = np.arange(seats + 1) / seats
    edges = edges_for(shares)
    assert edges[0] < 0 and edges[-1] > 1 and len(edges) <= 43
    assert len(set(np.bincount(bin_of(shares, edges))[:-1])) == 1


def test_finite_theory_is_the_theory_and_the_limit_is_dotted():
    result = iterlearn.run(lai(0.7, 20, 6, 20, engine="array"))
    ax, rows = (
        plots.trajectories(result, "share:EP").axes[0],
        result.summary.query("measure == 'share:EP'"),
    )
    assert lines(ax, "exact theory")[0].tolist() == rows["finite"].tolist()
    assert lines(ax, "infinite population")[0].tolist() == rows["theory"].tolist()
    assert [line.get_dash_capstyle() for line in ax.lines[1:]] == ["butt", "round"]


def test_a_sweep_shows_the_uncertainty_of_its_means():
    changes = {"replicates": 200, "generations": 10, "start.seats": None}
    result = iterlearn.run(iterlearn.Scenario.read("hub-or-edge").set(changes))
    last = result.summary.query("generation == 10").set_index("measure")

    def bars(*arguments, **keys):
        ax = plots.sweep(result, *arguments, **keys).axes[0]
        return np.array(ax.collections[0].get_segments())[..., 1], ax

    table, (drawn, ax) = result.fixation("new").table, bars()
    assert drawn == pytest.approx(table[["low", "high"]].to_numpy())
    assert lines(ax, "exact theory")[0].tolist() == last.loc["fixed:new", "finite"].tolist()
    mean, sd = last.loc["share:new", ["mean", "sd"]].iloc[0]
    assert bars("share:new")[0][0] == pytest.approx(
        stats.t.interval(0.95, 199, mean, sd / 200**0.5)
    )
    assert bars("share:new", band="sd")[0][0, 1] == pytest.approx(mean + sd)


def test_colours_go_to_classes_and_subsets_get_a_panel():
    network = {"kind": "communities", "groups": [4, 4], "within": 1}
    language = finite(classes={"late": ["b", "c"], "early": ["a"]})
    result = iterlearn.run(scenario(language=language, network=network, record={"by": "community"}))
    dots = next(c for c in plots.network(result).axes[0].collections if c.get_zorder() == 3)
    held = result.learners.query("generation == 3")["grammar"]
    assert [to_hex(c).upper() for c in dots.get_facecolor()] == [PALETTE[g == "a"] for g in held]
    ax = plots.trajectories(result).axes[-1]
    assert ax.get_ylabel() == "share of early, by community"
    wanted = result.replicates["class:early[community=1]"]
    assert ax.lines[1].get_ydata().tolist() == wanted.tolist()
