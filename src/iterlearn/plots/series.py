"""Plots measures over the generations, with a band for their spread and lines for theory."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from iterlearn.plots import bands, growth, lines, style
from iterlearn.plots.bands import Band
from iterlearn.plots.colours import distinct_colours, measure_colour
from iterlearn.plots.lines import Series
from iterlearn.plots.priors import prior_to_mark
from iterlearn.plots.settings import draw_settings
from iterlearn.plots.spread import mean_misleads
from iterlearn.plots.words import family_label, measure_label
from iterlearn.results.data import ResultData, reader_of

_KINDS_OF_MEASURE = {"share": "a share", "class": "a share", "type": "a share", "rate": "a rate"}
_MOST_LINES = len(style.PALETTE)
_BESIDE_ONE_RUN = {bands.EXACT: "exact mean of all possible runs"}
_REPLICATES_SHOWN = 6


class _Line(NamedTuple):
    """A `measure` to draw, with its `label` in the legend and the label of its `panel`'s y axis.

    `colour` is None for a type or a subset of seats, which is coloured once all are known.
    """

    measure: str
    panel: str
    label: str
    colour: str | None


def _worth_drawing(result: ResultData) -> list[str]:
    """Choose the measures to plot when the user names none.

    Measures of a subset of seats are left out, as are minor ones that never change and ones that
    others make redundant. A family keeps only as many measures as there are colours. If the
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
    # In a crowd with two grammars, the share already shows when the first speaker strays.
    shares_say_it = result.info["points"][0]["seats"] > 1 and len(families.get("share", ())) == 2
    if "survival" in families and (
        "class" in families or shares_say_it or means_after_founders.max()["survival"] == 0
    ):
        del families["survival"]
    # The classes say the same as the shares, in fewer lines.
    if "share" in families and ("class" in families or _average_out(result, families["share"])):
        del families["share"]
    chosen: list[str] = []
    for family, measures in families.items():
        if family in ("share", "class", "type", "rate") and _are_complements(result, measures):
            chosen.append(measures[1])  # the write-up describes the second too
            continue
        highest_first = sorted(measures, key=lambda measure: -highest_mean[measure])
        kept = (measures if family == "estimate" else highest_first)[:_MOST_LINES]
        chosen += [measure for measure in measures if measure in kept]
    return chosen


def _are_complements(result: ResultData, measures: list[str]) -> bool:
    """Return whether there are two `measures` that add up to 1, so that one line shows both."""
    rows = result.summary[result.summary["measure"].isin(measures)]
    totals = rows.groupby("generation")["mean"].sum(min_count=1).dropna()
    return len(measures) == 2 and bool(np.allclose(totals, 1))


def _average_out(result: ResultData, shares: list[str]) -> bool:
    """Return whether a plug-in's measures tell the story, and the mean `shares` only noise.

    That is so in a naming game, where each replicate has its own winner. The replicates then end
    far apart, while no mean moves from where it began by more than three standard errors.
    """
    replicates = result.info["points"][0]["replicates"]
    if not reader_of(result).own_measures or replicates < bands.ENOUGH_REPLICATES:
        return False
    rows = result.summary[result.summary["measure"].isin(shares)].groupby("measure")
    first, last = rows[["mean", "sd"]].first(), rows[["mean", "sd"]].last()
    # A share of 0 has no spread, so its standard error is taken from the share that it began with.
    errors = np.sqrt(first["mean"] * (1 - first["mean"]) / replicates)
    stay_put = (abs(last["mean"] - first["mean"]) <= 3 * errors).all()
    return bool(stay_put and last["sd"].max() > 0.25)


