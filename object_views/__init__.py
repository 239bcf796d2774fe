"""A frame in, object views out."""

from object_views.box import Box
from object_views.frame import Frame
from object_views.view import View

__all__ = ["Box", "Frame", "View"]
