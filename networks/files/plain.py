"""Two plain-text forms that are no tables: Matrix Market, and NetworkX's edge list."""

import io
import re

from scipy import sparse

from iterlearn.base import limits
from iterlearn.base.errors import InputError
from iterlearn.networks.files.edges import Edges
from iterlearn.networks.files.graphs import Graph, Link

_BANNER = "%%MatrixMarket matrix coordinate real general"


def read_matrix_market(path: str, text: str) -> Edges:
    """The row teaches the column, and seats are numbered from 1."""
    import scipy.io  # it is slow to import, and seldom needed

    if not (banner := re.match(r"\s*%+MatrixMarket", text, re.IGNORECASE)):
        raise InputError(
            f"{path} lacks Matrix Market's first line, which says whether ties run both ways. "
            f"Add `{_BANNER}`, with `pattern` for `real` if there are no weights, and `symmetric` "
            'for `general` if they do. If it has no line of sizes either, set format = "edges".'
        )
    data = f"%%MatrixMarket{text[banner.end() :]}\n".encode()
    try:
        rows, columns, entries, _, numbers, symmetry = scipy.io.mminfo(io.BytesIO(data))
        limits.within(max(rows, columns), limits.NETWORKX_SEATS, "seats", "Use fewer.")
        limits.within(entries, limits.EDGES, "edges", "Use a sparser network.")
        if rows != columns or numbers == "complex":
            cure = (
                "If it is two-mode, write it as an edge list with a name for each row and column."
            )
            raise InputError(f"{path} is no square matrix of real numbers. {cure}")
        matrix = sparse.coo_array(scipy.io.mmread(io.BytesIO(data), spmatrix=False))
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        cure = "Check that line, and that the line of sizes counts the entries."
        raise InputError(f"{path} is no readable Matrix Market file: {error} {cure}") from None
    directed = symmetry != "symmetric"
    matrix = matrix if directed else sparse.tril(matrix)
    links = zip(matrix.row.tolist(), matrix.col.tolist(), matrix.data.tolist(), strict=True)
    return Edges({str(i + 1): i for i in range(rows)}, [(*link, directed) for link in links])


def read_edgelist(path: str, text: str) -> Graph:
    """Two labels a line, and then a Python dict. The file does not say if it was undirected."""
    graph = Graph(named=True)
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip() or line.startswith("#"):
            continue
        ends, _, rest = line.partition("{")
        labels = ends.split(ends[-1])[:-1] if rest and ends else []
        if len(labels) != 2:
            cure = "If labels hold spaces, use nx.write_graphml in place of write_edgelist."
            raise InputError(f"{path}, line {number}: needs two labels and then a dict. {cure}")
        values = re.findall(r"'([^']*)': (?:np\.\w+\()?'?([^,')}]*)", rest)
        graph.nodes |= {label: {} for label in labels}
        graph.links.append(Link(labels[0], labels[1], True, dict(values)))
    return graph
