"""Pictures of results, as Matplotlib figures. docs/reference/pictures.md explains them.

Each function but `animate` draws on `ax`, or on a new figure, and returns the figure. A new figure
opens no window, so call its `savefig`, or pass an `ax` that you made with pyplot.
"""

from iterlearn.plots.beliefs import belief, posteriors
from iterlearn.plots.descent_chart import ancestry
from iterlearn.plots.flow_chart import flows
from iterlearn.plots.lineage import genealogy
from iterlearn.plots.mappings import classes, mapping
from iterlearn.plots.policies import decisions
from iterlearn.plots.seats import animate, network
from iterlearn.plots.series import trajectories
from iterlearn.plots.spread import distribution
from iterlearn.plots.sweeps import sweep
from iterlearn.plots.theory import joint_posterior, joint_prior, schedules, transition_diagram

__all__ = [
    "ancestry", "animate", "belief", "classes", "decisions", "distribution", "flows", "genealogy",
    "joint_posterior", "joint_prior", "mapping", "network", "posteriors", "schedules", "sweep",
    "trajectories", "transition_diagram",
]  # fmt: skip
