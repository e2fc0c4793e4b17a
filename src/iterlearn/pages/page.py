"""report.html: one offline file. Bokeh draws; users' text goes through the template alone."""

import base64
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jinja2
import numpy as np
import pandas as pd
import tomli_w
from bokeh import embed, layouts, models, plotting, resources

from iterlearn.base.arrays import Array
from iterlearn.plots import series, style
from iterlearn.plots.layout import Layout
from iterlearn.plots.recorded import RecordedReplicate, recorded_replicate
from iterlearn.plots.seats import pupils_with_arrows
from iterlearn.results.data import ResultData
from iterlearn.results.format import theory_note

_HERE = Path(__file__).parent
_DATA_BYTES = 10_000_000
_TEACHERS = 5  # listed for each learner
_GRAMMARS = 8  # of a posterior

_models: Any = models  # Bokeh's models take keyword arguments that its own annotations omit


def render(template: str, **values: Any) -> str:
    loader = jinja2.FileSystemLoader([_HERE, _HERE.parent / "papers"])
    return jinja2.Environment(loader=loader, autoescape=True).get_template(template).render(values)


def page(result: ResultData) -> Callable[[dict[str, tuple[str, bytes]]], str]:
    """Makes the charts. What it returns takes the captions and PNGs to embed, by their names."""
    charts: dict[str, Any] = {}
    panels: list[dict[str, Any]] = []
    data, meaning = None, ""
    if not result.swept:
        found, meaning = series.panels(result)
        for label, group in found.items():
            charts[key := f"panel{len(panels)}"] = _chart(
                group, result.info["points"][0].get("changes", [])
            )
            dashed = any(np.isfinite([one.exact, one.limit]).any() for one in group)
            panels.append({"key": key, "label": label, "series": group, "dashed": dashed})
        if result._has("learners"):
            charts["network"], data = _network(recorded_replicate(result, 0))
    script, divs = embed.components(charts) if charts else ("", {})
    inline = resources.Resources("inline", components=["bokeh", "bokeh-widgets"], log_level="warn")
    scenario, point = tomli_w.dumps(result.info["scenario"]), result.info["points"][0]
    table = result._brief().head(200)
    return lambda pictures: render(
        "report.html",
        result=result,
        bokeh=inline.render_js() if charts else "",
        behaviour=(_HERE / "report.js").read_text("utf-8"),
        script=script,
        divs=divs,
        panels=panels,
        meaning=meaning,
        theory=theory_note(point),
        data=data,
        columns=list(table.columns),
        rows=[[_cell(value) for value in row] for row in table.itertuples(index=False)],
        pictures={
            name: (text, base64.b64encode(png).decode()) for name, (text, png) in pictures.items()
        },
        scenario=scenario if len(scenario) < 20_000 else scenario[:20_000] + "\n… (see run.json)",
    )


def _cell(value: Any) -> str:
    return "" if pd.isna(value) else f"{value:.4g}" if isinstance(value, float) else str(value)


def _chart(group: list[series.Series], changes: list[int]) -> Any:
    make: Any = plotting.figure
    chart = make(
        height=250,
        sizing_mode="stretch_width",
        x_axis_label="generation",
        tools="pan,box_zoom,reset,save",
    )
    chart.toolbar.logo, chart.grid.grid_line_alpha = None, 0.4
    for generation in changes:
        chart.add_layout(
            _models.Span(location=generation, dimension="height", line_color=style.OTHER)
        )
    for one in group:
        columns = dict(list(one.thinned(2000)._asdict().items())[2:])
        source = _models.ColumnDataSource(columns)
        if np.isfinite(one.low).all():
            chart.varea("generation", "low", "high", source=source, color=one.colour, alpha=0.18)
        line = chart.line(
            "generation", "mean", source=source, color=one.colour, line_width=3, alpha=0.8
        )
        known = [name for name in ("exact", "limit") if np.isfinite(columns[name]).any()]
        for name, dash, alpha in zip(known, ("dashed", "dotted"), (1, 0.55), strict=False):
            chart.line(
                "generation", name, source=source, color=style.INK, line_dash=dash, alpha=alpha
            )
        tips = [(name, f"@{name}{{0.[0000]}}") for name in ("generation", "mean", *known)]
        chart.add_tools(_models.HoverTool(renderers=[line], tooltips=tips, visible=False))
    return chart


def _packed(array: Array, kind: str) -> dict[str, Any]:
    """An array as base64 or, if it is constant, as its one value."""
    same = array.size and not np.ptp(array)
    data = np.ascontiguousarray(
        array.flat[:1] if same else array, dtype=np.dtype(kind.lower()).newbyteorder("<")
    )
    return {"kind": kind, "size": array.size, "bytes": base64.b64encode(data.tobytes()).decode()}


def _whole(array: Array) -> dict[str, Any]:
    """Whole numbers in the fewest bytes that hold them."""
    top = array.max(initial=0)
    return _packed(
        array,
        "Uint8"
        if top < 2**8
        else "Uint16"
        if top < 2**16
        else "Uint32"
        if top < 2**32
        else "Float64",
    )


