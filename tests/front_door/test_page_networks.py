"""The page's flows, ancestry, influence and labels in a real browser, against the stored tables."""

import io
import re
from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from browsing import download, inspector, saved, serving, settled
from helpers import crowd, scenario
from playwright.sync_api import expect

import iterlearn
from iterlearn.pages import learners
from iterlearn.pages.page import ReportPage
from iterlearn.plots import style
from iterlearn.plots.descent import descent_of
from iterlearn.plots.gallery import pictures_of
from iterlearn.plots.recorded import recorded_replicate

HILL, COAST = "<img src=x>", "=Coast"
VILLAGES = scenario(
    generations=12,
    learners=[{"name": "sampler"}, {"name": "maximiser", "policy": "map"}],
    network={
        "kind": "communities",
        "groups": [14, 10],
        "names": [HILL, COAST],
        "within": 0.5,
        "between": 0.1,
    },
    teaching={"items": 5, "teachers": "many", "turnover": 0.7},
)
# This notes what is painted on a canvas, in order.
WATCH_THE_CANVAS = """() => {
    window.painted = [];
    const context = document.querySelector("canvas").getContext("2d");
    for (const name of ["fill", "fillText"]) {
        const paint = context[name].bind(context);
        context[name] = (...given) => {
            const what = name === "fillText" ? given : [given.length ? "arrowhead" : "dot"];
            painted.push(what);
            paint(...given);
        };
    }
    populationView.drawSeats();
    return painted;
}"""


@pytest.fixture(scope="module")
def villages(tmp_path_factory):
    result = iterlearn.run(VILLAGES)
    return result, saved(result, tmp_path_factory.mktemp("villages"))


