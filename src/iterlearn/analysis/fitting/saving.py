"""The three files that a fit leaves."""

import json
import os
from typing import TYPE_CHECKING

from iterlearn.base import files
from iterlearn.results.format import Info
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, portable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def save(
    out: str | os.PathLike[str], info: Info, scenario: Scenario, origin: str, figure: "Figure"
) -> None:
    """`origin` says what the scenario was fitted to."""
    from iterlearn.plots import style

    folder, text = files.make_folder(out), portable(scenario, build(scenario).inputs).to_toml()
    files.write(folder / "fitted.toml", f"# Fitted to {origin}.\n{text}")
    files.write(folder / "fit.json", json.dumps(info, indent=1) + "\n")
    style.save(figure, folder / "fit.png")
