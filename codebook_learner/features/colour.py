"""Features of an object's colours. They are scaled so that a difference of 1 is just worth noting."""

from __future__ import annotations

import numpy as np

_RGB_TO_LMS = np.array([[0.3811, 0.5783, 0.0402], [0.1967, 0.7244, 0.0782], [0.0241, 0.1288, 0.8444]])
_LOG_LMS_TO_ALPHA_BETA = np.array([[1, 1, -2], [1, -1, 0]]) / np.sqrt([[6], [2]])
ALPHA_BETA_STEP = 0.004
"""About what one 8-bit level changes α or β by, in a mid tone."""

DARK_LEVEL = 44.0
"""Added to each channel before the logarithm, so that the noise of dark pixels does not pass for hue."""
_LOG_LEVELS = np.log((np.arange(256) + DARK_LEVEL) / 128).astype(np.float32)
_OPPONENTS = np.array([[10 / 3, 10 / 3, 10 / 3], [30, -30, 0], [12, 12, -24]], np.float32)
HIGH_SATURATION = 10.0
"""Saturation counts by its logarithm from about here."""
ADAPTATION = 0.4
"""The share of an object's mean tint that is put down to the light, and taken out."""


def alpha_beta(colors: np.ndarray) -> np.ndarray:
    """The paper's feature: (N, 2) α and β of Ruderman's lαβ space, from (N, 3) uint8 RGB."""
    return np.log10(np.maximum(colors, 1) @ _RGB_TO_LMS.T) @ _LOG_LMS_TO_ALPHA_BETA.T


def opponent_colours(colors: np.ndarray) -> np.ndarray:
    """(N, 3) log brightness, red-green and yellow-blue, from (N, 3) uint8 RGB.

    Exposure and white balance shift all of an object's colours nearly alike, so differences survive them.
    """
    return _LOG_LEVELS.take(colors) @ _OPPONENTS.T


def tints(opponents: np.ndarray) -> np.ndarray:
    """(N, 3) opponent colours with less of what light changes most: brightness, high saturation, the mean."""
    saturation = np.hypot(opponents[:, 1:2], opponents[:, 2:]) / HIGH_SATURATION + 1e-6
    tint = np.hstack([opponents[:, :1] / 2, opponents[:, 1:] * (np.arcsinh(saturation) / saturation)])
    return tint - ADAPTATION * tint.mean(axis=0)
