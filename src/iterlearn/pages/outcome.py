"""The paragraph of the write-up that says what came of a run, from the numbers in its tables."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from iterlearn.pages.digits import number_text
from iterlearn.pages.wording import counted
from iterlearn.plots import bands
from iterlearn.plots.spread import mean_misleads
from iterlearn.plots.words import listed, measure_label
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.labels import setting_label

_MOST_OTHER_MEASURES = 4  # that are reported besides the main one
_MOST_SETTINGS = 6  # whose commonest classes are listed
_MOST_BETWEEN = 2  # settings that are listed besides the lowest and the highest
_MOST_WINNERS = 4  # grammars whose chances of taking over are listed


def outcome(result: ResultData) -> str:
    """Say where the main measure ended, and what else the run was set up to show."""
    reader = reader_of(result)
    measure = reader.choose_measure(None)
    rows = reader.last_rows()
    rows = rows[(rows["measure"] == measure) & rows["mean"].notna()]
    if rows.empty:
        return f"The {_noun(result, measure)} has no value in the last generation."
    if result.swept:
        sentences = [_range_of_settings(result, rows), *_commonest_classes(result)]
        if failed := len(result.failures):
            sentences.append(f"That leaves out {counted(failed, 'setting')} that failed.")
        return " ".join(sentences)
    main = [_main_measure(result, rows), *_theory(result, rows), *_spread(result, measure)]
    main += _takeovers(result, measure)
    others = list(_other_measures(result, measure))[:_MOST_OTHER_MEASURES]
    (low,), (high,) = bands.interval(result, rows, "mean")
    # What did change comes before a main measure whose mean stayed where it began.
    stayed = low <= _means(result, measure).iloc[0] <= high
    return " ".join([*others, *main] if stayed else [*main, *others])


def _number(value: float) -> str:
    """Format a number with three significant digits or, from 1,000 up, as a whole number."""
    return number_text(value, 3)


def _percent(chance: float) -> str:
    return f"{_number(100 * chance)}%"


def _means(result: ResultData, measure: str) -> pd.Series:
    """Return a single run's means of a measure, by generation, wherever it has a value."""
    rows = result.summary[result.summary["measure"] == measure]
    return rows.set_index("generation")["mean"].dropna()


def _noun(result: ResultData, measure: str) -> str:
    """Return a measure's label to follow "the". A plug-in's is quoted, since it may be any word."""
    reader, label = reader_of(result), measure_label(result, measure)
    family = reader.measure_names[measure].family
    if measure in reader.own_measures and family != "trait":
        return f"measure “{label}”"
    return "entropy, in bits," if family == "entropy" else label


def _setting(result: ResultData, row: pd.Series) -> str:
    """Return the setting of a row of a sweep's summary, such as "seats: 100; policy: map"."""
    return "; ".join(setting_label(key, row[key], result.info["scenario"]) for key in result.swept)


def _range_of_settings(result: ResultData, rows: pd.DataFrame) -> str:
    """Say which settings of a sweep ended lowest and highest, given a measure's last `rows`."""
    whose = "each setting's" if rows["generation"].nunique() > 1 else "the"
    opening = f"In {whose} last generation, the {_noun(result, rows['measure'].iloc[0])}"
    printed = rows["mean"].map(_number)
    if printed.nunique() == 1:
        is_all = len(rows) == len(result.info["points"]) > 1
        where = "in every setting" if is_all else f"({_setting(result, rows.iloc[0])})"
        return f"{opening} was {printed.iloc[0]} {where}."
    ends = []
    for index in (rows["mean"].idxmin(), rows["mean"].idxmax()):
        ties = int((printed == printed[index]).sum()) - 1
        also = f", tied with {counted(ties, 'other setting')}" if ties else ""
        ends.append(f"{printed[index]} ({_setting(result, rows.loc[index])}{also})")
    text = f"{opening} ranged from {ends[0]} to {ends[1]}."
    between = rows[~printed.isin([_number(rows["mean"].min()), _number(rows["mean"].max())])]
    if len(result.swept) == 1 and 0 < len(between) <= _MOST_BETWEEN:
        means = [f"{printed[index]} ({_setting(result, row)})" for index, row in between.iterrows()]
        text += f" Between those, it was {listed(means)}."
    return text


def _commonest_classes(result: ResultData) -> Iterator[str]:
    """Say which class of grammars ended commonest in each setting, if the settings differ in it."""
    reader = reader_of(result)
    names, rows = reader.measure_names, reader.last_rows()
    classes = [x for x, name in names.items() if name.family == "class" and not name.subset]
    if len(classes) < 3 or len(result.info["points"]) > _MOST_SETTINGS:
        return
    rows = rows[rows["measure"].isin(classes)]
    leaders = rows.loc[rows.groupby(reader.point_of_rows()[rows.index])["mean"].idxmax()]
    if leaders["measure"].nunique() > 1:
        parts = [
            f"“{names[row['measure']].which}” at {_number(row['mean'])} ({_setting(result, row)})"
            for _, row in leaders.iterrows()
        ]
        yield f"The commonest class was then {listed(parts)}."


