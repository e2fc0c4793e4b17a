"""The two engines, and `simulate`, which runs a block of replicates on either."""
