"""The `file` topology, which picks the reader for a network file and builds the network."""

import re
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from iterlearn.base.errors import InputError, at
from iterlearn.base.fields import AnyCase, Label
from iterlearn.base.frames import INLINE_NAME, TableSource, read_source
from iterlearn.base.reading import decoded, notice, read_bytes
from iterlearn.base.tables import Row, Sheet, heading, table_in
from iterlearn.networks.files import formats, tables
from iterlearn.networks.files.edge_lists import ColumnKeys
from iterlearn.networks.files.edges import Edges
from iterlearn.networks.files.gml import read_gml
from iterlearn.networks.files.graphs import Graph
from iterlearn.networks.files.pajek import read_pajek
from iterlearn.networks.files.text_formats import read_matrix_market, read_networkx_edge_list
from iterlearn.networks.files.xml_graphs import read_gexf, read_graphml
from iterlearn.networks.network import Network
from iterlearn.networks.topologies import topology

Format = Literal["edges", "matrix", "graphml", "gml", "gexf", "pajek"]
_ID_COLUMNS = ("id", "node", "seat", "name", "label", "vertex", "place")


@topology(name="file")
def read_network(
    path: TableSource,
    directed: bool | None = None,
    format: Annotated[Format, AnyCase] | None = None,
    header: bool | None = None,
    source: Label | None = None,
    target: Label | None = None,
    weight: Label | Literal[False] | None = None,
    label: str | None = None,
    sheet: Label | None = None,
    decimal: Literal[".", ","] | None = None,
    nodes: TableSource | None = None,
) -> Network:
    """Read a network from a table or a graph file. docs/how-to/network-files.md has each key."""
    name = path if isinstance(path, str) else INLINE_NAME
    data, text = b"", ""
    file_format: str | None = format
    if isinstance(path, str):
        with at("path"):
            data = read_bytes(path)
            is_workbook = data.startswith(b"PK") and b"\0" in data  # An xlsx file is a zip archive.
            text = "" if is_workbook else re.sub(r"\r\n?", "\n", decoded(data))
            file_format = format or formats.detect_format(path, text)
    elif format not in (None, "edges", "matrix"):
        raise InputError('should be "edges" or "matrix" for a frame.', "format")
    else:
        _refuse_keys(header=header, sheet=sheet, decimal=decimal)
    is_table = file_format in (None, "edges", "matrix")

    if is_table:
        _refuse_keys(label=label)
    else:
        _refuse_keys(header=header, source=source, target=target, sheet=sheet, decimal=decimal)
    if file_format in ("pajek", "matrix market"):
        _refuse_keys(weight=weight or None)
    if file_format == "matrix market":
        _refuse_keys(label=label)
    if file_format == "pajek" and label not in (None, "id"):
        raise InputError('can only be "id" for a Pajek file, to use the vertex numbers.', "label")

    with at("path"):
        columns = ColumnKeys(source, target, weight)
        if not isinstance(path, str):
            edges = tables.read(read_source(path), file_format, True, columns)
        elif is_table:
            table = table_in(data, Path(path).name, sheet)
            table.decimal = decimal
            edges = tables.read(table, file_format, header, columns)
        elif file_format == "pajek":
            edges = read_pajek(path, text, by_number=label == "id", weighted=weight is not False)
        elif file_format == "matrix market":
            edges = read_matrix_market(path, text)
        else:
            edges = _read_graph(path, file_format, data, text).to_edges(path, weight, label)
    if nodes is not None:
        with at("nodes"):
            add_node_table(edges, read_source(nodes))
    if not edges.seats:
        raise InputError(f"{name} holds no seats.", "path")
    _report_similar_labels(name, edges)
    return to_network(edges, directed, weighted=weight is not False)


def _refuse_keys(**keys: object) -> None:
    """Refuse any of these keys that the scenario sets, as they do not suit the file's format."""
    for key, value in keys.items():
        if value is not None:
            raise InputError("does not apply to this kind of file. Remove it.", key)


def _read_graph(path: str, file_format: str | None, data: bytes, text: str) -> Graph:
    """Read a file whose edges have named attributes. `text` is `data` after decoding."""
    # XML declares its encoding, so its readers get the bytes.
    if file_format == "graphml":
        return read_graphml(path, data)
    if file_format == "gexf":
        return read_gexf(path, data)
    if file_format == "gml":
        return read_gml(path, text)
    return read_networkx_edge_list(path, text)


def _report_similar_labels(path: str, edges: Edges) -> None:
    """Give a notice of the first two labels that differ only in case or by a final ".0"."""
    first_spellings: dict[str, str] = {}
    for label in edges.seats:
        earlier = first_spellings.setdefault(label.casefold().removesuffix(".0"), label)
        if earlier != label:
            how = "in case" if earlier.casefold() == label.casefold() else "by .0"
            notice(f"{path}: {earlier!r} and {label!r} differ only {how}, and are two seats.")
            return


def to_network(edges: Edges, directed: bool | None, weighted: bool = True) -> Network:
    """Build the network. Unless `directed` is None, it overrides each edge's direction.

    If it is not `weighted`, each tie has the weight 1, however often it is listed.
    """
    attributes = {
        name: [values.get(seat, "") for seat in range(len(edges.seats))]
        for name, values in edges.attributes.items()
    }
    teachers, learners, weights, directions = np.array(edges.rows, dtype=float).reshape(-1, 4).T
    is_directed = directions > 0 if directed is None else directed
    labels = list(edges.seats)
    if weighted:
        return Network.from_edges(labels, teachers, learners, weights, is_directed, attributes)
    arcs = np.column_stack([teachers, learners])
    is_tie, both_ways = weights != 0, np.logical_not(is_directed)
    arcs = np.unique(np.concatenate([arcs[is_tie], arcs[is_tie & both_ways, ::-1]]), axis=0)
    return Network.from_edges(labels, arcs[:, 0], arcs[:, 1], np.ones(len(arcs)), True, attributes)


def add_node_table(edges: Edges, sheet: Sheet) -> None:
    """Set the seats' attributes from a table with a row for each seat, adding any new seats."""
    head, body, label_column = _split_node_table(edges, sheet)
    if edges.seats and not any(row.cell(label_column) in edges.seats for row in body):
        raise sheet.error(None, "names none of the network's seats. Use the same labels in both.")
    listed = set()
    for row in body:
        label = row.cell(label_column)
        if not label or label in listed:
            problem = f"its {head.cells[label_column]} is empty or repeated. Give each once."
            raise sheet.error(row, problem)
        listed.add(label)
        attributes = {
            name: row.cell(column)
            for column, name in enumerate(head.cells)
            if name and column != label_column
        }
        edges.set_attributes(label, attributes)
    if absent := [label for label in edges.seats if label not in listed]:
        notice(f"{sheet.name} lacks {len(absent)} of the network's seats, such as {absent[0]!r}.")


def _split_node_table(edges: Edges, sheet: Sheet) -> tuple[Row, list[Row], int]:
    """Return a node table's header, the rows under it, and the index of its column of labels."""
    for index, head in enumerate(sheet.rows[:30]):
        headings = [heading(cell) for cell in head.cells]
        candidates = [headings.index(name) for name in _ID_COLUMNS if name in headings]
        if candidates:
            body = sheet.rows[index + 1 :]
            # A table may have both ids and names, so take the column that the edges use most.
            matches = [sum(row.cell(c) in edges.seats for row in body) for c in candidates]
            return head, body, candidates[matches.index(max(matches))]
    raise sheet.error(None, f"needs a header with a column named {', '.join(_ID_COLUMNS)}.")
