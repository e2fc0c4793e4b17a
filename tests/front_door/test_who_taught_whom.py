"""Named communities, the flows of items between groups, and one learner's ancestry."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import DATA
from matplotlib.colors import to_hex

import iterlearn
from iterlearn import plots
from iterlearn.plots import style

VILLAGES = {
    "kind": "communities",
    "groups": [30, 20],
    "names": ["Hill", "Coast"],
    "within": 0.3,
    "between": 0.05,
}
MIXED = {
    "learners": [{"name": "sampler"}, {"name": "maximiser", "policy": "map"}],
    "teaching": {"items": 3, "teachers": "many", "turnover": 0.5, "depth": 3},
}
GAUSSIAN = {"language": {"kind": "gaussian"}, "start": {"mean": 3}}


def run(changes=()):
    """Run two villages, of which only Coast starts with the grammar "new"."""
    scenario = iterlearn.Scenario(
        language={
            "kind": "finite",
            "grammars": ["old", "new"],
            "likelihood": [[0.8, 0.2], [0.2, 0.8]],
        },
        network=VILLAGES,
        start={"grammar": "old", "seats": {"new": {"community": "coast"}}},
        teaching={"items": 3},
        generations=8,
        seed=1,
        engine="array",
    )
    return iterlearn.run(scenario.set(dict(changes)))


def test_communities_go_by_their_names():
    result = run({"record.by": ["community"]})
    assert result.seats["attribute:community"].tolist() == ["Hill"] * 30 + ["Coast"] * 20
    founders = result.summary.query("generation == 0").set_index("measure")["mean"]
    assert founders["share:new[community=Coast]"] == 1
    assert founders["share:new[community=Hill]"] == 0


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["Hill"], "network.names: needs one name for each of the 2 `groups`, but has 1"),
        (["Hill", "hill"], "network.names.1: two communities are called 'hill'"),
        (["Hill", " "], "network.names.1: is empty"),
    ],
)
def test_names_that_do_not_tell_communities_apart_are_refused(names, message):
    with pytest.raises(iterlearn.InputError, match=message):
        run({"network.names": names})


def speakers(result, replicate=0):
    """Return each recorded speaker's row, with its seat's attributes, by generation and seat."""
    seats = result.seats.rename(columns=lambda name: name.removeprefix("attribute:"))
    table = result.learners.astype({"seat": str}).merge(seats, on="seat")
    return table[table["replicate"] == replicate].set_index(["generation", "seat"]).to_dict("index")


def counted_one_by_one(result, by, replicate=0):
    who, items = speakers(result, replicate), {}
    for row in result.lessons[result.lessons["replicate"] == replicate].itertuples():
        teacher, learner = (
            who[row.teacher_generation, row.teacher_seat],
            who[row.generation, row.seat],
        )
        key = row.generation, teacher[by], learner[by]
        items[key] = items.get(key, 0) + row.items
    return items


def as_dict(flows):
    return flows.set_index(["generation", "teacher", "learner"])["items"].to_dict()


def part(figure, name):
    return [artist for artist in figure.axes[0].get_children() if artist.get_gid() == name]


def texts(figure):
    return [" ".join(text.get_text().split()) for text in figure.axes[0].texts if text.get_text()]


def with_attribute(values):
    graph = nx.cycle_graph(len(values))
    nx.set_node_attributes(graph, {seat: x for seat, x in enumerate(values) if x != ""}, "Age")
    return run({"network": graph, "start": {"grammar": "old"}, "generations": 2})


@pytest.mark.parametrize("by", ["community", "type"])
def test_flows_add_up_the_lessons_of_each_replicate(by, monkeypatch):
    monkeypatch.setattr("iterlearn.results.flows._ROWS_AT_ONCE", 70)
    result = run(MIXED | {"replicates": 3, "record.replicates": 2})
    for replicate in (0, 1):
        assert as_dict(result.flows(by, replicate)) == counted_one_by_one(result, by, replicate)
    with pytest.raises(iterlearn.InputError, match=r"record\.replicates = 3 or more"):
        result.flows(by, 2)


def test_flows_between_types_of_hopped_teachers():
    changes = {"network": "hopped", "start": {"grammar": "old"}, "generations": 30}
    result = run(changes | {"learners": MIXED["learners"]})
    assert as_dict(result.flows()) == counted_one_by_one(result, "type")


def test_flows_of_huge_lessons_do_not_overflow():
    network = {"kind": "complete", "size": 10_000}
    changes = {"network": network, "start": {"grammar": "old"}, "generations": 1}
    flows = run(changes | {"teaching.items": 10**15}).flows("type")
    assert flows["items"].tolist() == pytest.approx([1e19])


def test_flows_at_each_case_of_a_saved_result(tmp_path):
    three = VILLAGES | {"groups": [5, 5, 5], "names": ["Coast", "NA", "Town"], "within": 1}
    cases = [{"name": "two"}, {"name": "three", "set": {"network": three, "generations": 5}}]
    run({"cases": cases, "record.lessons": True}).save(tmp_path)
    result = iterlearn.load(tmp_path)
    with pytest.raises(iterlearn.InputError, match=r"result\.at\(\{'case': 'two'\}\)"):
        result.flows()
    for case, names, dots in [("two", VILLAGES["names"], 9), ("three", three["names"], 6)]:
        point = result.at({"case": case})
        assert as_dict(point.flows()) == counted_one_by_one(point, "community")
        assert [text for text in texts(plots.flows(point)) if text in ("Hill", *names)] == names
        assert len(part(plots.ancestry(point), "ancestors")[0].get_offsets()) == dots


@pytest.mark.parametrize("release", ["format-1", "release-1.1"])
def test_results_of_earlier_releases_have_flows_and_ancestry(release):
    result = iterlearn.load(DATA / release)
    assert as_dict(result.flows("type")) == counted_one_by_one(result, "type")
    assert part(plots.flows(result, "type"), "shares")
    assert part(plots.ancestry(result), "ancestors")[0].get_offsets()[0, 0] == 0


@pytest.mark.parametrize(
    ("values", "sizes"),
    [
        (range(21, 41), {"21 to 25": 5, "26 to 30": 5, "31 to 35": 5, "36 to 40": 5}),
        (
            [*range(36, 20, -1), "NA"],
            {"21 to 24": 4, "25 to 28": 4, "29 to 32": 4, "33 to 36": 4, "(no value)": 1},
        ),
        (range(1, 15), {str(number): 1 for number in range(1, 15)}),
        ([10, 9, "", 10], {"9": 1, "10": 2, "(no value)": 1}),
    ],
)
def test_groups_of_a_numeric_attribute(values, sizes):
    flows = with_attribute(values).flows("age")
    heard = flows.groupby("learner")["items"].sum()
    assert heard.to_dict() == {name: 2 * 3 * size for name, size in sizes.items()}


def test_the_smallest_of_many_groups_share_a_box():
    labels = texts(plots.flows(with_attribute([*"abcdefghijklmn", *"defghijklmn"]), "age"))
    assert [text for text in labels if text.isalpha() and len(text) == 1] == list("defghijklmn")
    assert labels[labels.index("3 others") + 1].startswith("3 speakers")


@pytest.mark.parametrize("ask", [iterlearn.Result.flows, plots.flows, plots.ancestry])
def test_what_is_missing_is_named(ask):
    for record in ({"learners": False}, {"lessons": False}):
        with pytest.raises(iterlearn.InputError, match=r"again with record\.lessons = true\.$"):
            ask(run({"record": record}))
    with pytest.raises(iterlearn.InputError, match=r"by: .* Did you mean 'community'"):
        ask(run(), by="comunity")


@pytest.mark.parametrize(
    ("generation", "first", "last"), [(None, 0, 8), ((3, -2), 3, 7), (5, 5, 5)]
)
def test_arrows_are_as_wide_as_the_flows(generation, first, last):
    names = ["Hill", "Coast", "Town"]
    result = run({"network": VILLAGES | {"groups": [30, 20, 40], "names": names}})
    figure = plots.flows(result, generation=generation)
    flows = result.flows().query(f"{first} <= generation <= {last}")
    items = flows.groupby(["teacher", "learner"])["items"].sum()
    width_per_item = []
    for (teacher, learner), count in items.items():
        share = f"{count / items[:, learner].sum():.0%}"
        if teacher == learner:
            assert f"{share} of input" in texts(figure)[texts(figure).index(learner) + 1]
            continue
        (arrow,) = part(figure, f"{names.index(teacher)} to {names.index(learner)}")
        corners = arrow.get_xy()[:-1]
        width_per_item.append(np.hypot(*(corners[0] - corners[-1])) / count)
        assert to_hex(arrow.get_facecolor()) == style.group_colour(names.index(teacher)).lower()
        tail, tip = corners[0], corners[len(corners) // 2]
        frames = [box.get_bbox().padded(0.1) for box in figure.axes[0].patches[:6:2]]
        assert frames[names.index(teacher)].contains(*tail)
        assert frames[names.index(learner)].contains(*tip)
    assert len(width_per_item) >= 5
    assert width_per_item == pytest.approx([width_per_item[0]] * len(width_per_item))


def test_boxes_chart_each_groups_grammars():
    result = run({"record.by": ["community"]})
    areas = part(plots.flows(result), "shares")
    for name, (old, new, _) in [("Hill", areas[:3]), ("Coast", areas[3:])]:
        old, new = (
            pd.DataFrame(area.get_paths()[0].vertices).groupby(0)[1].agg(np.ptp)
            for area in (old, new)
        )
        shares = result.replicates[f"share:new[community={name}]"]
        assert (new / (old + new)).tolist() == pytest.approx(shares.tolist())


def test_boxes_chart_each_groups_mean_on_one_scale():
    result = run(GAUSSIAN)
    drawn = np.concatenate([line.get_ydata() for line in part(plots.flows(result), "mean")])
    means = result.learners.groupby([result.learners["seat"].astype(int) >= 30, "generation"])[
        "value"
    ].mean()
    assert np.corrcoef(drawn, means)[0, 1] == pytest.approx(1)


def test_a_run_that_stopped_before_anyone_was_taught():
    result = run({"start": {"grammar": "old"}, "stop": "fixed"})
    assert result.flows().shape == (0, 4)
    assert texts(plots.flows(result))[-1].startswith("Nobody was taught.")
    assert texts(plots.ancestry(result))[-1].startswith("This speaker is a founder")


@pytest.mark.parametrize(
    "teaching",
    [{}, {"turnover": 0.4}, {"depth": "all"}, {"teachers": "many", "items": 4, "turnover": 0.7}],
)
def test_ancestry_follows_the_lessons(teaching):
    result = run({"teaching": {"items": 1} | teaching, "generations": 20})
    who = speakers(result)
    rings_checked = 0
    for last_seat in ("3", "41", "45"):
        figure = plots.ancestry(result, 20, last_seat)
        (dots,) = part(figure, "ancestors")
        births, rows = dots.get_offsets().T.astype(int).tolist()
        line = list(zip(births, texts(figure), strict=False))
        assert line[-1] == (who[20, last_seat]["born"], last_seat)
        assert births[0] == 0
        assert [VILLAGES["names"][row] for row in rows] == [who[x]["community"] for x in line]
        colours = [style.colour(who[x]["grammar"] == "new").lower() for x in line]
        assert list(map(to_hex, dots.get_facecolors())) == colours
        changes, other_teachers = [], 0
        for teacher, learner in pairwise(line):
            lesson = result.lessons.query(f"generation == {learner[0]} and seat == '{learner[1]}'")
            merit = {
                (born, seat): (who[born, seat]["grammar"] == who[learner]["grammar"], items)
                for born, seat, items in lesson.iloc[:, 3:].itertuples(index=False)
            }
            assert merit[teacher] == max(merit.values())
            changes += [] if merit[teacher][0] else [learner[0]]
            other_teachers += len(merit) - 1
        assert [x for ring in part(figure, "changes") for x, _ in ring.get_offsets()] == changes
        assert sum(len(x.get_offsets()) for x in part(figure, "other teachers")) == other_teachers
        rings_checked += len(changes)
    assert rings_checked


def test_ancestry_rings_a_change_during_a_life():
    @iterlearn.mechanism
    class Conversion(iterlearn.models.Mechanism):
        def on_adulthood(self, speakers, rng):
            speakers.grammar[3] = speakers.generation >= 4

    figure = plots.ancestry(
        run({"teaching.turnover": 1e-9, "mechanisms": [{"kind": "conversion"}]})
    )
    assert "seat 3 in generation 8" in figure.axes[0].get_title("left")
    assert part(figure, "changes")[0].get_offsets().tolist() == [[4, 0]]
    assert "old → new" in texts(figure)


def test_ancestry_of_numbers_rings_the_largest_change():
    result = run(GAUSSIAN | {"network": "chain", "generations": 100})
    figure, values = plots.ancestry(result), result.learners["value"]
    assert part(figure, "ancestors")[0].get_offsets()[:, 1].tolist() == values.tolist()
    largest = values.diff().abs().argmax()
    assert part(figure, "changes")[0].get_offsets().tolist() == [[largest, values[largest]]]


def test_drawing_from_the_command_line(cli, tmp_path):
    run({"sweep": {"teaching.items": [1, 2]}, "record.lessons": True}).save(tmp_path / "result")
    status, _, errors = cli("draw", "result", "flows", "--out", "a.svg")
    assert (status, "as in --at teaching.items=1." in errors) == (2, True)
    point = ("--at", "teaching.items=2", "--out", "a.svg", "--generation", 5)
    assert cli("draw", "result", "flows", *point, "--by", "type")[0] == 0
    assert "who learns from whom, by type" in (tmp_path / "a.svg").read_text("utf-8")
    assert cli("draw", "result", "ancestry", *point, "--seat", 7)[0] == 0
    assert "ancestry of seat 7 in generation 5" in (tmp_path / "a.svg").read_text("utf-8")


def test_a_line_that_changes_very_often_is_drawn_from_its_last_forty_changes():
    chain = {"network": "chain", "start": {"grammar": "old"}, "teaching.items": 1}
    result = run(chain | {"generations": 1000})
    changes = np.flatnonzero(np.diff(result.learners["grammar"] == "new")) + 1
    figure = plots.ancestry(result)
    assert len(changes) > 200
    assert part(figure, "changes")[0].get_offsets()[:, 0].tolist() == changes[-40:].tolist()
    assert f"from generation {changes[-40] - 1} on." in texts(figure)[-1]


def test_too_many_lessons_to_record_are_refused_with_the_generations_that_fit():
    teaching = {"teachers": "many", "items": 100}
    large = {"network": {"kind": "complete", "size": 10_000}, "start": {"grammar": "old"}}
    with pytest.raises(iterlearn.InputError, match=r"would fit with generations = 20\."):
        run(large | {"teaching": teaching, "generations": 50, "record.lessons": True})


def test_a_group_has_the_same_colour_as_in_the_network():
    result = with_attribute([3, 3, 1, 1, 2, 2])
    legend = plots.network(result, colour="Age").axes[0].get_legend()
    figure = plots.flows(result, "Age")
    headings = [text for text in texts(figure) if text.startswith("Age")]
    assert headings == [f"Age {text.get_text()}" for text in legend.texts]
    bands = [to_hex(band.get_facecolor()) for band in figure.axes[0].patches[1:6:2]]
    assert bands == [to_hex(dot.get_color()) for dot in legend.legend_handles]
