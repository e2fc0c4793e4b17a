"""What can be learned. A language is one file here, and one import in `agents/__init__.py`."""
