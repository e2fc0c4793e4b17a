"""The pictures that a result gets by default, as the bytes of their files."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from iterlearn import plots
from iterlearn.plots.mappings import MOST_SETTINGS
from iterlearn.plots.recorded import recorded_replicate
from iterlearn.plots.spread import mean_misleads
from iterlearn.plots.style import rendered
from iterlearn.results.data import ResultData, reader_of


class Picture(NamedTuple):
    """One with a `caption` is shown on the page too."""

    draw: Callable[[], Figure]
    caption: str = ""


def pictures_of(result: ResultData, measure: str | None = None) -> dict[str, Picture]:
    """By the name of its file."""
    points, series = result.info["points"], partial(plots.trajectories, result, measure)
    if result.swept:
        found = {"trajectories": Picture(series)}
        found["sweep"] = Picture(partial(plots.sweep, result, measure), "The last generation")
        if len(points) <= MOST_SETTINGS and all(point.get("classes") for point in points):
            found["classes"] = Picture(
                partial(plots.classes, result), "The classes at each setting"
            )
        return found
    found = {"trajectories": Picture(series)}
    if mean_misleads(result):
        spread = partial(plots.distribution, result, measure)
        found["distribution"] = Picture(spread, "The replicates part ways")
    if not reader_of(result).has_table("learners"):
        return found
    found["genealogy"] = Picture(partial(plots.genealogy, result), "Who taught whom")
    found["belief"] = Picture(partial(plots.belief, result))
    found["posteriors"] = Picture(partial(plots.posteriors, result))
    if points[0].get("meanings"):
        found["mapping"] = Picture(partial(plots.mapping, result), "The first seat's grammar")
    if points[0]["seats"] > 1:
        found["network"] = Picture(lambda: plots.network(result, _turning_point(result)))
    return found


def drawn(
    result: ResultData, names: list[str], format: str, measure: str | None
) -> dict[str, bytes]:
    """By file name. Those that the page shows also come as PNG."""
    pictures, found = pictures_of(result, measure), {}
    for name in (name for name in names if name in pictures):
        figure = pictures[name].draw()
        for ending in {format, "png"} if pictures[name].caption else {format}:
            found[f"{name}.{ending}"] = rendered(figure, ending)
    return found


def _turning_point(result: ResultData) -> int:
    """The last generation or, if all have come to agree by then, the one that differs most."""
    shade = recorded_replicate(result, 0).colouring(None).shade
    spread = shade[1:].std(axis=1)
    return -1 if np.ptp(shade[-1]) or not spread.any() else int(spread.argmax()) + 1
