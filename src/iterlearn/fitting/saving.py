"""Writes the three files of a fit: fitted.toml, fit.json and fit.png."""

import json
import os
from typing import TYPE_CHECKING

from iterlearn.results.format import Info
from iterlearn.results.ownership import write_outputs
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario, portable

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def save(
    out: str | os.PathLike[str], info: Info, scenario: Scenario, fitted_to: str, figure: "Figure"
) -> None:
    """Write a fit to the folder `out`. `fitted_to` describes the data, to head fitted.toml."""
    from iterlearn.plots.style import rendered

    toml = portable(scenario, build(scenario).inputs).to_toml()
    contents = {
        "fitted.toml": f"# Fitted to {fitted_to}.\n{toml}".encode(),
        "fit.json": (json.dumps(info, indent=1) + "\n").encode(),
        "fit.png": rendered(figure, "png"),
    }
    write_outputs(out, contents)
