"""`CompressedImage` messages as plain ones."""

from __future__ import annotations

import struct
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np

from object_views.layouts.images import DEPTH_ENCODINGS
from teachable.readers.rvl import decode_rvl

JPEG_DEPTH = "JPEG"
"""The encoding given to depth that went through JPEG, which keeps 8 lossy bits."""

_DEPTH_HEADER = struct.Struct("<iff")
"""What compressedDepth has before its PNG or RVL: a format, and two constants for inverse depth."""


def decompress_image(message: Any, topic: str) -> SimpleNamespace:
    """Return the fields of an Image. One that cannot be decoded has no pixels, and its format as encoding."""
    is_depth, source = "compressedDepth" in message.format, message.format.partition(";")[0].strip()
    content = message.data[_DEPTH_HEADER.size :] if is_depth else message.data
    if is_depth and "rvl" in message.format:
        pixels = decode_rvl(content)
    else:
        pixels = cv2.imdecode(content, cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH) if content.size else None
    is_jpeg = "jpeg" in message.format or "jpg" in message.format
    is_grey = pixels is not None and pixels.ndim == 2
    if is_jpeg and (source in DEPTH_ENCODINGS or ("depth" in topic and is_grey)):
        pixels, encoding = np.zeros((0, 0), np.uint8), JPEG_DEPTH
    elif pixels is None:
        pixels, encoding = np.zeros((0, 0), np.uint8), message.format
    elif is_depth and source == "32FC1":
        _, scale, offset = _DEPTH_HEADER.unpack_from(message.data)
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
