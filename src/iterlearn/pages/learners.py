"""A recorded replicate as `network.js` takes it: every seat, in as many generations as fit."""

import base64
import zlib

import numpy as np
import pandas as pd

from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.plots.layout import Layout
from iterlearn.plots.recorded import RecordedReplicate, recorded_replicate
from iterlearn.plots.seats import pupils_with_arrows
from iterlearn.results.data import ResultData
from iterlearn.results.format import Info

_BYTES = 14_000_000  # before they are compressed
_GRAMMARS = 8  # of a posterior
_OCTAVE = 1024  # a chance is kept as −log₂ of it in these steps, so small ones keep their digits


def _whole(array: Array) -> Array:
    """Whole numbers in the fewest bytes that hold them."""
    top = array.max(initial=0)
    return array.astype(np.min_scalar_type(top) if top < 2**32 else np.float64)


def _packed(array: Array) -> Info:
    data = np.ascontiguousarray(array, array.dtype.newbyteorder("<")).tobytes()
    return {"type": array.dtype.name, "bytes": base64.b64encode(zlib.compress(data, 1)).decode()}


def _held(recorded: RecordedReplicate) -> tuple[list[str], Array]:
    """The names of the grammars that occur, and each learner's place among them, or its numbers."""
    if not recorded.has("grammar"):
        return [], recorded.grid("value" if recorded.has("value") else "weights").astype(np.float32)
    held = [str(name) for name in recorded.learners["grammar"].unique()]
    return held, _whole(recorded.codes(recorded.learners["grammar"], held).reshape(recorded.shape))


def _arrays(recorded: RecordedReplicate, grammar: Array, frames: Array) -> dict[str, Array]:
    """By frame and seat, and then by lesson."""
    point, seats, all_born = recorded.point, recorded.shape[1], recorded.grid("born")
    types = recorded.codes(recorded.learners["type"], [each["name"] for each in point["types"]])
    born, posterior = all_born[frames], recorded.posterior[frames]
    arrays = {"grammar": grammar[frames], "age": _whole(frames[:, None] - born)}
    arrays["type"] = _whole(types.reshape(recorded.shape)[frames])
    if recorded.has("rate"):
        arrays["rate"] = recorded.grid("rate")[frames].astype(np.float32)
    if point["belief"] == "listed" and posterior.shape[-1] > _GRAMMARS:
        arrays["which"] = _whole(np.argsort(-posterior, axis=-1, kind="stable")[..., :4])
        posterior = np.take_along_axis(posterior, arrays["which"], -1)
    if recorded.priors_vary:
        prior = recorded.priors(frames).astype(np.float32)
        which = arrays.get("which")
        arrays["prior"] = prior if which is None else np.take_along_axis(prior, which, -1)
    if point["grammars"]:
        steps = -_OCTAVE * np.log2(np.maximum(posterior, 1e-30))
        arrays["posterior"] = np.minimum(steps.round(), 65535).astype(np.uint16)
    else:
        arrays["posterior"] = posterior.astype(np.float32)
    learner = (born * seats + np.arange(seats)).ravel()
    first, count = recorded.starts[learner], recorded.starts[learner + 1] - recorded.starts[learner]
    rows = recorded.lessons[
        np.repeat(first - count.cumsum() + count, count) + np.arange(count.sum())
    ]
    heard = recorded.heard_in(rows)
    return arrays | {
        "teachers": _whole(count),
        "teacher": _whole(rows[:, 3]),
        "teacherBorn": _whole(rows[:, 0] - rows[:, 2]),
        "teacherHeard": _whole(rows[:, 0] - heard),
        "teacherGrammar": grammar[heard, rows[:, 3]],
        "items": _whole(rows[:, 4]),
    }


def _colourings(recorded: RecordedReplicate, held: list[str], attributes: Info) -> list[Info]:
    """Each reads an array or an attribute, and gives its codes names or its numbers a scale."""
    found: list[Info] = []
    for key in recorded.keys.values():
        codes = [key.codes.get(name, -1) for name in held]
        found.append({"title": key.title, "array": "grammar", "names": key.names, "codes": codes})
    if not held:
        scale = recorded.colouring(None)
        found.append(
            {"title": scale.name, "array": "grammar", "span": list(map(float, scale.span or ()))}
        )
    elif recorded.has("rate"):
        found.append({"title": "rate", "array": "rate", "span": [0, 1]})
    if len(names := [each["name"] for each in recorded.point["types"]]) > 1:
        found.append({"title": "type", "array": "type", "names": names[: len(style.PALETTE)]})
    for name, values in attributes.items():
        numbers, counts = (
            pd.to_numeric(pd.Series(values), errors="coerce"),
            pd.Series(values).value_counts(sort=False),
        )
        if np.isfinite(numbers).all() and len(counts) > len(style.PALETTE):
            found.append(
                {
                    "title": name,
                    "attribute": name,
                    "span": [float(numbers.min()), float(numbers.max())],
                }
            )
        else:
            common = set(counts.drop("", errors="ignore").nlargest(len(style.PALETTE)).index)
            found.append(
                {
                    "title": name,
                    "attribute": name,
                    "names": [x for x in counts.index if x in common],
                }
            )
    return found


def _ties(layout: Layout) -> Info:
    rows = np.column_stack([layout.ties, layout.one_way]).round(4).tolist()
    return {"rows": rows, "caption": layout.caption, "thick": layout.clustered}


def learners(result: ResultData) -> Info:
    recorded = recorded_replicate(result, 0)
    (held, grammar), layout, last = _held(recorded), recorded.layout, recorded.shape[0] - 1
    sampled = np.unique(np.linspace(min(last, 1), last, 3).astype(int))
    each = sum(x.nbytes for x in _arrays(recorded, grammar, sampled).values()) / len(sampled)
    step = max(-(-last // max(int(_BYTES / each) - 1, 1)), 1)
    frames = np.unique(np.append(np.arange(0, last, step), last))
    columns = (name for name in result.seats if name.startswith("attribute:"))
    attributes = {name.removeprefix("attribute:"): result.seats[name].tolist() for name in columns}
    networks, point = [recorded.network_of(t) for t in frames.tolist()], recorded.point
    pupils, note = pupils_with_arrows(recorded, last)
    note += f" To keep the page small, the slider steps by {step} generations." if step > 1 else ""
    note = f"{note} {recorded.stop_note}".strip()
    parts = len(recorded.posterior[0, 0]) // 2
    return {
        "arrays": {name: _packed(x) for name, x in _arrays(recorded, grammar, frames).items()},
        "octave": _OCTAVE,
        "frames": frames.tolist(),
        "labels": recorded.labels,
        "attributes": attributes,
        "held": held,
        "parts": [recorded.part(i) for i in range(parts)] if recorded.has("weights") else [],
        "meanings": point.get("meanings", []),
        "colourings": _colourings(recorded, held, attributes),
        "palette": [*style.PALETTE, style.OTHER],
        "ramp": style.ramp(64),
        "shown": layout.shown.tolist(),
        "xy": layout.xy.round(4).tolist(),
        "radius": layout.radius,
        "networks": networks,
        "ties": {start: _ties(recorded.layout_at(start)) for start in set(networks)},
        "pupils": pupils.tolist(),
        "note": note,
        **{key: point[key] for key in ("belief", "grammars", "types")},
    }
