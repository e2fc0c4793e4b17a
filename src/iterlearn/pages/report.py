"""Writes the pictures and the page of a saved result, and pictures of a network before any run."""

import os
from pathlib import Path

import numpy as np

from iterlearn.base import files
from iterlearn.base.errors import InputError
from iterlearn.base.reading import announce
from iterlearn.networks.files import export
from iterlearn.results.data import ResultData
from iterlearn.results.ownership import add_pictures
from iterlearn.scenario.build import build
from iterlearn.scenario.data import ScenarioLike, single

PAGE = "report.html"
_FORMATS = ("png", "svg", "pdf")


def report(
    result: ResultData | str | os.PathLike[str],
    format: str = "png",
    gif: bool = False,
    measure: str | None = None,
) -> list[Path]:
    """Write the pictures and `report.html` into a result's folder, and return their paths.

    Args:
        result: What `run` or `load` returned, or its folder.
        format: "png", "svg" or "pdf".
        gif: Whether to animate the spread as well.
        measure: The one to plot. By default, all that say something.
    """
    from iterlearn import plots  # Matplotlib and Bokeh take seconds to import
    from iterlearn.pages.page import PARTING, page
    from iterlearn.plots.mappings import MOST_SETTINGS
    from iterlearn.plots.seats import animation
    from iterlearn.plots.spread import mean_misleads
    from iterlearn.plots.style import rendered

    result = result if isinstance(result, ResultData) else ResultData._open(Path(result))
    if result._whole:
        raise InputError("this is one point of a sweep. Draw it with iterlearn.plots.")
    if (format := format.lower()) not in _FORMATS:
        raise InputError(f"should be png, svg or pdf, not {format!r}.", "format")
    recorded = result._has("learners") and not result.swept
    if gif and not recorded:
        raise InputError("needs the recorded learners of a run that is no sweep.", "gif")
    drawn = {"trajectories": plots.trajectories(result, measure)}
    captions = {}
    if result.swept:
        drawn["sweep"] = plots.sweep(result, measure)
        captions = {"trajectories": "Trajectories", "sweep": "The sweep"}
        points = result.info["points"]
        if len(points) <= MOST_SETTINGS and all(point.get("classes") for point in points):
            drawn["classes"] = plots.classes(result)
            captions = {"classes": "The classes at each setting"} | captions
    elif mean_misleads(result):
        drawn["distribution"] = plots.distribution(result, measure)
        captions["distribution"] = PARTING
    if recorded:
        drawn["genealogy"], captions["genealogy"] = plots.genealogy(result), "Who taught whom"
        drawn |= {"belief": plots.belief(result), "posteriors": plots.posteriors(result)}
        if result.info["points"][0].get("meanings"):
            drawn["mapping"], captions["mapping"] = (
                plots.mapping(result),
                "The first seat's grammar",
            )
        if result.info["points"][0]["seats"] > 1:
            drawn["network"] = plots.network(result, _turning_point(result))
    images = {f"{name}.{format}": rendered(figure, format) for name, figure in drawn.items()}
    embedded = {text: rendered(drawn[name], "png", 130) for name, text in captions.items()}
    if gif:
        images["spread.gif"] = animation(result)
    images[PAGE] = page(result, embedded).encode()  # last, since a run takes it for "all drawn"
    result.info["pictures"] = add_pictures(result.folder, images)["pictures"]
    return [result.folder / name for name in images]


def _turning_point(result: ResultData) -> int:
    """The last generation or, if all have come to agree by then, the one that differs most."""
    from iterlearn.plots.recorded import recorded_replicate

    shade = recorded_replicate(result, 0).colouring(None).shade
    spread = shade[1:].std(axis=1)
    return -1 if np.ptp(shade[-1]) or not spread.any() else int(spread.argmax()) + 1


def write_network(scenario: ScenarioLike, path: Path) -> None:
    """Draw the network with its founders, or export it, by the file's ending."""
    ending, endings = path.suffix.lower(), [*(f".{end}" for end in _FORMATS), *export.ENDINGS]
    if ending not in endings:
        raise InputError(f"{path} should end in one of {', '.join(endings)}.", "--out")
    scenario = single(scenario)
    built = build(scenario)
    announce(built.notices)
    if any(path.resolve() == (scenario.folder / name).resolve() for name in built.inputs):
        raise InputError(f"{path} is one of the scenario's own files. Choose another.", "--out")
    if ending in export.ENDINGS:
        data = export.exported(built.spec.at(0).network.to_graph(), ending)
    else:
        from iterlearn.plots.seats import founding
        from iterlearn.plots.style import rendered

        data = rendered(founding(built.spec, built.keys.title or scenario.name), ending[1:])
    files.make_folder(path.parent)
    files.write(path, data)
