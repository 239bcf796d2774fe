"""Measure how well objects are found in labelled frames.

FOLDER holds NAME_depth.png, NAME_color.* and camera.json, with either NAME_label.png, which numbers each
object's pixels from 1, or an objects.json of the form {"NAME": {"mug": [u, v]}}, which gives a pixel on each.
Open3D's usual recipe, a plane and clusters, is scored and timed beside `find_views`.
"""

from teachable.evaluation.segmentation.command import add_arguments, run

__all__ = ["add_arguments", "run"]
