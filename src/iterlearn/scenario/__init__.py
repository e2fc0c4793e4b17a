"""Reads scenarios, checks their keys, and builds each into a `Spec` that can be simulated."""
