"""Test the reading of networks in the formats of published collections. The data are invented."""

import gzip
import io
import warnings

import networkx as nx
import numpy as np
import pytest
import scipy.io
from helpers import scenario
from hypothesis import given, settings
from hypothesis import strategies as st

import iterlearn
from iterlearn.base import limits

ONE_WAY = {("1", "2"): 2, ("2", "3"): 5e-05, ("3", "1"): 1, ("3", "4"): 7}
BOTH_WAYS = ONE_WAY | {(b, a): weight for (a, b), weight in ONE_WAY.items()}
UNWEIGHTED = dict.fromkeys(ONE_WAY, 1)
MIXED = {("a", "b"): 1, ("b", "c"): 1, ("c", "b"): 1}


def lines(pattern):
    """Format a line for each edge of ONE_WAY: row number i, teacher a, learner b and weight w."""
    rows = enumerate(ONE_WAY.items(), 1)
    return "".join(pattern.format(i=i, a=a, b=b, w=w) + "\n" for i, ((a, b), w) in rows)


def graphml(body, keys="", start='<graphml xmlns="http://graphml.graphdrawing.org/xmlns/graphml">'):
    return f'{start}{keys}<graph edgedefault="directed">{body}</graph></graphml>'


def gexf(nodes, edges, attributes=""):
    body = f"{attributes}<nodes>{nodes}</nodes><edges>{edges}</edges>"
    graph = f'<graph defaultedgetype="directed">{body}'
    return f'<gexf xmlns="http://www.gexf.net/1.3">{graph}</graph></gexf>'


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    def graph(content, name="net.txt", **keys):
        """Save the content as a file, and return its graph, its weights and its joined notices."""
        path = tmp_path_factory.getbasetemp() / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        with warnings.catch_warnings(record=True, action="always") as caught:
            network = iterlearn.network(scenario(network={"kind": "file", "path": path, **keys}))
        messages = [str(warning.message) for warning in caught]
        notices = " ".join(text for text in messages if "no teacher" not in text)
        return network, {(u, v): w for u, v, w in network.edges(data="weight")}, notices

    return graph


GML_NODES = "".join(f"node [ id {i} label-color 9.9 age NaN ]\n" for i in "1234")
BY_NUMBER = {"source": 2, "target": 3}
# Each case has a file's contents, the scenario's keys, and the expected weights.
READABLE = {
    "konect": ("% sym positive\n% 4 4 4\n" + lines("{a} {b} {w} 120000000{i}"), {}, BOTH_WAYS),
    "konect, one way": ("% asym unweighted\n" + lines("{a}\t{b}"), {}, UNWEIGHTED),
    "snap": ("# Undirected graph: ours, made up\n" + lines("{a}\t{b}\t{w}"), {}, BOTH_WAYS),
    "comments": ("%ours, from May\n" + lines("{a} {b} {w}") + "% the end\n", {}, ONE_WAY),
    "gzip": (gzip.compress(lines("{a},{b},{w}").encode()), {}, ONE_WAY),
    "write.table": ('"from" "to" "weight"\n' + lines('"{i}" "{a}" "{b}" {w}'), {}, ONE_WAY),
    "unquoted": ("from\tto\tweight\n" + lines("{i}\t{a}\t{b}\t{w}"), {}, ONE_WAY),
    "write.csv": ('"","V1","V2"\n' + lines('"{i}",{a},{b}'), {}, UNWEIGHTED),
    "to_csv": (",0,1\n" + lines("{i},{a},{b}"), {"header": True}, UNWEIGHTED),
    "index": (",ego,alter\n" + lines("{i}0,{a},{b}"), BY_NUMBER, UNWEIGHTED),
    "contacts": (lines("{i}0 {a} {b} x y"), BY_NUMBER, UNWEIGHTED),
    "numbers": (lines("x {a} {b} y {w}"), BY_NUMBER | {"weight": 5}, ONE_WAY),
    "numbers, header": ("t i j w\n" + lines("9 {a} {b} {w}"), BY_NUMBER | {"weight": 4}, ONE_WAY),
    "headers that are digits": ("0,1\n" + lines("{a},{b}"), {"source": 0, "target": 1}, UNWEIGHTED),
    "quoted commas": ("source target when\n" + lines('{a} {b} "[1, 2]"'), {}, UNWEIGHTED),
    "write_edgelist": (lines("{a} {b} {{'k': 'x, y', 'weight': np.float64({w})}}"), {}, ONE_WAY),
    "matrix market": (
        "%MatrixMarket matrix coordinate real general\n4 4 4\n" + lines("{a} {b} {w}"),
        {},
        ONE_WAY,
    ),
    "gml": (
        f"graph [\nCreator NetLogo\n{GML_NODES}"
        + lines("edge [ source {a} target {b} directed 1 weight {w} ]")
        + "]",
        {},
        ONE_WAY,
    ),
    "pajek": ("Our title\n*Vertices 4\n*Arcs\n" + lines("1: {a} {b} {w} c Blue"), {}, ONE_WAY),
    "pajek, two modes": ("*Vertices 3 1\n*Matrix\n0 4\n", {}, {("1", "3"): 4, ("3", "1"): 4}),
    "graphml": (
        graphml('<edge source="a" target="b"/><edge source="b" target="c" directed=" false"/>'),
        {},
        MIXED,
    ),
    "gexf": (
        gexf("", '<edge source="a" target="b"/><edge source="b" target="c" type="mutual"/>'),
        {},
        MIXED,
    ),
    "names with commas": ("L, A;R, B\nR, B;L, A\nR, B;R, B\n", {"format": "edges"}, None),
}


