"""Iterated learning on networks, with exact theory beside every simulation."""

from typing import TYPE_CHECKING

from iterlearn.base.errors import InputError, NoTheory, Notice

if TYPE_CHECKING:
    from iterlearn.agents.languages.base import language
    from iterlearn.agents.policies import policy
    from iterlearn.agents.rules import rule
    from iterlearn.base.plugin_code import load_plugin
    from iterlearn.fitting.fit import Fit, fit
    from iterlearn.models.schedules import schedule
    from iterlearn.networks.topologies import topology
    from iterlearn.papers.claims import reproduce
    from iterlearn.planning import plan
    from iterlearn.predicting import (
        fixed_points,
        flip_generation,
        population_map,
        predict,
        tipping_point,
        transition_matrix,
    )
    from iterlearn.reporting import report
    from iterlearn.results import Result, load
    from iterlearn.running.runner import run
    from iterlearn.runs import examples
    from iterlearn.scenario import Scenario, network
else:
    from iterlearn.base.lazy import exports as _exports

    __getattr__ = _exports(
        __name__,
        {
            "agents.languages.base": "language",
            "agents.policies": "policy",
            "agents.rules": "rule",
            "base.plugin_code": "load_plugin",
            "fitting.fit": "Fit fit",
            "models.schedules": "schedule",
            "networks.topologies": "topology",
            "papers.claims": "reproduce",
            "planning": "plan",
            "predicting": "fixed_points flip_generation population_map predict tipping_point "
            "transition_matrix",
            "reporting": "report",
            "results": "Result load",
            "running.runner": "run",
            "runs": "examples",
            "scenario": "Scenario network",
        },
    )

    def __dir__() -> list[str]:
        return [*__all__, "agents", "models", "networks", "plots", "testing"]


__all__ = [
    "Fit", "InputError", "NoTheory", "Notice", "Result", "Scenario", "examples", "fit",
    "fixed_points", "flip_generation", "language", "load", "load_plugin", "network", "plan",
    "policy", "population_map", "predict", "report", "reproduce", "rule", "run", "schedule",
    "tipping_point", "topology", "transition_matrix",
]  # fmt: skip
