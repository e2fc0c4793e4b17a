"""What is measured in one history, over all seats and over groups of them."""

import math
import statistics

from naive.choices import rule
from naive.finite import Discrete
from naive.signals import Signals

MOST_REPORTED = 100  # with more grammars than this, only the founders' get their own measures


def entropy(rates):
    return -sum(rate * math.log2(rate) for rate in rates if rate > 0)


def founding_grammars(era):
    """Return the names of the grammars that some founder may hold."""
    language = era.language
    pins = {era.pinned_grammars.get(seat) for seat in era.network.seats}
    rows = [language.founding_weights(pinned) for pinned in pins]
    return [name for g, name in enumerate(language.names) if any(row[g] for row in rows)]


def group_values(era, key, adults):
    if key == "type":
        return [adult.learner["name"] for adult in adults]
    return era.network.attributes[key]


def possible_values(era, key):
    return [t["name"] for t in era.learners] if key == "type" else era.network.attributes[key]


class Recorder:
    def __init__(self, scenario, eras):
        record = scenario.get("record", {})
        self.extras, self.stop = record.get("measures", []), scenario.get("stop")
        self.language = eras[0].language
        self.groups = {
            f"[{key}={value}]": (key, value)
            for key in record.get("by", [])
            for era in eras
            for value in possible_values(era, key)
        }
        inherits = any(era.inheritance is not None for era in eras)
        self.type_names = [learner["name"] for learner in eras[0].learners] if inherits else []
        talks = any(era.conversation for era in eras)
        self.has_understood = talks and isinstance(self.language, Signals)
        self.survivor, self.survived = None, {}
        if isinstance(self.language, Discrete):
            names, founding = self.language.names, founding_grammars(eras[0])
            self.reported = names if len(names) <= MOST_REPORTED else founding
            rules = {rule(learner)[0] for era in eras for learner in era.learners}
            if len(founding) == 1 and not rules & {"pearl", "yang"}:
                self.survivor = names.index(founding[0])

    def of_shares(self, language, adults):
        shares = language.shares(adults)
        measures = {f"share:{name}": shares[name] for name in self.reported}
        for name, members in language.classes.items():
            measures[f"class:{name}"] = sum(shares[member] for member in members)
        if "fixed" in self.extras:
            measures |= {f"fixed:{name}": shares[name] == 1 for name in self.reported}
        if "diversity" in self.extras:
            measures["diversity"] = 1 - sum(share**2 for share in shares.values())
        return measures

    def of_group(self, language, generation, group, seats):
        adults = [generation.adults[seat] for seat in seats]
        measures = language.measure(adults)
        if isinstance(language, Discrete):
            measures |= self.of_shares(language, adults)
        for name in self.type_names:
            measures[f"type:{name}"] = statistics.fmean(a.learner["name"] == name for a in adults)
        if self.survivor is not None:
            kept = all(adult.grammar == self.survivor for adult in adults)
            measures["survival"] = self.survived[group] = self.survived.get(group, True) and kept
        if "entropy" in self.extras:
            measures["entropy"] = statistics.fmean(entropy(language.rates(a)) for a in adults)
        if self.has_understood:
            chances = [chance for seat in seats for chance in generation.understood[seat]]
            measures["understood"] = statistics.fmean(chances) if chances else math.nan
        return measures

    def measure(self, era, generation):
        whole = self.of_group(era.language, generation, "", era.network.seats)
        measures = dict(whole)
        for group, (key, value) in self.groups.items():
            values = group_values(era, key, generation.adults)
            seats = [seat for seat in era.network.seats if values[seat] == value]
            part = self.of_group(era.language, generation, group, seats) if seats else {}
            measures |= {name + group: part.get(name, math.nan) for name in whole}
        return measures

    def stops(self, generation):
        if not self.stop:
            return False
        _, _, wanted = self.stop.partition(":")
        shares = self.language.shares(generation.adults)
        return (shares[wanted] if wanted else max(shares.values())) == 1
