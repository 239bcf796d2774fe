"""Pictures of frames and of views, for people to look at."""

from teachable.drawing.annotation import annotate
from teachable.drawing.portraits import portrait

__all__ = ["annotate", "portrait"]
