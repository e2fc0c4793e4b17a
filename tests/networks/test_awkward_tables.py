"""Test files that are easily misread, and frames in place of files. The data are invented."""

import warnings

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from helpers import scenario

import iterlearn
from iterlearn.agents import Finite
from iterlearn.base.tables import table_in
from iterlearn.networks.files.export import exported
from iterlearn.results.labels import swept_label


def network(given):
    """Return a scenario's graph, its weights and its joined notices."""
    with warnings.catch_warnings(record=True, action="always") as caught:
        graph = iterlearn.network(scenario(network=given))
    weights = {(a, b): weight for a, b, weight in graph.edges(data="weight")}
    return graph, weights, " ".join(str(warning.message) for warning in caught)


@pytest.fixture
def saved(tmp_path):
    def path(text):
        (tmp_path / "table.txt").write_text(text, "utf-8")
        return str(tmp_path / "table.txt")

    return path


@pytest.fixture
def read(saved):
    return lambda text, **keys: network({"kind": "file", "path": saved(text), **keys})


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ('a\t" Nay\nb\tso\nc\tsaid "\n', [["a", '" Nay'], ["b", "so"], ["c", 'said "']]),
        ('a\t"Nay" he said\nb\t"so\n', [["a", '"Nay" he said'], ["b", '"so']]),
        ('"\t"\nb\tso\n', [['"', '"'], ["b", "so"]]),
        ('"a"\t"two\nlines"\n"b"\t"""so"""\n', [["a", "two\nlines"], ["b", '"so"']]),
        ("'Li, Mei','Uma'\n'Uma','Raj'\n", [["Li, Mei", "Uma"], ["Uma", "Raj"]]),
        ("'t Zand,'s Heer\nRaj,Hawai'i\n", [["'t Zand", "'s Heer"], ["Raj", "Hawai'i"]]),
        ("'ala,ma'\nRaj,Uma\n".replace(",", "\t"), [["'ala", "ma'"], ["Raj", "Uma"]]),
    ],
)
def test_quotation_marks_enclose_a_cell_or_are_text(text, rows):
    header = "one\ttwo\n" if "\t" in text else "one,two\n"
    assert [row.cells for row in table_in((header + text).encode(), "t").rows[1:]] == rows


def test_two_stray_quotation_marks_in_a_csv_file_are_refused():
    with pytest.raises(iterlearn.InputError, match="line 2: a quotation mark is never closed"):
        table_in(b'one,two\na," Nay\nb,so\nc,and " then\n', "t")


def test_an_export_keeps_single_quotes_in_labels(read):
    graph = nx.DiGraph([("'a'", "'b'", {"weight": 2})])
    assert read(exported(graph, ".csv").decode("utf-8-sig"))[1] == {("'a'", "'b'"): 2}


def test_a_seat_called_na_gets_a_notice(read):
    assert "'NA' is read as a seat, in 3 of" in read("from,to\na,b\nb,NA\nc,NA\nNA,a\n")[2]


def gexf(nodes, edges, attributes=""):
    body = f"{attributes}<nodes>{nodes}</nodes><edges>{edges}</edges>"
    return f'<gexf><graph defaultedgetype="directed">{body}</graph></gexf>'


def graphml(body):
    return f'<graphml><graph edgedefault="directed">{body}</graph></graphml>'


EDGE = '<edge source="a" target="b"/>'


@pytest.mark.parametrize("title", ["weight", "Weight"])
def test_a_dynamic_weight_overrules_the_static_one(read, title):
    declared = f'<attributes class="edge" mode="dynamic"><attribute id="w" title="{title}"/>'
    values = '<attvalue for="w" value="4" end="2"/><attvalue for="w" value="6" start="2"/>'
    edges = (
        '<edge source="b" target="a" weight="5"/>'
        f'<edge source="a" target="b" weight="2"><attvalues>{values}</attvalues></edge>'
    )
    assert read(gexf("", edges, f"{declared}</attributes>"))[1] == {("a", "b"): 6, ("b", "a"): 5}


