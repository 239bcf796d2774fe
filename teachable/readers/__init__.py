"""Frames and object views from files: PCD, PLY, depth images, Washington crops and ROS bags."""

from teachable.readers.files import ReadError
from teachable.readers.frames import read_frames
from teachable.readers.views import LabelledPath, find_labelled_views, read_view

__all__ = ["LabelledPath", "ReadError", "find_labelled_views", "read_frames", "read_view"]
