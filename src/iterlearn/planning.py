"""How much teaching keeps a language: the schedules side by side, with what each achieves."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from iterlearn.base.errors import InputError, NoTheory
from iterlearn.base.reading import announce, reading
from iterlearn.models.cheapest import shortfall
from iterlearn.models.schedules import schedule
from iterlearn.models.theorems import theorem_for
from iterlearn.scenario import ScenarioLike, single


def plan(scenario: ScenarioLike, epsilon: float, delta: float | None = None) -> pd.DataFrame:
    """A row for each of the fixed, theorem, tight and cheapest schedules.

    `achieved` is exact: for a finite language the chance that some learner strays, and for a
    continuous one the furthest that the mean drifts. `lengths` and `shortfall` hold each
    generation's lesson and its value so far. The fixed length is the scenario's first lesson.
    """
    scenario = single(scenario)
    world = scenario._world
    theorem = theorem_for(world, delta)
    world = replace(world, delta=delta if theorem == 2 else None)
    # Theorem 5 keeps the drift under δ with chance 1 − ε. Unless δ is given, it is ε as well.
    target = delta if theorem == 5 and delta is not None else epsilon
    sustain = {"kind": "sustain", "epsilon": epsilon, "delta": target if theorem == 5 else delta}
    specs = {
        "fixed": None,
        "theorem": sustain,
        "tight": sustain | {"bound": "tight"},
        "cheapest": {"kind": "cheapest", "epsilon": target},
    }
    rows = []
    with reading(scenario._gathered.folder) as gathered:
        for name, spec in specs.items():
            row: dict[str, Any] = {"schedule": name, "achieved": np.nan, "holds": None, "note": ""}
            try:
                fixed = np.full(world.generations, world.items[1])
                lengths = fixed if spec is None else schedule.build(spec)(world)
                row |= {"first": lengths[0], "last": lengths[-1], "lengths": lengths}
                row["total_items"] = lengths.astype(float).sum()
                row["shortfall"] = shortfall(replace(world, items=np.append(0, lengths)))[1:]
                row["achieved"] = row["shortfall"].max()
                row["holds"] = bool(row["achieved"] <= target * (1 + 1e-9))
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
