"""Recomputes the claims and figures of published papers, for `iterlearn reproduce`."""
