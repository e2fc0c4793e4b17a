"""Read Pajek's network and project files.

NetworkX's reader is not used, because it fails on many of them, such as those without labels.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from iterlearn.base import limits
from iterlearn.base.errors import InputError, brief
from iterlearn.base.reading import notice
from iterlearn.base.tables import is_number
from iterlearn.networks.files.edges import Edges
from iterlearn.networks.files.graphs import as_weight, normalised_number

_EDGE_SECTIONS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_ATTRIBUTE_SECTIONS = ("*partition", "*vector")
_SHAPES = ("ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man", "woman")
_INVALID_WEIGHTS = ("na", "nan", "null", "none", "inf", "infinity")


class _Line(NamedTuple):
    """A line of the file, with its number from 1. Quoted text counts as one word."""

    number: int
    words: list[str]


class _Section(NamedTuple):
    """A heading such as `*Arcs`, with its lines. `kind` is the heading's first word, lowercased."""

    kind: str
    head: _Line
    lines: list[_Line]


def _sections(text: str) -> Iterator[_Section]:
    """Split a file at the lines that start with `*`, leaving out comments and blank lines."""
    section = _Section("", _Line(0, []), [])  # This collects any title above the first heading.
    for number, line in enumerate(text.split("\n"), start=1):
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)]
        if words and words[0].startswith("*"):
            # A partition or vector begins with a *Vertices line, which starts no new network.
            attribute_just_began = section.kind in _ATTRIBUTE_SECTIONS and not section.lines
            if not (attribute_just_began and words[0].lower() == "*vertices"):
                yield section
                section = _Section(words[0].lower(), _Line(number, words), [])
        elif words and not words[0].startswith("%"):
            section.lines.append(_Line(number, words))
    yield section


def read_pajek(path: str, text: str, by_number: bool, weighted: bool) -> Edges:
    """Read the first network in a Pajek file, with its partitions and vectors as attributes.

    With `by_number`, seats are named by their vertex numbers, and get the attribute `label`.
    """
    reader, sections = _Reader(path, weighted), list(_sections(text))
    starts = [index for index, section in enumerate(sections) if section.kind == "*vertices"]
    if not starts:
        raise InputError(
            f"{path} has no *Vertices, so it is no Pajek file. Set `format` to what it is."
        )
    if len(starts) > 1:
        notice(
            f"{path} holds {len(starts)} networks, and the first is read. Save another by itself."
        )
    end = starts[1] if len(starts) > 1 else len(sections)
    for section in sections[starts[0] : end]:
        reader.read_section(section)
    for section in sections:
        if section.kind in _ATTRIBUTE_SECTIONS:
            reader.read_attribute(section)
    if len(reader.relations) > 1:
        notice(
            f"{path} has {len(reader.relations)} relations, whose weights are summed. "
            "To use one alone, delete the others' lines."
        )
    if by_number:
        reader.attributes["label"] = dict(enumerate(reader.labels))
        reader.labels = [str(seat + 1) for seat in range(len(reader.labels))]
    if repeated := [label for label, count in Counter(reader.labels).items() if count > 1]:
        raise InputError(
            f"{path} gives two vertices the same label, {brief(repeated[0])}. "
            'Set label = "id" to name the seats by their numbers.'
        )
    seats = {label: seat for seat, label in enumerate(reader.labels)}
    return Edges(seats, reader.links, reader.attributes)


