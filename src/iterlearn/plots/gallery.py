"""Chooses the pictures that a result gets by default, and renders them as files."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from iterlearn import plots
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.plots.choices import Choices, choices_in
from iterlearn.plots.colouring import Colouring
from iterlearn.plots.descent import descent_of, is_uniform, telling_seat
from iterlearn.plots.lineage import subject, suits_ribbons
from iterlearn.plots.mappings import MOST_SETTINGS
from iterlearn.plots.policies import draw_choices
from iterlearn.plots.recorded import RecordedReplicate, changes, recorded_replicate
from iterlearn.plots.seats import settings_to_draw
from iterlearn.plots.spread import mean_misleads
from iterlearn.plots.style import rendered
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.groups import groups_of, usual_grouping
from iterlearn.scenario.data import Scenario

_MOST_SEATS_TO_REBUILD = 10_000
_MOST_SPEAKERS_TO_TRACE = 1_000_000  # an ancestry among more takes seconds and gigabytes
_MOST_SEATS_TO_FOLLOW = 40  # in a genealogy, or by their arrows on a complete network
_MOST_GENERATIONS_TO_FOLLOW = 60  # in a genealogy of several seats


class Picture(NamedTuple):
    """A picture that has not been drawn yet.

    Calling `draw` makes the figure. If there is a `caption`, the result's web page shows the
    picture under that caption.
    """

    draw: Callable[[], Figure]
    caption: str = ""


def pictures_of(result: ResultData, measure: str | None = None) -> dict[str, Picture]:
    """Return the pictures that suit this result, keyed by file name without its extension.

    A picture that would say nothing is left out. Its function in `plots` still draws it.
    """
    pictures = {"trajectories": Picture(partial(plots.trajectories, result, measure))}
    if result.swept:
        return pictures | _of_settings(result, measure)
    if mean_misleads(result):
        draw_distribution = partial(plots.distribution, result, measure)
        pictures["distribution"] = Picture(draw_distribution, "The replicates part ways")
    if reader_of(result).has_table("learners"):
        recorded = recorded_replicate(result, 0)
        pictures |= _of_teaching(result, recorded) | _of_beliefs(result, recorded)
    return pictures


def _of_settings(result: ResultData, measure: str | None) -> dict[str, Picture]:
    """Return the pictures that compare the settings of a sweep, or its cases."""
    points = result.info["points"]
    pictures = {"sweep": Picture(partial(plots.sweep, result, measure), "The last generation")}
    if "case" in result.swept and len(result.swept) > 1:
        draw_panels = partial(plots.trajectories, result, measure)
        pictures["trajectories"] = Picture(draw_panels, "The cases at each setting")
    if choices := _choices_of_cases(result):
        pictures["decisions"] = Picture(partial(draw_choices, choices), "What learners choose")
    if len(points) <= MOST_SETTINGS and all(point.get("classes") for point in points):
        pictures["classes"] = Picture(partial(plots.classes, result), "The classes at each setting")
    if any(_has_ties(point) for point in settings_to_draw(result)):
        draw_networks = partial(_networks_of_settings, result)
        pictures["network"] = Picture(draw_networks, "The network at each setting")
    return pictures


def _of_teaching(result: ResultData, recorded: RecordedReplicate) -> dict[str, Picture]:
    """Return the pictures of who taught whom in the first replicate that suit its network."""
    pictures = {}
    if _genealogy_says_something(result, recorded):
        caption = subject(recorded).capitalize()
        pictures["genealogy"] = Picture(partial(plots.genealogy, result), caption)
    if _network_says_something(recorded):
        pictures["network"] = Picture(lambda: plots.network(result, _generation_to_show(result)))
    reader, (generations, seats) = reader_of(result), recorded.shape
    if not (reader.has_table("lessons") and recorded.has_newcomers and seats > 1):
        return pictures
    if _groups_say_something(result):
        pictures["flows"] = Picture(partial(plots.flows, result))
    if generations * seats <= _MOST_SPEAKERS_TO_TRACE and _ancestry_says_something(
        result, recorded
    ):
        pictures["ancestry"] = Picture(partial(plots.ancestry, result))
    return pictures


def _of_beliefs(result: ResultData, recorded: RecordedReplicate) -> dict[str, Picture]:
    """Return the pictures of what the learners of the first replicate believe."""
    pictures = {}
    if _beliefs_say_something(result, recorded):
        pictures["belief"] = Picture(partial(plots.belief, result, *_first_newcomer(recorded)))
        pictures["posteriors"] = Picture(partial(plots.posteriors, result))
    if recorded.point.get("meanings"):
        pictures["mapping"] = Picture(partial(plots.mapping, result), "The first seat's grammar")
    return pictures


def _beliefs_say_something(result: ResultData, recorded: RecordedReplicate) -> bool:
    """Return whether the learners' beliefs tell more than their grammars do.

    In a population that is all but sure of its grammars, the mean posterior repeats their shares.
    """
    if recorded.point["belief"] == "certain":
        return False
    if recorded.point["belief"] == "listed" and recorded.has_newcomers and recorded.shape[1] > 1:
        return bool(recorded.posterior.max(axis=-1).mean() < 0.999)
    return not _only_plug_ins_act(result, recorded) or changes(recorded.posterior)


def _first_newcomer(recorded: RecordedReplicate) -> tuple[int | None, str | None]:
    """Return the generation and seat of the first learner who is not a founder, if there is one."""
    if not recorded.has_newcomers:
        return None, None
    generation, seat = divmod(int((recorded.grid("born") > 0).argmax()), recorded.shape[1])
    return generation, recorded.labels[seat]


def _ancestry_says_something(result: ResultData, recorded: RecordedReplicate) -> bool:
    """Return whether the default line of teachers meets more than one grammar or group."""
    if not recorded.grammars_change:
        return False
    reader, last = reader_of(result), recorded.shape[0] - 1
    descent = descent_of(recorded, last, telling_seat(recorded, last))
    grids = [recorded.colouring(None).indices]
    if grouping := usual_grouping(reader):
        grids.append(np.broadcast_to(groups_of(reader, grouping, 0).indices, recorded.shape))
    return not all(is_uniform(descent, recorded, grid) for grid in grids)


def _only_plug_ins_act(result: ResultData, recorded: RecordedReplicate) -> bool:
    """Return whether nobody is taught, while a plug-in may change the speakers in other ways."""
    return bool(result.info.get("plugins")) and not recorded.has_newcomers


def _genealogy_says_something(result: ResultData, recorded: RecordedReplicate) -> bool:
    """Return whether the genealogy is a chain, a tree, ribbons, or few enough seats to follow.

    Otherwise it is a few lines of descent that zigzag over a heat map. If nobody is replaced there
    are no such lines, and the heat map shows how the speakers change. Ribbons pool the seats, which
    hides all that matters about a network with ties.
    """
    if _only_plug_ins_act(result, recorded):
        return bool(recorded.grammars_change or recorded.default_trait)
    generations, seats = recorded.shape
    if seats == 1 or not recorded.has_newcomers:
        return True
    if seats <= _MOST_SEATS_TO_FOLLOW:
        return generations <= _MOST_GENERATIONS_TO_FOLLOW
    colouring = recorded.colouring(recorded.default_trait)
    return recorded.is_always_complete and suits_ribbons(recorded, colouring)


def _network_says_something(recorded: RecordedReplicate) -> bool:
    """Return whether the seats' positions or their arrows mean anything.

    On a complete network all seats are alike, so only a few seats' arrows are worth a picture.
    """
    seats = recorded.shape[1]
    is_crowd = recorded.is_always_complete and not recorded.attributes
    has_few_arrows = seats <= _MOST_SEATS_TO_FOLLOW and recorded.has_newcomers
    return seats > 1 and (has_few_arrows or not is_crowd)


def _groups_say_something(result: ResultData) -> bool:
    """Return whether there are groups whose flows are more than their sizes.

    Types that are dealt out at random in each generation hear each other by their shares.
    """
    grouping, scenario = usual_grouping(reader_of(result)), result.info["scenario"]
    if grouping != "type":
        return grouping is not None
    has_own_seats = any(learners.get("seats") for learners in scenario["learners"])
    return has_own_seats or "inheritance" in scenario or bool(scenario["teaching"].get("prefer"))


def _has_ties(point: ResultData) -> bool:
    """Return whether one point of a sweep has several seats, not all tied to each other."""
    recorded = recorded_replicate(point, 0)
    return recorded.shape[1] > 1 and not recorded.is_always_complete


def _networks_of_settings(result: ResultData) -> Figure:
    """Draw the network at each setting of a sweep, with dots sized by influence if it is known.

    If the settings differ only in who starts with what, or in who is preferred, the founders and
    their influence explain the outcome, where the end of one replicate is largely chance. Otherwise
    the last generation is shown.
    """
    cases = result.info["scenario"].get("cases") or []
    keys = {*result.swept, *(key for case in cases for key in case.get("set", {}))} - {"case"}
    founders_explain = all(key.startswith(("start", "teaching.prefer")) for key in keys)
    try:
        return plots.network(result, 0 if founders_explain else -1, size="influence")
    except InputError:  # influence is not defined for every way of choosing teachers
        return plots.network(result)


def _choices_of_cases(result: ResultData) -> list[Choices]:
    """Return what the learners of each case choose, or [] if that picture does not suit the result.

    The cases must differ in their learners. The scenario is built again from the result, so it
    must need no plug-ins or files, which may have changed since the run.
    """
    info = result.info
    if result.swept != ["case"] or info.get("plugins") or info.get("inputs"):
        return []
    keys = [key for case in info["scenario"]["cases"] for key in case.get("set", {})]
    is_small = all(point["seats"] <= _MOST_SEATS_TO_REBUILD for point in info["points"])
    if not (is_small and any(key.startswith("learners") for key in keys)):
        return []
    try:
        return choices_in(Scenario(**info["scenario"]))
    except InputError:  # the language has no such picture
        return []


def drawn(
    result: ResultData, names: list[str], format: str, measure: str | None
) -> dict[str, bytes]:
    """Render the pictures in `names`, and return the bytes of each file by its name.

    A name that does not suit this result is skipped. A picture that the web page shows is rendered
    as PNG as well as in `format`.
    """
    pictures, contents = pictures_of(result, measure), {}
    for name in (name for name in names if name in pictures):
        figure = pictures[name].draw()
        for extension in {format, "png"} if pictures[name].caption else {format}:
            contents[f"{name}.{extension}"] = rendered(figure, extension)
    return contents


def _generation_to_show(result: ResultData) -> int:
    """Choose the generation for the picture of the network.

    It is the last one (−1), unless every seat has one colour by then. In that case it is the
    generation after the founders in which the seats' colours vary most. Communities that end up
    mixed alike are shown while they still differ. A network that a mechanism rewires is always
    shown as it ended.
    """
    recorded = recorded_replicate(result, 0)
    if recorded.keeps_rewiring and result.info["scenario"].get("mechanisms"):
        return -1
    colouring = recorded.colouring(recorded.default_trait)
    colour_indices = colouring.indices
    variation = colour_indices[1:].std(axis=1)
    ends_mixed = np.ptp(colour_indices[-1]) > 0
    if ends_mixed and "community" in recorded.attributes:
        gaps = _gaps_between(recorded.attributes["community"], colouring)
        if gaps.max() >= 0.5 and gaps[-1] < gaps.max() / 2:
            # By then they have begun to mix, and the eye can still tell them apart.
            return max(int(np.flatnonzero(gaps >= gaps.max() * 2 / 3)[-1]), 1)
    return -1 if ends_mixed or not variation.any() else int(variation.argmax()) + 1


def _gaps_between(communities: list[str], colouring: Colouring) -> Array:
    """Return how far apart the seats' `communities` are, from 0 to 1, shaped (generations,).

    That is the largest difference in any colour's share, or in the mean place on a colour scale.
    """
    _, members, sizes = np.unique(communities, return_inverse=True, return_counts=True)

    def gap(values: Array) -> float:
        return float(np.ptp(np.bincount(members, values) / sizes))

    if colouring.span is not None:
        return np.array([gap(row) / len(colouring.palette) for row in colouring.indices])
    return np.array([max(gap(row == x) for x in np.unique(row)) for row in colouring.indices])
