"""Read two text formats that are not tables: Matrix Market, and NetworkX's edge list."""

import io
import re

from scipy import sparse

from iterlearn.base import limits
from iterlearn.base.errors import InputError
from iterlearn.networks.files.edges import Edges
from iterlearn.networks.files.graphs import Graph, Link

_BANNER = "%%MatrixMarket matrix coordinate real general"


def read_matrix_market(path: str, text: str) -> Edges:
    """Read a Matrix Market file, in which rows teach columns. Seats are labelled from 1."""
    import scipy.io  # This is imported here because it is slow to load and seldom needed.

    if not (banner := re.match(r"\s*%+MatrixMarket", text, re.IGNORECASE)):
        raise InputError(
            f"{path} lacks Matrix Market's first line, which says whether ties run both ways. "
            f"Add `{_BANNER}`, with `pattern` for `real` if there are no weights, and `symmetric` "
            'for `general` if they do. If it has no line of sizes either, set format = "edges".'
        )
    data = f"%%MatrixMarket{text[banner.end() :]}\n".encode()
    try:
        rows, columns, entries, _, number_type, symmetry = scipy.io.mminfo(io.BytesIO(data))
        limits.within(max(rows, columns), limits.NETWORKX_SEATS, "seats", "Use fewer.")
        limits.within(entries, limits.EDGES, "edges", "Use a sparser network.")
        if rows != columns or number_type == "complex":
            advice = (
                "If it is two-mode, write it as an edge list with a name for each row and column."
            )
            raise InputError(f"{path} is no square matrix of real numbers. {advice}")
        matrix = sparse.coo_array(scipy.io.mmread(io.BytesIO(data), spmatrix=False))
    except InputError:
        raise
    except (ValueError, OverflowError) as error:
        advice = "Check that line, and that the line of sizes counts the entries."
        raise InputError(f"{path} is no readable Matrix Market file: {error} {advice}") from None
    directed = symmetry != "symmetric"
    if not directed:
        matrix = sparse.tril(matrix)  # SciPy fills in both halves, which would double each weight.
    links = zip(matrix.row.tolist(), matrix.col.tolist(), matrix.data.tolist(), strict=True)
    seats = {str(seat + 1): seat for seat in range(rows)}
    return Edges(seats, [(*link, directed) for link in links])


def read_networkx_edge_list(path: str, text: str) -> Graph:
    """Read what `nx.write_edgelist` writes: on each line, two labels and a dict of attributes.

    The file does not say whether the graph was directed, so every edge is read as directed.
    """
    graph = Graph(ids_are_labels=True)
    for number, line in enumerate(text.split("\n"), start=1):
        if not line.strip() or line.startswith("#"):
            continue
        label_text, _, dict_text = line.partition("{")
        labels = []
        if label_text and dict_text:
            separator = label_text[-1]
            labels = label_text.split(separator)[:-1]
        if len(labels) != 2:
            advice = "If labels hold spaces, use nx.write_graphml in place of write_edgelist."
            raise InputError(f"{path}, line {number}: needs two labels and then a dict. {advice}")
        # This matches both 'name': 'text' and 'weight': np.float64(2.0).
        values = re.findall(r"'([^']*)': (?:np\.\w+\()?'?([^,')}]*)", dict_text)
        graph.nodes |= {label: {} for label in labels}
        graph.links.append(Link(labels[0], labels[1], True, dict(values)))
    return graph
