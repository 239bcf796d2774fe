"""What the launch arguments mean: where each camera driver publishes, and which node gets which parameter."""

from __future__ import annotations

import math
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from posixpath import dirname, join
from typing import NamedTuple

import yaml

from object_views.cameras import MAX_CAMERAS
from teachable_core.config.settings import NodeSettings

NODES = ("views_node", "codebook_node", "recognizer_node", "context_node")
_CAMERA_READERS = ("views_node", "console_node")
TRANSPORTS = ("/compressedDepth", "/compressed")
TOPIC_ARGUMENTS = {
    "points": "points",
    "depth/image": "depth_image",
    "color/image": "color_image",
    "depth/camera_info": "depth_camera_info",
    "color/camera_info": "color_camera_info",
}
"""The launch argument for each input of `views_node`."""
_OF_ONE_CAMERA = (
    "camera",
    "camera_namespace",
    *TOPIC_ARGUMENTS.values(),
    "masks",
    "depth_scale",
    "sensor_frame",
)


@dataclass(frozen=True)
class Camera:
    """A driver with its default names. `topics` maps the inputs of `views_node` into `namespace`."""

    namespace: str
    topics: Mapping[str, str]
    command: str
    base_frame: str = ""


def _images(depth: str, color: str, info: str) -> dict[str, str]:
    return {"depth/image": depth, "color/image": color, "depth/camera_info": info}


_REALSENSE_TOPICS = _images(
    "aligned_depth_to_color/image_raw", "color/image_raw", "aligned_depth_to_color/camera_info"
)
CAMERAS = {
    "realsense": Camera(
        "camera/camera",
        _REALSENSE_TOPICS,
        "ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true enable_sync:=true",
    ),
    "zed": Camera(
        "zed/zed_node",
        _images("depth/depth_registered", "rgb/color/rect/image", "depth/camera_info"),
        "ros2 launch zed_wrapper zed_camera.launch.py camera_model:=YOUR_MODEL",
    ),
    "orbbec": Camera(
        "camera",
        _images("depth/image_raw", "color/image_raw", "depth/camera_info"),
        "ros2 launch orbbec_camera YOUR_MODEL.launch.py depth_registration:=true",
    ),
    "oak_d": Camera(
        "oak",
        _images("stereo/image_raw", "rgb/image_rect", "rgb/camera_info"),
        "ros2 launch depthai_ros_driver driver.launch.py  # Before v3: camera.launch.py",
    ),
    "azure_kinect": Camera(
        "",
        _images("depth_to_rgb/image_raw", "rgb/image_raw", "depth_to_rgb/camera_info"),
        "ros2 launch azure_kinect_ros_driver driver.launch.py"
        " depth_mode:=NFOV_UNBINNED color_resolution:=720P fps:=15",
    ),
    "stretch": Camera(
        "camera",
        _REALSENSE_TOPICS,
        "ros2 launch stretch_core d435i_high_resolution.launch.py",
        base_frame="base_link",  # Its camera lies on its side.
    ),
    "gazebo": Camera(
        "rgbd_camera",
        _images("depth_image", "image", "camera_info"),
        "ros2 run ros_gz_bridge parameter_bridge"
        " '{namespace}/depth_image@sensor_msgs/msg/Image[gz.msgs.Image'"
        " '{namespace}/image@sensor_msgs/msg/Image[gz.msgs.Image'"
        " '{namespace}/camera_info@sensor_msgs/msg/CameraInfo[gz.msgs.CameraInfo'",
    ),
}

_OTHER_NAMES = {
    "/color/image_raw": "/color/image_rect_raw",  # A D405, with older drivers.
    "/rgb/color/rect/image": "/rgb/image_rect_color",  # ZED before 5.1.
    "/rgb/image_rect": "/rgb/image_raw",  # depthai-ros v3.
}


def names_of(image_topic: str) -> list[str]:
    """Return the topics on which an image may come, the best first: other drivers', and compressed ones."""
    others = [
        image_topic.removesuffix(end) + new for end, new in _OTHER_NAMES.items() if image_topic.endswith(end)
    ]
    return [name + transport for transport in ("", *TRANSPORTS) for name in (image_topic, *others)]


def info_beside(image_topic: str) -> str:
    """Return the topic of an image's `CameraInfo`, as image_transport finds it."""
    return join(
        dirname(dirname(image_topic) if image_topic.endswith(TRANSPORTS) else image_topic), "camera_info"
    )


def view_frame(namespace: str) -> str:
    """The TF frame that `views_node` fixes to the camera for RViz."""
    return f"{namespace.strip('/')}_view".lstrip("_")


