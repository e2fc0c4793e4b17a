"""Redraws the manual's pictures: python docs/draw.py"""

from pathlib import Path

import iterlearn
from iterlearn import plots

HERE = Path(__file__).parent

many = iterlearn.Scenario.read("portuguese").set({"replicates": 1000, "engine": "array"})
plots.trajectories(iterlearn.run(many), "share:EP").savefig(HERE / "trajectories.png", dpi=130)
dialects = iterlearn.run(iterlearn.Scenario.read("dialects").set({"replicates": 1}))
shares = dialects.replicates["share:EP"]
plots.network(dialects, int((shares - 0.5).abs().idxmin())).savefig(HERE / "network.png", dpi=130)
plots.classes(iterlearn.run("kirby-2015")).savefig(HERE / "classes.png", dpi=130)
