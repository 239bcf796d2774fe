"""Random colours, packaging print, and the patterns of furniture and cloth, as uint8 RGB images."""

from __future__ import annotations

import colorsys
import string
from collections.abc import Sequence

import cv2
import numpy as np

from training.draws import chance, integer, log_uniform, normal, pick, smooth_noise, uniform, weighted

Color = tuple[float, ...]
TILE = 192


def color() -> Color:
    saturation, value = weighted(
        {
            (uniform(0, 0.1), uniform(0.8, 1)): 1.8,  # White.
            (uniform(0, 0.3), uniform(0.06, 0.25)): 1.3,  # Black.
            (uniform(0, 0.15), uniform(0.25, 0.8)): 1,  # Grey.
            (uniform(0.6, 1), uniform(0.4, 1)): 4,  # Vivid.
            (uniform(0.1, 0.6), uniform(0.3, 1)): 2,  # Muted.
        }
    )
    return _from_hsv(uniform(0, 0.17) if chance(0.25) else uniform(), saturation, value)


def grey(low: float = 0.1, high: float = 0.95) -> Color:
    return _from_hsv(uniform(), uniform(0, 0.08), uniform(low, high))


def brown() -> Color:
    """Wood, cardboard or skin, from pale to dark."""
    return _from_hsv(uniform(0.02, 0.11), uniform(0.2, 0.65), uniform(0.25, 0.95))


def plain(base: Color | None = None) -> np.ndarray:
    return _mottled(np.full((16, 16, 3), base or color(), np.uint8), uniform(0, 0.04), 6)


def skin(base: Color | None = None) -> np.ndarray:
    """Of a fruit, a sponge or a soft toy: two colours that run into each other."""
    base = base or color()
    share = (smooth_noise((48, 48), log_uniform(2, 30)) * uniform(0.1, 0.6) + uniform(-0.2, 0.4)).clip(0, 1)
    return (base + share[..., None] * np.subtract(color(), base) * uniform(0.2, 1)).astype(np.uint8)


def banded(base: Color | None = None) -> np.ndarray:
    """Rings of colour along a pen, a tool or a bottle."""
    image = np.full((48, 2, 3), base or color(), np.uint8)
    for _ in range(integer(1, 3)):
        start = pick(0, integer(0, 44))
        image[start : start + integer(3, 24)] = color()
    return image


def palette() -> list[Color]:
    """A brand's colours. The first is the ground."""
    return [color(), color(), color(), grey(0.85, 1), grey(0.05, 0.3)]


def printed(colors: Sequence[Color], height: int = 96, width: int = 96) -> np.ndarray:
    """One face of a package or a book."""
    image = np.full((height, width, 3), colors[0], np.uint8)
    for _ in range(pick(0, 1, 1, 2, 3)):
        _draw_area(image, pick(*colors))
    if chance(0.35):
        rows, columns = _window(image, 0.25, 0.9)
        image[rows, columns] = cv2.resize(photograph(), image[rows, columns].shape[1::-1])
    for _ in range(integer(1, 5)):
        weighted({_draw_word: 4, _draw_small_print: 3, _draw_barcode: 0.7, _draw_badge: 2})(
            image, pick(*colors[1:])
        )
    return image


def labelled(colors: Sequence[Color]) -> np.ndarray:
    """A can, a jar or a bottle: print round its middle, and perhaps a cap of another colour."""
    image = np.full((96, 160, 3), pick(colors[0], color(), grey()), np.uint8)
    top, bottom = pick((3, 93), (integer(8, 45), integer(70, 94)))
    image[top:bottom] = np.hstack([printed(colors, bottom - top, 80) for _ in range(2)])
    if chance(0.6):
        image[: min(integer(3, 16), top)] = color()
    return image


def photograph() -> np.ndarray:
    """Overlapping shapes of all sizes, which have the statistics of a natural picture."""
    image = (color() + smooth_noise((48, 48, 3), 20) * 30).clip(0, 255).astype(np.uint8)
    colors = [color() for _ in range(3)]
    for _ in range(integer(3, 25)):
        axes = log_uniform(1.5, 16, 2).astype(int).tolist()
        shade = (np.array(pick(*colors)) * uniform(0.5, 1.2)).tolist()
        cv2.ellipse(image, (integer(0, 48), integer(0, 48)), axes, uniform(0, 180), 0, 360, shade, -1)
    return _mottled(image, uniform(0, 0.2), log_uniform(1.5, 8))


def surface() -> np.ndarray:
    """A table, a floor or a wall."""
    return weighted({painted: 4, wood: 4, speckled: 1.5, cloth: 1.5, tiled: 0.8})()


def painted(base: Color | None = None) -> np.ndarray:
    image = np.full((TILE, TILE, 3), base or pick(grey(), grey(0.7), color(), brown()), np.uint8)
    return _mottled(image, log_uniform(0.005, 0.07), log_uniform(5, 80))


