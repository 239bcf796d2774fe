"""Colour spaces."""

from __future__ import annotations

import numpy as np

_RGB_TO_LMS = np.array([[0.3811, 0.5783, 0.0402], [0.1967, 0.7244, 0.0782], [0.0241, 0.1288, 0.8444]])
_LOG_LMS_TO_ALPHA_BETA = np.array([[1, 1, -2], [1, -1, 0]]) / np.sqrt([[6], [2]])

DARK_LEVEL = 24.0
"""Added to each channel before the logarithm, so that the noise of dark pixels does not pass for hue."""
_LOG_LEVELS = np.log(np.arange(256) + DARK_LEVEL).astype(np.float32) - np.float32(np.log(128))
_OPPONENTS = np.array([[10 / 3, 10 / 3, 10 / 3], [30, -30, 0], [12, 12, -24]], np.float32)


def alpha_beta(colors: np.ndarray) -> np.ndarray:
    """The paper's feature: (N, 2) α and β of Ruderman's lαβ space, from (N, 3) uint8 RGB."""
    return np.log10(np.maximum(colors, 1) @ _RGB_TO_LMS.T) @ _LOG_LMS_TO_ALPHA_BETA.T


def opponent_colours(colors: np.ndarray) -> np.ndarray:
    """(N, 3) log brightness, red-green and yellow-blue, from (N, 3) uint8 RGB.

    Exposure and shading move only the first, and white balance shifts all colours alike.
    """
    return _LOG_LEVELS[colors] @ _OPPONENTS.T
