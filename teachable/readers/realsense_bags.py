"""What the RealSense Viewer records in place of TF and of a fixed unit."""

from __future__ import annotations

import numpy as np

from teachable.readers.bag_messages import Bag
from teachable.readers.bag_transforms import transform_numbers
from teachable.readers.trajectory import pose_matrix

_IMAGE = "/image/data"


def viewer_depth_to_color(bag: Bag, depth_topic: str, color_topic: str) -> np.ndarray | None:
    """Each STREAM/tf/N holds the transform from the device's reference N to that stream."""
    topics = bag.topics("Transform")
    depth, color = (f"{topic.removesuffix(_IMAGE)}/tf/" for topic in (depth_topic, color_topic))
    for topic in topics:
        if topic.startswith(depth) and (other := color + topic.removeprefix(depth)) in topics:
            to_depth, to_color = (pose_matrix(transform_numbers(bag.first(each))) for each in (topic, other))
            return to_color @ np.linalg.inv(to_depth)
    return None


def viewer_depth_scale(bag: Bag, depth_topic: str) -> float | None:
    sensor = depth_topic.removesuffix(_IMAGE).rpartition("/")[0]
    topic = f"{sensor}/option/Depth Units/value"
    return float(bag.first(topic).data) if topic in bag.topics("Float32") else None