def _learners(recorded: RecordedReplicate, generations: Array) -> dict[str, Any]:
    """What the inspector shows, by frame × shown seat."""
    cells, point = np.ix_(generations, recorded.layout.shown), recorded.point
    posterior, born = recorded.posterior[cells], recorded.grid("born")[cells]
    types = recorded.codes(recorded.learners["type"], [each["name"] for each in point["types"]])
    arrays = {"shade": _whole(recorded.colouring(None).shade[cells])}
    if len(point["types"]) > 1:
        arrays["type"] = _whole(types.reshape(recorded.shape)[cells])
    if (age := generations[:, None] - born).any():
        arrays["age"] = _whole(age)
    held: list[str] = []
    if recorded.has("grammar"):
        held = [str(name) for name in recorded.learners["grammar"].unique()]
        arrays["grammar"] = _whole(
            recorded.codes(recorded.learners["grammar"], held).reshape(recorded.shape)[cells]
        )
    else:
        arrays["value"] = _packed(
            recorded.grid("value" if recorded.has("value") else "weights")[cells], "Float32"
        )
    if recorded.has("rate"):
        arrays["rate"] = _whole((recorded.grid("rate")[cells] * 1000).round())
    if point["belief"] == "listed" and posterior.shape[-1] > _GRAMMARS:
        arrays["which"] = _whole(which := np.argsort(-posterior, axis=-1, kind="stable")[..., :4])
        posterior = np.take_along_axis(posterior, which, -1)
    chances = bool(point["grammars"])
    arrays["posterior"] = (
        _whole((posterior * 100).round()) if chances else _packed(posterior, "Float32")
    )
    learner = (born * recorded.shape[1] + recorded.layout.shown).ravel()
    first, count = recorded.starts[learner], recorded.starts[learner + 1] - recorded.starts[learner]
    listed = np.minimum(count, _TEACHERS)
    rows = recorded.lessons[
        np.repeat(first - listed.cumsum() + listed, listed) + np.arange(listed.sum())
    ]
    arrays |= {"teachers": _whole(count), "back": _whole(rows[:, 0] - rows[:, 2])}
    arrays |= {"teacher": _whole(rows[:, 3]), "items": _whole(rows[:, 4])}
    return {"arrays": arrays, "held": held, "generations": generations.tolist()}


def _ties(layout: Layout) -> dict[str, list[float]]:
    widths = 0.5 + layout.ties[:, 4] * (3 if layout.clustered else 1)
    columns = [*layout.ties[:, :4].T.round(4).tolist(), widths.round(2).tolist()]
    return dict(zip(("x0", "y0", "x1", "y1", "width"), columns, strict=True))


def _network(recorded: RecordedReplicate) -> tuple[Any, dict[str, Any]]:
    layout, colouring, last = recorded.layout, recorded.colouring(None), recorded.shape[0] - 1
    sampled = np.unique(np.linspace(1, last, 4).astype(int))
    sample = _learners(recorded, sampled)["arrays"].values()
    frames = max(int(_DATA_BYTES * len(sampled) / sum(len(array["bytes"]) for array in sample)), 2)
    step = -(-last // (frames - 1))
    data = _learners(recorded, np.unique(np.append(np.arange(0, last, step), last)))
    pupils, note = pupils_with_arrows(recorded, last)
    note += f" To keep the page small, the slider steps by {step} generations." if step > 1 else ""
    networks = [recorded.network_of(t) for t in data["generations"]]
    data |= {
        "networks": networks,
        "ties": {start: _ties(recorded.layout_at(start)) for start in set(networks)},
        "caption": f"{recorded.layout_at(last).caption} {note}",
        "labels": recorded.labels,
        "shown": layout.shown.tolist(),
        "pupils": pupils.tolist(),
        "radius": layout.radius,
        "listed": _TEACHERS,
        "key": {"name": colouring.name, "names": colouring.names, "span": colouring.span},
        "palette": colouring.palette,
        **{key: recorded.point[key] for key in ("belief", "grammars", "types")},
        "meanings": recorded.point.get("meanings", []),
    }
    make: Any = plotting.figure
    span = (-0.05, 1.05)
    chart = make(
        frame_width=560,
        frame_height=560,
        x_range=span,
        y_range=span,
        tools="pan,wheel_zoom,reset,save",
        name="network",
    )
    chart.toolbar.logo, chart.outline_line_color = None, None
    chart.axis.visible = chart.grid.visible = False
    ties = _models.ColumnDataSource(data["ties"][0], name="ties")
    chart.segment("x0", "y0", "x1", "y1", source=ties, color=style.FAINT, line_width="width")
    seats = _models.ColumnDataSource(
        {"x": layout.xy[:, 0], "y": layout.xy[:, 1], "shade": colouring.shade[0, layout.shown]},
        name="seats",
    )
    mapper = _models.LinearColorMapper(
        palette=colouring.palette, low=-0.5, high=len(colouring.palette) - 0.5
    )
    dots = chart.circle(
        "x",
        "y",
        layout.radius,
        source=seats,
        fill_color={"field": "shade", "transform": mapper},
        line_color=None,
    )
    dots.nonselection_glyph = dots.selection_glyph = None
    arrows = _models.ColumnDataSource({"xs": [], "ys": []})
    chart.multi_line("xs", "ys", source=arrows, color="#333333", line_width=1.2)
    ring = _models.ColumnDataSource({"x": [], "y": []})
    chart.circle(
        "x",
        "y",
        1.3 * layout.radius,
        source=ring,
        fill_color=None,
        line_color="black",
        line_width=2,
    )
    slider = _models.Slider(
        start=0, end=last, value=0, step=step, title="generation", width=460, name="slider"
    )
    play = _models.Button(label="Play", width=80, align="end")
    parts = {
        "seats": seats,
        "ties": ties,
        "arrows": arrows,
        "ring": ring,
        "slider": slider,
        "play": play,
    }

    def call(action: str, given: str = "") -> Any:
        return _models.CustomJS(
            args=parts, code=f"iterlearn.{action}({{{', '.join(parts)}}}, {given})"
        )

    slider.js_on_change("value", call("show"))
    play.js_on_event("button_click", call("play"))
    chart.js_on_event("mousemove", call("point", "cb_obj, false"))
    chart.js_on_event("tap", call("point", "cb_obj, true"))
    stack: Any = layouts
    return stack.column(stack.row(play, slider), chart), data