def _main_measure(result: ResultData, rows: pd.DataFrame) -> str:
    """Say where a measure began and ended, and how sure that is, given its last row."""
    measure, replicates = rows["measure"].iloc[0], result.info["points"][0]["replicates"]
    means = _means(result, measure)
    text = f"The {_noun(result, measure)} was"
    if 0 in means.index:
        text += f" {_number(means[0])} among the founders, and"
    text += f" {_number(means.iloc[-1])} in the last generation"
    # As in the charts, a few replicates are shown by their range.
    are_few = replicates < bands.ENOUGH_REPLICATES
    (low,), (high,) = bands.interval(result, rows, "range" if are_few else "mean")
    if _number(low) != _number(high):
        kind = (
            f"the mean of {replicates} replicates, which ran from"
            if are_few
            else "95% confidence interval"
        )
        text += f" ({kind} {_number(low)} to {_number(high)})"
    elif replicates > 1 and rows["sd"].iloc[0] == 0:
        text += " (in every replicate)"
    return f"{text}.{_peak(result, measure)}"


def _peak(result: ResultData, measure: str) -> str:
    """Return a space and a sentence if a plug-in's measure rose far above both ends, or else ""."""
    means = _means(result, measure)
    has_peak = means.max() > 2 * means.iloc[[0, -1]].abs().max()
    if not (has_peak and measure in reader_of(result).own_measures):
        return ""
    return f" It peaked at {_number(means.max())} in generation {means.idxmax():,}."


def _theory(result: ResultData, rows: pd.DataFrame) -> Iterator[str]:
    """Say what theory expects of a measure, given its last row."""
    (exact,), (limit,) = bands.theories(result, rows)
    if not math.isnan(exact):
        is_one_run = result.info["points"][0]["replicates"] == 1
        meaning = " as the mean of all possible runs" if is_one_run else ""
        yield f"Exact theory gives {_number(exact)}{meaning}."
    if not math.isnan(limit):
        yield f"An infinite population would have {_number(limit)}."


def _spread(result: ResultData, measure: str) -> Iterator[str]:
    """Say how far apart the replicates ended, if few of them are near their mean."""
    if not mean_misleads(result):
        return
    values = result.replicates.groupby("replicate")[measure].last().dropna().round(4)
    which, (low, high) = "the middle 80% of replicates", np.quantile(values, [0.1, 0.9])
    if high - low < values.std():  # the spread comes from a few replicates
        which, low, high = "the replicates", values.min(), values.max()
    yield f"That mean hides a wide spread: {which} run from {_number(low)} to {_number(high)}."


def _takeovers(result: ResultData, main_measure: str) -> Iterator[str]:
    """Say how often each grammar ended as the only one, if the run measured that."""
    reader = reader_of(result)
    names, rows = reader.measure_names, reader.last_rows()
    fixed = [x for x, name in names.items() if name.family == "fixed" and not name.subset]
    if not fixed or main_measure in fixed:
        return
    rows = rows[rows["measure"].isin(fixed) & (rows["mean"] > 0)].nlargest(_MOST_WINNERS, "mean")
    winners = [names[measure].which for measure in rows["measure"]]
    if not winners:
        yield "In the last generation, none of the grammars was held by everyone."
    elif result.info["points"][0]["replicates"] == 1:
        yield f"In the last generation, everyone held {winners[0]}."
    else:
        chances = zip(winners, rows["mean"], strict=True)
        parts = [f"{name} in {_percent(chance)}" for name, chance in chances]
        parts[0] = f"{winners[0]} had taken over in {_percent(rows['mean'].iloc[0])} of replicates"
        yield f"In the last generation, {listed(parts)}."
        exact, _ = bands.theories(result, rows)
        if np.isfinite(exact).all():
            yield f"Exact theory gives {listed([_percent(chance) for chance in exact])}."


def _other_measures(result: ResultData, main_measure: str) -> Iterator[str]:
    """Say how the traits, the types, and the measures that the scenario asked for moved."""
    reader = reader_of(result)
    names = reader.measure_names
    measures = list(reader.own_measures)
    if result.info["scenario"].get("inheritance") is not None:
        types = [x for x, name in names.items() if name.family == "type" and not name.subset]
        measures += types[1:] if len(types) == 2 else types
    measures += [measure for measure in ("entropy", "within") if measure in names]
    for measure in measures:
        means = _means(result, measure)
        if measure == main_measure or means.empty:
            continue
        first, last = map(_number, means.iloc[[0, -1]])
        if measure == "within":
            yield f"The {_noun(result, measure)} of the founders' grammar to the end was {last}."
        elif means.nunique() > 1:
            since = f" in generation {means.index[0]:,}" if means.index[0] else ""
            moved = f"went from {first}{since} to {last}"
            moved = f"began and ended at {last}" if first == last else moved
            yield f"The {_noun(result, measure)} {moved}.{_peak(result, measure)}"
