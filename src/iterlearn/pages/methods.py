"""The paragraphs that say what was simulated, from the scenario and the `model` in `run.json`.

Results of releases 1.0 and 1.1 have no `model`, and their paragraphs say less.
"""

from collections.abc import Iterator, Mapping

from iterlearn.pages import phrases
from iterlearn.pages.parameters import prior_in_words, type_name
from iterlearn.pages.wording import as_table, counted, phrase, spelt, with_defaults
from iterlearn.plots.words import key_label
from iterlearn.results.data import ResultData
from iterlearn.results.format import Info, learner_class
from iterlearn.scenario.data import Scenario

# The methods of `Learner` through which a subclass can take the place of a rule or a policy.
_REPLACES_RULE = ("infer", "learn", "step")
_REPLACES_POLICY = ("choose", "learn", "step")


def first_setting(result: ResultData) -> Info:
    """Return the scenario's keys at the first point of its sweep, with at least one learner."""
    scenario = Scenario(**result.info["scenario"])
    return {"learners": [{}], "network": "chain"} | scenario.at(scenario.points()[0]).to_dict()


def paragraphs(result: ResultData, keys: Info) -> list[str]:
    """Return the paragraphs about a result whose `first_setting` has these `keys`."""
    point, model = result.info["points"][0], result.info.get("model", {})
    subclass = learner_class(result.info)
    parts = (
        _population(keys, point, model),
        _teaching(keys, model),
        _learning(keys, model, subclass),
        _subclass(subclass),
        _history(keys, point),
        _sweep(Scenario(**result.info["scenario"]), result),
        _other_kinds(keys, model),
        *([_plugin(kind)] for kind in model.get("kinds", []) if kind["plugin"]),
    )
    return list(filter(None, (" ".join(filter(None, sentences)) for sentences in parts)))


def _population(keys: Info, point: Info, model: Info) -> Iterator[str]:
    language = with_defaults(keys["language"], "language", model)
    if language["kind"] == "finite":  # a file may have named the grammars
        language = {"grammars": point["grammars"]} | language
    yield "This is a simulation of iterated learning: each generation learns from earlier ones."
    yield phrase(
        language, phrases.LANGUAGES, "The language is {kind}.", "likelihood", "sentences", "classes"
    )
    if point["seats"] > 1:
        yield f"There are {point['seats']:,} seats: places that one learner holds at a time."
    network = with_defaults(keys["network"], "topology", model)
    silent = "size", "edges", "nodes", "attributes", "directed"
    yield phrase(network, phrases.NETWORKS, "The network is {kind}.", *silent)
    if keys.get("resample_network"):
        yield "Each replicate has a network of its own."
    start = keys.get("start", {})
    founders = [f"hold {start['grammar']}"] if "grammar" in start else []
    if "shares" in start:
        chances = " and ".join(f"{k} with chance {spelt(x)}" for k, x in start["shares"].items())
        founders.append(f"hold {chances}")
    own = (key for key in start if key not in ("grammar", "shares", "seats", "groups"))
    founders += [f"have the {key} {spelt(start[key])}" for key in own]
    if founders:
        yield f"The founders, who are generation 0, {', and '.join(founders)}."
    for grammar, seats in start.get("seats", {}).items():
        yield f"Some founders hold {grammar} instead (seats: {spelt(seats)})."
    if start.get("groups"):
        yield "Some seats have founders of their own."


def _teaching(keys: Info, model: Info) -> Iterator[str]:
    teaching = keys["teaching"]
    items = teaching["items"]
    if isinstance(items, Mapping | str):
        schedule = with_defaults(items, "schedule", model)
        lesson = phrase(schedule, phrases.SCHEDULES, "a number of items given by {kind}")
    elif isinstance(items, list):
        lesson = f"from {spelt(min(items))} to {spelt(max(items))} items, by generation"
    else:
        lesson = counted(int(items), "item")
    source = {
        "one": "from one teacher",
        "many": "each from a teacher drawn afresh",
        "cohort": "each from a teacher drawn afresh from one earlier generation",
        "overheard": "drawn from the last generation's conversation",
    }[teaching.get("teachers", "one").lower()]
    yield f"A new learner hears {lesson}, {source}. An item is one utterance."
    if model and isinstance(items, Mapping | str):
        first, last = model["items"]
        yield f"That makes {counted(first, 'item')} in generation 1, and {last:,} in the last."
    if teaching.get("prefer"):
        preference = with_defaults(teaching["prefer"], "preference", model)
        yield phrase(preference, phrases.PREFERENCES, "Learners prefer teachers by {kind}.")
    for key, usual, text in (
        ("parent", 0, "With chance {}, a teacher is the last holder of the learner's own seat."),
        ("depth", 1, "Teachers come from {} of the past generations."),
        ("turnover", 1, "In each generation a seat gets a new learner with chance {}."),
        ("redraw", "never", "A teacher chooses its grammar anew for each {}."),
    ):
        if teaching.get(key, usual) != usual:
            yield text.format(spelt(teaching[key]))


