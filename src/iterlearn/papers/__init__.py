"""Recomputes the claims and figures of both papers."""
