"""Test the reading of network files as people and programs really save them."""

import io

import networkx as nx
import openpyxl
import pytest
from helpers import scenario

import iterlearn
from iterlearn.networks.files.export import ENDINGS
from iterlearn.pages.report import write_network

EDGES = {("007", "7"): 1.5, ("7", "NA"): 2.0, ("NA", "João"): 0.25, ("João", "007"): 1.0}
CLEAN = "source,target,weight\n007,7,1.5\n7,NA,2\nNA,João,0.25\nJoão,007,1\n"
MATRIX = ",007,7,NA,João\n007,0,1.5,0,0\n7,0,0,2,0\nNA,0,0,0,0.25\nJoão,1,0,0,0\n"


def workbook(text, sheets=1):
    """Return an xlsx file whose sheets each hold the CSV text, with a title and a margin."""
    book = openpyxl.Workbook()
    for page in [book.active, *(book.create_sheet() for _ in range(sheets - 1))]:
        page.append([None, "Our survey"])
        for line in text.splitlines():
            page.append([None, *(float(c) if "." in c else c for c in line.split(","))])
    book.save(data := io.BytesIO())
    return data.getvalue()


@pytest.fixture
def read(tmp_path):
    """Provide a function that saves some contents as a file, and reads it as a NetworkX graph."""

    def graph(content, name="net.csv", **keys):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return iterlearn.network(
            scenario(network={"kind": "file", "path": tmp_path / name, **keys})
        )

    return graph


def weights(graph):
    return {(u, v): w for u, v, w in graph.edges(data="weight")}


@pytest.mark.parametrize("text", [CLEAN, MATRIX], ids=["list", "matrix"])
@pytest.mark.parametrize(
    "saved",
    [
        str,
        lambda t: t.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda t: t.replace("\n", "\r"),
        lambda t: t.encode("cp1252"),
        lambda t: t.replace(",", "\t").encode("utf-16"),
        lambda t: t.replace(",", ";").replace(".", ","),
        lambda t: "sep=;\n" + t.replace(",", ";"),
        lambda t: t.replace(",", " , "),
        lambda t: "Our survey,,\n\n" + t.replace("\n", ",\n,,\n"),
        lambda t: f"```\n{t}```\n".replace("João", "João\u00a0"),
        lambda t: "# collected in May\n" + t,
        lambda t: "\n".join(",".join(f'"{c}"' for c in line.split(",")) for line in t.splitlines()),
        workbook,
    ],
)
def test_a_table_gives_the_same_network_however_it_was_saved(read, text, saved):
    assert weights(read(saved(text))) == EDGES


@pytest.mark.parametrize(
    "header", ["Source,Target,Weight", "FROM,TO,weight", "Teacher,Learner,Strength", ""]
)
def test_the_usual_headers_are_recognised(read, header):
    assert weights(read(CLEAN.replace("source,target,weight", header))) == EDGES


def test_columns_in_any_order_parallel_edges_and_isolated_seats(read):
    graph = read("note,learner,teacher\nx,b,a\ny,b,a\nz,,c\n")
    assert (weights(graph), list(graph)) == ({("a", "b"): 2}, ["a", "b", "c"])
    assert weights(read("source,target\na,b\na,a\n", directed=False)) == {
        ("a", "b"): 1,
        ("b", "a"): 1,
        ("a", "a"): 1,
    }
    assert set(read("Source,Target,Type\na,b,Undirected\nb,c,Directed\n").edges) == {
        ("a", "b"),
        ("b", "a"),
        ("b", "c"),
    }


def test_a_bare_matrix_numbers_its_seats_and_the_row_teaches_the_column(read):
    graph = read("0,1,0,0\n0,0,0,0\n0,3,0,0\n0,0,0,0\n")
    assert (weights(graph), len(graph)) == ({("1", "2"): 1, ("3", "2"): 3}, 4)


@pytest.mark.parametrize(
    ("text", "message", "cure", "edges"),
    [
        (
            "ego,alter\nx,y\n",
            "header or an edge.*`source` and `target`",
            {"source": "alter", "target": "ego"},
            [("y", "x")],
        ),
        ("x,y\nz,w\n", "header = false", {"header": False}, [("x", "y"), ("z", "w")]),
        ("0,1\n0,0\n", "matrix or an edge list.*format", {"format": "matrix"}, [("1", "2")]),
        (
            "source;target;weight\nx;y;1,500\n",
            "line 2.*decimal mark or a thousands.*`decimal`",
            {"decimal": ","},
            [("x", "y")],
        ),
        (
            workbook("source,target\nx,y", 2),
            "sheets Sheet, Sheet1.*`sheet`",
            {"sheet": "sheet1"},
            [("x", "y")],
        ),
    ],
    ids=range(5),
)
def test_an_ambiguous_file_names_the_key_that_settles_it(read, text, message, cure, edges):
    with pytest.raises(iterlearn.InputError, match=message):
        read(text)
    assert list(read(text, **cure).edges) == edges


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("source,target,weight\na,b,-1\n", "n.csv", "line 2: has the weight -1"),
        ("source,target,weight\na,b,1\nb,c,\n", "n.csv", "line 3: column 3 needs a number"),
        ("source,target,weight\na,b,1,5\n", "n.csv", "line 2: has more cells"),
        ('source,target\n"a,b\nc,d\n', "n.csv", "never closed"),
        ("", "n.csv", "no rows"),
        ("1,2\n" * 6_000_001, "n.csv", "cells in n.csv is past the limit"),
        ("source,target\n", "n.csv", "no seats"),
        (b"PK\x03\x04 broken", "n.xlsx", "no readable xlsx"),
        ("<graphml", "n.graphml", "no readable graphml"),
        ("graph [" + "a [" * 5000, "n.gml", "no readable gml"),
        ("*Vertices 2\n*Arcs\n1 3\n", "n.net", "line 3"),
        ("*Vertices 999999999999\n", "n.net", "past the limit"),
    ],
    ids=range(12),
)
def test_a_wrong_file_is_refused_with_the_line_at_fault(read, content, name, message):
    with pytest.raises(iterlearn.InputError, match=message):
        read(content, name)


