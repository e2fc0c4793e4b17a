"""Packs the first recorded replicate into the JSON that `inspector.js` reads.

It holds every seat, in as many generations as fit. Each generation that it holds is a frame.
"""

import base64
import math
import zlib

import numpy as np
import pandas as pd

from iterlearn.agents.languages.optional import NAME_COLUMN
from iterlearn.base.arrays import Array
from iterlearn.base.errors import InputError
from iterlearn.pages.colourings import colourings
from iterlearn.pages.groups import community_labels, groupings
from iterlearn.plots import marks
from iterlearn.plots.layout import Layout
from iterlearn.plots.recorded import (
    GENERATION,
    SEAT,
    TEACHER_GENERATION,
    TEACHER_SEAT,
    RecordedReplicate,
    recorded_replicate,
)
from iterlearn.plots.seats import pupils_with_arrows
from iterlearn.plots.words import trait_label
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import Info
from iterlearn.results.influence import influence_in

_MAX_BYTES = 14_000_000  # in all the arrays, before they are compressed
_MAX_ANCESTOR_BYTES = 3_000_000  # in addition, for the ancestors that are in no frame
# A posterior over more grammars than the first number keeps only the most probable few.
_MAX_WHOLE_POSTERIOR = 8
_TOP_GRAMMARS = 4
_MAX_NEGATED_POWER = 64  # of ten, in a probability that is stored in 16 bits
_MAX_TRAIT_NUMBERS = 8  # that the inspector shows of a vector
_POSITION_SCALE = 65535  # positions and ties' strengths run from 0 to 1, and are stored in 16 bits


def replicate_data(result: ResultData) -> Info:
    """Return all that the page needs to draw the first replicate and describe its learners."""
    recorded = recorded_replicate(result, 0)
    layout, point = recorded.layout, recorded.point
    last = recorded.shape[0] - 1
    held_grammars, grammar = _grammars(recorded)
    vector_names: list[str] = []
    if recorded.has(NAME_COLUMN):
        vector_names, grammar = _named_vectors(recorded)
    step = _frame_step(recorded, grammar)
    frames = np.unique(np.append(np.arange(0, last, step), last))
    ancestors = _skipped_ancestors(recorded, grammar, frames)
    arrays = _arrays(recorded, grammar, frames, ancestors)
    grouping_list, group_arrays = groupings(reader_of(result), recorded, frames)
    arrays |= {name: _compact(array) for name, array in group_arrays.items()}
    colouring_list, attribute_arrays = colourings(recorded, held_grammars)
    influence, why_no_influence = _influence(result)
    arrays |= attribute_arrays | {"influence": influence, "xy": _in_16_bits(layout.xy)}
    # Each frame's network is known by the generation in which that network began.
    network_starts = [recorded.network_of(generation) for generation in frames.tolist()]
    layouts = {start: recorded.layout_at(start) for start in dict.fromkeys(network_starts)}
    arrays["ties"] = np.concatenate([_tie_rows(each) for each in layouts.values()])
    seats_with_arrows, note = pupils_with_arrows(recorded, last)
    if step > 1:
        note += f" To keep the page small, the slider steps by {step} generations."
    # A posterior over weights holds their means and then their variances.
    weight_count = recorded.posterior.shape[-1] // 2 if recorded.has("weights") else 0
    return {
        "arrays": {name: _packed(array) for name, array in arrays.items()},
        "frames": frames.tolist(),
        "labels": recorded.labels,
        "attributes": recorded.attributes,
        "heldGrammars": held_grammars,
        "vectorNames": vector_names,
        "weightNames": [recorded.part(index) for index in range(weight_count)],
        "meanings": point.get("meanings", []),
        "colourings": colouring_list,
        "groupings": grouping_list,
        "communities": community_labels(recorded),
        "whyNoInfluence": why_no_influence,
        "whyNoLessons": _why_no_lessons(recorded),
        "hasNewcomers": recorded.has_newcomers,
        "manyTeachers": point["many_teachers"],
        "shown": layout.shown.tolist(),
        "corners": np.array(marks.extent(layout)).tolist(),
        "longestTie": min(layout.longest_tie, 2),  # JSON has no infinity
        "radius": layout.radius,
        "networks": network_starts,
        "ties": _tie_index(layouts),
        "positionScale": _POSITION_SCALE,
        "traits": [_describe_trait(*trait) for trait in recorded.trait_values.items()],
        "seatsWithArrows": seats_with_arrows.tolist(),
        "note": f"{note} {recorded.stop_note}".strip(),
        **{key: point[key] for key in ("belief", "grammars", "types")},
    }


