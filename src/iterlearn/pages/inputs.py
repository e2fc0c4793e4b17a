"""Lets a page that is sent to someone else do without the author's files and folders.

The page names a file without the folders above it. Where it can, it also writes a network that came
from a file into the scenario that it saves.
"""

from typing import cast

from iterlearn.pages.wording import as_table
from iterlearn.results.data import ResultData, reader_of
from iterlearn.results.format import Info
from iterlearn.results.labels import short_paths, with_paths

_MOST_ARROWS = 50_000  # more would add megabytes to the page


def without_folders(result: ResultData, keys: Info) -> Info:
    """Return some of a scenario's keys, with the result's input files named by `short_paths`."""
    return cast(Info, with_paths(keys, short_paths(result.info.get("inputs", {}))))


def text_without_folders(result: ResultData, text: str) -> str:
    """Return a message or a title, with the result's input files named by `short_paths`."""
    paths = short_paths(result.info.get("inputs", {}))
    for path in sorted(paths, key=len, reverse=True):  # one path may begin with another
        text = text.replace(path, paths[path])
    return text


def scenario_to_share(result: ResultData) -> Info:
    """Return the keys of a scenario that repeats the run, and needs as few files as possible."""
    scenario = without_folders(result, result.info["scenario"])
    return scenario | {"network": _listed_network(result)} if replaced_files(result) else scenario


def replaced_files(result: ResultData) -> list[str]:
    """List the input files that `scenario_to_share` does without, by listing their network.

    There are none if the network was not recorded, is very large, or is not the run's only one.
    """
    scenario, reader = result.info["scenario"], reader_of(result)
    network = as_table(scenario.get("network", "chain"))
    if network["kind"] not in ("file", "places") or not reader.has_table("edges"):
        return []
    settings = [
        each.get("set", {}) for key in ("changes", "cases") for each in scenario.get(key, ())
    ]
    varied = [key for table in (scenario.get("sweep", {}), *settings) for key in table]
    if any("network" in key.split(".") or key == "changes" for key in varied):
        return []
    if len(reader.table("edges")) > _MOST_ARROWS * len(result.info["points"]):
        return []
    return [network[key] for key in ("path", "nodes") if isinstance(network.get(key), str)]


def _listed_network(result: ResultData) -> Info:
    """Return the recorded network as the keys of a network of the kind `graph`."""
    reader = reader_of(result)
    # Every point of a sweep has recorded the same network.
    seats = reader.table("seats").drop_duplicates("seat")
    edges = reader.table("edges").drop_duplicates(["teacher", "learner"])
    return {
        "kind": "graph",
        "nodes": seats["seat"].tolist(),
        "edges": edges[["teacher", "learner", "weight"]].to_numpy().tolist(),
        "attributes": {
            column.removeprefix("attribute:"): seats[column].tolist()
            for column in seats.columns
            if column.startswith("attribute:")
        },
    }
