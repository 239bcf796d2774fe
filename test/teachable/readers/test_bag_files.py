import shutil
import sqlite3
import struct
from contextlib import closing

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from teachable.readers import ReadError, read_frames

rosbag1 = pytest.importorskip("rosbags.rosbag1")
rosbag2 = pytest.importorskip("rosbags.rosbag2")
typesys = pytest.importorskip("rosbags.typesys")

DEPTH = np.full((2, 4), 1500, np.uint16)


class Recorder:
    """Collects messages, and writes them as a real bag."""

    def __init__(self, folder, storage="MCAP"):
        self.path, self.storage, self.messages = folder / "recording", storage, []
        self.is_ros1 = storage == "ROS1"
        self.store = typesys.get_typestore(typesys.Stores["ROS1_NOETIC" if self.is_ros1 else "ROS2_HUMBLE"])

    def make(self, kind, *fields):
        return self.store.types[kind.replace("/", "/msg/")](*fields)

    def add(self, topic, kind, stamp, *fields):
        time = self.make("builtin_interfaces/Time", int(stamp), round(stamp % 1 * 1e9))
        header = self.make("std_msgs/Header", *[0] * self.is_ros1, time, "lens")
        self.messages.append((topic, self.make(f"sensor_msgs/{kind}", header, *fields)))

    def cloud(self, topic, stamp, names=("x", "y", "z"), missing_bytes=0):
        fields = [self.make("sensor_msgs/PointField", name, 4 * i, 7, 1) for i, name in enumerate(names)]
        data = np.full(len(names), stamp, np.float32).view(np.uint8)
        self.add(
            topic, "PointCloud2", stamp, 1, 1, fields, False, len(data), len(data), data[missing_bytes:], True
        )

    def image(self, topic, stamp, pixels):
        encoding, data = "rgb8" if pixels.ndim == 3 else "16UC1", pixels.reshape(-1).view(np.uint8)
        self.add(topic, "Image", stamp, *pixels.shape[:2], encoding, 0, pixels.strides[0], data)

    def compressed(self, topic, form, pixels, prefix=b""):
        content = prefix + cv2.imencode(".png", pixels)[1].tobytes()
        self.add(topic, "CompressedImage", 1, form, np.frombuffer(content, np.uint8))

    def info(self, topic, focal=100.0):
        matrix = np.array([focal, 0, 1, 0, focal, 0, 0, 0, 1])
        region = self.make("sensor_msgs/RegionOfInterest", 0, 0, 0, 0, False)
        self.add(
            topic, "CameraInfo", 0, 2, 4, "", np.zeros(0), matrix, np.zeros(9), np.zeros(12), 0, 0, region
        )

    def write(self):
        if self.is_ros1:
            self.path = self.path.with_suffix(".bag")
            writer, serialize = rosbag1.Writer(self.path), self.store.serialize_ros1
        else:
            writer = rosbag2.Writer(self.path, version=8, storage_plugin=rosbag2.StoragePlugin[self.storage])
            serialize = self.store.serialize_cdr
        with writer:
            kinds = {topic: message.__msgtype__ for topic, message in self.messages}
            links = {
                topic: writer.add_connection(topic, kinds[topic], typestore=self.store) for topic in kinds
            }
            for time, (topic, message) in enumerate(self.messages):
                writer.write(links[topic], time, serialize(message, kinds[topic]))
        return self.path


def red(level):
    return np.full((2, 4, 3), (level, 0, 0), np.uint8)


@pytest.fixture
def bag(tmp_path):
    return Recorder(tmp_path)


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3", "ROS1"])
def test_clouds_come_with_their_stamps(tmp_path, storage):
    bag = Recorder(tmp_path, storage)
    bag.cloud("/points", 1.5)
    bag.cloud("/points", 2.5)
    path = bag.write()
    for same in (path, tmp_path, *path.glob("recording*")):
        frames = [(frame.stamp, frame.frame_id, frame.points.tolist()) for frame in read_frames(same)]
        assert frames == [(1.5, "lens", [[1.5] * 3]), (2.5, "lens", [[2.5] * 3])]


def test_a_bag_without_message_definitions_is_read(tmp_path):
    bag = Recorder(tmp_path, "SQLITE3")
    bag.cloud("/points", 1)
    with closing(sqlite3.connect(next(bag.write().glob("*.db3")))) as database:
        database.executescript("DROP TABLE message_definitions; UPDATE schema SET schema_version = 3")
    assert next(read_frames(bag.path)).stamp == 1


