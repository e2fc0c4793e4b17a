"""Reads dated counts of competing variants from a table."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, argument, brief, worded
from iterlearn.base.reading import notice
from iterlearn.fitting import dates
from iterlearn.fitting.columns import Names, Source, Table, Where, as_list, is_missing, listed

_MOST_CONTEXTS = 12  # a column with more values than this is not taken for linguistic contexts
_NOTABLE_RATE_GAP = 0.1  # pooling contexts whose rates differ by this much earns a notice


@dataclass
class Corpus:
    """The data that `fit` explains. Each array has the shape (rows,).

    Attributes:
        years: The date of each row.
        counts: The number of tokens of the marked variant.
        totals: The number of tokens of all variants together.
    """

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
    """Read a corpus from a table. The arguments are those of `iterlearn.fit`.

    Without `variant`, each variant has its own column, which `count` or `against` names. With
    it, they name values of the column `variant`, and the rows of each date are summed.
    """
    time_names = as_list(time)
    if len(time_names) not in (1, 2):
        raise InputError("needs one column of dates, or two for a period.", "time")
    if not count:
        raise InputError("needs the column of the marked variant.", "count")
    if variant is None:
        if tokens is not None:
            problem = f"counts the tokens of a row's variant. Add {argument('variant')}."
            raise InputError(problem, "tokens")
        if bool(against) == (total is not None):
            raise InputError(
                f"give the rival variants with {argument('against')}, "
                f"or all of them with {argument('total')}."
            )
        other_names = against if total is None else [total]
        table = Table(source, sheet, [*time_names, *count, *other_names], where)
        counts, totals = _counts_from_columns(table, count, against, total)
    else:
        if total is not None:
            cure = f"Name the rivals with {argument('against')}, or leave it out for all others."
            raise InputError(f"does not go with {argument('variant')}. {cure}", "total")
        token_names = [tokens] if tokens else []
        table = Table(source, sheet, [*time_names, variant, *token_names], where)
        counts, totals = _counts_from_values(table, variant, count, against, tokens)
    corpus = Corpus(_years(table, time_names), counts, totals)
    if len(set(corpus.years[totals > 0])) < 3:
        raise table.sheet.error(None, "needs counts from at least three different dates.")
    _warn_of_pooled_contexts(table, corpus)
    if variant is None:
        return corpus
    years, year_of_row = np.unique(corpus.years, return_inverse=True)
    return Corpus(years, np.bincount(year_of_row, counts), np.bincount(year_of_row, totals))


def _years(table: Table, time_names: list[str]) -> Array:
    """Return each row's date, shape (rows,). With two columns it is the middle of their period."""
    columns = [dates.years(table.sheet, table.rows, table.column_index(x)) for x in time_names]
    starts, ends = columns[0], columns[-1]
    backwards = np.flatnonzero(starts > ends)
    if backwards.size:
        cure = "Mend it, or give the start of a period first."
        problem = f"{time_names[0]} is after {time_names[1]}. {cure}"
        raise table.sheet.error(table.rows[backwards[0]], problem)
    return np.asarray((starts + ends) / 2)


def _counts_from_columns(
    table: Table, count: Sequence[str], against: Sequence[str], total: str | None
) -> tuple[Array, Array]:
    """Return the marked and the total counts, each (rows,), where each variant has a column."""
    marked_columns = [table.column_index(name) for name in count]
    rival_columns = [table.column_index(name) for name in against]
    total_column = None if total is None else table.column_index(total)
    counts, totals = [], []
    for row in table.rows:
        marked = sum(table.count(row, column) for column in marked_columns)
        counts.append(marked)
        if total_column is None:
            totals.append(marked + sum(table.count(row, column) for column in rival_columns))
        else:
            totals.append(table.total(row, total_column, marked))
    return np.array(counts, dtype=float), np.array(totals, dtype=float)


def _counts_from_values(
    table: Table, variant: str, count: Sequence[str], against: Sequence[str], tokens: str | None
) -> tuple[Array, Array]:
    """Return the marked and the total counts, each (rows,), where a column names the variant.

    Rows whose variant is neither marked nor a rival are removed from `table.rows`.
    """
    column = table.column_index(variant)
    marked, rivals = table.match_values(column, count), table.match_values(column, against)
    if marked & rivals:
        problem = f"{brief(min(marked & rivals))} is in {argument('count')} too. Name it once."
        raise InputError(problem, "against")
    rows_by_value = Counter(row.cell(column) for row in table.rows)
    if not rivals:
        table.warn_of_similar_values(column, marked, "count")
        rivals = {value for value in rows_by_value if not is_missing(value)}
    included = marked | rivals
    if left_out := Counter({x: rows for x, rows in rows_by_value.items() if x not in included}):
        notice(f"Rows of other variants are left out: {listed(left_out)}.")
    table.rows = [row for row in table.rows if row.cell(column) in included]
    if tokens is None:
        totals = np.ones(len(table.rows))
    else:
        token_column = table.column_index(tokens)
        totals = np.array([table.count(row, token_column) for row in table.rows])
    is_marked = np.array([row.cell(column) in marked for row in table.rows])
    return totals * is_marked, totals


def _warn_of_pooled_contexts(table: Table, corpus: Corpus) -> None:
    """Give a notice if an unused column divides the rows into groups with quite different rates.

    Such a column, with a few values that each occur at several dates, probably names linguistic
    contexts, which the user may want to fit one at a time.
    """
    rows = pd.DataFrame({"year": corpus.years, "count": corpus.counts, "total": corpus.totals})
    for column, name in enumerate(table.header.cells):
        values = pd.Series([row.cell(column) for row in table.rows])
        if column in table.used_columns or not 1 < values.nunique() <= _MOST_CONTEXTS:
            continue
        contexts = rows.groupby(values).agg({"year": "nunique", "count": "sum", "total": "sum"})
        contexts = contexts[(contexts["year"] >= 3) & (contexts["total"] >= 30)]
        rates = contexts["count"] / contexts["total"]
        if len(rates) > 1 and rates.max() - rates.min() >= _NOTABLE_RATE_GAP:
            value = rates.idxmax()
            example = worded(f"`where={ {name: value} }`", f"--where {name}={value}")
            notice(
                f"The {values.nunique()} values of {name!r} are pooled, though rates run from "
                f"{rates.min():.0%} to {rates.max():.0%}. To fit one, add as in {example}."
            )
