"""Fixation: every seat comes to hold one grammar."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, suggestion

_Z = float(special.ndtri(0.975))


@dataclass(frozen=True, repr=False)
class Fixation:
    """How often, and how soon, every seat holds a grammar. Both frames lead with any swept keys.

    A history is *fixed* from the first generation in which every seat holds the grammar. It is
    *lost* if that never happens and another grammar holds every seat at the end, and otherwise
    *undecided*.

    Args:
        table: A row for each point. It has the `chance` of fixing by the last generation, and the
            `mean_time` and `median_time` among histories that do. From a result, it also has a
            95% interval from `low` to `high`, and the numbers `fixed`, `lost` and `undecided`.
            From theory those last two are chances, and `eventual_chance` and `eventual_time` are
            for a run without end.
        times: For each `generation`, the `chance` of fixing just then.
    """

    table: pd.DataFrame
    times: pd.DataFrame

    def __repr__(self) -> str:
        return str(self.table.to_string(index=False, max_rows=20))

    def _repr_html_(self) -> str:
        return str(self.table.to_html(index=False, max_rows=20, na_rep="", float_format="%.4g"))


def wilson(share: Array, count: Array | int) -> tuple[Array, Array]:
    """Wilson's 95% interval for a chance, which is sound even when nothing was seen."""
    pull = _Z**2 / count
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.clip(centre - reach, 0, share), np.clip(centre + reach, share, 1)


def timing(chances: Array) -> dict[str, float]:
    """The mean and median generation, from the chance of fixing in each."""
    if not (total := chances.sum()) > 0:
        return {"mean_time": np.nan, "median_time": np.nan}
    median = chances.cumsum().searchsorted(total / 2 * (1 - 1e-12))
    return {"mean_time": chances @ np.arange(len(chances)) / total, "median_time": float(median)}


def times_table(point: Mapping[str, object], chances: Array) -> pd.DataFrame:
    return pd.DataFrame({**point, "generation": np.arange(len(chances)), "chance": chances})


def observed_fixation(
    replicates: pd.DataFrame, swept: list[str], shares: Mapping[str, str], grammar: str
) -> Fixation:
    """`shares` names each grammar's column."""
    alike = [name for name in shares if name.casefold() == grammar.casefold()]
    if grammar not in shares and len(alike) != 1:
        raise InputError(f"this result has no share of {grammar!r}. {suggestion(grammar, shares)}")
    column = shares[grammar if grammar in shares else alike[0]]
    rows, times = [], []
    for values, own in replicates.groupby(swept, sort=False) if swept else [((), replicates)]:
        point, last = dict(zip(swept, values, strict=True)), own["generation"].max()
        held = own[column].to_numpy().reshape(-1, last + 1) >= 1 - 1e-12
        ended = own.loc[own["generation"] == last, list(shares.values())].max(axis=1) >= 1 - 1e-12
        fixed, count = held.any(axis=1), len(held)
        lost = int((ended.to_numpy() & ~fixed).sum())
        chances = np.bincount(held[fixed].argmax(axis=1), minlength=last + 1) / count
        low, high = wilson(fixed.mean(), count)
        numbers = {"fixed": fixed.sum(), "lost": lost, "undecided": count - fixed.sum() - lost}
        rows.append(
            point | {"chance": fixed.mean(), "low": low, "high": high} | numbers | timing(chances)
        )
        times.append(times_table(point, chances))
    return Fixation(pd.DataFrame(rows), pd.concat(times, ignore_index=True))
