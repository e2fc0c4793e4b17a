"""The built-in languages. Each is one file here, with one import in `agents/__init__.py`."""
