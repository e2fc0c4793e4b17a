"""The sums, matrices and flows from which the solvers are built."""
