"""Pictures show what the result holds."""

import io

import matplotlib as mpl
import networkx as nx
import numpy as np
import pytest
from helpers import crowd, finite, lai, scenario
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

import iterlearn
from iterlearn import plots
from iterlearn.pages.page import ReportPage
from iterlearn.plots import style
from iterlearn.plots.gallery import pictures_of
from iterlearn.plots.layout import lay_out

NASTY = "</script><img src=x onerror=alert(1)> $\\frac{$ é"
RUNS = {
    "hopped-gaussian": {"network": "hopped", "language": "gaussian", "start": {"mean": 2}},
    "regression": {
        "language": "regression",
        "start": {"mean": [1, 2]},
        "network": {"kind": "ring", "size": 50},
    },
    "frequency": {"language": "frequency", "start": {"rate": 0.2}, **crowd(45, 5, turnover=0.5)},
    "rafferty": {
        "language": {"kind": "rafferty", "bits": 12, "hidden": 4},
        "start": {"grammar": "0" * 12},
    },
    "many-grammars": {
        "language": {"kind": "rafferty", "bits": 4, "hidden": 2},
        "start": {"grammar": "1111"},
        "network": {"kind": "random", "size": 400, "neighbours": 1},
    },
    "no-lessons": {"network": {"kind": "star", "size": 5}, "record": {"lessons": False}},
    "one-key": {"sweep": {"learners.0.policy": ["map", {"kind": "power", "exponent": 2}]}},
    "three-keys": {"sweep": {"teaching.items": [1, 2], "language.noise": [0, 0.5], "seed": [1, 2]}},
}


@pytest.mark.parametrize("name", RUNS)
def test_every_kind_of_run_gets_its_pictures_and_its_page(name):
    result = iterlearn.run(scenario(**RUNS[name]))
    pictures = pictures_of(result)
    drawn = [picture.draw() for picture in pictures.values()]
    if not result.swept:  # a picture that the run leaves out can still be asked for
        drawn += [getattr(plots, x)(result) for x in ("genealogy", "network") if x not in pictures]
    assert len(drawn) >= (2 if result.swept else 4)
    assert all(figure.axes[0].has_data() for figure in drawn)
    assert "What came of it" in ReportPage(result).html({})


@pytest.fixture(scope="module")
def karate(tmp_path_factory):
    graph = nx.relabel_nodes(nx.karate_club_graph(), {0: NASTY})
    given = scenario(
        title=NASTY,
        generations=6,
        language=finite() | {"grammars": ["_a", "$x$", NASTY]},
        learners=[{"name": NASTY, "prior": [0.2, 0.3, 0.5]}],
        network=graph,
        start={"grammar": "_a"},
    )
    return iterlearn.run(given, tmp_path_factory.mktemp("karate"))


def dots(figure):
    return next(c for c in figure.axes[0].collections if isinstance(c, EllipseCollection))


def test_the_network_shows_each_seats_grammar_and_stays_put(karate):
    early, late = (dots(plots.network(karate, t)) for t in (0, 4))
    assert np.array_equal(early.get_offsets(), late.get_offsets())
    assert np.array_equal(
        early.get_offsets(), dots(plots.network(iterlearn.load(karate.folder))).get_offsets()
    )
    grammars = karate.learners.query("generation == 4")["grammar"]
    expected = [style.PALETTE[["_a", "$x$", NASTY].index(g)].lower() for g in grammars]
    assert [to_hex(colour) for colour in late.get_facecolor()] == expected


@pytest.mark.parametrize("name", ["trajectories", "network", "genealogy", "belief", "posteriors"])
def test_each_picture_takes_an_ax(karate, name):
    figure = Figure()
    unused, ax = figure.subplots(2)
    assert getattr(plots, name)(karate, ax=ax) is figure
    assert ax.has_data()
    assert not unused.has_data()


@pytest.mark.parametrize("name", ["trajectories", "network"])
def test_a_png_has_the_pixels_that_savefig_gives(karate, name):
    saved, figure = io.BytesIO(), getattr(plots, name)(karate)
    getattr(plots, name)(karate).savefig(saved, dpi=60)
    own_dpi, png = figure.dpi, io.BytesIO(style.rendered(figure, "png", dpi=60))
    np.testing.assert_array_equal(Image.open(png), Image.open(saved))
    assert figure.dpi == own_dpi


def test_trajectories_draw_the_summary_and_its_theory(karate):
    mean, theory, _prior = plots.trajectories(karate, "share:$x$").axes[0].lines
    rows = karate.summary.query("measure == 'share:$x$'")
    assert (mean.get_ydata().tolist(), theory.get_ydata().tolist()) == (
        rows["mean"].tolist(),
        rows["theory"].tolist(),
    )