def _argument(description: str, default: str = "") -> str:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True)
class LaunchArguments:
    """The arguments of perception.launch.py. One that is left empty leaves `params_file` in force."""

    camera: str = _argument(f"Takes the topics of this driver: {', '.join(CAMERAS)}.")
    camera_namespace: str = _argument("Where the camera publishes, if not in its driver's default namespace.")
    points: str = _argument("A PointCloud2 topic to read, in place of the topics of `camera`.")
    depth_image: str = _argument("A depth Image topic to read, in place of that of `camera`.")
    color_image: str = _argument("The colour Image topic that goes with the depth.")
    depth_camera_info: str = _argument("The depth's CameraInfo, if it is not `camera_info` beside the image.")
    color_camera_info: str = _argument("The same for colour. It is needed if depth is not aligned.")
    masks: str = _argument("An Image topic of your own segmenter's labels, in place of the default's.")
    scene_detections: str = _argument("A topic of your own detector's, whose labels count for the contexts.")
    cameras: str = _argument(
        "Several cameras, as in `{head: realsense, wrist: {camera: realsense, camera_namespace: /wrist}}`."
    )
    depth_scale: str = _argument("The unit of depth, such as 0.0001, if not millimetres or metres.")
    namespace: str = _argument("Namespace of the nodes. Each has a memory of its own.", "teachable")
    params_file: str = _argument("YAML file of parameters, in place of config/perception.yaml.")
    memory_dir: str = _argument("Folder that keeps what is learned.")
    base_frame: str = _argument("A TF frame whose z axis points up.")
    output_frame: str = _argument("The TF frame in which to give poses, in place of the camera's.")
    sensor_frame: str = _argument("The camera's TF frame, for a cloud that is given in another frame.")
    use_sim_time: str = _argument("true to take the time from /clock.")
    rviz: str = _argument("true to start RViz too.", "false")
    map: str = _argument("true to remember where objects are. It needs a fixed `output_frame`.", "false")
    console: str = _argument("true to serve the page for teaching in a browser.", "false")
    models: str = _argument("true to start the pretrained models, for `suggest` and `search`.", "false")
    planning_scene: str = _argument("true to keep things and surfaces in MoveIt's planning scene.", "false")
    console_host: str = _argument("The address on which the console listens.")
    console_port: str = _argument("The console's port.")

    def __post_init__(self) -> None:
        if self.camera and self.camera not in CAMERAS:
            raise ValueError(
                f"camera:={self.camera} is not one of {', '.join(CAMERAS)}. "
                "For another camera, name its topics with depth_image:= and color_image:=, or points:=."
            )
        if self.params_file and not Path(self.params_file).expanduser().is_file():
            raise ValueError(f"params_file:={self.params_file} is not a file.")
        if self.points and self.depth_image:
            raise ValueError(f"points:={self.points} and depth_image:={self.depth_image}: give only one.")
        for node in (*self.optional_nodes, "views_node"):
            self.parameters(node)
        self._is_true("rviz")
        self.starts()

    def starts(self) -> list[NodeStart]:
        """The nodes to start, with a `views_node` for each camera."""
        cameras = self._each_camera() or {"": self}
        first = next(iter(cameras.values()))
        views = [
            NodeStart(f"views_node_{name}" if number else "views_node", "views_node", own, name, number)
            for number, (name, own) in enumerate(cameras.items())
        ]
        return [*views, *(NodeStart(node, node, first) for node in (*NODES[1:], *self.optional_nodes))]

    def _each_camera(self) -> dict[str, LaunchArguments]:
        if not self.cameras:
            return {}
        try:
            entries = yaml.load(self.cameras, yaml.BaseLoader)
        except yaml.YAMLError:
            entries = None
        if not (isinstance(entries, dict) and entries and all(entries.values())):
            example = "{head: realsense, wrist: {points: /wrist/points}}"
            raise ValueError(
                f'cameras:={self.cameras} is not like "{example}". Each colon needs a blank after it.'
            )
        if (
            len(entries) != len(getattr(yaml.compose(self.cameras), "value", ()))
            or len(entries) > MAX_CAMERAS
        ):
            raise ValueError(f"cameras:= takes up to {MAX_CAMERAS} cameras, each with a name of its own.")
        if given := [name for name in _OF_ONE_CAMERA[:-2] if getattr(self, name)]:
            raise ValueError(f"With cameras:=, give {given[0]} there, for each camera.")
        cameras = {}
        for name, entry in entries.items():
            NodeSettings(camera_name=name, camera_number=1)
            own = entry if isinstance(entry, dict) else {"points" if "/" in entry else "camera": entry}
            if not all(key in _OF_ONE_CAMERA and isinstance(value, str) for key, value in own.items()):
                raise ValueError(
                    f"cameras:= gives {name} {entry}. A camera takes {', '.join(_OF_ONE_CAMERA)}."
                )
            cameras[name] = replace(self, cameras="", **own)
        inputs = [dict(own.remappings()) for own in cameras.values()]
        depths = [topic for own in inputs if (topic := own.get("points") or own.get("depth/image"))]
        if len(set(depths)) < len(depths):
            raise ValueError("Two of cameras:= read the same topic. Give each its camera_namespace.")
        return cameras

    @property
    def starts_rviz(self) -> bool:
        return self._is_true("rviz")

    @property
    def optional_nodes(self) -> list[str]:
        return [
            f"{name}_node" for name in ("map", "console", "models", "planning_scene") if self._is_true(name)
        ]

    def fixed_frame(self, enclosing_namespace: str = "/") -> str:
        """The best frame for RViz to draw in."""
        return (
            self.output_frame or self.base_frame or view_frame(join("/", enclosing_namespace, self.namespace))
        )

    def parameter_file(self, default: Path) -> Path:
        return Path(self.params_file).expanduser() if self.params_file else default

    def parameters(self, node: str) -> dict[str, object]:
        """What the arguments set on a node, over its parameter file."""
        chosen: dict[str, object] = {}
        if self.use_sim_time:
            chosen["use_sim_time"] = self._is_true("use_sim_time")
        if node != "rviz2" and self.memory_dir:
            chosen["memory_dir"] = str(Path(self.memory_dir).expanduser().absolute())
        if node in _CAMERA_READERS:
            chosen |= {"input": self._input(), "sensor_frame": self.sensor_frame}
            chosen["depth_scale"] = self._number("depth_scale", float)
            usual_base = CAMERAS[self.camera].base_frame if self.camera and not self.params_file else ""
            chosen |= {"base_frame": self.base_frame or usual_base, "output_frame": self.output_frame}
        if node == "recognizer_node" and self._is_true("models"):
            chosen["models"] = True
        if node == "console_node":
            chosen |= {"console_host": self.console_host, "console_port": self._number("console_port", int)}
        return {name: value for name, value in chosen.items() if value != ""}

    def remappings(self, enclosing_namespace: str = "/") -> list[tuple[str, str]]:
        """The input topics. Relative names start from the namespace that the launch file is put in."""
        others = {"masks": self.masks, "scene_detections": self.scene_detections}
        others = {name: join("/", enclosing_namespace, topic) for name, topic in others.items() if topic}
        return [*self._camera_remappings(enclosing_namespace), *others.items()]

    def _camera_remappings(self, enclosing_namespace: str) -> list[tuple[str, str]]:
        typed = {name: getattr(self, argument) for name, argument in TOPIC_ARGUMENTS.items()}
        given = {name: join("/", enclosing_namespace, topic) for name, topic in typed.items() if topic}
        if self.points:
            return [("points", given["points"])]
        if self.depth_image:
            given.setdefault("depth/camera_info", info_beside(given["depth/image"]))
        if self.camera:
            usual = CAMERAS[self.camera].topics
        else:  # The colour's CameraInfo is found beside its image.
            usual = {name: name for name in typed if self.camera_namespace and name != "color/camera_info"}
        namespace = self._camera_namespace(enclosing_namespace)
        return [*({name: f"{namespace}/{topic}" for name, topic in usual.items()} | given).items()]

    def driver_command(self, enclosing_namespace: str = "/") -> str:
        """The command that makes the driver publish those topics, or "" if the user chose the topics."""
        if self.points or self.depth_image or not self.camera:
            return ""
        return CAMERAS[self.camera].command.format(namespace=self._camera_namespace(enclosing_namespace))

    def _camera_namespace(self, enclosing_namespace: str) -> str:
        default = CAMERAS[self.camera].namespace if self.camera else ""
        return join("/", enclosing_namespace, self.camera_namespace or default).rstrip("/")

    def _input(self) -> str:
        if not (self.points or self.depth_image or self.camera):
            return ""
        return "images" if self.depth_image or "points" not in dict(self.remappings()) else "cloud"

    def _is_true(self, name: str) -> bool:
        value = getattr(self, name)
        if value.lower() not in ("true", "1", "false", "0", ""):
            raise ValueError(f"{name}:={value} is neither true nor false.")
        return value.lower() in ("true", "1")

    def _number(self, name: str, kind: type) -> object:
        value = getattr(self, name)
        with suppress(ValueError):
            if not value or 0 <= kind(value) < math.inf:
                return value and kind(value)
        raise ValueError(f"{name}:={value} is not a {'whole ' if kind is int else ''}number from 0 up.")


class NodeStart(NamedTuple):
    """A node, with the `arguments` that hold for it."""

    name: str
    executable: str
    arguments: LaunchArguments
    camera_name: str = ""
    camera_number: int = 0

    def parameters(self) -> dict[str, object]:
        camera = {"camera_name": self.camera_name, "camera_number": self.camera_number}
        return self.arguments.parameters(self.executable) | (camera if self.camera_name else {})

    def remappings(self, enclosing_namespace: str = "/") -> list[tuple[str, str]]:
        prefix = f"{self.camera_name}/" * bool(self.camera_number)
        return [(prefix + name, topic) for name, topic in self.arguments.remappings(enclosing_namespace)]
