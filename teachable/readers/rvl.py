"""RVL, the lossless depth codec of Wilson (2017), as `compressedDepth` frames it."""

from __future__ import annotations

import numpy as np

from object_views.kernel import kernel
from object_views.layouts import MAX_CLOUD_POINTS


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
