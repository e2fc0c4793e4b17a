"""A result's data: its tables as pandas frames, and who taught whom as NetworkX graphs."""

import os
from collections.abc import Mapping
from functools import cached_property
from html import escape
from pathlib import Path
from typing import Any, Self

import networkx as nx
import numpy as np
import pandas as pd

from iterlearn.base import files, limits
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, suggestion
from iterlearn.results.fixation import Fixation, observed_fixation
from iterlearn.results.format import PARTS, RECORD, Info, damaged, located, read_info
from iterlearn.results.measures import Name, most_telling
from iterlearn.results.stores import InMemory, OnDisk
from iterlearn.results.tables import cell


class ResultData:
    """All of a `Result` but its pictures, which are drawn from this."""

    def __init__(
        self, folder: Path | OnDisk | InMemory, info: Info, whole: Self | None = None
    ) -> None:
        self._store = (
            folder if isinstance(folder, OnDisk | InMemory) else OnDisk(Path(folder), info)
        )
        self.info = info
        self._whole = whole  # the sweep that this is one point of

    @classmethod
    def _open(cls, folder: Path) -> Self:
        record = located(folder, RECORD)
        if (folder / PARTS).is_dir() and not record.exists():
            raise InputError(f"{folder} holds an unfinished run. Repeat its command to resume it.")
        if not (info := read_info(record)).get("points"):
            raise damaged(record)
        return cls(folder, info)

    @property
    def folder(self) -> Path:
        """Where its files are. A result in memory writes a temporary folder when asked."""
        return self._store.folder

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
        return [] if self._whole else list(self.info["points"][0]["parameters"])

    def at(self, point: Mapping[str, Any]) -> Self:
        """One `point` of a sweep, as a result of its own."""
        for described in self.info["points"]:
            have = described["parameters"]
            if set(have) == set(point) and all(
                have[k] in (v, str(cell(v))) for k, v in point.items()
            ):
                return type(self)(self._store, self.info | {"points": [described]}, self)
        example = self.info["points"][0]["parameters"]
        raise InputError(f"this result has no point {dict(point)}. It has, for one, {example}.")

    def _has(self, table: str) -> bool:
        return self._store.has(f"{table}.parquet")

    def _read(self, name: str) -> pd.DataFrame:
        parameters = self.info["points"][0]["parameters"]
        if name != "summary" and not self._has(name):
            key = "lessons" if name == "lessons" else "learners"
            raise InputError(f"this run did not record {name}. Set {key} = true under [record].")
        if self._whole:
            table = (
                getattr(self._whole, name) if hasattr(type(self), name) else self._whole._read(name)
            )
            own = np.all([table[key] == value for key, value in parameters.items()], axis=0)
            return table[own].drop(columns=list(parameters)).reset_index(drop=True)
        if name != "summary":
            return self._store.table(f"{name}.parquet")
        texts = [key for key, value in parameters.items() if isinstance(value, str)]
        blank = dict.fromkeys(("mean", "sd", "theory", "finite"), ("",))
        types = dict.fromkeys(("measure", *texts), str) | dict.fromkeys(blank, float)
        source = self._store.summary()
        table = pd.read_csv(source, dtype=types, keep_default_na=False, na_values=blank)
        for key in parameters:  # give back the very values, whatever the CSV had to do to them
            values = [point["parameters"][key] for point in self.info["points"]]
            table[key] = np.array(values)[self._point_of_rows(table)]
        return table

    @staticmethod
    def _point_of_rows(summary: pd.DataFrame) -> Array:
        return np.asarray(np.cumsum(np.diff(summary["generation"], prepend=1) < 0) - 1)

    @cached_property
    def summary(self) -> pd.DataFrame:
        """By generation and measure: the mean and sd over replicates, and the theory."""
        return self._read("summary")

    @cached_property
    def replicates(self) -> pd.DataFrame:
        """Each measure by replicate and generation."""
        return self._read("replicates")

    @cached_property
    def learners(self) -> pd.DataFrame:
        """The recorded learners, by replicate, generation and seat."""
        return self._read("learners")

    @cached_property
    def lessons(self) -> pd.DataFrame:
        """For each recorded learner and teacher, the items that passed between them."""
        return self._read("lessons")

    @cached_property
    def seats(self) -> pd.DataFrame:
        """The seats, with their attributes."""
        return self._read("seats")

    @cached_property
    def edges(self) -> pd.DataFrame:
        """The arrows of the founders' network. Empty if that is complete, and stores none."""
        if self._has("seats") and not self._has("edges"):
            return pd.DataFrame({"teacher": [], "learner": [], "weight": []})
        return self._read("edges")

    def edges_at(self, generation: int, replicate: int = 0) -> pd.DataFrame:
        """The same as they were in a `generation` of a recorded `replicate`."""
        self._recorded("learners", replicate)
        networks = self._networks(replicate)
        edges = networks[max(start for start in networks if start <= max(generation, 0))]
        return self.edges[:0] if edges is None else edges

    def _networks(self, replicate: int) -> dict[int, pd.DataFrame | None]:
        """A replicate's arrows, by the generation from which they held. None is complete."""
        found = {0: None if self.info["points"][0]["complete"] else self.edges}
        if self._has("networks"):
            rows = self._read("networks")
            for start, own in rows[rows["replicate"] == replicate].groupby("generation"):
                arrows = own[["teacher", "learner", "weight"]].dropna().reset_index(drop=True)
                found[start] = None if own["complete"].any() else arrows
        return found

    @cached_property
    def _laws(self) -> pd.DataFrame:
        return self._read("laws")

    def fixation(self, grammar: str) -> Fixation:
        """How often, and how soon, every seat came to hold a `grammar`, at each point of a sweep.

        Example:
            >>> runs = iterlearn.run(iterlearn.Scenario.read("drift").set({"replicates": 50}))
            >>> runs.fixation("new").table.columns[:3].tolist()
            ['chance', 'low', 'high']
        """
        named = self._names.items()
        shares = {x.which: text for text, x in named if x.family == "share" and not x.subset}
        return observed_fixation(self.replicates, self.swept, shares, grammar)

    def _recorded(self, table: str, replicate: int) -> pd.DataFrame:
        """One replicate's rows of `learners` or `lessons`."""
        if self.swept:
            raise InputError("this is a sweep. Choose a point first, with result.at({...}).")
        rows = getattr(self, table)
        if not len(rows := rows[rows["replicate"] == replicate]) and table == "learners":
            raise InputError(f"replicate {replicate} was not recorded. Raise record.replicates.")
        return rows

    def genealogy(self, replicate: int = 0) -> nx.DiGraph:
        """Who taught whom in a `replicate`. Nodes are (generation, seat), and arrows have items."""
        return self._graph(
            self._recorded("learners", replicate), self._recorded("lessons", replicate)
        )

    def ancestry(self, generation: int, seat: object = "0", replicate: int = 0) -> nx.DiGraph:
        """The part of a `replicate`'s genealogy that leads to a `seat` in a `generation`."""
        learners, lessons = (
            self._recorded("learners", replicate),
            self._recorded("lessons", replicate),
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
        if self._whole:
            raise InputError("this is one point of a sweep. Save the sweep, or the point's frames.")
        if any((target := files.make_folder(folder)).iterdir()):
            raise InputError(f"{folder} is not empty. Choose another folder.")
        self._store.save(target)

    def _last_rows(self) -> pd.DataFrame:
        table = self.summary
        return table[
            table["generation"]
            == table.groupby(self._point_of_rows(table))["generation"].transform("max")
        ]

    @cached_property
    def _names(self) -> dict[str, Name]:
        """Its measures, in order."""
        subsets = {each for point in self.info["points"] for each in point.get("subsets", ())}
        return {text: Name.parse(text, subsets) for text in self.summary["measure"].unique()}

    def _measure(self, wanted: str | None) -> str:
        """The measure asked for, or else the one that differs most between points or over time."""
        if wanted is None and self.swept:
            return most_telling(self._last_rows(), self._names, ("fixed", "class", "share"))
        if wanted is None:
            moving = self.summary[~self.summary["measure"].isin(["survival", "within"])]
            return most_telling(moving, self._names, ("class", "share", "rate"))
        if wanted not in self._names:
            cure = suggestion(wanted, self._names)
            raise InputError(f"this result has no measure {wanted!r}. {cure}")
        return wanted

    def _brief(self) -> pd.DataFrame:
        """The last generation's rows of the summary. A sweep has one measure for each point."""
        table = self._last_rows()
        shown = (
            table["measure"] == self._measure(None)
            if self.swept
            else ~table["measure"].isin(["items", "total_items"])
        )
        table, columns = table[shown], [*self.swept, *table.columns[:5]]
        adds = "finite" in table and (
            table["finite"].notna() & (table["finite"] != table["theory"])
        )
        return table[[*columns, "finite"] if np.any(adds) else columns]

    def __repr__(self) -> str:
        return f"{self.title}\n{self._brief().to_string(index=False, max_rows=20)}"

    def _repr_html_(self) -> str:
        table = self._brief().to_html(index=False, max_rows=20, na_rep="", float_format="%.4g")
        about = f"{self.info['engine']} engine, seed {self.info['seed']}"
        return f"<p><b>{escape(self.title)}</b> ({escape(about)})</p>{table}"