def _lines_of_everyone(result: ResultData, measures: list[str]) -> Iterator[_Line]:
    """Sort measures of the whole population into panels, and give each a label and a colour."""
    names = reader_of(result).measure_names
    families = [names[measure].family for measure in measures]
    panels: list[str] = []
    for measure in measures:
        family, which, _ = names[measure]
        is_alone = families.count(family) == 1
        if len(measures) == 1 or family == "trait" or (is_alone and which):
            panel = measure_label(result, measure)  # each trait has a scale of its own
        elif family == "rate":
            panel = "rate of each variant" if which else measure_label(result, measure)
        elif family in ("variance", "spread") and "spread" in families:
            panel = "variance"
        else:
            panel = family_label("survival" if family == "within" else family)
        colour = None if family == "type" else measure_colour(result, measure, panels.count(panel))
        if not which and family in ("survival", "within"):
            label = {"survival": "nobody has strayed", "within": "all within δ"}[family]
        elif family == "estimate" and which and not is_alone:
            label = f"slope on x{which}"
        else:
            label = which if which and family != "estimate" else family.replace("_", " ")
        panels.append(panel)
        yield _Line(measure, panel, label.replace("_", " ") if family == "trait" else label, colour)


def _lines_of_subsets(result: ResultData) -> Iterator[_Line]:
    """Give the main measure a line in each subset of seats, with a panel for each attribute."""
    main_measure = reader_of(result).choose_measure(None)
    panels: list[str] = []
    for subset in result.info["points"][0].get("subsets", []):
        attribute, _, value = subset[1:-1].partition("=")
        panel = f"{measure_label(result, main_measure)}, by {attribute}"
        is_measured = main_measure + subset in reader_of(result).measure_names
        if is_measured and panels.count(panel) < _MOST_LINES:
            panels.append(panel)
            label = f"{attribute} {value}" if value.isdigit() else value
            yield _Line(main_measure + subset, panel, label, None)


def _group_colours(result: ResultData, shown: list[_Line]) -> dict[str, str]:
    """Return a colour for each measure of a type or a subset of seats, by the measure's name.

    No two groups share a colour, and a type has the same one in every panel.
    """
    names = reader_of(result).measure_names
    group_of = {
        line.measure: names[line.measure].subset or f"[type={names[line.measure].which}]"
        for line in shown
        if line.colour is None
    }
    groups = list(group_of.values())
    if any(group.startswith("[type=") for group in groups):
        types = [f"[type={each['name']}]" for each in result.info["points"][0]["types"]]
        groups = [*types, *groups]
    distinct = list(dict.fromkeys(groups))
    colours = dict(zip(distinct, distinct_colours(len(distinct)), strict=True))
    return {measure: colours[group] for measure, group in group_of.items()}