@pytest.mark.parametrize("case", READABLE)
def test_a_clear_file_is_read_without_a_notice(read, case):
    content, keys, expected = READABLE[case]
    graph, weights, notices = read(content, **keys)
    assert weights == expected if expected else list(graph) == ["L, A", "R, B"]
    assert not notices


@settings(max_examples=15)
@given(st.integers(0, 10**6), st.booleans())
def test_what_libraries_write_reads_back(read, seed, directed):
    graph, rng = nx.gnp_random_graph(6, 0.6, seed, directed), np.random.default_rng(seed)
    graph = nx.relabel_nodes(nx.compose(graph, nx.path_graph(6, type(graph))), lambda x: str(x + 1))
    for *_, values in graph.edges(data=True):
        values["weight"] = float(10 ** rng.uniform(-9, 9))
    expected = {(u, v): w for u, v, w in graph.to_directed().edges(data="weight")}

    def matrix_market(graph, file):
        symmetry = "general" if directed else "symmetric"
        scipy.io.mmwrite(file, nx.to_scipy_sparse_array(graph), symmetry=symmetry)

    for write in (nx.write_gml, nx.write_gexf, nx.write_graphml, nx.write_pajek, matrix_market):
        write(graph, file := io.BytesIO())
        assert read(gzip.compress(file.getvalue()), "net.gz")[1] == pytest.approx(expected)


def test_defaults_encodings_and_nested_graphs(read):
    keys = '<key id="t" for="node" attr.name="town"><default>Łódź</default></key>'
    keys += '<key id="w" for="edge" attr.name="weight"><default>3</default></key>'
    keys += '<key id="n" for="all" attr.name="age" attr.type="double"/>'
    inner = '<node id="a"><data key="n"> 31.0 </data></node><node id="b"><data key="n"/></node>'
    inner += '<edge source="a" target="b"/>'
    body = f'<node id="home"><graph edgedefault="undirected">{inner}</graph></node>'
    text = '<?xml version="1.0" encoding="ISO-8859-2"?>' + graphml(body, keys)
    graph, weights, notices = read(text.encode("iso-8859-2"), "n.graphml")
    assert dict(graph.nodes) == {"a": {"town": "Łódź", "age": "31"}, "b": {"town": "Łódź"}}
    assert (weights, "'home'" in notices) == ({("a", "b"): 3, ("b", "a"): 3}, True)
    town = '<attribute id="0" title="town"><default>Bath</default></attribute>'
    about = f'<attributes class="node">{town}</attributes>'
    nodes = (
        '<node id="a"/><node id="b"><attvalues><attvalue for="0" value="Ely"/></attvalues></node>'
    )
    graph = read(gexf(nodes, '<edge source="a" target="b"/>', about), "n.gexf")[0]
    assert dict(graph.nodes(data="town")) == {"a": "Bath", "b": "Ely"}
    assert "João" in read(graphml('<node id="João"/>').encode("cp1252"), "n.graphml")[0]


def test_a_pajek_project_gives_its_attributes_and_says_what_it_leaves(read):
    network = '*Vertices 2\n1 "a" 0.1 0.2 box ic Red\n2 "b"\n*Arcs :1 "x"\n1 2\n*Arcs :2 "y"\n1 2\n'
    graph, weights, notices = read(
        f"{network}*Network z\n{network}*Partition class\n*Vertices 2\n4\n5\n"
    )
    assert dict(graph.nodes) == {"a": {"ic": "Red", "class": "4"}, "b": {"class": "5"}}
    assert weights == {("a", "b"): 2}
    assert "2 networks" in notices
    assert "2 relations, whose weights are summed" in notices


def test_matrices_with_other_columns(read):
    expected = {("a b", "c"): 1, ("c", "7"): 2}
    body = "a b,0,1,0{}\nc,0,0,2{}\n7,0,0,0{}\n"
    _, weights, notices = read(",a b,c,7,notes\n" + body.format(",moved away", ",", ",3 sons"))
    assert (weights, "left out: notes" in notices) == (expected, True)
    assert read(",a.b,c,X7\n".replace(",c,", ",C,") + body.format(*[""] * 3))[1:] == (expected, "")
    assert read(",a.b,c,X7\n" + body.format(*[""] * 3))[1:] == (expected, "")
    totals = ",a b,c,7,All\n" + body.format(",1", ",2", ",0") + "All,0,1,2,3\n"
    assert read(totals)[1] == expected
    assert read(",a,b\na,FALSE,TRUE\nb,FALSE,FALSE\n")[1] == {("a", "b"): 1}
    _, weights, notices = read(",A.,C.,S.\n" + body.format(*[""] * 3))
    assert (weights, "taken for the same seats" in notices) == (expected, True)


