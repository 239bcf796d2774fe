"""The part of `views_node` that has `models_node` segment a frame now and then, and never waits for it."""

from __future__ import annotations

import time

import numpy as np
from std_msgs.msg import Header

from object_views.grid.grid import Grid
from object_views.layouts import Intrinsics, decode_labels
from object_views.tracking.video import VideoSegmenter
from teachable.errors import RequestError
from teachable_ros.conversion.sensors import camera_info_message, image_message
from teachable_ros.pretrained.link import ModelsLink
from teachable_ros.runtime.managed_node import ManagedNode


class KeyFrames:
    """Keeps `models_node` busy for at most half of the time, since it has other requests to answer."""

    def __init__(self, node: ManagedNode) -> None:
        self._node, self._models = node, ModelsLink(node, "segment_frame")
        self._not_before = 0.0

    def start(self) -> None:
        self._models.start()

    def offer(self, video: VideoSegmenter) -> None:
        """Send the last frame, if one is wanted."""
        if (
            video.last
            and video.wants_key_frame
            and time.monotonic() > self._not_before
            and self._models.model_id
        ):
            self._not_before = float("inf")
            self._models.begin(self._segment, video, video.last.grid)

    async def _segment(self, video: VideoSegmenter, grid: Grid) -> None:
        start, (left, across, top, down) = time.monotonic(), grid.raster.rays.tolist()
        camera = Intrinsics(*grid.raster.shape[::-1], 1 / across, 1 / down, -left / across, -top / down)
        try:
            reply = await self._models.call(
                "segment_frame",
                picture=image_message(grid.pixels.colors, Header()),
                depth=image_message(
                    np.rint(1000 * grid.pixels.depth.clip(max=65)).astype(np.uint16), Header()
                ),
                camera=camera_info_message(camera, Header()),
            )
            video.use_key_frame(grid, decode_labels(reply.labels, grid.raster.shape).astype(np.uint16))
        except RequestError as error:
            self._node.health.problem("models", f"A key frame did without SAM. {error}")
        finally:
            self._not_before = 2 * time.monotonic() - start
