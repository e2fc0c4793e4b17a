"""The internal interface to a result's tables, for plots, pages and the command line."""

from functools import cached_property

import numpy as np
import pandas as pd

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, suggestion
from iterlearn.results.format import Info
from iterlearn.results.measures import Name, changing_besides_grammars, most_telling
from iterlearn.results.stores import InMemory, OnDisk


class ResultReader:
    """Reads the tables of one result, and answers the package's own questions about them.

    Every `Result` holds one, and `results.data.reader_of(result)` returns it. Nothing here is
    public, so a method can be added without adding a name to `Result`.

    Args:
        store: Where the tables are kept.
        info: The contents of `run.json`.
        whole_sweep: If the result is one point of a sweep, the reader of that sweep.
    """

    def __init__(
        self, store: OnDisk | InMemory, info: Info, whole_sweep: "ResultReader | None" = None
    ) -> None:
        self.store = store
        self.info = info
        self._whole_sweep = whole_sweep
        self._tables: dict[str, pd.DataFrame] = {}

    @property
    def is_point_of_sweep(self) -> bool:
        """Whether the result was taken out of a sweep with `Result.at`."""
        return self._whole_sweep is not None

    @property
    def swept(self) -> list[str]:
        """The scenario keys that are swept. A single run, or one point of a sweep, has none."""
        return [] if self.is_point_of_sweep else list(self.info["points"][0]["parameters"])

    def has_table(self, name: str) -> bool:
        """Return whether the run stored the Parquet table of this name, such as "learners"."""
        return self.store.has(f"{name}.parquet")

    def table(self, name: str) -> pd.DataFrame:
        """Return "summary" or one of the Parquet tables, reading it on first use.

        One point of a sweep gets its own rows only, without the columns of the swept keys.
        """
        if name not in self._tables:
            self._tables[name] = self._read_table(name)
        return self._tables[name]

    def _read_table(self, name: str) -> pd.DataFrame:
        """Read a table without the cache. Raise `InputError` if the run did not record it."""
        if name != "summary" and not self.has_table(name):
            key = "lessons" if name == "lessons" else "learners"
            raise InputError(f"this run did not record {name}. Set {key} = true under [record].")
        if self._whole_sweep is not None:
            table = self._whole_sweep.table(name)
            parameters = self.info["points"][0]["parameters"]
            at_point = np.all([table[key] == value for key, value in parameters.items()], axis=0)
            return table[at_point].drop(columns=list(parameters)).reset_index(drop=True)
        return self._read_summary() if name == "summary" else self.store.table(f"{name}.parquet")

    def _read_summary(self) -> pd.DataFrame:
        """Parse `summary.csv`, keeping names such as "NA" or "1" as text."""
        parameters = self.info["points"][0]["parameters"]
        text_keys = [key for key, value in parameters.items() if isinstance(value, str)]
        number_columns = ("mean", "sd", "theory", "finite")
        summary = pd.read_csv(
            self.store.summary(),
            dtype=dict.fromkeys(("measure", *text_keys), str)
            | dict.fromkeys(number_columns, float),
            keep_default_na=False,
            na_values=dict.fromkeys(number_columns, ("",)),
        )
        # The CSV rounds numbers and escapes text, so swept values are taken from `run.json`.
        for key in parameters:
            values = [point["parameters"][key] for point in self.info["points"]]
            summary[key] = np.array(values)[_point_indices(summary)]
        return summary

    def point_of_rows(self) -> Array:
        """Return, for each row of the summary, the index of its point in `info["points"]`."""
        return _point_indices(self.table("summary"))

    def last_rows(self) -> pd.DataFrame:
        """Return the summary's rows for the last generation of each point."""
        summary = self.table("summary")
        last_generation = summary.groupby(self.point_of_rows())["generation"].transform("max")
        return summary[summary["generation"] == last_generation]

    def brief_summary(self) -> pd.DataFrame:
        """Return the short table that is printed for a result: its last generation.

        A single run shows every measure but the counts of items. A sweep shows the default
        measure at each point. The column `finite` appears only if it differs from `theory`.
        """
        rows = self.last_rows()
        columns = [*self.swept, *rows.columns[:5]]
        if self.swept:
            rows = rows[rows["measure"] == self.choose_measure(None)]
        else:
            rows = rows[~rows["measure"].isin(["items", "total_items"])]
        if "finite" in rows and (rows["finite"].notna() & (rows["finite"] != rows["theory"])).any():
            columns.append("finite")
        return rows[columns]

    @cached_property
    def measure_names(self) -> dict[str, Name]:
        """Each measure's name, such as "share:EP", and its parts, in the summary's order."""
        subsets = {subset for point in self.info["points"] for subset in point.get("subsets", ())}
        measures = self.table("summary")["measure"].unique()
        return {measure: Name.parse(measure, subsets) for measure in measures}

    @property
    def share_measures(self) -> dict[str, str]:
        """For each grammar, the name of the measure that is its share of the whole population."""
        return {
            name.which: measure
            for measure, name in self.measure_names.items()
            if name.family == "share" and not name.subset
        }

    @property
    def own_measures(self) -> list[str]:
        """The whole population's measures that are means of traits, or that a plug-in defines."""
        kinds = self.info.get("model", {}).get("kinds", [])
        plugins = (kind["name"] for kind in kinds if kind["noun"] == "measure" and kind["plugin"])
        families = {"trait", *plugins}
        names = self.measure_names.items()
        return [measure for measure, name in names if name.family in families and not name.subset]

    @cached_property
    def changing_besides_grammars(self) -> list[str]:
        """The measures that change if the grammars never do, as in a naming game, or else []."""
        if not self.own_measures:
            return []
        rows = self.table("summary").assign(point=self.point_of_rows())
        return changing_besides_grammars(rows, self.measure_names)

    def choose_measure(self, wanted: str | None) -> str:
        """Return the measure `wanted` after checking that it exists, or a default for None.

        The default is the measure that differs most between the points of a sweep, or that
        changes most over the generations of a single run. If the grammars never change, it is the
        first measure that does.
        """
        names = self.measure_names
        if wanted is None and self.changing_besides_grammars:
            return self.changing_besides_grammars[0]
        if wanted is None and self.swept:
            return most_telling(self.last_rows(), names, ("fixed", "class", "share"))
        if wanted is None:
            summary = self.table("summary")
            # A trait's range is on a scale of its own, so it cannot be compared with a share's.
            traits = [measure for measure, name in names.items() if name.family == "trait"]
            rows = summary[~summary["measure"].isin(["survival", "within", *traits])]
            return most_telling(rows, names, ("class", "share", "rate"))
        if wanted not in names:
            raise InputError(f"this result has no measure {wanted!r}. {suggestion(wanted, names)}")
        return wanted

    def replicate_rows(self, table: str, replicate: int) -> pd.DataFrame:
        """Return one replicate's rows of the table "learners" or "lessons". A sweep is refused."""
        self._refuse_sweep()
        all_rows = self.table(table)
        rows = all_rows[all_rows["replicate"] == replicate]
        if table == "learners" and not len(rows):
            raise InputError(f"replicate {replicate} was not recorded. Raise record.replicates.")
        return rows

    def columns(self, table: str, replicate: int, names: list[str]) -> pd.DataFrame:
        """Return some columns of one replicate's rows of the table "learners" or "lessons".

        The other columns are not read. Of millions of learners, the posteriors alone would take
        gigabytes.
        """
        wanted = {"replicate": replicate, **self.info["points"][0]["parameters"]}
        rows = self.store.table(f"{table}.parquet", [*wanted, *names])
        is_wanted = np.all([rows[key] == value for key, value in wanted.items()], axis=0)
        return rows[names] if is_wanted.all() else rows.loc[is_wanted, names]

    def check_recorded(self, replicate: int, lessons: bool = False) -> None:
        """Refuse a sweep, or a replicate whose learners or, if asked, `lessons` were not recorded.

        The message names the keys that record both, so that the run is repeated only once.
        """
        self._refuse_sweep()
        count = self.info["points"][0]["replicates"]
        if replicate not in range(count):
            raise InputError(f"should be from 0 to {count - 1}, not {replicate!r}.", "replicate")
        if self.has_table("learners"):
            born = self.columns("learners", replicate, ["born"])["born"]
            # A replicate in which nobody was replaced has no lessons to record.
            if len(born) and not (lessons and born.any() and not self._has_lessons(replicate)):
                return
        keys = "record.lessons = true"
        if replicate or "replicates" in self.info["scenario"].get("record", {}):
            keys += f" and record.replicates = {replicate + 1} or more"
        whose = f" in replicate {replicate}" if replicate else ""
        raise InputError(
            f"this run did not record who taught whom{whose}. Run it again with {keys}."
        )

    def _has_lessons(self, replicate: int) -> bool:
        if not self.has_table("lessons"):
            return False
        # In a sweep, the table may hold only the lessons of other points.
        return not self.is_point_of_sweep or len(self.columns("lessons", replicate, [])) > 0

    def _refuse_sweep(self) -> None:
        if self.swept:
            example = self.info["points"][0]["parameters"]
            raise InputError(f"this is a sweep. Choose a point first, as in result.at({example}).")

    def founding_edges(self) -> pd.DataFrame:
        """Return the edges of the founders' network. A complete network stores none."""
        if self.has_table("seats") and not self.has_table("edges"):
            return pd.DataFrame({"teacher": [], "learner": [], "weight": []})
        return self.table("edges")

    def networks(self, replicate: int) -> dict[int, pd.DataFrame | None]:
        """Return the networks that a replicate went through, keyed by their first generation.

        Each is a table of teacher, learner and weight, or None for a complete network.
        """
        networks = {0: None if self.info["points"][0]["complete"] else self.founding_edges()}
        if self.has_table("networks"):
            table = self.table("networks")
            rows = table[table["replicate"] == replicate]
            # There may be a network for every generation, so the loop does little with pandas.
            edges = rows[["teacher", "learner", "weight"]]
            is_edge, complete = edges.notna().all(axis=1).to_numpy(), rows["complete"].to_numpy()
            for start, own in sorted(rows.groupby("generation").indices.items()):
                own_edges = edges.take(own[is_edge[own]])
                own_edges.index = pd.RangeIndex(len(own_edges))
                networks[int(start)] = None if complete[own].any() else own_edges
        return networks


def _point_indices(summary: pd.DataFrame) -> Array:
    """Number the rows of a summary by point. A new point starts where `generation` goes back."""
    starts_a_point = np.diff(summary["generation"], prepend=1) < 0
    return np.asarray(np.cumsum(starts_a_point) - 1)
