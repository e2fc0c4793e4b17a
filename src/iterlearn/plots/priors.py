"""Works out where the learners' prior lies on the scale of a measure, for plots to mark."""

import pandas as pd

from iterlearn.plots import bands
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import Info, depiction
from iterlearn.results.measures import Name

_NEAR = 0.02  # a mean this close to the prior has settled on it


def prior_to_mark(result: ResultData, rows: pd.DataFrame) -> float | None:
    """Return the prior's value of the measure in these summary `rows`, if it is worth marking.

    All the learners at all the points in `rows` must share that value. It is worth marking if the
    scenario states a prior, or if a single chain starts elsewhere and settles on the default one.
    """
    name = reader_of(result).measure_names[rows["measure"].iloc[0]]
    indices = set(reader_of(result).point_of_rows()[rows.index].tolist())
    points = [result.info["points"][index] for index in indices]
    values = [value for point in points for value in _priors(point, name)]
    if not values or max(values) - min(values) > 1e-9:
        return None
    prior = values[0]
    if any("prior" in table for table in result.info["scenario"].get("learners", ())):
        return prior
    exact, _ = bands.theories(result, rows)
    is_chain = len(points) == 1 and points[0]["seats"] == 1
    return prior if is_chain and abs(exact[-1] - prior) < _NEAR < abs(exact[0] - prior) else None


def _priors(point: Info, name: Name) -> list[float]:
    """Return the value of a measure under each prior of a point, or [] if it has none."""
    priors = [each["prior"] for each in point["types"]]
    priors += [prior for era in point.get("later_priors", ()) for prior in era["priors"]]
    form = depiction(point).form
    if form == "listed" and name.family == "share" and name.which in point["grammars"]:
        members = [point["grammars"].index(name.which)]
    elif form == "listed" and name.family == "class":
        members = point["classes"][name.which]
    elif form in ("normal", "intervals") and name.family == "estimate":
        # Such a prior is stored as its means, and then its variances.
        weights = range(len(priors[0]) // 2)
        members = [weight for weight in weights if str(weight) == (name.which or "0")]
    else:
        return []
    return [sum(prior[member] for member in members) for prior in priors if members]
