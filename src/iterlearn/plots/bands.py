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

MEANING = {
    "mean": "a 95% confidence interval of the mean",
    "sd": "one standard deviation each way",
    "middle": "the middle 80% of the replicates",
}
EXACT, LIMIT = "exact theory", "infinite population"


def interval(result: ResultData, rows: pd.DataFrame, band: Band) -> tuple[Array, Array]:
    """The low and high ends for some `rows` of the summary, all of one measure."""
    if band not in get_args(Band):
        raise InputError(f"should be one of {', '.join(get_args(Band))}, not {band!r}.", "band")
    name, mean, sd = rows["measure"].iloc[0], rows["mean"].to_numpy(), rows["sd"].to_numpy()
    keys = [*result.swept, "generation"]

    def of_replicates(found: pd.Series) -> Array:
        return np.asarray(rows[keys].merge(found.reset_index(), how="left")[name])

    if band == "none":
        return mean * np.nan, mean * np.nan
    if band == "middle":
        cells = result.replicates.groupby(keys)[name]
        return of_replicates(cells.quantile(0.1)), of_replicates(cells.quantile(0.9))
    low, high = mean - sd, mean + sd
    if band == "mean":
        count = _replicates(result, rows)
        if (
            not reader_of(result).measure_names[name].is_chance
            or reader_of(result).measure_names[name].subset
        ):  # some may be left out
            count = of_replicates(result.replicates.groupby(keys)[name].count())
        count = np.where(count > 1, count, np.nan)
        reach = special.stdtrit(count - 1, 0.975) * sd / np.sqrt(count)
        low, high = mean - reach, mean + reach
        if (
            reader_of(result).measure_names[name].is_chance
        ):  # where each replicate is 0 or 1, that would be too narrow
            coin = np.isclose(sd**2 * (count - 1) / count, mean * (1 - mean), 0, 1e-12)
            low, high = np.where(coin, wilson(np.clip(mean, 0, 1), count), (low, high))
    return (
        (low.clip(0, 1), high.clip(0, 1))
        if reader_of(result).measure_names[name].is_chance
        else (low, high)
    )


def of_points(result: ResultData, rows: pd.DataFrame, key: str) -> Array:
    """For each row, that key of its point's record."""
    values = np.fromiter((point.get(key) for point in result.info["points"]), object)
    return np.asarray(values[reader_of(result).point_of_rows()[rows.index]])


def _replicates(result: ResultData, rows: pd.DataFrame) -> Array:
    return of_points(result, rows, "replicates").astype(float)


def theories(result: ResultData, rows: pd.DataFrame) -> tuple[Array, Array]:
    """The exact theory and the infinite-population limit, each NaN where there is none."""
    theory, is_limit = rows["theory"].to_numpy(), of_points(result, rows, "theory") == "limit"
    exact = np.where(is_limit, np.nan, theory)
    if "finite" in rows:
        exact = np.where(rows["finite"].notna(), rows["finite"], exact)
    return exact, np.where(is_limit, theory, np.nan)
