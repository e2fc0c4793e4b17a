"""Iterated learning on networks, with exact theory wherever it exists.

Start with `run`, `predict` and `Scenario`. The decorators `policy`, `rule`, `language`,
`topology`, `schedule`, `preference`, `measure`, `mechanism` and `agent` add your own kinds, and
`agents.Learner` is the Mesa agent.
"""

import lazy_loader

# The names are listed in __init__.pyi, and imported on first use so that `--help` stays quick.
__getattr__, __dir__, _names = lazy_loader.attach_stub(__name__, __file__)
__all__ = sorted(set(_names) - {"agents", "models", "networks", "plots", "runs", "testing"})
