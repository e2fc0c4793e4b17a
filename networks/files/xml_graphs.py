"""GraphML and GEXF, in whatever namespace a program wrote them.

NetworkX's readers refuse mixed direction and blank numbers, and drop defaults and nested graphs.
"""

import re
from collections.abc import Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from iterlearn.base.errors import InputError
from iterlearn.base.reading import decoded, notice
from iterlearn.networks.files.graphs import Graph, Link, number_text

_NUMBERS = ("int", "integer", "long", "float", "double", "short", "bigdecimal", "biginteger")
_TRUTHS = {"true": "True", "1": "True", "false": "False", "0": "False"}


def _root(path: str, data: bytes, kind: str) -> Element:
    """With plain tags, since programs disagree on the namespaces."""
    try:
        try:
            root = ElementTree.fromstring(data)
        except ElementTree.ParseError:  # an editor may have saved it in another encoding
            root = ElementTree.fromstring(re.sub(r"\A\s*<\?xml.*?\?>", "", decoded(data)))
    except ElementTree.ParseError as error:
        cure = "Mend the XML there, or check that the file is whole."
        raise InputError(f"{path} is no readable {kind} file: {error}. {cure}") from None
    except (ValueError, LookupError) as error:
        cure = 'Save it as UTF-8, with encoding="UTF-8" in its first line.'
        raise InputError(
            f"{path} declares an encoding that is not read ({error}). {cure}"
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != kind or root.find("graph") is None:
        problem = f"it has no <graph> inside a <{kind}>. Set `format` to what it is."
        raise InputError(f"{path} is no readable {kind} file: {problem}")
    if len(graphs := root.findall("graph")) > 1:
        notice(f"{path} holds {len(graphs)} graphs, and the first is read. Save another by itself.")
    return root


def _value(text: str | None, kind: str | None) -> str:
    text, kind = (text or "").strip(), (kind or "").lower()
    if kind == "boolean":
        return _TRUTHS.get(text.lower(), text)
    return number_text(text) if kind in _NUMBERS else text


def _needed(path: str, element: Element, name: str) -> str:
    if (value := element.get(name)) is None:
        raise InputError(f"{path} has an element <{element.tag}> without its `{name}`. Add that.")
    return value


def _finished(path: str, graph: Graph, groups: set[str]) -> Graph:
    """A node that only holds others is no seat. One that only an edge names is."""
    linked = dict.fromkeys(end for link in graph.links for end in link[:2])
    graph.nodes |= {node: {} for node in linked if node not in graph.nodes}
    if unlinked := groups - linked.keys():
        notice(f"{path}: nodes that only group others, such as {min(unlinked)!r}, are no seats.")
        graph.nodes = {node: x for node, x in graph.nodes.items() if node not in unlinked}
    return graph


def read_graphml(path: str, data: bytes) -> Graph:
    root, graph, groups = _root(path, data, "graphml"), Graph(), set()
    top = root.findall("graph")[0]
    if top.find(".//hyperedge") is not None:
        raise InputError(f"{path} has hyperedges. Write each as edges between pairs of nodes.")
    keys = {
        part: {x.get("id"): x for x in root.iter("key") if x.get("for", "all") in (part, "all")}
        for part in ("node", "edge")
    }

    def values(element: Element) -> dict[str, str]:
        own = keys[element.tag]
        given = [(key, default) for key in own.values() for default in key.findall("default")]
        found: dict[str, str] = {}
        for key, holder in given + [(own.get(x.get("key")), x) for x in element.findall("data")]:
            if len(holder):
                found |= dict(_drawn_by_yed(holder))
            elif key is None:
                found[holder.get("key", "")] = _value(holder.text, None)
            elif "yfiles.type" not in key.attrib:
                name = key.get("attr.name") or key.get("id", "")
                found[name] = _value(holder.text, key.get("attr.type"))
        return found

    within = {child: each for each in top.iter("graph") for child in each}
    for node in top.iter("node"):
        graph.nodes.setdefault(name := _needed(path, node, "id"), {}).update(values(node))
        groups |= {name} if node.find("graph/node") is not None else set()
    for edge in top.iter("edge"):
        usual = within.get(edge, top).get("edgedefault", top.get("edgedefault"))
        directed = _value(edge.get("directed", str(usual == "directed")), "boolean") == "True"
        ends = _needed(path, edge, "source"), _needed(path, edge, "target")
        graph.links.append(Link(*ends, directed, values(edge)))
    graph.named = not all(re.fullmatch(r"n\d+(::n\d+)*", node) for node in graph.nodes)
    return _finished(path, graph, groups)


def _drawn_by_yed(holder: Element) -> Iterator[tuple[str, str]]:
    for geometry in holder.iter("Geometry"):
        yield from ((name, geometry.get(name, "")) for name in "xy")
    for shape in holder.iter("Shape"):
        yield "shape_type", shape.get("type", "")
    for label in [*holder.iter("NodeLabel"), *holder.iter("EdgeLabel")][:1]:
        yield "label", _value(label.text, None)


def read_gexf(path: str, data: bytes) -> Graph:
    top, graph = _root(path, data, "gexf").findall("graph")[0], Graph()
    declared = {
        part: {x.get("id"): x for x in top.iterfind(f"attributes[@class='{part}']/attribute")}
        for part in ("node", "edge")
    }

    def values(element: Element) -> dict[str, str]:
        own = declared[element.tag]
        texts = {
            key: x.findtext("default") for key, x in own.items() if x.find("default") is not None
        }
        given = [
            (x.get("for", x.get("id")), x.get("value"))
            for x in element.iterfind("attvalues/attvalue")
        ]
        if len(set(given)) > len(dict(given)):
            notice(f"{path} has attributes that change over time. The last value of each is read.")
        found = {}
        for key, text in (texts | dict(given)).items():
            about = own[key].attrib if key in own else {}
            found[about.get("title") or key or ""] = _value(text, about.get("type"))
        numbers = {
            x: number_text(element.attrib[x]) for x in ("start", "end") if x in element.attrib
        }
        words = {x: element.attrib[x] for x in ("label", "pid", "weight") if x in element.attrib}
        return found | numbers | words

    groups = set()
    for node in top.iter("node"):
        graph.nodes[name := _needed(path, node, "id")] = values(node)
        groups |= {name} if node.find("nodes/node") is not None else set()
    for edge in top.iter("edge"):
        directed = edge.get("type", top.get("defaultedgetype", "")).lower() == "directed"
        ends = _needed(path, edge, "source"), _needed(path, edge, "target")
        graph.links.append(Link(*ends, directed, values(edge)))
    return _finished(path, graph, groups)
