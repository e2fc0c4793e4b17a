"""Turns a saved result into picture files, a write-up in `methods.md`, and `report.html`."""
