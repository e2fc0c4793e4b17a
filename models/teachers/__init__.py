"""Teacher samplers decide who is heard: by the network's weights alone, or by a preference too."""

from iterlearn.models.history import History
from iterlearn.models.teachers.base import TeacherSampler
from iterlearn.models.teachers.by_network import NetworkSampler
from iterlearn.models.teachers.by_preference import PreferenceSampler
from iterlearn.models.teaching import Teaching


def teacher_sampler_for(teaching: Teaching, history: History) -> TeacherSampler:
    if teaching.by_preference and teaching.preference:
        return PreferenceSampler(teaching.teachers, history, teaching.preference)
    return NetworkSampler(teaching.teachers, history)
