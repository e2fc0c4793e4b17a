"""Checks `[[cases]]`, which are the named settings that a scenario compares."""

from collections.abc import Collection

from iterlearn.base.errors import InputError, at, brief
from iterlearn.base.fields import validated
from iterlearn.scenario.schema import CaseKeys, RawToml

_SHARED_BY_CASES = ("title", "description", "seed", "sweep", "cases", "case")


def checked_cases(tables: RawToml, swept: Collection[str]) -> dict[str, dict[str, RawToml]]:
    """Return the dotted keys that each case sets, by the case's name.

    `tables` is the value of the key `cases`, and `swept` holds the keys of `[sweep]`. Whether the
    keys exist is checked when a case is applied, since that depends on the kinds that it chooses.
    """
    if not isinstance(tables, list):
        raise InputError("needs a [[cases]] table for each case, with `name` and `set`.", "cases")
    cases: dict[str, dict[str, RawToml]] = {}
    for index, table in enumerate(tables):
        with at(f"cases.{index}"):
            case = validated(CaseKeys, table)
            if not case.name.strip():
                raise InputError("is empty. Give the case a name, which labels it.", "name")
            if case.name in cases:
                problem = f"two cases are named {brief(case.name)}. Give each its own name."
                raise InputError(problem, "name")
            for key in case.set:
                _check_key(key, swept)
        cases[case.name] = case.set
    return cases


def _check_key(key: str, swept: Collection[str]) -> None:
    """Refuse a key that all cases must share, or whose value the sweep would replace."""
    if key.partition(".")[0] in _SHARED_BY_CASES:
        raise InputError("is the same for every case. Set it outside [[cases]].", f"set.{key}")
    for swept_key in swept:
        if is_within(key, swept_key):
            problem = f"would be replaced by the sweep of {swept_key}. Remove one of the two."
            raise InputError(problem, f"set.{key}")


def is_within(key: str, outer: str) -> bool:
    """Say whether a dotted key is `outer` itself, or a key inside that table or list."""
    return f"{key}.".startswith(f"{outer}.")
