"""A numeric key with its lowest and highest value, as `--free` and `--slider` give it."""

import math
from collections.abc import Iterable, Mapping
from typing import NamedTuple, Self

from iterlearn.base.errors import InputError, NotWhole, WrongValue, brief
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, adjusted


def parse_ranges(flags: Iterable[str], flag: str) -> dict[str, tuple[float, float]]:
    """The values of a repeated `flag`, each KEY=LOW:HIGH."""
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
        """Refuses a key that is unknown or no number, and an end that the key can never take.

        The scenario may lack keys, whose values are then in `others`.
        """

        def error_at(value: object) -> InputError | None:
            try:
                build(adjusted(scenario, {**(others or {}), key: value}))
            except InputError as error:
                return error
            return None

        if not -math.inf < low < high < math.inf:
            raise InputError("needs a key of the model, with LOW below HIGH.", f"{flag} {key}")
        if not error_at("any text"):  # a name or a label accepts a number, as its digits
            raise InputError("is no number of the model.", f"{flag} {key}")
        error = error_at(low + (high - low) * math.pi / 4)
        whole = isinstance(error, NotWhole) and error.key == key
        low, high = (math.ceil(low), math.floor(high)) if whole else (low, high)
        if low > high:
            raise InputError("takes whole numbers, and has none in that range.", f"{flag} {key}")
        errors = [error_at(low), error_at(high)]
        for error in errors:
            if isinstance(error, WrongValue) and f"{key}.".startswith(f"{error.key}."):
                raise error
        if errors[0] and not others and str(errors[0]) == str(errors[1]):  # whatever its value
            raise errors[0]
        return cls(key, low, high, whole)
