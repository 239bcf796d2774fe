"""Random things that a robot might be taught. Each is in a pose that it can rest in."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace

import cv2
import numpy as np
from scipy.spatial.transform import Rotation

from teachable.simulation.meshes import Mesh, arc, lathe, tube
from training.draws import chance, integer, log_uniform, normal, pick, uniform, weighted
from training.scenery import textures
from training.scenery.solids import Role, Solid, blob, matt, metal, plastic, rod, rounded_box


def carton() -> Solid:
    size = log_uniform((0.02, 0.04, 0.06), (0.09, 0.18, 0.27))
    if chance(0.25):
        size = uniform((0.04, 0.12, 0.17), (0.08, 0.2, 0.3))
    return _on_any_side(Solid(_printed_box(size), pick(plastic(), matt())))


def book() -> Solid:
    width = uniform(0.09, 0.22)
    size = width * uniform(1.1, 1.6), width, log_uniform(0.005, 0.045)
    colors = textures.palette()
    pages = textures.plain(textures.grey(0.75))
    faces = pages, pick(pages, textures.printed(colors, 24)), textures.printed(colors, 96, 128)
    return Solid(rounded_box(size, 0.001, faces), plastic())


def block() -> Solid:
    """A sponge, a case or a device."""
    size = log_uniform((0.03, 0.03, 0.008), (0.18, 0.11, 0.07))
    texture = pick(textures.plain, textures.skin, textures.banded)()
    top = textures.printed(textures.palette()) if chance(0.3) else texture
    meshes = rounded_box(size, log_uniform(0.002, 0.02), (texture, texture, top))
    if chance(0.3):  # A step or a knob.
        other = size * uniform(0.3, 1, 3)
        offset = (size - other) / 2 * (pick(-1, 0, 1), 0, 0) + (0, 0, (size + other)[2] / 2 - 0.002)
        meshes += [mesh.at(*offset) for mesh in rounded_box(other, 0.004, [texture] * 3)]
    return _on_any_side(Solid(meshes, pick(plastic(), matt())))


def can() -> Solid:
    radius, height = log_uniform(0.02, 0.075), log_uniform(0.035, 0.24)
    rim, dent = uniform(0.8, 0.99), pick(0, uniform(0, 0.008))
    side = [(0, 0), (radius * rim, 0), (radius, 0.004), (radius, height - 0.006), (radius * rim, height)]
    top = [(radius * rim, height), (radius * rim - 0.003, height - dent), (0, height - dent)]
    lid = textures.plain(pick(textures.grey(0.5), textures.color()))
    meshes = [lathe(side, _wrapping()), lathe(top, lid)]
    return _standing_or_lying(Solid(meshes, metal() if chance(0.2) else plastic()))


def bottle() -> Solid:
    radius, height = uniform(0.018, 0.05), uniform(0.08, 0.28)
    shoulder, neck = uniform(0.5, 0.8), uniform(0.25, 0.7)
    cap = neck * uniform(1, 1.25)
    profile = [(0, 0), (0.85, 0), (1, 0.03), (uniform(0.8, 1.05), shoulder / 2), (1, shoulder)]
    profile += [((1.3 + neck) / 2.3, (shoulder + 0.88) / 2), (neck, 0.88), (cap, 0.9), (cap, 1), (0, 1)]
    meshes = [lathe(np.array(profile) * (radius, height), _wrapping())]
    if chance(0.2):  # A spray head.
        head = rounded_box(uniform((0.05, 0.02, 0.02), (0.09, 0.035, 0.04)), 0.008, [textures.plain()] * 3)
        meshes += [mesh.at(0.015, 0, height) for mesh in head]
    flatness = pick(1, uniform(0.5, 1))
    return _standing_or_lying(Solid([mesh.scaled(flatness**-0.5, flatness) for mesh in meshes], plastic()))


def cup() -> Solid:
    radius, height = uniform(0.028, 0.055), uniform(0.06, 0.14)
    texture = pick(textures.plain, textures.plain, _wrapping)()
    meshes = _vessel(radius, height, uniform(0.6, 1), uniform(0, 0.4), texture)
    if chance(0.65):
        handle = tube(arc(height * uniform(0.25, 0.36), -100, 100), uniform(0.004, 0.008), texture[:1])
        meshes.append(handle.at(radius * 0.95, 0, height * 0.55))
    return _standing_or_lying(Solid(meshes, plastic()), 0.15)


def dish() -> Solid:
    """A bowl, a plate, a pot or a lunch box."""
    radius = uniform(0.05, 0.125)
    height = pick(uniform(0.012, 0.03), uniform(0.04, 0.08), uniform(0.04, 0.12))
    texture = pick(textures.plain, textures.plain, textures.banded, _wrapping)(
        *([textures.grey(0.8)] if chance(0.4) else [])
    )
    meshes = _vessel(radius, height, uniform(0.4, 0.95), uniform(0, 1), texture)
    if chance(0.1):
        meshes.append(rod((radius, 0, height), (radius + 0.13, 0, height * 1.1), 0.01, textures.plain()))
    solid = Solid(meshes, metal() if chance(0.1) else plastic())
    return solid.turned("x", 180) if chance(0.12) else solid


def glass() -> Solid:
    radius, height = uniform(0.025, 0.045), uniform(0.07, 0.16)
    tint = textures.plain(textures.color() if chance(0.15) else textures.grey(0.7, 1))
    stem = [(0, 0), (0.9, 0), (0.12, 0.05), (0.12, 0.4), (0.8, 0.55), (1, 0.75), (0.85, 1.1)]
    meshes = weighted(
        {
            tuple(_vessel(radius, height, uniform(0.6, 1), uniform(0, 0.3), tint)): 3,
            (lathe(np.array(stem) * (radius, height), tint),): 0.7,
            tuple(bottle().meshes): 3,
            tuple(block().meshes): 0.5,
        }
    )
    solid = Solid([replace(mesh, texture=tint, clear=True) for mesh in meshes], plastic())
    return _standing_or_lying(solid, 0.15)


def fruit() -> Solid:
    texture = textures.skin()
    if chance(0.25):
        radii = uniform(0.012, 0.022) * np.sin(np.linspace(0.25, np.pi - 0.2, 11)) ** 0.5
        bend = uniform(15, 60)
        curve = arc(uniform(0.07, 0.11) / np.radians(bend), -bend, bend)
        return Solid([tube(curve, radii, texture).turned("x", 90)], plastic())
    size = log_uniform(0.04, 0.1) * uniform(0.85, (1.5, 1.1, 1.1))
    return Solid([blob(size, texture, 1, uniform(0, 0.04))], plastic())


def pouch() -> Solid:
    size = uniform((0.1, 0.05, 0.012), (0.24, 0.16, 0.06))
    mesh = blob(size, textures.printed(textures.palette()), uniform(0.3, 0.7), uniform(0.02, 0.1))
    from_above = replace(mesh, texture_points=0.5 + 0.42 * mesh.corners[..., :2] / size[:2] * 2)
    return Solid([from_above], metal() if chance(0.15) else plastic())


def packet() -> Solid:
    """Loose things on a card or in a bag, under clear film."""
    size = uniform((0.1, 0.05, 0.012), (0.25, 0.14, 0.05))
    count, colors = integer(1, 12), [textures.banded() for _ in range(integer(1, 5))]
    radii = np.minimum(size[1] / count, size[2] / 2) * uniform(0.6, 1, 4)
    meshes = [
        rod((-0.45 * size[0], y, z), (0.45 * size[0], y + normal(0.003), z), radii, pick(*colors))
        for y in ((np.arange(count) + 0.5) / count - 0.5) * 0.8 * size[1]
        for z in np.array([-1, 1]) * (size[2] / 2 - radii.max())
    ]
    if chance(0.5):
        card = rounded_box((*size[:2] * 1.2, 0.002), 0.001, [textures.printed(textures.palette())] * 3)
        meshes += [mesh.at(z=-size[2] / 2) for mesh in card]
    film = blob(size * 1.05, textures.plain(textures.grey(0.7, 1)), 0.3, 0.05)
    return Solid(
        [*meshes, replace(film, clear=True)] if chance(0.4) else meshes, metal() if chance(0.2) else plastic()
    )


def keyboard() -> Solid:
    """Or a remote control, or a calculator."""
    length = pick(uniform(0.3, 0.46), uniform(0.12, 0.2))
    shell = textures.plain(pick(textures.grey(0.03, 0.2), textures.grey()))
    top = cv2.resize(shell, (128, 48))
    for row, column in np.ndindex(5, 15):
        top[4 + 8 * row :, 4 + 8 * column :][:6, :6] = (shell[0, 0] * uniform(0.5, 1.6)).clip(0, 255)
    size = length, length * uniform(0.28, 0.45), uniform(0.01, 0.03)
    return Solid(rounded_box(size, 0.005, (shell, shell, top)), plastic())


def pen() -> Solid:
    length, radius = uniform(0.1, 0.2), log_uniform(0.004, 0.013)
    radii = radius * np.array([uniform(0.3, 1), 1, 1, 1, uniform(0.9, 1.2), uniform(0.9, 1.2)])
    return Solid([rod((0, 0, 0), (length, 0, 0), radii, textures.banded())], plastic())


def utensil() -> Solid:
    """Cutlery, a brush or a spatula: a flat handle with a head."""
    length, grip, head = uniform(0.13, 0.25), uniform(0.004, 0.011), uniform(0.008, 0.022)
    is_metal = chance(0.6)
    texture = textures.plain(textures.grey(0.35, 0.9)) if is_metal else textures.banded()
    neck = grip * uniform(0.45, 1)
    widths = [grip * 0.7, grip, grip, neck, neck, neck, (neck + head) / 2, head, head, head * uniform(0.2, 1)]
    tines = chance(0.3)
    end = length * (0.8 if tines else 1)
    meshes = [rod((0, 0, 0), (end, 0, 0), widths[:-1] if tines else widths, texture)]
    if tines:
        meshes += [
            rod((end, y, 0), (length, y, 0), head / 6, texture) for y in np.linspace(-0.8, 0.8, 4) * head
        ]
    thinness = uniform(0.15, 0.5)
    return Solid([mesh.scaled(z=thinness) for mesh in meshes], metal() if is_metal else plastic())


def scissors() -> Solid:
    """Or pliers."""
    blade, ring, grip = uniform(0.05, 0.11), uniform(0.011, 0.02), textures.plain()
    steel, opening, loops = textures.plain(textures.grey(0.3, 0.85)), uniform(6, 20), chance(0.7)
    meshes = []
    for side in (-1, 1):
        handle = rod((0, 0, 0), (-0.1, 0, 0), 0.007, grip)
        if loops:
            handle = tube(arc(ring, 0, 360), 0.004, grip).turned("x", 90).scaled(1.4).at(-0.02 - ring)
        meshes += [
            handle.turned("z", side * (opening + 8)),
            rod((-0.02, 0, 0), (blade, 0, 0), (0.006, 0.006, 0.002), steel).turned("z", side * opening / 4),
        ]
    return Solid([mesh.scaled(z=0.7) for mesh in meshes], plastic())


def tool() -> Solid:
    """A drill, a hammer or a hair dryer: a grip with a head across it, and perhaps a foot."""
    colors = [textures.banded(), textures.plain(), textures.plain(textures.grey(0.05, 0.3))]
    height, thickness = uniform(0.09, 0.2), uniform(0.012, 0.03)
    head = thickness * uniform(0.5, 1.2, 5)
    meshes = [
        rod((0, 0, 0), (uniform(0, 0.03), 0, height), thickness * uniform(0.6, 0.85, 4), pick(*colors)),
        rod((-uniform(0.03, 0.06), 0, height), (uniform(0.04, 0.13), 0, height), head, colors[0]),
    ]
    if chance(0.6):
        meshes += rounded_box(uniform((0.06, 0.05, 0.025), (0.11, 0.07, 0.05)), 0.008, [pick(*colors)] * 3)
        return _standing_or_lying(Solid(meshes, plastic()), 0.5)
    return Solid(meshes, plastic()).turned("x", 90)


def toy() -> Solid:
    """A body with parts that grow out of it."""
    size = log_uniform(0.035, 0.13, 3)
    main = pick(textures.skin, textures.plain, textures.photograph)()
    meshes = [blob(size, main, uniform(0.3, 1), uniform(0, 0.08))]
    for _ in range(integer(1, 6)):
        texture, root = main if chance(0.7) else textures.plain(), uniform(-0.4, 0.4, 3) * size
        if chance(0.5):
            part = blob(size.mean() * uniform(0.3, 0.9, 3), texture, uniform(0.2, 1))
        else:
            part = rod((0, 0, 0), (size.mean() * uniform(0.5, 1), 0, 0), uniform(0.004, 0.016, 3), texture)
        meshes.append(part.transformed(Rotation.from_quat(normal(1, 4)).as_matrix(), root))
    return Solid(meshes, pick(plastic(), matt()))


def appliance() -> Solid:
    """Parts in their own colours that no stack could have: a head on a neck, a spout, an overhang."""
    paints = [pick(textures.plain, textures.plain, textures.skin, _wrapping)() for _ in range(3)]
    size, height = uniform((0.05, 0.05, 0.015), (0.14, 0.11, 0.14)), 0.0
    meshes: list[Mesh] = []
    for number in range(pick(1, 2, 2)):
        if number:
            neck, size = uniform(0.015, 0.11), uniform((0.05, 0.03, 0.03), (0.18, 0.11, 0.11))
            thickness = uniform(0.012, 0.04) * np.array([uniform(1, 1.4), 1, 0]) + (0, 0, neck + 0.03)
            meshes += [mesh.at(z=height + neck / 2) for mesh in _part(thickness, pick(*paints))]
            height += neck
        center = np.array([number * uniform(0, 0.3) * size[0], 0, height + size[2] / 2])
        meshes += [mesh.at(*center) for mesh in _part(size, pick(*paints))]
        for side in range(integer(0, 2) if number else pick(0, 1, 2)):
            limb = uniform((0.03, 0.01, 0.01), (0.09, *np.minimum(0.7 * size[1:], 0.06)))
            spot = (size[0] / 2 + limb[0] * 0.35, 0, uniform(0, 0.3) * size[2])
            parts = _part(limb[::-1], pick(*paints))
            meshes += [
                mesh.turned("y", 90 + normal(12)).at(*spot).turned("z", 180 * side).at(*center)
                for mesh in parts
            ]
        height += size[2]
    return _standing_or_lying(Solid(meshes, plastic()))


def ring() -> Solid:
    """A roll of tape or of paper."""
    outer, height = uniform(0.03, 0.06), log_uniform(0.015, 0.11)
    inner = outer * uniform(0.35, 0.8)
    profile = [(inner, 0), (outer, 0), (outer, height), (inner, height), (inner, 0)]
    return Solid([lathe(profile, textures.plain())], plastic())


def laptop() -> Solid:
    width, shell = uniform(0.2, 0.34), textures.plain(textures.grey())
    size = np.array([width, width * 0.68, 0.012])
    keys = textures.printed([textures.grey(), *[textures.grey()] * 3])
    screen = pick(textures.plain(textures.grey(0.03, 0.15)), textures.photograph())
    angle = uniform(55, 90)
    lid = [
        mesh.at(y=size[1] / 2).turned("x", angle) for mesh in rounded_box(size, 0.004, (shell, shell, screen))
    ]
    base = [mesh.at(y=-size[1] / 2) for mesh in rounded_box(size, 0.004, (shell, shell, keys))]
    return Solid(base + lid, plastic())


Mix = Mapping[Callable[[], Solid], float]
PACKAGED: Mix = {carton: 6, book: 1.5, can: 2, bottle: 2, pouch: 1.5, block: 1, packet: 0.8}
BULKY: Mix = {
    **PACKAGED,
    cup: 2.5,
    dish: 2,
    fruit: 1.5,
    tool: 1.2,
    appliance: 2,
    toy: 1.5,
    ring: 0.3,
    glass: 1,
    laptop: 0.2,
    keyboard: 0.4,
}
ANY: Mix = {**BULKY, fruit: 3, pen: 3, utensil: 4, scissors: 1.2, glass: 2.5}


def random_thing(mix: Mix) -> Solid:
    return replace(weighted(mix)().centered(), role=Role.THING)


def _printed_box(size: np.ndarray) -> list[Mesh]:
    colors = textures.palette() if chance(0.85) else [textures.brown(), *textures.palette()[3:]]
    sides = [np.sort(np.delete(size, axis)) for axis in range(3)]
    faces = [
        textures.printed(pick(colors, colors, colors[::-1], colors[1:]), max(int(96 * short / long), 24))
        for short, long in sides
    ]
    if chance(0.3):  # One end has another design, right round the box.
        other, share = textures.palette(), uniform(0.25, 0.6)
        for face in faces[:2]:
            face[:, : int(96 * share)] = textures.printed(other, len(face), int(96 * share))
    if chance(0.1):
        faces = [textures.plain(colors[0])] * 3
    if chance(0.3):  # Folds show the white of the card.
        for face in faces:
            face[[0, -1]] = face[:, [0, -1]] = (face[0, 0] + np.full(3, 235)) / 2
    return rounded_box(size, log_uniform(0.0007, 0.003), faces)


def _part(size: np.ndarray, texture: np.ndarray) -> list[Mesh]:
    """A block, a ball or an upright drum round the origin."""
    drum = lathe([(0, -0.5), (0.5, -0.5), (uniform(0.35, 0.5), 0.5), (0, 0.5)], texture).scaled(*size)
    return pick(
        rounded_box(size, log_uniform(0.001, 0.015), [texture] * 3), [blob(size * 1.1, texture)], [drum]
    )


def _wrapping(base: textures.Color | None = None) -> np.ndarray:
    colors = textures.palette()
    return textures.labelled([base or colors[0], *colors[1:]]) if chance(0.8) else textures.banded(base)


def _vessel(radius: float, height: float, foot: float, belly: float, texture: np.ndarray) -> list[Mesh]:
    rise = np.linspace(0, 1, 5)
    outside = np.column_stack([radius * (foot + (1 - foot) * rise ** (1 - 0.6 * belly)), height * rise])
    inside = outside[::-1] - (uniform(0.002, 0.005), 0)
    inside[-1, 1] = min(0.005, height / 5)
    lining = texture[:1] if chance(0.65) else textures.plain(pick(textures.grey(0.8), textures.color()))
    return [
        lathe([(0, 0), *outside, inside[0]], texture),
        lathe([*inside, (0, inside[-1, 1])], lining),
    ]


def _on_any_side(solid: Solid) -> Solid:
    return solid.turned("x", pick(0, 90)).turned("y", pick(0, 0, 90))


def _standing_or_lying(solid: Solid, lying: float = 0.25) -> Solid:
    return solid.turned("x", 90) if chance(lying) else solid
