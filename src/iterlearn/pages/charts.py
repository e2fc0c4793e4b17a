"""The numbers of the page's charts, as `charts.js` and `sweep.js` take them."""

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.plots import bands, series, style
from iterlearn.plots.words import axis_label, key_label, setting_label, value_label
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import Info

_MOST_GENERATIONS = 2000
_SWEEP_ROWS = 150_000
_COLUMNS = ("mean", "low", "high", "exact", "limit")


def _numbers(values: Array) -> list[float | None]:
    return [float(f"{x:.7g}") if x == x else None for x in values.tolist()]


def _line(name: str, colour: str, generation: Array, columns: list[Array], most: int) -> Info:
    """With at most about that many generations, the last among them."""
    kept = np.unique(
        np.append(np.arange(0, len(generation), -(-len(generation) // most)), len(generation) - 1)
    )
    known = ((key, x[kept]) for key, x in zip(_COLUMNS, columns, strict=True))
    numbers = {key: _numbers(x) for key, x in known if key == "mean" or np.isfinite(x).any()}
    return {"name": name, "colour": colour, "x": generation[kept].tolist(), **numbers}


def _charts(result: ResultData, panels: dict[str, list[series.Series]]) -> list[Info]:
    changes = result.info["points"][0].get("changes", [])
    return [
        {
            "label": label,
            "changes": changes,
            "series": [
                _line(x.name, x.colour, x.generation, list(x[3:]), _MOST_GENERATIONS) for x in group
            ],
        }
        for label, group in panels.items()
    ]


def trajectories(result: ResultData) -> tuple[list[Info], str]:
    """A chart for each panel of the picture, and what their bands mean."""
    found, meaning = series.panels(result)
    if result.info["points"][0]["generations"] >= _MOST_GENERATIONS:
        meaning += " The charts hold evenly spaced generations, and summary.csv has them all."
    return _charts(result, found), meaning


def theory(result: ResultData) -> list[Info]:
    """The same charts with their theory alone."""
    panels = series.panels(result, band="none")[0].items()
    blank = {label: [x._replace(mean=x.mean * np.nan) for x in group] for label, group in panels}
    return _charts(result, blank)


def sweep(result: ResultData) -> Info:
    """Each setting's line, for the main measure and for as many others as there is room for."""
    points, scenario, leading = (
        result.info["points"],
        result.info["scenario"],
        reader_of(result).choose_measure(None),
    )
    longest = max(point["generations"] for point in points) + 1
    most = int(np.clip(_SWEEP_ROWS // len(points), 2, 500))
    room = max(_SWEEP_ROWS // (len(points) * min(longest, most)), 1)
    others = [
        name
        for name in reader_of(result).measure_names
        if name not in (leading, "items", "total_items")
    ]
    names = [leading, *others][: min(room, 24)]
    few = len(points) <= len(style.PALETTE)
    shades = style.PALETTE if few else style.ramp(len(points), 0.9)
    labels = [[setting_label(k, x, scenario) for k, x in p["parameters"].items()] for p in points]
    measures = []
    for name in names:
        rows = result.summary[result.summary["measure"] == name]
        columns = [
            rows["mean"].to_numpy(),
            *bands.interval(result, rows, "mean"),
            *bands.theories(result, rows),
        ]
        owners, generation = (
            reader_of(result).point_of_rows()[rows.index],
            rows["generation"].to_numpy(),
        )
        starts, lines = owners.searchsorted(np.arange(len(points) + 1)), []
        for index, own in enumerate(map(slice, starts, starts[1:])):
            if own.stop > own.start:
                line = _line(
                    "; ".join(labels[index]),
                    shades[index],
                    generation[own],
                    [x[own] for x in columns],
                    most,
                )
                lines.append(line | {"point": index, "changes": points[index].get("changes", [])})
        measures.append(
            {
                "name": name,
                "label": axis_label(reader_of(result).measure_names[name]),
                "series": lines,
            }
        )
    notes = ["The lines hold evenly spaced generations."] if longest > most else []
    notes += ["Some measures are left out."] if len(names) <= len(others) else []
    return {
        "keys": [key_label(key, scenario) for key in result.swept],
        "values": [[value_label(x) for x in point["parameters"].values()] for point in points],
        "measures": measures,
        "note": " ".join([*notes, "summary.csv has everything."]) if notes else "",
    }
