"""Describes a model's numbers for its methods: priors in words, and tables of probabilities.

Here `keys` is the scenario as a dictionary, and `model` is that section of `run.json`.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from iterlearn.pages import phrases
from iterlearn.pages.wording import as_table, phrase, spelt
from iterlearn.results.format import Info

_MOST_LISTED = 32  # grammars in a table of priors or utilities


class Table(NamedTuple):
    """A table of text for the write-up, in which the first cell of each row names that row."""

    caption: str
    header: list[str]
    rows: list[list[str]]


def type_name(learner: Info, index: int) -> str:
    """Return the name of a type of learner, or one such as "type 2" if it has none."""
    return str(learner.get("name") or f"type {index + 1}")


def prior_in_words(keys: Info, model: Info, index: int) -> str:
    """Describe the prior of the type of learner at `index`, in words that follow "Its prior is"."""
    kind = as_table(keys["language"])["kind"]
    given = keys["learners"][index].get("prior")
    default = model.get("default_prior")
    if isinstance(default, Mapping) and isinstance(given, int | float):
        given = dict.fromkeys(default, given)
    elif isinstance(default, Mapping) and isinstance(given, Mapping):
        given = {**default, **given}
    elif given is None:
        given = default
    numbers = model["priors"][index] if model else []
    if kind in phrases.PRIORS and isinstance(given, Mapping):
        return phrase({**given, "kind": kind}, phrases.PRIORS, "")
    if kind == "variants" and given is not None:
        each = " for every variant" if isinstance(given, int | float) else ""
        return f"a Dirichlet distribution with the pseudo-counts {spelt(given)}{each}"
    if kind == "signals" and isinstance(given, Mapping) and "regularity" in given:
        return phrases.REGULAR_PRIOR.format(spelt(given["regularity"]))
    if kind == "signals" and str(given).strip().lower() == "compressible":
        return phrases.COMPRESSIBLE_PRIOR
    if kind == "griffiths_kalish" and numbers:
        return phrases.COMPOSITIONAL_PRIOR.format(spelt(sum(numbers[:4])))
    if kind in ("gaussian", "regression") and numbers:
        means = spelt(numbers[: len(numbers) // 2])
        return f"normal, with mean {means} and variance {spelt(numbers[-1])}"
    if grammars := model.get("grammars"):
        if len(set(numbers)) == 1:
            return "uniform"
        if len(grammars) <= _MOST_LISTED:
            return "given in the table of priors"
    if given is not None:
        return spelt(given)
    return "uniform" if kind == "rafferty" else "the language's default"


def tables(keys: Info, model: Info) -> Iterator[Table]:
    """Yield the first setting's tables of likelihoods, parameters, priors and utilities."""
    grammars, learners = model.get("grammars", []), keys["learners"]
    if "likelihood" in model:
        caption = "Likelihood: each grammar's chance of each sentence at the start, noise included"
        yield _table(caption, "grammar", model["sentences"], grammars, model["likelihood"])
    if "speech" in model:
        caption = "Speech: the chances with which grammars speak, while learners assume the above"
        yield _table(caption, "grammar", model["sentences"], grammars, model["speech"])
    if "parameters" in model:
        caption = "Parameters: each grammar's value of each parameter"
        columns = [f"parameter {i + 1}" for i in range(len(model["parameters"][0]))]
        yield _table(caption, "grammar", columns, grammars, model["parameters"])
    if not 0 < len(grammars) <= _MOST_LISTED:
        return
    names = [type_name(learner, index) for index, learner in enumerate(learners)]
    # Lai's prior is over two rates, so a chance for each grammar would misstate it.
    if as_table(keys["language"])["kind"] != "clitics":
        caption = "Priors: each type of learner's probability of each grammar at the start"
        yield _table(caption, "type", grammars, names, model["priors"])
    for name, learner in zip(names, learners, strict=True):
        policy = as_table(learner.get("policy", "sample"))
        if policy["kind"] == "utility":
            whose = f" for {name}" if len(names) > 1 else ""
            caption = f"Utility{whose}: rows are the chosen grammar, and columns the true one"
            matrix = policy.get("matrix") or model["default_utility"]
            yield _table(caption, "chosen", grammars, grammars, matrix)


def _table(
    caption: str, corner: str, columns: list[str], names: list[str], numbers: list[list[float]]
) -> Table:
    """Lay out a matrix with its rows' `names`, which have the heading `corner` above them."""
    rows = [[name, *map(spelt, row)] for name, row in zip(names, numbers, strict=True)]
    return Table(caption, [corner, *columns], rows)