def wood() -> np.ndarray:
    image = np.full((TILE, TILE, 3), brown(), np.uint8)
    for grain in (1.2, 4, 15):
        image = _mottled(image, log_uniform(0.01, 0.12), grain, uniform(6, 40))
    if chance(0.35):
        for row in range(0, TILE, width := integer(20, 100)):
            image[row : row + width] = (image[row : row + width] * uniform(0.8, 1.1)).clip(0, 255)
            image[row] = image[row] * uniform(0.3, 0.9)
    return image


def speckled() -> np.ndarray:
    return _mottled(painted(), log_uniform(0.05, 0.35), log_uniform(1, 5))


def tiled() -> np.ndarray:
    image, step = painted(), pick(24, 32, 48, 96)
    image[::step] = image[:, ::step] = grey()
    return image


def cloth() -> np.ndarray:
    """Stripes, checks or a repeated motif."""
    side = pick(8, 12, 16, 24, 32, 48)
    base = color()
    ink = tuple(base + np.subtract(color(), base) * uniform(0.2, 1))
    motif: np.ndarray = np.full((side, side, 3), base, np.uint8)
    half, width = side // 2, integer(1, side // 2)
    match pick("stripes", "plaid", "chessboard", "dots", "picture"):
        case "stripes":
            motif[:width] = ink
        case "plaid":
            motif[:width] = motif[:, :width] = ink
        case "chessboard":
            motif[:half, :half] = motif[half:, half:] = ink
        case "dots":
            cv2.circle(motif, (half, half), width // 2 + 1, ink, -1, cv2.LINE_AA)
        case _:
            motif = cv2.addWeighted(motif, 0.5, cv2.resize(photograph(), (side, side)), 0.5, 0)
    return _mottled(np.tile(motif, (TILE // side, TILE // side, 1)), uniform(0, 0.1), log_uniform(1, 30))


def _from_hsv(hue: float, saturation: float, value: float) -> Color:
    return tuple(255 * channel for channel in colorsys.hsv_to_rgb(hue, saturation, value))


def _mottled(image: np.ndarray, strength: float, grain: float, stretch: float = 1.0) -> np.ndarray:
    gain = 1 + strength * smooth_noise(image.shape[:2], grain, stretch)
    return cv2.multiply(image, cv2.merge([gain] * 3), dtype=cv2.CV_8U)


def _window(image: np.ndarray, least: float, most: float) -> tuple[slice, slice]:
    sizes = [max(int(side * uniform(least, most)), 1) for side in image.shape[:2]]
    top, left = (integer(0, side - size) for side, size in zip(image.shape, sizes, strict=False))
    return np.s_[top : top + sizes[0], left : left + sizes[1]]


def _draw_area(image: np.ndarray, ink: Color) -> None:
    height, width = image.shape[:2]
    rows, columns = _window(image, 0.1, 0.6)
    match pick("band", "end", "panel", "sweep", "fade", "frame"):
        case "band":
            (image[rows] if chance(0.5) else image[:, columns])[:] = ink
        case "end":
            (image[: rows.stop - rows.start] if chance(0.5) else image[:, columns.start - columns.stop :])[
                :
            ] = ink
        case "panel":
            image[rows, columns] = ink
        case "sweep":
            center, axes = (pick(0, width), integer(0, height)), (integer(10, 60), integer(20, 90))
            cv2.ellipse(image, center, axes, uniform(0, 180), 0, 360, ink, -1, cv2.LINE_AA)
        case "fade":
            image[:] = image + np.linspace(0, uniform(), height)[:, None, None] * (ink - image.astype(float))
        case _:
            inset = integer(2, 10)
            cv2.rectangle(image, (inset, inset), (width - inset, height - inset), ink, integer(1, 3))


def _word(length: int) -> str:
    return "".join(pick(*string.ascii_letters) for _ in range(length))


def _draw_word(image: np.ndarray, ink: Color) -> None:
    height, width = image.shape[:2]
    scale = log_uniform(0.3, 1.3) * min(height / 48, 1)
    corner = integer(2, width // 3), integer(height // 4, height)
    cv2.putText(image, _word(integer(3, 8)), corner, integer(0, 7), scale, ink, integer(1, 3), cv2.LINE_AA)


def _draw_small_print(image: np.ndarray, ink: Color) -> None:
    block = image[_window(image, 0.15, 0.8)][:: integer(2, 5)]
    cover = (uniform(0.3, 0.8) + normal(0.3, (*block.shape[:2], 1))).clip(0, 1)
    block[:] = block + cover * (ink - block.astype(float))


def _draw_barcode(image: np.ndarray, _: Color) -> None:
    block = image[_window(image, 0.15, 0.35)]
    block[:] = 240
    block[2:-2, 2:-2] = uniform(10, 240, block[2:-2, 2:-2].shape[1])[:, None]


def _draw_badge(image: np.ndarray, ink: Color) -> None:
    center = integer(0, image.shape[1]), integer(0, image.shape[0])
    cv2.ellipse(image, center, (integer(3, 20), integer(3, 14)), 0, 0, 360, ink, pick(-1, -1, 2), cv2.LINE_AA)
