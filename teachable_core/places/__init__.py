"""The object map in labels and on disk, and what belongs where."""
