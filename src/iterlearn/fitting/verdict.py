"""What a fit to a corpus found, in words."""

from scipy import special

from iterlearn.fitting.free import remarks
from iterlearn.fitting.variability import caveat
from iterlearn.results.format import Info

INDISTINCT = 2  # in AIC
_SIGNIFICANT = 0.05
_FAR_OFF = 0.001


def preferred(info: Info) -> str:
    lead = info["model"]["aic"] - info["logistic"]["aic"]
    return "neither" if abs(lead) < INDISTINCT else "logistic" if lead > 0 else "model"


def verdict(info: Info) -> str:
    model, logistic = info["model"], info["logistic"]
    opening = {
        "neither": "The data do not choose between the model and the logistic curve",
        "logistic": "The logistic curve fits better than the model",
        "model": "The model fits better than the logistic curve",
    }[info["preferred"]]
    text = (
        f"{opening}: AIC {model['aic']:.1f} for the model and {logistic['aic']:.1f} for the curve, "
        f"from log-likelihoods of {model['log_likelihood']:.2f} "
        f"and {logistic['log_likelihood']:.2f}.{remarks(model['parameters'])}"
    )
    text += _of_the_null(info["null"]) if "null" in info else ""
    return text + (_conventions(info) if info["finite"] else caveat(model["sd_of_histories"]))


def _of_the_null(null: Info) -> str:
    held = " and ".join(f"{key} = {value:g}" for key, value in null["held"].items())
    text = f" With {held}, the log-likelihood is {null['log_likelihood']:.2f}."
    if "p" not in null:
        return text
    text += f" Of {null['histories']:,} corpora drawn from that null, p = {null['p']:.3f}."
    changed = f"changed as far as this one (by {null['change']:.2f})"
    if null["least_change"] < null["change"]:
        changed = f"changed by at least {null['least_change']:g} (this one by {null['change']:.2f})"
    if null["p_changed"] is None:
        return f"{text} Hardly any {changed}, too few to give a p among them."
    text += f" Among {null['histories_changed']:,} that {changed}, p = {null['p_changed']:.3f}."
    plain, chosen = null["p"] <= _SIGNIFICANT, null["p_changed"] <= _SIGNIFICANT
    if plain == chosen:
        return f"{text} So the null is {'' if plain else 'not '}rejected at 5%, either way."
    case = "unless" if plain else "only if"
    return f"{text} So the null is rejected at 5%, {case} the case was chosen for its change."


def _conventions(info: Info) -> str:
    seats, deviance = info["model"]["seats"], info["model"]["deviance"]
    text = (
        f" This is one history of {seats:,} seat{'s' * (seats > 1)}, with "
        f"{info['years_per_generation']:g} years a generation from {info['origin']:g}, and each "
        f"row {info['likelihood']} in its nearest generation. Other conventions give other numbers."
    )
    if deviance is not None and special.chdtrc(info["rows"], deviance) < _FAR_OFF:
        text += (
            f" Caution: the inferred path misses the counts, by a deviance of {deviance:,.0f} "
            f"over {info['rows']:,} rows. There may be too few seats to make such rates, or texts "
            "may differ, which would pass for drift. Try more seats, or --likelihood beta-binomial."
        )
    return text
