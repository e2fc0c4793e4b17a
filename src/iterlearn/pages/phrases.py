"""The words that the write-up uses for each built-in kind, and the works that it cites."""

# A work is listed among the references if its key here occurs in the text of the methods.
REFERENCES = {
    "Briscoe 2002": "Briscoe, T. (2002), as summarised by Lai (2008).",
    "Burkett and Griffiths 2010": "Burkett, D. and Griffiths, T. L. (2010). Iterated learning of "
    "multiple languages from multiple teachers. The Evolution of Language (Evolang 8).",
    "Chazelle and Wang 2017": "Chazelle, B. and Wang, C. (2017). Self-sustaining iterated "
    "learning. ITCS 2017. doi:10.4230/LIPIcs.ITCS.2017.17",
    "Galves and Galves 1995": "Galves, A. and Galves, C. (1995), as summarised by Lai (2008).",
    "Gibson and Wexler 1994": "Gibson, E. and Wexler, K. (1994). Triggers. Linguistic Inquiry 25.",
    "Griffiths and Kalish 2007": "Griffiths, T. L. and Kalish, M. L. (2007). Language evolution by "
    "iterated learning with Bayesian agents. Cognitive Science 31.",
    "Kirby et al. 2007": "Kirby, S., Dowman, M. and Griffiths, T. L. (2007). Innateness and "
    "culture in the evolution of language. PNAS 104.",
    "Kirby et al. 2015": "Kirby, S., Tamariz, M., Cornish, H. and Smith, K. (2015). Compression "
    "and communication in the cultural evolution of linguistic structure. Cognition 141. The model "
    "here is the authors' teaching model, and not the paper's learner.",
    "Lai 2008": "Lai, C. (2008). Iterated Bayesian learning and Portuguese clitics. "
    "Qualifying paper.",
    "Niyogi 2006": "Niyogi, P. (2006). The Computational Nature of Language Learning and "
    "Evolution. MIT Press.",
    "Nowak et al. 2001": "Nowak, M. A., Komarova, N. L. and Niyogi, P. (2001). Evolution of "
    "universal grammar. Science 291.",
    "Pearl 2007": "Pearl, L. (2007), as summarised by Lai (2008).",
    "Reali and Griffiths 2010": "Reali, F. and Griffiths, T. L. (2010). Words as alleles. "
    "Proceedings of the Royal Society B 277.",
    "Yang 2001": "Yang, C. (2001), as summarised by Lai (2008).",
}

_PORTUGUESE = (
    "The two grammars are Classical Portuguese (CIP) and European Portuguese (EP). They differ in "
    "where a clitic pronoun goes: before the verb (proclisis) or after it (enclisis)."
)

