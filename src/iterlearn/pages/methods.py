"""The paragraphs that say what was simulated, from the scenario and the `model` in `run.json`.

Here `keys` is the scenario as a dictionary, and `point` is the first of the points in `run.json`.
Results of releases 1.0 and 1.1 have no `model`, and their paragraphs say less.
"""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from itertools import chain

from iterlearn.base.errors import InputError
from iterlearn.base.frames import is_inline
from iterlearn.models.mechanisms.conversation import Conversation
from iterlearn.pages import phrases
from iterlearn.pages.founding import founders
from iterlearn.pages.inputs import without_folders
from iterlearn.pages.parameters import prior_in_words, type_name
from iterlearn.pages.wording import as_table, counted, phrase, prose, spelt, with_defaults
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import Info, learner_class
from iterlearn.results.labels import key_label
from iterlearn.scenario.data import Scenario, keys_of
from iterlearn.scenario.mechanisms import with_own_keys

# A subclass of `Learner` that overrides one of these methods replaces the rule or the policy.
_REPLACES_RULE = ("infer", "learn", "step")
_REPLACES_POLICY = ("choose", "learn", "step")
_NO_LESSONS = "Nobody is replaced, so the founders stay throughout and nobody hears a lesson."


def first_setting(result: ResultData) -> Info:
    """Return the scenario's keys at the first point of its sweep, with at least one learner."""
    scenario = Scenario(**result.info["scenario"])
    keys = scenario.at(scenario.points()[0]).to_dict()
    return {"learners": [{}], "network": "chain"} | without_folders(result, keys)


def paragraphs(result: ResultData, keys: Info) -> list[str]:
    """Return the paragraphs of a result's methods. `keys` comes from `first_setting`."""
    point, model = result.info["points"][0], result.info.get("model", {})
    subclass = learner_class(result.info)
    # Another point of a sweep may have lessons, though the first has none.
    describes_lessons = _has_lessons(keys, model) or any(
        key == "case" or key.startswith("teaching") for key in result.swept
    )
    sentences_by_topic = (
        _language(keys, point, model),
        chain(_network(result, keys, point, model), _founders(keys, point, model)),
        _teaching(keys, model) if describes_lessons else [_NO_LESSONS],
        _learning(keys, model, subclass) if describes_lessons else [],
        _subclass(subclass),
        _mechanisms(keys, model),
        _history(keys, point),
        _sweep(result),
        _other_kinds(keys, model),
        *([_plugin(kind)] for kind in model.get("kinds", []) if _is_described_apart(kind)),
    )
    texts = (" ".join(filter(None, sentences)) for sentences in sentences_by_topic)
    return [text for text in texts if text]


def _mechanism_defines(model: Info, method: str) -> bool:
    """Say whether any of the run's `[[mechanisms]]` has its own version of a method."""
    return any(method in kind.get("methods", ()) for kind in model.get("kinds", []))


def _has_lessons(keys: Info, model: Info) -> bool:
    """Say whether anyone might be born and taught, at any point of the run."""
    replaces = keys["teaching"].get("turnover", 1) or _mechanism_defines(model, "choose_leavers")
    return bool(replaces or keys.get("changes"))


def _language(keys: Info, point: Info, model: Info) -> Iterator[str]:
    """Yield the opening sentences, which say what is learned."""
    language = with_defaults(keys["language"], "language", model)
    if language["kind"] == "finite":  # The grammars may be named in a file, not in the scenario.
        language = {"grammars": point["grammars"]} | language
    if _has_lessons(keys, model):
        yield "This is a simulation of iterated learning: each generation learns from earlier ones."
    else:
        yield "This is a simulation of one population of speakers. A generation is a step of time."
    yield phrase(
        language, phrases.LANGUAGES, "The language is {kind}.", "likelihood", "sentences", "classes"
    )
    yield from _classes(language)


