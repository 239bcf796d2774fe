"""The memory on disk: one SQLite file for each node. `docs/memory.md` describes the format."""
