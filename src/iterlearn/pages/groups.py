"""Prepares the groups of speakers that the page shows: their flows, and their names on the network.

A grouping is one way to sort the speakers into groups, such as by community or by type.
"""

import numpy as np

from iterlearn.base.arrays import Array
from iterlearn.plots import style
from iterlearn.plots.colouring import Colouring
from iterlearn.plots.recorded import RecordedReplicate
from iterlearn.results.flows import flows_between
from iterlearn.results.format import Info
from iterlearn.results.groups import Groups, groups_of, usual_grouping
from iterlearn.results.reader import ResultReader

_MAX_GROUPINGS = 5  # each takes a pass over all the lessons
_MAX_LABELS_ON_MAP = 20


def groupings(
    reader: ResultReader, recorded: RecordedReplicate, frames: Array
) -> tuple[list[Info], dict[str, Array]]:
    """Return a description of each grouping that `flows.js` offers, and the arrays that they name.

    A grouping's "members" has each speaker's group. It is shaped (frames, seats) if it "canChange",
    and otherwise (1, seats). Its "flows" is as `_flows_by_frame` returns it.
    """
    descriptions, arrays = [], {}
    for index, by in enumerate(_offered(reader, recorded)):
        groups = groups_of(reader, by, 0).fewer()
        members, flows, can_change = f"members:{index}", f"flows:{index}", by == "type"
        arrays[members] = groups.indices[frames] if can_change else groups.indices
        arrays[flows] = _flows_by_frame(reader, recorded, groups, frames)
        descriptions.append(
            {
                "title": groups.by,
                "names": groups.names,
                "colours": _colours(recorded.colouring(by), groups),
                "canChange": can_change,
                "members": members,
                "flows": flows,
            }
        )
    return descriptions, arrays


def _offered(reader: ResultReader, recorded: RecordedReplicate) -> list[str]:
    """List what to group the speakers by: the usual choice, type, and shared attributes."""
    seats = recorded.shape[1]
    if seats == 1:
        return []
    usual = usual_grouping(reader)
    counts = {f"attribute:{name}": len(set(texts)) for name, texts in recorded.attributes.items()}
    shared = sorted((by for by in counts if 1 < counts[by] <= seats // 2), key=counts.__getitem__)
    choices = [
        "attribute:community" if usual == "community" else usual,
        "type" if len(recorded.point["types"]) > 1 else None,
        *shared,
    ]
    return list(dict.fromkeys(filter(None, choices)))[:_MAX_GROUPINGS]


def _flows_by_frame(
    reader: ResultReader, recorded: RecordedReplicate, groups: Groups, frames: Array
) -> Array:
    """Return the items that passed in the generations `frames`, shaped (frames, teacher, learner).

    The founders had no lessons, so their frame holds the sum over every generation instead.
    """
    count = len(groups.names)
    items = np.zeros((recorded.shape[0], count, count), dtype=np.int64)
    if len(recorded.lessons):
        flows = flows_between(reader, groups, 0)
        items[flows["generation"], flows["teacher"], flows["learner"]] = flows["items"]
        items[0] = items.sum(axis=0)
    return np.asarray(items[frames])


def _colours(colouring: Colouring, groups: Groups) -> list[str]:
    """Return a colour for each group, which is that of its seats in `colouring` if they agree."""
    if colouring.span:
        return [style.group_colour(index) for index in range(len(groups.names))]
    colour_of_name = dict(zip(colouring.names, colouring.palette, strict=False))
    return [colour_of_name.get(name, style.OTHER) for name in groups.names]


def community_labels(recorded: RecordedReplicate) -> list[Info]:
    """Return the "name" of each community, and the "x", "y" and "radius" of its disc.

    A map has no discs. There the radius is 0, and a name stands in the middle of its community,
    unless most of the seats around that place belong to others.
    """
    layout = recorded.layout
    if layout.communities or "community" not in recorded.attributes:
        return [community._asdict() for community in layout.communities]
    community = np.array(recorded.attributes["community"])[layout.shown]
    names, sizes = np.unique(community[community != ""], return_counts=True)
    labels = []
    for index in np.argsort(-sizes, kind="stable")[:_MAX_LABELS_ON_MAP] if len(names) > 1 else []:
        is_member = community == names[index]
        x, y = np.median(layout.xy[is_member], axis=0).tolist()
        nearest = np.argsort(np.linalg.norm(layout.xy - (x, y), axis=1))[: (sizes[index] + 1) // 2]
        if is_member[nearest].mean() >= 0.75:
            labels.append({"name": str(names[index]), "x": x, "y": y, "radius": 0})
    return labels
