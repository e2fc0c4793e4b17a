"""Questions that theory answers: predictions, plans for teaching, and fits to data."""
