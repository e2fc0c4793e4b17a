"""Network files: reading them as the `file` topology, and writing them."""
