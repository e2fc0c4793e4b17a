"""The ways in which lessons are drawn. Conditions hold one, which `teaching_for` chose."""

from dataclasses import replace

from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.capabilities import Counted
from iterlearn.models.teaching.base import Asked, Teaching
from iterlearn.models.teaching.overheard import Overheard
from iterlearn.models.teaching.plain import ManyTeachers, OneTeacher, PooledTeachers
from iterlearn.models.teaching.preferred import PreferredMany, PreferredOne, PreferredPool
from iterlearn.models.voice import Voice
from iterlearn.networks.preferences import Preference
from iterlearn.networks.teachers import Teachers


def hears_many(asked: Asked, teachers: Teachers) -> bool:
    """Whether a lesson can have more than one teacher."""
    most = teachers.network.most_teachers if teachers.cohort else teachers.most
    return asked != "one" and most > 1


def teaching_for(
    asked: Asked,
    teachers: Teachers,
    voice: Voice,
    language: Language,
    preference: Preference | None = None,
) -> Teaching:
    """The quickest way that gives lessons their exact law."""
    if preference:
        teachers = replace(teachers, network=preference.reweighted(teachers.network))
    looks = preference and preference.looks and teachers.most > 1
    if asked == "overheard":
        usual = (PreferredMany if looks else ManyTeachers)(asked, teachers, voice, preference)
        return Overheard(asked, teachers, voice, preference, usual=usual)
    independent_items = voice.redraw != "lesson" and not teachers.cohort
    counted = language.offers(Counted) and not language.overrides & {"speak", "hear"}
    way: type[Teaching]
    if not hears_many(asked, teachers):
        way = PreferredOne if looks else OneTeacher
    elif independent_items and counted:
        way = PreferredPool if looks else PooledTeachers
    else:
        way = PreferredMany if looks else ManyTeachers
    return way(asked, teachers, voice, preference)
