"""Read GraphML and GEXF files, whichever XML namespace they use.

NetworkX's readers are not used, because they refuse blank numbers and a mix of directed and
undirected edges, and they drop default values and nested graphs.
"""

import re
from collections.abc import Iterator
from typing import TypeAlias
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from iterlearn.base.errors import InputError
from iterlearn.base.reading import decoded, notice
from iterlearn.networks.files.graphs import Graph, Link, normalised_number

_NUMBER_TYPES = ("int", "integer", "long", "float", "double", "short", "bigdecimal", "biginteger")
_BOOLEANS = {"true": "True", "1": "True", "false": "False", "0": "False"}

# These are the elements that declare each attribute's name, type and default, by their ids.
_Declarations: TypeAlias = dict[str | None, Element]


def _parse(path: str, data: bytes, root_tag: str) -> Element:
    """Parse an XML graph file and return its root element, which must be a `root_tag`.

    Namespaces are removed from all tags, because programs disagree about them.
    """
    try:
        try:
            root = ElementTree.fromstring(data)
        except ElementTree.ParseError:  # The file may not be in the encoding that it declares.
            root = ElementTree.fromstring(re.sub(r"\A\s*<\?xml.*?\?>", "", decoded(data)))
    except ElementTree.ParseError as error:
        advice = "Mend the XML there, or check that the file is whole."
        raise InputError(f"{path} is no readable {root_tag} file: {error}. {advice}") from None
    except (ValueError, LookupError) as error:
        advice = 'Save it as UTF-8, with encoding="UTF-8" in its first line.'
        raise InputError(
            f"{path} declares an encoding that is not read ({error}). {advice}"
        ) from None
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    if root.tag != root_tag or root.find("graph") is None:
        problem = f"it has no <graph> inside a <{root_tag}>. Set `format` to what it is."
        raise InputError(f"{path} is no readable {root_tag} file: {problem}")
    if len(graphs := root.findall("graph")) > 1:
        notice(f"{path} holds {len(graphs)} graphs, and the first is read. Save another by itself.")
    return root


def _value(text: str | None, declared_type: str | None) -> str:
    """Return an attribute's value as text, with one spelling for each number and truth value."""
    text, declared_type = (text or "").strip(), (declared_type or "").lower()
    if declared_type == "boolean":
        return _BOOLEANS.get(text.lower(), text)
    return normalised_number(text) if declared_type in _NUMBER_TYPES else text


def _required(path: str, element: Element, name: str) -> str:
    """Return an XML attribute of an element, and refuse the file if the element lacks it."""
    if (value := element.get(name)) is None:
        raise InputError(f"{path} has an element <{element.tag}> without its `{name}`. Add that.")
    return value


def _reconcile_nodes(path: str, graph: Graph, group_ids: set[str]) -> None:
    """Add the nodes that only edges mention, and drop edgeless nodes that only group others."""
    linked = dict.fromkeys(end for link in graph.links for end in (link.source, link.target))
    graph.nodes |= {node: {} for node in linked if node not in graph.nodes}
    graph.drop_groups(path, group_ids)


def read_graphml(path: str, data: bytes) -> Graph:
    """Read the nodes and edges of the first graph in a GraphML file, and of those nested in it."""
    root = _parse(path, data, "graphml")
    top = root.findall("graph")[0]
    if top.find(".//hyperedge") is not None:
        raise InputError(f"{path} has hyperedges. Write each as edges between pairs of nodes.")
    node_keys, edge_keys = (
        {key.get("id"): key for key in root.iter("key") if key.get("for", "all") in (tag, "all")}
        for tag in ("node", "edge")
    )
    graph = Graph()
    group_ids = set()
    for node in top.iter("node"):
        node_id = _required(path, node, "id")
        graph.nodes.setdefault(node_id, {}).update(_graphml_values(node, node_keys))
        if node.find("graph/node") is not None or "yfiles.foldertype" in node.attrib:
            group_ids.add(node_id)
    enclosing_graph = {child: subgraph for subgraph in top.iter("graph") for child in subgraph}
    for edge in top.iter("edge"):
        default = enclosing_graph.get(edge, top).get("edgedefault", top.get("edgedefault"))
        directed = _value(edge.get("directed", str(default == "directed")), "boolean") == "True"
        source, target = _required(path, edge, "source"), _required(path, edge, "target")
        graph.links.append(Link(source, target, directed, _graphml_values(edge, edge_keys)))
    # Programs make up ids such as n0 and n0::n1.
    graph.ids_are_labels = not all(re.fullmatch(r"n\d+(::n\d+)*", node) for node in graph.nodes)
    _reconcile_nodes(path, graph, group_ids)
    return graph