def panels(
    result: ResultData, measure: str | None = None, band: Band | None = None
) -> tuple[dict[str, list[Series]], str]:
    """Work out the lines of a single run's plot of trajectories, without drawing them.

    Return each panel's series under the label of its y axis, and a caption that says what the lines
    and bands mean. With no `measure`, the measures worth drawing are chosen.
    """
    if measure:
        shown = list(_lines_of_everyone(result, [reader_of(result).choose_measure(measure)]))
    else:
        measures = _worth_drawing(result) or ["items"]  # a user's language may measure nothing
        shown = [*_lines_of_everyone(result, measures), *_lines_of_subsets(result)]
    group_colours = _group_colours(result, shown)
    rows_by_measure = dict(tuple(result.summary.groupby("measure", sort=False)))
    series_by_panel: dict[str, list[Series]] = {}
    bands_used: list[Band] = []
    with_interval: set[str] = set()
    parts_ways = mean_misleads(result)
    for line in shown:
        rows = rows_by_measure[line.measure]
        if line.measure == "items":  # the founders heard no lesson
            rows = rows[1:]
        # Where the replicates part ways, three or more bands of their spread hide one another.
        is_crowded = parts_ways and sum(other.panel == line.panel for other in shown) > 2
        is_crowded &= reader_of(result).measure_names[line.measure].is_chance
        bands_used.append(band or bands.usual(result, rows, by_spread=not is_crowded))
        if bands_used[-1] == "mean":
            family = reader_of(result).measure_names[line.measure].family
            with_interval.add(_KINDS_OF_MEASURE.get(family, "a chance"))
        series = Series(
            line.label,
            line.colour or group_colours[line.measure],
            rows["generation"].to_numpy(),
            rows["mean"].to_numpy(),
            *bands.interval(result, rows, bands_used[-1]),
            *bands.theories(result, rows),
            prior_to_mark(result, rows),
            bands_used[-1],
        )
        series_by_panel.setdefault(line.panel, []).append(series)
    others = " or ".join(sorted(with_interval))
    return series_by_panel, bands.note(result, "Solid lines", bands_used, others=others)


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

    If `ax` is given, only the first panel is drawn. A sweep gets a line for each case or each value
    of one key, in a panel for each setting of any other keys.

    Args:
        result: What `run` or `load` returned.
        measure: The measure to draw. By default, all that are informative.
        ax: Where to draw. By default, a new figure.
        band: "middle" for the middle 80% of the replicates, "range" for all of them, "mean" for a
            95% confidence interval of their mean, "sd", or "none".
        caption: Whether to write a caption under the plot.
        legend: Whether to show a legend.
    """
    if result.swept:
        sweep_axes = draw_settings(result, measure, ax, band)
        return style.finished(sweep_axes, caption, legend)
    series_by_panel, note = panels(result, measure, band)
    comparison = None if measure or ax else growth.compare_with_fixed_lessons(result)
    survival = series_by_panel.get(family_label("survival"), [])
    if comparison and all((series.mean == 1).all() for series in survival):
        series_by_panel.pop(family_label("survival"), None)  # the comparison says more
    count = len(series_by_panel) + bool(comparison)
    all_axes = [ax] if ax else style.stacked(count, 7.2, 1.9 + 2.3 * count)
    simulated_axes = all_axes[1:] if comparison else all_axes
    if comparison:
        note = growth.draw_comparison(all_axes[0], comparison) + note
    coinciding = []
    for panel, (label, group) in zip(simulated_axes, series_by_panel.items(), strict=False):
        style.axes(panel)
        runs_from_0_to_1 = label.startswith(("share of ", "chance that ", "chance of "))
        drawn = lines.draw_over_time(panel, group, height=float(runs_from_0_to_1))
        coinciding += drawn.coinciding
        entries = lines.entries_of([drawn])
        if result.info["points"][0]["replicates"] == 1:  # one run may be far from the theory
            entries = [(_BESIDE_ONE_RUN.get(name, name), line) for name, line in entries]
        lines.legend_of_names(panel, entries)
        style.label_y(panel, label)
        change_note = style.mark_changes(panel, changes_of(result))
        if label == family_label("items"):
            panel.yaxis.set_major_formatter("{x:,.10g}")
        if runs_from_0_to_1:
            panel.set_ylim(-0.03, 1.03)
    main_measure = reader_of(result).choose_measure(None)
    first_label, first_group = next(iter(series_by_panel.items()))
    is_main_alone = len(first_group) == 1 and first_label == measure_label(result, main_measure)
    if band is None and is_main_alone and mean_misleads(result):
        note += _draw_replicates(simulated_axes[0], result, main_measure, first_group[0].colour)
    style.title(all_axes[0], result.title)
    style.by_generation(all_axes[-1])
    style.caption(all_axes[-1], note + lines.coinciding_note(coinciding) + change_note)
    return style.finished(all_axes, caption, legend)


def changes_of(result: ResultData) -> list[int]:
    """Return the generations in which a single run's settings change, or a shock begins."""
    point = result.info["points"][0]
    # A point of a sweep may have other shocks than those that its scenario lists.
    shocks = [] if point["parameters"] else result.info["scenario"].get("shocks", [])
    starts = {shock["start"] for shock in shocks}
    return sorted(
        {*point.get("changes", []), *(t for t in starts if 1 < t <= point["generations"])}
    )


def _draw_replicates(ax: Axes, result: ResultData, measure: str, colour: str) -> str:
    """Draw a measure in each of the first few replicates, and return a sentence for the caption."""
    rows = result.replicates[result.replicates["replicate"] < _REPLICATES_SHOWN]
    rows = rows[rows["generation"] % max(rows["generation"].max() // 1000, 1) == 0]
    paths = [own[["generation", measure]].to_numpy() for _, own in rows.groupby("replicate")]
    ax.add_collection(LineCollection(paths, color=colour, linewidth=0.7, alpha=0.7))
    return f" Thin lines are the first {len(paths)} replicates."
