"""The language of all mappings from meanings to signals."""

import itertools
import math
from collections import Counter
from string import ascii_lowercase

import numpy as np

from naive.finite import Finite

COMPOSITIONAL_BITS = 55.2008  # as in Kirby et al.'s table; their own rule would give 4 more


def code_length(text):
    return sum(n * math.log2(len(text) / n) for n in Counter(text).values())


def pattern(mapping):
    counts = sorted(Counter(mapping).values(), reverse=True)
    return "".join(letter * n for letter, n in zip(ascii_lowercase, counts, strict=False))


class Signals(Finite):
    """A mapping has a signal for each meaning. Items number the (meaning, signal) pairs."""

    def read(self, language):
        self.meanings = list(itertools.product(*map(range, language["meanings"])))
        letters = [ascii_lowercase[:n] for n in language["signals"]]
        self.signals = ["".join(signal) for signal in itertools.product(*letters)]
        self.mappings = list(itertools.product(self.signals, repeat=len(self.meanings)))
        self.error, self.priors = language["error"], {}
        speaker = language.get("speaker", "literal")
        assumed = speaker if language.get("assume") == "speaker" else "literal"
        names = ["-".join(mapping) for mapping in self.mappings]
        return names, self.table_of(assumed), self.table_of(speaker)

    def table_of(self, speaker):
        rows = [
            [p for own in mapping for p in self.says(speaker, own, mapping.count(own))]
            for mapping in self.mappings
        ]
        return np.array(rows) / len(self.meanings)

    def slip(self, meant, said):
        return 1 - self.error if said == meant else self.error / (len(self.signals) - 1)

    def says(self, speaker, own, sharing):
        """Return each signal's chance for a meaning whose signal serves `sharing` meanings."""
        signals = self.signals
        if speaker == "literal":
            return [self.slip(own, said) for said in signals]
        if speaker == "careful":
            means = {s: (s == own) / sharing + (1 - 1 / sharing) / len(signals) for s in signals}
            return [sum(means[s] * self.slip(s, said) for s in signals) for said in signals]
        penalty = sharing ** speaker["ambiguity"]
        weights = [self.slip(own, said) / (penalty if said == own else 1) for said in signals]
        return [weight / sum(weights) for weight in weights]

    def codes(self, mapping, position, feature):
        """Whether the letter in this position follows from this feature alone."""
        pairs = {(m[feature], s[position]) for m, s in zip(self.meanings, mapping, strict=True)}
        return len(pairs) == len({value for value, _ in pairs})

    def structure(self, mapping):
        if len(set(mapping)) == 1:
            return "degenerate"
        if len(set(mapping)) < len(mapping):
            return "other"
        for order in itertools.permutations(range(len(self.meanings[0])), len(mapping[0])):
            if all(self.codes(mapping, *pair) for pair in enumerate(order)):
                return "compositional"
        return "holistic"

    def read_classes(self, language):
        scheme = language.get("classes", "structure")
        if isinstance(scheme, dict):
            return scheme
        classify, classes = pattern, {}
        if scheme == "structure":
            classify = self.structure
            classes = {"degenerate": [], "holistic": [], "compositional": [], "other": []}
        for name, mapping in zip(self.names, self.mappings, strict=True):
            classes.setdefault(classify(mapping), []).append(name)
        return classes

    def bits(self, mapping):
        if self.structure(mapping) == "compositional":
            return COMPOSITIONAL_BITS
        served = {}
        for meaning, signal in zip(("02", "03", "12", "13"), mapping, strict=True):
            served.setdefault(signal, []).append(meaning)
        return code_length(".".join(f"S{','.join(ms)}{signal}" for signal, ms in served.items()))

    def log_prior(self, prior, mapping):
        if prior == "compressible":
            return -self.bits(mapping) * math.log(2)
        return sum(math.lgamma(mapping.count(s) + prior["regularity"]) for s in self.signals)

    def prior(self, learner):
        prior = learner.get("prior", [])
        if prior != "compressible" and "regularity" not in prior:
            return super().prior(learner)
        if str(prior) not in self.priors:
            logs = np.array([self.log_prior(prior, mapping) for mapping in self.mappings])
            self.priors[str(prior)] = np.exp(logs - logs.max()).tolist()
        return self.priors[str(prior)]

    def understands(self, hearer, item):
        """Return the chance that the hearer picks the meaning behind an item's signal."""
        meaning, index = divmod(item, len(self.signals))
        signal, total = self.signals[index], 0
        for weight, mapping in zip(hearer.weights, self.mappings, strict=True):
            if signal not in mapping:
                total += weight / len(mapping)
            elif mapping[meaning] == signal:
                total += weight / mapping.count(signal)
        return total / sum(hearer.weights)
