"""A saved result: its tables as pandas frames, and who taught whom as NetworkX graphs."""

import json
import os
import shutil
from collections.abc import Mapping
from functools import cached_property
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING, Any

import networkx as nx
import numpy as np
import pandas as pd

from iterlearn.base import files, limits
from iterlearn.base.errors import InputError, suggestion
from iterlearn.frames import cell

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

FORMAT = 1
PARTS = ".iterlearn-parts"  # the saved pieces and the record of a run that is not yet done
TABLES = (
    "summary.csv",
    "replicates.parquet",
    "learners.parquet",
    "lessons.parquet",
    "seats.parquet",
    "edges.parquet",
)
_ALWAYS = {
    "status": str,
    "identity": str,
    "name": str,
    "scenario": dict,
    "seed": int,
    "versions": dict,
}
_WHEN_FINISHED = {"points": list, "files": dict, "failures": list, "notices": list, "engine": str}
_OF_A_POINT = {
    "parameters",
    "seats",
    "generations",
    "complete",
    "belief",
    "grammars",
    "types",
    "theory",
    "replicates",
    "many_teachers",
}


def read_info(folder: Path) -> dict[str, Any]:
    try:
        info = json.loads((folder / "run.json").read_bytes())
        newer = info["format"] > FORMAT
    except OSError:
        raise InputError(f"{folder} holds no run.json. Give a folder that a run wrote.") from None
    except (ValueError, KeyError, TypeError, RecursionError):
        raise _damaged(folder / "run.json") from None
    if newer:
        raise InputError(f"{folder} has format {info['format']}. Upgrade iterlearn to open it.")
    needed = _ALWAYS | (_WHEN_FINISHED if info.get("status") != "running" else {})
    if not all(isinstance(info.get(key), kind) for key, kind in needed.items()) or not all(
        isinstance(point, dict) and set(point) >= _OF_A_POINT for point in info.get("points", [])
    ):
        raise _damaged(folder / "run.json")
    return dict(info)


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is missing, damaged or edited. Run the scenario again with --force.")


def verified(folder: Path, name: str, info: dict[str, Any]) -> Path:
    """A table's path, if the file is as the run wrote it."""
    if not (path := folder / name).is_file() or files.digest(path) != info["files"][name]:
        raise _damaged(path)
    return path


def load(folder: str | os.PathLike[str]) -> "Result":
    """Open a result folder. It needs neither the scenario's files nor its plug-ins."""
    if Path(folder, PARTS).is_dir() and not Path(folder, "run.json").exists():
        raise InputError(f"{folder} holds an unfinished run. Repeat its command to resume it.")
    if not (info := read_info(Path(folder))).get("points"):
        raise _damaged(Path(folder, "run.json"))
    return Result(Path(folder), info)