@pytest.mark.parametrize("ending", ENDINGS)
def test_every_export_reads_back(tmp_path, ending):
    graph = nx.DiGraph([(*pair, {"weight": w}) for pair, w in EDGES.items()])
    graph.add_edge("=cmd()", "two words", weight=3)
    graph.add_node("alone")
    write_network(scenario(network=graph), path := tmp_path / f"out{ending}")
    back = iterlearn.network(scenario(network={"kind": "file", "path": path}))
    assert (weights(back), set(back)) == (weights(graph), set(graph))
    assert ending not in (".csv", ".tsv") or b"'=cmd" in path.read_bytes()


def test_pajek_and_gml_without_labels(read):
    assert weights(read("*Vertices 3\n1\n2\n3\n*Arcs\n 1 2 4\n*Edges\n2 3\n", "n.net")) == {
        ("1", "2"): 4,
        ("2", "3"): 1,
        ("3", "2"): 1,
    }
    text = "graph [ node [ id 1 ] node [ id 2 ] edge [ source 1 target 2 value 2 ]"
    text += " edge [ source 1 target 2 ] ]"
    assert weights(read(text, "n.gml")) == {("1", "2"): 3, ("2", "1"): 3}


def test_node_attributes_set_founders_and_types(tmp_path):
    (tmp_path / "e.csv").write_text("from,to\nann,bob\nbob,ann\n")
    (tmp_path / "n.csv").write_text(
        "Name;Dialect;role\nbob;North;pupil\nann;South;\ncat;north;pedant\n"
    )
    town_scenario = scenario(
        network={"kind": "file", "path": tmp_path / "e.csv", "nodes": tmp_path / "n.csv"},
        start={"grammar": "a", "seats": {"c": {"dialect": "north"}}},
        learners=[
            {"name": "strict", "seats": {"role": "pedant"}, "policy": "map"},
            {"name": "rest"},
        ],
    )
    with pytest.warns(iterlearn.Notice, match="1 of 3 seats have no teacher"):
        founders = iterlearn.run(town_scenario).learners.query("generation == 0")
    assert founders[["seat", "grammar", "type"]].to_numpy().tolist() == [
        ["ann", "a", "rest"],
        ["bob", "c", "rest"],
        ["cat", "c", "strict"],
    ]


def test_seats_may_be_named_like_headers_or_comments(read):
    matrix = (
        ",parent,child,teacher,peer\nparent,0,3,0,0\nchild,0,0,0,1\nteacher,0,2,0,0\npeer,0,0,0,0\n"
    )
    expected = {("parent", "child"): 3, ("child", "peer"): 1, ("teacher", "child"): 2}
    assert (
        weights(read(matrix))
        == weights(read("child,peer,1\nparent,child,3\nteacher,child,2\n", format="edges"))
        == expected
    )
    assert list(read("source,target\n# 1,# 2\n").edges) == [("# 1", "# 2")]
    assert list(read("# a comment\nsource target\na b\n# one more\nb c\n").edges) == [
        ("a", "b"),
        ("b", "c"),
    ]
    with pytest.raises(iterlearn.InputError, match="lacks a row"):
        read("1,2,3,4\n0,1,0,0\n0,0,1,0\n0,0,0,1\n")


def test_a_likely_slip_in_a_label_gets_a_notice(tmp_path):
    (tmp_path / "e.csv").write_text("from,to\nAnn,Bob\nBob,ann\n")
    (tmp_path / "n.csv").write_text("id\nAnn\nBob\n")
    with pytest.warns(iterlearn.Notice) as notices:
        iterlearn.network(
            scenario(
                network={"kind": "file", "path": tmp_path / "e.csv", "nodes": tmp_path / "n.csv"}
            )
        )
    text = " ".join(str(notice.message) for notice in notices)
    assert "'Ann' and 'ann' differ only in case" in text
    assert "lacks 1 of the network's seats" in text
