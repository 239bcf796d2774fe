"""Convex parts joined into whole things."""
