"""Counts the items that each group of teachers gave each group of learners."""

import numpy as np
import pandas as pd

from iterlearn.results.groups import Groups, indices_in
from iterlearn.results.reader import ResultReader

_LESSON_COLUMNS = ["generation", "seat", "teacher_generation", "teacher_seat", "items"]
_ROWS_AT_ONCE = 1_000_000  # millions of lessons are summed in parts, to save memory


def flows_between(reader: ResultReader, groups: Groups, replicate: int) -> pd.DataFrame:
    """Return a replicate's `items` by `generation`, `teacher` and `learner`.

    `teacher` and `learner` are indices into `groups.names`. There is a row only where some items
    passed, and the rows are sorted. A teacher is in the group that it was in when it was heard.
    """
    reader.check_recorded(replicate, lessons=True)
    keys = ["generation", "teacher", "learner"]
    sums = [pd.DataFrame(columns=[*keys, "items"], dtype=np.int64)]
    if not reader.has_table("lessons"):  # the run stopped before anyone was taught
        return sums[0]
    lessons = reader.columns("lessons", replicate, _LESSON_COLUMNS)
    labels = reader.table("seats")["seat"].tolist()
    if len(lessons) and int(lessons["items"].max()) * len(lessons) >= 2**63:
        lessons = lessons.astype({"items": float})  # the sums of whole numbers could overflow
    born = None
    if len(groups.indices) > 1:
        born = reader.columns("learners", replicate, ["born"])["born"].to_numpy()
        born = born.reshape(groups.indices.shape)
    for start in range(0, len(lessons), _ROWS_AT_ONCE):
        rows = lessons[start : start + _ROWS_AT_ONCE]
        generation, heard_in = rows["generation"].to_numpy(), rows["teacher_generation"].to_numpy()
        seat, teacher_seat = (indices_in(labels, rows[end]) for end in ("seat", "teacher_seat"))
        if born is not None:  # a user's agent may change its type during its life
            still_seated = born[generation - 1, teacher_seat] == heard_in
            heard_in = np.where(still_seated, generation - 1, heard_in)
        ends = {
            "teacher": groups.of(heard_in, teacher_seat),
            "learner": groups.of(generation, seat),
        }
        sums.append(rows.assign(**ends).groupby(keys, as_index=False)["items"].sum())
    flows = pd.concat(sums).groupby(keys, as_index=False)["items"].sum()
    return flows[flows["items"] > 0].reset_index(drop=True)


def named_flows(reader: ResultReader, groups: Groups, replicate: int) -> pd.DataFrame:
    """Return the table of `flows_between`, with the groups' names in place of their indices."""
    flows, names = flows_between(reader, groups, replicate), pd.array(groups.names, dtype=str)
    return flows.assign(**{end: names[flows[end].to_numpy()] for end in ("teacher", "learner")})
