"""Runs scenarios, in memory or into a folder, in pieces that survive interruption."""
