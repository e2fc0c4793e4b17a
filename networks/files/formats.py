"""Recognise the format of a network file from its first lines or from its name's ending."""

import re
from pathlib import Path

from iterlearn.base.errors import InputError

_FORMAT_BY_ENDING = {
    ".graphml": "graphml",
    ".gml": "gml",
    ".gexf": "gexf",
    ".net": "pajek",
    ".paj": "pajek",
    ".tgf": "yEd TGF",
    ".adjlist": "adjacency list",
}
# The first pattern that matches the start of a file decides its format.
_PATTERN_BY_FORMAT = {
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
    "adjacency list": r"\A#[^\n]*\n# GMT ",  # NetworkX's write_adjlist begins like this.
}
_TO_GRAPHML = "In Python, nx.write_graphml({}, 'ties.graphml') converts it."
_BY_GEPHI = "Gephi opens it, and exports GraphML or GEXF."
# These formats are recognised but not read, so the user is told how to convert them.
CONVERSION_ADVICE = {
    "UCINET DL": f"{_BY_GEPHI} UCINET exports Pajek.",
    "NetDraw VNA": _BY_GEPHI,
    "GUESS GDF": _BY_GEPHI,
    "yEd TGF": "yEd opens it, and saves GraphML.",
    "Graphviz DOT": "Graphviz's gv2gml converts it to GML.",
    "JSON": _TO_GRAPHML.format("nx.node_link_graph(json.load(open(FILE)))"),
    "adjacency list": _TO_GRAPHML.format("nx.read_adjlist(FILE, create_using=nx.DiGraph)")
    + " Add its `delimiter` if that is no space.",
}


def detect_format(path: str, text: str) -> str | None:
    """Name a file's format, or return None for a table. A format that is not read is refused."""
    start, ending = text[:5000], Path(path.lower().removesuffix(".gz")).suffix
    matches = (
        name
        for name, pattern in _PATTERN_BY_FORMAT.items()
        if re.search(pattern, start, re.IGNORECASE | re.MULTILINE | re.DOTALL)
    )
    file_format = next(matches, _FORMAT_BY_ENDING.get(ending))
    if file_format in CONVERSION_ADVICE:
        advice = CONVERSION_ADVICE[file_format]
        raise InputError(f"{path} is in a form that is not read: {file_format}. {advice}")
    return "matrix market" if ending == ".mtx" and not file_format else file_format