@pytest.mark.parametrize("storage", ["MCAP", "ROS1"])
def test_aligned_depth_is_found_and_paired_by_stamp(tmp_path, storage):
    bag = Recorder(tmp_path, storage)
    bag.cloud("/lidar/points", 1)
    bag.image("/camera/depth/image_rect_raw", 1, DEPTH * 2)
    bag.image("/camera/color/image_raw", 1.01, red(10))
    for stamp in (1, 2, 3):
        bag.image("/camera/aligned_depth_to_color/image_raw", stamp, DEPTH)
    bag.image("/camera/color/image_raw", 2.96, red(20))
    bag.image("/camera/color/image_raw", 2.99, red(30))
    bag.info("/camera/color/camera_info")
    bag.info("/camera/aligned_depth_to_color/camera_info")
    bag.info("/camera/depth/camera_info", focal=60.0)
    frames = list(read_frames(bag.write()))
    assert [(frame.stamp, frame.colors[0, 0, 0]) for frame in frames] == [(1, 10), (3, 30)]
    assert_allclose(frames[0].points[1, 3], [0.03, 0.015, 1.5], rtol=1e-6)


@pytest.mark.parametrize(("form", "constants"), [("16UC1", (0, 0)), ("32FC1", (2400, -100))])
def test_compressed_images_are_read(bag, form, constants):
    bag.info("/camera/camera_info")
    bag.compressed(
        "/camera/depth/compressedDepth", f"{form}; compressedDepth", DEPTH, struct.pack("<iff", 0, *constants)
    )
    bag.compressed("/camera/color/compressed", "rgb8; png compressed bgr8", red(99)[..., ::-1])
    [frame] = read_frames(bag.write())
    assert_allclose(frame.points[..., 2], 1.5, rtol=1e-6)
    assert frame.colors[0, 0].tolist() == [99, 0, 0]


def test_unaligned_depth_is_refused_unless_it_is_asked_for(bag):
    bag.info("/depth/camera_info", focal=60.0)
    bag.info("/color/camera_info")
    bag.image("/depth/image", 1, DEPTH)
    bag.image("/color/image", 1, red(1))
    with pytest.raises(ReadError, match=r"not aligned.*aligned_depth_to_color.*--topic /depth/image"):
        next(read_frames(bag.write()))
    assert next(read_frames(bag.path, topic="/depth/image")).colors is None


def test_unstamped_depth_gets_the_latest_color(bag):
    bag.info("/camera_info")
    for level in (1, 2, 3):
        bag.image("/color", 0, red(level))
        bag.image("/depth", 0, DEPTH)
    assert [frame.colors[0, 0, 0] for frame in read_frames(bag.write())] == [1, 2, 3]


def test_streams_that_never_meet_are_refused(bag):
    bag.info("/camera_info")
    bag.image("/depth", 1, DEPTH)
    bag.image("/color", 9, red(1))
    with pytest.raises(ReadError, match="no image on /color is within"):
        next(read_frames(bag.write()))


def test_a_colored_cloud_is_preferred(bag):
    bag.cloud("/depth/points", 1)
    bag.cloud("/depth_registered/points", 2, names=("x", "y", "z", "rgb"))
    assert [frame.stamp for frame in read_frames(bag.write())] == [2]


def test_equal_cameras_are_listed(bag):
    bag.cloud("/left/points", 1)
    bag.cloud("/right/points", 2)
    bag.write()
    for topic in (None, "/middle/points"):
        with pytest.raises(ReadError, match="Candidates: /left/points, /right/points"):
            next(read_frames(bag.path, topic=topic))
    assert next(read_frames(bag.path, topic="right/points")).stamp == 2


def test_a_bag_without_a_camera_lists_its_topics(bag):
    bag.image("/webcam", 1, red(1))
    with pytest.raises(ReadError, match="Its topics: /webcam"):
        next(read_frames(bag.write()))


def test_a_malformed_message_costs_only_itself(bag, caplog):
    bag.cloud("/points", 1, missing_bytes=4)
    bag.cloud("/points", 2)
    assert [frame.stamp for frame in read_frames(bag.write())] == [2]
    assert "skipped 1 " in caplog.text


@pytest.mark.parametrize("name", ["a.bag", "a.mcap", "a.db3"])
def test_a_damaged_bag_is_refused(tmp_path, name):
    (tmp_path / name).write_bytes(b"\xffnot a bag" * 99)
    with pytest.raises(ReadError, match="cannot read this bag"):
        next(read_frames(tmp_path / name))


def test_public_ros1_cloud(data):
    [frame] = read_frames(data / "bags" / "can_on_floor.bag")
    assert frame.points.shape == frame.colors.shape == (480, 640, 3)
    assert frame.frame_id == "camera_rgb_optical_frame"


def test_public_unaligned_realsense_bag(data):
    path = data / "bags" / "realsense_unaligned.bag"
    with pytest.raises(ReadError, match="not aligned"):
        next(read_frames(path))
    frames = read_frames(path, topic="/device_0/sensor_0/Depth_0/image/data")
    assert [frame.points.shape for frame in frames] == [(480, 640, 3)] * 2


def test_public_mcap(data, tmp_path):
    shutil.unpack_archive(data / "bags" / "ros2_mcap_xyz.tar.xz", tmp_path)
    stamps = [frame.stamp for frame in read_frames(tmp_path)]
    assert len(stamps) == 263
    assert stamps == sorted(stamps)
