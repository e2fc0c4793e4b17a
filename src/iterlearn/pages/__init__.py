"""A result's pictures as files, and its page."""
