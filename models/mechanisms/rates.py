"""What the mechanisms that move a speaker's rate have in common."""

from typing import TYPE_CHECKING

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Listed, Rated
from iterlearn.base.errors import InputError

if TYPE_CHECKING:
    from iterlearn.scenario.schema import ScenarioKeys


def check_rates_can_move(keys: "ScenarioKeys", language: Language, key: str) -> None:
    """Refuse a language with no rate, or speakers who would forget a rate that was moved."""
    if not language.offers(Rated):
        raise InputError("shocks and alignment move a rate. Use clitics or frequency.", key)
    if keys.teaching.redraw != "never" and not language.offers(Listed):
        problem = 'a rate chosen anew forgets shocks and alignment. Use redraw = "never".'
        raise InputError(problem, key)
