"""Where each thing is: one lasting entry for each, in a fixed frame."""

from object_map.absence import DepthSample
from object_map.entry import Entry, Sighting
from object_map.mapping import ObjectMap

__all__ = ["DepthSample", "Entry", "ObjectMap", "Sighting"]
