"""Measures over the generations, with their spread and their theory."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from iterlearn.base.arrays import Array
from iterlearn.plots import bands, style
from iterlearn.plots.bands import Band
from iterlearn.plots.colours import by_grammar, class_colour
from iterlearn.plots.words import axis_label, family_label, key_label, value_label
from iterlearn.results.data import ResultData, reader_of

_PANEL_OF = {"within": "survival", "spread": "variance"}
_MOST_LINES = len(style.PALETTE)


class Series(NamedTuple):
    name: str
    colour: str
    generation: Array
    mean: Array
    low: Array
    high: Array
    exact: Array
    limit: Array

    def thinned(self, most: int) -> "Series":
        """With about that many points at most. The founders heard no items, so those start at 1."""
        shown = slice(1 if self.name == "items" else 0, None, max(len(self.mean) // most, 1))
        return Series(self.name, self.colour, *(values[shown] for values in self[2:]))


def _worth_drawing(result: ResultData) -> list[str]:
    """The measures of the whole population, without the constant and the minor ones."""
    later = result.summary[result.summary["generation"] > 0].groupby("measure")["mean"]
    highest, kinds = result.summary.groupby("measure")["mean"].max(), later.nunique()
    families: dict[str, list[str]] = {}
    for text, name in reader_of(result).measure_names.items():
        if not name.subset and text != "total_items":
            families.setdefault(name.family, []).append(text)
    for family in ("items", "spread", "unexplained"):
        if family in families and kinds[family] == 1:
            del families[family]
    if "survival" in families and not later.max()["survival"]:
        del families["survival"]
    if "survival" in families and "class" in families:
        del families["survival"]
    if "class" in families:  # they say the same in fewer lines
        del families["share"]
    for family, own in families.items():
        major = own if family == "estimate" else sorted(own, key=lambda text: -highest[text])
        families[family] = [text for text in own if text in major[:_MOST_LINES]]
    return [text for own in families.values() for text in own]


def usual_band(result: ResultData) -> Band:
    """The replicates' own spread, unless they are few, or each is just 0 or 1."""
    point = result.info["points"][0]
    continuous = point["seats"] > 1 or not point["grammars"]
    enough = point["replicates"] >= 10 and point["replicates"] * point["generations"] < 3e6
    return "middle" if continuous and enough else "mean"


def panels(
    result: ResultData, measure: str | None = None, band: Band | None = None
) -> tuple[dict[str, list[Series]], str]:
    """The series to draw, under the label of their axis, and what the band around them means."""
    point, names = result.info["points"][0], reader_of(result).measure_names
    tables = dict(tuple(result.summary.groupby("measure", sort=False)))
    chosen, found, used = band or usual_band(result), dict[str, list[Series]](), set[Band]()

    def add(panel: str, text: str, label: str, shade: str) -> None:
        coin = names[text].family in ("survival", "within", "fixed") or (
            names[text].family in ("class", "share") and point["seats"] <= 4
        )
        used.add(own := "mean" if coin and not band else chosen)
        rows = tables[text]
        columns = rows["generation"].to_numpy(), rows["mean"].to_numpy()
        drawn = *columns, *bands.interval(result, rows, own), *bands.theories(result, rows)
        found.setdefault(panel, []).append(Series(label, shade, *drawn))

    for text in [reader_of(result).choose_measure(measure)] if measure else _worth_drawing(result):
        family, which, _ = name = names[text]
        panel = axis_label(name) if measure else family_label(_PANEL_OF.get(family, family))
        panel = "rate of each variant" if family == "rate" and which and not measure else panel
        place = len(found.get(panel, ()))
        if family == "class":
            shade = class_colour(list(point["classes"]), which)
        elif family in ("share", "fixed"):
            shade = by_grammar(result).colour(which)
        elif point["grammars"] and not which:
            shade = (style.INK, style.OTHER)[place % 2]  # colours are for grammars
        else:
            shade = style.colour(place)
        add(
            panel,
            text,
            f"weight {which}" if family == "estimate" and which else which or family,
            shade,
        )
    leading = reader_of(result).choose_measure(None)
    for subset in [] if measure else point.get("subsets", []):
        attribute, _, value = subset[1:-1].partition("=")
        panel = f"{axis_label(names[leading])}, by {attribute}"
        if (place := len(found.get(panel, ()))) < _MOST_LINES:
            add(
                panel, leading + subset, f"{attribute} {value}", style.colour(place + 2, cycle=True)
            )
    if point["replicates"] == 1:
        return found, "One replicate."
    meaning = f"Lines are means of {point['replicates']:,} replicates"
    if chosen == "none":
        return found, f"{meaning}."
    main = chosen if chosen in used else "mean"
    coins = ", or for a chance its 95% confidence interval" if len(used) > 1 else ""
    return found, f"{meaning}, and bands cover {bands.MEANING[main]}{coins}."


