"""Plots measures over the generations, with a band for their spread and lines for theory."""

import math
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from iterlearn.base.arrays import Array
from iterlearn.plots import bands, style
from iterlearn.plots.bands import Band
from iterlearn.plots.cases import draw_cases
from iterlearn.plots.colours import by_grammar, class_colour
from iterlearn.plots.words import axis_label, family_label, key_label, swept_label
from iterlearn.results.data import ResultData, reader_of

_SHARES_PANEL_WITH = {"within": "survival", "spread": "variance"}
_MOST_LINES = len(style.PALETTE)


class Series(NamedTuple):
    """One line of a plot, with its legend label in `name`.

    Every array is shaped (generations,). `low` and `high` bound the band around the `mean`. `exact`
    is the exact theory and `limit` that of an infinite population, and each is NaN where it is not
    available.
    """

    name: str
    colour: str
    generation: Array
    mean: Array
    low: Array
    high: Array
    exact: Array
    limit: Array

    def thinned(self, most: int) -> "Series":
        """Return a copy with evenly spaced generations, fewer than twice `most` of them.

        The series "items" also loses generation 0, since the founders heard no lesson.
        """
        shown = slice(1 if self.name == "items" else 0, None, max(len(self.mean) // most, 1))
        return Series(self.name, self.colour, *(values[shown] for values in self[2:]))


def _worth_drawing(result: ResultData) -> list[str]:
    """Choose the measures to plot when the user names none.

    Measures of a subset of seats are left out, as are minor ones that never change and ones that
    the classes make redundant. A family keeps only as many measures as there are colours. If the
    grammars never change, only the measures that do are chosen.
    """
    summary = result.summary
    changing = reader_of(result).changing_besides_grammars
    means_after_founders = summary[summary["generation"] > 0].groupby("measure")["mean"]
    distinct_means = means_after_founders.nunique()
    highest_mean = summary.groupby("measure")["mean"].max()
    families: dict[str, list[str]] = {}
    for measure, name in reader_of(result).measure_names.items():
        if not name.subset and measure != "total_items" and (measure in changing or not changing):
            families.setdefault(name.family, []).append(measure)
    for family in ("items", "spread", "unexplained"):
        if family in families and distinct_means[family] == 1:
            del families[family]
    if "survival" in families and (
        "class" in families or means_after_founders.max()["survival"] == 0
    ):
        del families["survival"]
    if "class" in families:  # the classes say the same as the shares, in fewer lines
        del families["share"]
    chosen: list[str] = []
    for family, measures in families.items():
        highest_first = sorted(measures, key=lambda measure: -highest_mean[measure])
        kept = (measures if family == "estimate" else highest_first)[:_MOST_LINES]
        chosen += [measure for measure in measures if measure in kept]
    return chosen


def _default_band(result: ResultData) -> Band:
    """Choose the band to draw when the user names none.

    It is the middle 80% of the replicates, unless they are too few, too many to sort quickly, or
    each just 0 or 1. In those cases it is the confidence interval of the mean.
    """
    point = result.info["points"][0]
    continuous = point["seats"] > 1 or not point["grammars"]
    enough = point["replicates"] >= 10 and point["replicates"] * point["generations"] < 3e6
    return "middle" if continuous and enough else "mean"


def panels(
    result: ResultData, measure: str | None = None, band: Band | None = None
) -> tuple[dict[str, list[Series]], str]:
    """Work out the lines of a single run's plot of trajectories, without drawing them.

    Return each panel's series under the label of its y axis, and a caption that says what the lines
    and bands mean. With no `measure`, the measures worth drawing are chosen.
    """
    point = result.info["points"][0]
    names = reader_of(result).measure_names
    rows_by_measure = dict(tuple(result.summary.groupby("measure", sort=False)))
    main_band = band or _default_band(result)
    series_by_panel: dict[str, list[Series]] = {}
    bands_used: set[Band] = set()

    def add(panel: str, shown_measure: str, label: str, colour: str) -> None:
        """Add one measure's series to a panel, with this legend label and colour."""
        takes_few_values = names[shown_measure].family in ("survival", "within", "fixed") or (
            names[shown_measure].family in ("class", "share") and point["seats"] <= 4
        )
        # Quantiles say little about such a measure, which may be just 0 or 1.
        series_band: Band = "mean" if takes_few_values and not band else main_band
        bands_used.add(series_band)
        rows = rows_by_measure[shown_measure]
        generation = rows["generation"].to_numpy()
        mean = rows["mean"].to_numpy()
        low, high = bands.interval(result, rows, series_band)
        exact, limit = bands.theories(result, rows)
        series = Series(label, colour, generation, mean, low, high, exact, limit)
        series_by_panel.setdefault(panel, []).append(series)

    measures = [reader_of(result).choose_measure(measure)] if measure else _worth_drawing(result)
    for shown_measure in measures or ["items"]:  # a user's language may measure nothing
        family, which, _ = name = names[shown_measure]
        if measure or family == "trait":  # each trait has a scale of its own
            panel = axis_label(name)
        elif family == "rate" and which:
            panel = "rate of each variant"
        else:
            panel = family_label(_SHARES_PANEL_WITH.get(family, family))
        line_index = len(series_by_panel.get(panel, ()))
        if family == "class":
            colour = class_colour(list(point["classes"]), which)
        elif family in ("share", "fixed"):
            colour = by_grammar(result).colour(which)
        elif point["grammars"] and (not which or family == "trait"):
            colour = (style.INK, style.OTHER)[line_index % 2]  # the palette is for grammars
        else:
            colour = style.colour(line_index)
        label = f"weight {which}" if family == "estimate" and which else which or family
        add(panel, shown_measure, label, colour)
    main_measure = reader_of(result).choose_measure(None)
    for subset in [] if measure else point.get("subsets", []):
        attribute, _, value = subset[1:-1].partition("=")
        panel = f"{axis_label(names[main_measure])}, by {attribute}"
        if main_measure + subset not in names:
            continue
        if (line_index := len(series_by_panel.get(panel, ()))) < _MOST_LINES:
            add(
                panel,
                main_measure + subset,
                f"{attribute} {value}",
                style.colour(line_index + 2, cycle=True),
            )
    if point["replicates"] == 1:
        return series_by_panel, "One replicate."
    caption = f"Lines are means of {point['replicates']:,} replicates"
    if main_band == "none":
        return series_by_panel, f"{caption}."
    described_band = main_band if main_band in bands_used else "mean"
    exception = ", or for a chance its 95% confidence interval" if len(bands_used) > 1 else ""
    return (
        series_by_panel,
        f"{caption}, and bands cover {bands.MEANING[described_band]}{exception}.",
    )


def trajectories(
    result: ResultData,
    measure: str | None = None,
    ax: Axes | None = None,
    band: Band | None = None,
    *,
    caption: bool = True,
    legend: bool = True,
) -> Figure:
    """Plot measures over the generations, in a panel for each kind of measure.

    If `ax` is given, only the first panel is drawn. A sweep gets a line for each point. Cases get
    a line each, in a panel for each point of any sweep.

    Args:
        result: What `run` or `load` returned.
        measure: The measure to draw. By default, all that are informative.
        ax: Where to draw. By default, a new figure.
        band: "middle" for the middle 80% of the replicates, "mean" for a 95% confidence interval
            of their mean, "sd", or "none".
        caption: Whether to write a caption under the plot.
        legend: Whether to show a legend.
    """
    if "case" in result.swept:
        case_axes = draw_cases(
            result, reader_of(result).choose_measure(measure), ax, band or "mean"
        )
        return style.finished(case_axes, caption, legend)
    if result.swept:
        sweep_axes = _draw_sweep(
            result, reader_of(result).choose_measure(measure), ax, band or "none"
        )
        return style.finished([sweep_axes], caption, legend)
    series_by_panel, band_note = panels(result, measure, band)
    all_axes = (
        [ax] if ax else style.stacked(len(series_by_panel), 7.2, 1.6 + 2.3 * len(series_by_panel))
    )
    for panel, (label, group) in zip(all_axes, series_by_panel.items(), strict=False):
        style.axes(panel)
        # Theory is drawn dark and thin over a paler line, so that both show where they agree.
        lines = {
            series.name: _draw_mean(panel, series, series.colour.replace(style.INK, "#777777"), 2.4)
            for series in group
        }
        theories = _draw_theories(panel, group, [style.INK] * len(group))
        style.legend(panel, [*lines.values(), *theories.values()], [*lines, *theories])
        style.label_y(panel, label)
        change_note = style.mark_changes(panel, result.info["points"][0].get("changes", []))
        if label.startswith(("share of ", "chance that ", "chance of ")):
            panel.set_ylim(-0.02, 1.02)
    style.title(all_axes[0], result.title)
    style.by_generation(all_axes[-1])
    style.caption(all_axes[-1], band_note + change_note)
    return style.finished(all_axes, caption, legend)


def _draw_mean(ax: Axes, series: Series, colour: str, width: float) -> Line2D:
    """Draw a series' band and its mean, and return the mean's line for the legend."""
    shown = series.thinned(5000)
    ax.fill_between(
        shown.generation, shown.low, shown.high, color=series.colour, alpha=0.18, linewidth=0
    )
    return ax.plot(shown.generation, shown.mean, color=colour, linewidth=width)[0]


def _draw_theories(ax: Axes, group: list[Series], colours: list[str]) -> dict[str, Line2D]:
    """Draw the theory of each series in its colour, and return the legend's lines by label.

    Theory is dashed. Where there is both exact theory and an infinite-population limit, the limit
    is dotted and faint.
    """
    entries = {}
    for series, colour in zip(
        (full_series.thinned(5000) for full_series in group), colours, strict=True
    ):
        has_exact = np.isfinite(series.exact).any()
        lines = {bands.EXACT: (series.exact, style.DASHED)}
        lines[bands.LIMIT] = series.limit, style.DOTTED if has_exact else style.DASHED
        for label, (values, line_style) in lines.items():
            if np.isfinite(values).any():
                ax.plot(series.generation, values, color=colour, label=label, **line_style)
                entries[label] = Line2D([], [], color=style.INK, **line_style)
    return entries


def _draw_sweep(result: ResultData, measure: str, ax: Axes | None, band: Band) -> Axes:
    """Draw one measure over the generations with a line for each point of a sweep.

    If there are many points, evenly spaced ones are drawn. Return the axes.
    """
    _, ax = style.axes(ax, 7.2)
    rows = result.summary[result.summary["measure"] == measure]
    points = list(rows.groupby(result.swept, sort=False))
    most_lines = 12 if len(result.swept) == 1 else 8
    shown = points[:: math.ceil(len(points) / most_lines)]
    colours = style.ramp(len(shown), 0.9) if len(shown) > 8 else list(style.PALETTE[: len(shown)])
    group = [
        Series(
            ", ".join(
                swept_label(key, value, result.info["scenario"])
                for key, value in zip(result.swept, values, strict=True)
            ),
            colour,
            point_rows["generation"].to_numpy(),
            point_rows["mean"].to_numpy(),
            *bands.interval(result, point_rows, band),
            *bands.theories(result, point_rows),
        )
        for colour, (values, point_rows) in zip(colours, shown, strict=True)
    ]
    widths = np.linspace(3.4, 1.4, len(shown))  # so that a line shows under one that equals it
    handles = [
        _draw_mean(ax, series, series.colour, width)
        for series, width in zip(group, widths, strict=True)
    ]
    theories = _draw_theories(ax, group, colours)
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
    changes = [
        bands.point_values(result, point_rows, "changes")[0] or [] for _, point_rows in shown
    ]
    note = "Solid lines are means over replicates."
    if all(generations == changes[0] for generations in changes):
        note += style.mark_changes(ax, changes[0])
    else:
        note += max(  # every point is marked, and the sentence is added once
            style.mark_changes(ax, generations, colour)
            for generations, colour in zip(changes, colours, strict=True)
        )
    note += f" Bands cover {bands.MEANING[band]}." if band != "none" else ""
    note += f" {len(shown)} of {len(points)} points are shown." if len(shown) < len(points) else ""
    style.caption(ax, note)
    return ax
