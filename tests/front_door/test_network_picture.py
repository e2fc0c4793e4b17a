"""The picture of the network puts, colours and sizes the seats as asked, and suits its run."""

import networkx as nx
import numpy as np
import pytest
from helpers import crowd, scenario
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

import iterlearn
from iterlearn import plots
from iterlearn.networks.topologies import grid
from iterlearn.plots import style
from iterlearn.plots.gallery import pictures_of
from iterlearn.plots.layout import lay_out

MIXED = {"shares": {"a": 0.4, "b": 0.3, "c": 0.3}}
VILLAGES = {"kind": "communities", "groups": [100, 100], "between": 0.02}
TOWNS = "Place;Latitude;LON\nA;60;0\nB;60;1,5\nC;61;0\nD;60;4\n"


def run(network, **keys):
    return iterlearn.run(scenario(network=network, start=MIXED, engine="array", **keys))


def part(ax, gid):
    return next(each for each in ax.collections if each.get_gid() == gid)


def positions(ax):
    return np.asarray(part(ax, "seats").get_offsets())


def hexes(colours):
    return [to_hex(colour).upper() for colour in colours]


def caption(ax):
    return " ".join(next(x for x in ax.texts if x.get_gid() == "caption").get_text().split())


def by_x(ax, values):
    """The dots' values from left to right, since the largest dots are drawn first."""
    return np.asarray(values)[positions(ax)[:, 0].argsort()]


def map_of(**columns):
    attributes = {name: [str(value) for value in values] for name, values in columns.items()}
    return lay_out(len(next(iter(columns.values()))), None, attributes)


@pytest.fixture(scope="module")
def row():
    """Ten seats in a row from left to right, all tied to the first."""
    graph = nx.star_graph(9)
    for seat in graph:
        graph.nodes[seat].update(x=seat, y=0, Age=20 + 5 * seat, type="uv"[seat % 2], pay=seat - 3)
    del graph.nodes[4]["pay"]
    return run(graph)


@pytest.fixture(scope="module")
def villages():
    return run(VILLAGES)


def test_groups_have_their_own_colours_and_numbers_a_scale(row):
    ax = plots.network(row, colour="attribute:type").axes[0]
    assert hexes(part(ax, "seats").get_facecolor()) == list(style.GROUP_PALETTE[:2]) * 5
    assert [text.get_text() for text in ax.get_legend().texts] == ["u", "v"]
    by_type = part(plots.network(row, colour="type").axes[0], "seats")
    assert set(hexes(by_type.get_facecolor())) == {style.group_colour(0)}
    ax, bar = plots.network(row, colour="pay").axes
    colours, ramp = hexes(part(ax, "seats").get_facecolor()), hexes(style.ramp(256))
    assert [colours[i] for i in (0, 3, 4, 9)] == [ramp[0], ramp[85], style.OTHER, ramp[255]]
    assert (bar.get_ylim(), "Grey seats have no pay." in caption(ax)) == ((-3, 6), True)


def test_areas_are_in_proportion(row):
    def widths(size):
        ax = plots.network(row, size=size).axes[0]
        return by_x(ax, part(ax, "seats").get_widths())

    assert (widths("age") / widths("age")[0]) ** 2 == pytest.approx(np.arange(20, 70, 5) / 20)
    assert (widths("influence")[0] / widths("influence")[1:]) ** 2 == pytest.approx([9] * 9)
    assert widths(0.5) == pytest.approx(widths(1) / 2)
    pay = widths("pay")  # it counts from its lowest value, −3
    assert (pay[9] / pay[3]) ** 2 == pytest.approx(3)
    assert 0 < pay[4] == pay[0] == pay.min()


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"colour": "aeg"}, '"grammar", "type", "x", "y", "Age", "attribute:type", "pay"'),
        ({"size": "type"}, 'Choose from "influence", "x", "y", "Age", "pay"'),
        *[({"size": size}, "a number above 0") for size in (0, True, np.nan, [1, 2])],
    ],
)
def test_an_error_lists_what_is_on_offer(row, keys, message):
    with pytest.raises(iterlearn.InputError, match=message):
        plots.network(row, **keys)


def test_arrows_are_the_lessons_and_no_dot_covers_a_head():
    result = run({"kind": "ring", "size": 12})
    ax = plots.network(result, 2, ties=False).axes[0]
    xy, dots, heads = positions(ax), part(ax, "seats"), part(ax, "lesson heads")
    lessons = result.lessons.query("generation == 2")
    learners, teachers = (lessons[name].astype(int) for name in ("seat", "teacher_seat"))
    tails = np.array(part(ax, "lessons").get_segments())[:, 0]
    tips = np.array([path.vertices[0] for path in heads.get_paths()])
    assert np.linalg.norm(tails[:, None] - xy, axis=-1).argmin(axis=1).tolist() == teachers.tolist()
    assert (np.linalg.norm(tips - xy[learners], axis=1) / dots.get_widths()[0]).tolist() == (
        pytest.approx([0.525] * 12, abs=0.026)
    )
    before = result.learners.query("generation == 1")["grammar"].to_numpy()[teachers]
    assert hexes(heads.get_facecolor()) == [style.colour("abc".index(name)) for name in before]
    assert heads.get_zorder() > dots.get_zorder()
    assert "ties" not in [each.get_gid() for each in ax.collections]
    assert len(part(plots.network(result).axes[0], "ties").get_segments()) == 12


