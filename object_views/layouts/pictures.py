"""Pictures in compressed formats, whose size is checked before they are unpacked."""

from __future__ import annotations

import io
import warnings

import cv2
import numpy as np
from PIL import Image

from object_views.layouts.messages import MAX_CLOUD_POINTS, LayoutError

_NO_PICTURE = "not an image, or one cut short"


class PictureSizeError(LayoutError):
    """A picture has more pixels than a frame may."""


def check_picture_size(width: int, height: int) -> None:
    if width * height > MAX_CLOUD_POINTS:
        raise PictureSizeError(
            f"{width} × {height} pixels are over the limit of {MAX_CLOUD_POINTS}; scale the picture down"
        )


def decode_picture(content: bytes, flags: int) -> np.ndarray:
    """As `cv2.imdecode`, but raise a `LayoutError` for what is no picture, or too large a one."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            size = Image.open(io.BytesIO(content), formats=("PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM")).size
    except Image.DecompressionBombError as error:
        raise PictureSizeError(f"its pixels are far over the limit of {MAX_CLOUD_POINTS}") from error
    except (OSError, ValueError) as error:
        raise LayoutError(_NO_PICTURE) from error
    check_picture_size(*size)
    if (picture := cv2.imdecode(np.frombuffer(content, np.uint8), flags)) is None:
        raise LayoutError(_NO_PICTURE)
    return picture