def _network(result: ResultData, keys: Info, point: Info, model: Info) -> Iterator[str]:
    """Yield the sentences that say how the seats are connected."""
    if point["seats"] > 1:
        yield f"There are {point['seats']:,} seats: places that one learner holds at a time."
    network = with_defaults(keys["network"], "topology", model)
    omitted = "size", "edges", "nodes", "attributes", "directed"
    yield phrase(network, phrases.NETWORKS, "The network is {kind}.", *omitted)
    if keys.get("resample_network"):
        yield "Each replicate has a network of its own."
    reader = reader_of(result)
    if not result.swept and reader.has_table("networks"):
        later = reader.columns("networks", 0, ["generation"])["generation"].any()
        yield "That is the founders' network, and its ties change later." if later else ""


def _founders(keys: Info, point: Info, model: Info) -> Iterator[str]:
    """Yield the sentences that say how generation 0 speaks."""
    yield from founders(keys, point["seats"])
    if _mechanism_defines(model, "on_start"):
        yield "A mechanism then acts on the founders before they are measured, and may change this."


def _classes(language: Info) -> Iterator[str]:
    """Yield the sentences that say what the classes of grammars are, if the language has any."""
    given = language.get("classes", "structure" if language["kind"] == "signals" else None)
    if isinstance(given, Mapping):
        classes = (f"“{name}” ({spelt(members)})" for name, members in given.items())
        yield f"The grammars are grouped into classes: {'; '.join(classes)}."
    else:
        yield phrases.CLASSES.get(str(given or language["kind"]).lower(), "")


def _preference(table: Info) -> str:
    """Say whom a learner prefers to hear, or that the preference's keys make all alike."""
    even_keys = phrases.EVEN_PREFERENCES.get(table["kind"])
    is_even = even_keys and all(table.get(key) == value for key, value in even_keys.items())
    if is_even or (table["kind"] == "content" and set(table.get("appeal", {}).values()) <= {1}):
        return f"No teacher is preferred, since the preference ({spelt(table)}) weights all alike."
    return phrase(table, phrases.PREFERENCES, "Learners prefer teachers by {kind}.")


def _teaching(keys: Info, model: Info) -> Iterator[str]:
    """Yield the sentences that say how much a learner hears, and from whom."""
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
    yield f"A new learner hears {lesson}, {source}."
    language = as_table(keys["language"])["kind"]
    # A plug-in's item may be anything, and some languages have already said what theirs is.
    if "an item is" not in phrases.LANGUAGES.get(language, "an item is"):
        yield "An item is one utterance."
    if model and isinstance(items, Mapping | str):
        first, last = model["items"]
        yield f"That makes {counted(first, 'item')} in generation 1, and {last:,} in the last."
    if teaching.get("prefer"):
        yield _preference(with_defaults(teaching["prefer"], "preference", model))
    if _mechanism_defines(model, "choose_leavers"):
        teaching = teaching | {"turnover": 1}  # the key is not used
        yield "A mechanism decides which seats get a new learner."
    depth = "the last {}" if isinstance(teaching.get("depth"), int) else "all the earlier"
    for key, default, text in (
        ("parent", 0, "With chance {}, a teacher is the last holder of the learner's own seat."),
        ("depth", 1, f"Teachers come from {depth} generations."),
        ("turnover", 1, "In each generation a seat gets a new learner with chance {}."),
        ("redraw", "never", "A teacher chooses its grammar anew for each {}."),
    ):
        if teaching.get(key, default) != default:
            yield text.format(spelt(teaching[key]))


