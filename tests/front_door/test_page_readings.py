"""What is read off the page is true and whole, on a phone as on a desktop."""

import io

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from browsing import download, inspector, saved
from helpers import crowd, scenario
from playwright.sync_api import expect

import iterlearn
from iterlearn.pages import charts, learners
from iterlearn.pages.digits import number_text
from iterlearn.results.data import reader_of

# This lists the cells that reach beyond their box, or in which a number is split over two lines.
CUT_CELLS = """() => [...document.querySelectorAll(".scrolls td")].filter(cell => {
    const range = document.createRange();
    range.selectNodeContents(cell);
    const box = cell.closest(".scrolls").getBoundingClientRect();
    const isSplit = /^\\d\\S*$/.test(cell.textContent) && !cell.children.length
        && range.getClientRects().length > 1;
    return isSplit || range.getBoundingClientRect().right > box.right + 1;
}).map(cell => cell.textContent)"""
# This notes where each arrow of a chain is drawn from and to, and in which way.
WATCH_THE_ARROWS = """() => {
    const { picture } = populationView, arrows = [];
    for (const name of ["drawArrow", "drawBowedArrow", "drawArrowFromNumber"]) {
        const draw = picture[name].bind(picture);
        picture[name] = (from, to, ...look) => {
            const teacher = name === "drawArrowFromNumber" ? from : from.frame;
            if (teacher !== undefined) arrows.push({ name, teacher, learner: to.frame });
            return draw(from, to, ...look);
        };
    }
    populationView.drawSeats();
    return arrows;
}"""


@pytest.fixture(scope="module")
def fifteen(tmp_path_factory):
    sweep = {
        "generations": [5, 25, 30],
        "teaching.items": [1, 2, 3, 4, 5],
        "learners.0.policy": [{"kind": "power", "exponent": 2}],
    }
    given = scenario(title="Five sizes, três lengths", sweep=sweep, replicates=12)
    result = iterlearn.run(given, engine="array")
    return result, saved(result, tmp_path_factory.mktemp("fifteen"))


def test_a_touch_scroll_leaves_no_readout_and_a_tap_covers_no_control(fifteen, visit):
    page = visit(fifteen[1], 390, has_touch=True, is_mobile=True)
    plot, readout = page.locator(".plot"), page.locator(".readout")
    plot.evaluate("plot => plot.scrollIntoView({block: 'center'})")
    before, box = page.evaluate("scrollY"), plot.bounding_box()
    touch = page.context.new_cdp_session(page)
    for step, kind in enumerate(["touchStart", *["touchMove"] * 6, "touchEnd"]):
        points = [] if kind == "touchEnd" else [{"x": 200, "y": box["y"] + 40 + 15 * step}]
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})
    page.wait_for_function(f"() => scrollY < {before}")
    expect(readout).to_be_hidden()

    page = visit(fifteen[1], 390, has_touch=True, is_mobile=True)  # which is not still gliding
    page.locator(".plot").tap()
    expect(page.locator(".readout")).to_contain_text("more")
    shown, whole = page.locator(".readout").bounding_box(), page.locator(".plot").bounding_box()
    assert shown["y"] + shown["height"] <= whole["y"] + whole["height"] + 1
    page.locator("#coinciding").tap()
    expect(page.locator(".readout")).to_be_hidden()


def test_no_table_cuts_a_number_on_a_phone(fifteen, visit, tmp_path):
    network = {"kind": "communities", "groups": [4] * 6, "within": 1, "between": 0.3}
    villages = scenario(network=network, teaching={"items": 300, "teachers": "many"})
    for address, wide_table in (
        (fifteen[1], "#settings"),
        (saved(iterlearn.run(villages), tmp_path), "#flows table"),
    ):
        page = visit(address, 390)
        page.locator("#numbers summary").click()
        expect(page.locator(wide_table)).to_have_css("display", "block")
        assert page.evaluate(CUT_CELLS) == []
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        headings = page.locator(f"{wide_table} th").all_text_contents()
        cells = page.locator(f"{wide_table} tr").last.locator("td")
        assert cells.evaluate_all("cells => cells.map(cell => cell.dataset.heading)") == headings
        page.set_viewport_size({"width": 1100, "height": 900})
        expect(page.locator(wide_table)).to_have_css("display", "table")


def test_small_and_large_numbers_are_written_with_powers_of_ten(fifteen, visit):
    values = [5.85e-46, -5.2051e-5, 9.99996e-5, 0.0002, 0, 12345.6, 2.5e10]
    texts = ["5.85×10⁻⁴⁶", "-5.205×10⁻⁵", "0.0001", "0.0002", "0", "12,346", "2.5×10¹⁰"]
    assert visit(fifteen[1]).evaluate("all => all.map(x => formatNumber(x))", values) == texts
    assert [number_text(value) for value in values] == texts


