"""The `Result` class that `run` returns, and `load`, which opens a saved one."""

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

    `run` and `load` make one. docs/reference/results.md lists the columns.

    Attributes:
        info: The contents of `run.json`: the scenario, the seed, versions and timings.

    Args:
        folder: Where the tables are.
        info: The value of that attribute.
        whole: The sweep that this is one point of.

    Example:
        >>> result = iterlearn.run(iterlearn.Scenario.read("chain").set({"replicates": 20}))
        >>> result.summary.columns[:5].tolist()
        ['generation', 'measure', 'mean', 'sd', 'theory']
        >>> len(result.genealogy())
        26
    """

    def plot(self, measure: str | None = None, ax: "Axes | None" = None) -> "Figure":
        """Plot a `measure` over the generations or, for a sweep, in the last generation.

        Cases are plotted over the generations, in a panel for each point of any sweep.

        If no `measure` is given and few replicates are near their mean, the plot shows the
        distribution of the replicates instead. It is drawn on `ax`, or else on a new figure.
        """
        from iterlearn import plots
        from iterlearn.plots.spread import mean_misleads

        if measure is None and mean_misleads(self):
            return plots.distribution(self, ax=ax)
        if self.swept and "case" not in self.swept:
            return plots.sweep(self, measure, ax=ax)
        return plots.trajectories(self, measure, ax=ax)


def load(folder: str | os.PathLike[str]) -> Result:
    """Open a saved result. It needs neither the scenario's files nor its plug-ins.

    Args:
        folder: A folder that `run` or `Result.save` wrote, in this release or an earlier one.
    """
    return Result(Path(folder), finished_info(Path(folder)))
