"""Walls, floors and the surfaces that carry things, by shape and by colour."""
