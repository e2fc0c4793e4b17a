"""Write a network in a format that other programs, and the `file` topology, read."""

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
# These names have a special meaning in each format, so a node attribute cannot use them.
_RESERVED_NAMES = {
    ".gml": {"id", "label"},
    ".gexf": {"id", "label", "pid", "start", "end", "viz", "parents", "spells"},
    ".net": {"id"},
}


def exported(graph: nx.DiGraph, ending: str) -> bytes:
    """Return the graph as a file's contents, in the format of an `ending` such as ".gml".

    The contents are read back as a check, and a format that would lose a seat's label is refused.
    """
    write = _as_edge_list if ending in (".csv", ".tsv") else _as_graph_file
    try:
        data = write(graph, ending)
    except nx.NetworkXError as error:
        raise InputError(f"{ending} cannot hold this network ({error}). Use .graphml.") from None
    can_be_read_back = len(data) <= limits.FILE_BYTES
    if can_be_read_back and (lost_labels := set(graph) - _labels_read_back(data, ending)):
        alternative = ".net" if ending == ".graphml" else ".graphml"
        # One bad label can spoil the whole file, so show the one that is most likely to blame.
        example = max(
            lost_labels, key=lambda label: (not label.isprintable(), label != label.strip(), label)
        )
        raise InputError(
            f"{ending} cannot hold a label such as {brief(example)}. Use {alternative}."
        )
    return data


def _as_edge_list(graph: nx.DiGraph, ending: str) -> bytes:
    """Write CSV or TSV with a row for each edge, and a row for each seat that has no edge."""
    text = io.StringIO()
    # Without double quotes round it, a label such as 'a' would be read back without its own.
    has_single_quotes = any(label.endswith("'") for label in graph)
    writer = csv.writer(
        text,
        delimiter="," if ending == ".csv" else "\t",
        lineterminator="\n",
        quoting=csv.QUOTE_NONNUMERIC if has_single_quotes else csv.QUOTE_MINIMAL,
    )
    writer.writerow(["source", "target", "weight"])
    writer.writerows(
        (as_text(teacher), as_text(learner), weight)
        for teacher, learner, weight in graph.edges(data="weight")
    )
    writer.writerows((as_text(seat), "", "") for seat in nx.isolates(graph))
    return text.getvalue().encode("utf-8-sig")  # Excel needs the byte-order mark to read UTF-8.


def _as_graph_file(graph: nx.DiGraph, ending: str) -> bytes:
    """Write GraphML, GML, GEXF or Pajek, renaming any attribute whose name the format reserves."""
    reserved = _RESERVED_NAMES.get(ending, set())
    if ending == ".graphml" and all(re.fullmatch(r"n\d+", node) for node in graph):
        # Ids such as n0 look automatic, so a reader would prefer these attributes as the labels.
        reserved = {"label", "name"}
    graph = graph.copy()
    names = {name for _, attributes in graph.nodes(data=True) for name in attributes}
    for name in sorted(names & reserved):
        new_name = f"{name}_"
        while new_name in names:
            new_name += "_"
        notice(
            f"{ending} has its own use for {name!r}, so that attribute is written as {new_name!r}."
        )
        for _, attributes in graph.nodes(data=True):
            if name in attributes:
                attributes[new_name] = attributes.pop(name)
    if ending == ".net":
        for _, attributes in graph.nodes(data=True):
            attributes |= {name: _escaped_for_pajek(value) for name, value in attributes.items()}
        graph = nx.relabel_nodes(graph, _escaped_for_pajek)
    data = io.BytesIO()
    _WRITERS.get(ending, nx.write_pajek)(graph, data)
    return data.getvalue()


def _escaped_for_pajek(text: str) -> str:
    """Replace quotes, tabs and line breaks with codes such as &#34;, the only escape Pajek has."""
    return re.sub(r'"|&(?=#)|[^\S ]', lambda match: f"&#{ord(match[0])};", text)


def _labels_read_back(data: bytes, ending: str) -> set[str]:
    """Return the labels that the `file` topology finds in these contents, or none if it fails."""
    with tempfile.TemporaryDirectory() as folder, reading(Path(folder)):
        Path(folder, f"ties{ending}").write_bytes(data)
        try:
            return set(read_network(f"ties{ending}").labels)
        except InputError:
            return set()
