"""The intervals that are drawn around a mean, and the theory that is drawn beside it."""

from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from scipy import special

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.fixation import wilson

Band: TypeAlias = Literal["mean", "sd", "middle", "none"]

# Captions describe each kind of band in these words.
MEANING = {
    "mean": "a 95% confidence interval of the mean",
    "sd": "one standard deviation each way",
    "middle": "the middle 80% of the replicates",
}
EXACT, LIMIT = "exact theory", "infinite population"  # legends name the two theories so


def interval(result: ResultData, rows: pd.DataFrame, band: Band) -> tuple[Array, Array]:
    """Return the low and high ends of the band around a measure's mean, each shaped (rows,).

    `rows` are rows of the result's summary, all of one measure. The band "none" gives NaN.
    """
    if band not in get_args(Band):
        raise InputError(f"should be one of {', '.join(get_args(Band))}, not {band!r}.", "band")
    measure = rows["measure"].iloc[0]
    mean = rows["mean"].to_numpy()
    sd = rows["sd"].to_numpy()
    name = reader_of(result).measure_names[measure]
    keys = [*result.swept, "generation"]

    def aligned_with_rows(statistic: pd.Series) -> Array:
        """Look up each row's value in a series that is indexed by point and generation."""
        return np.asarray(rows[keys].merge(statistic.reset_index(), how="left")[measure])

    if band == "none":
        return mean * np.nan, mean * np.nan
    if band == "middle":
        values = result.replicates.groupby(keys)[measure]
        return aligned_with_rows(values.quantile(0.1)), aligned_with_rows(values.quantile(0.9))
    low, high = mean - sd, mean + sd
    if band == "mean":
        if name.is_chance and not name.subset:
            count = point_values(result, rows, "replicates").astype(float)
        else:  # some replicates may have no value of such a measure
            count = aligned_with_rows(result.replicates.groupby(keys)[measure].count())
        count = np.where(count > 1, count, np.nan)
        half_width = special.stdtrit(count - 1, 0.975) * sd / np.sqrt(count)
        low, high = mean - half_width, mean + half_width
        if name.is_chance:
            # Where every replicate is 0 or 1, Student's interval is too narrow, so use Wilson's.
            is_binary = np.isclose(sd**2 * (count - 1) / count, mean * (1 - mean), 0, 1e-12)
            low, high = np.where(is_binary, wilson(np.clip(mean, 0, 1), count), (low, high))
    return (low.clip(0, 1), high.clip(0, 1)) if name.is_chance else (low, high)


def point_values(result: ResultData, rows: pd.DataFrame, key: str) -> Array:
    """For each of these summary `rows`, look up `key` in its point's entry in `run.json`.

    The array is shaped (rows,), and holds None where a point lacks the key.
    """
    values = np.fromiter((point.get(key) for point in result.info["points"]), object)
    return np.asarray(values[reader_of(result).point_of_rows()[rows.index]])


def theories(result: ResultData, rows: pd.DataFrame) -> tuple[Array, Array]:
    """Return the exact theory and the infinite-population limit for these summary `rows`.

    Each array is shaped (rows,), and is NaN where that theory is not available.
    """
    theory = rows["theory"].to_numpy()
    is_limit = point_values(result, rows, "theory") == "limit"
    exact = np.where(is_limit, np.nan, theory)
    if "finite" in rows:
        exact = np.where(rows["finite"].notna(), rows["finite"], exact)
    return exact, np.where(is_limit, theory, np.nan)
