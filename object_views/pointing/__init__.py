"""The thing that a person points at."""