def _graphml_values(element: Element, keys: _Declarations) -> dict[str, str]:
    """Return the attributes of a GraphML node or edge by name, including those set by default."""
    defaults = [(key, default) for key in keys.values() for default in key.findall("default")]
    explicit = [(keys.get(entry.get("key")), entry) for entry in element.findall("data")]
    values: dict[str, str] = {}
    for key, entry in defaults + explicit:
        if len(entry):  # The editor yEd nests its drawing instructions here.
            values.update(_yed_values(entry))
        elif key is None:
            values[entry.get("key", "")] = _value(entry.text, None)
        elif "yfiles.type" not in key.attrib:
            name = key.get("attr.name") or key.get("id", "")
            values[name] = _value(entry.text, key.get("attr.type"))
    return values


def _yed_values(entry: Element) -> Iterator[tuple[str, str]]:
    """Yield the position, shape and label that the editor yEd stores, as (name, value) pairs."""
    for geometry in entry.iter("Geometry"):
        yield from ((axis, geometry.get(axis, "")) for axis in "xy")
    for shape in entry.iter("Shape"):
        yield "shape_type", shape.get("type", "")
    if labels := [*entry.iter("NodeLabel"), *entry.iter("EdgeLabel")]:
        yield "label", _value(labels[0].text, None)


def read_gexf(path: str, data: bytes) -> Graph:
    """Read the nodes and edges of the first graph in a GEXF file."""
    top = _parse(path, data, "gexf").findall("graph")[0]
    node_keys, edge_keys = (
        {key.get("id"): key for key in top.iterfind(f"attributes[@class='{tag}']/attribute")}
        for tag in ("node", "edge")
    )
    graph = Graph()
    group_ids = set()
    for node in top.iter("node"):
        values = _gexf_values(path, node, node_keys)
        node_id = _required(path, node, "id")
        graph.nodes[node_id] = values
        if node.find("nodes/node") is not None:
            group_ids.add(node_id)
        parents = [node.get("pid"), *(parent.get("for") for parent in node.iterfind("parents/*"))]
        group_ids.update(parent for parent in parents if parent and parent != node_id)
    dynamic_keys = {key.get("id") for key in top.iterfind("attributes[@mode='dynamic']/attribute")}
    titles = (key.get("title", "") for key_id, key in edge_keys.items() if key_id in dynamic_keys)
    weight_titles = [title for title in titles if title.lower() == "weight"]
    for edge in top.iter("edge"):
        directed = edge.get("type", top.get("defaultedgetype", "")).lower() == "directed"
        source, target = _required(path, edge, "source"), _required(path, edge, "target")
        values = _gexf_values(path, edge, edge_keys)
        if (weight := _dynamic_weight(edge, edge_keys, dynamic_keys)) is not None:
            values["weight"] = weight
        if "weight" in values:  # Gephi titles it "Weight", and all edges must use one spelling.
            values |= dict.fromkeys(weight_titles, values["weight"])
        graph.links.append(Link(source, target, directed, values))
    _reconcile_nodes(path, graph, group_ids)
    return graph


def _dynamic_weight(edge: Element, keys: _Declarations, dynamic: set[str | None]) -> str | None:
    """Return the last of a GEXF edge's weights over time, which overrules its static weight.

    `dynamic` holds the ids of the attributes that are declared to change over time.
    """
    for entry in reversed(edge.findall("attvalues/attvalue")):
        key_id = entry.get("for", entry.get("id"))
        title = keys[key_id].get("title", "") if key_id in keys else ""
        is_dynamic = key_id in dynamic or entry.attrib.keys() & {"start", "end", "timestamp"}
        if is_dynamic and "weight" in (key_id, title.lower()):
            return entry.get("value")
    return None


def _gexf_values(path: str, element: Element, keys: _Declarations) -> dict[str, str]:
    """Return the attributes of a GEXF node or edge by name, including those set by default."""
    defaults = {
        key_id: key.findtext("default")
        for key_id, key in keys.items()
        if key.find("default") is not None
    }
    explicit = [
        (entry.get("for", entry.get("id")), entry.get("value"))
        for entry in element.iterfind("attvalues/attvalue")
    ]
    some_key_has_two_values = len(set(explicit)) > len(dict(explicit))
    if some_key_has_two_values:
        notice(f"{path} has attributes that change over time. The last value of each is read.")
    values = {}
    for key_id, text in (defaults | dict(explicit)).items():
        declaration = keys[key_id].attrib if key_id in keys else {}
        name = declaration.get("title") or key_id or ""
        values[name] = _value(text, declaration.get("type"))
    for name in ("start", "end"):
        if name in element.attrib:
            values[name] = normalised_number(element.attrib[name])
    for name in ("label", "pid", "weight"):
        if name in element.attrib:
            values[name] = element.attrib[name]
    return values
