"""Plots of sweeps and trajectories draw the result's values, and do not mislead."""

import numpy as np
import pytest
from helpers import crowd, finite, lai, scenario
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

import iterlearn
from iterlearn import plots
from iterlearn.pages import charts
from iterlearn.plots import bands, series, style
from iterlearn.results.labels import title_with

ITEMS, POLICY = "teaching.items", "learners.0.policy"


def run(given):
    return iterlearn.run(given, engine="array")


def example(name, changes):
    return run(iterlearn.Scenario.read(name).set({"record.learners": False} | changes))


def means(ax):
    return [line for line in ax.lines if line.get_gid() == "mean"]


def labelled(ax, label):
    return [line for line in ax.lines if line.get_label() == label]


def legend(ax):
    return [text.get_text() for text in ax.get_legend().texts]


def caption(figure):
    notes = [x for ax in figure.axes for x in ax.texts if x.get_gid() == "caption"]
    return " ".join(notes[0].get_text().split())


@pytest.fixture(scope="module")
def policies():
    sweep = {ITEMS: [9, 1, 3], POLICY: ["sample", "map"]}
    return example("chain", {"sweep": sweep, "replicates": 30, "generations": 4})


@pytest.fixture(scope="module")
def copiers():
    """Learners copy one teacher, so theory puts the share of b at s(1 − n) + n/2 after one step."""
    sweep = {"start.shares.b": [0, 0.2, 0.4, 0.6, 0.8, 1], "language.noise": np.arange(6) / 10}
    language = {"kind": "finite", "grammars": ["a", "b"], "likelihood": [[1, 0], [0, 1]]}
    start = {"shares": {"a": 0.5, "b": 0.5}}
    keys = {"generations": 1, "replicates": 200, **crowd(10, 1)}
    return run(
        scenario(language=language, learners=[{"policy": "map"}], start=start, sweep=sweep, **keys)
    )


def test_two_keys_are_lines_with_intervals_and_theory_if_one_has_few_values(policies):
    ax = plots.sweep(policies, "share:VSO").axes[0]
    assert (ax.get_xlabel(), legend(ax)[:2]) == ("items in a lesson", ["sample", "map"])
    assert f"over {ITEMS} and {POLICY}." in caption(ax.figure)
    last = policies.summary.query("generation == 4 and measure == 'share:VSO'").sort_values(ITEMS)
    drawn = zip(means(ax), labelled(ax, "exact theory"), ax.collections, strict=True)
    for policy, (mean, theory, bars) in zip(("sample", "map"), drawn, strict=True):
        rows = last[last[POLICY] == policy]
        assert mean.get_xydata().tolist() == rows[[ITEMS, "mean"]].to_numpy().tolist()
        assert theory.get_ydata().tolist() == rows["theory"].tolist()
        assert theory.get_color() == style.darker(to_hex(mean.get_color()))
        ends = np.array(bars.get_segments())[..., 1].T
        assert ends == pytest.approx(np.array(bands.interval(policies, rows, "mean")))


@pytest.mark.parametrize("keys", [{"x": POLICY}, {"hue": ITEMS}, {"x": POLICY, "hue": ITEMS}])
def test_either_key_may_go_on_the_axis(policies, keys):
    ax = plots.sweep(policies, "share:VSO", **keys).axes[0]
    assert [text.get_text() for text in ax.get_xticklabels()] == ["sample", "map"]
    assert legend(ax)[:3] == ["1", "3", "9"]
    last = policies.summary.query("generation == 4 and measure == 'share:VSO'")
    assert means(ax)[2].get_ydata().tolist() == last[last[ITEMS] == 9]["mean"].tolist()
    assert ax.get_ylim()[0] <= 0


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"x": "items"}, "x: should be a swept key, 'teaching.items' or"),
        ({"x": ITEMS, "hue": ITEMS}, "hue: needs a second swept key"),
        ({"hue": ITEMS, "contour": 0.5}, "contour: is drawn on a heat map"),
        ({"contour": 0.5}, "which learners.0.policy does not have"),
        ({"contour": "half"}, "contour: should be a level"),
        ({"band": "wide"}, "band: should be one of"),
    ],
)
def test_arguments_that_cannot_be_drawn_are_refused(policies, keys, message):
    with pytest.raises(iterlearn.InputError, match=message):
        plots.sweep(policies, **keys)


def test_a_heat_maps_boundary_is_where_the_measure_crosses_the_level(copiers):
    ax = plots.sweep(copiers, contour=0.3).axes[0]
    last = copiers.summary.query("generation == 1 and measure == 'share:b'")
    assert ax.images[0].get_array().T.ravel().tolist() == last["mean"].tolist()
    standard_error = (0.25 / 2000) ** 0.5
    for name, tolerance in (("exact theory", 1e-9), ("simulation", 4 * standard_error)):
        share, noise = (labelled(ax, name)[0].get_xydata() / (5, 10)).T
        assert share * (1 - noise) + noise / 2 == pytest.approx(0.3, abs=tolerance)
        assert (noise.min(), noise.max()) == (0, 0.5)
    assert "do not cross 2" in caption(plots.sweep(copiers, contour=2))
    turned = plots.sweep(copiers, x="language.noise").axes[0]
    assert turned.images[0].get_array().ravel().tolist() == last["mean"].tolist()
    assert len(means(plots.sweep(copiers, hue="language.noise").axes[0])) == 6


