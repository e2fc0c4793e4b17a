"""Shows what growing lessons achieve, beside lessons that keep their first length."""

from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter

from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.plots import lines, style
from iterlearn.plots.colours import distinct_colours
from iterlearn.plots.words import measure_label
from iterlearn.results.data import ResultData
from iterlearn.scenario.build import build
from iterlearn.scenario.data import Scenario
from iterlearn.theory.solve import solve

_RISK_LABELS = {"within": "chance of straying beyond δ", "survival": "chance of having strayed"}


class Comparison(NamedTuple):
    """A chain's exact theory with its own `growing` lessons, and with `fixed` ones of `items`.

    Both arrays are shaped (generations + 1,), and `label` says what they hold.
    """

    label: str
    items: int
    growing: Array
    fixed: Array


def compare_with_fixed_lessons(result: ResultData) -> Comparison | None:
    """Work out what a single chain would do if its lessons kept their first length.

    Return None unless the lessons grow, there is exact theory, and the growth makes a difference.
    The scenario is built again from the result, so it must need no plug-ins or files, which may
    have changed since the run.
    """
    point, scenario = result.info["points"][0], result.info["scenario"]
    is_one_chain = point["seats"] == 1 and len(point["types"]) == 1 and not point["parameters"]
    if not is_one_chain or point["theory"] != "exact":
        return None
    if result.info.get("plugins") or result.info.get("inputs") or scenario.get("changes"):
        return None
    theory = {name: rows.to_numpy() for name, rows in result.summary.groupby("measure")["theory"]}
    measure = next((m for m in (*_RISK_LABELS, "estimate", "estimate:0") if m in theory), None)
    lengths = theory.get("items", np.zeros(1))[1:]
    if measure is None or len(lengths) < 2 or not lengths[-1] > lengths[0]:
        return None
    items = round(lengths[0])
    try:
        means = solve(build(Scenario(**scenario).set({"teaching.items": items})).spec).means
    except InputError:  # such lessons have no theory, or the scenario is from another release
        return None
    growing, fixed = theory[measure], means.get(measure)
    # The first lesson is the same, so a difference there means that more than the lengths changed.
    if fixed is None or not np.allclose(growing[:2], fixed[:2], 0, 1e-9):
        return None
    if np.allclose(growing, fixed, 0, 1e-9):
        return None
    if measure in _RISK_LABELS:
        return Comparison(_RISK_LABELS[measure], items, 1 - growing, 1 - fixed)
    return Comparison(measure_label(result, measure), items, growing, fixed)


def draw_comparison(ax: Axes, comparison: Comparison) -> str:
    """Draw both lines of a comparison in the top panel, and return a sentence for the caption."""
    style.axes(ax)
    curves = {
        f"if lessons stayed at {comparison.items:,} items": comparison.fixed,
        "these growing lessons": comparison.growing,
    }
    entries = [
        (name, ax.plot(values, color=colour, label=name, **style.DASHED)[0])
        for (name, values), colour in zip(curves.items(), distinct_colours(2), strict=True)
    ]
    lines.legend_of_names(ax, entries)
    style.label_y(ax, comparison.label)
    if comparison.label in _RISK_LABELS.values():
        ax.yaxis.set_major_formatter(FuncFormatter(lambda chance, _: f"{100 * chance:g}%"))
    return "The top panel is exact theory. "
