"""Estimates the keys of a scenario from data, by maximum likelihood.

There are two entry points:

- `fit.py` fits a change to dated corpus counts. It reads them with `corpus.py` and `dates.py`,
  scores a scenario with `trajectories.py` and `likelihood.py`, tests a null hypothesis with
  `bootstrap.py`, and words the outcome with `variability.py` and `verdict.py`.
- `learners.py` fits learners to an experiment, and scores a scenario with `answers.py`.

Both read tables with `columns.py`, vary the free keys with `free.py`, maximise with `search.py`,
and write their files with `saving.py`.
"""
