"""The part of the camera's picture that shows an object."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from object_views.frame import as_colors

MARGIN = 0.15
"""A crop reaches beyond its object, on each side, by this share of the object's longer side."""
_SPECK = 8  # Pixels.


@dataclass(frozen=True, eq=False)
class Crop:
    """The camera's own pixels in and round an object. Thinning a view leaves them as they are.

    Attributes:
        left, top: The pixel (u, v) of the frame, as the camera sent it, at which the crop begins.
        mask: (h, w) bool, true on the object.
        image: (h, w, 3) uint8 RGB; None if the camera sends no colour.
    """

    left: int
    top: int
    mask: np.ndarray
    image: np.ndarray | None = None

    def __post_init__(self) -> None:
        mask = np.asarray(self.mask, bool)
        if mask.ndim != 2 or not mask.any():
            raise ValueError(f"a crop's mask must be an image with a true pixel, got shape {mask.shape}")
        image = None if self.image is None else as_colors(self.image)
        if image is not None and image.shape[:-1] != mask.shape:
            raise ValueError(f"a crop's image must have its mask's shape, {mask.shape}, got {image.shape}")
        vars(self).update(left=int(self.left), top=int(self.top), mask=mask, image=image)

    @classmethod
    def around(
        cls, mask: np.ndarray, left: int, top: int, shape: tuple[int, ...], picture: np.ndarray | None
    ) -> Crop:
        """Return the crop round a `mask` that begins at pixel (`left`, `top`) of a `picture` of `shape`."""
        (height, width), margin = mask.shape, round(MARGIN * max(mask.shape))
        first_row, first_column = max(top - margin, 0), max(left - margin, 0)
        end_row, end_column = min(top + height + margin, shape[0]), min(left + width + margin, shape[1])
        padded = np.zeros((end_row - first_row, end_column - first_column), bool)
        padded[top - first_row :, left - first_column :][:height, :width] = mask
        image = None if picture is None else picture[first_row:end_row, first_column:end_column].copy()
        return cls(first_column, first_row, padded, image)

    @property
    def bounds(self) -> tuple[int, int, int, int]:
        """The object's left, top, right and bottom in the frame. The last two lie just outside it."""
        rows, columns = (np.flatnonzero(self.mask.any(axis=axis)).tolist() for axis in (1, 0))
        return (
            self.left + columns[0],
            self.top + rows[0],
            self.left + columns[-1] + 1,
            self.top + rows[-1] + 1,
        )

    def outline(self) -> list[np.ndarray]:
        """Return the border of each connected part, largest first, as (k, 2) pixels (u, v) of the frame."""
        mask, corner = self.mask.astype(np.uint8), (self.left, self.top)
        borders = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE, offset=corner)[0]
        borders = sorted(borders, key=cv2.contourArea, reverse=True)
        parts = borders[:1] + [border for border in borders[1:] if cv2.contourArea(border) > _SPECK]
        return [cv2.approxPolyDP(border, 0.8, closed=True)[:, 0] for border in parts]
