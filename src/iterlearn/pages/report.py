"""Writes the pictures and the page of a saved result, and pictures of a network before any run."""

import os
from pathlib import Path

from iterlearn.base import files
from iterlearn.base.errors import InputError
from iterlearn.base.reading import announce
from iterlearn.networks.files import export
from iterlearn.pages.figure_process import claim_figure_process
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import finished_info
from iterlearn.results.ownership import add_pictures
from iterlearn.scenario.build import build
from iterlearn.scenario.data import ScenarioLike, single

PAGE = "report.html"
_FORMATS = ("png", "svg", "pdf")
# The figure process draws these while this process builds the page and draws the others. The
# network is not among them, because it shares a slow layout with the page.
_DELEGATED = (
    "trajectories",
    "distribution",
    "genealogy",
    "posteriors",
    "sweep",
    "classes",
    "flows",
)


def report(
    result: ResultData | str | os.PathLike[str],
    format: str = "png",
    gif: bool = False,
    measure: str | None = None,
) -> list[Path]:
    """Write the pictures, `methods.md` and `report.html` into a result's folder. Returns the paths.

    Args:
        result: What `run` or `load` returned, or its folder.
        format: "png", "svg" or "pdf".
        gif: Whether to animate the spread as well.
        measure: The measure to plot. By default, all that are informative.
    """
    if not isinstance(result, ResultData):
        result = ResultData(Path(result), finished_info(Path(result)))
    if reader_of(result).is_point_of_sweep:
        raise InputError("this is one point of a sweep. Draw it with iterlearn.plots.")
    if (format := format.lower()) not in _FORMATS:
        raise InputError(f"should be png, svg or pdf, not {format!r}.", "format")
    can_animate = reader_of(result).has_table("learners") and not result.swept
    if gif and not can_animate:
        raise InputError("needs the recorded learners of a run that is no sweep.", "gif")
    figure_process = claim_figure_process() if format == "png" and measure is None else None
    if figure_process:
        figure_process.request(result.folder, list(_DELEGATED))
    # These import Matplotlib, which takes a second, so the figure process is set to work first.
    from iterlearn.pages.page import ReportPage
    from iterlearn.plots.gallery import drawn, pictures_of
    from iterlearn.plots.seats import animation

    pictures = pictures_of(result, measure)
    page = ReportPage(result)
    delegated = _DELEGATED if figure_process else ()
    figures = drawn(result, [name for name in pictures if name not in delegated], format, measure)
    if figure_process:
        figures |= figure_process.collect()
        missing = [name for name in pictures if f"{name}.{format}" not in figures]
        figures |= drawn(result, missing, format, measure)

    outputs = {f"{name}.{format}": figures[f"{name}.{format}"] for name in pictures}
    if gif:
        outputs["spread.gif"] = animation(result)
    outputs["methods.md"] = page.methods.encode()
    embedded = {
        name: (picture.caption, figures[f"{name}.png"])
        for name, picture in pictures.items()
        if picture.caption
    }
    # The page is written last, because a resumed run takes it as a sign that all was drawn.
    outputs[PAGE] = page.html(embedded).encode()
    result.info["pictures"] = add_pictures(result.folder, outputs)["pictures"]
    return [result.folder / name for name in outputs]


def write_network(scenario: ScenarioLike, path: Path) -> None:
    """Draw the network with its founders, or export it, by the file's ending."""
    ending = path.suffix.lower()
    endings = [*(f".{end}" for end in _FORMATS), *export.ENDINGS]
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
