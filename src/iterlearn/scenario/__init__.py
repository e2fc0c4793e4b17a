"""Scenarios: their data, their keys, and building them into a `Spec`."""