class _Reader:
    """Collects the vertices, edges and attributes of one Pajek network, a section at a time.

    Attributes:
        path: The file's path, for messages.
        weighted: Whether the weights are read. If not, every edge counts as 1.
        first_mode_size: In a two-mode network, such as one of people and clubs, the number of
            vertices of the first kind. Otherwise it is 0.
        relations: The numbers of the relations, or kinds of edge, that have been seen.
        labels: The label of each seat.
        links: The edges, in the form of `Edges.rows`.
        attributes: For each attribute name, its values by seat number.
    """

    def __init__(self, path: str, weighted: bool) -> None:
        self.path = path
        self.weighted = weighted
        self.first_mode_size = 0
        self.relations: set[str] = set()
        self.labels: list[str] = []
        self.links: list[tuple[int, int, float, bool]] = []
        self.attributes: dict[str, dict[int, str]] = {}
        self._listed_seats: set[int] = set()

    def read_section(self, section: _Section) -> None:
        """Read a section of vertices or edges, and give a notice for one of an unknown kind."""
        kind = section.kind
        line = section.head  # An error message quotes whichever line was being read.
        try:
            if kind == "*vertices":
                size = int(line.words[1])
                limits.within(size, limits.NETWORKX_SEATS, "seats", "Use fewer.")
                self.labels = [str(seat + 1) for seat in range(size)]
                is_two_mode = len(line.words) > 2 and line.words[2].isdecimal()
                self.first_mode_size = int(line.words[2]) if is_two_mode else 0
            elif kind in _EDGE_SECTIONS and (
                relation := re.match(r":\s*(\d+)", " ".join(line.words[1:]))
            ):
                self.relations.add(relation[1])
            elif kind not in _EDGE_SECTIONS and section.lines and kind not in _ATTRIBUTE_SECTIONS:
                notice(f"{self.path}, line {line.number}: its {line.words[0]} is not read.")
            for row, line in enumerate(section.lines):
                if kind == "*vertices":
                    self._read_vertex(line)
                elif kind == "*matrix":
                    self._read_matrix_row(line, row)
                elif kind in _EDGE_SECTIONS:
                    self._read_edge_line(line, kind)
        except InputError:
            raise
        except (ValueError, IndexError):
            raise InputError(
                f"{self.path}, line {line.number}: cannot read {brief(' '.join(line.words))} "
                "as Pajek. Check that it follows *Vertices, *Arcs or *Edges, and its numbers."
            ) from None

    def read_attribute(self, section: _Section) -> None:
        """Read a *Partition or *Vector, which has a line for each vertex, as a seat attribute."""
        name = " ".join(section.head.words[1:]) or section.kind[1:]
        if len(section.lines) != len(self.labels):
            notice(f"{self.path}: {name!r} is not read, since it is not of the network's length.")
        else:
            values = (normalised_number(line.words[0]) for line in section.lines)
            self.attributes.setdefault(name, dict(enumerate(values)))

    def _seat(self, word: str) -> int:
        """Turn a vertex number, from 1, into a seat number. Anything else raises ValueError."""
        if not 1 <= int(word) <= len(self.labels):
            raise ValueError
        return int(word) - 1

    def _weight(self, word: str, line: _Line) -> float:
        return as_weight(word, f"{self.path}, line {line.number}: the edge", self.weighted)

    def _read_vertex(self, line: _Line) -> None:
        """Read a vertex's line: its number, its label, how it is drawn, and named attributes."""
        number, *rest = map(_unescaped, line.words)
        seat = self._seat(number)
        if seat in self._listed_seats:
            raise InputError(
                f"{self.path}, line {line.number}: vertex {number} comes twice. Renumber it."
            )
        self._listed_seats.add(seat)
        self.labels[seat] = rest.pop(0) if rest else self.labels[seat]
        while rest and (
            is_number(rest[0]) or rest[0].lower() in _SHAPES or rest[0].startswith("[")
        ):
            rest.pop(0)  # Coordinates, shapes and time intervals only say how to draw it.
        for name, value in zip(rest[::2], rest[1::2], strict=False):
            self.attributes.setdefault(name, {})[seat] = value

    def _read_edge_line(self, line: _Line, kind: str) -> None:
        """Read a line that holds one edge or, in a list section, a teacher and all its learners."""
        words, directed = line.words, kind.startswith("*arcs")
        if relation := re.fullmatch(r"(\d+):", words[0]):
            self.relations.add(relation[1])
            words = words[1:]
        if kind.endswith("list"):
            teacher, *learners = map(self._seat, words)
            self.links += [(teacher, learner, 1, directed) for learner in learners]
            return
        # A word in the weight's place, such as the c of `c Blue`, says how to draw it.
        weighted = len(words) > 2 and (
            not words[2].isalpha() or words[2].lower() in _INVALID_WEIGHTS
        )
        weight = self._weight(words[2], line) if weighted else 1
        self.links.append((self._seat(words[0]), self._seat(words[1]), weight, directed))

    def _read_matrix_row(self, line: _Line, row: int) -> None:
        """Read the edges from one teacher, whose seat number is `row`, in a *Matrix section.

        In a two-mode matrix, the columns are the vertices of the second kind, and edges are
        undirected.
        """
        first_learner = len(self.labels) - len(line.words)
        is_two_mode = first_learner != 0
        row_count = first_learner if is_two_mode else len(self.labels)
        if first_learner not in (0, self.first_mode_size) or row >= row_count:
            raise ValueError
        for learner, word in enumerate(line.words, first_learner):
            if not self.weighted and not is_number(word):
                raise ValueError  # In a matrix, a missing value does not show that there is a tie.
            if weight := self._weight(word, line):
                self.links.append((row, learner, weight, not is_two_mode))


def _unescaped(word: str) -> str:
    """Replace codes such as &#34; with the characters that they stand for."""
    return re.sub(r"&#(\d{1,5});", lambda match: chr(int(match[1])), word)
