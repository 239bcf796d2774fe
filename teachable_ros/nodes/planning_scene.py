"""`planning_scene_node`: keeps things and surfaces in MoveIt's planning scene."""

from __future__ import annotations

import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

import numpy as np
from geometry_msgs.msg import Pose
from teachable_perception import msg

from object_map.entry import same_spot
from object_views import Box
from teachable_core.places.obstacles import Obstacle, PlannerScene
from teachable_ros.camera.transforms import TransformError, Transforms
from teachable_ros.conversion.objects import surface_from
from teachable_ros.conversion.sensors import box_fields, box_from, point_from, point_message, pose_matrix
from teachable_ros.runtime import topics
from teachable_ros.runtime.node import ManagedNode
from teachable_ros.runtime.topics import Topic

try:
    from moveit_msgs import msg as moveit
    from shape_msgs.msg import Mesh, MeshTriangle, SolidPrimitive
except ImportError:
    moveit = None

_PERIOD = 0.25  # Seconds.
_LINGER = 1.0  # Seconds of frames for which a thing stays that is not found, where there is no map.
_THING, _SURFACE = "teachable_thing_", "teachable_surface_"


class PlanningSceneNode(ManagedNode):
    """Sends each update as one diff, since MoveIt queues only ten messages of `collision_object`."""

    NAME = "planning_scene_node"
    USES = ()

    def open(self) -> None:
        if moveit is None:
            raise ImportError("planning_scene needs moveit_msgs. Install it, as with MoveIt.")

    def start(self) -> None:
        self._diffs = self.create_publisher(moveit.PlanningScene, "/planning_scene", topics.EVERY)
        self.while_active.callback(self.destroy_publisher, self._diffs)
        self._scene, self._transforms, self._readers = PlannerScene(), Transforms(self), 0
        self._map, self._in_sight = msg.ObjectMap(), dict[str, tuple[float, str, Obstacle]]()
        self._attached: dict[str, Any] = {}
        self.subscribe(topics.OBJECT_MAP, lambda message: setattr(self, "_map", message))
        self.subscribe(topics.OBJECTS, self._on_objects)
        self.subscribe(topics.SURFACES, lambda message: self._see(message, dict(_surfaces(message))))
        self.subscribe(
            Topic("/attached_collision_object", moveit.AttachedCollisionObject, topics.EVERY),
            self._on_attached,
        )
        self.subscribe(
            Topic("/monitored_planning_scene", moveit.PlanningScene, topics.REQUESTS), self._on_scene
        )
        self.every(_PERIOD, self._update)
        self.while_active.callback(self._transforms.close)
        self.while_active.callback(lambda: self._send(self._scene.changes({}, {})))

    def check(self) -> Mapping[str, object]:
        self.expect_input(topics.OBJECTS, "Are recognizer_node and views_node running, and do frames arrive?")
        return {
            "ids": "of the map" if self._map.header.frame_id else "of objects",
            "attached": len(self._attached),
        }

    def _on_objects(self, message: msg.RecognizedObjectArray) -> None:
        self.note_processed(message.header.stamp, message.camera)
        self._see(
            message, dict(_things(message.header.frame_id, [one for one in message.objects if one.supported]))
        )

    def _see(self, message: Any, obstacles: Mapping[str, Obstacle]) -> None:
        """What a camera saw stays if that camera stops."""
        now = time.monotonic()
        self._in_sight |= {key: (now, message.camera, one) for key, one in obstacles.items()}
        self._in_sight = {
            key: seen
            for key, seen in self._in_sight.items()
            if seen[1] != message.camera or now - seen[0] < _LINGER
        }

    def _on_attached(self, attached: Any) -> None:
        key = attached.object.id
        if attached.object.operation != moveit.CollisionObject.REMOVE:
            self._attached[key] = attached
            self._scene.attach(key)
            return
        for other, held in list(self._attached.items()):
            if other == key or (not key and attached.link_name in ("", held.link_name)):
                self._detach(other)

    def _on_scene(self, scene: Any) -> None:
        in_world = [one.id for one in scene.world.collision_objects if one.operation != one.REMOVE]
        is_whole = not (scene.is_diff or scene.robot_state.is_diff)
        for key in self._attached.keys() & (self._attached if is_whole else in_world):
            self._detach(key)
        if not scene.is_diff:
            self._scene.know(key for key in in_world if key.startswith((_THING, _SURFACE)))
        for attached in scene.robot_state.attached_collision_objects:
            self._on_attached(attached)

    def _detach(self, key: str) -> None:
        del self._attached[key]
        self._scene.detach(key)

    def _update(self) -> None:
        if (readers := self._diffs.get_subscription_count()) > self._readers:
            self._scene.resend()
        self._readers = readers
        if frame := self._map.header.frame_id:
            now = dict([*_things(frame, self._map.entries), *_surfaces(self._map)])
        else:
            now = self._each_once()
        frames = {one.frame for one in now.values()}
        self._send(self._scene.changes(now, {frame: list(self._gripped(frame)) for frame in frames}))

    def _each_once(self) -> dict[str, Obstacle]:
        """Of things on one spot, as of two cameras or under two ids, keep the one that was seen first."""
        kept: dict[str, Obstacle] = {}
        for key, (_, _, one) in self._in_sight.items():
            boxes = [
                other.form
                for other in kept.values()
                if other.frame == one.frame and isinstance(other.form, Box)
            ]
            if not (isinstance(one.form, Box) and any(same_spot(one.form, box, 0) for box in boxes)):
                kept[key] = one
        return kept

    def _gripped(self, frame: str) -> Iterator[np.ndarray]:
        """Yield where the attached things are, as far as MoveIt and TF tell."""
        for held in (
            attached.object for attached in self._attached.values() if attached.object.primitive_poses
        ):
            with suppress(TransformError):
                pose = self._transforms.lookup(frame, held.header.frame_id) @ pose_matrix(
                    held.pose.position, held.pose.orientation
                )
                yield pose[:3] @ [*point_from(held.primitive_poses[0].position), 1]

    def _send(self, changes: Mapping[str, Obstacle | None]) -> None:
        if changes:
            diff = moveit.PlanningScene(is_diff=True, robot_state=moveit.RobotState(is_diff=True))
            diff.world.collision_objects = [collision_object(*change) for change in changes.items()]
            self._diffs.publish(diff)


