"""Reads what people heard and said from a table, with one row for each person or each trial."""

import re
from collections import Counter
from dataclasses import dataclass
from numbers import Real

import numpy as np

from iterlearn.agents.languages.capabilities import Counted
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError, argument, argument_key, brief
from iterlearn.base.reading import notice
from iterlearn.base.tables import best_matches
from iterlearn.fitting.answers import Answers
from iterlearn.fitting.columns import Source, Table, Where, is_missing, listed, loose_value


@dataclass
class Counts:
    """The user's description of where a table counts what was heard, or what was said.

    Attributes:
        name: "heard" or "said", the argument that errors name.
        columns: The column of each sentence or, with `variant`, its value in that column.
        total: The column of all items, or their number in every row.
        order: The index of the sentence that each of `columns` counts, and then any without one.
        variant: The column that names the sentence of each row's one item.
    """

    name: str
    columns: list[str]
    total: str | int | None
    order: list[int]
    variant: str | None

    @classmethod
    def of(
        cls,
        language: Counted,
        name: str,
        columns: list[str],
        total: str | int | None,
        variant: str | None = None,
    ) -> "Counts":
        """Check the arguments, and match the columns to the language's sentences.

        Columns that all bear the names of sentences are matched by name, and others by position.
        One sentence may be left out if a `total` or a `variant` gives its count.
        """
        if total is not None:
            key = argument_key(f"{name}_total")
            if variant is not None:
                problem = f"does not go with {argument('variant')}, where a row is one item."
                raise InputError(f"{problem} Remove it.", key)
            if not isinstance(total, str):
                is_number = isinstance(total, Real) and not isinstance(total, bool)
                if not (is_number and 0 <= total < 1e12 and total % 1 == 0):
                    problem = f"needs a column, or a whole number from 0 up, not {brief(total)}."
                    raise InputError(problem, key)
                total = int(total)
        names = language.sentence_names
        one_is_implied = (total, variant) != (None, None) and len(columns) == len(names) - 1
        if len(columns) != len(names) and not one_is_implied:
            with_total = "" if variant else f" with {argument(f'{name}_total')}"
            raise InputError(
                f"needs a {'value' if variant else 'column'} for each of the language's "
                f"{len(names)} variants or sentences, in its order ({', '.join(names[:8])}), "
                f"or for all but the last{with_total}.",
                argument_key(name),
            )
        order = list(range(len(names)))
        matches = [best_matches(column, names) for column in columns]
        named = [names.index(match[0]) for match in matches if len(match) == 1]
        if len(set(named)) == len(columns):
            order = named + [sentence for sentence in order if sentence not in named]
        elif one_is_implied and len(columns) == 1 and language.marked_sentence == 1:
            order = [1, 0]  # a lone column counts the marked variant
        return cls(name, columns, total, order, variant)

    def read(self, table: Table) -> Array:
        """Return the counts of each row, shape (rows, sentences), in the language's order."""
        counts = np.empty((len(table.rows), len(self.order)))
        if self.variant is None:
            for index, row_counts in enumerate(self._from_columns(table)):
                counts[index, self.order] = row_counts
        else:
            counts[:, self.order] = self._from_values(table, table.column_index(self.variant))
        return counts

    def _from_columns(self, table: Table) -> list[list[float]]:
        """Read each row's counts. A sentence without a column gets the rest of the total."""
        columns = [table.column_index(name) for name in self.columns]
        total = self.total
        # The command line gives a number as text. A column with that very name comes first.
        if isinstance(total, str) and _is_digits(total) and total not in table.header.cells:
            total = int(total)
        total_column = table.column_index(total) if isinstance(total, str) else None
        counts = []
        for row in table.rows:
            row_counts = [table.count(row, column) for column in columns]
            if total is not None:
                counted = sum(row_counts)
                items = float(total) if total_column is None else table.count(row, total_column)
                table.check_total(row, counted, items)
                if len(row_counts) < len(self.order):
                    row_counts.append(items - counted)
                elif items != counted:
                    problem = f"the counts sum to {counted:g}, and not to their total, {items:g}."
                    raise table.sheet.error(row, f"{problem} Mend it.")
            counts.append(row_counts)
        return counts

    def _from_values(self, table: Table, column: int) -> Array:
        """Count each row as one item of the sentence that it names, shape (rows, sentences).

        A sentence that the user left out gets every other value that is not missing.
        """
        spellings = [table.match_values(column, [value]).pop() for value in self.columns]
        if len(set(spellings)) < len(spellings):
            raise InputError("names a value twice. Name each once.", argument_key(self.name))
        values = [row.cell(column) for row in table.rows]
        others = Counter(value for value in values if value not in spellings)
        position_of = {value: position for position, value in enumerate(spellings)}
        if len(spellings) < len(self.order):
            rivals = Counter({x: rows for x, rows in others.items() if not is_missing(x)})
            position_of |= dict.fromkeys(rivals, len(spellings))
            others -= rivals
            if len(rivals) > 1:
                notice(f"These values are counted as one variant: {listed(rivals)}.")
        if others:
            notice(f"Rows of other variants are left out: {listed(others)}.")
        positions = np.array([position_of.get(value, -1) for value in values])
        return np.asarray(positions[:, None] == np.arange(len(self.order)), dtype=float)