def _learning(keys: Info, model: Info, subclass: Info | None) -> Iterator[str]:
    learners = keys["learners"]
    rules = phrases.RULES
    if as_table(keys["language"])["kind"] == "clitics":
        rules = rules | {"bayes": phrases.LAI_LEARNER}
    has_prior = model.get("priors", [None])[0] != []  # that of a `SimpleLanguage` is empty
    if not has_prior:
        rules = rules | {"bayes": "learns as the language's own code says"}
    for index, learner in enumerate(learners[:8]):
        who = (
            f"A learner of the type “{type_name(learner, index)}”" if learners[1:] else "A learner"
        )
        rule = with_defaults(learner.get("rule", "bayes"), "rule", model)
        if not has_prior and rule["kind"] == "bayes":
            rule = {"kind": "bayes"}  # its weight plays no part
        policy = with_defaults(learner.get("policy", "sample"), "policy", model)
        learns = phrase(rule, rules, "learns by the rule {kind}")
        chooses = phrase(policy, phrases.POLICIES, "chooses by the policy {kind}")
        if not has_prior and policy["kind"] == "sample":
            chooses = "keeps the grammar that this gives"
        if code := _own_code(subclass, _REPLACES_RULE):
            learns = f"forms its belief as {code} decides"
        if code := _own_code(subclass, _REPLACES_POLICY):
            chooses = f"chooses its grammar as {code} decides"
        own = (key for key in ("share", "seats", "items", "alignment") if key in learner)
        rest = "; ".join(f"{k}: {spelt(learner[k])}" for k in own if learner[k] or k == "share")
        yield f"{who}{f' ({rest})' if rest else ''} {learns}. It then {chooses}."
        whose = "Unless its class gives it another, its" if subclass else "Its"
        if _mechanism_defines(model, "on_birth"):
            whose = "Unless a mechanism gives it another, its"
        if has_prior:
            yield f"{whose} prior is {prior_in_words(keys, model, index)}."
    if len(learners) > 8:
        yield f"The scenario has {counted(len(learners) - 8, 'more type')}."


def _mechanisms(keys: Info, model: Info) -> Iterator[str]:
    """Describe each mechanism by its own sentences, or by its docstring and its settings."""
    with suppress(InputError):  # one that only a change switches on is described with that change
        checked = keys_of(Scenario(**keys))
        for built_in in with_own_keys(checked, [checked]):
            # Founders take no part in conversation, so it needs newcomers.
            if _has_lessons(keys, model) or not isinstance(built_in, Conversation):
                yield from built_in.sentences()
    for given in keys.get("mechanisms", []):
        table = with_defaults(given, "mechanism", model)
        yield phrase(table, {}, "The mechanism {kind} acts on the population.")
    for kind in model.get("kinds", []):
        if kind["noun"] == "mechanism" and kind["doc"]:
            yield f"The docstring of {kind['name']} says: “{prose(kind['doc'])}”"
    if "agent" in keys:
        yield phrase(with_defaults(keys["agent"], "agent", model), {}, "The agent is {kind}.")


def _own_code(subclass: Info | None, methods: tuple[str, ...]) -> str:
    """Return "Class.method" for the first of `methods` that the subclass overrides, or else ""."""
    if not subclass:
        return ""
    if "overrides" not in subclass:  # Older results do not record which methods it overrides.
        return f"the class {subclass['name']}"
    overridden = [method for method in methods if method in subclass["overrides"]]
    return f"{subclass['name']}.{overridden[0]}" if overridden else ""


def _history(keys: Info, point: Info) -> Iterator[str]:
    for change in keys.get("changes", [])[:8]:
        settings = "; ".join(f"{key_label(k, keys)}: {spelt(x)}" for k, x in change["set"].items())
        yield f"From generation {change['at']} on, these settings apply ({settings})."
    if len(keys.get("changes", [])) > 8:
        yield "The scenario lists more such changes."
    length, count = counted(point["generations"], "generation"), point["replicates"]
    if keys.get("stop"):
        length = f"up to {length}"
    if count == 1:
        yield f"There was one replicate: a single history of {length}."
    else:
        yield f"There were {count:,} replicates, which are independent histories of {length}."
    if stop := keys.get("stop"):
        yield f"A replicate ended once every seat held {stop.partition(':')[2] or 'one grammar'}."
        yield "In later generations it is counted as it was when it ended."


def _sweep(result: ResultData) -> Iterator[str]:
    """Yield the sentences that say what each case sets and which keys a sweep varies, if any."""
    if not result.swept:
        return
    keys = without_folders(result, result.info["scenario"])
    scenario = Scenario(**keys)
    varied = " and ".join(
        f"{key_label(key, keys)} ({_swept_values(values)})"
        for key, values in keys.get("sweep", {}).items()
    )
    count = len(scenario.points())
    if "case" not in scenario.sweep:
        yield f"That is the first of {count:,} settings, which vary {varied}."
        return
    names = scenario.sweep["case"]
    yield f"That describes the case “{names[0]}”. The run has {counted(len(names), 'case')}."
    for name, case in zip(names, keys["cases"], strict=True):
        settings = "; ".join(
            f"{key_label(key, keys)} to {_in_full(value)}"
            for key, value in case.get("set", {}).items()
        )
        yield f"“{name}” sets {settings}." if settings else f"“{name}” sets no keys of its own."
    if varied:
        yield f"Every case is run at each value of {varied}, which makes {count:,} settings."
        yield "The description above is of the first."