def _things(frame: str, things: Any) -> Iterator[tuple[str, Obstacle]]:
    return ((f"{_THING}{one.id}", Obstacle(frame, one.label, box_from(one), one.shape)) for one in things)


def _surfaces(message: Any) -> Iterator[tuple[str, Obstacle]]:
    frame = message.header.frame_id
    return ((f"{_SURFACE}{one.id}", Obstacle(frame, one.name, surface_from(one))) for one in message.surfaces)


def collision_object(key: str, obstacle: Obstacle | None) -> Any:
    """MoveIt replaces an object that is added again."""
    if obstacle is None:
        return moveit.CollisionObject(id=key, operation=moveit.CollisionObject.REMOVE)
    message = moveit.CollisionObject(id=key, operation=moveit.CollisionObject.ADD)
    message.header.frame_id, message.type.key = obstacle.frame, obstacle.name
    if isinstance(box := obstacle.form, Box):
        x, y, z = box.size.tolist()
        solid = SolidPrimitive(type=SolidPrimitive.BOX, dimensions=[x, y, z])
        if obstacle.shape == "cylinder":
            solid = SolidPrimitive(type=SolidPrimitive.CYLINDER, dimensions=[z, max(x, y) / 2])
        message.pose, message.primitives, message.primitive_poses = box_fields(box)["pose"], [solid], [Pose()]
        return message
    count = len(box.outline)
    faces = [face for i in range(1, count - 1) for face in ((0, i, i + 1), (count, count + i + 1, count + i))]
    for i in range(count):
        faces += [(i, count + i, j := (i + 1) % count), (j, count + i, count + j)]
    triangles = [MeshTriangle(vertex_indices=face) for face in faces]
    message.meshes = [Mesh(triangles=triangles, vertices=list(map(point_message, obstacle.corners)))]
    message.mesh_poses = [Pose()]
    return message
