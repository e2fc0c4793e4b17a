"""Writes a tab's setting and pins as the query of its address, and reads them back.

An example is `scenario=chain&teaching.items=5&pin1=teaching.items%3D2`. Anyone can write an
address, so its text is only ever looked up among the examples and the options of the controls.
"""

from collections.abc import Mapping
from urllib.parse import parse_qsl, urlencode

from iterlearn import runs
from iterlearn.base.errors import InputError, brief
from iterlearn.explorer.controls import ControlPanel
from iterlearn.explorer.setting import Move, Setting
from iterlearn.scenario.data import Scenario

PIN_NUMBERS = range(1, 7)
_PIN_KEYS = {f"pin{number}": number for number in PIN_NUMBERS}
_FIRST_EXAMPLE = "portuguese"
_MAX_MOVES = 300  # in the setting and its pins together


def write_query(setting: Setting, pins: Mapping[int, Setting]) -> str:
    """Return the query for a setting and for the pinned settings, which are given by number."""
    pin_fields = [(f"pin{number}", urlencode(pin.moves)) for number, pin in pins.items()]
    return urlencode([("scenario", setting.scenario.name), *setting.moves, *pin_fields])


def read_query(query: str, panel: ControlPanel | None) -> tuple[Setting, dict[int, Setting]]:
    """Return the setting and the pins of a query, or raise InputError if any part is not offered.

    `panel` is that of the scenario which is being served, or None if the examples are.
    """
    name, moves, pins = None, [], dict[int, list[Move]]()
    for key, text in parse_qsl(query, keep_blank_values=True):
        if key == "scenario":
            name = text
        elif key in _PIN_KEYS:
            pins[_PIN_KEYS[key]] = parse_qsl(text, keep_blank_values=True)
        else:
            moves.append((key, text))
    if len(moves) + sum(map(len, pins.values())) > _MAX_MOVES:
        raise InputError(f"it has more than {_MAX_MOVES} moves.")
    opening = opening_setting(name, panel)
    return opening.replayed(moves), {number: opening.replayed(pins[number]) for number in pins}


def opening_setting(name: str | None, panel: ControlPanel | None) -> Setting:
    """Return the setting at which the named scenario opens, if it is one that is being served."""
    served = [panel.initial_scenario.name] if panel else runs.names()
    if name is not None and name not in served:
        raise InputError(f"this explorer does not offer the scenario {brief(name, 60)}.")
    return Setting.opening(panel or ControlPanel(Scenario.read(name or _FIRST_EXAMPLE), {}))
