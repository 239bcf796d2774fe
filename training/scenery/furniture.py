"""What is no thing: rooms, tables, shelves, totes, seats and cables."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from teachable.simulation.meshes import Mesh, cuboid, cylinder, tube, turn
from training.draws import chance, integer, log_uniform, normal, pick, smooth_noise, uniform
from training.scenery import textures
from training.scenery.solids import Finish, Solid, blob, matt, metal, plastic, rod, rounded_box, sheet

_CUBE = cuboid((1, 1, 1), textures.plain())
_ALONG_FACES = np.argsort(abs(_CUBE.normals), axis=2, kind="stable")[..., :2]


def board(size: ArrayLike, center: ArrayLike, texture: np.ndarray, repeat: float = 0.6) -> Mesh:
    """A block whose texture repeats every `repeat` metres."""
    corners = (_CUBE.corners - (0, 0, 0.5)) * size
    texture_points = np.take_along_axis(corners, _ALONG_FACES, axis=2) / repeat + 0.5
    return Mesh(corners + center, _CUBE.normals, texture_points, texture)


def varnish() -> Finish:
    mirror = pick(0, uniform(0, 0.05), uniform(0, 0.15))
    return Finish(uniform(0, 0.6), log_uniform(5, 150), mirror, log_uniform(0.1, 1) if chance(0.2) else 1)


def room(floor: float, clear: ArrayLike) -> list[Solid]:
    """A floor at the height `floor`, walls, and furniture outside the rectangle of half-sides `clear`."""
    half = np.array(clear)
    solids = [
        Solid([board((14, 14, 0.02), (0, 0, floor - 0.01), textures.surface(), uniform(0.4, 2))], varnish())
    ]
    for yaw, least in ((0, half[1]), (90, half[0]), (-90, half[0])):
        distance = least + (0.005 if chance(0.3 if yaw == 0 else 0.1) else uniform(0.2, 3.5))
        solids += [solid.moved((0, distance, floor)).turned("z", yaw) for solid in _wall()]
    for _ in range(integer(1, 7)):
        piece = pick(_chair, _chair, _cabinet, _cabinet, _stand, _desk)().turned(
            "z", pick(0, uniform(0, 360))
        )
        side = pick(0, 1, 1)
        place = uniform(-1, 1, 2) * (half + 0.6)
        place[side] = pick(1, 1 if side else -1) * (
            half[side] + piece.size[side] / 2 + log_uniform(0.01, 1.5)
        )
        solids.append(piece.moved((*(place - piece.center[:2]), floor)))
    return solids


def table(size: ArrayLike, height: float, bare: bool = False) -> list[Solid]:
    """With its top at z = 0. It may be two tables side by side, with a mat, a cable or a screen on it."""
    width, depth = np.array(size).tolist()
    texture, repeat, thickness = textures.surface(), log_uniform(0.25, 1.2), uniform(0.015, 0.05)
    texture = np.ascontiguousarray(np.rot90(texture, pick(0, 1)))
    tops = [board((width, depth, thickness), (0, 0, -thickness / 2), texture, repeat)]
    if chance(0.25):
        seam, gap = uniform(-0.3, 0.3) * depth, uniform(0.001, 0.006)
        tops = [
            board(
                (width, end - start - gap, thickness),
                (0, (start + end) / 2, -thickness / 2 - step),
                texture,
                repeat,
            )
            for start, end, step in ((-depth / 2, seam, 0), (seam, depth / 2, uniform(0, 0.003)))
        ]
    elif chance(0.1):  # Four boards round an opening.
        half, outer = log_uniform(0.02, 0.1), max(width, depth) / 2
        center = (outer + half) / 2, (outer - half) / 2, -thickness / 2
        quarter = board((outer - half, outer + half, thickness), center, texture)
        tops = [quarter.turned("z", yaw) for yaw in (0, 90, 180, 270)]
    if chance(0.12):
        size = uniform(0.5, 0.9, 2) * (width, depth)
        tops.append(board((*size, 0.001), (0, 0, 0), textures.surface(), repeat).turned("z", normal(5)))
    solids = [Solid(tops, varnish()), Solid(_legs(width, depth, -height, -thickness), plastic())]
    if not bare and chance(0.15):
        solids.append(cable(uniform(-0.5, 0.5, 2) * (width, depth)))
    if not bare and chance(0.15):
        solids.append(_monitor().turned("z", normal(20)).moved((uniform(-0.4, 0.4) * width, depth / 2, 0)))
    return solids


def cable(start: np.ndarray) -> Solid:
    headings = uniform(0, 7) + np.cumsum(np.convolve(normal(0.5, 40), np.ones(5) / 5, "valid"))
    path = start + np.cumsum(uniform(0.015, 0.035) * np.column_stack([np.cos(headings), np.sin(headings)]), 0)
    radius = uniform(0.0015, 0.004)
    texture = textures.plain(pick(textures.grey(0.03, 0.2), textures.grey()))
    return Solid([tube(np.column_stack([path, np.full(len(path), radius)]), radius, texture)], plastic())


def sofa(width: float, depth: float) -> list[Solid]:
    """A seat or a rumpled blanket at z = 0, with cushions behind and beside it."""
    texture = pick(textures.cloth, textures.speckled, textures.painted)()
    x, y = np.meshgrid(np.linspace(-0.6, 0.6, 40) * width, np.linspace(-0.6, 0.6, 40) * depth)
    folds = smooth_noise(x.shape, uniform(1.5, 6), uniform(1, 4)) * log_uniform(0.001, 0.009)
    meshes = [sheet(np.dstack([x, y, folds]), texture, uniform(1, 4))]
    meshes.append(blob((1.3 * width, 0.3, 0.9), texture, 0.4, 0.03).at(0, depth / 2 + 0.15, 0.05))
    for side in (-1, 1):
        meshes.append(
            blob((0.25, 1.3 * depth, 0.6), texture, 0.4, 0.03).at(side * (width / 2 + 0.13), 0, -0.1)
        )
    return [Solid(meshes, matt())]


def tote(width: float, depth: float, height: float) -> list[Solid]:
    """A moulded bin or an open carton, with a floor of `width` × `depth` at z = 0."""
    if chance(0.35):
        return _open_carton(width, depth, height)
    flare, lip, corner = uniform(0, 0.2) * height, uniform(0.008, 0.03), uniform(0.01, 0.05)
    profile = [(-corner, 0), (-0.006, 0), (0.002, 0.008)]
    ledge, step = uniform(0.4, 0.85), pick(0, uniform(0.004, 0.015))
    profile += [(flare * ledge, height * ledge), (flare * ledge + step, height * ledge + 0.004)]
    top = flare + step
    profile += [(top, height - 0.004), (top + 0.002, height), (top + lip, height), (top + lip, height - 0.02)]
    profile += [(top + 0.005, height - 0.021), (0.008, -0.004)]
    angles = np.radians(
        np.concatenate([np.linspace(0, 90, 5) + 90 * quarter for quarter in range(4)] + [[0]])
    )
    signs = np.array([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)]).repeat(5, axis=0)[: len(angles)]
    centers = signs * (np.array([width, depth]) / 2 - corner / 2)
    outward = np.column_stack([np.cos(angles), np.sin(angles)])
    rings = np.array(
        [np.column_stack([centers + outward * (corner + out), np.full(len(angles), z)]) for out, z in profile]
    )
    texture = textures.painted(textures.color())
    meshes = [sheet(rings[ring : ring + 2], texture) for ring in range(len(rings) - 1)]
    meshes.append(board((width, depth, 0.004), (0, 0, -0.002), texture))
    for along in np.linspace(-0.4, 0.4, pick(0, 0, 2, integer(3, 9))):  # Ribs.
        for side in (-1, 1):
            foot = np.array([along * width, side * (depth + corner) / 2, 0])
            meshes.append(rod(foot, foot + np.array([0, side * flare, height * 0.9]), 0.006, texture))
    if chance(0.4):  # Grips or stickers.
        mark = pick(textures.plain(textures.grey(0.03, 0.2)), textures.printed(textures.palette()))
        for side in (-1, 1):
            center = side * ((width + corner) / 2 + 0.75 * flare), 0, 0.7 * height
            meshes.append(board((0.004, 0.09, 0.03), center, mark, 0.09))
    return [Solid(meshes, plastic())]


def shelf(width: float, depth: float, height: float) -> list[Solid]:
    """Three by three bins, open towards negative y. The middle one has its floor at z = 0."""
    panel = pick(textures.painted(textures.brown()), textures.wood(), textures.painted(), textures.surface())
    is_metal, thickness = chance(0.45), log_uniform(0.004, 0.03)
    plank = textures.painted(textures.grey(0.3)) if is_metal else panel
    lip = pick(0, uniform(0.008, 0.035))
    boards, walls = [], []
    for level in np.arange(-1, 3) * (height + thickness):
        boards.append(board((3.1 * width, depth, thickness), (0, 0, level - thickness / 2), plank))
        if lip:
            boards.append(board((3.1 * width, 0.005, 2 * lip), (0, -depth / 2 - 0.003, level), plank))
    wall, closed = log_uniform(0.004, 0.025), chance(0.75)
    for x in np.array([-1.5, -0.5, 0.5, 1.5]) * (width + wall):
        if closed:
            walls.append(board((wall, depth, 3.2 * height), (x, 0, height / 2), panel))
        if not closed or chance(0.2):
            boards += [board((0.03, 0.03, 4 * height), (x, y, 0), plank) for y in (-depth / 2, depth / 2)]
    if chance(0.85):
        gap = pick(0, 0, uniform(0.002, 0.008))
        for side in (-1, 1):
            center = side * (0.78 * width + gap / 2), depth / 2 + 0.005, height / 2
            walls.append(board((1.56 * width, 0.01, 3.2 * height), center, panel))
    if chance(0.3):  # Price tags.
        tag = textures.printed([textures.grey(0.85), *textures.palette()])
        for x in uniform(-1.5, 1.5, 3) * width:
            walls.append(board((0.07, 0.002, 0.025), (x, -depth / 2 - 0.007, -0.005), tag, 0.07))
    return [Solid(boards, metal() if is_metal else varnish()), *([Solid(walls, matt())] if walls else [])]


def _open_carton(width: float, depth: float, height: float) -> list[Solid]:
    texture = textures.painted(pick(textures.brown(), textures.brown(), textures.grey()))
    meshes, has_flaps = [board((width, depth, 0.004), (0, 0, -0.002), texture)], chance(0.6)
    for yaw, length, out in ((0, width, depth), (90, depth, width), (180, width, depth), (270, depth, width)):
        side = [board((length + 0.01, 0.005, height), (0, 0, height / 2), texture)]
        if has_flaps:
            flap = board((length - 0.01, 0.004, depth / 2), (0, 0, depth / 4), texture)
            side.append(flap.turned("x", -uniform(5, 160)).at(z=height))
        if chance(0.3):
            print_ = textures.printed([tuple(texture[0, 0].tolist()), *textures.palette()])
            side.append(board((0.15, 0.001, height / 2), (0, 0.003, height / 2), print_, 0.15))
        meshes += [mesh.at(y=out / 2 + 0.003).turned("z", yaw) for mesh in side]
    return [Solid(meshes, matt())]


def _legs(width: float, depth: float, bottom: float, top: float) -> list[Mesh]:
    texture, side = textures.plain(pick(textures.grey(), textures.brown())), uniform(0.02, 0.06)
    leg = pick(cuboid((side, side, top - bottom), texture), cylinder(side / 2, top - bottom, texture))
    return [leg.at(x * (width / 2 - side), y * (depth / 2 - side), bottom) for x in (-1, 1) for y in (-1, 1)]


def _wall() -> list[Solid]:
    """Along x, with a skirting board, and posters, sockets or rails."""
    texture = textures.painted() if chance(0.7) else textures.surface()
    meshes = [board((14, 0.02, 5), (0, 0.01, 2.5), texture, uniform(0.5, 2))]
    meshes.append(board((14, 0.025, uniform(0.04, 0.12)), (0, 0, 0.03), textures.painted()))
    for _ in range(integer(0, 5)):
        size = (log_uniform(0.07, 0.8), log_uniform(0.002, 0.02), log_uniform(0.07, 0.8))
        center = uniform(-1.5, 1.5), 0, uniform(0.3, 1.8)
        meshes.append(board(size, center, textures.printed(textures.palette()), max(size)))
    if chance(0.3):
        meshes.append(board((14, uniform(0.03, 0.12), 0.08), (0, 0, uniform(0.7, 1.3)), textures.painted()))
    return [Solid(meshes, matt())]


def _chair() -> Solid:
    texture, top = pick(textures.wood, textures.painted, textures.speckled)(), uniform(0.78, 1.05)
    meshes = [mesh.at(z=0.45) for mesh in rounded_box((0.44, 0.44, uniform(0.02, 0.08)), 0.02, [texture] * 3)]
    if chance(0.5):
        meshes += _legs(0.44, 0.44, 0, 0.44)
        meshes += [board((0.035, 0.03, top - 0.45), (x, 0.2, (top + 0.45) / 2), texture) for x in (-0.2, 0.2)]
        slat = uniform(0.03, 0.1)
        meshes += [
            board((0.4, 0.02, slat), (0, 0.2, z), texture) for z in np.linspace(top, 0.6, integer(1, 4))
        ]
        return Solid(meshes, varnish())
    frame = textures.plain(textures.grey(0.05, 0.6))
    meshes += [blob((0.44, 0.07, 0.45), texture, 0.5).at(0, 0.22, top - 0.2), cylinder(0.025, 0.45, frame)]
    for yaw in range(0, 360, 72):
        spoke = rod((0, 0, 0.1), (0.3, 0, 0.07), 0.018, frame), blob((0.05,) * 3, frame).at(0.3, 0, 0.025)
        meshes += [mesh.turned("z", yaw) for mesh in spoke]
    for x in (-0.25, 0.25):
        meshes += [
            rod((x, 0, 0.45), (x, 0, 0.66), 0.014, frame),
            board((0.05, 0.26, 0.03), (x, 0, 0.67), frame),
        ]
    return Solid(meshes, matt())


def _cabinet() -> Solid:
    size, texture = uniform((0.5, 0.35, 0.6), (1.8, 0.6, 1.8)), pick(textures.wood, textures.painted)()
    meshes, grip = [cuboid(size, texture, 0.8)], textures.plain(textures.grey())
    columns, rows, length = integer(1, 3), integer(1, 4), log_uniform(0.025, 0.2)
    for column, row in np.ndindex(columns, rows):
        center = size * ((column + 0.5) / columns - 0.5, -0.5, (row + 0.5) / rows)
        meshes.append(board((size[0] / columns - 0.008, 0.03, size[2] / rows - 0.008), center, texture))
        meshes.append(board((length, 0.08, 0.018), center, grip))
    return Solid(meshes, varnish())


def _desk() -> Solid:
    width, depth, height = uniform((0.6, 0.5, 0.45), (1.6, 0.8, 0.9))
    top = board((width, depth, 0.03), (0, 0, height), textures.surface())
    screens = [mesh.at(z=height) for mesh in _monitor().meshes] if chance(0.5) else []
    return Solid([top, *_legs(width, depth, 0, height), *screens], varnish())


def _stand() -> Solid:
    """A tripod or a frame of bars."""
    texture, top = textures.plain(textures.grey()), np.array([0, 0, uniform(0.6, 1.4)])
    feet = [turn("z", yaw) @ (uniform(0.1, 0.4), 0, 0) for yaw in (0, 120, 240)]
    bars = [rod(foot, top, uniform(0.008, 0.025), texture) for foot in feet]
    return Solid([*bars, rod(top, top + normal(0.3, 3), 0.02, texture)], plastic())


def _monitor() -> Solid:
    width, shell = uniform(0.48, 0.7), textures.plain(textures.grey(0.03, 0.4))
    screen = pick(
        shell, textures.photograph(), textures.printed([textures.grey(0.9, 1), *textures.palette()])
    )
    middle = 0.12 + 0.3 * width
    meshes = [board((width, 0.04, 0.6 * width), (0, 0, middle), shell), cylinder(0.1, 0.015, shell)]
    meshes += [board((width - 0.03, 0.002, 0.55 * width), (0, -0.021, middle), screen, width)]
    return Solid([*meshes, board((0.06, 0.03, 0.2), (0, 0.02, 0.1), shell)], plastic())
