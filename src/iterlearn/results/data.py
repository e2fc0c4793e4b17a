"""A result's data: its tables as pandas frames, and who taught whom as NetworkX graphs."""

import os
from collections.abc import Mapping
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, Self

import networkx as nx
import pandas as pd

from iterlearn.base import files, limits
from iterlearn.base.errors import InputError
from iterlearn.results.fixation import Fixation, observed_fixation
from iterlearn.results.format import Info
from iterlearn.results.reader import ResultReader
from iterlearn.results.stores import InMemory, OnDisk
from iterlearn.results.tables import cell


class ResultData:
    """All of a `Result` but its pictures, which are drawn from this."""

    def __init__(
        self, folder: Path | OnDisk | InMemory, info: Info, whole: Self | None = None
    ) -> None:
        store = folder if isinstance(folder, OnDisk | InMemory) else OnDisk(Path(folder), info)
        self.info = info
        self._reader: ResultReader = ResultReader(store, info, reader_of(whole) if whole else None)

    @property
    def folder(self) -> Path:
        """Where its files are. A result in memory writes a temporary folder when asked."""
        return self._reader.store.folder

    @property
    def title(self) -> str:
        """The scenario's title, or else its name."""
        return str(self.info["scenario"].get("title") or self.info["name"])

    @property
    def failures(self) -> list[dict[str, Any]]:
        """The `parameters` and `error` of each point of a sweep that failed."""
        return list(self.info["failures"])

    @property
    def swept(self) -> list[str]:
        """The keys that this result sweeps."""
        return self._reader.swept

    def at(self, point: Mapping[str, Any]) -> Self:
        """One `point` of a sweep, as a result of its own."""
        for described in self.info["points"]:
            have = described["parameters"]
            if set(have) == set(point) and all(
                have[k] in (v, str(cell(v))) for k, v in point.items()
            ):
                return type(self)(self._reader.store, self.info | {"points": [described]}, self)
        example = self.info["points"][0]["parameters"]
        raise InputError(f"this result has no point {dict(point)}. It has, for one, {example}.")

    @cached_property
    def summary(self) -> pd.DataFrame:
        """By generation and measure: the mean and sd over replicates, and the theory."""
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
        """The seats, with their attributes."""
        return self._reader.table("seats")

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The arrows of the founders' network. Empty if that is complete, and stores none."""
        return self._reader.founding_edges()

    def edges_at(self, generation: int, replicate: int = 0) -> pd.DataFrame:
        """The same as they were in a `generation` of a recorded `replicate`."""
        self._reader.replicate_rows("learners", replicate)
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

    def genealogy(self, replicate: int = 0) -> nx.DiGraph:
        """Who taught whom in a `replicate`. Nodes are (generation, seat), and arrows have items."""
        return self._graph(
            self._reader.replicate_rows("learners", replicate),
            self._reader.replicate_rows("lessons", replicate),
        )

    def ancestry(self, generation: int, seat: object = "0", replicate: int = 0) -> nx.DiGraph:
        """The part of a `replicate`'s genealogy that leads to a `seat` in a `generation`."""
        learners, lessons = (
            self._reader.replicate_rows("learners", replicate),
            self._reader.replicate_rows("lessons", replicate),
        )
        found = learners[(learners["generation"] == generation) & (learners["seat"] == str(seat))]
        if not len(found):
            raise InputError(f"nobody held seat {str(seat)!r} in generation {generation}.")
        wanted: dict[int, set[str]] = {int(found["born"].iloc[0]): {str(seat)}}
        by_generation, kept = lessons.groupby("generation").indices, [lessons[:0]]
        for t in range(generation, 0, -1):
            if t in wanted:
                rows = lessons.iloc[by_generation[t]]
                kept.append(rows := rows[rows["seat"].isin(wanted[t])])
                for born, teacher in zip(
                    rows["teacher_generation"], rows["teacher_seat"], strict=True
                ):
                    wanted.setdefault(born, set()).add(teacher)
        people = pd.MultiIndex.from_tuples([(t, s) for t, seats in wanted.items() for s in seats])
        among = pd.MultiIndex.from_frame(learners[["generation", "seat"]]).isin(people)
        return self._graph(learners[among], pd.concat(kept))

    def _graph(self, learners: pd.DataFrame, lessons: pd.DataFrame) -> nx.DiGraph:
        limits.within(len(lessons), limits.EDGES / 2, "arrows", "Use result.lessons instead.")
        graph = nx.DiGraph()
        new = learners[learners["born"] == learners["generation"]]
        for row in new.drop(columns=["replicate", "born"]).to_dict("records"):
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
