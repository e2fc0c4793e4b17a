"""GraphML, GML, GEXF and Pajek files."""

import io
import re
from typing import Any

import networkx as nx

from iterlearn.base import limits
from iterlearn.base.errors import InputError, brief, suggestion
from iterlearn.base.reading import decoded, read_bytes
from iterlearn.networks.files.edges import Edges
from iterlearn.networks.network import as_label, node_text


def read(path: str, kind: str, weight: str | None, label: str | None) -> Edges:
    text = decoded(read_bytes(path)).replace("\r\n", "\n").replace("\r", "\n")
    if kind == "pajek":
        return _pajek(path, text)
    try:
        graph = _parse(text, kind)
    except Exception as error:  # the parsers raise many types on damaged files
        problem = f"{path} is no readable {kind} file ({brief(str(error))}). Export it again."
        raise InputError(problem) from None
    columns, edges = node_text(graph), Edges()
    label = label or _naming_attribute(graph, kind, columns)
    if label not in (None, "id") and label not in columns:
        raise InputError(
            f"{path} has no node attribute {label!r}. {suggestion(str(label), columns)}"
        )
    labels = columns.pop(label) if label in columns else [as_label(node) for node in graph]
    if len(set(labels)) < len(labels) or "" in labels:
        raise InputError(f'{path} has repeated or empty labels. Set label = "id".')
    for seat, name in enumerate(labels):
        edges.describe(name, {key: values[seat] for key, values in columns.items()})
    named = dict(zip(graph, labels, strict=True))
    present = {key.lower(): key for *_, data in graph.edges(data=True) for key in data}
    if weight is not None and weight.lower() not in present:
        raise InputError(f"{path} has no edge attribute {weight!r}. {suggestion(weight, present)}")
    usual = ["weight", "value"] if kind == "gml" else ["weight"]
    key = next(
        (present[k] for k in ([weight.lower()] if weight else usual) if k in present), "weight"
    )
    default = graph.graph.get("edge_default", {}).get(key, 1)
    for u, v, value in graph.edges(data=key, default=default):
        try:
            edges.add(named[u], named[v], float(value), graph.is_directed())
        except (ValueError, TypeError):
            raise InputError(f"{path}: the edge {u} → {v} has the weight {brief(value)}.") from None
    return edges


def _parse(text: str, kind: str) -> Any:
    if kind == "gml":
        # NetworkX refuses parallel edges unless the file announces them.
        if "multigraph" not in text:
            text = re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", text, count=1)
        return nx.parse_gml(text, label=None)
    text = re.sub(r"\A\s*<\?xml.*?\?>", "", text)  # its encoding no longer applies
    return nx.parse_graphml(text) if kind == "graphml" else nx.read_gexf(io.BytesIO(text.encode()))


def _naming_attribute(graph: Any, kind: str, columns: dict[str, list[str]]) -> str | None:
    """The attribute that holds the names people use, where the ids are only a program's."""
    if kind == "graphml" and not all(re.fullmatch(r"n\d+", node) for node in graph):
        return None
    usable = (
        key for key in ("label", "name") if len(set(columns.get(key, ())) - {""}) == len(graph)
    )
    return next(usable, None)


def _pajek(path: str, text: str) -> Edges:
    # NetworkX's reader fails on vertices without labels, and on files with both arcs and edges.
    labels: list[str] = []
    links: list[tuple[int, int, float, bool]] = []
    section, row = "", 0
    for number, line in enumerate(text.split("\n"), start=1):
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)]
        if not words or words[0].startswith("%"):
            continue
        try:
            if words[0].startswith("*"):
                section, row = words[0].lower(), 0
                if section in ("*partition", "*vector") or (section == "*vertices" and labels):
                    break
                if section == "*vertices":
                    limits.within(int(words[1]), limits.NETWORKX_SEATS, "seats", "Use fewer.")
                    labels = [str(i + 1) for i in range(int(words[1]))]
                continue
            if section == "*vertices" and len(words) > 1:
                labels[_vertex(words[0], labels)] = re.sub(r"&#(\d{1,5});", _character, words[1])
            elif section in ("*arcs", "*edges"):
                u, v = (_vertex(word, labels) for word in (words[0], words[1]))
                weighted = len(words) > 2 and not words[2].isalpha()
                links.append((u, v, float(words[2]) if weighted else 1, section == "*arcs"))
            elif section in ("*arcslist", "*edgeslist"):
                u, *others = (_vertex(word, labels) for word in words)
                links += [(u, v, 1, section == "*arcslist") for v in others]
            elif section == "*matrix":
                if len(words) != len(labels) or row >= len(labels):
                    raise ValueError
                links += [(row, v, float(w), True) for v, w in enumerate(words) if float(w)]
                row += 1
            elif section != "*vertices":
                raise ValueError
        except InputError:
            raise
        except (ValueError, IndexError):
            raise InputError(
                f"{path}, line {number}: cannot read {brief(line.strip())} as Pajek. Check that it "
                "follows *Vertices, *Arcs or *Edges, and that its vertices exist."
            ) from None
    if len(set(labels)) < len(labels):
        raise InputError(f"{path} gives two vertices the same label. Rename one.")
    return Edges({label: seat for seat, label in enumerate(labels)}, links)


def _vertex(word: str, labels: list[str]) -> int:
    if not 1 <= int(word) <= len(labels):
        raise ValueError
    return int(word) - 1


def _character(number: re.Match[str]) -> str:
    return chr(int(number[1]))