def table(page, section):
    return page.locator(f"#{section} tr").evaluate_all(
        "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    )


def shown_flows(page):
    header, *rows = table(page, "flows")
    teachers = [heading.removeprefix("items from ") for heading in header[2:]]
    return {
        (teacher, row[0]): int(text.split()[0].replace(",", ""))
        for row in rows
        for teacher, text in zip(teachers, row[2:], strict=True)
        if text != "0"
    }


def stored_flows(result, by, generation=None):
    flows = result.flows(by)
    flows = flows if generation is None else flows[flows["generation"] == generation]
    return flows.groupby(["teacher", "learner"])["items"].sum().to_dict()


def checked_ancestry(page, result, generation, seat):
    """Check the page's line against the tables, and return its (birth, seat, grammar) backwards."""
    held = result.learners.set_index(["generation", "seat"])
    rows = table(page, "ancestry")[1:]
    line = []
    for who, what in rows:
        own_seat = re.match(r"(?:seat (\w+), )?", who)[1] or "0"
        born = (re.search(r"here since (\d+)", who) or re.search(r"generation (\d+)", who))[1]
        line.append((int(born), own_seat, what.split(",")[0]))
        assert line[-1][2] == held.loc[line[-1][:2], "grammar"]
    assert line[0][:2] == (held.loc[(generation, seat), "born"], seat)
    assert line[-1][0] == 0
    lessons = result.lessons.astype({"seat": str, "teacher_seat": str})
    for (learner, teacher), (_, what) in zip(pairwise(line), rows, strict=False):
        heard = lessons[(lessons["generation"] == learner[0]) & (lessons["seat"] == learner[1])]
        items = heard.set_index(["teacher_generation", "teacher_seat"])["items"]
        agreeing = items[[held.loc[each, "grammar"] == learner[2] for each in items.index]]
        candidates = agreeing if len(agreeing) else items
        assert candidates[teacher[:2]] == candidates.max()
        assert what == learner[2] + f", changed from {teacher[2]}" * (learner[2] != teacher[2])
    changes = sum(learner[2] != teacher[2] for learner, teacher in pairwise(line))
    assert page.locator("#ancestry .change").count() == changes > 0
    recorded = recorded_replicate(result, 0)
    plotted = descent_of(recorded, generation, recorded.labels.index(seat))
    assert [recorded.labels[i] for i in plotted.seats[plotted.is_birth]] == [x[1] for x in line][
        ::-1
    ]
    return line


@pytest.mark.parametrize("width", [390, 1100])
def test_flows_follow_the_player_by_keyboard(villages, visit, width):
    result, address = villages
    page = visit(address, width)
    expect(page.locator("#flows")).to_contain_text("in generations 1 to 12 together")
    assert shown_flows(page) == stored_flows(result, "community")
    page.get_by_role("slider").press("End")
    flows = stored_flows(result, "community", 12)
    assert shown_flows(page) == flows
    arrows = page.locator("#flows .flow").evaluate_all(
        "all => all.map(g => [g.textContent, +g.children[1].getAttribute('stroke-width')])"
    )
    pixels_per_item = max(width for _, width in arrows) / max(flows.values())
    assert {text.split(":")[0]: width for text, width in arrows} == pytest.approx(
        {f"{a} to {b}": max(items * pixels_per_item, 0.7) for (a, b), items in flows.items()}
    )
    numbers = pd.read_csv(io.BytesIO(download(page, page.get_by_text("Save the flows"))))
    assert numbers.iloc[1].tolist() == [12, HILL, f"'{COAST}", flows[HILL, COAST]]
    assert b"&lt;img src=x&gt;" in download(page, page.get_by_text("Save their figure"))

    page.get_by_label("group by").press("ArrowDown")
    assert shown_flows(page) == stored_flows(result, "type", 12)
    last = result.learners.query("generation == 12")
    for (name, speakers, *_), pie in zip(
        table(page, "flows")[1:], page.locator("#flows .pie").all(), strict=True
    ):
        counts = last.loc[last["type"] == name, "grammar"].astype(str).value_counts().sort_index()
        assert speakers == ", ".join(f"{grammar}: {n}" for grammar, n in counts.items())
        fills = pie.evaluate("g => [...g.children].map(slice => slice.getAttribute('fill'))")
        assert fills == [style.colour("abc".index(grammar)) for grammar in counts.index]
    assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_ancestry_leads_to_a_founder_and_marks_each_change(villages, visit):
    result, address = villages
    page = visit(address, 390)
    page.get_by_role("slider").press("End")
    page.get_by_label("find a seat").fill("20")
    line = checked_ancestry(page, result, 12, "20")
    founder = f"back {len(line) - 1} steps to the founder in seat {line[-1][1]} (community "
    expect(page.locator("#ancestry")).to_contain_text(founder)
    page.get_by_text("Each teacher in turn").press("Enter")
    page.locator("#ancestry button").nth(2).press("Enter")
    assert (inspector(page)["seat"], inspector(page)["grammar"]) == line[2][1:]
    expect(page.locator("#inspector")).to_be_focused()
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_a_hopped_line_skips_generations(visit, tmp_path):
    result = iterlearn.run(scenario(network="hopped", generations=40, teaching={"items": 1}))
    page = visit(saved(result, tmp_path))
    page.get_by_role("slider").press("End")
    assert len(checked_ancestry(page, result, 40, "0")) < 41
    assert page.locator("#flows").count() == 0


def test_a_page_without_every_lesson_has_exact_flows_and_whole_lines(
    villages, visit, tmp_path, monkeypatch
):
    result, _ = villages
    monkeypatch.setattr(learners, "_MAX_BYTES", 3000)
    page = visit(saved(result, tmp_path))
    expect(page.locator("#picture-caption")).to_contain_text("the slider steps by")
    assert shown_flows(page) == stored_flows(result, "community")
    page.get_by_role("slider").press("End")
    assert shown_flows(page) == stored_flows(result, "community", 12)
    page.get_by_label("find a seat").fill("20")
    line = checked_ancestry(page, result, 12, "20")
    assert page.locator("#ancestry button").count() < len(line)  # some are in no frame

    monkeypatch.setattr(learners, "_MAX_ANCESTOR_BYTES", 0)
    page = visit(saved(result, tmp_path))
    page.get_by_role("slider").press("End")
    page.get_by_label("find a seat").fill("20")
    expect(page.locator("#ancestry")).to_contain_text("The page holds no teacher of that learner.")


@pytest.mark.slow
def test_the_explorer_shows_the_same_flows_and_lines(villages, visit, tmp_path):
    result, _ = villages
    (tmp_path / "villages.toml").write_text(VILLAGES.to_toml())
    with serving(tmp_path / "villages.toml") as server:
        page = settled(visit(server.address, reduced_motion="reduce"))
        page.locator("#learners").get_by_role("slider").press("End")
        page.get_by_label("find a seat").fill("20")
        assert shown_flows(page) == stored_flows(result, "community", 12)
        checked_ancestry(page, result, 12, "20")
        influence = float(inspector(page)["influence"].split()[0])
        assert influence == pytest.approx(iterlearn.influence(VILLAGES)["20"], rel=0.005)
        page.close()  # before the server stops, which the page would report as an error


def test_without_lessons_the_page_says_how_to_record_them(visit, tmp_path):
    page = visit(saved(iterlearn.run(VILLAGES.set({"record.lessons": False})), tmp_path))
    for section in ("#flows", "#ancestry"):
        expect(page.locator(section)).to_contain_text("record.lessons = true")
    assert table(page, "flows") == [["community", "speakers"], [HILL, "a: 14"], [COAST, "a: 10"]]


def test_influence_sizes_the_seats_and_is_in_the_inspector(visit, tmp_path):
    graph = nx.Graph(nx.karate_club_graph().edges)  # undirected, so influence follows degree
    result = iterlearn.run(scenario(network=graph))
    page = visit(saved(result, tmp_path))
    page.get_by_label("size").press("ArrowDown")
    areas = np.array([node["radius"] ** 2 for node in page.evaluate("populationView.nodes")])
    degrees = np.array([graph.degree(int(seat)) for seat in result.seats["seat"]])
    assert areas / areas.sum() == pytest.approx(degrees / 156, rel=1e-4)
    page.get_by_label("find a seat").fill("33")
    assert inspector(page)["influence"].startswith("0.109 (3.7 × the average)\n")


def test_influence_that_is_unknown_is_explained(visit, tmp_path):
    given = scenario(**crowd(6, 2, prefer={"kind": "conformist", "exponent": 2}))
    page = visit(saved(iterlearn.run(given), tmp_path))
    page.locator("canvas").press("ArrowRight")
    assert inspector(page)["influence"].startswith("teaching.prefer: looks at teachers' grammars")
    assert page.get_by_label("size").count() == 0


def test_communities_are_named_and_no_dot_is_painted_over_an_arrowhead(villages, visit):
    page = visit(villages[1])
    page.get_by_role("slider").press("End")
    painted = page.evaluate(WATCH_THE_CANVAS)
    order = [what for what, *_ in painted]
    assert "dot" not in order[order.index("arrowhead") :]
    nodes = pd.DataFrame(page.evaluate("populationView.nodes"))
    centres = nodes.groupby(nodes["seat"] >= 14)["x"].mean().tolist()
    names = {what: place[0] for what, *place in painted if place}
    assert [names[HILL], names[COAST]] == pytest.approx(centres, abs=15)
    page.get_by_label("colour").select_option("community")
    colours = page.evaluate("populationView.legendEntries().map(entry => entry.colour)")
    assert colours == [style.group_colour(0), style.group_colour(1)]


@pytest.mark.parametrize(
    ("community_at", "labels"), [("aaaabbbb", {"a": 1.5 / 7, "b": 5.5 / 7}), ("abababab", {})]
)
def test_a_map_names_only_communities_that_lie_together(community_at, labels):
    graph = nx.path_graph(8)
    for seat, community in enumerate(community_at):
        graph.nodes[seat].update(x=seat, y=0, community=community)
    data = learners.replicate_data(iterlearn.run(scenario(network=graph)))
    assert {each["name"]: each["x"] for each in data["communities"]} == pytest.approx(
        labels, abs=0.03
    )


def test_the_page_of_a_sweep_has_a_place_for_each_captioned_picture():
    sweep = {"sweep": {"teaching.items": [1, 2]}, "generations": 1, "record.learners": True}
    result = iterlearn.run(VILLAGES.set(sweep))
    pictures = {name: (p.caption, b"") for name, p in pictures_of(result).items() if p.caption}
    page = ReportPage(result).html(pictures)
    assert "network" in pictures
    assert set(re.findall('data-picture="(.+?)"', page)) == set(pictures)
