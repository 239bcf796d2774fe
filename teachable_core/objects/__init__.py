"""Naming objects, and learning them and their visual words."""