def test_a_setting_has_one_colour_in_every_picture(policies):
    panels = plots.trajectories(policies, "share:VSO").axes
    assert [ax.get_title() for ax in panels] == [f"items in a lesson: {n}" for n in (9, 1, 3)]
    for ax in (*panels, plots.sweep(policies).axes[0]):
        assert [to_hex(x.get_color()).upper() for x in means(ax)] == [*style.GROUP_PALETTE[:2]]
    rows = policies.at({ITEMS: 1, POLICY: "map"}).summary.query("measure == 'share:VSO'")
    assert means(panels[1])[1].get_ydata().tolist() == rows["mean"].tolist()
    assert len(means(plots.trajectories(policies, ax=Figure().subplots()).axes[0])) == 6


def test_grammars_types_and_communities_share_no_colour():
    given = scenario(
        learners=[{"name": "x", "share": 0.5}, {"name": "y"}],
        network={"kind": "communities", "groups": [4, 4, 4], "within": 1},
        record={"by": ["community", "type"]},
    )
    panels, _ = series.panels(run(given))
    colours = {line.name: line.colour for group in panels.values() for line in group}
    assert {"a", "x", "y", "community 2"} <= set(colours)
    assert len(set(colours.values())) == len(colours)


def test_lines_that_coincide_take_turns_with_markers_and_the_two_theories_differ():
    sweep = {"learners.0.rule": ["mle", "subset", "pearl"]}
    result = example("rules", {"sweep": sweep, "network.size": 50, "generations": 12})
    ax = plots.trajectories(result).axes[0]
    mle, subset, pearl = means(ax)
    assert (mle.get_marker(), subset.get_marker(), pearl.get_marker()) == ("o", "s", "None")
    assert mle.get_markevery() and not set(mle.get_markevery()) & set(subset.get_markevery())
    assert "The lines of “mle” and “subset” coincide." in caption(ax.figure)
    # The last rule has no exact theory, and its limit is dotted like the others.
    assert [x.get_dash_capstyle() for x in labelled(ax, "exact theory")] == ["butt"] * 2
    assert [x.get_dash_capstyle() for x in labelled(ax, "infinite population")] == ["round"] * 3
    on_page = charts.sweep(result)["measures"][0]["series"]
    assert [x["colour"].lower() for x in on_page] == [to_hex(x.get_color()) for x in means(ax)]


def test_a_few_replicates_are_shown_by_their_range_and_two_grammars_by_one_line():
    result = run(lai(0.7, 50, 6, 100).set({"replicates": 3}))
    panels, note = series.panels(result)
    assert list(panels) == ["share of EP", "rate of enclisis"]
    (line,) = panels["share of EP"]
    shares = result.replicates.groupby("generation")["share:EP"]
    assert (line.low.tolist(), line.high.tolist()) == (shares.min().tolist(), shares.max().tolist())
    assert (line.high[0], line.high[-1] > 0) == (0, True)
    assert note.endswith("3 replicates. Bands cover the lowest to the highest replicate.")


def test_replicates_that_all_agree_bound_a_chance_but_not_a_share():
    changes = {"start.shares": {"old": 0, "new": 1}, "replicates": 10, "generations": 1}
    result = example("drift", changes | {"network.size": 5})
    rows = dict(tuple(result.summary.groupby("measure")))
    assert np.isnan(bands.interval(result, rows["share:new"], "mean")).all()
    low, _ = bands.interval(result, rows["fixed:new"], "mean")
    assert low == pytest.approx([np.nan, 10 / (10 + 1.96**2)], abs=1e-4, nan_ok=True)


def test_the_prior_is_marked_where_all_the_learners_share_it(policies):
    def marked(figure):
        return [line.get_ydata()[0] for line in labelled(figure.axes[0], "prior")]

    one_point = policies.at({ITEMS: 3, POLICY: "sample"})
    assert marked(plots.trajectories(one_point)) == pytest.approx([0.2, 0.3, 0.5])
    assert marked(plots.sweep(policies, "share:SVO")) == pytest.approx([0.3])
    assert marked(plots.trajectories(example("descending-line", {"replicates": 2}))) == [1]
    learners = [{"prior": [0.2, 0.3, 0.5]}]
    classes = scenario(language=finite(classes={"x": ["a"], "y": ["b", "c"]}), learners=learners)
    assert marked(plots.trajectories(run(classes))) == pytest.approx([0.8])
    mixed = [learners[0] | {"share": 0.5}, {"prior": [0.6, 0.2, 0.2]}]
    assert marked(plots.trajectories(run(scenario(learners=mixed, **crowd(4, 2))))) == []


