"""What a run produces: its format, its tables, and where they are kept."""
