"""Pajek's networks and projects. NetworkX's reader fails on many, such as those without labels."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from iterlearn.base import limits
from iterlearn.base.errors import InputError, brief
from iterlearn.base.reading import notice
from iterlearn.base.tables import is_number
from iterlearn.networks.files.edges import Edges
from iterlearn.networks.files.graphs import as_weight, number_text

_LINKS = ("*arcs", "*edges", "*arcslist", "*edgeslist", "*matrix")
_COLUMNS = ("*partition", "*vector")
_SHAPES = ("ellipse", "box", "diamond", "triangle", "cross", "empty", "house", "man", "woman")
_NO_NUMBERS = ("na", "nan", "null", "none", "inf", "infinity")


class _Line(NamedTuple):
    number: int
    words: list[str]


class _Section(NamedTuple):
    kind: str
    head: _Line
    lines: list[_Line]


def _sections(text: str) -> Iterator[_Section]:
    section = _Section("", _Line(0, []), [])  # a title, if there is one
    for number, line in enumerate(text.split("\n"), start=1):
        words = [quoted or bare for quoted, bare in re.findall(r'"([^"]*)"|(\S+)', line)]
        if words and words[0].startswith("*"):
            if words[0].lower() != "*vertices" or section.kind not in _COLUMNS or section.lines:
                yield section
                section = _Section(words[0].lower(), _Line(number, words), [])
        elif words and not words[0].startswith("%"):
            section.lines.append(_Line(number, words))
    yield section


def read_pajek(path: str, text: str) -> Edges:
    reader, sections = _Reader(path), list(_sections(text))
    networks = [i for i, section in enumerate(sections) if section.kind == "*vertices"]
    if not networks:
        raise InputError(
            f"{path} has no *Vertices, so it is no Pajek file. Set `format` to what it is."
        )
    if len(networks) > 1:
        notice(
            f"{path} holds {len(networks)} networks, and the first is read. Save another by itself."
        )
    for section in sections[networks[0] : networks[1] if len(networks) > 1 else None]:
        reader.read(section)
    for section in (each for each in sections if each.kind in _COLUMNS):
        reader.column(section)
    if len(reader.relations) > 1:
        notice(
            f"{path} has {len(reader.relations)} relations, whose weights are summed. "
            "To use one alone, delete the others' lines."
        )
    if len(set(reader.labels)) < len(reader.labels):
        raise InputError(f"{path} gives two vertices the same label. Rename one.")
    return Edges({x: seat for seat, x in enumerate(reader.labels)}, reader.links, reader.attributes)


class _Reader:
    def __init__(self, path: str) -> None:
        self.path, self.first_mode, self.relations = path, 0, set[str]()
        self.labels: list[str] = []
        self.links: list[tuple[int, int, float, bool]] = []
        self.attributes: dict[str, dict[int, str]] = {}
        self._seen: set[int] = set()

    def read(self, section: _Section) -> None:
        kind, line = section.kind, section.head
        try:
            if kind == "*vertices":
                limits.within(
                    size := int(line.words[1]), limits.NETWORKX_SEATS, "seats", "Use fewer."
                )
                self.labels = [str(i + 1) for i in range(size)]
                self.first_mode = next((int(x) for x in line.words[2:3] if x.isdecimal()), 0)
            elif kind in _LINKS and (relation := re.match(r":\s*(\d+)", " ".join(line.words[1:]))):
                self.relations.add(relation[1])
            elif kind not in _LINKS and section.lines and kind not in _COLUMNS:
                notice(f"{self.path}, line {line.number}: its {line.words[0]} is not read.")
            for row, line in enumerate(section.lines):
                if kind == "*vertices":
                    self._vertex(line)
                elif kind == "*matrix":
                    self._matrix_row(line, row)
                elif kind in _LINKS:
                    self._link(line, kind)
        except InputError:
            raise
        except (ValueError, IndexError):
            raise InputError(
                f"{self.path}, line {line.number}: cannot read {brief(' '.join(line.words))} "
                "as Pajek. Check that it follows *Vertices, *Arcs or *Edges, and its numbers."
            ) from None

    def column(self, section: _Section) -> None:
        """A partition or a vector is an attribute."""
        name = " ".join(section.head.words[1:]) or section.kind[1:]
        if len(section.lines) != len(self.labels):
            notice(f"{self.path}: {name!r} is not read, since it is not of the network's length.")
        else:
            values = (number_text(line.words[0]) for line in section.lines)
            self.attributes.setdefault(name, dict(enumerate(values)))

    def _seat(self, word: str) -> int:
        if not 1 <= int(word) <= len(self.labels):
            raise ValueError
        return int(word) - 1

    def _weight(self, word: str, line: _Line) -> float:
        return as_weight(word, f"{self.path}, line {line.number}: the edge")

    def _vertex(self, line: _Line) -> None:
        number, *rest = (re.sub(r"&#(\d{1,5});", lambda x: chr(int(x[1])), w) for w in line.words)
        if (seat := self._seat(number)) in self._seen:
            raise InputError(
                f"{self.path}, line {line.number}: vertex {number} comes twice. Renumber it."
            )
        self._seen.add(seat)
        self.labels[seat] = rest.pop(0) if rest else self.labels[seat]
        while rest and (
            is_number(rest[0]) or rest[0].lower() in _SHAPES or rest[0].startswith("[")
        ):
            rest.pop(0)  # where and how it is drawn
        for name, value in zip(rest[::2], rest[1::2], strict=False):
            self.attributes.setdefault(name, {})[seat] = value

    def _link(self, line: _Line, kind: str) -> None:
        words, directed = line.words, kind.startswith("*arcs")
        if relation := re.fullmatch(r"(\d+):", words[0]):
            self.relations.add(relation[1])
            words = words[1:]
        if kind.endswith("list"):
            teacher, *learners = map(self._seat, words)
            self.links += [(teacher, learner, 1, directed) for learner in learners]
            return
        # A word in the weight's place, such as the c of `c Blue`, says how to draw it.
        weighted = len(words) > 2 and (not words[2].isalpha() or words[2].lower() in _NO_NUMBERS)
        weight = self._weight(words[2], line) if weighted else 1
        self.links.append((self._seat(words[0]), self._seat(words[1]), weight, directed))

    def _matrix_row(self, line: _Line, row: int) -> None:
        """In a two-mode matrix, the columns are the second mode, and ties run both ways."""
        skipped = len(self.labels) - len(line.words)
        if skipped not in (0, self.first_mode) or row >= (skipped or len(self.labels)):
            raise ValueError
        weights = enumerate((self._weight(word, line) for word in line.words), skipped)
        self.links += [(row, column, weight, not skipped) for column, weight in weights if weight]
