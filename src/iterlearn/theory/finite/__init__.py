"""Exact theory for a scenario's own number of seats: `predict --finite`."""
