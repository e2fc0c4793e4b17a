"""Learners: their languages, rules and policies. Importing this registers the built-in ones."""

from typing import TYPE_CHECKING

import lazy_loader

from iterlearn.agents.beliefs import Beta, Certain, Depiction, Distribution, MultiNormal, Normal
from iterlearn.agents.dirichlet import Dirichlet
from iterlearn.agents.distances import bhattacharyya, hellinger, root_sine, total_variation
from iterlearn.agents.languages import portuguese  # noqa: F401
from iterlearn.agents.languages.adults import Adults, Founders
from iterlearn.agents.languages.base import Language
from iterlearn.agents.languages.clitics import Clitics
from iterlearn.agents.languages.finite import Finite
from iterlearn.agents.languages.frequency import Frequency
from iterlearn.agents.languages.gaussian import Gaussian
from iterlearn.agents.languages.rafferty import Rafferty
from iterlearn.agents.languages.regression import Regression
from iterlearn.agents.languages.signals import Signals
from iterlearn.agents.languages.simple import SimpleLanguage
from iterlearn.agents.languages.variants import Variants
from iterlearn.agents.policies import Always, Map, Mean, Policy, Power, Sample, Utility
from iterlearn.agents.rules.base import Bayes, Rule
from iterlearn.agents.rules.counting import Mle, Subset
from iterlearn.agents.rules.mixture import Mixture
from iterlearn.agents.rules.online import Briscoe, Pearl, Trigger, Yang

if TYPE_CHECKING:
    from iterlearn.agents.learner import Learner
else:  # Mesa takes a second to import
    __getattr__, _, _ = lazy_loader.attach(__name__, submod_attrs={"learner": ["Learner"]})

__all__ = [
    "Adults", "Always", "Bayes", "Beta", "Briscoe", "Certain", "Clitics", "Depiction", "Dirichlet",
    "Distribution", "Finite", "Founders", "Frequency", "Gaussian", "Language", "Learner", "Map",
    "Mean", "Mixture", "Mle", "MultiNormal", "Normal", "Pearl", "Policy", "Power", "Rafferty",
    "Regression", "Rule", "Sample", "Signals", "SimpleLanguage", "Subset", "Trigger", "Utility",
    "Variants", "Yang", "bhattacharyya", "hellinger", "root_sine", "total_variation",
]  # fmt: skip