def _influence(result: ResultData) -> tuple[Array, str]:
    """Return each seat's influence, shaped (seats,), or else no numbers and the reason for that."""
    try:
        return influence_in(result).astype(np.float32), ""
    except InputError as error:
        return np.zeros(0), str(error)


def _why_no_lessons(recorded: RecordedReplicate) -> str:
    """Return a sentence that says why the page cannot show who taught whom, or "" if it can."""
    if len(recorded.lessons):
        return ""
    if not recorded.has_newcomers:
        return "Nobody had a lesson in this replicate."
    return "Who taught whom was not recorded. To see it, run again with record.lessons = true."


def _grammars(recorded: RecordedReplicate) -> tuple[list[str], Array]:
    """Return the names of the grammars that occur, and each learner's index among those names.

    The array is shaped (generations, seats). Where a grammar is a number or a vector, there are no
    names and the array holds the grammars themselves, with a third axis for a vector.
    """
    if not recorded.has("grammar"):
        column = "value" if recorded.has("value") else "weights"
        return [], recorded.grid(column).astype(np.float32)
    names = [str(name) for name in recorded.learners["grammar"].unique()]
    indices = recorded.codes(recorded.learners["grammar"], names)
    return names, _compact(indices.reshape(recorded.shape))


def _named_vectors(recorded: RecordedReplicate) -> tuple[list[str], Array]:
    """Return the names that a language gave its numeric grammars, and two numbers for each learner.

    The array is shaped (generations, seats, 2). It holds the value that the grammar is coloured by,
    and then the index of its name.
    """
    indices, names = pd.factorize(recorded.learners[NAME_COLUMN])
    values = np.asarray(recorded.colouring(None).values)
    pairs = np.stack([values, indices.reshape(recorded.shape)], axis=-1)
    return names.tolist(), pairs.astype(np.float32)


def _frame_step(recorded: RecordedReplicate, grammar: Array) -> int:
    """Return how many generations apart the frames must be for the arrays to fit `_MAX_BYTES`."""
    last = recorded.shape[0] - 1
    # The founders have no teachers, so the size of a frame is estimated from later generations.
    sample = np.unique(np.linspace(min(last, 1), last, 3).astype(int))
    sample_arrays = _arrays(recorded, grammar, sample, recorded.lessons[:0])
    sample_bytes = sum(array.nbytes for array in sample_arrays.values())
    if recorded.keeps_rewiring:  # each frame may bring its own ties
        sample_bytes += sum(_tie_rows(recorded.layout_at(t)).nbytes for t in sample.tolist())
    max_frames = int(_MAX_BYTES / (sample_bytes / len(sample)))
    return max(math.ceil(last / max(max_frames - 1, 1)), 1)


def _skipped_ancestors(recorded: RecordedReplicate, grammar: Array, frames: Array) -> Array:
    """Return the rows of `lessons` that lead from the `frames` back to the founders.

    They are the lessons of the ancestors that no frame holds. If they would make the page too
    large, none is returned.
    """
    generations, seats = recorded.shape
    if len(frames) == generations:
        return recorded.lessons[:0]
    was_taught = np.diff(recorded.starts) > 0
    lessons: Array = recorded.lessons[
        (recorded.starts[:-1] + recorded.followed_teacher)[was_taught]
    ]
    # A learner is numbered as its generation of birth times the seats, plus its seat.
    row_of_learner = np.full(generations * seats, -1)
    row_of_learner[lessons[:, GENERATION] * seats + lessons[:, SEAT]] = np.arange(len(lessons))
    teachers = lessons[:, TEACHER_GENERATION] * seats + lessons[:, TEACHER_SEAT]
    rows = np.unique(row_of_learner[recorded.grid("born")[frames] * seats + np.arange(seats)])
    rows = rows_in_frames = rows[rows >= 0]
    is_needed = np.zeros(len(lessons), dtype=bool)
    while len(rows):
        is_needed[rows] = True
        rows = np.unique(row_of_learner[teachers[rows]])
        rows = rows[(rows >= 0) & ~is_needed[rows]]
    is_needed[rows_in_frames] = False
    row_bytes = grammar[0, 0].nbytes + 10  # the other numbers of a row take about that many
    return lessons[is_needed] if is_needed.sum() * row_bytes <= _MAX_ANCESTOR_BYTES else lessons[:0]


