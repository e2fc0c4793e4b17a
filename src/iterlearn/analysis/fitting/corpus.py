"""Dated counts of competing variants, from a table as linguists keep them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from iterlearn.analysis.fitting import dates
from iterlearn.analysis.fitting.columns import Columns, Names, Source, Where, listed, plain_value
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, brief
from iterlearn.base.reading import notice

_MOST_CONTEXTS = 12
_FAR_APART = 0.1  # the rates of contexts that are pooled


@dataclass
class Corpus:
    years: Array
    counts: Array
    totals: Array


def read_corpus(
    source: Source,
    time: Names,
    count: Sequence[str],
    against: Sequence[str],
    total: str | None,
    sheet: str | None,
    where: Where = (),
    variant: str | None = None,
    tokens: str | None = None,
) -> Corpus:
    """With `variant`, `count` and `against` are values of that column, and not columns."""
    times = listed(time)
    if len(times) not in (1, 2):
        raise InputError("needs one column of dates, or two for a period.", "time")
    if not count:
        raise InputError("needs the column of the marked variant.", "count")
    if variant is None:
        if tokens is not None:
            raise InputError("counts the tokens of a row's variant. Add --variant.", "tokens")
        if bool(against) == (total is not None):
            raise InputError("give the rival variants with --against, or all of them with --total.")
        table = Columns(source, sheet, [*times, *count, *(against or [str(total)])], where)
        counts, totals = _by_columns(table, count, against, total)
    else:
        if total is not None:
            cure = "Name the rivals with --against, or leave it out for all other values."
            raise InputError(f"does not go with --variant. {cure}", "total")
        table = Columns(source, sheet, [*times, variant, *filter(None, [tokens])], where)
        counts, totals = _by_values(table, table.place(variant), count, against, tokens)
    corpus = Corpus(_years(table, times), counts, totals)
    if len(set(corpus.years[totals > 0])) < 3:
        raise table.sheet.error(None, "needs counts from at least three different dates.")
    _remark_on_pooling(table, corpus)
    if variant is None:
        return corpus
    years, place = np.unique(corpus.years, return_inverse=True)
    return Corpus(years, np.bincount(place, counts), np.bincount(place, totals))


def _years(table: Columns, times: list[str]) -> Array:
    ends = [dates.years(table.sheet, table.rows, table.place(name)) for name in times]
    for index in np.flatnonzero(ends[0] > ends[-1]):
        problem = f"{times[0]} is after {times[1]}. Mend it, or give the start of a period first."
        raise table.sheet.error(table.rows[index], problem)
    return np.asarray((ends[0] + ends[-1]) / 2)


def _by_columns(
    table: Columns, count: Sequence[str], against: Sequence[str], total: str | None
) -> Array:
    marked, rivals = list(map(table.place, count)), list(map(table.place, against or [str(total)]))
    tallies = []
    for row in table.rows:
        own = sum(table.count(row, column) for column in marked)
        if against:
            tallies.append((own, own + sum(table.count(row, column) for column in rivals)))
        else:
            tallies.append((own, table.total(row, rivals[0], own)))
    return np.array(tallies, dtype=float).reshape(-1, 2).T


def _by_values(
    table: Columns, column: int, count: Sequence[str], against: Sequence[str], tokens: str | None
) -> Array:
    table.check_values(column, [*count, *against])
    marked, rivals = set(map(plain_value, count)), set(map(plain_value, against))
    if marked & rivals:
        raise InputError(
            f"{brief(min(marked & rivals))} is in --count too. Name it once.", "against"
        )
    values = Counter(plain_value(row.cell(column)) for row in table.rows)
    known = marked | (rivals or values.keys() - {"", "na", "nan"})
    if others := [f"{brief(x, 30)} ({n:,})" for x, n in values.most_common() if x not in known]:
        notice(f"Rows of other variants are left out: {', '.join(others[:8])}.")
    table.rows = [row for row in table.rows if plain_value(row.cell(column)) in known]
    sizes = np.ones(len(table.rows))
    if tokens is not None:
        place = table.place(tokens)
        sizes = np.array([table.count(row, place) for row in table.rows])
    return np.array(
        [sizes * [plain_value(row.cell(column)) in marked for row in table.rows], sizes]
    )


def _remark_on_pooling(table: Columns, corpus: Corpus) -> None:
    """A column with a few values, each at several dates, may tell contexts apart."""
    rows = pd.DataFrame({"year": corpus.years, "count": corpus.counts, "total": corpus.totals})
    for column, name in enumerate(table.head.cells):
        values = pd.Series([row.cell(column) for row in table.rows])
        if column in table.used or not 1 < values.nunique() <= _MOST_CONTEXTS:
            continue
        contexts = rows.groupby(values).agg({"year": "nunique", "count": "sum", "total": "sum"})
        contexts = contexts[(contexts["year"] >= 3) & (contexts["total"] >= 30)]
        rates = contexts["count"] / contexts["total"]
        if len(rates) > 1 and rates.max() - rates.min() >= _FAR_APART:
            notice(
                f"The {values.nunique()} values of {name!r} are pooled, though rates run from "
                f"{rates.min():.0%} to {rates.max():.0%}. To fit one, add as in "
                f"--where {name}={rates.idxmax()}."
            )
