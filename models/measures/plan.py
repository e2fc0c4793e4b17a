"""Which measures a run has, and which columns of the state they read."""

from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from iterlearn.agents.languages.capabilities import Discrete
from iterlearn.base.arrays import Array
from iterlearn.models.measures.base import Measure
from iterlearn.models.measures.subsets import BySeats, ByType, type_suffix
from iterlearn.models.measures.usual import (
    Classes,
    Faithful,
    OfTheLanguage,
    Shares,
    TraitMeans,
    Unexplained,
)
from iterlearn.models.spec import Spec

_MOST_SHARES = 100  # with more grammars than this, only the founders' shares are reported


@dataclass(frozen=True, eq=False)
class MeasurePlan:
    """The measures of one spec.

    Args:
        reported: The indices of the grammars whose shares are measured.
        share_names: The names of those measures, such as `share:EP`.
        guarantees: The measures that are 1 until some learner strays from the founders' grammars,
            each with the distance that counts as straying.
        overall: The measures of all the seats together.
        measures: Those and the measures of subsets and types, in the order of `summary.csv`.
        suffixes: What the names of a subset's or a type's measures end with.
        width: About how many numbers the measures give for one population.
        needs: The names of the columns that they read.
    """

    reported: Array
    share_names: tuple[str, ...]
    guarantees: dict[str, float]
    overall: tuple[Measure, ...]
    measures: tuple[Measure, ...]
    suffixes: list[str]
    width: int
    needs: frozenset[str]


_plans: WeakKeyDictionary[Spec, MeasurePlan] = WeakKeyDictionary()


def measure_plan(spec: Spec) -> MeasurePlan:
    """Return the measures of a spec. They are worked out once, so this is cheap to call."""
    if (plan := _plans.get(spec)) is None:
        plan = _plans[spec] = _make_plan(spec)
    return plan


def _make_plan(spec: Spec) -> MeasurePlan:
    asked, guarantees = spec.outcomes, _guarantees(spec)
    reported: Array = np.zeros(0, dtype=int)
    if language := spec.language.offers(Discrete):
        few = language.size <= _MOST_SHARES
        reported = np.arange(language.size) if few else spec.founding[:_MOST_SHARES]
    share_names = tuple(f"share:{language.name(g)}" for g in reported) if language else ()
    overall: list[Measure] = [Shares()] if share_names else []
    overall += [Classes(asked.classes)] if asked.classes else []
    overall += [Faithful(name, spec.founding, delta) for name, delta in guarantees.items()]
    overall.append(OfTheLanguage(spec.language))
    overall += [Unexplained()] if any(now.may_fail for _, now in spec.eras) else []
    founding = spec.eras[0].conditions
    overall += [x for each in founding.mechanisms_with_own_keys for x in each.measures(founding)]
    scalar_traits = [name for name, value in spec.traits.items() if not value.ndim]
    overall += [TraitMeans(scalar_traits)] if scalar_traits else []
    overall += asked.named

    measures = list(overall)
    measures += [BySeats(overall, asked.subsets)] if asked.subsets else []
    measures += [ByType(overall)] if asked.by_type else []
    suffixes = [*asked.subsets, *(type_suffix(x.name) for x in founding.types if asked.by_type)]
    numbers = len(reported) * (1 + bool(asked.named)) + len(asked.classes) + len(asked.named)
    numbers += sum(len(founding.types) for measure in overall if "type" in measure.needs)
    speech_needs = (now.teaching.speech_model.needs for _, now in spec.eras)
    traits_read = spec.traits if any(measure.reads_traits for measure in overall) else ()
    return MeasurePlan(
        reported,
        share_names,
        guarantees,
        tuple(overall),
        tuple(measures),
        suffixes,
        width=(numbers + len(scalar_traits) + 6) * (1 + len(suffixes)),
        needs=frozenset(traits_read).union(*speech_needs, *(x.needs for x in measures)),
    )


def _guarantees(spec: Spec) -> dict[str, float]:
    """Choose `survival` for one founding grammar, and `within` for several or for a tolerance."""
    language = spec.language.offers(Discrete)
    if not language or any(any(now.teaching.speech_model.keeps_weights) for _, now in spec.eras):
        return {}
    guarantees = {"survival": 0.0} if len(spec.founding) == 1 else {}
    if spec.delta is not None or 1 < len(spec.founding) < language.size:
        guarantees["within"] = spec.delta or 0.0
    return guarantees
