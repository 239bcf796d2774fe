"""Where each thing is: one lasting entry for each, in a fixed frame."""

from object_map.absence.depth_sample import DepthSample
from object_map.entries.entry import Entry
from object_map.mapping import ObjectMap
from object_map.sighting import Sighting

__all__ = ["DepthSample", "Entry", "ObjectMap", "Sighting"]
