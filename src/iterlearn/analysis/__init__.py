"""Answers questions from theory alone: predictions, exact distributions and lesson plans."""
