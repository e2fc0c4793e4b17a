"""Measures: one number for each population, from the fields of its learners."""