@pytest.mark.parametrize(
    ("content", "message", "cure"),
    [
        (lines("150000000{i} {a} {b}"), "first column looks like a time", BY_NUMBER),
        (lines("{i}0 {a} {b}"), "first column looks like a time", BY_NUMBER),
        (
            lines("{a} {b} 130000000{i}000"),
            "third column looks like a time",
            {"source": 1, "target": 2},
        ),
        (lines("{i}00 {a} {b} x y"), "column 1 looks like a time", BY_NUMBER),
        (",ego,alter\n" + lines("{i},{a},{b}"), "row numbers and unknown headers", BY_NUMBER),
    ],
)
def test_an_ambiguous_column_is_refused_and_the_suggested_keys_work(read, content, message, cure):
    with pytest.raises(iterlearn.InputError, match=message):
        read(content)
    assert read(content, **cure)[1] == UNWEIGHTED


def test_a_slightly_suspicious_column_gets_a_notice(read):
    assert "third column looks like a time" in read(lines("{a} {b} 199{i}"))[2]
    assert "pandas' header" in read("0,1\n0,1\n1,2\n2,0\n")[2]
    assert "'2.0' and '2' differ only by .0" in read("from,to\n1,2.0\n2,1\n")[2]
    assert "only counts the rows" in read("0,1,2\n1,2,3\n2,3,1\n3,3,4\n")[2]
    assert "'when' looks like a time" in read("from,to,when\n" + lines("{a},{b},150000000{i}"))[2]


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("*Vertices 2\n*Arcs\n1 2 NA\n", "n.net", "line 3: the edge has the weight 'NA'"),
        ('*Vertices 2\n1 "a"\n1 "b"\n', "n.net", "line 3: vertex 1 comes twice"),
        (
            f"graph [ {GML_NODES} edge [ source 1 target 2 value NaN ] ]",
            "n.gml",
            "1 → 2 has the weight",
        ),
        (f"graph [ {GML_NODES} edge [ source 1 target 9 ] ]", "n.gml", "line 5, an edge's source"),
        ("0,1\na,b\nb,c\n", "n.csv", "0, 1 may be a header"),
        ("1 Ana\n2 Bo\n#\n1 2\n", "n.tgf", "TGF. yEd opens it"),
        ("nodedef>name VARCHAR\na\n", "n.txt", "GDF. Gephi opens it"),
        ("dl n=3\ndata:\n1 2\n", "n.txt", "UCINET DL. Gephi opens it"),
        ("digraph G {\n graph [ x=1 ]\n a -> b\n}", "n.txt", "DOT. Graphviz's gv2gml"),
        ('{"nodes": [], "links": []}', "n.json", "JSON.*node_link_graph"),
        ("a b\nb c d\nc a b d\n", "n.txt", "line 2: .*adjacency list.*read_adjlist"),
        ("1 2 3\n2 3 4\n", "n.adjlist", "adjacency list.*read_adjlist"),
        (",x,y,z\na,1,0,1\nb,1,1,0\nc,0,1,0\n", "n.csv", "two-mode"),
        ("% bip unweighted\n1 1\n1 2\n", "out.n", "two-mode"),
        ("4 4 4\n" + lines("{a} {b}"), "n.txt", "line 1: looks like Matrix Market's line of sizes"),
        ("%%MatrixMarket matrix coordinate real general\n2 2 1\n1 3 1\n", "n.mtx", "Line 3"),
        (
            "%%MatrixMarket matrix coordinate real general\n9 9 99999999999\n",
            "n.mtx",
            "past the limit",
        ),
        (gzip.compress(b"1 2\n" * 99)[:-9], "n.gz", "damaged gzip"),
    ],
    ids=range(18),
)
def test_an_unreadable_file_is_refused_with_the_reason(read, content, name, message):
    with pytest.raises(iterlearn.InputError, match=message):
        read(content, name)


def test_the_limit_holds_after_unpacking(read):
    with pytest.raises(iterlearn.InputError, match="unpacks to past the limit"):
        read(gzip.compress(bytes(limits.FILE_BYTES + 1), 1), "n.gz")


def test_an_example_finds_files_in_the_current_folder(cli, tmp_path):
    (tmp_path / "e.csv").write_text("from,to\na,b\n")
    given = 'network={kind="file", path="e.csv"}'
    assert cli("network", "chain", "--set", given, "--out", "o.csv")[0] == 0
    assert "a,b,1" in (tmp_path / "o.csv").read_text("utf-8-sig")
