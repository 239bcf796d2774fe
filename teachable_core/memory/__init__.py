"""The memory on disk: one SQLite file for each node. `schema.py` describes the format."""
