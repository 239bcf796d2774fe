"""Features of an object's colours. They are scaled so that a difference of 1 is just worth noting."""

from __future__ import annotations

import numpy as np

_RGB_TO_LMS = np.array([[0.3811, 0.5783, 0.0402], [0.1967, 0.7244, 0.0782], [0.0241, 0.1288, 0.8444]])
_LOG_LMS_TO_ALPHA_BETA = np.array([[1, 1, -2], [1, -1, 0]]) / np.sqrt([[6], [2]])
ALPHA_BETA_STEP = 0.004
"""About what one 8-bit level changes α or β by, in a mid tone."""

DARK_LEVEL = 24.0
"""Added to each channel before the logarithm, so that the noise of dark pixels does not pass for hue."""
_LOG_LEVELS = np.log((np.arange(256) + DARK_LEVEL) / 128).astype(np.float32)
_OPPONENTS = np.array([[10 / 3, 10 / 3, 10 / 3], [30, -30, 0], [12, 12, -24]], np.float32)


def alpha_beta(colors: np.ndarray) -> np.ndarray:
    """The paper's feature: (N, 2) α and β of Ruderman's lαβ space, from (N, 3) uint8 RGB."""
    return np.log10(np.maximum(colors, 1) @ _RGB_TO_LMS.T) @ _LOG_LMS_TO_ALPHA_BETA.T


def opponent_colours(colors: np.ndarray) -> np.ndarray:
    """(N, 3) log brightness, red-green and yellow-blue, from (N, 3) uint8 RGB.

    Exposure and white balance shift all of an object's colours nearly alike, so differences survive them.
    """
    return _LOG_LEVELS.take(colors) @ _OPPONENTS.T


def contrasts(opponents: np.ndarray) -> np.ndarray:
    """(N, 3) differences from the object's mean colour, finely resolved where they are small."""
    centre = np.full(len(opponents), 1 / len(opponents), np.float32) @ opponents
    return 4 * np.arcsinh((opponents - centre) * np.array([0.5, 1, 1], np.float32))


def textures(patches: np.ndarray, surroundings: np.ndarray, squared_brightness: np.ndarray) -> np.ndarray:
    """(P, 4): how each patch's colour stands out from its surroundings', and how its brightness varies."""
    grain = np.sqrt(np.maximum(squared_brightness - patches[:, 0] ** 2, 0))
    return 2 * np.column_stack([np.arcsinh(3 * (patches - surroundings)), np.log(grain + 0.1)])
