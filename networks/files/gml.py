"""Read GML files, as igraph, Gephi, NetLogo and NetworkX write them.

NetworkX's reader is not used, because it takes 5e-05 for 5, and refuses NaN, unquoted words
and a direction on an edge.
"""

import html
import re
from typing import NamedTuple

from iterlearn.base import limits
from iterlearn.base.errors import InputError, brief
from iterlearn.base.reading import notice
from iterlearn.networks.files.graphs import Graph, Link, normalised_number

# A token is a line break, a comment, quoted text, a bracket or an unquoted word.
_TOKEN = re.compile(r'\n|#[^\n]*|"[^"]*"?|[\[\]]|[^\s\[\]"]+')


class _Block(NamedTuple):
    """A named pair of brackets, such as `node [ id 1 ]`, with the values and blocks inside it."""

    name: str
    line: int
    values: dict[str, str]
    blocks: "list[_Block]"

    def children(self, name: str) -> "list[_Block]":
        """Return the blocks directly inside this one that have this name, in any letter case."""
        return [block for block in self.blocks if block.name.lower() == name]


def _error(path: str, line: int, problem: str) -> InputError:
    return InputError(f"{path} is no readable gml file: on line {line}, {problem}")


def _parse(path: str, text: str) -> _Block:
    """Parse GML into a tree of blocks, whose unnamed root stands for the whole file."""
    open_blocks = [_Block("", 1, {}, [])]
    key: str | None = None  # This is the key whose value comes next, if there is one.
    line = 1
    for match in _TOKEN.finditer(text):
        token = match[0]
        line += token.count("\n")
        if token[0] in "\n#":
            continue
        if key is None and token == "]" and len(open_blocks) > 1:
            open_blocks.pop()
        elif key is None and token[0] not in '[]"':
            key = token
        elif key is None or token == "]" or token.count('"') == 1:
            problem = f"{brief(token, 30)} is out of place."
            raise _error(path, line, f"{problem} Give each key one value, and quote text.")
        elif token == "[":
            if len(open_blocks) > limits.NESTING:
                raise _error(path, line, f"brackets are nested past the limit of {limits.NESTING}.")
            block = _Block(key, line, {}, [])
            open_blocks[-1].blocks.append(block)
            open_blocks.append(block)
            key = None
        else:
            open_blocks[-1].values[key] = _value(token)
            key = None
    if len(open_blocks) > 1:
        raise _error(
            path, open_blocks[-1].line, "a bracket is never closed. Check that the file is whole."
        )
    return open_blocks[0]


def _value(token: str) -> str:
    """Turn a token into text, removing its quotes and decoding entities such as &amp;."""
    if token[0] != '"':
        return normalised_number(token)
    return re.sub(r"&#(\d{1,6});|&#?\w+;", _decode_entity, token[1:-1])


def _decode_entity(entity: re.Match[str]) -> str:
    return chr(int(entity[1])) if entity[1] else html.unescape(entity[0])


def read_gml(path: str, text: str) -> Graph:
    """Read the nodes and edges of the first graph in a GML file."""
    graph_blocks = _parse(path, text).children("graph")
    graph = Graph(weight_names=("weight", "value"))
    if not graph_blocks:
        raise _error(path, 1, "no `graph [` follows. Set `format` to what the file is.")
    if len(graph_blocks) > 1:
        notice(
            f"{path} holds {len(graph_blocks)} graphs, and the first is read. "
            "Save another by itself."
        )
    for node in graph_blocks[0].children("node"):
        node_id = node.values.pop("id", None)
        if node_id is None or node_id in graph.nodes:
            raise _error(path, node.line, "a node's id is missing or repeated. Give each its own.")
        graph.nodes[node_id] = node.values
    directed_by_default = graph_blocks[0].values.get("directed", "0")
    for _, line, values, _ in graph_blocks[0].children("edge"):
        source, target = values.pop("source", ""), values.pop("target", "")
        if source not in graph.nodes or target not in graph.nodes:
            raise _error(path, line, "an edge's source or target is no node's id. Add that node.")
        directed = values.pop("directed", directed_by_default).lower() not in ("0", "false")
        graph.links.append(Link(source, target, directed, values))
    # The editor yEd marks the boxes that it draws round other nodes.
    groups = {node for node, values in graph.nodes.items() if values.get("isGroup") == "1"}
    graph.drop_groups(path, groups)
    return graph