def test_a_line_has_no_value_after_its_end_and_every_line_is_named(fifteen, visit):
    page = visit(fifteen[1])
    names = page.locator("g[data-series]").evaluate_all("all => all.map(g => g.dataset.series)")
    assert len(names) == 15
    assert page.locator(".keys span").all_text_contents() == [*names, "exact theory"]
    page.get_by_label("setting", exact=True).select_option(index=1)
    page.locator(".plot").press("End")
    expect(page.locator(".readout div")).to_have_text(f"{names[0]}: ended in generation 5")
    expect(page.locator("tr.chosen")).to_contain_text("ended in generation 5")


def test_a_line_that_skips_generations_says_which_one_is_read(
    fifteen, visit, tmp_path, monkeypatch
):
    result, _ = fifteen
    monkeypatch.setattr(charts, "_MAX_SWEEP_GENERATIONS", 10)  # so the longest step by 4
    page = visit(saved(result, tmp_path))
    page.get_by_role("slider").fill("5")
    rows = result.summary[result.summary["measure"] == reader_of(result).choose_measure(None)]
    mean = rows.loc[rows["generation"] == 4, "mean"].iloc[-1]
    expect(page.locator("#settings tr").last).to_contain_text(f"{mean:.4g} (generation 4)")


def test_saved_files_are_named_and_say_what_the_band_is(fifteen, visit):
    page = visit(fifteen[1])
    page.get_by_label("measure").select_option("share of b")
    page.get_by_label("setting", exact=True).select_option(index=2)
    with page.expect_download() as figure:
        page.get_by_text("Save the figure").click()
    assert figure.value.suggested_filename == "five-sizes-três-lengths-share-of-b.svg"
    assert b">band: a 95% confidence interval of the mean<" in figure.value.path().read_bytes()
    numbers = pd.read_csv(io.BytesIO(download(page, page.get_by_text("Save the numbers"))))
    bands = numbers.loc[numbers["low"].notna(), "low to high"]
    assert set(bands) == {"a 95% confidence interval of the mean"}


@pytest.mark.parametrize("width", [390, 1100])
def test_every_learner_of_a_hopped_chain_has_its_own_arrow(visit, tmp_path, width):
    result = iterlearn.run(scenario(network="hopped", generations=60))
    page = visit(saved(result, tmp_path), width)
    page.get_by_role("slider").press("End")
    arrows = page.evaluate(WATCH_THE_ARROWS)
    in_view = [node["frame"] for node in page.evaluate("populationView.nodes")]
    teachers = result.lessons.set_index("generation")["teacher_generation"]
    assert [(a["learner"], a["teacher"]) for a in arrows] == list(teachers[in_view].items())
    grammars = result.learners["grammar"].tolist()
    for arrow in arrows:
        along = grammars[arrow["teacher"] : arrow["learner"] + 1]
        if along[0] == along[-1] and along[0] in along[1:-1]:  # a third dot lies in the way
            assert arrow["name"] != "drawArrow"


def test_a_seat_is_found_without_accents_and_never_by_part_of_a_number(visit, tmp_path):
    graph = nx.complete_graph(["40", "Josefa", "José", "Søren", "hut 12", "hut 1b"])
    page = visit(saved(iterlearn.run(scenario(network=graph)), tmp_path))
    for typed, seat in {"jose": "José", "SOREN": "Søren", "hut 1": "hut 1b", "0": None}.items():
        page.get_by_label("find a seat").fill(typed)
        assert inspector(page).get("seat") == seat
    page.get_by_label("find a seat").fill("hut")
    expect(page.locator(".inspector")).to_contain_text("the first of 2 seats that match")


def test_every_teacher_is_in_view_or_counted(visit, tmp_path):
    result = iterlearn.run(scenario(**crowd(12, 200), generations=1))
    page = visit(saved(result, tmp_path))
    page.get_by_label("find a seat").fill("0")
    assert "prior" in inspector(page) and "posterior" not in inspector(page)  # of a founder
    page.get_by_role("slider").press("End")
    count = result.lessons["seat"].astype(str).tolist().count("0")
    page.get_by_text(f"and {count - 8} more teachers").click()
    expect(page.locator("#inspector li:visible")).to_have_count(count)
    lists = page.locator("#inspector ul")
    assert lists.evaluate_all("all => all.every(list => list.scrollHeight <= list.clientHeight)")


def test_no_prior_is_shown_where_nobody_learns(visit, tmp_path):
    given = iterlearn.Scenario.read("naming-game").set({"generations": 2, "replicates": 1})
    page = visit(saved(iterlearn.run(given), tmp_path))
    page.get_by_label("find a seat").fill("0")
    assert {"grammar", "prior", "posterior"} & set(inspector(page)) == {"grammar"}


def test_a_stored_probability_keeps_its_three_digits():
    edges = [0, 1, 0.99225, 0.9996, 0.1, 0.09996, 1e-64, 1 + 1e-15]
    values = np.append(edges, 10 ** np.random.default_rng(1).uniform(-64, 0, 2000))
    codes = learners._three_digit_codes(values).astype(int)
    decoded = codes % 1000 / 10.0 ** (codes // 1000 + 2)
    assert [f"{p:.3g}" for p in decoded] == [f"{p:.3g}" for p in values]
