"""Measures over the generations, with their spread and their theory."""

from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.results.data import ResultData

THEORY = {"exact": "exact theory", "limit": "infinite population"}
_AXIS = {
    "share": "share of learners",
    "rate": "rate of the marked variant",
    "survival": "chance that nobody has strayed",
    "estimate": "posterior mean",
    "variance": "variance",
    "unexplained": "lessons that fit no grammar",
    "items": "items in a lesson",
}
_PANEL_OF = {"within": "survival", "spread": "variance"}


class Series(NamedTuple):
    name: str
    colour: str
    generation: Array
    mean: Array
    low: Array
    high: Array
    theory: Array

    def thinned(self, most: int) -> "Series":
        """With about that many points at most. The founders heard no items, so those start at 1."""
        shown = slice(1 if self.name == "items" else 0, None, max(len(self.mean) // most, 1))
        return Series(self.name, self.colour, *(values[shown] for values in self[2:]))


def axis_label(measure: str) -> str:
    family, _, which = measure.partition(":")
    if which:
        return f"share of {which}" if family == "share" else f"posterior mean of weight {which}"
    return "chance of staying within δ" if measure == "within" else _AXIS.get(measure, measure)


def panels(result: ResultData, measure: str | None = None) -> tuple[dict[str, list[Series]], str]:
    """The series to draw, under the label of their axis, and what the band around them means."""
    point, summary = result.info["points"][0], result.summary
    replicates = point["replicates"]
    tables = dict(tuple(summary.groupby("measure", sort=False)))
    names = [result._measure(measure)] if measure else [n for n in tables if n != "total_items"]
    if not measure:
        shares = [n for n in names if n.startswith("share:")]
        minor = sorted(shares, key=lambda n: -tables[n]["mean"].max())[8:]
        minor += [n for n in names if n.startswith("estimate:")][8:]
        dull = [
            n
            for n in ("items", "spread", "unexplained")
            if n in tables and tables[n]["mean"][1:].nunique() == 1
        ]
        if "survival" in tables and not tables["survival"]["mean"][1:].any():
            dull.append("survival")
        names = [n for n in names if n not in minor + dull]
    continuous = point["seats"] > 1 or not point["grammars"]  # or a replicate is just 0 or 1
    quantiles = continuous and replicates >= 10 and replicates * point["generations"] < 3e6
    bands = (
        result.replicates.groupby("generation")[names].quantile([0.1, 0.9]) if quantiles else None
    )
    found: dict[str, list[Series]] = {}
    for name in names:
        (family, _, which), rows = name.partition(":"), tables[name]
        panel = _PANEL_OF.get(family, family)
        mean, sd = rows["mean"].to_numpy(), rows["sd"].to_numpy()
        if bands is not None and panel != "survival":
            low, high = bands[name].to_numpy().reshape(-1, 2).T
        else:
            low, high = mean - 2 * sd / np.sqrt(replicates), mean + 2 * sd / np.sqrt(replicates)
        group = found.setdefault(axis_label(name) if measure else _AXIS.get(panel, panel), [])
        shade = style.colour(point["grammars"].index(which) if family == "share" else len(group))
        if family not in ("share", "estimate") and point["grammars"]:
            shade = (style.INK, style.OTHER)[len(group) % 2]  # colours are for grammars
        label = f"weight {which}" if family == "estimate" and which else which or name
        group.append(
            Series(
                label,
                shade,
                rows["generation"].to_numpy(),
                mean,
                low,
                high,
                rows["theory"].to_numpy(),
            )
        )
    band = "the middle 80% of them" if quantiles else "two standard errors"
    meaning = f"Lines are means of {replicates:,} replicates, and bands cover {band}."
    return found, meaning if replicates > 1 else "One replicate."


def trajectories(result: ResultData, measure: str | None = None, ax: Axes | None = None) -> Figure:
    """A panel for each kind of measure, or the first one on `ax`. A sweep gets a line a point.

    Args:
        result: What `run` or `load` returned.
        measure: The one to draw. By default, all that say something.
        ax: Where to draw. By default, a new figure.
    """
    if result.swept:
        return _swept(result, result._measure(measure), ax)
    found, meaning = panels(result, measure)
    point = result.info["points"][0]
    row: Any = [ax]
    if ax is None:
        row = style.figure(7.2, 1.6 + 2.3 * len(found)).subplots(
            len(found), sharex=True, squeeze=False
        )[:, 0]
    for panel, (label, group) in zip(row, found.items(), strict=False):
        whole, _ = style.axes(panel)
        handles = [_draw(panel, series) for series in group]
        labels = [series.name for series in group]
        if any(np.isfinite(series.theory).any() for series in group):
            handles.append(Line2D([], [], color=style.INK, linestyle=(0, (3, 2)), linewidth=1.1))
            labels.append(THEORY[point["theory"]])
        style.legend(panel, handles, labels)
        panel.set_ylabel(style.literal(label))
        if label.startswith(("share", "chance")):
            panel.set_ylim(-0.02, 1.02)
    style.title(row[0], result.title)
    style.by_generation(row[-1])
    style.caption(row[-1], meaning)
    return whole


def _draw(ax: Axes, series: Series) -> Any:
    x, mean, low, high, theory = series.thinned(5000)[2:]
    ax.fill_between(x, low, high, color=series.colour, alpha=0.18, linewidth=0)
    # Theory is drawn dark and thin over a paler line, so that both show where they agree.
    shade = series.colour if series.colour != style.INK else "#777777"
    (line,) = ax.plot(x, mean, color=shade, linewidth=2.4)
    ax.plot(x, theory, color=style.INK, linestyle=(0, (3, 2)), linewidth=1.1)
    return line


def _swept(result: ResultData, measure: str, ax: Axes | None) -> Figure:
    whole, ax = style.axes(ax, 7.2)
    rows = result.summary[result.summary["measure"] == measure]
    groups = list(rows.groupby(result.swept, sort=False))
    shown = groups[:: -(-len(groups) // (12 if len(result.swept) == 1 else 8))]
    shades = style.ramp(len(shown), 0.9) if len(shown) > 8 else style.PALETTE
    handles, labels = [], []
    widths = np.linspace(3.4, 1.4, len(shown))  # so that a line shows under one that equals it
    for shade, width, (values, point) in zip(shades, widths, shown, strict=False):
        handles += ax.plot(point["generation"], point["mean"], color=shade, linewidth=width)
        ax.plot(
            point["generation"], point["theory"], color=shade, linestyle=(0, (3, 2)), linewidth=1.1
        )
        labels.append(", ".join(map(value_label, values)))
    labelled = {THEORY[p["theory"]] for p in result.info["points"] if p["theory"]}
    style.legend(ax, handles, labels, "\n".join(result.swept))
    style.title(ax, result.title)
    style.by_generation(ax)
    ax.set_ylabel(style.literal(axis_label(measure)))
    thinned = (
        f" {len(shown)} of {len(groups)} points are shown." if len(shown) < len(groups) else ""
    )
    dashed = f" Dashed lines: {' or '.join(sorted(labelled))}." if labelled else ""
    style.caption(ax, f"Solid lines are means over replicates.{dashed}{thinned}")
    return whole


def value_label(value: Any) -> str:
    """A swept value, with a table's punctuation left out."""
    if isinstance(value, float):
        return f"{value:g}"
    text = str(value)
    if text.startswith("{"):
        text = text[1:-1].replace('"family": ', "").replace('"', "").replace(": ", "=")
    return text
