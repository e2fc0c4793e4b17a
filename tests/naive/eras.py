"""The settings in force in each generation, once the changes so far have been made."""

import copy

from naive.choices import pick, spec
from naive.finite import Finite
from naive.networks import Network
from naive.normal import Gaussian, Regression
from naive.rates import Clitics, Frequency, Variants
from naive.signals import Signals

LANGUAGES = {
    "clitics": Clitics,
    "frequency": Frequency,
    "gaussian": Gaussian,
    "regression": Regression,
    "signals": Signals,
    "variants": Variants,
}


def changed(scenario, settings):
    """Return a copy of the scenario with some dotted keys set."""
    scenario = copy.deepcopy(scenario)
    for dotted, value in settings.items():
        *path, last = dotted.split(".")
        table = scenario
        for step in path:
            key = int(step) if isinstance(table, list) else step
            inner = table[key] if isinstance(table, list) else table.get(key, {})
            table[key] = {"kind": inner} if isinstance(inner, str) else inner
            table = table[key]
        table[int(last) if isinstance(table, list) else last] = copy.deepcopy(value)
    return scenario


class Era:
    """A run of generations with no change."""

    def __init__(self, scenario, language, network, rng):
        self.language, self.network, self.rng = language, network, rng
        self.teaching, self.shocks = scenario["teaching"], scenario.get("shocks", [])
        self.depth = "all" if network.kind == "hopped" else self.teaching.get("depth", 1)
        self.conversation = scenario.get("conversation", {})
        self.inheritance = scenario.get("inheritance")
        self.learners = [{"name": f"type {i}"} | t for i, t in enumerate(scenario["learners"], 1)]
        self.pinned_types = {}
        for learner in self.learners:
            for seat in network.select(learner.get("seats", [])):
                self.pinned_types.setdefault(seat, learner)
        self.free = [learner for learner in self.learners if "seats" not in learner]
        given = [learner["share"] for learner in self.free if "share" in learner]
        equal_part = max(1 - sum(given), 0) / max(len(self.free) - len(given), 1)
        self.shares = [learner.get("share", equal_part) for learner in self.free]
        pinned = scenario.get("start", {}).get("seats", {})
        self.pinned_grammars = {s: name for name in pinned for s in network.select(pinned[name])}

    def draw_type(self, seat):
        return self.pinned_types.get(seat) or self.free[pick(self.rng, self.shares)]


class Timeline:
    def __init__(self, scenario, rng):
        self.rng, self.generations = rng, scenario["generations"]
        scenario = {"learners": [{}], "network": "chain"} | scenario
        self.scenarios = {0: scenario}
        for change in sorted(scenario.get("changes", []), key=lambda change: change["at"]):
            scenario = self.scenarios[change["at"]] = changed(scenario, change["set"])
        self.languages = {}
        for at, settings in self.scenarios.items():
            kind, keys = spec(settings["language"])
            self.languages[at] = LANGUAGES.get(kind, Finite)(keys, settings.get("start", {}), rng)

    def draw_eras(self):
        """Return each generation's era. A random network lasts until its own keys change."""
        eras, era, keys, network = [], None, None, None
        for now in range(self.generations + 1):
            if now in self.scenarios:
                scenario = self.scenarios[now]
                if scenario["network"] != keys:
                    keys = scenario["network"]
                    network = Network(keys, self.rng)
                era = Era(scenario, self.languages[now], network, self.rng)
            eras.append(era)
        return eras
