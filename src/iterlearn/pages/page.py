"""report.html: one offline file. Users' text reaches it only through the template and as JSON."""

import base64
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path

import jinja2
import pandas as pd

from iterlearn.pages import account, charts
from iterlearn.pages.learners import learners
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import Info

_HERE = Path(__file__).parent
_SCRIPTS = ("parts.js", "charts.js", "sweep.js", "inspector.js", "network.js", "report.js")
_HEADINGS = {"finite": "exact for this size"}


def template(name: str) -> jinja2.Template:
    loader = jinja2.FileSystemLoader([_HERE, _HERE.parent / "papers"])
    return jinja2.Environment(loader=loader, autoescape=True).get_template(name)


def render(name: str, **values: object) -> str:
    return template(name).render(values)


def script(names: Iterable[str]) -> str:
    """Some of the parts of a page, as one script."""
    return "\n".join((_HERE / name).read_text("utf-8") for name in names)


def page(result: ResultData) -> Callable[[dict[str, tuple[str, bytes]]], str]:
    """Gathers the data. What it returns takes the captions and PNGs to embed, by their names."""
    data: Info = {"title": result.title, "scenario": account.scenario_text(result)}
    data["methods"], meaning = account.markdown(result), ""
    if result.swept:
        data["sweep"] = charts.sweep(result)
    else:
        data["charts"], meaning = charts.trajectories(result)
        if reader_of(result).has_table("learners"):
            data["learners"] = learners(result)
    table = reader_of(result).brief_summary()
    return lambda pictures: render(
        "report.html",
        result=result,
        account=account.account(result),
        command=account.command(result),
        meaning=meaning,
        theories=Counter(map(account.theory_sentence, result.info["points"])),
        data=data,
        script=script(_SCRIPTS),
        columns=[_HEADINGS.get(name, name) for name in table.columns],
        rows=[]
        if result.swept
        else [list(map(_cell, row)) for row in table.itertuples(index=False)],
        pictures={k: (text, base64.b64encode(png).decode()) for k, (text, png) in pictures.items()},
    )


def _cell(value: object) -> str:
    return "" if pd.isna(value) else f"{value:.4g}" if isinstance(value, float) else str(value)