def _arrays(
    recorded: RecordedReplicate, grammar: Array, frames: Array, ancestors: Array
) -> dict[str, Array]:
    """Return the arrays about the learners of the generations `frames`, and about their teachers.

    `grammar` comes from `_grammars`, and `ancestors` from `_skipped_ancestors`. The arrays about
    learners are shaped (frames, seats, ...).
    """
    born = recorded.grid("born")[frames]
    type_names = [learner_type["name"] for learner_type in recorded.point["types"]]
    types = recorded.codes(recorded.learners["type"], type_names).reshape(recorded.shape)
    arrays = {
        "grammar": grammar[frames],
        "age": _compact(frames[:, None] - born),
        "type": _compact(types[frames]),
    }
    if recorded.has("rate"):
        arrays["rate"] = recorded.grid("rate")[frames].astype(np.float32)
    for name, values in recorded.trait_values.items():
        arrays |= _trait_arrays(name, values, frames)
    arrays |= _belief_arrays(recorded, frames)
    return arrays | _teacher_arrays(recorded, grammar, born, ancestors)


def _describe_trait(name: str, values: Array) -> Info:
    """Say how the inspector shows a trait, given its values in every generation and seat.

    The "length" of a single number is 0. "byPosition" marks a long vector of zeros and ones.
    """
    length = values.shape[2] if values.ndim == 3 else 0
    by_position = length > _MAX_TRAIT_NUMBERS and bool(((values == 0) | (values == 1)).all())
    return {"name": name, "label": trait_label(name), "length": length, "byPosition": by_position}


def _trait_arrays(name: str, values: Array, frames: Array) -> dict[str, Array]:
    """Return the arrays about one trait, each shaped (frames, seats, ...).

    "trait:NAME" holds the trait itself, or the sum of a vector. "vector:NAME" holds a vector's
    first few numbers or, if it is shown by position, the positions of its first few ones.
    """
    shown = values[frames]
    if values.ndim == 2:
        return {f"trait:{name}": shown.astype(np.float32)}
    if _describe_trait(name, values)["byPosition"]:
        first = _compact(np.argsort(shown == 0, axis=-1, kind="stable")[..., :_MAX_TRAIT_NUMBERS])
    else:
        first = shown[..., :_MAX_TRAIT_NUMBERS].astype(np.float32)
    return {f"trait:{name}": shown.sum(axis=-1).astype(np.float32), f"vector:{name}": first}


def _belief_arrays(recorded: RecordedReplicate, frames: Array) -> dict[str, Array]:
    """Return the posteriors, and the priors if they vary, each shaped (frames, seats, numbers).

    Where there are many grammars, "topGrammars" says which of them the numbers are for.
    """
    arrays: dict[str, Array] = {}
    posterior = recorded.posterior[frames]
    top_grammars = None
    if recorded.point["belief"] == "listed" and posterior.shape[-1] > _MAX_WHOLE_POSTERIOR:
        top_grammars = np.argsort(-posterior, axis=-1, kind="stable")[..., :_TOP_GRAMMARS]
        arrays["topGrammars"] = _compact(top_grammars)
        posterior = np.take_along_axis(posterior, top_grammars, -1)
    if recorded.priors_vary:
        prior = recorded.priors(frames).astype(np.float32)
        if top_grammars is not None:
            prior = np.take_along_axis(prior, top_grammars, -1)
        arrays["prior"] = prior
    if recorded.point["grammars"]:
        arrays["posterior"] = _three_digit_codes(posterior)
    else:
        arrays["posterior"] = posterior.astype(np.float32)
    return arrays


