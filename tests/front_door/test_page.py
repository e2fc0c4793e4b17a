"""The page in a real browser, against the stored tables."""

import io
import re
import shutil
import tomllib

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from browsing import download, inspector, saved
from helpers import DATA, crowd, finite, scenario
from playwright.sync_api import expect

import iterlearn
from iterlearn.pages.writeup import markdown, write_up
from iterlearn.results.data import reader_of

NASTY = "</script><img src=x onerror=alert(1)> $x$ 汉"
WIDTHS = pytest.mark.parametrize("width", [390, 1100])


def number(text):
    """Read a number as the page writes it, such as 4.7×10⁻⁵."""
    return float(text.replace("×10", "e").translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "-0123456789")))


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    graph = nx.relabel_nodes(nx.karate_club_graph(), {0: NASTY}).to_directed()
    graph.remove_edge(1, 2)
    given = scenario(
        title=NASTY,
        description=NASTY,
        generations=6,
        replicates=12,
        language=finite(classes={"early": ["=a"], "late": ["b", "c"]})
        | {"grammars": ["=a", "b", "c"]},
        learners=[
            {"name": NASTY, "prior": [4.7e-05, 0.499953, 0.5]},
            {"policy": {"kind": "power", "exponent": float("inf")}},
        ],
        network=graph,
        teaching={"items": 12, "teachers": "many", "turnover": 0.6},
        start={"grammar": "=a", "seats": {"c": {"club": "Officer"}}},
    )
    result = iterlearn.run(given)
    return result, saved(result, tmp_path_factory.mktemp("club"))


@WIDTHS
def test_a_learner_and_its_teachers_by_keyboard(club, visit, width):
    result, address = club
    page = visit(address, width)
    expect(page.locator("h1")).to_have_text(NASTY)
    page.get_by_role("slider").focus()
    for _ in range(4):
        page.keyboard.press("ArrowRight")
    held = result.learners.set_index(["generation", "seat"])
    seat, own = next((s, x) for s, x in held.loc[4].iterrows() if 1 < x["born"] < 4 and s != NASTY)
    page.get_by_label("find a seat").press_sequentially(seat)
    shown = inspector(page)
    assert (shown["seat"], shown["generation"], shown["grammar"]) == (seat, "4", own["grammar"])
    assert shown["here since"] == f"generation {own['born']}"
    assert shown["club"] == result.seats.set_index("seat").loc[seat, "attribute:club"]
    posterior = [number(line.split(": ")[1]) for line in shown["posterior"].splitlines()]
    assert posterior == pytest.approx([float(f"{p:.3g}") for p in own["posterior"]], abs=0)
    lessons = result.lessons.query("generation == @own.born and seat == @seat")
    wanted = {
        f"seat {x.teacher_seat}, generation {own['born'] - 1}"
        + f" (here since {x.teacher_generation})" * (x.teacher_generation < own["born"] - 1)
        + ": "
        f"{held.loc[(x.teacher_generation, x.teacher_seat), 'grammar']}, "
        f"{x.items} item{'s' * (x.items > 1)}"
        for x in lessons.itertuples()
    }
    assert set(page.locator("#inspector li").all_text_contents()) == wanted
    first = page.locator("#inspector li").first.text_content()
    page.locator("#inspector button").first.press("Enter")
    teacher = inspector(page)
    assert first.startswith(f"seat {teacher['seat']}, generation {teacher['generation']}")
    assert f": {teacher['grammar']}, " in first
    page.get_by_label("find a seat").fill("onerror")
    assert inspector(page)["seat"] == NASTY
    page.locator("canvas").press("ArrowRight")
    assert inspector(page)["seat"] == "1"
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@WIDTHS
def test_colours_play_and_scrolling(club, visit, width):
    result, address = club
    page = visit(address, width, has_touch=True)
    play, slider = (
        page.get_by_role("button", name=re.compile("Play|Pause")),
        page.get_by_role("slider"),
    )
    play.press("Enter")
    expect(slider).to_have_value("6")
    expect(play).to_be_focused()
    last = result.learners.query("generation == 6")
    for colour, counts in {
        "grammar": last["grammar"].value_counts(),
        "type": last["type"].value_counts(),
        "class": last["grammar"].map({"=a": "early", "b": "late", "c": "late"}).value_counts(),
        "club": result.seats["attribute:club"].value_counts(),
    }.items():
        page.get_by_label("colour").select_option(colour)
        assert {f"{k}: {n}" for k, n in counts.items()} <= set(
            page.locator("#counts span").all_text_contents()
        )
    play.click()
    slider.fill("2")
    expect(play).to_have_text("Play")
    assert (
        page.evaluate("populationView.replicate.tiesOf(0).rows.filter(row => row[5]).length") == 1
    )  # one head
    node = page.evaluate("populationView.nodes[33]")
    page.locator("canvas").tap(position={"x": node["x"], "y": node["y"]})
    assert inspector(page)["seat"] == "33"
    page.locator("canvas").hover()
    before = page.evaluate("scrollY")
    page.mouse.wheel(0, -200)
    page.wait_for_function(f"() => scrollY < {before}")
    expect(page.locator("canvas")).to_have_css("touch-action", "pan-y pinch-zoom")


