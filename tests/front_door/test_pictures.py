"""Pictures show what the result holds, and the page works in a real browser."""

import os
import shutil

import networkx as nx
import numpy as np
import pytest
from helpers import crowd, finite, lai, scenario
from matplotlib.collections import EllipseCollection
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from PIL import Image

import iterlearn
from iterlearn import plots
from iterlearn.plots import style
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
def test_every_kind_of_run_gets_its_pictures(name, tmp_path):
    result = iterlearn.run(scenario(**RUNS[name]), tmp_path)
    pictures = list(tmp_path.glob("*.png"))
    assert len(pictures) >= (2 if result.swept else 4)
    assert all(np.asarray(Image.open(path).convert("L")).std() > 10 for path in pictures)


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


def test_trajectories_draw_the_summary_and_its_theory(karate):
    mean, theory = plots.trajectories(karate, "share:$x$").axes[0].lines
    rows = karate.summary.query("measure == 'share:$x$'")
    assert (mean.get_ydata().tolist(), theory.get_ydata().tolist()) == (
        rows["mean"].tolist(),
        rows["theory"].tolist(),
    )


def test_other_formats_a_gif_and_literal_labels(karate, cli, tmp_path):
    karate.save(tmp_path / "copy")
    assert cli("report", "copy", "--format", "svg", "--gif")[0] == 0
    assert Image.open(tmp_path / "copy" / "spread.gif").n_frames == 7
    drawn = (tmp_path / "copy" / "trajectories.svg").read_text()
    assert "<!-- _a -->" in drawn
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


def test_the_page_in_a_browser(karate):
    if not (chromium := shutil.which("chromium")) and not os.environ.get("CI"):
        pytest.skip("needs Chromium on the PATH")
    from playwright.sync_api import expect, sync_playwright

    address, problems = (karate.folder / "report.html").as_uri(), []
    with sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=chromium)
        page = browser.new_page(viewport={"width": 1200, "height": 1000})
        page.on("console", lambda m: problems.append(m.text) if m.type == "error" else None)
        page.on("pageerror", problems.append)
        page.on("dialog", problems.append)
        page.on(
            "request",
            lambda r: (
                r.url == address or r.url.startswith(("data:", "blob:")) or problems.append(r.url)
            ),
        )
        page.goto(address)
        expect(page.locator("h1")).to_have_text(NASTY)
        page.wait_for_function("window.Bokeh?.documents[0]?.is_idle")
        canvas, seats = (
            page.locator(".bk-events").first,
            "Bokeh.documents[0].get_model_by_name('seats').data",
        )
        before = canvas.screenshot()
        page.get_by_role("slider").focus()
        for _ in range(4):
            page.keyboard.press("ArrowRight")
        held = karate.learners.query("generation == 4")
        shades = [["_a", "$x$", NASTY].index(grammar) for grammar in held["grammar"]]
        page.wait_for_function(f"String({seats}.shade) == String({shades})")
        assert canvas.screenshot() != before
        x, y = page.evaluate(
            f"""() => {{
                const view = Bokeh.index.find_one(Bokeh.documents[0].get_model_by_name('network'));
                const {{x, y}} = {seats}, frame = view.frame;
                return [frame.x_scale.compute(x[0]), frame.y_scale.compute(y[0])];
            }}"""
        )
        canvas.click(position={"x": x, "y": y})
        teacher = karate.lessons.query("generation == 4")["teacher_seat"].iloc[0]
        for text in (
            f"type{NASTY}",
            "_a: 0.20",
            f"$x$: {held['posterior'].iloc[0][1]:.2f}",
            f"grammar{held['grammar'].iloc[0]}",
            f"seat {teacher}, generation 3: 3 items",
        ):
            expect(page.locator("#inspector")).to_contain_text(text)
        page.get_by_role("button", name="Play").click()
        expect(page.locator("#inspector")).to_contain_text("generation6")
        browser.close()
    assert not problems


def test_a_sweep_shows_the_measure_that_differs_and_a_title_owns_up_to_settings(cli):
    sweep = "sweep.learners.0.policy=['sample','map']"
    status, output, _ = cli("run", "chain", "--set", sweep, "--engine", "array", "--no-plots")
    assert (status, output.count("share:"), "survival" in output) == (0, 2, False)
    assert f"to its prior (but with {sweep})" in output
    assert "Did you mean 'survival'" in cli("report", "results/chain", "--measure", "survivl")[2]