def read_answers(
    source: Source, sheet: str | None, where: Where, heard: Counts, said: Counts, person: list[str]
) -> Answers:
    """Read an experiment from a table, and leave out the people who said nothing.

    `person` names the columns that tell whose trial a row is. Without any, a row is a person.
    """
    if said.variant is not None and not person:
        problem = f"is for one row a trial. Add {argument('person')}, to say whose trial it is."
        raise InputError(problem, argument_key("variant"))
    totals = [x for x in (heard.total, said.total) if isinstance(x, str) and not _is_digits(x)]
    said_columns = said.columns if said.variant is None else [said.variant]
    names = [*heard.columns, *said_columns, *dict.fromkeys(totals), *person]
    table = Table(source, sheet, names, where)
    lines = np.array([row.line for row in table.rows])
    answers = Answers(heard.read(table), said.read(table), lines)
    if person:
        answers = _by_person(table, answers, person)
    spoke = answers.said.any(axis=1)
    if not spoke.any():
        raise table.sheet.error(None, "has no row in which anything was said.")
    return Answers(answers.heard[spoke], answers.said[spoke], answers.lines[spoke])


def _by_person(table: Table, trials: Answers, person: list[str]) -> Answers:
    """Sum what each person said over their trials, which must all state the same lesson."""
    columns = [table.column_index(name) for name in person]
    for column in columns:
        _warn_of_similar_names(table, column)
    first_trial: dict[tuple[str, ...], int] = {}
    said = np.zeros_like(trials.said)
    for index, row in enumerate(table.rows):
        who = tuple(row.cell(column) for column in columns)
        if not all(who):
            problem = f"{person[who.index('')]} is empty. Fill it in for every trial."
            raise table.sheet.error(row, problem)
        first = first_trial.setdefault(who, index)
        if (trials.heard[index] != trials.heard[first]).any():
            raise table.sheet.error(
                row,
                f"{brief(', '.join(who), 40)} heard other counts on line {trials.lines[first]}. "
                "Each trial should repeat the counts of the person's whole lesson. If people had "
                f"several lessons, add the column that tells them apart to {argument('person')}.",
            )
        said[first] += trials.said[index]
    firsts = list(first_trial.values())
    return Answers(trials.heard[firsts], said[firsts], trials.lines[firsts])


def _warn_of_similar_names(table: Table, column: int) -> None:
    """Give a notice if two names such as p1 and P1 may be one person, typed in two ways."""
    first_spelling: dict[str, str] = {}
    for name in dict.fromkeys(row.cell(column) for row in table.rows):
        similar = first_spelling.setdefault(loose_value(name), name)
        if similar != name:
            notice(
                f"In {table.header.cells[column]}, {brief(name, 30)} is kept apart from "
                f"{brief(similar, 30)}. If they are the same, spell them alike."
            )
            return


def _is_digits(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9]{1,12}", text))
