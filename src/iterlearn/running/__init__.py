"""Runs scenarios into a folder, in pieces that survive interruption."""
