"""A result's data: its tables as pandas frames, and who taught whom as NetworkX graphs."""

import math
import os
from collections.abc import Mapping
from functools import cached_property
from html import escape
from numbers import Real
from pathlib import Path
from typing import Self

import networkx as nx
import pandas as pd

from iterlearn.base import files, limits
from iterlearn.base.errors import InputError
from iterlearn.results.fixation import Fixation, observed_fixation
from iterlearn.results.flows import named_flows
from iterlearn.results.format import Info
from iterlearn.results.groups import groups_of
from iterlearn.results.reader import ResultReader
from iterlearn.results.stores import InMemory, OnDisk
from iterlearn.results.tables import cell


class ResultData:
    """The base class of `Result`, with everything except `plot`.

    Plots and pages take this class, so that they need not import `running`, which imports them. The
    arguments are those of `Result`, and `folder` may also be a table store.
    """

    def __init__(
        self, folder: Path | OnDisk | InMemory, info: Info, whole: Self | None = None
    ) -> None:
        store = folder if isinstance(folder, OnDisk | InMemory) else OnDisk(Path(folder), info)
        self.info = info
        self._reader: ResultReader = ResultReader(store, info, reader_of(whole) if whole else None)

    @property
    def folder(self) -> Path:
        """The folder of the result's files. A result in memory writes a temporary one."""
        return self._reader.store.folder

    @property
    def title(self) -> str:
        """The scenario's title, or else its name."""
        return str(self.info["scenario"].get("title") or self.info["name"])

    @property
    def failures(self) -> list[Info]:
        """The `parameters` and `error` of each point of a sweep that failed."""
        return list(self.info["failures"])

    @property
    def swept(self) -> list[str]:
        """The keys that this result sweeps."""
        return self._reader.swept

    def at(self, point: Mapping[str, object]) -> Self:
        """Return one `point` of a sweep as a result. Give a value for every swept key."""
        for matches in (_is_stored_as, _is_stored_as_but_for_rounding):
            for description in self.info["points"]:
                stored = description["parameters"]
                if set(stored) == set(point) and all(matches(point[x], stored[x]) for x in point):
                    info = self.info | {"points": [description]}
                    return type(self)(self._reader.store, info, self)
        example = self.info["points"][0]["parameters"]
        raise InputError(f"this result has no point {dict(point)}. It has, for one, {example}.")

    @cached_property
    def summary(self) -> pd.DataFrame:
        """The mean and sd over replicates, and the theory, for each generation and measure."""
        return self._reader.table("summary")

    @cached_property
    def replicates(self) -> pd.DataFrame:
        """Each measure by replicate and generation."""
        return self._reader.table("replicates")

    @cached_property
    def learners(self) -> pd.DataFrame:
        """The recorded learners, by replicate, generation and seat."""
        return self._reader.table("learners")

    @cached_property
    def lessons(self) -> pd.DataFrame:
        """For each recorded learner and teacher, the items that passed between them."""
        return self._reader.table("lessons")

    @cached_property
    def seats(self) -> pd.DataFrame:
        """The seats, with their attributes and, where it is known, their influence."""
        return self._reader.table("seats")

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The edges of the founders' network. A complete network stores none, so has no rows."""
        return self._reader.founding_edges()

    def edges_at(self, generation: int, replicate: int = 0) -> pd.DataFrame:
        """Return the network's edges in a `generation` of a recorded `replicate`."""
        self._reader.replicate_rows("learners", replicate)  # raises if it was not recorded
        networks = self._reader.networks(replicate)
        edges = networks[max(start for start in networks if start <= max(generation, 0))]
        return self.edges[:0] if edges is None else edges

    def fixation(self, grammar: str) -> Fixation:
        """How often, and how soon, every seat came to hold a `grammar`, at each point of a sweep.

        Example:
            >>> runs = iterlearn.run(iterlearn.Scenario.read("drift").set({"replicates": 50}))
            >>> runs.fixation("new").table.columns[:3].tolist()
            ['chance', 'low', 'high']
        """
        shares = self._reader.share_measures
        return observed_fixation(self.replicates, self.swept, shares, grammar)

    def flows(self, by: str | None = None, replicate: int = 0) -> pd.DataFrame:
        """Return the `items` that each group of `teacher`s gave each group of `learner`s.

        There is a row for each `generation` and each pair of groups between which items passed.

        Args:
            by: "type", or an attribute of the seats, such as "community". A quantity with more
                than 12 values is cut into four ranges. The default is "community" if there is one,
                or else "type" if there are several, or else the first attribute with few values.
            replicate: The replicate to count. Its lessons must have been recorded.

        Example:
            >>> result = iterlearn.run(iterlearn.Scenario.read("dialects").set({"replicates": 1}))
            >>> result.flows("community").columns.tolist()
            ['generation', 'teacher', 'learner', 'items']
        """
        return named_flows(self._reader, groups_of(self._reader, by, replicate), replicate)

    def genealogy(self, replicate: int = 0) -> nx.DiGraph:
        """Return the graph of who taught whom in a `replicate`.

        Each node is a learner, named (generation of birth, seat). Each edge runs from a teacher to
        a learner, and its `items` is the number of items that the learner heard from that teacher.
        """
        return self._graph(
            self._reader.replicate_rows("learners", replicate),
            self._reader.replicate_rows("lessons", replicate),
        )

    def ancestry(self, generation: int, seat: object = "0", replicate: int = 0) -> nx.DiGraph:
        """Return the part of a `replicate`'s genealogy that leads to a `seat` in a `generation`."""
        learners = self._reader.replicate_rows("learners", replicate)
        lessons = self._reader.replicate_rows("lessons", replicate)
        holder = learners[(learners["generation"] == generation) & (learners["seat"] == str(seat))]
        if not len(holder):
            raise InputError(f"nobody held seat {str(seat)!r} in generation {generation}.")
        # Walk back in time, adding the teachers of every ancestor that is known so far.
        seats_by_birth: dict[int, set[str]] = {int(holder["born"].iloc[0]): {str(seat)}}
        rows_by_generation = lessons.groupby("generation").indices
        ancestors_lessons = [lessons[:0]]
        for t in range(generation, 0, -1):
            if t not in seats_by_birth:
                continue
            rows = lessons.iloc[rows_by_generation[t]]
            rows = rows[rows["seat"].isin(seats_by_birth[t])]
            ancestors_lessons.append(rows)
            for born, teacher in zip(rows["teacher_generation"], rows["teacher_seat"], strict=True):
                seats_by_birth.setdefault(born, set()).add(teacher)
        ancestors = [(born, label) for born, labels in seats_by_birth.items() for label in labels]
        is_ancestor = pd.MultiIndex.from_frame(learners[["generation", "seat"]]).isin(ancestors)
        return self._graph(learners[is_ancestor], pd.concat(ancestors_lessons))

    def _graph(self, learners: pd.DataFrame, lessons: pd.DataFrame) -> nx.DiGraph:
        """Build a graph with a node for each newborn learner and an edge for each lesson row."""
        limits.within(len(lessons), limits.EDGES / 2, "arrows", "Use result.lessons instead.")
        graph = nx.DiGraph()
        newborn = learners[learners["born"] == learners["generation"]]
        for row in newborn.drop(columns=["replicate", "born"]).to_dict("records"):
            graph.add_node((row.pop("generation"), row.pop("seat")), **row)
        for row in lessons.itertuples():
            teacher = (row.teacher_generation, row.teacher_seat)
            graph.add_edge(teacher, (row.generation, row.seat), items=row.items)
        return graph

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Write the tables to a new or empty `folder`, which `load` and `report` can then open."""
        if self._reader.is_point_of_sweep:
            raise InputError("this is one point of a sweep. Save the sweep, or the point's frames.")
        if any((target := files.make_folder(folder)).iterdir()):
            raise InputError(f"{folder} is not empty. Choose another folder.")
        self._reader.store.save(target)

    def __repr__(self) -> str:
        return f"{self.title}\n{self._reader.brief_summary().to_string(index=False, max_rows=20)}"

    def _repr_html_(self) -> str:
        table = self._reader.brief_summary().to_html(
            index=False, max_rows=20, na_rep="", float_format="%.4g"
        )
        about = f"{self.info['engine']} engine, seed {self.info['seed']}"
        return f"<p><b>{escape(self.title)}</b> ({escape(about)})</p>{table}"


def reader_of(result: ResultData) -> ResultReader:
    """Return a result's internal interface, which is kept out of its public names."""
    return result._reader


def _is_stored_as(value: object, stored: object) -> bool:
    """A column of mixed types stores its values as text, so either form matches."""
    return stored in (value, str(cell(value)))


def _is_stored_as_but_for_rounding(value: object, stored: object) -> bool:
    """`np.arange` makes 0.30000000000000004, and a user then asks for 0.3."""
    if isinstance(value, Real) and isinstance(stored, float):
        # Near 0 the error is absolute: np.arange(-0.3, 1, 0.1) has 5.6e-17 in place of 0.
        return math.isclose(value, stored, rel_tol=1e-12, abs_tol=0 if value else 1e-15)
    return _is_stored_as(value, stored)
