"""Where the objects are in the picture."""

from __future__ import annotations

from collections.abc import Mapping

from std_msgs.msg import Header
from teachable_perception.msg import Outline, OutlineArray, Polygon2D

from object_views import View


def outlines_message(views: Mapping[int, View], header: Header, width: int, height: int) -> OutlineArray:
    outlines = [outline_message(key, view) for key, view in views.items() if view.crop]
    return OutlineArray(header=header, frame_width=width, frame_height=height, outlines=outlines)


def outline_message(object_id: int, view: View) -> Outline:
    if view.crop is None:
        return Outline(id=object_id)
    left, top, right, bottom = view.crop.bounds
    parts = [Polygon2D(u=part[:, 0].tolist(), v=part[:, 1].tolist()) for part in view.crop.outline()]
    return Outline(id=object_id, left=left, top=top, right=right, bottom=bottom, parts=parts)
