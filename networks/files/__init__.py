"""Read network files for the `file` topology, and write networks to files.

`read.py` is the entry point. It asks `formats.py` for the format and calls that format's reader.
Every reader's result ends up as an `Edges`, from which `read.py` builds the `Network`.
"""
