"""Frames and views as pictures."""