# In these texts, a kind's keys fill the braces. Keys that a text does not mention follow it.
LANGUAGES = {
    "finite": "Each grammar ({grammars}) says each of a list of sentences with a fixed chance.",
    "meanings": "Each grammar ({grammars}) gives a chance to each utterance for each meaning "
    "(Chazelle and Wang 2017).",
    "rafferty": "A grammar is {bits} bits, and a sentence shows all but {hidden} of them "
    "(Chazelle and Wang 2017).",
    "clitics": f"{_PORTUGUESE} An EP speaker always uses enclisis, and a CIP speaker uses it as "
    "often as it heard it (Lai 2008).",
    "galves": f"{_PORTUGUESE} A sentence's chance follows its stress pattern (Galves and Galves "
    "1995; Lai 2008).",
    "niyogi": f"{_PORTUGUESE} Each says three types of sentence (Niyogi 2006; Lai 2008).",
    "bayesian_clitics": f"{_PORTUGUESE} Only the contexts that vary are heard (Lai 2008).",
    "frequency": "A grammar is the rate at which a speaker uses the marked one of two variants.",
    "variants": "A grammar is the rate at which a speaker uses each of the variants {variants} "
    "(Reali and Griffiths 2010).",
    "gaussian": "A grammar is a number, and an item is that number with normal noise (Chazelle "
    "and Wang 2017). The noise is given as a variance.",
    "regression": "A grammar is a linear function, with a slope for each input, and an item is a "
    "noisy point on it (Chazelle and Wang 2017). The noise is given as a variance.",
    "signals": "A grammar gives each meaning a signal, and an item is a meaning with the signal "
    "that was said for it (Kirby et al. 2007; Kirby et al. 2015). Meanings are drawn evenly. A "
    "literal speaker means its grammar's signal. A careful one does so with chance 1/n if n "
    "meanings share that signal, and otherwise means any. With chance {error}, it then says one of "
    "the other signals. The numbers of values of a meaning's features are {meanings}, and the "
    "numbers of letters at a signal's positions are {signals}.",
    "griffiths_kalish": "A grammar gives each of four meanings a signal, by a compositional rule "
    "or one by one (Griffiths and Kalish 2007).",
}
# These say what a language's own classes of grammars are. Those of `signals` depend on a key.
CLASSES = {
    "structure": "A grammar is degenerate if every meaning has the same signal. If each meaning "
    "has a signal of its own, the grammar is compositional when each letter of the signal depends "
    "on just one feature of the meaning, and otherwise holistic. The rest are classed as other.",
    "pattern": "Grammars are classed by how their meanings share signals: in the class aaaa four "
    "meanings have the same signal, and in abcd each has its own.",
    "griffiths_kalish": "Under a compositional rule, each letter of the signal depends on one "
    "feature of the meaning. A grammar that lists its signals one by one is called holistic.",
}
NETWORKS = {
    "chain": "Each generation has one learner, who learns from the one before.",
    "hopped": "Each generation has one learner, who learns from any earlier one (Chazelle and Wang "
    "2017).",
    "complete": "Every seat may teach every seat, itself included.",
    "ring": "They form a ring, and neighbours may teach each other.",
    "grid": "They form a grid, and neighbours may teach each other.",
    "star": "They form a star, in which the hub and each other seat may teach each other.",
    "random": "Random ties say who may teach whom.",
    "scale_free": "A scale-free network, with a few hubs, says who may teach whom.",
    "small_world": "A small-world network says who may teach whom.",
    "communities": "They form communities, and random ties say who may teach whom.",
    "graph": "A given network says who may teach whom.",
    "file": "The network in {path} says who may teach whom.",
    "places": "They are the places in {path}, and near neighbours may teach each other.",
}
RULES = {
    "bayes": "updates its prior by Bayes' rule (Griffiths and Kalish 2007)",
    "mixture": "infers the share of each grammar among its teachers (Burkett and Griffiths 2010)",
    "mle": "finds the grammar under which its lesson is likeliest (Galves and Galves 1995)",
    "subset": "finds the smallest grammar that parses its lesson (Niyogi 2006)",
    "trigger": "tries another grammar when its own fails on an item, and moves if that one parses "
    "the item. It tries any other grammar or, under the single-value constraint, flips one "
    "parameter, chosen evenly, and stays if no such grammar is listed (Gibson and Wexler 1994)",
    "briscoe": "counts the items that favour each grammar (Briscoe 2002)",
    "pearl": "keeps a running weight for the two grammars (Pearl 2007)",
    "yang": "rewards the grammar that parses each item (Yang 2001)",
}
LAI_LEARNER = (
    "infers by Bayes' rule the share α of EP speakers together with the rate p at which CIP "
    "speakers use enclisis, taking each item to be enclitic with chance α + (1 − α)p, so that its "
    "belief in EP is the posterior mean of α (Lai 2008)"
)
# The texts for priors complete "Its prior is". These are by language, and take the prior's keys.
PRIORS = {
    "clitics": "proportional to exp(−s(p − 0.05 − 0.95α)²), where α is the share of EP speakers, "
    "p is CIP's rate of enclisis, and the sharpness s is {sharpness} (Lai 2008)",
    "frequency": "Beta({a}, {b})",
}
COMPRESSIBLE_PRIOR = (
    "proportional to 2^−L, where L is the length in bits of the grammar when it is written out as "
    "rules (Kirby et al. 2015)"
)
REGULAR_PRIOR = (
    "proportional to the product over signals of Γ(n + {}), where n is the number of meanings that "
    "take the signal (Kirby et al. 2007)"
)
COMPOSITIONAL_PRIOR = (
    "{} for the four compositional rules together, with the rest shared evenly by the 256 mappings"
)
POLICIES = {
    "sample": "draws a grammar from its belief",
    "map": "takes the most probable grammar",
    "mean": "takes the mean of its belief",
    "power": "draws a grammar from its belief raised to the power {exponent}",
    "utility": "takes the grammar with the highest expected utility",
    "always": "takes {grammar} whatever it heard",
}
PREFERENCES = {
    "prestige": "A teacher is heard in proportion to its {by} to the power {exponent}.",
    "content": "Learners prefer teachers by the appeal of their grammar.",
    "conformist": "A grammar is heard in proportion to its local share to the power {exponent}.",
    "fitness": "Learners prefer teachers whom their own teachers understand (Nowak et al. 2001).",
    "none": "",
}
# With these keys, a preference weights every teacher alike.
EVEN_PREFERENCES = {
    "prestige": {"exponent": 0},
    "conformist": {"exponent": 1},
    "fitness": {"payoff": 1},
}
SCHEDULES = {
    "log": "offset + scale · ln t items in generation t, rounded up",
    "power": "offset + scale · t^exponent items in generation t, rounded up",
    "sustain": "as many items as a theorem needs to keep the language (Chazelle and Wang 2017)",
    "cheapest": "the fewest items that keep the language until the last generation",
}
# These introduce a kind that only a sweep or a change brings in. For each noun, such as "rule",
# there is a sentence, and the table that supplies its {text}.
OTHER_KINDS = {
    "language": ("The language {name} is also used. {text}.", LANGUAGES),
    "topology": ("The seats are also connected by the network {name}. {text}.", NETWORKS),
    "rule": ("Under the rule {name}, a learner {text}.", RULES),
    "policy": ("Under the policy {name}, a learner {text}.", POLICIES),
    "preference": ("The preference {name} is also used. {text}.", PREFERENCES),
    "schedule": ("Under the schedule {name}, a learner hears {text}.", SCHEDULES),
}
