"""The shape that predictions and summaries share, and how it is written as CSV."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from iterlearn.base.arrays import Array
from iterlearn.base.tables import as_text


def cell(value: Any) -> Any:
    """A swept value as it stands in a table's column."""
    return value if isinstance(value, str | int | float) else json.dumps(value, ensure_ascii=False)


def swept_columns(sweep: Mapping[str, list[Any]], point: Mapping[str, Any]) -> dict[str, Any]:
    """The point's values, each in the one type that its whole column can hold."""
    columns = {}
    for key, value in point.items():
        types = {type(other) for other in sweep[key]}
        uniform = types in ({int}, {bool})
        columns[key] = (
            value if uniform else float(value) if types <= {int, float} else str(cell(value))
        )
    return columns


def long_table(names: list[str], **columns: Array) -> pd.DataFrame:
    """A row for each generation and measure, from arrays indexed [generation, measure]."""
    generations = len(next(iter(columns.values())))
    index = {
        "generation": np.repeat(np.arange(generations), len(names)),
        "measure": names * generations,
    }
    return pd.DataFrame(index | {name: values.ravel() for name, values in columns.items()})


def stacked(series: Mapping[str, Array], names: list[str], generations: int) -> Array:
    return np.stack([series.get(n, np.full(generations + 1, np.nan)) for n in names], axis=-1)


def csv_text(table: pd.DataFrame) -> str:
    """The same bytes on every system, and no cell that a spreadsheet would run."""
    safe = table.rename(columns=as_text)
    for name in safe.select_dtypes(exclude=["number", "bool"]):
        safe[name] = safe[name].map({text: as_text(str(text)) for text in safe[name].unique()})
    for name in safe.select_dtypes("float"):  # numbers repeat a great deal, so each is spelt once
        codes, numbers = pd.factorize(safe[name])
        safe[name] = np.array([*(f"{x:.15g}" for x in numbers.tolist()), ""], dtype=object)[codes]
    return str(safe.to_csv(index=False, lineterminator="\n"))
