"""Pictures in compressed formats, whose size is checked before they are unpacked."""

from __future__ import annotations

import io
import warnings

import cv2
import numpy as np
from PIL import Image, ImageOps

from object_views.layouts.messages import MAX_CLOUD_POINTS, LayoutError

MAX_PHOTOGRAPH_PIXELS = 2**26
_FORMATS = "PNG", "JPEG", "BMP", "TIFF", "WEBP", "PPM"
_NO_PICTURE = "not an image, or one cut short"


class PictureSizeError(LayoutError):
    """A picture has more pixels than a frame may."""


def check_picture_size(width: int, height: int, most: int = MAX_CLOUD_POINTS) -> None:
    if width * height > most:
        raise PictureSizeError(
            f"{width} × {height} pixels are over the limit of {most}; scale the picture down"
        )


def open_picture(
    content: bytes, most_pixels: int = MAX_CLOUD_POINTS, more_formats: tuple[str, ...] = ()
) -> Image.Image:
    """Read no more than a picture's header. What is no picture, or too large a one, is a `LayoutError`."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Image.DecompressionBombWarning)
            picture = Image.open(io.BytesIO(content), formats=_FORMATS + more_formats)
    except Image.DecompressionBombError as error:
        raise PictureSizeError(f"its pixels are far over the limit of {most_pixels}") from error
    except (OSError, ValueError) as error:
        raise LayoutError(_NO_PICTURE) from error
    check_picture_size(*picture.size, most_pixels)
    return picture


def upright_rgba(picture: Image.Image, turn: bool = True) -> np.ndarray:
    """Return (H, W, 4) uint8, turned as its EXIF tag says."""
    try:
        picture = (turn and ImageOps.exif_transpose(picture)) or picture
        if picture.mode.startswith("I"):  # Pillow would clip 16 bits of grey.
            picture = Image.fromarray((np.asarray(picture) >> 8).astype(np.uint8))
        return np.array(picture.convert("RGBA"))
    except (OSError, ValueError, SyntaxError) as error:
        raise LayoutError(_NO_PICTURE) from error


def decode_photograph(content: bytes, side: int) -> np.ndarray:
    """Return upright RGBA, also from HEIC. A JPEG may come smaller, with `side` pixels or more."""
    import pi_heif  # Loading it takes a while, and no camera needs it.

    pi_heif.register_heif_opener()
    picture = open_picture(content, MAX_PHOTOGRAPH_PIXELS, ("HEIF",))
    picture.draft(None, (side, side))
    return upright_rgba(picture)


def decode_picture(content: bytes, flags: int) -> np.ndarray:
    """As `cv2.imdecode`, with the checks of `open_picture`."""
    open_picture(content)
    if (picture := cv2.imdecode(np.frombuffer(content, np.uint8), flags)) is None:
        raise LayoutError(_NO_PICTURE)
    return picture
