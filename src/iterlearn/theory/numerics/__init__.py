"""The numerical building blocks that several solvers share."""
