"""The sentences of the methods that say how the founders, who are generation 0, speak."""

from collections.abc import Iterator

from iterlearn.agents.languages.clitics import CLASSICAL_RATE
from iterlearn.pages.wording import as_table, counted, seats_in_words, spelt
from iterlearn.plots.words import listed
from iterlearn.results.format import Info

_MOST_GROUPS = 8  # that are described one by one


def founders(keys: Info, seats: int) -> Iterator[str]:
    """Describe the `[start]` of a scenario, given as a dictionary, that has this many seats."""
    language = as_table(keys["language"])["kind"]
    start = dict(keys.get("start", {}))
    by_grammar, groups = start.pop("seats", {}), start.pop("groups", [])
    if language == "clitics":
        start = {"rate": CLASSICAL_RATE} | ({} if "shares" in start else {"grammar": "CIP"}) | start
    if seats == 1:
        yield "The speaker of generation 0 is the founder."
    else:
        yield "The speakers of generation 0 are the founders."
    if description := _description(start, language):
        who = "Each" if seats > 1 else "It"
        who = "Apart from those described next, each" if by_grammar or groups else who
        yield f"{who} {description}."
    for group in groups[:_MOST_GROUPS]:
        own = {key: value for key, value in group.items() if key != "seats"}
        if description := _description(own, language):
            yield f"Each founder in {seats_in_words(group['seats'])} {description}."
    if len(groups) > _MOST_GROUPS:
        yield f"The scenario has {counted(len(groups) - _MOST_GROUPS, 'more such group')}."
    for grammar, selection in by_grammar.items():
        yield f"Each founder in {seats_in_words(selection)} has the grammar {grammar}."
    if language == "clitics":
        yield "The rate that is measured is that of all the speakers, with an EP speaker's as 1."


def _description(start: Info, language: str) -> str:
    """Say what a founder with these keys of `[start]` is like, in words that follow "It"."""
    rest = dict(start)
    clauses = []
    if "grammar" in rest:
        grammar = str(rest.pop("grammar"))
        clauses.append(f"has the grammar {grammar if len(grammar) <= 200 else 'in the scenario'}")
    shares = rest.pop("shares", None)
    if isinstance(shares, list):
        clauses.append(f"has one of the grammars, whose chances in order are {spelt(shares)}")
    elif shares:
        chances = [f"{name} with chance {spelt(share)}" for name, share in shares.items()]
        if len(shares) > 2 and len(set(shares.values())) == 1:
            chances = [f"{listed(list(shares), 'or')} with equal chances"]
        clauses.append(f"has the grammar {listed(chances, 'or')}")
    if language == "clitics" and "rate" in rest:
        clauses.append(f"uses enclisis at the rate {spelt(rest.pop('rate'))} if it speaks CIP")
    if language in ("gaussian", "regression") and "mean" in rest:
        mean, variance = spelt(rest.pop("mean")), rest.pop("variance", 0)
        belief = f"a normal belief with mean {mean} and variance {spelt(variance)}"
        clauses.append(
            f"chooses its grammar from {belief}" if variance else f"has the grammar {mean}"
        )
    clauses += [f"has the {key} {spelt(value)}" for key, value in rest.items()]
    return ", and ".join(clauses)
