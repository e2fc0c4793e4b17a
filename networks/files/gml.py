"""GML, as igraph, Gephi, NetLogo and NetworkX write it.

NetworkX's reader takes 5e-05 for 5, and refuses NaN, bare words and a direction on an edge.
"""

import html
import re
from typing import NamedTuple

from iterlearn.base import limits
from iterlearn.base.errors import InputError, brief
from iterlearn.base.reading import notice
from iterlearn.networks.files.graphs import Graph, Link, number_text

_TOKEN = re.compile(r'\n|#[^\n]*|"[^"]*"?|[\[\]]|[^\s\[\]"]+')


class _Block(NamedTuple):
    """What stands between two brackets."""

    name: str
    line: int
    values: dict[str, str]
    blocks: "list[_Block]"

    def named(self, name: str) -> "list[_Block]":
        return [block for block in self.blocks if block.name.lower() == name]


def _error(path: str, line: int, problem: str) -> InputError:
    return InputError(f"{path} is no readable gml file: on line {line}, {problem}")


def _parsed(path: str, text: str) -> _Block:
    stack, key, line = [_Block("", 1, {}, [])], None, 1
    for found in _TOKEN.finditer(text):
        token = found[0]
        line += token.count("\n")
        if token[0] in "\n#":
            continue
        if key is None and token == "]" and len(stack) > 1:
            stack.pop()
        elif key is None and token[0] not in '[]"':
            key = token
        elif key is None or token == "]" or token.count('"') == 1:
            problem = f"{brief(token, 30)} is out of place."
            raise _error(path, line, f"{problem} Give each key one value, and quote text.")
        elif token == "[":
            if len(stack) > limits.NESTING:
                raise _error(path, line, f"brackets are nested past the limit of {limits.NESTING}.")
            stack.append(block := _Block(key, line, {}, []))
            stack[-2].blocks.append(block)
            key = None
        else:
            stack[-1].values[key], key = _value(token), None
    if len(stack) > 1:
        raise _error(
            path, stack[-1].line, "a bracket is never closed. Check that the file is whole."
        )
    return stack[0]


def _value(token: str) -> str:
    if token[0] != '"':
        return number_text(token)
    return re.sub(r"&#(\d{1,6});|&#?\w+;", _character, token[1:-1])


def _character(entity: re.Match[str]) -> str:
    return chr(int(entity[1])) if entity[1] else html.unescape(entity[0])


def read_gml(path: str, text: str) -> Graph:
    tops, graph = _parsed(path, text).named("graph"), Graph(weights=("weight", "value"))
    if not tops:
        raise _error(path, 1, "no `graph [` follows. Set `format` to what the file is.")
    if len(tops) > 1:
        notice(f"{path} holds {len(tops)} graphs, and the first is read. Save another by itself.")
    for node in tops[0].named("node"):
        if (name := node.values.pop("id", None)) is None or name in graph.nodes:
            raise _error(path, node.line, "a node's id is missing or repeated. Give each its own.")
        graph.nodes[name] = node.values
    usual = tops[0].values.get("directed", "0")
    for _, line, values, _ in tops[0].named("edge"):
        source, target = values.pop("source", ""), values.pop("target", "")
        if source not in graph.nodes or target not in graph.nodes:
            raise _error(path, line, "an edge's source or target is no node's id. Add that node.")
        directed = values.pop("directed", usual).lower() not in ("0", "false")
        graph.links.append(Link(source, target, directed, values))
    return graph
