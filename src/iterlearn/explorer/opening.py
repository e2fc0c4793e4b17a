"""Chooses the setting at which the explorer opens a scenario, and the controls that it marks."""

import re
from collections.abc import Collection

from iterlearn.results.format import Info
from iterlearn.scenario.data import Scenario
from iterlearn.scenario.setting import key_path, value_at


def opening_point(scenario: Scenario) -> Info:
    """Return the value at which each swept key opens, in a scenario that has no cases.

    That is the value that the scenario gives the key outside `[sweep]`, if the sweep has it too.
    Otherwise it is the sweep's last, since a sweep usually runs from a baseline to the effect.
    """
    data, point = scenario.to_dict(), {}
    for key, values in scenario.sweep.items():
        own = value_at(data, key_path(key))
        point[key] = values[values.index(own) if own in values else -1]
    return point


def is_marked(swept: Collection[str], description: str, key: str) -> bool:
    """Return whether a scenario invites the user to move a key, by sweeping it or by naming it.

    Only a dotted key counts as named in the `description`, since "network" is also a plain word.
    """
    return key in swept or (
        "." in key and bool(re.search(rf"(?<![\w.]){re.escape(key)}(?!\.?\w)", description))
    )
