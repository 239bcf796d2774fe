"""Ray-casts a scene: colour with shadows, reflections and glass, true depth, and the labels."""

from __future__ import annotations

from typing import NamedTuple

import cv2
import numpy as np
import open3d

from object_views.kernel import kernel
from teachable.simulation.meshes import Mesh, turn, unit
from teachable.simulation.poses import look_at
from training.draws import chance, generator, log_uniform, normal, pick, smooth_noise, uniform
from training.scenery.places import Scene
from training.scenery.solids import Role, Solid

SIDE = 208
"""A picture is a square window of the network's 320 × 240 input."""
FAR = 6.5

PICTURE = np.dtype(
    [
        ("color", np.uint8, (SIDE, SIDE, 3)),
        ("depth", np.uint16, (SIDE, SIDE)),  # In tenths of a millimetre; 0 where nothing is near.
        ("echo", np.uint8, (SIDE, SIDE)),  # How much of a depth camera's light comes back.
        ("solid", np.uint8, (2 * SIDE, 2 * SIDE)),  # Indexes `role`, at twice the resolution.
        ("level", np.bool_, (SIDE // 4, SIDE // 4)),  # Furniture that faces up.
        ("role", np.uint8, (256,)),
        ("camera", np.float32, (4,)),  # fx, fy, cx, cy
    ]
)


class Hits(NamedTuple):
    """What each of N rays met. Normals face the ray, and `albedo` is linear RGB."""

    distance: np.ndarray
    solid: np.ndarray
    normal: np.ndarray
    albedo: np.ndarray


class Geometry:
    """Numbered meshes, prepared for ray casting."""

    def __init__(self, numbered: list[tuple[int, Mesh]]) -> None:
        meshes = [mesh for _, mesh in numbered]
        corners, self._normals, self._texture_points = (
            np.vstack([getattr(mesh, name) for mesh in meshes]).astype(np.float32)
            for name in ("corners", "normals", "texture_points")
        )
        textures = {id(mesh.texture): mesh.texture for mesh in meshes}
        starts = dict(
            zip(textures, np.cumsum([0] + [each.size // 3 for each in textures.values()]), strict=False)
        )
        self._texels = np.vstack([texture.reshape(-1, 3) for texture in textures.values()])
        rows = [(number, starts[id(mesh.texture)], *mesh.texture.shape[:2]) for number, mesh in numbered]
        self._of_triangle = np.repeat(rows, [len(mesh.corners) for mesh in meshes], axis=0)
        self._scene = open3d.t.geometry.RaycastingScene(nthreads=1)
        triangles = np.arange(3 * len(corners), dtype=np.uint32).reshape(-1, 3)
        self._scene.add_triangles(*map(open3d.core.Tensor.from_numpy, (corners.reshape(-1, 3), triangles)))

    def cast(self, origins: np.ndarray, directions: np.ndarray) -> Hits:
        found = self._scene.cast_rays(_rays(origins, directions), nthreads=1)
        distance, triangles, weights = (
            found[key].numpy() for key in ("t_hit", "primitive_ids", "primitive_uvs")
        )
        surfaces = self._normals, self._texture_points, self._of_triangle, self._texels
        return Hits(np.minimum(distance, 2 * FAR), *_look_up(triangles, weights, directions, *surfaces))

    def is_free(self, origins: np.ndarray, directions: np.ndarray, reach: float) -> np.ndarray:
        return ~self._scene.test_occlusions(_rays(origins, directions), tfar=reach, nthreads=1).numpy()


class Renderer:
    """Takes pictures of one scene, each from another place and in other light."""

    def __init__(self, scene: Scene) -> None:
        self._scene = scene
        self._solids: list[Solid] = sorted(scene.solids, key=lambda solid: solid.role)[:255]
        numbered = [(number, mesh) for number, solid in enumerate(self._solids, 1) for mesh in solid.meshes]
        clear = [(number, mesh) for number, mesh in numbered if mesh.clear]
        self._opaque = Geometry([(number, mesh) for number, mesh in numbered if not mesh.clear])
        self._glass = Geometry(clear) if clear else None
        self._finishes = np.array([(0, 1, 0, 0)] + [solid.finish for solid in self._solids], np.float32)
        self._is_mirror = (self._finishes[:, 2] > 0.25) & [False, *(not solid.role for solid in self._solids)]

    def picture(self) -> np.ndarray:
        """Return one `PICTURE`."""
        eye, rotation, camera = self._camera()
        pixels = (np.arange(2 * SIDE) - 0.5) / 2
        across, down = (np.outer((pixels - camera[2 + i]) / camera[i], rotation[:, i]) for i in range(2))
        rays = np.add((down + rotation[:, 2])[:, None], across, dtype=np.float32).reshape(-1, 3)
        hits = self._opaque.cast(eye, rays)
        light, beyond = self._lit(eye, rays, hits)
        facing = abs(np.einsum("ij,ij->i", hits.normal, rays)) / np.sqrt(np.einsum("ij,ij->i", rays, rays))
        brightness = (hits.albedo @ np.full(3, 4, np.float32) + uniform(0.1, 1)).clip(max=1)
        echo = facing * self._finishes[hits.solid, 3] * brightness
        if chance(0.7):  # A depth camera looks into polished furniture as into a mirror.
            mirrors = np.flatnonzero(self._is_mirror[hits.solid])
            hits.distance[mirrors] += beyond[mirrors]
            echo[mirrors] = (beyond[mirrors] > 0) * uniform(0.1, 0.6)
        if self._glass:
            self._add_glass(self._glass, eye, rays, hits, light, echo)

        picture = np.zeros((), PICTURE)
        picture["role"][1 : len(self._solids) + 1] = [solid.role for solid in self._solids]
        picture["color"] = _developed(_halved(light))
        depth = _image(hits.distance)
        mean, corner = _halved(hits.distance), depth[::2, ::2]
        depth = np.where(abs(mean - corner) < 0.01 * corner, mean, corner)
        picture["depth"] = np.where(depth < FAR, depth * 1e4, 0)
        picture["echo"] = 255 * _halved(echo).clip(0, 1)
        picture["solid"] = _image(hits.solid)
        is_furniture = picture["role"][picture["solid"][4::8, 4::8]] == Role.FURNITURE
        picture["level"] = is_furniture & (_image(hits.normal)[4::8, 4::8, 2] > 0.97)
        picture["camera"] = camera
        return picture

    def _camera(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the eye, its axes, and intrinsics that mostly put the window on a thing."""
        scene = self._scene
        for _ in range(10):
            eye = scene.eye()
            if self._opaque.is_free(
                eye, unit(scene.target - eye)[None], 0.6 * np.linalg.norm(scene.target - eye)
            ):
                break
        roll = uniform(0, 90) if chance(0.15) else normal(5)
        rotation = look_at(eye, scene.target + normal(0.03, 3)).rotation @ turn("z", roll)
        focal = pick(uniform(255, 315), uniform(255, 315), log_uniform(160, 540))
        focals = focal * np.array([1, uniform(0.75, 1.3) if chance(0.06) else 1])
        centers = [(solid.center - eye) @ rotation for solid in self._solids if solid.role >= Role.THING]
        spots = [focals * center[:2] / center[2] for center in centers if center[2] > 0.1]
        spots = [spot for spot in spots if abs(spot).max() < 150]
        spot = 0.7 * pick(*spots) + normal(20, 2) if spots and chance(0.85) else uniform(-70, 70, 2)
        return eye, rotation, np.array([*focals, *(SIDE / 2 - spot.clip(-70, 70))])

    def _lit(self, eye: np.ndarray, rays: np.ndarray, hits: Hits) -> tuple[np.ndarray, np.ndarray]:
        """Return (N, 3) linear light, and how far beyond a surface what it mirrors seems to be.

        Shadows and reflections are cast at half the resolution.
        """
        few_rays, normals, distance, solids = (
            _image(rows)[::2, ::2].reshape(SIDE**2, -1)
            for rows in (rays, hits.normal, hits.distance, hits.solid)
        )
        points = (eye + few_rays * distance + 0.0015 * normals).astype(np.float32)
        jitter = generator.standard_normal(points.shape, np.float32)
        open_sky = self._opaque.is_free(points, _unit(normals + 0.55 * jitter), log_uniform(0.04, 0.3))
        ambient = log_uniform(0.1, 0.9) * (1 - uniform(0.4, 0.9) * (1 - _spread(open_sky, 2.2)))

        reach = np.linalg.norm(eye - self._scene.target)
        lamps = [
            self._scene.target + log_uniform(0.7, 3) * unit(np.add(normal(0.7, 3), (0, -0.1, 1))),
            eye + normal(pick(0.15, 0.7) * reach, 3),
        ]
        shadows = []
        for lamp in lamps:
            softness = log_uniform(0.05, 1)
            towards = _unit(lamp.astype(np.float32) + float(0.15 * softness) * jitter[::-1] - points)
            shadows.append(_spread(self._opaque.is_free(points, towards, 0.45), 0.7 + 1.8 * softness))
        powers = uniform(0.1, 1, (2, 1)) * (1 + normal(0.07, (2, 3)))

        mirrored, beyond = np.zeros_like(points), np.zeros(len(points), np.float32)
        shiny = np.flatnonzero(self._finishes[solids[:, 0], 2] > 0.015)
        if len(shiny):
            incoming, facing = _unit(few_rays[shiny]), normals[shiny]
            outgoing = incoming - 2 * np.einsum("ij,ij->i", incoming, facing)[:, None] * facing
            blurred = (outgoing + log_uniform(0.004, 0.1) * jitter[shiny]).astype(np.float32)
            seen = self._opaque.cast(points[shiny], blurred)
            sky = uniform(0.3, 1) * (1 + 0.8 * np.sin(blurred @ normal(4, (3, 1))))
            mirrored[shiny] = np.where(seen.solid[:, None] > 0, 0.8 * seen.albedo, sky)
            beyond[shiny] = seen.distance * (seen.distance < 0.4)

        # A gap between two things is darker than the coarse rays can tell.
        gaps = cv2.morphologyEx(_image(hits.distance), cv2.MORPH_TOPHAT, np.ones((5, 5)))
        dimming = np.exp(-gaps.ravel().clip(0, 0.01) * uniform(30, 250))
        dimming *= np.exp(uniform(0, 0.3) * smooth_noise(gaps.shape, uniform(80, 300))).ravel()
        lighting = ambient, np.array(lamps) - eye, powers, np.array(shadows), _spread(mirrored, 0.8)
        return _shade(rays, *hits, self._finishes, *lighting) * dimming[:, None], _spread(beyond, 0.4)

    def _add_glass(
        self,
        glass: Geometry,
        eye: np.ndarray,
        rays: np.ndarray,
        hits: Hits,
        light: np.ndarray,
        echo: np.ndarray,
    ) -> None:
        """Lay glass over a picture, in place. A depth camera sees it, what is behind it, or nothing."""
        front = glass.cast(eye, rays)
        where = np.flatnonzero(front.distance < hits.distance)
        if not len(where):
            return
        directions, layer = rays[where], Hits(*(rows[where] for rows in front))
        bent = (
            where
            + (layer.normal @ normal(3, 3)).astype(int)
            + 2 * SIDE * (layer.normal @ normal(3, 3)).astype(int)
        )
        seen, depth = light[bent.clip(0, len(light) - 1)], layer.distance
        haze = log_uniform(0.01, 0.15)
        rim = uniform(0.3, 0.9)
        glint = uniform(0.2, 1.5)
        exposure = light.mean()
        waves = normal(3, (2, 3))
        for _ in range(3):
            is_hit = (depth < hits.distance[where])[:, None]
            slant = 1 - abs(np.einsum("ij,ij->i", layer.normal, unit(directions)))[:, None]
            cover = is_hit * (haze + rim * slant**3)
            sheen = layer.albedo * exposure * (1.5 + 1.4 * np.sin(layer.normal @ waves[0]))[:, None]
            sparkle = is_hit * glint * exposure * (np.sin(layer.normal @ waves[1])[:, None].clip(0) ** 40)
            seen = seen * (1 - cover) + cover * sheen + 0.5 * sparkle
            layer = glass.cast(eye + directions * (depth[:, None] + 3e-4), directions)
            depth = depth + layer.distance + 3e-4
        light[where] = seen
        patches = smooth_noise((2 * SIDE, 2 * SIDE), uniform(10, 50)).ravel()[where]
        sensed = where[patches > uniform(0.3, 2.5)]
        echo[where[patches > uniform(-2.5, 1)]] = 0
        echo[sensed], hits.distance[sensed] = 0.5, front.distance[sensed]
        hits.solid[where] = front.solid[where]


def _rays(origins: np.ndarray, directions: np.ndarray) -> open3d.core.Tensor:
    rays = np.empty((len(directions), 6), np.float32)
    for axis in range(3):
        rays[:, axis], rays[:, 3 + axis] = origins[..., axis], directions[:, axis]
    return open3d.core.Tensor.from_numpy(rays)


def _unit(rows: np.ndarray) -> np.ndarray:
    """Several times as fast as `unit` on many rows."""
    return rows / np.sqrt(np.einsum("ij,ij->i", rows, rows))[:, None]


def _image(rows: np.ndarray) -> np.ndarray:
    return rows.reshape(2 * SIDE, 2 * SIDE, *rows.shape[1:])


def _halved(rows: np.ndarray) -> np.ndarray:
    return cv2.resize(_image(rows), (SIDE, SIDE), interpolation=cv2.INTER_AREA)


def _spread(rows: np.ndarray, blur: float) -> np.ndarray:
    """Smooth what was cast at half the resolution, and return it for every ray."""
    image = cv2.GaussianBlur(rows.astype(np.float32).reshape(SIDE, SIDE, -1), (0, 0), blur)
    return cv2.resize(image, None, fx=2, fy=2).reshape(-1, *rows.shape[1:])


def _developed(light: np.ndarray) -> np.ndarray:
    """Expose as a camera would, roughly, and encode with a gamma."""
    gain = (log_uniform(0.14, 0.42) / (light.mean() + 1e-3)) ** uniform(0.6, 1)
    return 255 * (light * gain).clip(0, 1) ** (1 / 2.2)


@kernel
def _look_up(
    triangles: np.ndarray,
    weights: np.ndarray,
    directions: np.ndarray,
    normals: np.ndarray,
    texture_points: np.ndarray,
    of_triangle: np.ndarray,
    texels: np.ndarray,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the solid, normal and albedo of `Hits`."""
    linear = (np.arange(256) / 255) ** 2.2
    solid = np.zeros(len(triangles), np.uint8)
    normal, albedo = np.zeros((len(triangles), 3), np.float32), np.full((len(triangles), 3), 0.3, np.float32)
    for ray, triangle in enumerate(triangles):
        if triangle >= len(normals):
            continue
        solid[ray], start, height, width = of_triangle[triangle]
        u = v = x = y = z = 0.0
        for corner in range(3):
            weight = weights[ray, corner - 1] if corner else 1 - weights[ray, 0] - weights[ray, 1]
            u += weight * texture_points[triangle, corner, 0]
            v += weight * texture_points[triangle, corner, 1]
            x += weight * normals[triangle, corner, 0]
            y += weight * normals[triangle, corner, 1]
            z += weight * normals[triangle, corner, 2]
        away = x * directions[ray, 0] + y * directions[ray, 1] + z * directions[ray, 2] > 0
        scale = (-1 if away else 1) / (np.sqrt(x * x + y * y + z * z) + 1e-9)
        normal[ray, 0], normal[ray, 1], normal[ray, 2] = x * scale, y * scale, z * scale
        u, v = abs((u + 1) % 2 - 1), abs((v + 1) % 2 - 1)  # Mirrored repeats have no seam.
        texel = start + min(int(v * height), height - 1) * width + min(int(u * width), width - 1)
        for channel in range(3):
            albedo[ray, channel] = linear[texels[texel, channel]]
    return solid, normal, albedo


@kernel
def _shade(
    rays: np.ndarray,
    distance: np.ndarray,
    solid: np.ndarray,
    normal: np.ndarray,
    albedo: np.ndarray,
    finishes: np.ndarray,
    ambient: np.ndarray,
    lamps: np.ndarray,
    powers: np.ndarray,
    shadows: np.ndarray,
    mirrored: np.ndarray,
) -> np.ndarray:
    """Blinn-Phong shading with Schlick's reflection. The lamps are placed relative to the eye."""
    light = np.empty_like(albedo)
    for ray in range(len(rays)):
        gloss, sharpness, mirror = finishes[solid[ray], 0], finishes[solid[ray], 1], finishes[solid[ray], 2]
        x, y, z, t = rays[ray, 0], rays[ray, 1], rays[ray, 2], distance[ray]
        nx, ny, nz = normal[ray, 0], normal[ray, 1], normal[ray, 2]
        length = np.sqrt(x * x + y * y + z * z)
        is_metal = mirror > 0.25
        share = mirror + min(4 * mirror, 1 - mirror) * (1 + (x * nx + y * ny + z * nz) / length) ** 3
        for channel in range(3):
            own = albedo[ray, channel]
            reflection = mirrored[ray, channel] * (own + 0.2 if is_metal else 1)
            light[ray, channel] = own * ambient[ray] * (0.75 + 0.25 * nz) * (1 - share) + share * reflection
        for lamp in range(len(lamps)):
            lx, ly, lz = lamps[lamp, 0] - x * t, lamps[lamp, 1] - y * t, lamps[lamp, 2] - z * t
            away = np.sqrt(lx * lx + ly * ly + lz * lz)
            diffuse = (lx * nx + ly * ny + lz * nz) / away
            if diffuse <= 0:
                continue
            hx, hy, hz = lx / away - x / length, ly / away - y / length, lz / away - z / length
            aligned = (hx * nx + hy * ny + hz * nz) / np.sqrt(hx * hx + hy * hy + hz * hz + 1e-9)
            highlight = gloss * max(1 + sharpness * (aligned - 1) / 8, 0) ** 8 * min(sharpness / 60, 1.5)
            arriving = shadows[lamp, ray] * 2 / (1 + away)
            for channel in range(3):
                scattered = albedo[ray, channel] * diffuse * (1 - share)
                light[ray, channel] += powers[lamp, channel] * arriving * (scattered + highlight)
    return light
