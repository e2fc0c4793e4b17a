"""Plots what learners choose after each lesson, which needs no run."""

import math

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from iterlearn.agents.languages.capabilities import Listed
from iterlearn.base.errors import InputError
from iterlearn.plots import style
from iterlearn.plots.choices import SIMULATED_LEARNERS, Choices, choices_in
from iterlearn.plots.colours import distinct_colours
from iterlearn.plots.lines import legend_of_names
from iterlearn.scenario.data import ScenarioLike, as_scenario

_MOST_PANELS = 8  # one for each grammar
_MOST_NAMED_GRAMMARS = 16
_MOST_PRINTED_GRAMMARS = 6  # with more, a cell has no room for its number


def decisions(
    scenario: ScenarioLike,
    generation: int = 1,
    ax: Axes | None = None,
    *,
    caption: bool = True,
    legend: bool = True,
) -> Figure:
    """Plot what the prior, rule and policy of each case or type of learner make of each lesson.

    For a language of two sentences, it plots the chance of choosing a grammar, or the chosen rate,
    against the count heard. For more sentences, a grid shows the chance that a learner takes each
    grammar from a teacher of each grammar. Learners who draw from `rng` are simulated with the
    scenario's seed, and labelled so.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        generation: The generation of the learners, which matters if lessons or policies change.
        ax: Where to draw a picture that has one panel. By default, a new figure.
        caption: Whether to write a caption under the plot.
        legend: Whether to show a legend.
    """
    return draw_choices(choices_in(as_scenario(scenario), generation), ax, caption, legend)


def draw_choices(
    compared: list[Choices], ax: Axes | None = None, caption: bool = True, legend: bool = True
) -> Figure:
    """Draw choices that have been worked out, as `decisions` describes."""
    draw = _draw_grids if compared[0].counts is None else _draw_curves
    return style.finished(draw(compared, ax), caption, legend)


def _label(choices: Choices) -> str:
    """Return a learner's label. A long name is shortened to leave room for "simulated"."""
    if not choices.is_simulated:
        return choices.name
    return f"{choices.name[:56]}{'…' if choices.name[56:] else ''} (simulated)"


def _note(compared: list[Choices], unit: str) -> str:
    """Say whether the values are exact. Estimates use many learners for each `unit`."""
    if any(choices.is_simulated for choices in compared):
        return f"Simulated values are means of {SIMULATED_LEARNERS} learners for each {unit}."
    return "The values are exact."


def _refuse_one_axes(ax: Axes | None, panels: int) -> None:
    if ax and panels > 1:
        raise InputError(f"this picture needs {panels} panels. Leave `ax` out.", "ax")


def _draw_curves(compared: list[Choices], ax: Axes | None) -> list[Axes]:
    """Plot choices against the count of the second sentence, and return the panels.

    Each grammar has a panel, except that the second of two stands for both. Of very many
    grammars, those that are chosen most are drawn.
    """
    language = compared[0].language
    listed, sentence = language.offers(Listed), language.sentence_names[1]
    totals = np.sum([choices.mean.mean(axis=0) for choices in compared], axis=0)
    most_chosen = sorted(np.argsort(-totals, kind="stable")[:_MOST_PANELS].tolist())
    grammars = [1] if len(totals) == 2 else most_chosen
    _refuse_one_axes(ax, len(grammars))
    panels = [ax] if ax else style.stacked(len(grammars), 7.2, 2.6 + 1.8 * len(grammars))
    colours = distinct_colours(len(compared))
    # Widths differ so that a line shows under one that equals it.
    widths = np.linspace(4.2, 1.4, len(compared)) if len(compared) > 1 else np.array([2.0])
    for panel, grammar in zip(panels, grammars, strict=True):
        style.axes(panel)
        entries = []
        for choices, colour, width in zip(compared, colours, widths, strict=True):
            counts, mean = np.asarray(choices.counts), choices.mean[:, grammar]
            marker = "o" if len(counts) <= 31 else ""
            (line,) = panel.plot(
                counts, mean, color=colour, linewidth=width, marker=marker, markersize=2 * width + 1
            )
            entries.append((_label(choices), line))
            if choices.sd is not None:
                sd = choices.sd[:, grammar]
                panel.fill_between(counts, mean - sd, mean + sd, color=colour, alpha=0.15, lw=0)
        panel.set_ylim(-0.03, 1.03)
        label = f"chance of choosing {listed.name(grammar)}" if listed else "chosen rate"
        style.label_y(panel, label if listed else f"{label} of “{sentence}”")
    if len(compared) > 1 or compared[0].is_simulated:
        legend_of_names(panels[0], entries)
    lengths = sorted({choices.items for choices in compared})
    items = " or ".join(f"{length:,}" for length in lengths)
    panels[-1].set_xlabel(f"count of “{style.literal(sentence)}” in a lesson of {items}")
    panels[-1].xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    style.title(panels[0], "What a learner chooses after each lesson")
    note = _note(compared, "lesson")
    if not listed:
        note += " Lines are mean rates, and bands cover one standard deviation each way."
    if len(totals) > _MOST_PANELS:
        note += f" The {_MOST_PANELS} grammars that are chosen most are shown."
    style.caption(panels[-1], note)
    return panels


def _draw_grids(compared: list[Choices], ax: Axes | None) -> list[Axes]:
    """Draw a grid of teachers' and learners' grammars for each learner, and return the panels."""
    _refuse_one_axes(ax, len(compared))
    columns = 2 if len(compared) == 4 else min(len(compared), 3)
    rows = math.ceil(len(compared) / columns)
    if ax:
        panels = [ax]
    else:
        figure = style.figure(1.8 + 3 * columns, 1 + 3.2 * rows)
        panels = [figure.add_subplot(rows, columns, i + 1) for i in range(len(compared))]
        style.heading(figure, "What each teacher's grammar becomes")
    names = [style.literal(name, 14) for name in compared[0].language.offering(Listed).grammars]
    ticks = range(0, len(names), math.ceil(len(names) / _MOST_NAMED_GRAMMARS))
    labels = [names[i] for i in ticks]
    for panel, choices in zip(panels, compared, strict=True):
        image = panel.imshow(
            choices.mean, style.SCALE, vmin=0, vmax=1, aspect="auto", interpolation="nearest"
        )
        is_crowded = sum(map(len, labels)) > 24
        panel.set_xticks(ticks, labels, fontsize="small", rotation=90 if is_crowded else 0)
        panel.set_yticks(ticks, labels, fontsize="small")
        panel.set(xlabel="learner's grammar", ylabel="teacher's grammar")
        if len(compared) > 1 or choices.is_simulated:
            panel.set_title(style.wrapped(_label(choices), 30), fontsize="medium")
        if len(names) <= _MOST_PRINTED_GRAMMARS:
            for (teacher, learner), chance in np.ndenumerate(choices.mean):
                colour = "black" if chance > 0.55 else "white"
                panel.text(
                    learner, teacher, f"{chance:.2f}", color=colour, ha="center", va="center"
                )
    style.figure_of(panels[0]).colorbar(image, ax=panels, label="chance")
    note = "A whole lesson comes from one teacher. " + _note(compared, "teacher's grammar")
    style.caption(panels[(rows - 1) * columns], note)
    return panels
