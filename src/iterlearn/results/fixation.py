"""Tables of how often and how soon a grammar fixes, which means that every seat holds it."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, suggestion

_Z = float(special.ndtri(0.975))  # a 95% normal interval reaches this many sd each way
_EVERYONE = 1 - 1e-12  # a share this large is 1, allowing for rounding


@dataclass(frozen=True, repr=False)
class Fixation:
    """How often, and how soon, a grammar takes over every seat.

    Both of its tables are pandas frames. In a sweep, their first columns are the swept keys.

    A history is *fixed* from the first generation in which every seat holds the grammar. It is
    *lost* if that never happens and another grammar holds every seat at the end, and otherwise
    *undecided*.

    Attributes:
        table: One row, or one for each point of a sweep. It has the `chance` of fixing by the last
            generation, and the `mean_time` and `median_time` among histories that do. From a
            simulation, it also has a 95% interval from `low` to `high`, and the numbers of
            histories `fixed`, `lost` and `undecided`. From theory, `lost` and `undecided` are
            chances, and `eventual_chance` and `eventual_time` describe a run that never ends.
        times: For each `generation`, the `chance` of fixing just then.
    """

    table: pd.DataFrame
    times: pd.DataFrame

    def __repr__(self) -> str:
        return str(self.table.to_string(index=False, max_rows=20))

    def _repr_html_(self) -> str:
        return str(self.table.to_html(index=False, max_rows=20, na_rep="", float_format="%.4g"))


def wilson(share: Array, count: Array | int) -> tuple[Array, Array]:
    """Return the low and high ends of Wilson's 95% interval for a probability.

    `share` is the fraction of successes in `count` trials, and both ends have its shape. Unlike the
    normal interval, this one has a width even when the share is 0 or 1.
    """
    shrinkage = _Z**2 / count
    centre = (share + shrinkage / 2) / (1 + shrinkage)
    half_width = np.sqrt(shrinkage * share * (1 - share) + shrinkage**2 / 4) / (1 + shrinkage)
    return np.clip(centre - half_width, 0, share), np.clip(centre + half_width, share, 1)


def timing(chances: Array) -> dict[str, float]:
    """Return the mean and median generation of fixation, given that it happens.

    `chances[t]` is the probability of fixing in generation t. If all are 0, both times are NaN.
    """
    if not (total := chances.sum()) > 0:
        return {"mean_time": np.nan, "median_time": np.nan}
    median = chances.cumsum().searchsorted(total / 2 * (1 - 1e-12))
    return {"mean_time": chances @ np.arange(len(chances)) / total, "median_time": float(median)}


def times_table(point: Mapping[str, object], chances: Array) -> pd.DataFrame:
    """Return one point's rows of `Fixation.times`, from the chance of fixing in each generation."""
    return pd.DataFrame({**point, "generation": np.arange(len(chances)), "chance": chances})


def observed_fixation(
    replicates: pd.DataFrame, swept: list[str], shares: Mapping[str, str], grammar: str
) -> Fixation:
    """Count how often and how soon `grammar` fixed in the simulated replicates, at each point.

    `replicates` is the result's table of that name, and `swept` lists the swept keys. `shares` maps
    each grammar's name to the column that holds its share. The case of `grammar` is ignored unless
    that is ambiguous.
    """
    matches = [name for name in shares if name.casefold() == grammar.casefold()]
    if grammar not in shares and len(matches) != 1:
        raise InputError(f"this result has no share of {grammar!r}. {suggestion(grammar, shares)}")
    column = shares[grammar if grammar in shares else matches[0]]
    rows, times = [], []
    by_point = replicates.groupby(swept, sort=False) if swept else [((), replicates)]
    for values, table in by_point:
        point = dict(zip(swept, values, strict=True))
        last = table["generation"].max()
        # This has the shape (replicates, generations).
        held_by_all = table[column].to_numpy().reshape(-1, last + 1) >= _EVERYONE
        count = len(held_by_all)
        fixed = held_by_all.any(axis=1)
        last_shares = table.loc[table["generation"] == last, list(shares.values())]
        ends_unanimous = last_shares.max(axis=1).to_numpy() >= _EVERYONE
        lost = int((ends_unanimous & ~fixed).sum())
        fixation_times = held_by_all[fixed].argmax(axis=1)
        chances = np.bincount(fixation_times, minlength=last + 1) / count
        low, high = wilson(fixed.mean(), count)
        estimate = {"chance": fixed.mean(), "low": low, "high": high}
        outcomes = {"fixed": fixed.sum(), "lost": lost, "undecided": count - fixed.sum() - lost}
        rows.append(point | estimate | outcomes | timing(chances))
        times.append(times_table(point, chances))
    return Fixation(pd.DataFrame(rows), pd.concat(times, ignore_index=True))
