"""Measures turn the columns of a population's learners into numbers, such as `share:EP`."""
