"""A frame in, object views out."""

from object_views.box import Box
from object_views.crop import Crop
from object_views.explanation import explain_no_objects
from object_views.frame import Frame
from object_views.pointing.cutting import cut_out, find_target
from object_views.segmentation.finder import NetworkSegmenter, find_views
from object_views.segmentation.masks import Segmenter
from object_views.settings import ViewSettings
from object_views.surfaces import Surface
from object_views.tracking.tracker import Tracker
from object_views.view import View
from object_views.warming import warm_up

__all__ = [
    "Box",
    "Crop",
    "Frame",
    "NetworkSegmenter",
    "Segmenter",
    "Surface",
    "Tracker",
    "View",
    "ViewSettings",
    "cut_out",
    "explain_no_objects",
    "find_target",
    "find_views",
    "warm_up",
]
