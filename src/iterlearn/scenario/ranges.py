"""Parses and checks the ranges of numeric keys that `--free` and `--slider` give."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from iterlearn.base.errors import InputError, NotWhole, WrongValue, brief
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, adjusted


def parse_ranges(flags: Iterable[str], flag: str) -> dict[str, tuple[float, float]]:
    """Parse the KEY=LOW:HIGH texts of a repeated `flag` into (low, high) for each key."""
    ranges = {}
    for text in flags:
        key, _, span = text.partition("=")
        try:
            low, high = map(float, span.split(":"))
        except ValueError:
            raise InputError(f"{brief(text)} needs the form KEY=LOW:HIGH.", flag) from None
        if key.strip() in ranges:
            raise InputError(f"names {key} twice. Name it once.", flag)
        ranges[key.strip()] = (low, high)
    return ranges


class Range(NamedTuple):
    """A numeric key with its lowest and highest value. `whole` says that it takes only integers."""

    key: str
    low: float
    high: float
    whole: bool

    @classmethod
    def of(
        cls,
        scenario: Scenario,
        key: str,
        low: float,
        high: float,
        flag: str,
        others: Mapping[str, float] | None = None,
    ) -> Self:
        """Make a range, after building the scenario with trial values of the key to check it.

        A key that is unknown or not numeric is refused, and so is an end that it can never take.
        `others` has values for any further keys that the scenario needs in order to be built.
        """

        def error_at(value: object) -> InputError | None:
            """Build the scenario with the key set to `value`, and return any error."""
            try:
                build(adjusted(scenario, {**(others or {}), key: value}))
            except InputError as error:
                return error
            return None

        if not -math.inf < low < high < math.inf:
            raise InputError("needs a key of the model, with LOW below HIGH.", f"{flag} {key}")
        if not error_at("any text"):  # a name or a label accepts a number, as its digits
            raise InputError("is no number of the model.", f"{flag} {key}")
        # An irrational step gives a fractional value, which a key for integers refuses.
        error = error_at(low + (high - low) * math.pi / 4)
        whole = isinstance(error, NotWhole) and error.key == key
        low, high = (math.ceil(low), math.floor(high)) if whole else (low, high)
        if low > high:
            raise InputError("takes whole numbers, and has none in that range.", f"{flag} {key}")
        errors = [error_at(low), error_at(high)]
        for error in errors:
            if isinstance(error, WrongValue) and f"{key}.".startswith(f"{error.key}."):
                raise error
        # The same error at both ends means that the scenario is wrong whatever the key's value.
        if errors[0] and not others and str(errors[0]) == str(errors[1]):
            raise errors[0]
        return cls(key, low, high, whole)
