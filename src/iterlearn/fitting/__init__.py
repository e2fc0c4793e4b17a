"""Fits scenario keys to dated corpus counts."""
