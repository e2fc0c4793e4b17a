"""Writing a network in a format that other programs, and the `file` topology, read."""

import csv
import io
from typing import Any

import networkx as nx

from iterlearn.base.errors import InputError
from iterlearn.base.tables import as_text

ENDINGS = (".csv", ".tsv", ".graphml", ".gml", ".gexf", ".net")


def exported(graph: Any, ending: str) -> bytes:
    if ending in (".csv", ".tsv"):
        text = io.StringIO()
        writer = csv.writer(text, delimiter="," if ending == ".csv" else "\t", lineterminator="\n")
        writer.writerow(["source", "target", "weight"])
        writer.writerows((as_text(u), as_text(v), w) for u, v, w in graph.edges(data="weight"))
        writer.writerows((as_text(seat), "", "") for seat in nx.isolates(graph))
        return text.getvalue().encode("utf-8-sig")  # the mark makes Excel read it as UTF-8
    data = io.BytesIO()
    writers = {".graphml": nx.write_graphml, ".gml": nx.write_gml, ".gexf": nx.write_gexf}
    try:
        writers.get(ending, nx.write_pajek)(graph, data)
    except nx.NetworkXError as error:
        raise InputError(f"{ending} cannot hold this network ({error}). Use .graphml.") from None
    return data.getvalue()
