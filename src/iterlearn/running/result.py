"""What `run` and `load` return."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

from iterlearn.results.data import ResultData
from iterlearn.results.format import finished_info

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


class Result(ResultData):
    """The tables of a run, as pandas frames that are read when first used.

    `run` and `load` make one. docs/results.md lists the columns.

    Args:
        folder: Where the tables are.
        info: What `run.json` holds: the scenario, the seed, versions and timings.
        whole: The sweep that this is one point of.

    Example:
        >>> result = iterlearn.run(iterlearn.Scenario.read("chain").set({"replicates": 20}))
        >>> result.summary.columns[:5].tolist()
        ['generation', 'measure', 'mean', 'sd', 'theory']
        >>> len(result.genealogy())
        26
    """

    def plot(self, measure: str | None = None, ax: "Axes | None" = None) -> "Figure":
        """A `measure`'s trajectories or, for a sweep, its last generation. It may draw on `ax`.

        With no `measure`, it shows how the replicates are spread if their mean would mislead.
        """
        from iterlearn import plots
        from iterlearn.plots.spread import mean_misleads

        if measure is None and mean_misleads(self):
            return plots.distribution(self, ax=ax)
        return (plots.sweep if self.swept else plots.trajectories)(self, measure, ax=ax)


def load(folder: str | os.PathLike[str]) -> Result:
    """Open a saved result. It needs neither the scenario's files nor its plug-ins.

    Args:
        folder: One that `run` or `Result.save` wrote, in this release or an earlier one.
    """
    return Result(Path(folder), finished_info(Path(folder)))