def test_the_key_has_an_arrow_only_if_there_were_lessons(row):
    def key(generation):
        return " ".join(text.get_text() for text in plots.network(row, generation).findobj(Text))

    assert "lesson, in" not in key(0)
    assert "lesson, in" in key(1)


def test_villages_stand_apart_with_only_what_passes_between_them(villages):
    ax = plots.network(villages).axes[0]
    x = positions(ax)[:, 0]
    assert x[:100].max() + 0.1 < x[100:].min()
    names = {text.get_text(): text.get_position()[0] for text in ax.texts}
    assert [names["community 0"], names["community 1"]] == pytest.approx(
        [x[:100].mean(), x[100:].mean()], abs=0.01
    )

    def crossing(table, first, second):
        return ((table[first].astype(int) < 100) != (table[second].astype(int) < 100)).sum()

    assert (
        len(part(ax, "ties").get_segments()) == crossing(villages.edges, "teacher", "learner") / 2
    )
    last = villages.lessons.query("generation == 3")
    assert len(part(ax, "lessons").get_segments()) == crossing(last, "seat", "teacher_seat") > 0


@pytest.mark.parametrize("sizes", [[1, 1], [5, 300, 5], [7] * 12, [9000, 1]])
def test_each_community_keeps_to_its_own_disc(sizes):
    names = np.repeat([f"v{index}" for index in range(len(sizes))], sizes)
    layout = lay_out(len(names), None, {"Community": names.tolist()})
    assert [disc.name for disc in layout.communities] == list(dict.fromkeys(names))
    for name, x, y, radius in layout.communities:
        inside = np.linalg.norm(layout.xy - (x, y), axis=1) < radius
        assert (inside == (names[layout.shown] == name)).all()
    assert 0 <= layout.xy.min() < layout.xy.max() <= 1


