"""Builds `report.html`, which is one file that works offline.

Users' text reaches the page only through the template, which escapes it, and as JSON.
"""

import base64
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path

import jinja2
import pandas as pd

from iterlearn.pages import charts, writeup
from iterlearn.pages.digits import number_text
from iterlearn.pages.learners import replicate_data
from iterlearn.pages.wording import prose
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import Info

_HERE = Path(__file__).parent
# The explorer embeds these too.
SHARED_SCRIPTS = (
    "parts.js", "charts.js", "inspector.js", "network.js", "ancestry.js", "flows.js", "player.js",
)  # fmt: skip
_SCRIPTS = (*SHARED_SCRIPTS, "sweep.js", "report.js")
_HEADINGS = {"finite": "exact for this size"}


def template(name: str) -> jinja2.Template:
    """Load an HTML template from this folder or from `papers`. It escapes what it is given."""
    loader = jinja2.FileSystemLoader([_HERE, _HERE.parent / "papers"])
    environment = jinja2.Environment(loader=loader, autoescape=True)
    environment.filters["prose"] = prose
    return environment.get_template(name)


def render(name: str, **values: object) -> str:
    """Return the HTML of the named template, filled with these values."""
    return template(name).render(values)


def joined_scripts(names: Iterable[str]) -> str:
    """Return the named JavaScript files of this folder as one script, to embed in a page."""
    return "\n".join((_HERE / name).read_text("utf-8") for name in names)


class ReportPage:
    """The page of one result.

    Its data are gathered when it is created, so that this work can overlap the drawing of figures.
    """

    def __init__(self, result: ResultData) -> None:
        self._result = result
        self._chart_caption = ""
        self._write_up = writeup.write_up(result)
        self.methods = writeup.markdown(result, self._write_up)  # the text of `methods.md`
        self._script_data: Info = {
            "title": result.title,
            "scenario": writeup.scenario_text(result),
            "methods": self.methods,
        }
        if result.swept:
            self._script_data["sweep"] = charts.sweep(result)
            for measure in self._script_data["sweep"]["measures"]:
                measure["theory"] = _theory_of_settings(result, measure["series"])
        else:
            self._script_data["charts"], caption = charts.trajectories(result)
            theory = writeup.theory_sentence(result.info["points"][0], self._script_data["charts"])
            self._chart_caption = f"{caption} {theory}"
            if reader_of(result).has_table("learners"):
                self._script_data["learners"] = replicate_data(result)
        self._last_generation = reader_of(result).brief_summary()

    def html(self, pictures: Mapping[str, tuple[str, bytes]]) -> str:
        """Return the whole page. `pictures` has the caption and PNG of each figure, by its name."""
        result, table = self._result, self._last_generation
        headings = _HEADINGS
        if result.info["points"][0]["replicates"] == 1:
            table, headings = table.drop(columns="sd"), _HEADINGS | {"mean": "value"}
        rows = [] if result.swept else table.itertuples(index=False)
        return render(
            "report.html",
            result=result,
            write_up=self._write_up,
            command=writeup.command(result),
            chart_caption=self._chart_caption,
            data=self._script_data,
            script=joined_scripts(_SCRIPTS),
            columns=[headings.get(name, name) for name in table.columns],
            rows=[[_cell_text(value) for value in row] for row in rows],
            pictures={
                name: (caption, base64.b64encode(png).decode())
                for name, (caption, png) in pictures.items()
            },
        )


def _theory_of_settings(result: ResultData, lines: list[Info]) -> str:
    """Say which theory one measure's chart shows, given its line for each setting of a sweep."""
    points = result.info["points"]
    counts = Counter(
        writeup.theory_sentence(points[line["point"]], [{"series": [line]}]) for line in lines
    )
    theories = [
        sentence
        if len(counts) == 1
        else f"In {count} of the settings, {sentence[0].lower()}{sentence[1:]}"
        for sentence, count in counts.items()
    ]
    return " ".join(theories)


def _cell_text(value: object) -> str:
    """Format a value for a table, with four significant digits, and blank if it is missing."""
    if pd.isna(value):
        return ""
    return number_text(value) if isinstance(value, float) else str(value)
