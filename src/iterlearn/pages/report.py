"""Writes the pictures and the page of a saved result, and pictures of a network before any run."""

import os
from pathlib import Path

from iterlearn.base import files
from iterlearn.base.errors import InputError
from iterlearn.base.reading import announce
from iterlearn.networks.files import export
from iterlearn.pages.artist import hired
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import finished_info
from iterlearn.results.ownership import add_pictures
from iterlearn.scenario.build import build
from iterlearn.scenario.data import ScenarioLike, single

PAGE = "report.html"
_FORMATS = ("png", "svg", "pdf")
# The network needs the same layout as the page, and the page leaves time for one or two more.
_ARTISTS = ("trajectories", "distribution", "genealogy", "posteriors", "sweep", "classes")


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
        measure: The one to plot. By default, all that say something.
    """
    result = (
        result
        if isinstance(result, ResultData)
        else ResultData(Path(result), finished_info(Path(result)))
    )
    if reader_of(result).is_point_of_sweep:
        raise InputError("this is one point of a sweep. Draw it with iterlearn.plots.")
    if (format := format.lower()) not in _FORMATS:
        raise InputError(f"should be png, svg or pdf, not {format!r}.", "format")
    recorded = reader_of(result).has_table("learners") and not result.swept
    if gif and not recorded:
        raise InputError("needs the recorded learners of a run that is no sweep.", "gif")
    # Matplotlib takes a second to import, and an artist can draw meanwhile.
    if artist := hired() if (format, measure) == ("png", None) else None:
        artist.order(result.folder, list(_ARTISTS))
    from iterlearn.pages.account import markdown
    from iterlearn.pages.page import page
    from iterlearn.plots.gallery import drawn, pictures_of
    from iterlearn.plots.seats import animation

    pictures = pictures_of(result, measure)
    finish = page(result)
    made = drawn(result, [x for x in pictures if not (artist and x in _ARTISTS)], format, measure)
    made |= artist.collect() if artist else {}
    made |= drawn(result, [x for x in pictures if f"{x}.{format}" not in made], format, measure)
    images = {f"{name}.{format}": made[f"{name}.{format}"] for name in pictures}
    if gif:
        images["spread.gif"] = animation(result)
    shown = {name: (x.caption, made[f"{name}.png"]) for name, x in pictures.items() if x.caption}
    images["methods.md"] = markdown(result).encode()
    images[PAGE] = finish(shown).encode()  # last, since a run takes it for "all drawn"
    result.info["pictures"] = add_pictures(result.folder, images)["pictures"]
    return [result.folder / name for name in images]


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
