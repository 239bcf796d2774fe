"""The entries: what each knows of its thing, and which of them exist."""
