"""The messages of a bag."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np

from teachable.readers.libraries import require

COMPRESSED_DEPTH_HEADER = struct.Struct("<iff")
"""What compressedDepth has before its PNG: a format, and two constants for inverse depth."""


class Bag:
    """An open bag, whose compressed images come out as plain ones."""

    def __init__(self, path: Path) -> None:
        highlevel = require("rosbags.highlevel", "Reading bags")
        typesys = require("rosbags.typesys", "Reading bags")
        # Bags recorded before Iron do not carry their message definitions.
        humble = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE)
        with _reporting_damage():
            self._reader = highlevel.AnyReader([path], default_typestore=humble)
            self._reader.open()

    def close(self) -> None:
        self._reader.close()

    def topics(self, *types: str) -> list[str]:
        """The topics that have messages of these `sensor_msgs` types, or of any type if none is given."""
        wanted = {f"sensor_msgs/msg/{name}" for name in types}
        used = (connection for connection in self._reader.connections if connection.msgcount)
        return sorted({each.topic for each in used if not wanted or each.msgtype in wanted})

    def count(self, topic: str) -> int:
        return sum(each.msgcount for each in self._reader.connections if each.topic == topic)

    def first(self, topic: str) -> Any:
        return next(self.messages(topic))[1]

    def messages(self, *topics: str) -> Iterator[tuple[str, Any]]:
        connections = [each for each in self._reader.connections if each.topic in topics]
        with _reporting_damage():
            for connection, _, raw in self._reader.messages(connections):
                message = self._reader.deserialize(raw, connection.msgtype)
                is_compressed = connection.msgtype.endswith("/CompressedImage")
                yield connection.topic, _decompressed(message) if is_compressed else message


@contextmanager
def _reporting_damage() -> Iterator[None]:
    try:
        yield
    except OSError:
        raise
    except Exception as error:  # Each storage format and decompressor raises its own types.
        raise ValueError(
            f"cannot read this bag ({error}). If the recording was interrupted, repair it with "
            "`ros2 bag reindex`, `mcap recover` or `rosbag reindex`"
        ) from error


def _decompressed(message: Any) -> SimpleNamespace:
    """The fields of an Image. One that cannot be decoded has no pixels, and its format as encoding."""
    is_depth = "compressedDepth" in message.format
    content = message.data[COMPRESSED_DEPTH_HEADER.size :] if is_depth else message.data
    pixels = cv2.imdecode(content, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH) if content.size else None
    if pixels is None:
        pixels, encoding = np.zeros((0, 0), np.uint8), message.format
    elif is_depth and message.format.startswith("32FC1"):
        _, scale, offset = COMPRESSED_DEPTH_HEADER.unpack_from(message.data)
        metres = scale / (np.where(pixels > 0, pixels, np.nan) - offset)
        pixels, encoding = metres.astype(np.float32), "32FC1"
    elif pixels.ndim == 3:
        encoding = "bgr8"
    else:
        encoding = "16UC1" if pixels.dtype == np.uint16 else "mono8"
    return SimpleNamespace(
        header=message.header,
        height=pixels.shape[0],
        width=pixels.shape[1],
        encoding=encoding,
        is_bigendian=False,
        step=pixels.strides[0],
        data=pixels.reshape(-1).view(np.uint8),
    )
