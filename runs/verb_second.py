"""The eight grammars of Gibson and Wexler (1994), generated from their three parameters."""

from collections.abc import Iterator
from itertools import product

import iterlearn
from iterlearn.agents import Finite

Words = list[str]


def base_order(subject_last: int, verb_first: int, auxiliary: Words, objects: Words) -> Words:
    """Return the words of a clause before anything moves."""
    predicate = [*auxiliary, "V", *objects]
    if not verb_first:
        predicate.reverse()
    return [*predicate, "S"] if subject_last else ["S", *predicate]


def sentences_of(subject_last: int, verb_first: int, verb_second: int) -> Iterator[Words]:
    """Yield every unembedded sentence that a grammar allows, as a list of words."""
    clauses = product([[], ["Adv"]], [[], ["Aux"]], [[], ["O"], ["O1", "O2"]])
    for adverb, auxiliary, objects in clauses:
        words = adverb + base_order(subject_last, verb_first, auxiliary, objects)
        if not verb_second:
            yield words
            continue
        # The finite verb comes second, after the adverb if there is one, or else any argument.
        finite_verb = "Aux" if auxiliary else "V"
        for first in adverb or ["S", *objects]:
            yield [first, finite_verb, *(x for x in words if x not in (first, finite_verb))]


def name_of(subject_last: int, verb_first: int, verb_second: int) -> str:
    """Return a grammar's name, such as SOV+V2."""
    order = "".join(base_order(subject_last, verb_first, [], ["O"]))
    return order + ("+V2" if verb_second else "-V2")


@iterlearn.language
def word_orders() -> Finite:
    """Three parameters make eight grammars of word order (Gibson and Wexler 1994).

    The parameters say whether the subject comes last, whether a verb comes before its complements,
    and whether the finite verb moves to second place. A grammar says all its sentences equally
    often.
    """
    parameters = list(product([0, 1], repeat=3))
    allowed = [{" ".join(words) for words in sentences_of(*values)} for values in parameters]
    sentences = sorted(set().union(*allowed))
    likelihood = [[(sentence in own) / len(own) for sentence in sentences] for own in allowed]
    names = [name_of(*values) for values in parameters]
    return Finite(names, likelihood, sentences, parameter_values=parameters)
