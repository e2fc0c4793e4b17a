"""Refusing lessons that are too long for the rule of the learners who would hear them."""

import math

import numpy as np

from iterlearn.agents.types import LearnerType
from iterlearn.base import limits
from iterlearn.base.errors import InputError, at
from iterlearn.models.conditions import Conditions
from iterlearn.models.spec import Spec

_NEGLIGIBLE = 1e-9  # the chance that any learner of a run outlives the longest life allowed for


def check_lesson_lengths(spec: Spec, replicates: int) -> None:
    """Check each type of learner against the lessons of the eras in which it can be born."""
    for index, (era, generations) in enumerate(spec.spans()):
        now, lengths = era.conditions, spec.items[max(generations.start, 1) : generations.stop]
        if not (len(lengths) and (now.turnover or now.mechanism_chooses_leavers)):
            continue
        later = _most_later_items(spec, index, replicates)
        rounds = max(x.conditions.later_items for x in spec.eras[index:])
        for learner_type in _possible_types(spec, index):
            key = f"learners.{learner_type.index}.items" if learner_type.items else "teaching.items"
            items = learner_type.items or int(lengths.max())
            with at(key):
                _check_rule(now, learner_type, items)
            try:
                _check_rule(now, learner_type, items + later)
                _check_relearning(now, learner_type, items + later, rounds)
            except InputError as error:
                cause = f"lets a learner hear up to {later:,} more items, and then {error.problem}"
                keys = (
                    x.key for _, c in spec.eras for x in c.mechanisms_with_own_keys if x.later_items
                )
                raise InputError(cause, next(keys)) from None
    cure = "Shorten it."
    limits.within(spec.effort, limits.STATE_CELLS, "numbers for a lesson", cure, "teaching.items")


def _possible_types(spec: Spec, era_index: int) -> list[LearnerType]:
    """Return the types that a newcomer of that era can have. A mechanism may give it any."""
    now = spec.eras[era_index].conditions
    if any(mechanism.sets_types for mechanism in now.mechanisms_with_own_keys):
        return list(now.types)
    return list(filter(now.type_assignment.can_draw, now.types))


def _check_rule(now: Conditions, learner_type: LearnerType, items: int) -> None:
    learner_type.rule.work(now.language, learner_type.prior, items)
    if learner_type.rule.online:
        cure = "Online rules hear them one by one. Shorten the lessons."
        limits.within(items, limits.ITEMS_ONE_BY_ONE, "items in a lesson", cure)


def _check_relearning(now: Conditions, learner_type: LearnerType, items: int, rounds: int) -> None:
    """Refuse a learner who would take too long to learn from `items` items anew in each round."""
    work = rounds * learner_type.rule.work(now.language, learner_type.prior, items)
    cure = "It learns from all its items again in each round. Use fewer rounds."
    limits.within(work, limits.RELEARNING_WORK, "terms for a conversation", cure)


def _known_turnover(now: Conditions) -> float:
    """Return the chance that a seat is refilled, or 0 if a mechanism decides that."""
    return 0.0 if now.mechanism_chooses_leavers else now.turnover


def _most_later_items(spec: Spec, era_index: int, replicates: int) -> int:
    """Return the most items that a learner born in that era hears after its lesson."""
    spans = list(spec.spans())[era_index:]
    if not any(era.conditions.later_items for era, _ in spans):
        return 0
    lengths = [len(generations) for _, generations in spans]
    per_generation = np.repeat([era.conditions.later_items for era, _ in spans], lengths)
    turnover = np.repeat([_known_turnover(era.conditions) for era, _ in spans], lengths)
    # `risk` adds up −log(the chance of staying on), and a life ends when that passes `most_risk`.
    most_risk = math.log(spec.seats * spec.generations * replicates / _NEGLIGIBLE)
    risk = np.cumsum(-np.log(np.maximum(1 - turnover, math.exp(-most_risk - 1))))
    births = np.arange(int(era_index == 0), lengths[0])
    ends = risk.searchsorted(risk[births] + most_risk, "right")
    heard = np.append(0, per_generation.cumsum())
    return int((heard[ends] - heard[births]).max())
