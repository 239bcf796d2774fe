"""What the launch arguments mean: where each camera driver publishes, and which node gets which parameter."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from posixpath import join

NODES = ("views_node", "codebook_node", "recognizer_node", "context_node")
_INPUT_TOPICS = ("points", "depth/image", "color/image", "depth/camera_info")


@dataclass(frozen=True)
class Camera:
    """A driver with its default names. `topics` maps the inputs of `views_node` into `namespace`."""

    namespace: str
    topics: Mapping[str, str]
    frame: str
    command: str


CAMERAS = {
    "realsense": Camera(
        namespace="camera/camera",
        topics={
            "depth/image": "aligned_depth_to_color/image_raw",
            "color/image": "color/image_raw",
            "depth/camera_info": "aligned_depth_to_color/camera_info",
        },
        frame="camera_link",
        command="ros2 launch realsense2_camera rs_launch.py align_depth.enable:=true enable_sync:=true",
    ),
    "zed": Camera(
        namespace="zed/zed_node",
        topics={"points": "point_cloud/cloud_registered"},
        frame="zed_camera_link",
        command="ros2 launch zed_wrapper zed_camera.launch.py camera_model:=YOUR_MODEL",
    ),
    "orbbec": Camera(
        namespace="camera",
        topics={"points": "depth_registered/points"},
        frame="camera_link",
        command="ros2 launch orbbec_camera YOUR_MODEL.launch.py"
        " depth_registration:=true enable_colored_point_cloud:=true",
    ),
    "gazebo": Camera(
        namespace="rgbd_camera",
        topics={"points": "points"},
        frame="",
        command="ros2 run ros_gz_bridge parameter_bridge"
        " '{namespace}/points@sensor_msgs/msg/PointCloud2[gz.msgs.PointCloudPacked'",
    ),
}


def _argument(description: str, default: str = "") -> str:
    return field(default=default, metadata={"description": description})


@dataclass(frozen=True)
class LaunchArguments:
    """The arguments of perception.launch.py. One that is left empty leaves `params_file` in force."""

    camera: str = _argument(f"Takes the topics of this driver: {', '.join(CAMERAS)}.")
    camera_namespace: str = _argument("Where the camera publishes, if not in its driver's default namespace.")
    points: str = _argument("A PointCloud2 topic to read, in place of the topics of `camera`.")
    namespace: str = _argument("Namespace of the four nodes. Each has a memory of its own.", "teachable")
    params_file: str = _argument("YAML file of parameters, in place of config/perception.yaml.")
    memory_dir: str = _argument("Folder that keeps what is learned.")
    base_frame: str = _argument("A TF frame whose z axis points up.")
    output_frame: str = _argument("The TF frame in which to give poses, in place of the camera's.")
    use_sim_time: str = _argument("true to take the time from /clock.")
    rviz: str = _argument("true to start RViz too.", "false")

    def __post_init__(self) -> None:
        if self.camera and self.camera not in CAMERAS:
            raise ValueError(
                f"camera:={self.camera} is not one of {', '.join(CAMERAS)}. "
                "For another camera, name its cloud with points:=TOPIC."
            )
        if self.params_file and not Path(self.params_file).expanduser().is_file():
            raise ValueError(f"params_file:={self.params_file} is not a file.")
        self._is_true("use_sim_time")
        self._is_true("rviz")

    @property
    def starts_rviz(self) -> bool:
        return self._is_true("rviz")

    @property
    def fixed_frame(self) -> str:
        """The best frame for RViz to draw in, or "" if none is known."""
        return self.output_frame or self.base_frame or (CAMERAS[self.camera].frame if self.camera else "")

    def parameter_file(self, default: Path) -> Path:
        return Path(self.params_file).expanduser() if self.params_file else default

    def parameters(self, node: str) -> dict[str, str | bool]:
        """What the arguments set on a node, over its parameter file."""
        chosen: dict[str, str | bool] = {}
        if self.use_sim_time:
            chosen["use_sim_time"] = self._is_true("use_sim_time")
        if node in NODES and self.memory_dir:
            chosen["memory_dir"] = str(Path(self.memory_dir).expanduser().absolute())
        if node == "views_node":
            views = {"input": self._input(), "base_frame": self.base_frame, "output_frame": self.output_frame}
            chosen.update({name: value for name, value in views.items() if value})
        return chosen

    def remappings(self, enclosing_namespace: str = "/") -> list[tuple[str, str]]:
        """The camera's topics. Relative names start from the namespace that the launch file is put in."""
        if self.points:
            return [("points", join("/", enclosing_namespace, self.points))]
        if self.camera:
            topics = CAMERAS[self.camera].topics
        else:
            topics = {name: name for name in _INPUT_TOPICS if self.camera_namespace}
        namespace = self._camera_namespace(enclosing_namespace)
        return [(name, f"{namespace}/{topic}") for name, topic in topics.items()]

    def driver_command(self, enclosing_namespace: str = "/") -> str:
        """The command that makes the driver publish those topics, or "" if the user chose the topics."""
        if self.points or not self.camera:
            return ""
        return CAMERAS[self.camera].command.format(namespace=self._camera_namespace(enclosing_namespace))

    def _camera_namespace(self, enclosing_namespace: str) -> str:
        default = CAMERAS[self.camera].namespace if self.camera else ""
        return join("/", enclosing_namespace, self.camera_namespace or default).rstrip("/")

    def _input(self) -> str:
        if not (self.points or self.camera):
            return ""
        return "cloud" if "points" in dict(self.remappings()) else "images"

    def _is_true(self, name: str) -> bool:
        value = getattr(self, name)
        if value.lower() not in ("true", "1", "false", "0", ""):
            raise ValueError(f"{name}:={value} is neither true nor false.")
        return value.lower() in ("true", "1")
