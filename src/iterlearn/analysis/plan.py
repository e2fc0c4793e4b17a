"""Compares schedules of lesson lengths by how well each preserves a language."""

from dataclasses import replace

import numpy as np
import pandas as pd

from iterlearn.base.errors import InputError, NoTheory
from iterlearn.base.reading import announce, reading
from iterlearn.models.schedules import schedule
from iterlearn.scenario.build import build
from iterlearn.scenario.data import ScenarioLike, single
from iterlearn.theory.schedules.cheapest import shortfall
from iterlearn.theory.schedules.theorems import theorem_for


def plan(scenario: ScenarioLike, epsilon: float, delta: float | None = None) -> pd.DataFrame:
    """Work out how long lessons must be to keep a language, and return a table of schedules.

    It has the rows "fixed", "theorem", "tight" and "cheapest". The fixed schedule repeats the
    length of the scenario's first lesson. For the others, see
    docs/papers/chazelle-wang.md.

    The column `achieved` is exact. Where grammars are listed, it is the chance that some learner
    leaves the founders' language. Where they are numbers, it is the furthest that their mean
    drifts. `shortfall` holds that chance or drift for each generation, and `lengths` holds each
    generation's lesson length.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        epsilon: The risk of loss, or the drift, to allow.
        delta: Where grammars are listed, the distance within which a grammar counts as the
            founders' (Theorem 2). For `regression`, the drift to allow (Theorem 5).
    """
    scenario = single(scenario)
    spec = build(scenario).spec
    theorem = theorem_for(spec, delta)
    spec = replace(spec, delta=delta if theorem == 2 else None)
    # Theorem 5 keeps the drift under δ with chance 1 − ε. Unless δ is given, it is ε as well.
    target = delta if theorem == 5 and delta is not None else epsilon
    sustain = {"kind": "sustain", "epsilon": epsilon, "delta": target if theorem == 5 else delta}
    schedules = {
        "fixed": None,
        "theorem": sustain,
        "tight": sustain | {"bound": "tight"},
        "cheapest": {"kind": "cheapest", "epsilon": target},
    }
    rows = []
    with reading(scenario.folder) as gathered:
        for name, keys in schedules.items():
            row: dict[str, object] = {
                "schedule": name,
                "achieved": np.nan,
                "holds": None,
                "note": "",
            }
            try:
                fixed = np.full(spec.generations, spec.items[1])
                lengths = fixed if keys is None else schedule.build(keys)(spec)
                row |= {"first": lengths[0], "last": lengths[-1], "lengths": lengths}
                row["total_items"] = lengths.astype(float).sum()
                shortfalls = shortfall(spec.with_items(lengths))[1:]
                achieved = shortfalls.max()
                row |= {"shortfall": shortfalls, "achieved": achieved}
                row["holds"] = bool(achieved <= target * (1 + 1e-9))
            except InputError as error:
                if name == "theorem" and error.key and not isinstance(error, NoTheory):
                    raise
                row["note"] = error.problem
            rows.append(row)
    announce(gathered.notices)
    columns = ["schedule", "first", "last", "total_items", "achieved", "holds", "note"]
    table = pd.DataFrame(rows, columns=[*columns, "lengths", "shortfall"]).set_index("schedule")
    meaning = "chance that a learner strays" if theorem <= 2 else "drift of the mean"
    table.attrs = {"theorem": theorem, "target": target, "meaning": meaning}
    return table
