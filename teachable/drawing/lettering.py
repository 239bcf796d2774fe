"""Text of any script, as pixels."""

from __future__ import annotations

import subprocess
from contextlib import suppress
from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw, ImageFont

USUAL_FONT = "DejaVuSans.ttf"
FIRST_UNUSUAL_CHARACTER = "\u0530"
"""The usual font has Latin, Greek and Cyrillic, which end here."""


@lru_cache(maxsize=512)
def lettering(text: str, size: int) -> np.ndarray:
    """(h, w) float32 coverage, from 0 to 1, of one line of text in a margin."""
    text = " ".join(text.split())
    font = _font(frozenset(letter for letter in text if letter >= FIRST_UNUSUAL_CHARACTER), size)
    if not isinstance(font, ImageFont.FreeTypeFont):
        text = text.encode("latin-1", "replace").decode("latin-1")  # All that Pillow's bitmap font has.
    margin = size // 3
    image = Image.new("L", (font.getmask(text).size[0] + 2 * margin + 1, size + 2 * margin))
    ImageDraw.Draw(image).text((margin, image.height / 2), text, fill=255, font=font, anchor="lm")
    return np.asarray(image, np.float32) / 255


@lru_cache(maxsize=64)
def _font(unusual: frozenset[str], size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if unusual:
        with suppress(OSError, subprocess.SubprocessError):
            return ImageFont.truetype(_installed_font_with(unusual), size)
    with suppress(OSError):
        return ImageFont.truetype(USUAL_FONT, size)
    return ImageFont.load_default()


def _installed_font_with(letters: frozenset[str]) -> str:
    codes = " ".join(f"{ord(letter):x}" for letter in sorted(letters))
    command = ["fc-match", "--format=%{file}", f"sans:charset={codes}"]
    return subprocess.run(command, capture_output=True, text=True, check=True, timeout=2).stdout