@pytest.mark.parametrize(
    "text",
    [
        gexf('<node id="a" pid="g"/><node id="b"/><node id="g"/>', EDGE),
        gexf('<node id="a"><parents><parent for="g"/></parents></node><node id="g"/>', EDGE),
        graphml(f'<node id="g" yfiles.foldertype="group"><graph/></node>{EDGE}'),
        'graph [ node [ id "g" isGroup 1 ] node [ id "a" ] node [ id "b" isGroup 1 ]\n'
        'edge [ source "a" target "b" ] ]',
    ],
)
def test_a_group_without_edges_is_no_seat(read, text):
    graph, _, notices = read(text)
    assert list(graph) == ["a", "b"]
    assert "such as 'g', are no seats" in notices


def test_pajek_vertices_may_be_named_by_number(read):
    text = '*Vertices 2\n1 "Kim"\n2 "Kim"\n*Arcs\n2 1 3\n'
    with pytest.raises(iterlearn.InputError, match='Set label = "id"'):
        read(text)
    graph, weights, _ = read(text, label="id")
    assert (weights, graph.nodes["2"]["label"]) == ({("2", "1"): 3}, "Kim")


def test_an_empty_id_has_a_cure_that_works(read):
    text = graphml('<node id=""><data key="who">Kim</data></node>')
    with pytest.raises(iterlearn.InputError, match=r"id is empty.*`label` to an attribute"):
        read(text, label="id")
    assert list(read(text, label="who")[0]) == ["Kim"]


@pytest.mark.parametrize(
    "text",
    [
        "from,to,weight\n1,2,NaN\n1,2,4\n2,3,\n3,1,0\n",
        "1 2 NaN\n1 2 4\n2 3 -1\n3 1 0\n1 3 0\n",
        ",1,2,3\n1,0,7,0\n2,0,0,0.5\n3,0,0,0\n",
        "*Vertices 3\n*Arcs\n1 2 NaN\n2 3 5\n3 1 0.0\n",
        "%%MatrixMarket matrix coordinate real general\n3 3 2\n1 2 nan\n2 3 4\n",
        gexf("", '<edge source="1" target="2" weight="NaN"/><edge source="2" target="3"/>'),
    ],
)
def test_weight_false_counts_every_tie_as_one(read, text):
    assert read(text, weight=False)[1] == {("1", "2"): 1, ("2", "3"): 1}
    both_ways = dict.fromkeys([("1", "2"), ("2", "1"), ("2", "3"), ("3", "2")], 1)
    assert read(text, weight=False, directed=False)[1] == both_ways


def test_a_bad_weight_names_the_key(read):
    with pytest.raises(iterlearn.InputError, match=r"line 2: .* set weight = false"):
        read("from,to,weight\na,b,NaN\n")


TIES = pd.DataFrame({"to": ["b", "# c", "a"], "from": ["a", "b", "b"], "weight": [1.234, 2, 1e-7]})
WEIGHTS = {("a", "b"): 1.234, ("b", "# c"): 2, ("b", "a"): 1e-7}


@pytest.mark.parametrize(
    "frame",
    [
        TIES,
        TIES.iloc[::-1],
        TIES.set_index(["from", "to"]),
        TIES.pivot_table("weight", "from", "to").reindex(["a", "b", "# c"]),
    ],
)
def test_a_frame_is_a_network(frame):
    assert network(frame)[1] == WEIGHTS


def test_swept_frames_are_numbered_in_labels():
    data = scenario(sweep={"network": [TIES, TIES.iloc[:2]]}).to_dict()
    labels = [swept_label("network", value, data) for value in data["sweep"]["network"]]
    assert labels == ["table 1", "table 2"]


def test_a_missing_nomination_in_a_frame_is_no_seat():
    survey = pd.DataFrame({"id": [1, 2, 3], "first": [2, 1, None], "second": [3, None, None]})
    ties = survey.melt("id", value_name="named")
    graph, weights, _ = network({"kind": "file", "path": ties, "source": "named", "target": "id"})
    assert set(graph) == {"1", "2", "3"}
    assert weights == {("2", "1"): 1, ("1", "2"): 1, ("3", "1"): 1}


