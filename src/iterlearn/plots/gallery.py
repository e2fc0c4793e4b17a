"""Chooses the pictures that a result gets by default, and renders them as files."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from iterlearn import plots
from iterlearn.base.errors import InputError
from iterlearn.plots.choices import Choices, choices_in
from iterlearn.plots.lineage import subject
from iterlearn.plots.mappings import MOST_SETTINGS
from iterlearn.plots.policies import draw_choices
from iterlearn.plots.recorded import changes, recorded_replicate
from iterlearn.plots.spread import mean_misleads
from iterlearn.plots.style import rendered
from iterlearn.results.data import ResultData, reader_of
from iterlearn.scenario.data import Scenario

_MOST_SEATS_TO_REBUILD = 10_000


class Picture(NamedTuple):
    """A picture that has not been drawn yet.

    Calling `draw` makes the figure. If there is a `caption`, the result's web page shows the
    picture under that caption.
    """

    draw: Callable[[], Figure]
    caption: str = ""


def pictures_of(result: ResultData, measure: str | None = None) -> dict[str, Picture]:
    """Return the pictures that suit this result, keyed by file name without its extension."""
    points = result.info["points"]
    pictures = {"trajectories": Picture(partial(plots.trajectories, result, measure))}
    if result.swept:
        pictures["sweep"] = Picture(partial(plots.sweep, result, measure), "The last generation")
        if "case" in result.swept and len(result.swept) > 1:
            draw_panels = pictures["trajectories"].draw
            pictures["trajectories"] = Picture(draw_panels, "The cases at each setting")
        if choices := _choices_of_cases(result):
            pictures["decisions"] = Picture(partial(draw_choices, choices), "What learners choose")
        if len(points) <= MOST_SETTINGS and all(point.get("classes") for point in points):
            pictures["classes"] = Picture(
                partial(plots.classes, result), "The classes at each setting"
            )
        return pictures
    if mean_misleads(result):
        draw_distribution = partial(plots.distribution, result, measure)
        pictures["distribution"] = Picture(draw_distribution, "The replicates part ways")
    if not reader_of(result).has_table("learners"):
        return pictures
    recorded = recorded_replicate(result, 0)
    # A plug-in can change speakers without teaching them, and their beliefs then say nothing.
    only_plug_ins_act = bool(result.info.get("plugins")) and not recorded.has_newcomers
    if not only_plug_ins_act or recorded.grammars_change or recorded.default_trait:
        caption = subject(recorded).capitalize()
        pictures["genealogy"] = Picture(partial(plots.genealogy, result), caption)
    has_beliefs = points[0]["belief"] != "certain"
    if has_beliefs and (not only_plug_ins_act or changes(recorded.posterior)):
        pictures["belief"] = Picture(partial(plots.belief, result))
        pictures["posteriors"] = Picture(partial(plots.posteriors, result))
    if points[0].get("meanings"):
        pictures["mapping"] = Picture(partial(plots.mapping, result), "The first seat's grammar")
    if points[0]["seats"] > 1:
        pictures["network"] = Picture(lambda: plots.network(result, _generation_to_show(result)))
    return pictures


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
    generation after the founders in which the seats' colours vary most. A network that a mechanism
    rewires is always shown as it ended.
    """
    recorded = recorded_replicate(result, 0)
    if recorded.keeps_rewiring and result.info["scenario"].get("mechanisms"):
        return -1
    colour_indices = recorded.colouring(recorded.default_trait).indices
    variation = colour_indices[1:].std(axis=1)
    ends_mixed = np.ptp(colour_indices[-1]) > 0
    return -1 if ends_mixed or not variation.any() else int(variation.argmax()) + 1
