"""The `file` topology: which reader a network file needs, and a table of its nodes."""

import re
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from iterlearn.base.errors import InputError, at
from iterlearn.base.fields import AnyCase, Label
from iterlearn.base.reading import decoded, notice, read_bytes
from iterlearn.base.tables import Sheet, heading, read_table, table_in
from iterlearn.networks.files import forms, tables
from iterlearn.networks.files.edge_lists import Names
from iterlearn.networks.files.edges import Edges
from iterlearn.networks.files.gml import read_gml
from iterlearn.networks.files.graphs import Graph
from iterlearn.networks.files.pajek import read_pajek
from iterlearn.networks.files.plain import read_edgelist, read_matrix_market
from iterlearn.networks.files.xml_graphs import read_gexf, read_graphml
from iterlearn.networks.network import Network
from iterlearn.networks.topologies import topology

Format = Literal["edges", "matrix", "graphml", "gml", "gexf", "pajek"]
_ID_COLUMNS = ("id", "node", "seat", "name", "label", "vertex")


@topology(name="file")
def read_network(
    path: str,
    directed: bool | None = None,
    format: Annotated[Format, AnyCase] | None = None,
    header: bool | None = None,
    source: Label | None = None,
    target: Label | None = None,
    weight: Label | None = None,
    label: str | None = None,
    sheet: Label | None = None,
    decimal: Literal[".", ","] | None = None,
    nodes: str | None = None,
) -> Network:
    """A network from a table or a graph file. docs/networks.md explains each key."""
    with at("path"):
        data = read_bytes(path)
        text = (
            ""
            if data.startswith(b"PK") and b"\0" in data
            else re.sub(r"\r\n?", "\n", decoded(data))
        )
        kind = format or forms.declared(path, text)
    tabular = {
        "header": header,
        "source": source,
        "target": target,
        "sheet": sheet,
        "decimal": decimal,
    }
    foreign = {"label": label} if kind in (None, "edges", "matrix") else tabular
    foreign |= {"label": label, "weight": weight} if kind in ("pajek", "matrix market") else {}
    for key in (key for key, value in foreign.items() if value is not None):
        raise InputError("does not apply to this kind of file. Remove it.", key)
    with at("path"):
        if kind in (None, "edges", "matrix"):
            table = table_in(data, Path(path).name, sheet)
            table.decimal = decimal
            edges = tables.read(table, kind, header, Names(source, target, weight))
        elif kind == "pajek":
            edges = read_pajek(path, text)
        elif kind == "matrix market":
            edges = read_matrix_market(path, text)
        else:
            edges = _graph(path, kind, data, text).edges(path, weight, label)
    if nodes is not None:
        with at("nodes"):
            _add_nodes(edges, read_table(nodes))
    spellings: dict[str, str] = {}
    for name in edges.seats:
        if (other := spellings.setdefault(name.casefold().removesuffix(".0"), name)) != name:
            how = "in case" if other.casefold() == name.casefold() else "by .0"
            notice(f"{path}: {other!r} and {name!r} differ only {how}, and are two seats.")
            break
    columns = {
        name: [values.get(seat, "") for seat in range(len(edges.seats))]
        for name, values in edges.attributes.items()
    }
    teachers, learners, weights, arrows = np.array(edges.rows, dtype=float).reshape(-1, 4).T
    if not edges.seats:
        raise InputError(f"{path} holds no seats.", "path")
    one_way = arrows > 0 if directed is None else directed
    return Network.from_edges(list(edges.seats), teachers, learners, weights, one_way, columns)


def _graph(path: str, kind: str | None, data: bytes, text: str) -> Graph:
    if kind in ("graphml", "gexf"):  # XML declares its own encoding
        return (read_graphml if kind == "graphml" else read_gexf)(path, data)
    return (read_gml if kind == "gml" else read_edgelist)(path, text)


def _add_nodes(edges: Edges, sheet: Sheet) -> None:
    for top, row in enumerate(sheet.rows[:30]):
        names = [heading(cell) for cell in row.cells]
        found = [names.index(name) for name in _ID_COLUMNS if name in names]
        if found:
            # A table may have both an id and a name. The edges show which of them they use.
            body = sheet.rows[top + 1 :]
            key = max(found, key=lambda c: sum(node.cell(c) in edges.seats for node in body))
            break
    else:
        raise sheet.error(None, f"needs a header with a column named {', '.join(_ID_COLUMNS)}.")
    if edges.seats and not any(node.cell(key) in edges.seats for node in body):
        raise sheet.error(None, "names none of the network's seats. Use the same labels in both.")
    seen = set()
    for node in body:
        if not node.cell(key) or node.cell(key) in seen:
            raise sheet.error(node, f"its {row.cells[key]} is empty or repeated. Give each once.")
        seen.add(node.cell(key))
        values = {name: node.cell(c) for c, name in enumerate(row.cells) if name and c != key}
        edges.describe(node.cell(key), values)
    if absent := [name for name in edges.seats if name not in seen]:
        notice(f"{sheet.name} lacks {len(absent)} of the network's seats, such as {absent[0]!r}.")
