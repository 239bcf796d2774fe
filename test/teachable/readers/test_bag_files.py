import shutil
import sqlite3
import struct
from contextlib import closing

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.transform import Rotation

from object_views import Frame, find_views
from teachable.readers import ReadError, read_frames

rosbag1 = pytest.importorskip("rosbags.rosbag1")
rosbag2 = pytest.importorskip("rosbags.rosbag2")
typesys = pytest.importorskip("rosbags.typesys")

DEPTH = np.full((2, 4), 1500, np.uint16)


class Recorder:
    """Collects messages, and writes them as a real bag."""

    def __init__(self, folder, storage="MCAP"):
        self.frame_id, self.compression, self.after_image = "lens", None, b""
        self.path, self.storage, self.messages = folder / "recording", storage, []
        self.is_ros1 = storage == "ROS1"
        self.store = typesys.get_typestore(typesys.Stores["ROS1_NOETIC" if self.is_ros1 else "ROS2_HUMBLE"])

    def make(self, kind, *fields):
        return self.store.types[kind.replace("/", "/msg/")](*fields)

    def add(self, topic, kind, stamp, *fields):
        self.messages.append(
            (topic, self.make(f"sensor_msgs/{kind}", self.header(stamp, self.frame_id), *fields))
        )

    def header(self, stamp, frame_id):
        time = self.make("builtin_interfaces/Time", int(stamp), round(stamp % 1 * 1e9))
        return self.make("std_msgs/Header", *[0] * self.is_ros1, time, frame_id)

    def tf(self, parent, child, stamp=None, shift=(0, 0, 0), rotation=None, topic="/tf"):
        turn = (0, 0, 0, 1) if rotation is None else rotation.as_quat()
        parts = self.make("geometry_msgs/Vector3", *shift), self.make("geometry_msgs/Quaternion", *turn)
        transform = self.make("geometry_msgs/Transform", *parts)
        stamped = self.make(
            "geometry_msgs/TransformStamped", self.header(stamp or 0, parent), child, transform
        )
        self.messages.append((topic if stamp else "/tf_static", self.make("tf2_msgs/TFMessage", [stamped])))

    def points(self, points):
        fields = [self.make("sensor_msgs/PointField", name, 4 * i, 7, 1) for i, name in enumerate("xyz")]
        data = np.ascontiguousarray(points, np.float32).reshape(-1).view(np.uint8)
        self.add("/points", "PointCloud2", 1, 1, len(data) // 12, fields, False, 12, len(data), data, False)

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
        content = prefix + cv2.imencode(".jpg" if "jpeg" in form else ".png", pixels)[1].tobytes()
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
            if self.compression:
                writer.set_compression(
                    rosbag2.CompressionMode[self.compression], rosbag2.CompressionFormat.ZSTD
                )
        with writer:
            kinds = {topic: message.__msgtype__ for topic, message in self.messages}
            links = {
                topic: writer.add_connection(topic, kinds[topic], typestore=self.store) for topic in kinds
            }
            for time, (topic, message) in enumerate(self.messages):
                extra = self.after_image * kinds[topic].endswith("/Image")
                writer.write(links[topic], time, bytes(serialize(message, kinds[topic])) + extra)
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


def test_unaligned_depth_without_tf_is_refused_unless_it_is_asked_for(bag):
    bag.info("/depth/camera_info", focal=60.0)
    bag.image("/depth/image", 1, DEPTH)
    bag.frame_id = "color_lens"
    bag.info("/color/camera_info")
    bag.image("/color/image", 1, red(1))
    with pytest.raises(
        ReadError,
        match=r"needs TF from 'lens' to 'color_lens'.*--topic /depth/image",
    ):
        next(read_frames(bag.write()))
    assert next(read_frames(bag.path, topic="/depth/image")).colors is None


@pytest.mark.parametrize("order", [1, -1])
def test_unstamped_depth_gets_the_color_that_was_recorded_with_it(bag, order):
    bag.info("/camera_info")
    for level in (1, 2, 3):
        for topic, pixels in [("/color", red(level)), ("/depth", DEPTH)][::order]:
            bag.image(topic, 0, pixels)
    assert [frame.colors[0, 0, 0] for frame in read_frames(bag.write())] == [1, 2, 3]


def test_images_go_before_a_cloud(bag):
    bag.cloud("/points", 1, names=("x", "y", "z", "rgb"))
    bag.info("/camera_info")
    bag.image("/color", 1, red(1))
    bag.image("/depth", 1, DEPTH)
    assert next(read_frames(bag.write())).points.shape == (2, 4, 3)


@pytest.mark.parametrize("option", ["Depth_Units", "Depth Units"])
def test_the_realsense_viewers_longer_images_are_read_in_their_unit(tmp_path, option):
    bag, sensor = Recorder(tmp_path, "ROS1"), "/device_0/sensor_0"
    bag.info(f"{sensor}/Depth_0/info/camera_info")
    bag.messages.append((f"{sensor}/option/{option}/value", bag.make("std_msgs/Float32", 0.0001)))
    bag.image(f"{sensor}/Depth_0/image/data", 1, DEPTH)
    bag.after_image = struct.pack("<f", 0.0001)
    assert next(read_frames(bag.write())).points[0, 0, 2] == pytest.approx(0.15)


def test_tf_is_that_of_the_cameras_robot_and_of_the_frames_time(bag):
    bag.info("/one/camera_info")
    for stamp, parent in ((1, "left"), (2, "right")):
        bag.tf(parent, "lens", stamp, topic="/one/tf")
        bag.tf("map", parent, stamp, shift=(stamp, 0, 0))
        bag.tf("map", "lens", stamp, shift=(9, 9, 9), topic="/other/tf")
        bag.image("/one/depth", stamp, DEPTH)
    assert [frame.pose[0, 3] for frame in read_frames(bag.write())] == [1, 2]


@pytest.mark.parametrize("name", ["{}_run_2026_01_02-03_04_0{}.mcap", "run_{}.MCAP"])
def test_numbered_parts_without_metadata_are_one_recording(tmp_path, name):
    (folder := tmp_path / "run").mkdir()
    for number in (0, 1):
        bag = Recorder(tmp_path / str(number))
        bag.image("/depth", 1 + number, DEPTH)
        if not number:
            bag.info("/camera_info")
        next(bag.write().glob("*.mcap")).rename(folder / name.format(number, number))
    assert [frame.stamp for frame in read_frames(folder)] == [1, 2]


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


def test_unaligned_depth_is_registered_through_tf(bag):
    bag.tf("camera_link", "lens", shift=(0.02, 0, 0))
    bag.tf("camera_link", "color_lens", shift=(0.005, 0, -0.5))
    bag.info("/depth/camera_info")
    bag.image("/depth/image", 1, DEPTH * np.uint16([0, 1, 0, 0]))
    bag.frame_id = "color_lens"
    bag.info("/color/camera_info", focal=400 / 3)
    bag.image("/color/image", 1, red(1))
    [frame] = read_frames(bag.write())
    assert (frame.frame_id, frame.pose) == ("color_lens", None)  # A camera's link is not upright.
    assert_allclose(frame.points[0, :, 2], [np.nan, np.nan, 2, np.nan], rtol=1e-6)
    assert_allclose(frame.points[0, 2], [0.015, 0, 2], rtol=1e-6)


def test_poses_are_interpolated_in_the_highest_upright_frame(bag, caplog):
    bag.tf("earth", "map", shift=(0, 0, 6e6))
    bag.tf("map", "odom", shift=(10, 0, 0))
    bag.tf("base_link", "/lens", shift=(1, 0, 2))
    for stamp, degrees in ((1, 0), (2, 120)):
        bag.tf("odom", "base_link", stamp, (0, 4 * stamp, 0), Rotation.from_euler("z", degrees, degrees=True))
    bag.cloud("/points", 1.75)
    bag.cloud("/points", 9)
    posed, late = read_frames(bag.write())
    assert_allclose(posed.pose[:3], [[0, -1, 0, 10], [1, 0, 0, 8], [0, 0, 1, 2]], atol=1e-9)
    assert late.pose is None and "no pose for the time of 1 of 2" in caplog.text
    assert_allclose(next(read_frames(bag.path, fixed_frame="base_link")).pose[:3, 3], [1, 0, 2])
    with pytest.raises(ReadError, match=r"--fixed-frame 'mapp'\. Its frames: base_link, earth"):
        next(read_frames(bag.path, fixed_frame="mapp"))


@pytest.fixture(scope="module")
def shot(simulation):
    room, pose = simulation.make_room("kitchen", 0, things=["mug", "kettle"]), simulation.facing_table()
    return simulation.SimulatedCamera(320, 240).render(room, pose).frame.points, (
        pose.rotation,
        pose.position,
    )


@pytest.mark.parametrize("told_by", ["TF", "sensor_frame", "viewpoint"])
def test_a_cloud_in_base_link_gets_its_viewpoint(bag, shot, told_by):
    points, (rotation, position) = shot
    bag.frame_id, sensor = "base_link", "head_optical_frame" if told_by == "TF" else "eye"
    if told_by != "viewpoint":
        bag.tf("base_link", sensor, shift=position, rotation=Rotation.from_matrix(rotation))
    bag.points(points @ rotation.T + position)
    options = {"TF": {}, "sensor_frame": {"sensor_frame": "eye"}, "viewpoint": {"viewpoint": position}}
    [frame] = read_frames(bag.write(), **options[told_by])
    assert_allclose(frame.viewpoint, position)
    assert len(find_views(frame)) == len(find_views(Frame(points.reshape(-1, 3)))) > 1


@pytest.mark.parametrize("quirk", ["map in the first image's axes", "x forward in an optical frame"])
def test_up_is_right_where_tf_misleads(bag, shot, quirk):
    points, (rotation, _) = shot
    axes = np.eye(3) if "map" in quirk else np.array([[0, -1, 0], [0, 0, -1], [1, 0, 0]])
    bag.frame_id = "optical_frame"
    bag.tf("map", bag.frame_id, rotation=None if "map" in quirk else Rotation.from_matrix(rotation))
    bag.points(points @ axes)
    [frame] = read_frames(bag.write())
    assert_allclose(frame.up, rotation[2] @ axes, atol=0.02)
    assert_allclose(frame.pose[:3, :3], np.eye(3) if "map" in quirk else rotation @ axes, atol=1e-6)


def rvl(*words):
    return np.frombuffer(bytes(12) + struct.pack(f"<{2 + len(words)}I", 4, 2, *words), np.uint8)


def test_rvl_depth_is_read_and_a_cut_image_skipped(bag):
    # 1 hole, 3 pixels: +1500 (3000 = 5670 in octal), -1, +2. Then 3 holes and 1 pixel: +0.
    words = (0x138FE514, 0x31000000)
    bag.info("/camera_info")
    for data in (rvl(*words), rvl(words[0])):
        bag.add("/depth/compressedDepth", "CompressedImage", 1, "16UC1; compressedDepth rvl", data)
    [frame] = read_frames(bag.write())
    assert np.nan_to_num(frame.points[..., 2] * 1000).round().tolist() == [
        [0, 1500, 1499, 1501],
        [0, 0, 0, 1501],
    ]


@pytest.mark.parametrize("form", ["16UC1; jpeg compressed mono8", "jpeg"])
def test_jpeg_depth_is_called_unusable(bag, form):
    bag.info("/camera_info")
    bag.compressed("/depth/image_raw/compressed", form, np.uint8(DEPTH // 10))
    with pytest.raises(ReadError, match=r"/depth/image_raw/compressed is JPEG.*unusable"):
        next(read_frames(bag.write()))


@pytest.mark.parametrize(("encoding", "color"), [("yuv422", [255] * 3), ("bayer_rggb16", None)])
def test_colour_is_decoded_or_its_encoding_named(bag, encoding, color, caplog):
    bag.info("/camera_info")
    bag.image("/depth", 1, DEPTH)
    bag.add("/color", "Image", 1, 2, 4, encoding, 0, 8, np.uint8([128, 235] * 8))
    [frame] = read_frames(bag.write())
    assert frame.colors[0, 0].tolist() == color if color else encoding in caplog.text


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("mode", ["MESSAGE", "FILE"])
def test_a_compressed_bag_is_read_whole_or_by_its_file(tmp_path, storage, mode):
    bag = Recorder(tmp_path, storage)
    bag.compression = mode
    bag.cloud("/points", 1)
    for path in (bag.write(), *bag.path.glob("recording*")):
        assert [frame.stamp for frame in read_frames(path)] == [1]


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
@pytest.mark.parametrize("has_metadata", [True, False])
def test_the_whole_parts_of_a_cut_bag_are_played(tmp_path, storage, has_metadata, caplog):
    folder = tmp_path / "split"
    folder.mkdir()
    for number in range(3):
        bag = Recorder(tmp_path / str(number), storage)
        if not number:
            bag.tf("base_link", "lens", shift=(0, 0, 1))
        bag.cloud("/points", number + 1)
        part = next(bag.write().glob("recording*"))
        (folder / f"split_{number}{part.suffix}").write_bytes(
            part.read_bytes()[: 300 if number == 2 else None]
        )
    if has_metadata:
        shutil.copy(bag.path / "metadata.yaml", folder)
    assert [(frame.stamp, frame.pose[2, 3]) for frame in read_frames(folder)] == [(1, 1), (2, 1)]
    assert "cannot be read of split_2" in caplog.text


def test_public_ros1_cloud(data):
    [frame] = read_frames(data / "bags" / "can_on_floor.bag")
    assert frame.points.shape == frame.colors.shape == (480, 640, 3)
    assert frame.frame_id == "camera_rgb_optical_frame"


def test_public_unaligned_realsense_bag(data):
    path = data / "bags" / "realsense_unaligned.bag"
    [frame] = read_frames(path)
    assert frame.points.shape == frame.colors.shape == (480, 640, 3)
    assert np.isfinite(frame.points).mean() > 0.7
    assert np.nanmax(frame.points[..., 0] / frame.points[..., 2]) == pytest.approx(319 / 613.2, abs=0.01)


def test_public_mcap(data, tmp_path):
    shutil.unpack_archive(data / "bags" / "ros2_mcap_xyz.tar.xz", tmp_path)
    stamps = [frame.stamp for frame in read_frames(tmp_path)]
    assert len(stamps) == 263
    assert stamps == sorted(stamps)
