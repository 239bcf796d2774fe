"""Contexts in labels and on disk."""
