"""Rules turn a lesson into a belief."""