@pytest.mark.slow
def test_other_formats_a_gif_and_literal_labels(karate, cli, tmp_path):
    karate.save(tmp_path / "copy")
    assert cli("report", "copy", "--format", "svg", "--gif")[0] == 0
    assert Image.open(tmp_path / "copy" / "spread.gif").n_frames == 7
    drawn = (tmp_path / "copy" / "trajectories.svg").read_text()
    assert ">_a</text>" in drawn and ">$x$</text>" in drawn
    assert "Oblique" not in drawn  # the font of mathematics
    assert cli("network", "dialects", "--out", "n.pdf")[0] == 0
    assert (tmp_path / "n.pdf").read_bytes().startswith(b"%PDF")
    assert "&lt;/script&gt;" in karate._repr_html_()


def test_a_large_graph_is_thinned_and_says_how(monkeypatch):
    monkeypatch.setattr("iterlearn.plots.layout.MOST_SEATS", 500)
    layout = lay_out(900, nx.to_scipy_sparse_array(nx.watts_strogatz_graph(900, 6, 0.05, 1)))
    assert len(set(layout.shown)) == len(layout.xy) == 500
    assert "500 of 900 seats" in layout.caption
    assert "clusters" in layout.caption


def test_pictures_of_theory(cli, tmp_path):
    markers = [
        line
        for line in plots.transition_diagram(lai(), 0.05).axes[0].lines
        if line.get_marker() == "o"
    ]
    assert [line.get_xdata()[0] for line in markers] == pytest.approx([0, 0.820281, 1], abs=1e-6)
    assert "E[α] = 0.506" in plots.joint_posterior(100, 80).axes[0].texts[0].get_text()
    status, output, _ = cli("plan", "theorem-4", "--epsilon", 0.1)
    assert (status, "3,914" in output) == (0, True)
    assert (tmp_path / "results" / "theorem-4-plan" / "plan.png").exists()


def test_a_chain_of_numbers_is_drawn_at_its_values():
    given = iterlearn.Scenario.read("descending-line").set({"generations": 500, "replicates": 1})
    result = iterlearn.run(given.set({"teaching.items": 3}), engine="array")
    drawn = plots.genealogy(result).axes[0].collections[0].get_offsets()[:, 1]
    assert drawn.tolist() == [weights[0] for weights in result.learners["weights"][:401]]


def test_the_genealogy_names_its_seats():
    graph = nx.relabel_nodes(nx.cycle_graph(50), {i: str(100 - i) for i in range(50)})
    ax = plots.genealogy(iterlearn.run(scenario(network=graph))).axes[0]
    assert [text.get_text() for text in ax.get_yticklabels()] == [
        f"{100 - y:.0f}" for y in ax.get_yticks()
    ]


def test_two_panels_fit_a_journals_column(karate):
    with mpl.rc_context({"font.size": 7}):
        figure = Figure(figsize=(6.7, 2.6), layout="constrained")
        left, right = figure.subplots(1, 2)
        plots.trajectories(karate, "share:_a", left, band="sd")
        plots.posteriors(karate, ax=right, legend=False)
        plots.trajectories(karate, "share:_a", bare := Figure().subplots(), caption=False)
        figure.draw_without_rendering()
    assert max(text.get_fontsize() for text in figure.findobj(Text) if text.get_text()) <= 7.71
    assert min(ax.get_position().width for ax in (left, right)) > 0.36
    assert (right.get_legend(), len(bare.texts), len(left.texts)) == (None, 0, 1)


def test_a_label_gets_a_font_that_has_it_or_a_notice():
    def drawn(name):
        given = scenario(language=finite() | {"grammars": ["a", name, "c"]})
        return plots.trajectories(iterlearn.run(given)).axes[0].get_legend().texts[1]

    assert len(drawn("\u210a").get_fontfamily()) == 2  # only in another of Matplotlib's own fonts
    with pytest.warns(iterlearn.Notice, match="No installed font has \U00011f04"):
        drawn("\U00011f04")


def test_a_sweeps_axes_are_in_words():
    sweep = {"start.seats.b": [["0"], ["2"]]}
    ax = plots.sweep(iterlearn.run(scenario(**crowd(3, 1), sweep=sweep))).axes[0]
    assert ax.get_xlabel() == "who starts with b"
    assert [text.get_text() for text in ax.get_xticklabels()] == ["0", "2"]


def test_a_sweep_shows_the_measure_that_differs_and_a_title_owns_up_to_settings(cli):
    sweep = "sweep.learners.0.policy=['sample','map']"
    status, output, _ = cli("run", "chain", "--set", sweep, "--engine", "array", "--no-plots")
    assert (status, output.count("share:"), "survival" in output) == (0, 2, False)
    assert "to its prior (but with a sweep of policy)" in output
    assert "Did you mean 'survival'" in cli("report", "results/chain", "--measure", "survivl")[2]
