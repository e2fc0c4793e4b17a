"""Teacher samplers decide who is heard: by the network's weights alone, or by a preference too."""

from iterlearn.models.history import History
from iterlearn.models.teachers.base import TeacherSampler
from iterlearn.models.teachers.by_network import NetworkSampler
from iterlearn.models.teachers.by_preference import PreferenceSampler
from iterlearn.networks.preferences import Preference
from iterlearn.networks.teachers import Teachers


def teacher_sampler_for(
    teachers: Teachers, preference: Preference | None, history: History
) -> TeacherSampler:
    """Return the sampler for these `teachers`, to which a fixed preference is already applied."""
    if preference and preference.looks and teachers.most > 1:
        return PreferenceSampler(teachers, history, preference)
    return NetworkSampler(teachers, history)
