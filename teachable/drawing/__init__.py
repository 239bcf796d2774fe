"""Pictures of frames, of views and of the object map, for people to look at."""

from teachable.drawing.annotation import annotate
from teachable.drawing.portraits import portrait
from teachable.drawing.top_view import map_picture

__all__ = ["annotate", "map_picture", "portrait"]
