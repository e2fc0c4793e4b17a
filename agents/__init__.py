"""Learners: their languages, rules and policies. Importing this registers the built-in ones."""

from typing import TYPE_CHECKING

from iterlearn.agents.beliefs import Beta, Distribution, MultiNormal, Normal
from iterlearn.agents.distances import bhattacharyya, hellinger, root_sine, total_variation
from iterlearn.agents.languages.base import Adults, Founders, Language
from iterlearn.agents.languages.clitics import Clitics
from iterlearn.agents.languages.finite import Finite
from iterlearn.agents.languages.frequency import Frequency
from iterlearn.agents.languages.gaussian import Gaussian
from iterlearn.agents.languages.rafferty import Rafferty
from iterlearn.agents.languages.regression import Regression
from iterlearn.agents.online import Briscoe, Pearl, Trigger, Yang
from iterlearn.agents.policies import Map, Policy, Power, Sample, Utility
from iterlearn.agents.rules import Bayes, Mle, Rule, Subset
from iterlearn.base.lazy import exports

if TYPE_CHECKING:
    from iterlearn.agents.learner import Learner
else:
    __getattr__ = exports(__name__, {"learner": "Learner"})  # Mesa takes a second to import

__all__ = [
    "Adults", "Bayes", "Beta", "Briscoe", "Clitics", "Distribution", "Finite", "Founders",
    "Frequency", "Gaussian", "Language", "Learner", "Map", "Mle", "MultiNormal", "Normal", "Pearl",
    "Policy", "Power", "Rafferty", "Regression", "Rule", "Sample", "Subset", "Trigger", "Utility",
    "Yang", "bhattacharyya", "hellinger", "root_sine", "total_variation",
]  # fmt: skip