class Result:
    """Tables are read when first used. docs/results.md lists their columns."""

    def __init__(self, folder: Path, info: dict[str, Any], whole: "Result | None" = None) -> None:
        self.folder, self.info = folder, info
        self._whole = whole  # the sweep that this is one point of

    @property
    def title(self) -> str:
        return str(self.info["scenario"].get("title") or self.info["name"])

    @property
    def failures(self) -> list[dict[str, Any]]:
        """The `parameters` and `error` of each point of a sweep that failed."""
        return list(self.info["failures"])

    @property
    def swept(self) -> list[str]:
        """The keys that this result sweeps."""
        return [] if self._whole else list(self.info["points"][0]["parameters"])

    def at(self, point: Mapping[str, Any]) -> "Result":
        """One point of a sweep, as a result of its own."""
        for described in self.info["points"]:
            have = described["parameters"]
            if set(have) == set(point) and all(
                have[k] in (v, str(cell(v))) for k, v in point.items()
            ):
                return Result(self.folder, self.info | {"points": [described]}, self)
        example = self.info["points"][0]["parameters"]
        raise InputError(f"this result has no point {dict(point)}. It has, for one, {example}.")

    def _has(self, table: str) -> bool:
        return f"{table}.parquet" in self.info["files"]

    def _read(self, name: str) -> pd.DataFrame:
        parameters = self.info["points"][0]["parameters"]
        if name not in self.info["files"]:
            key = "lessons" if name.startswith("lessons") else "learners"
            raise InputError(f"this run did not record {name}. Set {key} = true under [record].")
        if self._whole:
            table = self._whole._read(name)
            own = np.all([table[key] == value for key, value in parameters.items()], axis=0)
            return table[own].drop(columns=list(parameters)).reset_index(drop=True)
        path = verified(self.folder, name, self.info)
        if name != "summary.csv":
            return pd.read_parquet(path)
        texts = [key for key, value in parameters.items() if isinstance(value, str)]
        blank = dict.fromkeys(("mean", "sd", "theory"), ("",))
        types = dict.fromkeys(("measure", *texts), str) | dict.fromkeys(blank, float)
        table = pd.read_csv(path, dtype=types, keep_default_na=False, na_values=blank)
        for key in parameters:  # give back the very values, whatever the CSV had to do to them
            values = [point["parameters"][key] for point in self.info["points"]]
            table[key] = np.array(values)[self._point_of_rows(table)]
        return table

    @staticmethod
    def _point_of_rows(summary: pd.DataFrame) -> Any:
        return np.cumsum(np.diff(summary["generation"], prepend=1) < 0) - 1

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self._read("summary.csv")

    @cached_property
    def replicates(self) -> pd.DataFrame:
        return self._read("replicates.parquet")

    @cached_property
    def learners(self) -> pd.DataFrame:
        return self._read("learners.parquet")

    @cached_property
    def lessons(self) -> pd.DataFrame:
        return self._read("lessons.parquet")

    @cached_property
    def seats(self) -> pd.DataFrame:
        return self._read("seats.parquet")

    @cached_property
    def edges(self) -> pd.DataFrame:
        """Empty for a complete network, which stores none."""
        if self._has("seats") and not self._has("edges"):
            return pd.DataFrame({"teacher": [], "learner": [], "weight": []})
        return self._read("edges.parquet")

    def _recorded(self, table: str, replicate: int) -> pd.DataFrame:
        """One replicate's rows of `learners` or `lessons`."""
        if self.swept:
            raise InputError("this is a sweep. Choose a point first, with result.at({...}).")
        rows = getattr(self, table)
        if not len(rows := rows[rows["replicate"] == replicate]) and table == "learners":
            raise InputError(f"replicate {replicate} was not recorded. Raise record.replicates.")
        return rows

    def genealogy(self, replicate: int = 0) -> Any:
        """Who taught whom. Nodes are (generation, seat), and an arrow's `items` were heard."""
        return self._graph(
            self._recorded("learners", replicate), self._recorded("lessons", replicate)
        )

    def ancestry(self, generation: int, seat: object = "0", replicate: int = 0) -> Any:
        """The part of the genealogy that leads to whoever held a seat in a generation."""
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

    def _graph(self, learners: pd.DataFrame, lessons: pd.DataFrame) -> Any:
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
        """Copy the tables to a new or empty folder, which `load` and `report` can then open."""
        if self._whole:
            raise InputError("this is one point of a sweep. Save the sweep, or the point's frames.")
        if any((target := files.make_folder(folder)).iterdir()):
            raise InputError(f"{folder} is not empty. Choose another folder.")
        for name in (*(name for name in TABLES if name in self.info["files"]), "run.json"):
            with files.replacing(target / name) as temporary:
                shutil.copyfile(self.folder / name, temporary)

    def plot(self, measure: str | None = None, ax: "Axes | None" = None) -> "Figure":
        """The trajectories or, for a sweep, the last generation against the swept keys."""
        from iterlearn import plots

        return (plots.sweep if self.swept else plots.trajectories)(self, measure, ax=ax)

    def _last_rows(self) -> pd.DataFrame:
        table = self.summary
        return table[
            table["generation"]
            == table.groupby(self._point_of_rows(table))["generation"].transform("max")
        ]

    def _measure(self, wanted: str | None) -> str:
        """The measure asked for, or else the one whose last value differs most between points."""
        names = list(self.summary["measure"].unique())
        if wanted is not None and wanted not in names:
            raise InputError(f"this result has no measure {wanted!r}. {suggestion(wanted, names)}")
        shares = [name for name in names if name.startswith("share:")]
        if wanted or len(shares) == 2:
            return str(wanted or shares[1])
        last = self._last_rows().groupby("measure", sort=False)["mean"]
        reach = (last.max() - last.min()).drop(
            ["items", "total_items", "variance", "spread"], errors="ignore"
        )
        return str(reach.idxmax() if len(reach) else names[0])

    def _brief(self) -> pd.DataFrame:
        """The last generation's rows of the summary. A sweep has one measure for each point."""
        table = self._last_rows()
        shown = (
            table["measure"] == self._measure(None)
            if self.swept
            else ~table["measure"].isin(["items", "total_items"])
        )
        return table[shown][[*self.swept, *table.columns[:5]]]

    def __repr__(self) -> str:
        return f"{self.title}\n{self._brief().to_string(index=False, max_rows=20)}"

    def _repr_html_(self) -> str:
        table = self._brief().to_html(index=False, max_rows=20, na_rep="", float_format="%.4g")
        about = f"{self.info['engine']} engine, seed {self.info['seed']}"
        return f"<p><b>{escape(self.title)}</b> ({escape(about)})</p>{table}"