def test_charts_are_read_and_taken_away(club, visit):
    result, address = club
    page, summary = visit(address), result.summary.set_index(["measure", "generation"])
    chart = page.locator(".chart").first
    chart.locator(".plot").press("End")
    expect(chart.locator(".readout")).to_contain_text(
        f"late: {summary.loc[('class:late', 6), 'mean']:.4g}"
    )
    assert "NaN" not in chart.text_content()
    numbers = pd.read_csv(io.BytesIO(download(page, chart.get_by_text("Save the numbers"))))
    assert numbers.query("series == 'late'")["mean"].tolist() == pytest.approx(
        summary.loc["class:late", "mean"].tolist()
    )
    figure = download(page, chart.get_by_text("Save the figure")).decode()
    assert all(f">{text}<" in figure for text in ("late", "generation", "share of late"))
    assert "&lt;img src=x" in figure
    assert set(numbers["low to high"]) == {"the middle 80% of the replicates"}
    assert ">band: the middle 80% of the replicates<" in figure
    learners = pd.read_csv(
        io.BytesIO(download(page, page.locator("#learners").get_by_text("Save the numbers")))
    )
    assert set(learners["grammar"]) == {"'=a", "c"}
    assert download(page, page.locator("#learners").get_by_text("Save the figure")).startswith(
        b"\x89PNG"
    )
    again = iterlearn.run(
        tomllib.loads(download(page, page.get_by_text("Save scenario.toml")).decode())
    )
    assert again.summary.equals(result.summary)
    assert download(page, page.get_by_text("Save methods.md")).decode() == markdown(result)
    page.get_by_label("find a seat").fill(
        result.learners.query("generation == 0 and type == @NASTY")["seat"].iloc[1]
    )
    assert inspector(page)["prior"].startswith("=a: 4.7×10⁻⁵")


@WIDTHS
def test_a_sweep_is_read_in_any_setting_and_generation(visit, tmp_path, width):
    sweep = {
        "teaching.teachers": ["one", "many"],
        "learners.0.policy": ["sample", {"kind": "power", "exponent": 1}],
    }
    result = iterlearn.run(
        scenario(**crowd(300, 2), language=finite(), sweep=sweep, replicates=4), engine="array"
    )
    page, measure = visit(saved(result, tmp_path), width), reader_of(result).choose_measure(None)
    expect(page.locator("#theory")).to_contain_text(
        "In 2 of the settings, dotted lines are the theory of an infinite"
    )
    expect(page.locator("#coinciding")).to_contain_text("policy: power, exponent 1” coincide")
    page.get_by_label("setting", exact=True).select_option(index=3)
    page.get_by_role("slider").press("ArrowLeft")
    row = result.summary.query(f"measure == {measure!r} and generation == 2").iloc[2]
    cells = page.locator("#settings tr.chosen td").all_text_contents()
    assert cells[:3] + cells[4:] == [
        "many",
        "sample",
        f"{row['mean']:.4g}",
        "",
        f"{row['theory']:.4g}",
    ]
    chosen = page.locator("g[data-series][opacity='1']")
    expect(chosen.locator("path").last).to_have_attribute("stroke-dasharray", "1.5 3")  # dotted
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_every_setting_has_a_row(visit, tmp_path):
    given = scenario(
        language="gaussian",
        start={"mean": 0},
        generations=1,
        sweep={"start.mean": list(range(205))},
    )
    page = visit(saved(iterlearn.run(given, engine="array"), tmp_path))
    expect(page.locator("#settings tbody tr")).to_have_count(205)
    expect(page.locator("#settings th").nth(1)).to_have_text("value")
    expect(page.locator("#coinciding")).to_contain_text("Each line is one replicate.")
    expect(page.locator(".keys")).to_contain_text("and 197 more")


def test_a_chain_opens_on_its_lineage(visit, tmp_path):
    result = iterlearn.run(
        scenario(network="hopped", language="gaussian", start={"mean": -1.326}, generations=12)
    )
    page = visit(saved(result, tmp_path))
    expect(page.locator("#inspector")).to_contain_text("grammar-1.326")
    nodes = page.evaluate("populationView.nodes")
    assert pd.Series([-node["y"] for node in nodes]).corr(
        result.learners["value"]
    ) == pytest.approx(1)
    page.locator("canvas").click(position={"x": nodes[9]["x"], "y": nodes[9]["y"]})
    page.locator("#inspector button").click()
    assert inspector(page)["generation"] == str(result.lessons["teacher_generation"][8])


def test_the_write_up_says_what_was_simulated(tmp_path):
    result = iterlearn.run(
        iterlearn.Scenario.read("portuguese").set({"network.size": 9, "replicates": 2})
    )
    text = markdown(result)
    for words in (
        "Classical Portuguese (CIP)",
        "enclisis",
        "9 seats: places",
        "Lai, C. (2008)",
        "with seed 1",
        "numpy",
    ):
        assert words in text
    assert "\\<img src=x" in markdown(iterlearn.run(scenario(title=NASTY)))
    old = iterlearn.load(shutil.copytree(DATA / "format-1", tmp_path / "old"))
    assert "iterlearn 1.0" in write_up(old).provenance


def test_the_inspector_shows_an_agents_own_prior(visit, tmp_path):
    class Biased(iterlearn.agents.Learner):
        def arrive(self, learner_type, generation):
            super().arrive(learner_type, generation)
            self.prior = np.array([0.9, 0.07, 0.03])

    page = visit(saved(iterlearn.run(scenario(), learner=Biased), tmp_path))
    expect(page.locator("#inspector tr").first).to_be_visible()
    assert inspector(page)["prior"].split() == ["a:", "0.9", "b:", "0.07", "c:", "0.03"]


@pytest.mark.parametrize("size", [1, 6])
def test_the_page_shows_a_replicate_that_stops_among_its_founders(visit, tmp_path, size):
    given = scenario(stop="fixed", network={"kind": "complete", "size": size})
    page = visit(saved(iterlearn.run(given), tmp_path))
    page.locator("#learners canvas").first.press("ArrowRight")
    assert inspector(page)["teachers"] == "none: a founder"
