"""People and robot arms that hold a thing, or that reach out empty."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from teachable.simulation.meshes import Mesh, tube, unit
from training.draws import chance, integer, log_uniform, normal, pick, smooth_noise, uniform
from training.scenery import textures
from training.scenery.solids import Role, Solid, axes_along, blob, matt, plastic, rod, rounded_box, sheet


class Grasp(NamedTuple):
    """Axes with z from a thing's centre to the wrist and x across the fingers, and its points in them."""

    center: np.ndarray
    axes: np.ndarray
    points: np.ndarray

    @classmethod
    def of(cls, thing: Solid, to_wrist: np.ndarray) -> Grasp:
        """Across the narrowest of a few directions."""
        options = [axes_along(to_wrist) for _ in range(4)]
        offsets = thing.vertices - thing.center
        axes = min(options, key=lambda each: np.ptp(offsets @ each[:, 0]))
        return cls(thing.center, axes, offsets @ axes)

    def reach(self, direction: np.ndarray) -> np.ndarray:
        """How far the thing extends along each (..., 3) direction."""
        return (direction @ self.points.T).max(axis=-1)

    def placed(self, meshes: list[Mesh]) -> list[Mesh]:
        return [mesh.transformed(self.axes, self.center) for mesh in meshes]


def person(grasps: list[Grasp], away: np.ndarray, chest: np.ndarray | None = None) -> Solid:
    """Someone with a hand at each grasp, who stands at `chest`, or else as far `away` as the arm reaches."""
    skin = textures.plain(textures.brown() if chance(0.88) else textures.color())
    clothes = pick(textures.painted(textures.color()), textures.painted(textures.grey()), textures.cloth())
    across = unit(np.cross(away, (0, 0, 1)))
    finger = uniform(0.008, 0.0105)
    bare = pick(0.1, 0.1, uniform(0.3, 0.95))
    meshes = []
    for grasp in grasps:
        hand, wrist = _hand(grasp, skin, finger)
        elbow = wrist + uniform(0.24, 0.3) * unit(grasp.axes[:, 2] + normal(0.25, 3))
        side = across * np.sign(across @ (elbow - (grasp.center if chest is None else chest)))
        if chest is None:
            chest = elbow + 0.3 * unit(away * 0.7 + np.array([0, 0, 0.7]) + normal(0.2, 3)) - 0.18 * side
        shoulder = chest + 0.19 * side
        elbow = shoulder + 0.3 * unit(elbow - shoulder - np.array([0, 0, 0.1]))
        forearm = uniform(0.9, 1.15) * np.array([0.026, 0.029, 0.038, 0.042])
        meshes += [*hand, rod(wrist, elbow, forearm, skin), blob((0.11,) * 3, clothes).at(*elbow)]
        meshes += [
            _sleeve(wrist + (elbow - wrist) * bare, elbow, 0.04, clothes),
            _sleeve(elbow, shoulder, 0.052, clothes),
        ]
    shirt = textures.printed([tuple(clothes[0, 0].tolist()), *textures.palette()]) if chance(0.3) else clothes
    trunk = [
        blob((uniform(0.36, 0.5), 0.25, 0.8), shirt, uniform(0.5, 0.8), uniform(0.02, 0.08)).at(z=-0.33),
        rod((0, 0, 0), (0, 0, 0.15), 0.055, skin),
        blob((0.16, 0.19, 0.23), skin, uniform(0.75, 1), 0.05).at(z=0.2),
        blob((0.18, 0.2, 0.17), textures.plain(textures.brown()) // integer(1, 6), 1, 0.07).at(
            0, normal(0.02), 0.27
        ),
        *(
            _sleeve(np.array([x, 0, -0.6]), np.array([x, 0, -1.5]), 0.08, textures.plain())
            for x in (-0.1, 0.1)
        ),
    ]
    upright = axes_along(np.array([0, 0, 1]) + normal(0.08, 3), across)
    return Solid(
        meshes + [mesh.transformed(upright, chest + 0.04 * away) for mesh in trunk], matt(), Role.BODY
    )


