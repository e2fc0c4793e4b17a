"""A slow simulator that speaks and hears every item, to check the real engines against.

It imports nothing from iterlearn and takes none of its shortcuts, since shared code would share
bugs. `simulate` is the entry point. Scenarios are assumed to be valid.
"""

import random

import numpy as np

from naive.eras import Timeline
from naive.measures import Recorder
from naive.society import next_generation

__all__ = ["simulate"]


def replicate(scenario, eras):
    """Return the measures of each generation of one history, founders first."""
    recorder, history, rows, stopped = Recorder(scenario, eras), [], [], False
    for era in eras:
        if stopped:
            rows.append(rows[-1])
            continue
        history.append(next_generation(era, history))
        rows.append(recorder.measure(era, history[-1]))
        stopped = recorder.stops(history[-1])
    return rows


def simulate(scenario, seed):
    """Run a parsed scenario. Each measure is an array of shape (replicates, generations + 1)."""
    timeline = Timeline(scenario, random.Random(int(seed)))
    eras, runs = None, []
    for _ in range(scenario.get("replicates", 1)):
        if eras is None or scenario.get("resample_network"):
            eras = timeline.draw_eras()
        runs.append(replicate(scenario, eras))
    return {name: np.array([[m[name] for m in run] for run in runs], float) for name in runs[0][0]}
