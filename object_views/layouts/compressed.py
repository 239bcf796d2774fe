"""The `compressed` and `compressedDepth` images of image_transport, as plain ones."""

from __future__ import annotations

import struct
from types import SimpleNamespace
from typing import Any

import cv2
import numpy as np

from object_views.kernel import kernel
from object_views.layouts.images import DEPTH_ENCODINGS
from object_views.layouts.messages import MAX_CLOUD_POINTS, LayoutError
from object_views.layouts.pictures import PictureSizeError, decode_picture

JPEG_DEPTH = "JPEG"
"""The encoding given to depth that went through JPEG, which keeps 8 lossy bits."""
_DEPTH_HEADER = struct.Struct("<iff")
"""What compressedDepth has before its PNG or RVL: a format, and two constants for inverse depth."""


def decompress_image(message: Any, topic: str) -> SimpleNamespace:
    """Return the fields of an Image. One that cannot be decoded has no pixels, and its format as encoding."""
    is_depth, source = "compressedDepth" in message.format, message.format.partition(";")[0].strip()
    content = np.frombuffer(message.data, np.uint8)[_DEPTH_HEADER.size * is_depth :]
    if is_depth and "rvl" in message.format:
        pixels = decode_rvl(content)
    else:
        try:
            pixels = decode_picture(content.tobytes(), cv2.IMREAD_ANYCOLOR | cv2.IMREAD_ANYDEPTH)
        except PictureSizeError:
            raise
        except LayoutError:
            pixels = None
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


def decode_rvl(content: np.ndarray) -> np.ndarray | None:
    """Return the (H, W) uint16 image in bytes of width, height and code; None if they are damaged."""
    words = np.frombuffer(content[: len(content) // 4 * 4].tobytes(), "<u4").astype(np.int64)
    if len(words) < 3 or not 0 < int(words[0]) * int(words[1]) <= MAX_CLOUD_POINTS:
        return None
    pixels = np.zeros((words[1], words[0]), np.uint16)
    return pixels if _fill(_numbers(words[2:]), pixels.reshape(-1)) else None


@kernel
def _numbers(words: np.ndarray) -> np.ndarray:
    """Return the coded numbers. A nibble holds 3 bits, the lowest first, and whether more follow."""
    numbers = np.empty(8 * len(words), np.int32)
    count = value = shift = 0
    for word in words:
        for position in range(28, -1, -4):
            nibble = word >> position & 15
            value |= (nibble & 7) << shift
            shift = min(shift + 3, 27)
            if nibble < 8:
                numbers[count] = value
                count, value, shift = count + 1, 0, 0
    return numbers[:count]


@kernel
def _fill(numbers: np.ndarray, pixels: np.ndarray) -> bool:
    """Each run is a count of holes, a count of pixels, and for each pixel its zigzag-coded change."""
    read = written = depth = 0
    while written < len(pixels) and read + 2 <= len(numbers):
        written, count, read = written + numbers[read], numbers[read + 1], read + 2
        if written + count > len(pixels) or read + count > len(numbers):
            return False
        for offset in range(count):
            code = numbers[read + offset]
            depth += -(code + 1) // 2 if code & 1 else code // 2
            pixels[written + offset] = depth
        read, written = read + count, written + count
    return written == len(pixels)