def robot(grasp: Grasp) -> Solid:
    """Parallel jaws, a suction cup or a hand, on an arm of a few links."""
    dark = textures.plain(textures.grey(0.04, 0.3))
    paints = [dark, textures.plain(textures.grey(0.5)), textures.banded(textures.grey()), textures.plain()]
    match pick("jaws", "jaws", "suction", "hand"):
        case "jaws":
            meshes, joint = _jaws(grasp, pick(dark, *paints), pick(*paints))
        case "suction":
            meshes, joint = _suction_cup(grasp, dark)
        case _:
            meshes, joint = _hand(grasp, pick(dark, dark, *paints), uniform(0.009, 0.014))
    heading, radius = grasp.axes[:, 2], uniform(0.025, 0.055)
    shell = pick(*paints, textures.printed([textures.grey(0.6), *textures.palette()]))
    is_cast = chance(0.5)
    for length in uniform((0.05, 0.1, 0.2, 0.3), (0.14, 0.3, 0.45, 0.6)):
        end = joint + heading * length
        meshes.append(rod(joint, end, radius * uniform(0.8, 1.2, 6), pick(shell, shell, *paints)))
        if is_cast and length > 0.1:
            meshes += _covers(joint, end, radius, shell, pick(*paints))
        pivot = axes_along(heading)[:, 0] * radius * 1.3
        hub = rod(end - pivot, end + pivot, radius * 1.1, pick(shell, *paints))
        meshes.append(pick(hub, blob((radius * 2.5,) * 3, shell, 0.7).at(*end)))
        for _ in range(integer(0, 2)):  # A camera, a valve or a plug.
            fitting = rounded_box(log_uniform(0.02, 0.09, 3), 0.004, [pick(*paints)] * 3)
            spot = joint + heading * length * uniform() + axes_along(heading)[:, 0] * radius
            meshes += [mesh.transformed(axes_along(heading), spot) for mesh in fitting]
        if chance(0.35):
            slack = np.sin(np.linspace(0, np.pi, 9))[:, None] * pivot * uniform(0.5, 1.5)
            meshes.append(tube(np.linspace(joint, end, 9) + pivot * 0.6 + slack, uniform(0.003, 0.008), dark))
        joint, heading, radius = end, unit(heading + normal(0.45, 3)), radius * uniform(1.05, 1.35)
    return Solid(meshes, plastic(), Role.BODY)


def _covers(
    start: np.ndarray, end: np.ndarray, radius: float, shell: np.ndarray, trim: np.ndarray
) -> list[Mesh]:
    """The castings and plates of an industrial arm's link, some with a label."""
    length, axes = float(np.linalg.norm(end - start)), axes_along(end - start)
    labelled = textures.printed([tuple(shell[0, 0].tolist()), *textures.palette()])
    meshes = []
    for _ in range(integer(2, 5)):
        size = uniform((0.5, 1.2, 0.5), (2, 2.3, 1.1)) * (radius, radius, length)
        paint = pick(shell, shell, trim)
        faces = pick(paint, labelled), paint, paint
        parts = pick([blob(size, paint, uniform(0.4, 1))], rounded_box(size, uniform(0.005, 0.04), faces))
        place, yaw = (radius * uniform(0.3, 1), 0, length * uniform(0.3, 0.7)), pick(0, 90, 180, 270)
        meshes += [part.at(*place).turned("z", yaw).transformed(axes, start) for part in parts]
    return meshes


def held(thing: Solid) -> Solid:
    return replace(thing, role=Role.HELD_THING)


