"""What theory must know about a spec: which features it uses, and when its settings change."""

from weakref import WeakKeyDictionary

from iterlearn.agents.languages.capabilities import Tabled
from iterlearn.models.conditions import Conditions
from iterlearn.models.mechanisms.alignment import Alignment
from iterlearn.models.mechanisms.base import Mechanism, MechanismWithOwnKeys, kind_of
from iterlearn.models.mechanisms.conversation import Conversation
from iterlearn.models.mechanisms.shocks import Shocks
from iterlearn.models.spec import Spec
from iterlearn.models.teaching import Teaching

_MECHANISM_FEATURES: dict[type[Mechanism], str] = {Shocks: "shock", Alignment: "align"}
_change_points: WeakKeyDictionary[Spec, list[int]] = WeakKeyDictionary()


def features(spec: Spec) -> frozenset[str]:
    """Return the names of the features that a spec uses, such as "one teacher" or "shock".

    A solver refuses a spec with any feature that it does not support.
    """
    names: set[str] = set()
    for era, generations in spec.spans():
        if generations.stop > 1:  # Nobody is taught in an era that holds only the founders.
            names |= _teaching_features(era.conditions.teaching)
    for mechanism in spec.eras[0].conditions.mechanisms:
        if not isinstance(mechanism, MechanismWithOwnKeys):
            names.add(str(kind_of(mechanism)))
        elif spec.seats > 1 or not isinstance(mechanism, Conversation):  # One seat never talks.
            names.add(_MECHANISM_FEATURES.get(type(mechanism), type(mechanism).__name__.lower()))
    names |= {"stop"} if spec.stop else set()
    names |= {"resample_network"} if spec.resampled else set()
    return frozenset(names)


def _teaching_features(teaching: Teaching) -> set[str]:
    """Return the feature names that describe how teachers are drawn, such as "prefer"."""
    names = {"many teachers" if teaching.many else "one teacher"}
    names |= {_preference_name(teaching)} if teaching.by_preference else set()
    return names | ({"overheard"} if teaching.mode == "overheard" else set())


def _preference_name(teaching: Teaching) -> str:
    by_speaker = teaching.preference and teaching.preference.looks == "speaker"
    return "prefer by age, types or traits" if by_speaker else "prefer"


def users_code(spec: Spec) -> str | None:
    """Name a user's mechanism or agent, which could do anything. Return None if there is none."""
    now = spec.eras[0].conditions
    kinds = [kind_of(x) for x in now.mechanisms if not isinstance(x, MechanismWithOwnKeys)]
    kinds += [now.agent.kind] if now.agent else []
    return f"the {kinds[0]} runs code of its own, which theory cannot follow" if kinds else None


def users_model(spec: Spec) -> str | None:
    """Return why a user's mechanism, agent or rule leaves the spec without theory, or None."""
    if reason := users_code(spec):
        return reason
    for _, now in spec.eras:
        for rule in (learner_type.rule for learner_type in now.types):
            if rule.reads_teachers and now.teaching.many:
                return f"the {rule.plugin} tells its teachers apart"
            if rule.online and not now.language.offers(Tabled):
                return f"the {rule.plugin or 'rule'} depends on order or chance"
    return None


def shock_bias(spec: Spec, generation: int) -> float:
    """Return what the shocks in force add to the log-odds of a newcomer's rate."""
    mechanisms = spec.eras[0].conditions.mechanisms
    return sum(
        mechanism.bias_at(generation) for mechanism in mechanisms if isinstance(mechanism, Shocks)
    )


def aligns(now: Conditions) -> bool:
    """Say whether adults of any type move their rates towards their neighbours'."""
    return any(learner_type.alignment for learner_type in now.types)


def redraw_settings(spec: Spec) -> set[str]:
    """Return every value that the key `redraw` takes during the run."""
    return {era.conditions.teaching.speech_model.redraw for era in spec.eras}


def change_points(spec: Spec) -> list[int]:
    """Return generation 1, and each later one whose settings or shocks differ from the last's."""
    if spec not in _change_points:
        points = {max(start, 1) for start in set(spec.same_since[1:])}
        mechanisms = spec.eras[0].conditions.mechanisms
        shocks = [
            shock
            for mechanism in mechanisms
            if isinstance(mechanism, Shocks)
            for shock in mechanism.shocks
        ]
        edges = {shock.start for shock in shocks}
        edges |= {shock.stop + 1 for shock in shocks if shock.stop}
        _change_points[spec] = sorted(points | {t for t in edges if t <= spec.generations})
    return _change_points[spec]
