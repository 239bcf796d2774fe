"""Choosing an object by pointing, and teaching it from many sides."""