def _hand(grasp: Grasp, skin: np.ndarray, finger: float) -> tuple[list[Mesh], np.ndarray]:
    """Return fingers and a thumb that wrap round the thing from either side, and where the wrist is."""
    palm = grasp.reach(np.array([0, 0, 1.0])) + pick(0.012, uniform(0.012, 0.05))
    meshes = [blob((0.05, 0.085, 0.11), skin, 0.7).turned("y", -20).at(0.01, 0, palm + 0.04)]
    spacing = uniform(0.019, 0.026)
    for side, y in ((-1, 0.02), *((1, spacing * (number - 1.5)) for number in range(4))):
        angles = np.linspace(0.25, 2.4, 16)
        outward = np.column_stack([side * np.sin(angles), 0 * angles, np.cos(angles)])
        slack = np.linspace(palm - grasp.reach(outward[0]), 0, 16).clip(0) * (angles < 1.4)
        around = outward * (grasp.reach(outward) + finger * 0.8 + slack)[:, None]
        path = np.vstack([(side * 0.015, 0, palm + 0.035), around]) + np.array([0, y, 0])
        along = np.concatenate([[0], np.cumsum(np.linalg.norm(np.diff(path, axis=0), axis=1))])
        stops = np.linspace(0, min(uniform(0.08, 0.125), along[-1]), 7)
        joints = np.column_stack([np.interp(stops, along, coordinate) for coordinate in path.T])
        meshes.append(tube(joints, finger * np.array([1.5, 1.25, 1.1, 1.05, 1, 0.95, 0.65]), skin))
    return grasp.placed(meshes), grasp.center + grasp.axes[:, 2] * (palm + 0.075)


def _jaws(grasp: Grasp, fingers: np.ndarray, housing: np.ndarray) -> tuple[list[Mesh], np.ndarray]:
    size = uniform((0.006, 0.015, 0.05), (0.022, 0.035, 0.12))
    root = grasp.reach(np.array([0, 0, 1.0])) + size[2] * uniform(0.1, 0.6)
    gripped = grasp.points[grasp.points[:, 2] > min(root - size[2], grasp.points[:, 2].max() - 0.01), 0]
    left, right = gripped.min() - size[0] / 2, gripped.max() + size[0] / 2
    body = np.array([uniform(0.06, 0.12), uniform(0.03, 0.075), uniform(0.04, 0.09)])
    middle, gap, links = (left + right) / 2, uniform(0, 0.04), pick(0, integer(1, 4))
    meshes = [mesh.at(middle, 0, root + gap + body[2] / 2) for mesh in rounded_box(body, 0.01, [housing] * 3)]
    for x in (left, right):
        meshes += [mesh.at(x, 0, root - size[2] / 2) for mesh in rounded_box(size, 0.003, [fingers] * 3)]
        meshes.append(rod((x, 0, root - 0.005), (middle, 0, root + gap + 0.02), size[1] / 2, fingers))
        for _ in range(links):
            link = rounded_box(size * uniform(0.5, 1.4, 3), 0.002, [pick(fingers, fingers, housing)] * 3)
            spot = x + np.sign(x - middle) * uniform(0.01, 0.03), normal(0.015), root + uniform(0, gap + 0.02)
            meshes += [mesh.turned("y", normal(30)).at(*spot) for mesh in link]
    return grasp.placed(meshes), grasp.center + grasp.axes @ (middle, 0, root + gap + body[2] - 0.005)


def _suction_cup(grasp: Grasp, tube_paint: np.ndarray) -> tuple[list[Mesh], np.ndarray]:
    near_axis = np.hypot(*grasp.points[:, :2].T) < 0.02
    contact = grasp.points[near_axis, 2].max() if near_axis.any() else 0.5 * grasp.points[:, 2].max()
    end, radius = grasp.points[:, 2].max() + uniform(0.1, 0.45), uniform(0.006, 0.016)
    cup = radius * np.array([2, 1.2, 1.6, 1])
    meshes = [
        rod((0, 0, contact), (0, 0, contact + 0.03), cup, textures.plain()),
        rod((0, 0, contact + 0.02), (0, 0, end), radius, pick(tube_paint, textures.banded(textures.grey()))),
    ]
    return grasp.placed(meshes), grasp.center + grasp.axes[:, 2] * end


def _sleeve(start: np.ndarray, end: np.ndarray, radius: float, texture: np.ndarray) -> Mesh:
    around, along = np.meshgrid(np.linspace(0, 2 * np.pi, 15), np.linspace(0, 1, 14))
    radii = radius * (1 + 0.3 * along + uniform(0.02, 0.12) * smooth_noise(along.shape, 1.5, 3))
    radii[:, -1], radii[0] = radii[:, 0], 0.6 * radius
    points = np.dstack([radii * np.cos(around), radii * np.sin(around), along * np.linalg.norm(end - start)])
    return sheet(points, texture).transformed(axes_along(end - start), start)