def _in_full(value: object) -> str:
    """Return a value as running text, with any small matrix written out row by row."""
    if isinstance(value, dict):
        parts = (f"{key} {_in_full(inner)}".removeprefix("kind ") for key, inner in value.items())
        return ", ".join(parts)
    is_matrix = isinstance(value, list) and any(isinstance(row, list) for row in value)
    return str(value) if is_matrix and len(str(value)) <= 200 else spelt(value)


def _swept_values(values: list[object]) -> str:
    """List the values that a swept key takes or, if there are many, say how many."""
    if all(map(is_inline, values)):
        return counted(len(values), "given table")
    return "; ".join(map(spelt, values)) if len(values) <= 8 else f"{len(values):,} values"


def _subclass(subclass: Info | None) -> Iterator[str]:
    """Yield the sentences about the user's subclass of `Learner`, if the run had one."""
    if not subclass:
        return
    overrides = subclass.get("overrides", {})
    yield f"The learners are agents of the class {subclass['name']}, a subclass of Learner."
    if subclass.get("doc"):
        yield f"Its docstring says: “{prose(subclass['doc'])}”"
    if overrides:
        methods = (f"{name} (“{prose(doc)}”)" if doc else name for name, doc in overrides.items())
        yield f"It overrides {', '.join(methods)}."
    yield "Where its code departs from the scenario's settings, the code decides what happens."


def _other_kinds(keys: Info, model: Info) -> Iterator[str]:
    """Describe the built-in kinds that only a change or another point of the sweep brings in."""
    teaching, learners = keys["teaching"], keys["learners"]
    first_settings = [
        ("language", keys["language"]),
        ("topology", keys["network"]),
        ("schedule", teaching["items"]),
        ("preference", teaching.get("prefer")),
        *(("rule", learner.get("rule", "bayes")) for learner in learners),
        *(("policy", learner.get("policy", "sample")) for learner in learners),
    ]
    described = {(noun, as_table(given)["kind"]) for noun, given in first_settings}
    of_parents = as_table((keys.get("inheritance") or {}).get("prefer"))["kind"]
    for kind in model.get("kinds", []):
        noun, name = kind["noun"], kind["name"]
        if (noun, name) in described or kind["plugin"] or noun not in phrases.OTHER_KINDS:
            continue
        sentence, texts = phrases.OTHER_KINDS[noun]
        # The values of its keys differ from one use to the next, so the text shows their names.
        text = texts.get(name, "").replace("{", "‹").replace("}", "›").removesuffix(".")
        if (noun, name) == ("preference", of_parents):
            sentence = "The preference {name} is applied to parents as it would be to teachers."
            sentence += " Among teachers it means this: “{text}.”"
        yield sentence.format(name=name, text=text) + _defaults(kind)


def _is_described_apart(kind: Info) -> bool:
    """Say whether a kind is a plug-in that no other paragraph quotes the docstring of."""
    return bool(kind["plugin"]) and kind["noun"] not in ("mechanism", "agent")


def _plugin(kind: Info) -> str:
    """Describe a kind that the user registered, by quoting its docstring and its defaults."""
    doc = f"Its docstring says: “{prose(kind['doc'])}”" if kind["doc"] else "It has no docstring."
    return f"The {kind['noun']} {kind['name']} is a plug-in. {doc}{_defaults(kind)}"


def _defaults(kind: Info) -> str:
    """Return a space and a sentence that lists a kind's defaults, or "" if it has none."""
    # The scenario does not hold a default, so a list is written out however long it is.
    defaults = (
        f"{key}: {value if isinstance(value, list | dict) else spelt(value)}"
        for key, value in kind["defaults"].items()
    )
    return f" Its defaults are {'; '.join(defaults)}." if kind["defaults"] else ""