def test_growing_lessons_are_drawn_under_what_they_achieve():
    result = example("growing-lessons", {"replicates": 20, "generations": 60})
    upper, lower = plots.trajectories(result).axes
    fixed, _, growing = (line.get_ydata()[-1] for line in labelled(upper, "exact theory"))
    assert (upper.get_ylabel(), fixed < 0.25, growing > 0.9) == (
        "chance that nobody has strayed",
        True,
        True,
    )
    lengths = result.summary.query("measure == 'items' and generation > 0")["mean"]
    assert np.concatenate([line.get_ydata() for line in lower.lines]).tolist() == lengths.tolist()


def test_each_class_that_wins_somewhere_gets_a_panel():
    language = finite(classes={"x": ["a"], "y": ["b"], "z": ["c"]})
    sweep = {"start.grammar": ["a", "b", "c"]}
    result = run(scenario({ITEMS: 500}, language=language, sweep=sweep))
    panels = plots.sweep(result).axes
    assert [means(ax)[0].get_ydata().tolist() for ax in panels] == np.eye(3).tolist()
    assert [ax.get_ylabel() for ax in plots.trajectories(result).axes] == [
        f"share of {name}" for name in "xyz"
    ]


def test_replicates_that_part_ways_are_drawn_and_a_shock_is_marked():
    result = example("regularisation", {"replicates": 30, "generations": 8})
    paths = plots.trajectories(result).axes[0].collections[-1].get_segments()
    assert np.concatenate(paths)[:, 1].tolist() == result.replicates["rate"][: 6 * 9].tolist()
    result = example("shock", {"replicates": 1, "generations": 6, "network.size": 5})
    assert labelled(plots.trajectories(result).axes[0], "change")[0].get_xdata()[0] == 5


def test_shares_that_only_average_out_give_way_to_a_plugins_measures(own_registries):
    result = example("naming-game", {"replicates": 12, "network.size": 8, "generations": 12})
    assert list(series.panels(result)[0]) == ["mean success", "names"]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"network.size": 100, POLICY: "map"}, "seats: 100; policy: map"),
        ({"network": {"kind": "ring", "size": 9}}, "network: ring, size 9"),
        ({"start.shares": dict.fromkeys("abcdefgh", 0.125)}, "changes to founders' shares"),
        ({f"language.long_name_{i}": i for i in range(6)}, "6 settings changed"),
    ],
)
def test_a_title_gives_changed_settings_briefly(settings, words):
    assert title_with("T", settings, {"learners": 3}) == f"T (but with {words})"


def test_growing_lessons_are_set_beside_lessons_that_keep_their_first_length():
    result = example("theorem-1", {"replicates": 10, "generations": 20})
    top, *others = plots.trajectories(result).axes
    fixed, growing = (line.get_ydata() for line in top.lines)
    survival = result.summary.query("measure == 'survival'")["theory"].to_numpy()
    assert growing == pytest.approx(1 - survival)
    # With fixed lessons, every learner runs the first one's risk.
    assert fixed == pytest.approx(1 - survival[1] ** np.arange(21), rel=1e-6)
    assert top.lines[0].get_label() == "if lessons stayed at 219 items"
    assert [ax.get_ylabel() for ax in others] == ["share of learners", "items in a lesson"]
    assert len(plots.trajectories(result, "survival").axes) == 1


def test_a_gaussian_chain_with_fixed_lessons_would_shrink_to_its_prior():
    result = example("theorem-3", {"replicates": 10, "generations": 20})
    top, _, variance, _ = plots.trajectories(result).axes
    assert top.lines[0].get_ydata() == pytest.approx((30 / 31) ** np.arange(21))
    assert variance.get_ylabel() == "posterior variance"


def test_captions_name_what_has_an_interval_and_the_generation_of_a_sweep():
    _, note = series.panels(example("reali-griffiths-2010", {"replicates": 200}))
    assert note.endswith("or for a rate its 95% confidence interval.")
    swept = example("chain", {"replicates": 10, "generations": 4, "sweep": {ITEMS: [1, 2]}})
    assert "10 replicates in generation 4." in caption(plots.sweep(swept))


def test_theory_beside_one_replicate_says_that_it_is_a_mean():
    legend = plots.trajectories(iterlearn.run(scenario())).axes[0].get_legend()
    assert "exact mean of all possible runs" in [
        " ".join(text.get_text().split()) for text in legend.get_texts()
    ]


def test_the_classes_stand_beside_their_prior():
    language = finite(classes={"ab": ["a", "b"], "c": ["c"]})
    result = iterlearn.run(scenario(language=language, learners=[{"prior": [0.2, 0.1, 0.7]}]))
    bars = [bar for bar in plots.classes(result).axes[0].patches if bar.get_gid() == "prior"]
    assert [bar.get_height() for bar in bars] == pytest.approx([0.3, 0.7])
