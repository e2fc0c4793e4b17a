"""The lesson schedules that theory works out. Importing this registers them."""

from iterlearn.models.schedules import schedule
from iterlearn.theory.schedules import cheapest, theorems

__all__ = ["cheapest", "schedule", "theorems"]
