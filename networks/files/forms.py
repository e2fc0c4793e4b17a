"""What a network file says that it is, by its first lines or its ending."""

import re
from pathlib import Path

from iterlearn.base.errors import InputError

_ENDINGS = {
    ".graphml": "graphml",
    ".gml": "gml",
    ".gexf": "gexf",
    ".net": "pajek",
    ".paj": "pajek",
    ".tgf": "yEd TGF",
    ".adjlist": "adjacency list",
}
_SIGNS = {
    "matrix market": r"\A\s*%+MatrixMarket",
    "graphml": r"\A\s*<.*?<(\w+:)?graphml\b|\A\s*<graphml\b",
    "gexf": r"\A\s*<.*?<gexf\b|\A\s*<gexf\b",
    "Graphviz DOT": r"\A\s*(?:strict\s+)?(?:di)?graph\b[^\n,;\[]*\s*\{",
    "gml": r"^\s*graph\s*\[\s",
    "pajek": r"^\*vertices\s+\d",
    "networkx": r"\A(?:#[^\n]*\n|\n)*[^\n{]+[ ,;\t]\{(?:'[^\n]*)?\}$",
    "UCINET DL": r"\A\s*dl\b[\s,]*(?:n[rcm]?|format)\b",
    "GUESS GDF": r"\A\s*nodedef>",
    "NetDraw VNA": r"^\*(?:node|tie) data",
    "JSON": r'\A\s*(?:\{\s*"[^"\n]*"\s*:|\[\s*[\[{])',
    "adjacency list": r"\A#[^\n]*\n# GMT ",  # as NetworkX's write_adjlist begins
}
_TO_GRAPHML = "In Python, nx.write_graphml({}, 'ties.graphml') converts it."
_BY_GEPHI = "Gephi opens it, and exports GraphML or GEXF."
CONVERSIONS = {
    "UCINET DL": f"{_BY_GEPHI} UCINET exports Pajek.",
    "NetDraw VNA": _BY_GEPHI,
    "GUESS GDF": _BY_GEPHI,
    "yEd TGF": "yEd opens it, and saves GraphML.",
    "Graphviz DOT": "Graphviz's gv2gml converts it to GML.",
    "JSON": _TO_GRAPHML.format("nx.node_link_graph(json.load(open(FILE)))"),
    "adjacency list": _TO_GRAPHML.format("nx.read_adjlist(FILE, create_using=nx.DiGraph)")
    + " Add its `delimiter` if that is no space.",
}


def declared(path: str, text: str) -> str | None:
    """None is a table. Refuses a form that is known, but not read."""
    signs = (x for x, sign in _SIGNS.items() if re.search(sign, text[:5000], re.I | re.M | re.S))
    ending = Path(path.lower().removesuffix(".gz")).suffix
    form = next(signs, _ENDINGS.get(ending))
    if form in CONVERSIONS:
        raise InputError(f"{path} is in a form that is not read: {form}. {CONVERSIONS[form]}")
    return "matrix market" if ending == ".mtx" and not form else form
