"""Writing a network in a format that other programs, and the `file` topology, read."""

import csv
import io
import re
import tempfile
from pathlib import Path

import networkx as nx

from iterlearn.base import limits
from iterlearn.base.errors import InputError, brief
from iterlearn.base.reading import notice, reading
from iterlearn.base.tables import as_text
from iterlearn.networks.files.read import read_network

ENDINGS = (".csv", ".tsv", ".graphml", ".gml", ".gexf", ".net")
_WRITERS = {".graphml": nx.write_graphml, ".gml": nx.write_gml, ".gexf": nx.write_gexf}
# Node attributes that a format takes for its own.
_RESERVED = {
    ".gml": {"id", "label"},
    ".gexf": {"id", "label", "pid", "start", "end", "viz", "parents", "spells"},
    ".net": {"id"},
}


def exported(graph: nx.DiGraph, ending: str) -> bytes:
    """The file's contents. Refuses a format from which the same seats would not read back."""
    try:
        data = _table(graph, ending) if ending in (".csv", ".tsv") else _graph_file(graph, ending)
    except nx.NetworkXError as error:
        raise InputError(f"{ending} cannot hold this network ({error}). Use .graphml.") from None
    if len(data) <= limits.FILE_BYTES and (lost := set(graph) - _labels_in(data, ending)):
        other = ".net" if ending == ".graphml" else ".graphml"
        odd = max(lost, key=lambda label: (not label.isprintable(), label != label.strip(), label))
        raise InputError(f"{ending} cannot hold a label such as {brief(odd)}. Use {other}.")
    return data


def _table(graph: nx.DiGraph, ending: str) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text, delimiter="," if ending == ".csv" else "\t", lineterminator="\n")
    writer.writerow(["source", "target", "weight"])
    writer.writerows((as_text(u), as_text(v), w) for u, v, w in graph.edges(data="weight"))
    writer.writerows((as_text(seat), "", "") for seat in nx.isolates(graph))
    return text.getvalue().encode("utf-8-sig")  # the mark makes Excel read it as UTF-8


def _graph_file(graph: nx.DiGraph, ending: str) -> bytes:
    reserved = _RESERVED.get(ending, set())
    if ending == ".graphml" and all(re.fullmatch(r"n\d+", node) for node in graph):
        reserved = {"label", "name"}  # readers take such ids for a program's, and look for names
    graph, names = graph.copy(), {name for _, own in graph.nodes(data=True) for name in own}
    for name in sorted(names & reserved):
        other = f"{name}_"
        while other in names:
            other += "_"
        notice(f"{ending} has its own use for {name!r}, so that attribute is written as {other!r}.")
        for _, own in graph.nodes(data=True):
            if name in own:
                own[other] = own.pop(name)
    if ending == ".net":
        for _, own in graph.nodes(data=True):
            own |= {name: _for_pajek(value) for name, value in own.items()}
        graph = nx.relabel_nodes(graph, _for_pajek)
    data = io.BytesIO()
    _WRITERS.get(ending, nx.write_pajek)(graph, data)
    return data.getvalue()


def _for_pajek(text: str) -> str:
    """Pajek's quotes cannot be escaped, but it reads a character by its number."""
    return re.sub(r'"|&(?=#)|[^\S ]', lambda found: f"&#{ord(found[0])};", text)


def _labels_in(data: bytes, ending: str) -> set[str]:
    with tempfile.TemporaryDirectory() as folder, reading(Path(folder)):
        Path(folder, f"ties{ending}").write_bytes(data)
        try:
            return set(read_network(f"ties{ending}").labels)
        except InputError:
            return set()
