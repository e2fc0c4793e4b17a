"""One generation: turnover and lessons, then conversation, then shocks and alignment."""

from types import SimpleNamespace

from naive.choices import pick
from naive.preferences import Speakers
from naive.rates import Clitics
from naive.signals import Signals


def grown(language, learner, belief, name):
    """Return the adult that a belief makes. `name` tells one teacher from another."""
    adult = language.adult(learner, belief)
    adult.learner, adult.belief, adult.name, adult.is_founder = learner, belief, name, False
    return adult


def founder(era, seat):
    learner = era.draw_type(seat)
    adult = era.language.founder(learner, era.pinned_grammars.get(seat))
    adult.learner, adult.name, adult.is_founder = learner, (0, seat), True
    return adult


def teachers(era, speakers, seat):
    """Yield a seat's teachers, each drawn afresh."""
    rng, audible, preferring = era.rng, speakers.generations, "prefer" in era.teaching
    if preferring:
        candidates = speakers.possible(seat)
        weights = speakers.weigh(seat, candidates, era.teaching)
    while True:
        if rng.random() < era.teaching.get("parent", 0):
            yield audible[-1].adults[seat]
        elif preferring:
            yield candidates[pick(rng, weights)][1]
        else:
            yield rng.choice(audible).adults[rng.choices(*era.network.sources[seat])[0]]


def lesson(era, speakers, seat, items):
    mode, redraw = era.teaching.get("teachers", "one"), era.teaching.get("redraw", "never")
    said = speakers.generations[-1].said
    if mode == "overheard" and said:
        return [era.rng.choice(said) for _ in range(items)]
    if mode == "cohort":  # all of a lesson's teachers come from one generation
        speakers = Speakers(era, [era.rng.choice(speakers.generations)])
    supply, teacher, chosen, heard = teachers(era, speakers, seat), None, {}, []
    for _ in range(items):
        if teacher is None or mode != "one":
            teacher = next(supply)
        if redraw == "item" or teacher.name not in chosen:
            chosen[teacher.name] = teacher.grammar if redraw == "never" else teacher.choose()
        heard.append(era.language.speak(teacher, chosen[teacher.name]))
    return heard


def newcomer_type(era, last_generation, seat):
    """Return a parent's type under [inheritance], and otherwise one drawn as a founder's is."""
    inheritance = era.inheritance
    if inheritance is None or seat in era.pinned_types:
        return era.draw_type(seat)
    if era.rng.random() < inheritance.get("mutation", 0):
        return era.draw_type(seat)
    parents = Speakers(era, [last_generation])
    candidates = parents.possible(seat)
    _, parent, _ = candidates[pick(era.rng, parents.weigh(seat, candidates, inheritance))]
    # The parent may date from an earlier era, in which its type had other settings.
    return next(learner for learner in era.learners if learner["name"] == parent.learner["name"])


def newcomer(era, speakers, now, seat):
    language, learner = era.language, newcomer_type(era, speakers.generations[-1], seat)
    items = learner.get("items", era.teaching.get("items"))
    heard = lesson(era, speakers, seat, items[now - 1] if isinstance(items, list) else items)
    belief = language.hear(learner, language.first_belief(learner), heard)
    return grown(language, learner, belief, (now, seat))


def partners(era, generation):
    """Return the possible partners and their weights, for each seat that has any."""
    speakers, found = Speakers(era, [generation]), {}
    for seat, adult in enumerate(generation.adults):
        others = [
            (s, a, w) for s, a, w in speakers.possible(seat) if s != seat and not a.is_founder
        ]
        if others and not adult.is_founder:
            found[seat] = [s for s, _, _ in others], speakers.weigh(seat, others, era.teaching)
    return found


def converse(era, generation, now):
    language, adults = era.language, generation.adults
    options = partners(era, generation)  # preferences go by the grammars held at the outset
    for _ in range(era.conversation["rounds"]):
        heard = {}
        for seat, (sources, weights) in options.items():
            partner = adults[sources[pick(era.rng, weights)]]
            heard[seat] = language.speak(partner, partner.choose())
        for seat, item in heard.items():  # only now, so that everybody speaks at once
            hearer = adults[seat]
            generation.said.append(item)
            if isinstance(language, Signals):
                generation.understood[seat].append(language.understands(hearer, item))
            belief = language.hear(hearer.learner, hearer.belief, [item])
            adults[seat] = grown(language, hearer.learner, belief, (now, seat))
    for adult in adults:
        if not adult.is_founder:
            adult.grammar = adult.choose()


def next_generation(era, history):
    """Return the adults who follow `history`, what they said, and how well each understood."""
    now, seats = len(history), era.network.seats
    generation = SimpleNamespace(adults=[], said=[], understood=[[] for _ in seats])
    adults, new_seats = generation.adults, []
    if not history:
        adults.extend(founder(era, seat) for seat in seats)
        return generation
    speakers = Speakers(era, history if era.depth == "all" else history[-era.depth :])
    for seat in seats:
        if era.rng.random() < era.teaching.get("turnover", 1):
            adults.append(newcomer(era, speakers, now, seat))
            new_seats.append(seat)
        else:
            # A copy, so that what follows cannot rewrite the generations that deep teaching reads.
            adults.append(SimpleNamespace(**vars(history[-1].adults[seat])))
    if era.conversation.get("rounds"):
        converse(era, generation, now)
    for shock in era.shocks:
        if shock["start"] <= now <= shock.get("stop", now):
            for seat in new_seats:
                era.language.shock(adults[seat], shock["bias"])
    if isinstance(era.language, Clitics):
        era.language.align(adults, era.network.sources)
    return generation
