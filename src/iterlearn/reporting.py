"""Writes the pictures and the page of a saved result, and pictures of a network before any run."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from iterlearn.base import files
from iterlearn.base.errors import InputError
from iterlearn.base.reading import announce
from iterlearn.networks import export
from iterlearn.results import Result, load
from iterlearn.scenario import ScenarioLike, single

_FORMATS = ("png", "svg", "pdf")
_NAMES = ("trajectories", "sweep", "genealogy", "network", "belief", "posteriors")
PICTURES = (*(f"{name}.{end}" for name in _NAMES for end in _FORMATS), "spread.gif", "report.html")


def report(
    result: Result | str | os.PathLike[str],
    format: str = "png",
    gif: bool = False,
    measure: str | None = None,
) -> list[Path]:
    """Write the pictures and `report.html` into a result's folder, and return their paths."""
    from iterlearn import plots
    from iterlearn.plots.page import page
    from iterlearn.plots.style import rendered

    result = result if isinstance(result, Result) else load(result)
    if result._whole:
        raise InputError("this is one point of a sweep. Draw it with iterlearn.plots.")
    if (format := format.lower()) not in _FORMATS:
        raise InputError(f"should be png, svg or pdf, not {format!r}.", "format")
    recorded = result._has("learners") and not result.swept
    if gif and not recorded:
        raise InputError("needs the recorded learners of a run that is no sweep.", "gif")
    drawn = {"trajectories": plots.trajectories(result, measure)}
    if result.swept:
        drawn["sweep"] = plots.sweep(result, measure)
    if recorded:
        drawn |= {
            name: getattr(plots, name)(result) for name in ("genealogy", "belief", "posteriors")
        }
        if result.info["points"][0]["seats"] > 1:
            drawn["network"] = plots.network(result, _turning_point(result))
    images = {result.folder / f"{name}.{format}": rendered(drawn[name], format) for name in drawn}
    captions = {"trajectories": "Trajectories", "sweep": "The sweep"} if result.swept else {}
    captions |= {"genealogy": "Who taught whom"} if recorded else {}
    embedded = {text: rendered(drawn[name], "png", 130) for name, text in captions.items()}
    images[result.folder / "report.html"] = page(result, embedded).encode()
    for path, data in images.items():
        files.write(path, data)
    if gif:
        plots.animate(result, result.folder / "spread.gif")
    return [*images, *[result.folder / "spread.gif"] * gif]


def _turning_point(result: Result) -> int:
    """The last generation or, if all have come to agree by then, the one that differs most."""
    from iterlearn.plots.stage import stage_of

    shade = stage_of(result, 0).colouring(None).shade
    spread = shade[1:].std(axis=1)
    return -1 if np.ptp(shade[-1]) or not spread.any() else int(spread.argmax()) + 1


def write_network(scenario: ScenarioLike, path: Path) -> None:
    """Draw the network with its founders, or export it, by the file's ending."""
    ending, endings = path.suffix.lower(), [*(f".{end}" for end in _FORMATS), *export.ENDINGS]
    if ending not in endings:
        raise InputError(f"{path} should end in one of {', '.join(endings)}.", "--out")
    scenario = single(scenario)
    announce(scenario._gathered.notices)
    network = scenario._world.network
    if any(
        path.resolve() == (scenario._gathered.folder / name).resolve()
        for name in scenario._gathered.hashes
    ):
        raise InputError(f"{path} is one of the scenario's own files. Choose another.", "--out")
    data = (
        export.exported(network.to_graph(), ending)
        if ending in export.ENDINGS
        else _drawn(scenario, ending)
    )
    files.make_folder(path.parent)
    files.write(path, data)


def _drawn(scenario: Any, ending: str) -> bytes:
    from iterlearn.plots.seats import founding
    from iterlearn.plots.style import rendered

    return rendered(founding(scenario), ending[1:])