@pytest.mark.parametrize(
    ("size", "width", "periodic"), [(4, 2, False), (24, 6, True), (24, 3, True), (2500, 50, False)]
)
def test_a_grid_is_upright(size, width, periodic):
    layout = lay_out(size, grid(size, width, periodic).arcs)
    rows, columns = np.divmod(np.arange(size), width)
    steps = (layout.xy - layout.xy[0]) / (layout.xy[1, 0] - layout.xy[0, 0])
    assert steps == pytest.approx(np.column_stack([columns, -rows]))
    assert len(layout.ties) == (2 * size - width - size // width if size < 600 else 0)


def test_a_huge_grid_or_map_is_thinned(monkeypatch):
    monkeypatch.setattr("iterlearn.plots.layout._MOST_PLACED_SEATS", 700)
    assert lay_out(2500, grid(2500).arcs).shown[[0, 1, 25]].tolist() == [0, 2, 100]
    layout = map_of(x=range(1001), y=[0] * 1001)
    assert np.diff(layout.xy[:, 0]) * np.ptp(layout.shown) == pytest.approx(np.diff(layout.shown))
    assert "700 of 1,001 seats" in layout.caption


def test_a_map_keeps_its_proportions_across_the_date_line():
    xy = map_of(LONGITUDE=[179, -179, 179], Lat=[59, 59, 61]).xy
    assert xy - xy[0] == pytest.approx(np.array([[0, 0], [0.5, 0], [0, 1]]))


def test_shared_and_missing_places():
    layout = map_of(x=[0, 0, 0, 10, 10, "", "inf"], y=[0, 0, 0, 0, 5, 1, 1])
    xy = layout.xy
    distances = np.linalg.norm(xy[:, None] - xy, axis=-1) + np.eye(7)
    assert distances.min() > 2 * layout.radius and np.ptp(xy[:3], axis=0).max() < 0.1
    assert xy[5:, 1].max() < layout.foot_of_map < xy[:5, 1].min()
    assert "have none (2)" in layout.caption
    assert np.isfinite(map_of(x=[3, 3], y=[1, 1]).xy).all()
    assert "no map" in map_of(longitude=[1, 2, 3], latitude=[100, 120, 40]).caption


@pytest.mark.parametrize("kind", ["places", "file"])
def test_a_table_of_places_gives_a_map(kind, tmp_path):
    towns, ties = tmp_path / "towns.csv", tmp_path / "ties.csv"
    towns.write_text(TOWNS)
    ties.write_text("from,to\nA,B\nA,C\nB,D\n")
    keys = {
        "places": {"path": str(towns), "neighbours": 1},
        "file": {"path": str(ties), "nodes": str(towns), "directed": False},
    }
    result = run({"kind": kind, **keys[kind]})
    pairs = {"".join(sorted(pair)) for pair in result.edges[["teacher", "learner"]].to_numpy()}
    assert (pairs, set(result.edges["weight"])) == ({"AB", "AC", "BD"}, {1})
    xy = positions(plots.network(result).axes[0])
    height = 1 / (4 * np.cos(np.radians(60.5)))
    assert xy - xy[0] == pytest.approx(np.array([[0, 0], [0.375, 0], [0, height], [1, 0]]))


def test_places_are_read_afresh_and_checked(tmp_path):
    towns = tmp_path / "towns.csv"
    network = {"kind": "places", "path": str(towns), "neighbours": 2}
    towns.write_text("name,x,y\n" + "".join(f"{name},0,0\n" for name in "abcde"))
    edges = run(network).edges.astype(str)
    assert (edges["teacher"] != edges["learner"]).all() and edges[
        "learner"
    ].value_counts().min() > 1
    for text, message in [
        ("name,x\na,1\n", "needs the columns longitude and latitude"),
        ("name,x,y\na,1,2\nb,1,\n", "'b' has no valid x and y"),
        ("name,x,y\na,1,2\nb,1,3\n", "neighbours: must be less than the number of places, 2"),
    ]:
        towns.write_text(text)
        with pytest.raises(iterlearn.InputError, match=message):
            run(network)


def test_a_run_leaves_out_pictures_that_say_nothing(villages):
    def chosen(result):
        return {"network", "genealogy"} & set(pictures_of(result))

    large = iterlearn.run(scenario(**crowd(41, 2), engine="array"))
    assert chosen(large) == {"genealogy"}
    assert len(positions(plots.network(large).axes[0])) == 41
    assert chosen(iterlearn.run(scenario(**crowd(40, 2)))) == {"network", "genealogy"}
    assert chosen(villages) == {"network"}
    sweep = {"teaching.items": [1, 2]}
    assert chosen(run({"kind": "complete", "size": 5}, sweep=sweep)) == set()
    assert chosen(run({"kind": "ring", "size": 5}, sweep=sweep)) == {"network"}
    unrecorded = run({"kind": "ring", "size": 5}, sweep={"seed": list(range(10))})
    assert chosen(unrecorded) == set()
    with pytest.raises(iterlearn.InputError, match="Set replicates = 1 under"):
        plots.network(unrecorded)


def test_a_sweep_of_founders_shows_them_with_their_influence():
    result = iterlearn.run(iterlearn.Scenario.read("hub-or-edge").set({"replicates": 50}))
    panels = pictures_of(result)["network"].draw().axes
    widths = []
    for ax, seat in zip(panels, ["hub", "broker", "edge"], strict=True):
        dots = part(ax, "seats")
        (width,) = dots.get_widths()[np.array(hexes(dots.get_facecolor())) == style.colour(1)]
        widths.append(width)
        rows = result.at({"start.seats.new": seat}).summary.query("measure == 'fixed:new'")
        assert seat in ax.get_title() and ax.get_title().endswith(f"{rows['mean'].iloc[-1]:.2g}")
    assert (np.array(widths) / widths[2]) ** 2 == pytest.approx([7, 3, 1])
    with pytest.raises(iterlearn.InputError, match="Choose a point"):
        plots.network(result, ax=Figure().subplots())


def test_settings_with_different_networks_each_get_their_own():
    cases = [
        {"name": "ring", "set": {"network": {"kind": "ring", "size": 6}}},
        {"name": "all", "set": {"network": {"kind": "complete", "size": 3}}},
        {"name": "two", "set": {"network": {"kind": "communities", "groups": [2, 2], "within": 1}}},
    ]
    result = run("chain", cases=cases, record={"replicates": 1})
    panels = pictures_of(result)["network"].draw().axes
    assert [len(positions(ax)) for ax in panels] == [6, 3, 4]
    assert [len(ax.patches) for ax in panels[:2]] == [0, 0]
    assert "community 1" in [text.get_text() for text in panels[2].texts]


def test_an_animation_has_the_same_frames_as_the_picture(row, tmp_path):
    keys = {"colour": "attribute:type", "size": "age", "ties": False}
    plots.animate(row, tmp_path / "row.gif", **keys)
    plots.network(row, 0, **keys).savefig(tmp_path / "asked.png", dpi=90)
    plots.network(row, 0, keys["colour"]).savefig(tmp_path / "plain.png", dpi=90)
    frame, asked, plain = (
        np.asarray(Image.open(tmp_path / name).convert("RGB"), dtype=float)
        for name in ("row.gif", "asked.png", "plain.png")
    )
    assert np.abs(frame - asked).mean() < np.abs(frame - plain).mean() / 10