def _learning(keys: Info, model: Info, subclass: Info | None) -> Iterator[str]:
    learners = keys["learners"]
    rules = phrases.RULES
    if as_table(keys["language"])["kind"] == "clitics":
        rules = rules | {"bayes": phrases.LAI_LEARNER}
    for index, learner in enumerate(learners[:8]):
        who = (
            f"A learner of the type “{type_name(learner, index)}”" if learners[1:] else "A learner"
        )
        rule = with_defaults(learner.get("rule", "bayes"), "rule", model)
        policy = with_defaults(learner.get("policy", "sample"), "policy", model)
        learns = phrase(rule, rules, "learns by the rule {kind}")
        chooses = phrase(policy, phrases.POLICIES, "chooses by the policy {kind}")
        if code := _own_code(subclass, _REPLACES_RULE):
            learns = f"forms its belief as {code} decides"
        if code := _own_code(subclass, _REPLACES_POLICY):
            chooses = f"chooses its grammar as {code} decides"
        own = (key for key in ("share", "seats", "items", "alignment") if key in learner)
        rest = "; ".join(f"{k}: {spelt(learner[k])}" for k in own if learner[k] or k == "share")
        yield f"{who}{f' ({rest})' if rest else ''} {learns}, and {chooses}."
        whose = "Unless its class gives it another, its" if subclass else "Its"
        yield f"{whose} prior is {prior_in_words(keys, model, index)}."
    if len(learners) > 8:
        yield f"The scenario has {counted(len(learners) - 8, 'more type')}."
    if rounds := keys.get("conversation", {}).get("rounds"):
        yield f"Learners then talk for {counted(int(rounds), 'round')}, and learn from each."


def _own_code(subclass: Info | None, methods: tuple[str, ...]) -> str:
    """Name the first of these `methods` that the subclass overrides, or return ""."""
    if not subclass:
        return ""
    if "overrides" not in subclass:  # an older result does not say which
        return f"the class {subclass['name']}"
    return next((f"{subclass['name']}.{x}" for x in methods if x in subclass["overrides"]), "")


def _history(keys: Info, point: Info) -> Iterator[str]:
    for shock in keys.get("shocks", [])[:8]:
        until = f" to {shock['stop']}" if "stop" in shock else " on"
        gain = f"new speakers' log-odds gain {spelt(shock['bias'])}"
        yield f"From generation {shock['start']}{until}, {gain}."
    for change in keys.get("changes", [])[:8]:
        settings = "; ".join(f"{key_label(k, keys)}: {spelt(x)}" for k, x in change["set"].items())
        yield f"In generation {change['at']} the society changes ({settings})."
    if max(len(keys.get("shocks", [])), len(keys.get("changes", []))) > 8:
        yield "The scenario lists more such events."
    length, count = counted(point["generations"], "generation"), point["replicates"]
    if count == 1:
        yield f"There was one replicate: a single history of {length}."
    else:
        yield f"There were {count:,} replicates, which are independent histories of {length}."
    if stop := keys.get("stop"):
        yield f"A replicate ended once every seat held {stop.partition(':')[2] or 'one grammar'}."


def _sweep(scenario: Scenario, result: ResultData) -> Iterator[str]:
    if result.swept:
        varied = [
            f"{key_label(key, result.info['scenario'])} ({_values(x)})"
            for key, x in scenario.sweep.items()
        ]
        count = len(scenario.points())
        yield f"That is the first of {count:,} settings, which vary {' and '.join(varied)}."


def _values(values: list[object]) -> str:
    return "; ".join(map(spelt, values)) if len(values) <= 8 else f"{len(values):,} values"


def _subclass(subclass: Info | None) -> Iterator[str]:
    if not subclass:
        return
    overrides = subclass.get("overrides", {})
    yield f"The learners are agents of the class {subclass['name']}, a subclass of Learner."
    if subclass.get("doc"):
        yield f"Its docstring says: “{subclass['doc']}”"
    if overrides:
        methods = (f"{name} (“{doc}”)" if doc else name for name, doc in overrides.items())
        yield f"It overrides {', '.join(methods)}."
    yield "Where its code departs from the scenario's settings, the code decides what happens."


def _other_kinds(keys: Info, model: Info) -> Iterator[str]:
    """Describe the built-in kinds that only a change or another point of the sweep brings in."""
    teaching, learners = keys["teaching"], keys["learners"]
    first = [("language", keys["language"]), ("topology", keys["network"])]
    first += [("schedule", teaching["items"]), ("preference", teaching.get("prefer"))]
    first += [("rule", each.get("rule", "bayes")) for each in learners]
    first += [("policy", each.get("policy", "sample")) for each in learners]
    described = {(noun, as_table(given)["kind"]) for noun, given in first}
    for kind in model.get("kinds", []):
        noun, name = kind["noun"], kind["name"]
        if (noun, name) in described or kind["plugin"] or noun not in phrases.OTHER_KINDS:
            continue
        sentence, texts = phrases.OTHER_KINDS[noun]
        # The values of its keys differ from one use to the next, so each key stands for itself.
        text = texts.get(name, "").replace("{", "‹").replace("}", "›").removesuffix(".")
        yield sentence.format(name=name, text=text) + _defaults(kind)


def _plugin(kind: Info) -> str:
    doc = f"Its docstring says: “{kind['doc']}”" if kind["doc"] else "It has no docstring."
    return f"The {kind['noun']} {kind['name']} is a plug-in. {doc}{_defaults(kind)}"


def _defaults(kind: Info) -> str:
    # The scenario does not hold a default, so a list is written out however long it is.
    defaults = (
        f"{key}: {value if isinstance(value, list | dict) else spelt(value)}"
        for key, value in kind["defaults"].items()
    )
    return f" Its defaults are {'; '.join(defaults)}." if kind["defaults"] else ""