def _three_digit_codes(probabilities: Array) -> Array:
    """Store in 16 bits the three significant digits of each probability that the inspector shows.

    A code's last three digits are those digits, and its thousands are the negated power of ten.
    So 2.77 × 10⁻² is stored as 2277. A probability that is too small for a code is stored as 0.
    """
    is_stored = probabilities >= 10.0**-_MAX_NEGATED_POWER
    stored = np.where(is_stored, probabilities, 1).astype(np.float64)
    powers = -np.floor(np.log10(stored))
    digits = (stored * 10 ** (powers + 2)).round()
    # Rounding up to 1000 gives the digits 100, at the next power of ten.
    codes = np.where(digits == 1000, 1000 * (powers - 1) + 100, 1000 * powers + digits)
    return np.where(is_stored, codes, 0).astype(np.uint16)


def _teacher_arrays(
    recorded: RecordedReplicate, grammar: Array, born: Array, ancestors: Array
) -> dict[str, Array]:
    """Return who taught the learners whose generations of birth are `born`, shaped (frames, seats).

    "teacherCount" and "followedTeacher" have an entry for each of those learners. The other arrays
    have an entry for each teacher of each learner in turn, and count generations back from that
    learner's birth. They end with an entry for each row of `ancestors`, whose learners are numbered
    in "skippedAncestors".
    """
    seats = recorded.shape[1]
    learners = (born * seats + np.arange(seats)).ravel()
    first_rows = recorded.starts[learners]
    counts = recorded.starts[learners + 1] - first_rows
    # This joins every learner's range of rows without a Python loop.
    first_entries = counts.cumsum() - counts
    row_indices = np.repeat(first_rows - first_entries, counts) + np.arange(counts.sum())
    rows = np.concatenate([recorded.lessons[row_indices], ancestors])
    learner_born, _, teacher_born, teacher_seat, items = rows.T
    heard_in = recorded.heard_in(rows)
    return {
        "teacherCount": _compact(counts),
        "followedTeacher": _compact(recorded.followed_teacher[learners]),
        "teacherSeat": _compact(teacher_seat),
        "teacherBornAgo": _compact(learner_born - teacher_born),
        "teacherHeardAgo": _compact(learner_born - heard_in),
        "teacherGrammar": grammar[heard_in, teacher_seat],
        "items": _compact(items),
        "skippedAncestors": _compact(ancestors[:, GENERATION] * seats + ancestors[:, SEAT]),
    }


def _tie_rows(layout: Layout) -> Array:
    """Return a network's ties, as rows of x and y at each end, strength, and 1 if it is one-way."""
    return _in_16_bits(np.column_stack([layout.ties, layout.one_way]))


def _in_16_bits(fractions: Array) -> Array:
    """Convert numbers from 0 to 1 into whole numbers up to `_POSITION_SCALE`."""
    return np.asarray((fractions * _POSITION_SCALE).round().astype(np.uint16))


def _tie_index(layouts: dict[int, Layout]) -> dict[int, Info]:
    """Say which rows of the array "ties" each network has, and how they are drawn."""
    index, first = {}, 0
    for start, layout in layouts.items():
        rows = {"first": first, "count": len(layout.ties)}
        index[start] = rows | {"caption": layout.caption, "thick": layout.clustered}
        first += len(layout.ties)
    return index


def _compact(array: Array) -> Array:
    """Convert non-negative integers to the smallest type that JavaScript can read as numbers."""
    largest = array.max(initial=0)
    return array.astype(np.min_scalar_type(largest) if largest < 2**32 else np.float64)


def _packed(array: Array) -> Info:
    """Return an array's type, and its little-endian bytes compressed and encoded as base64."""
    data = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).tobytes()
    return {"type": array.dtype.name, "bytes": base64.b64encode(zlib.compress(data, 1)).decode()}
