"""Builds the table of generations and measures that summaries and predictions share.

It also turns such a table into CSV text.
"""

import json
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from iterlearn.base.arrays import Array
from iterlearn.base.tables import as_text


def cell(value: object) -> str | int | float:
    """Return a swept value as a table cell. A list or a dict becomes JSON text."""
    return value if isinstance(value, str | int | float) else json.dumps(value, ensure_ascii=False)


def swept_columns(
    sweep: Mapping[str, Sequence[object]], point: Mapping[str, object]
) -> dict[str, object]:
    """Convert each swept value of a `point` to a type that can hold all the values of its key.

    `sweep` lists every value of each key. A key with only integers or only booleans keeps them,
    one with other numbers gets floats, and any other key gets text.
    """
    columns: dict[str, object] = {}
    for key, value in point.items():
        types = {type(other) for other in sweep[key]}
        if types in ({int}, {bool}):
            columns[key] = value
        elif types <= {int, float}:
            columns[key] = float(cell(value))
        else:
            columns[key] = str(cell(value))
    return columns


def long_table(names: list[str], **columns: Array) -> pd.DataFrame:
    """Return a table with a row for each generation and measure.

    `names` are the measures. Each keyword becomes a column, from an array shaped (generations,
    measures).
    """
    generations = len(next(iter(columns.values())))
    index = {
        "generation": np.repeat(np.arange(generations), len(names)),
        "measure": names * generations,
    }
    return pd.DataFrame(index | {name: values.ravel() for name, values in columns.items()})


def stacked(series: Mapping[str, Array], names: list[str], generations: int) -> Array:
    """Stack each measure's series into an array shaped (generations + 1, measures).

    The measures are in the order of `names`, and one that `series` lacks is filled with NaN.
    """
    return np.stack([series.get(name, np.full(generations + 1, np.nan)) for name in names], axis=-1)


def csv_text(table: pd.DataFrame) -> str:
    """Return a table as CSV text that is the same on every system.

    Floats have 15 significant digits. Text that a spreadsheet would run as a formula is escaped.
    """
    escaped = table.rename(columns=as_text)
    for name in escaped.select_dtypes(exclude=["number", "bool"]):
        escaped[name] = escaped[name].map(
            {text: as_text(str(text)) for text in escaped[name].unique()}
        )
    for name in escaped.select_dtypes("float"):
        # Numbers repeat a great deal, so each distinct one is formatted once.
        codes, numbers = pd.factorize(escaped[name])
        texts = [f"{number:.15g}" for number in numbers.tolist()]
        escaped[name] = np.array([*texts, ""], dtype=object)[codes]  # NaN has the code −1
    return str(escaped.to_csv(index=False, lineterminator="\n"))
