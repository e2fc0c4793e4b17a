"""The intervals that are drawn around a mean, and the theory that is drawn beside it."""

from collections.abc import Sequence
from typing import Literal, TypeAlias, get_args

import numpy as np
import pandas as pd
from scipy import special

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.fixation import wilson

Band: TypeAlias = Literal["mean", "sd", "middle", "range", "none"]

# Captions describe each kind of band in these words.
MEANING = {
    "mean": "a 95% confidence interval of the mean",
    "sd": "one standard deviation each way",
    "middle": "the middle 80% of the replicates",
    "range": "the lowest to the highest replicate",
}
ENOUGH_REPLICATES = 10  # with fewer, quantiles and confidence intervals say little
EXACT, LIMIT = "exact theory", "infinite population"  # legends name the two theories so


def usual(result: ResultData, rows: pd.DataFrame, by_spread: bool = False) -> Band:
    """Choose the band for one measure's summary `rows` when the user names none.

    A few replicates are shown by their range, or by no band if each is just 0 or 1. Otherwise the
    band is the confidence interval of the mean. With `by_spread` it is the middle 80% of the
    replicates, unless they take few values or are too many to sort quickly.
    """
    points = result.info["points"]
    replicates = max(point["replicates"] for point in points)
    if replicates < ENOUGH_REPLICATES:
        return "none" if replicates == 1 or _is_yes_or_no(result, rows).all() else "range"
    family = reader_of(result).measure_names[rows["measure"].iloc[0]].family
    takes_few_values = _is_yes_or_no(result, rows).all() or (
        family in ("class", "share", "type") and points[0]["seats"] <= 4
    )
    is_quick = replicates * points[0]["generations"] < 3e6
    is_chain_of_grammars = points[0]["seats"] == 1 and points[0]["grammars"]
    by_quantiles = by_spread and is_quick and not takes_few_values and not is_chain_of_grammars
    return "middle" if by_quantiles else "mean"


def note(
    result: ResultData,
    marks: str,
    used: Sequence[Band],
    shapes: str = "Bands",
    when: str = "",
    others: str = "a chance",
) -> str:
    """Return the sentences of a caption that say what the means and the bands `used` are.

    `marks` and `shapes` are the words for them, such as "Points" and "Bars". `when` is a phrase
    such as " in the last generation". If two kinds of band are used, `others` names what has a
    confidence interval.
    """
    counts = sorted({point["replicates"] for point in result.info["points"]})
    if counts == [1]:
        return f"{marks} show one replicate{when}."
    count = f"{counts[0]:,}" if len(counts) == 1 else f"{counts[0]:,} to {counts[-1]:,}"
    text = f"{marks} are means of {count} replicates{when}."
    kinds = [band for band in ("middle", "range", "sd", "mean") if band in used]
    if not kinds:
        are_few = counts[-1] < ENOUGH_REPLICATES
        return f"{text} That is too few for a confidence interval." if are_few else text
    exception = f", or for {others} its 95% confidence interval" if len(kinds) > 1 else ""
    return f"{text} {shapes} cover {MEANING[kinds[0]]}{exception}."


def _is_yes_or_no(result: ResultData, rows: pd.DataFrame) -> Array:
    """Return, for each summary row of one measure, whether a replicate can only give 0 or 1."""
    family = reader_of(result).measure_names[rows["measure"].iloc[0]].family
    if family in ("share", "class", "type"):
        return np.asarray(point_values(result, rows, "seats") == 1)
    return np.full(len(rows), family in ("survival", "within", "fixed"))


def interval(result: ResultData, rows: pd.DataFrame, band: Band) -> tuple[Array, Array]:
    """Return the low and high ends of the band around a measure's mean, each shaped (rows,).

    `rows` are rows of the result's summary, all of one measure. The band "none" gives NaN. So does
    "mean" for a share on which all the replicates agree, since they give no estimate of its error.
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
    if band in ("middle", "range"):
        values, tail = result.replicates.groupby(keys)[measure], 0.1 if band == "middle" else 0
        return aligned_with_rows(values.quantile(tail)), aligned_with_rows(
            values.quantile(1 - tail)
        )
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
            # Many replicates that all say no still bound the chance of a yes, once learning begins.
            bounds_a_chance = _is_yes_or_no(result, rows) & (count >= ENOUGH_REPLICATES)
            bounds_a_chance &= rows["generation"].to_numpy() > 0
            low, high = np.where((sd < 1e-12) & ~bounds_a_chance, np.nan, (low, high))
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
