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
    """Return a table with a row for each of the fixed, theorem, tight and cheapest schedules.

    `achieved` is exact: for a finite language the chance that some learner strays, and for a
    continuous one the furthest that the mean drifts. `lengths` holds each generation's lesson
    length, and `shortfall` that chance or drift in each generation. The fixed schedule repeats the
    length of the scenario's first lesson.

    Args:
        scenario: A `Scenario`, a dict, a TOML path or the name of an example.
        epsilon: The risk of loss, or the drift, to allow.
        delta: The tolerance of Theorems 2 and 5.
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
