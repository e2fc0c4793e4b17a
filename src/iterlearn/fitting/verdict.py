"""Puts the outcome of a fit into words. `info` is always what fit.json holds."""

from scipy import special

from iterlearn.base.errors import argument
from iterlearn.fitting.free import AT_BOUND, UNIDENTIFIED
from iterlearn.results.format import Info

_AIC_TIE = 2  # the data cannot choose between models whose AICs are closer than this
_SIGNIFICANT = 0.05
_MISFIT_P = 0.001  # a deviance with a smaller p than this earns a caution
_LARGE_SD = 0.05  # replicates whose rates vary more than this earn a caution


def preferred(info: Info) -> str:
    """Say which curve AIC prefers for a corpus: "model", "logistic" or "neither"."""
    difference = info["model"]["aic"] - info["logistic"]["aic"]
    if abs(difference) < _AIC_TIE:
        return "neither"
    return "logistic" if difference > 0 else "model"


def corpus_verdict(info: Info) -> str:
    """Write the paragraph that sums up a fit to a corpus."""
    model, logistic = info["model"], info["logistic"]
    opening = {
        "neither": "The data do not choose between the model and the logistic curve",
        "logistic": "The logistic curve fits better than the model",
        "model": "The model fits better than the logistic curve",
    }[info["preferred"]]
    sentences = [
        f"{opening}: AIC {model['aic']:.1f} for the model and {logistic['aic']:.1f} for the curve, "
        f"from log-likelihoods of {model['log_likelihood']:.2f} "
        f"and {logistic['log_likelihood']:.2f}.",
        *_doubtful_estimates(model["parameters"]),
    ]
    if "null" in info:
        sentences += _null_test(info["null"])
    if info["finite"]:
        sentences += _history_assumptions(info)
    else:
        sentences += _mean_curve_caution(model["sd_of_histories"])
    return " ".join(sentences)


def _doubtful_estimates(parameters: Info) -> list[str]:
    """Write a sentence for each free key whose estimate should not be taken at face value."""
    sentences = []
    for key, row in parameters.items():
        if row["note"] == AT_BOUND:
            sentences.append(
                f"{key} sits at its bound, {row['estimate']:.4g}, "
                "so the best value may lie beyond it."
            )
        elif row["note"] == UNIDENTIFIED:
            sentences.append(f"The data do not identify {key}.")
    return sentences


def _null_test(null: Info) -> list[str]:
    """Report the fit of the null hypothesis and, if there was a bootstrap, its two p values."""
    held = " and ".join(f"{key} = {value:g}" for key, value in null["held"].items())
    sentences = [f"With {held}, the log-likelihood is {null['log_likelihood']:.2f}."]
    if "p" not in null:
        return sentences
    sentences.append(f"Of {null['histories']:,} corpora drawn from that null, p = {null['p']:.3f}.")
    if null["least_change"] < null["change"]:
        changed = f"changed by at least {null['least_change']:g} (this one by {null['change']:.2f})"
    else:
        changed = f"changed as far as this one (by {null['change']:.2f})"
    if null["p_changed"] is None:
        return [*sentences, f"Hardly any {changed}, too few to give a p among them."]
    sentences.append(
        f"Among {null['histories_changed']:,} that {changed}, p = {null['p_changed']:.3f}."
    )
    rejected_among_all = null["p"] <= _SIGNIFICANT
    rejected_among_changed = null["p_changed"] <= _SIGNIFICANT
    if rejected_among_all and rejected_among_changed:
        outcome = "rejected at 5%, either way"
    elif rejected_among_all:
        outcome = "rejected at 5%, unless the case was chosen for its change"
    elif rejected_among_changed:
        outcome = "rejected at 5%, only if the case was chosen for its change"
    else:
        outcome = "not rejected at 5%, either way"
    return [*sentences, f"So the null is {outcome}."]


def _history_assumptions(info: Info) -> list[str]:
    """State what a `finite` fit assumed, with a caution if its path misses the counts."""
    seats, deviance = info["model"]["seats"], info["model"]["deviance"]
    sentences = [
        f"This is one history of {seats:,} {'seats' if seats > 1 else 'seat'}, with "
        f"{info['years_per_generation']:g} years a generation from {info['origin']:g}, and each "
        f"row {info['likelihood']} in its nearest generation. Other conventions give other numbers."
    ]
    # `chdtrc` is the upper tail of the χ² distribution.
    if deviance is not None and special.chdtrc(info["rows"], deviance) < _MISFIT_P:
        sentences.append(
            f"Caution: the inferred path misses the counts, by a deviance of {deviance:,.0f} "
            f"over {info['rows']:,} rows. There may be too few seats to make such rates, or texts "
            "may differ, which would pass for drift. Try more seats, or "
            f"{argument('likelihood', 'beta-binomial')}."
        )
    return sentences


def _mean_curve_caution(sd: float | None) -> list[str]:
    """Caution the reader unless replicates are known to keep close to the fitted mean curve."""
    if sd is None:
        problem = "were too large to compare"
    elif sd <= _LARGE_SD:
        return []
    else:
        problem = f"differ much, with an sd of up to {sd:.2f}"
    return [
        f"Caution: only the model's mean curve was fitted, and its replicates {problem}. "
        "One history can stray far from the mean by drift alone, so this is no test of the model. "
        f"{argument('finite', True)} fits one history."
    ]


def experiment_verdict(info: Info, best: Info) -> str:
    """Write the paragraph that sums up a fit to an experiment. `best` is one of its `models`."""
    others = [model for model in info["models"] if model is not best]
    others.sort(key=lambda model: model["aic"])
    opening = f"The best model is {best['name']}, with" if others else "The model has"
    sentences = [
        f"{opening} a log-likelihood of {best['log_likelihood']:.2f} "
        f"and an AIC of {best['aic']:.1f}."
    ]
    tied = [model["name"] for model in others if model["aic"] - best["aic"] < _AIC_TIE]
    if tied:
        sentences.append(
            f"The data cannot tell it apart from {' or '.join(tied)}, whose AIC is within 2."
        )
    elif others:
        sentences.append(f"The next is {others[0]['name']}, at {others[0]['aic']:.1f}.")
    sentences.append(_goodness_of_fit(best, has_rivals=bool(others)))
    sentences += _doubtful_estimates(best["parameters"])
    columns = [f"{column} counts {name!r}" for column, name in info["columns"].items()]
    sentences.append(f"Of the columns, {', '.join(columns[:8])}.")
    return " ".join(sentences)


def _goodness_of_fit(model: Info, has_rivals: bool) -> str:
    """Say whether people's answers look like those that the model itself would give."""
    if lines := model["impossible_lines"]:
        return (
            f"It fits badly: {len(lines):,} of the answers are impossible under it, the first on "
            f"line {lines[0]}. Give the language some `noise`, or try another policy or prior."
        )
    deviance = (
        f"{model['deviance']:.0f}, "
        f"where its own simulated people have {model['usual_deviance']:.0f}"
    )
    if model["p"] <= _SIGNIFICANT:
        subject = "Even the best model" if has_rivals else "It"
        return (
            f"{subject} fits badly: its deviance is {deviance} (p = {model['p']:.3f}). "
            "People may differ more than it allows. Try a free `weight`, or several types."
        )
    return f"People's answers look like its own: the deviance is {deviance} (p = {model['p']:.2f})."
