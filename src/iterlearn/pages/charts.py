"""Prepares the numbers of the page's charts, as the JSON that `charts.js` and `sweep.js` read."""

import math

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.plots import bands, series
from iterlearn.plots.colours import distinct_colours, setting_colours
from iterlearn.plots.lines import Series
from iterlearn.plots.words import measure_label
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import Info
from iterlearn.results.labels import key_label, setting_label, swept_label

# These limits keep the page small. Beyond them, it holds evenly spaced generations.
_MAX_GENERATIONS = 2000  # in one line of a run that is no sweep
_MAX_SWEEP_GENERATIONS = 500  # in one line of a sweep
_MAX_SWEEP_ROWS = 150_000  # generations in all the lines of a sweep together
_MAX_SWEEP_MEASURES = 24

_COLUMNS = ("mean", "low", "high", "exact", "limit")


def trajectories(result: ResultData) -> tuple[list[Info], str]:
    """Return the charts of a run's measures over time, and a caption that explains their bands."""
    panels, caption = series.panels(result)
    if result.info["points"][0]["generations"] >= _MAX_GENERATIONS:
        caption += " The charts hold evenly spaced generations, and summary.csv has them all."
    return _charts(result, panels), caption


def theory(result: ResultData) -> list[Info]:
    """Return the charts of a run's measures with only their theory, and no simulated means."""
    panels, _ = series.panels(result, band="none")
    without_means = {
        label: [line._replace(mean=line.mean * np.nan) for line in lines]
        for label, lines in panels.items()
    }
    return _charts(result, without_means)


def sweep(result: ResultData) -> Info:
    """Return a sweep's chart data, with a line for each setting in each measure that fits.

    The main measure comes first, and is always included.
    """
    points, scenario, reader = result.info["points"], result.info["scenario"], reader_of(result)
    longest_run = max(point["generations"] for point in points) + 1
    max_generations = int(np.clip(_MAX_SWEEP_ROWS // len(points), 2, _MAX_SWEEP_GENERATIONS))
    rows_per_measure = len(points) * min(longest_run, max_generations)
    max_measures = int(np.clip(_MAX_SWEEP_ROWS // rows_per_measure, 1, _MAX_SWEEP_MEASURES))

    main_measure = reader.choose_measure(None)
    skipped = (main_measure, "items", "total_items")
    names = [main_measure, *(name for name in reader.measure_names if name not in skipped)]
    if len(names) > max_measures:  # the shares of many grammars must not crowd out the rest
        names[1:] = sorted(names[1:], key=lambda name: reader.measure_names[name].family == "share")
    measures = [
        {
            "name": name,
            "label": measure_label(result, name),
            "series": _sweep_lines(result, name, max_generations),
        }
        for name in names[:max_measures]
    ]
    notes = []
    if longest_run > max_generations:
        notes.append("The lines hold evenly spaced generations.")
    if len(names) > max_measures:
        notes.append("Some measures are left out.")
    return {
        "keys": [key_label(key, scenario) for key in result.swept],
        "values": [
            [swept_label(key, value, scenario) for key, value in point["parameters"].items()]
            for point in points
        ],
        "measures": measures,
        "hasOneReplicate": all(point["replicates"] == 1 for point in points),
        "note": " ".join([*notes, "summary.csv has everything."]) if notes else "",
    }


def _sweep_lines(result: ResultData, measure: str, max_generations: int) -> list[Info]:
    """Return the line of one measure for each setting of a sweep that has that measure."""
    points, scenario = result.info["points"], result.info["scenario"]
    colours = distinct_colours(len(points))
    if len(result.swept) == 1:
        by_value = setting_colours(result, result.swept[0])
        colours = [by_value[point["parameters"][result.swept[0]]] for point in points]
    rows = result.summary[result.summary["measure"] == measure]
    generations = rows["generation"].to_numpy()
    columns = [
        rows["mean"].to_numpy(),
        *bands.interval(result, rows, "mean"),
        *bands.theories(result, rows),
    ]
    # The summary is ordered by point, so each point's rows are one slice of it.
    point_of_row = reader_of(result).point_of_rows()[rows.index]
    first_rows = point_of_row.searchsorted(np.arange(len(points) + 1))
    lines = []
    for index, point in enumerate(points):
        start, stop = first_rows[index], first_rows[index + 1]
        if start == stop:
            continue
        labels = (setting_label(key, value, scenario) for key, value in point["parameters"].items())
        mean, low, high, exact, limit = (column[start:stop] for column in columns)
        name, x = "; ".join(labels), generations[start:stop]
        whole = Series(name, colours[index], x, mean, low, high, exact, limit, band="mean")
        line = _line(whole, max_generations)
        lines.append(line | {"point": index, "changes": point.get("changes", [])})
    return lines


def _charts(result: ResultData, panels: dict[str, list[Series]]) -> list[Info]:
    """Return the data of one chart for each panel, which is a list of lines under an axis label."""
    changes = series.changes_of(result)
    charts = []
    for label, panel in panels.items():
        lines = [_line(line, _MAX_GENERATIONS) for line in panel]
        charts.append({"label": label, "changes": changes, "series": lines})
    return charts


def _line(line: Series, max_generations: int) -> Info:
    """Return the data of one line, thinned to about `max_generations` that include the last.

    A column that has no finite value is left out, unless it is the mean.
    """
    count = len(line.x)
    step = math.ceil(count / max_generations)
    kept = np.unique(np.append(np.arange(0, count, step), count - 1))
    data = {"name": line.name, "colour": line.colour, "x": line.x[kept].tolist()}
    for column in _COLUMNS:
        values = getattr(line, column)[kept]
        if column == "mean" or np.isfinite(values).any():
            data[column] = _json_numbers(values)
    return data | {"band": bands.MEANING[line.band]} if "low" in data else data


def _json_numbers(values: Array) -> list[float | None]:
    """Round values to seven significant digits, and replace NaN, which JSON lacks, with None."""
    return [None if math.isnan(value) else float(f"{value:.7g}") for value in values.tolist()]