def test_frames_give_attributes_and_places():
    towns = pd.DataFrame({"place": ["a", "b", "# c"], "x": [0, 1, 5], "y": [0.5, 0, 0]})
    assert network({"kind": "file", "path": TIES, "nodes": towns})[0].nodes["a"]["y"] == "0.5"
    weights = network({"kind": "places", "path": towns.set_index("place"), "neighbours": 1})[1]
    assert set(weights) == {("a", "b"), ("b", "a"), ("b", "# c"), ("# c", "b")}


ALLOWS = pd.DataFrame([[True, True, False], [False, True, True]], ["a", "b"], ["10", "20", "30"])


@pytest.mark.slow
def test_a_run_from_frames_can_be_repeated_from_its_saved_scenario(tmp_path, saved):
    language = {"kind": "finite", "likelihood": ALLOWS, "normalise": True, "noise": 0.2}
    study = scenario(language=language, network=TIES)
    first = iterlearn.run(study, tmp_path / "out")
    methods = (tmp_path / "out" / "methods.md").read_text("utf-8")
    again = iterlearn.run(saved(methods.split("```toml")[1].split("```")[0]))
    pd.testing.assert_frame_equal(first.summary, again.summary)
    assert "in the given table says" in methods


@pytest.mark.parametrize(
    "text",
    [
        ",x,y,z\na,1,2,3\nb,0,1,1\n",
        "g,x,y,z\nb,FALSE,TRUE,TRUE\na,1,2,3\n",
        "x,y,z\n1,2,3\n0,1,1\n",
        "grammar,1,2,3\na,1,2,3\nb,0,1,1\n",
        ",0,1,2\n0,1,2,3\n1,0,1,1\n",
        ",grammar,x,y,z\n0,b,0,1,1\n1,a,1,2,3\n",
        "2,4,6\n0,1,1\n",
    ],
)
def test_weights_are_normalised(saved, text):
    table = Finite(["a", "b"], saved(text), normalise=True).table
    np.testing.assert_allclose(table, [[1 / 6, 1 / 3, 1 / 2], [0, 0.5, 0.5]])


def test_a_frame_names_grammars_and_sentences_and_speech_is_normalised_too():
    language = Finite(likelihood=ALLOWS, spoken=[[3, 1, 0], [0, 0, 2]], normalise=True)
    assert (language.grammars, language.sentences) == (["a", "b"], ["10", "20", "30"])
    assert language.table.tolist() == [[0.5, 0.5, 0], [0, 0.5, 0.5]]
    assert language.spoken_table.tolist() == [[0.75, 0.25, 0], [0, 0, 1]]


def test_sweeping_one_weight_leaves_the_others():
    language = {"kind": "finite", "grammars": ["a"], "likelihood": [[1, 1]], "normalise": True}
    point = scenario(language=language).at({"language.likelihood.0.0": 3})
    assert point.to_dict()["language"]["likelihood"] == [[3, 1]]


@pytest.mark.parametrize(
    ("table", "normalise", "message"),
    [
        ([[1, 1], [0, 1]], False, "set normalise = true"),
        ([[1, 1], [0, 0]], True, "row 2 sums to 0"),
        ([[1, 1], [-1, -1]], True, "cannot be negative"),
        ("a,1,2\nb,1,1\n", True, "may be a header"),
    ],
)
def test_bad_weights_are_refused(saved, table, normalise, message):
    with pytest.raises(iterlearn.InputError, match=message):
        Finite(["a", "b"], saved(table) if isinstance(table, str) else table, normalise=normalise)


def test_a_frame_given_to_the_class_with_its_grammars_goes_by_position():
    frame = pd.DataFrame([[0.9, 0.1], [0.2, 0.8]], index=["p", "q"])
    language = iterlearn.agents.Finite(grammars=["a", "b"], likelihood=frame)
    assert language.table.tolist() == [[0.9, 0.1], [0.2, 0.8]]