def trajectories(
    result: ResultData,
    measure: str | None = None,
    ax: Axes | None = None,
    band: Band | None = None,
    *,
    caption: bool = True,
    legend: bool = True,
) -> Figure:
    """A panel for each kind of measure, or the first one on `ax`. A sweep gets a line a point.

    Args:
        result: What `run` or `load` returned.
        measure: The one to draw. By default, all that say something.
        ax: Where to draw. By default, a new figure.
        band: "middle" for the middle 80% of the replicates, "mean" for a 95% confidence interval
            of their mean, "sd", or "none".
        caption: Whether to explain it underneath.
        legend: Whether to name its colours and lines.
    """
    if result.swept:
        drawn = _swept(result, reader_of(result).choose_measure(measure), ax, band or "none")
        return style.finished([drawn], caption, legend)
    found, meaning = panels(result, measure, band)
    row = [ax] if ax else style.stacked(len(found), 7.2, 1.6 + 2.3 * len(found))
    for panel, (label, group) in zip(row, found.items(), strict=False):
        style.axes(panel)
        # Theory is drawn dark and thin over a paler line, so that both show where they agree.
        lines = {
            x.name: _draw(panel, x, x.colour.replace(style.INK, "#777777"), 2.4) for x in group
        }
        theories = _draw_theories(panel, group, [style.INK] * len(group))
        style.legend(panel, [*lines.values(), *theories.values()], [*lines, *theories])
        style.label_y(panel, label)
        marked = style.mark_changes(panel, result.info["points"][0].get("changes", []))
        if label.startswith(("share", "chance")):
            panel.set_ylim(-0.02, 1.02)
    style.title(row[0], result.title)
    style.by_generation(row[-1])
    style.caption(row[-1], meaning + marked)
    return style.finished(row, caption, legend)


def _draw(ax: Axes, series: Series, shade: str, width: float) -> Line2D:
    x, mean, low, high = series.thinned(5000)[2:6]
    ax.fill_between(x, low, high, color=series.colour, alpha=0.18, linewidth=0)
    return ax.plot(x, mean, color=shade, linewidth=width)[0]


def _draw_theories(ax: Axes, group: list[Series], shades: list[str]) -> dict[str, Line2D]:
    """Returns the legend's entries. Beside exact theory, the limit is faint."""
    entries = {}
    for series, shade in zip((each.thinned(5000) for each in group), shades, strict=True):
        has_exact = np.isfinite(series.exact).any()
        lines = {bands.EXACT: (series.exact, style.DASHED)}
        lines[bands.LIMIT] = series.limit, style.DOTTED if has_exact else style.DASHED
        for label, (values, look) in lines.items():
            if np.isfinite(values).any():
                ax.plot(series.generation, values, color=shade, label=label, **look)
                entries[label] = Line2D([], [], color=style.INK, **look)
    return entries


def _swept(result: ResultData, measure: str, ax: Axes | None, band: Band) -> Axes:
    _, ax = style.axes(ax, 7.2)
    rows = result.summary[result.summary["measure"] == measure]
    points = list(rows.groupby(result.swept, sort=False))
    shown = points[:: -(-len(points) // (12 if len(result.swept) == 1 else 8))]
    shades = style.ramp(len(shown), 0.9) if len(shown) > 8 else list(style.PALETTE[: len(shown)])
    group = [
        Series(
            ", ".join(map(value_label, values)),
            shade,
            own["generation"].to_numpy(),
            own["mean"].to_numpy(),
            *bands.interval(result, own, band),
            *bands.theories(result, own),
        )
        for shade, (values, own) in zip(shades, shown, strict=True)
    ]
    widths = np.linspace(3.4, 1.4, len(shown))  # so that a line shows under one that equals it
    handles = [_draw(ax, x, x.colour, width) for x, width in zip(group, widths, strict=True)]
    theories = _draw_theories(ax, group, shades)
    labels = [*(series.name for series in group), *theories]
    style.legend(
        ax,
        [*handles, *theories.values()],
        labels,
        "\n".join(key_label(key, result.info["scenario"]) for key in result.swept),
    )
    style.title(ax, result.title)
    style.by_generation(ax)
    style.label_y(ax, axis_label(reader_of(result).measure_names[measure]))
    changes = [bands.of_points(result, own, "changes")[0] or [] for _, own in shown]
    note = "Solid lines are means over replicates."
    if all(own == changes[0] for own in changes):
        note += style.mark_changes(ax, changes[0])
    else:
        note += max(style.mark_changes(ax, own, x) for own, x in zip(changes, shades, strict=True))
    note += f" Bands cover {bands.MEANING[band]}." if band != "none" else ""
    note += f" {len(shown)} of {len(points)} points are shown." if len(shown) < len(points) else ""
    style.caption(ax, note)
    return ax
