"""Pictures that need no simulation: Lai's beliefs, transition diagrams and schedules."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from iterlearn.agents.languages.capabilities import Rated
from iterlearn.agents.languages.clitics import Clitics
from iterlearn.base.errors import InputError
from iterlearn.models.measures.plan import measure_plan
from iterlearn.plots import style
from iterlearn.scenario.build import build
from iterlearn.scenario.data import ScenarioLike
from iterlearn.theory.limit import fixed_points, one_step


def joint_prior(sharpness: float = 1.0, ax: Axes | None = None) -> Figure:
    """Plot Lai's prior over the share α of EP speakers and CIP speakers' rate p of enclisis.

    Args:
        sharpness: The sharpness of the prior.
        ax: Where to draw. By default, a new figure.
    """
    return joint_posterior(0, 0, sharpness, ax)


def joint_posterior(
    items: int, enclitics: int, sharpness: float = 1.0, ax: Axes | None = None
) -> Figure:
    """Plot the belief of Lai's learner about α and p, after a lesson with some enclitics.

    Args:
        items: The number of items in the lesson.
        enclitics: How many of those items are enclitics.
        sharpness: The sharpness of the prior.
        ax: Where to draw. By default, a new figure.
    """
    if not 0 <= enclitics <= items:
        raise InputError(f"must be from 0 to the {items} items.", "enclitics")
    figure, ax = style.axes(ax, 5.6, 4.6)
    density = Clitics.joint_posterior(items, enclitics, sharpness, 300)
    image = ax.imshow(density.T, style.SCALE, origin="lower", extent=(0, 1, 0, 1))
    figure.colorbar(image, ax=ax, label="density")
    ax.set(xlabel="α, the share of EP speakers", ylabel="p, CIP speakers' rate of enclisis")
    if items:
        mean = float(Clitics.mean_alpha(items, enclitics, sharpness))
        ax.axvline(mean, color="white", linestyle="--", linewidth=1)
        ax.text(mean + 0.02, 0.95, f"E[α] = {mean:.3f}", color="white", fontsize="small")
    style.title(ax, f"After {enclitics:,} enclitics in {items:,} items" if items else "Lai's prior")
    return figure


def transition_diagram(
    scenario: ScenarioLike,
    cip_rate: float | None = None,
    label: str | None = None,
    ax: Axes | None = None,
) -> Figure:
    """Plot `population_map` with its fixed points. Call it again on one `ax` to compare maps.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        cip_rate: For the language `clitics`, a rate of enclisis at which to hold the speakers of
            the grammar CIP. The map is then of the share of EP speakers, and not of the rate.
        label: The curve's name in the legend.
        ax: Where to draw. By default, a new figure.
    """
    spec = build(scenario).spec
    step = one_step(spec, cip_rate)
    _, ax = style.axes(ax, 6.2, 5.2)
    curves = [line for line in ax.lines if line.get_gid() == "map"]
    if not curves:
        rated = spec.language.offers(Rated)
        name = style.literal(
            rated.rate_label
            if rated and cip_rate is None
            else measure_plan(spec).share_names[1].replace(":", " of ", 1)
        )
        ax.plot([0, 1], [0, 1], color=style.FAINT, linewidth=1)
        ax.set(xlabel=name, ylabel="in the next generation", aspect="equal")
        style.caption(
            ax,
            "An infinite population. Filled dots are stable fixed points, and open ones unstable.",
        )
    x = np.linspace(0, 1, 401)
    colour = style.colour(len(curves))
    curves += ax.plot(
        x, [step(value) for value in x], color=colour, linewidth=2, gid="map", label=label or ""
    )
    for value, stable in fixed_points(step):
        ax.plot(value, value, "o", color=colour, mfc=colour if stable else "white", zorder=3)
    if label:
        style.legend(ax, curves, [curve.get_label() for curve in curves])
    return style.finished([ax])


def schedules(plan: pd.DataFrame, ax: Axes | None = None) -> Figure:
    """Plot a `plan`'s lesson lengths and, unless `ax` is given, what each schedule achieves.

    Args:
        plan: What `iterlearn.plan` returned.
        ax: Where to draw. By default, a new figure.
    """
    panels = [ax] if ax else style.stacked(2, 7.6, 6)
    for panel, column, name in zip(
        panels, ("lengths", "shortfall"), ("items in a lesson", plan.attrs["meaning"]), strict=False
    ):
        figure, _ = style.axes(panel)
        handles, labels = [], []
        for index, (schedule, values) in enumerate(plan[column].items()):
            if isinstance(values, np.ndarray) and values.any():
                x = np.arange(1, len(values) + 1)
                dashes = ("-", "-", (0, (4, 3)), "-")[index]
                handles += panel.plot(
                    x, values, color=style.colour(index), linewidth=2, linestyle=dashes
                )
                total = f": {plan['total_items'][schedule]:,.0f}" if column == "lengths" else ""
                labels.append(f"{schedule}{total}")
        if column == "shortfall":
            handles.append(panel.axhline(plan.attrs["target"], color=style.INK, linestyle=":"))
            labels.append("target")
        logarithmic = column == "shortfall" or np.ptp(np.log10(panel.dataLim.intervaly)) > 1.5
        panel.set(ylabel=name, yscale="log" if logarithmic else "linear")
        style.legend(panel, handles, labels, "total items" if column == "lengths" else None)
    style.title(panels[0], f"Schedules beside Theorem {plan.attrs['theorem']}")
    style.by_generation(panels[-1])
    return figure
