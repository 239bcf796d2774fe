import json
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from object_views import find_views
from teachable.readers import ReadError, read_frames
from teachable.readers.depth_export import as_depth_image

CAMERA = {"fx": 100.0, "fy": 50.0, "cx": 1.0, "cy": 0.5}
K = [100.0, 0, 1, 0, 50, 0.5, 0, 0, 1]
DEPTH = np.full((2, 3), 2000, np.uint16)
CORNER = [0.02, 0.02, 2.0]
ROS_YAML = """image_width: 3
image_height: 2
camera_matrix: {rows: 3, cols: 3, data: [1, 0, 0, 0, 1, 0, 0, 0, 1]}
projection_matrix:
  data: [1e2, 0, 1., 0, 0, 50, 0.5, 0, 0, 0, 1, 0]
"""


def red(level):
    return np.full((2, 3, 3), (0, 0, level), np.uint8)


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, np.ndarray):
            cv2.imwrite(str(folder / name), content)
        else:
            (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))
    return folder


@pytest.mark.parametrize(
    ("depth", "color"),
    [
        ("a_depth.png", "a_rgb.png"),
        ("a_Depth.PNG", "a_colour.bmp"),
        ("frame-01.depth.png", "frame-01.color.png"),
        ("depth_01.png", "rgb_01.png"),
        ("depth.png", "color.png"),
        ("depth/01.png", "rgb/01.png"),
        ("depth/01_depth.png", "color/01_rgb.bmp"),
    ],
)
def test_colour_is_found_by_any_usual_name(tmp_path, depth, color, caplog, monkeypatch):
    monkeypatch.chdir(write(tmp_path, {depth: DEPTH, color: red(9), "camera.json": CAMERA}))
    for path in (tmp_path, tmp_path / depth, Path(color), Path(depth).parent):
        [frame] = read_frames(path)
        assert_allclose(frame.points[1, 2], CORNER, rtol=1e-6)
        assert frame.colors[0, 0].tolist() == [9, 0, 0]
    assert not caplog.text


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("intrinsic.json", {"width": 3, "height": 2, "intrinsic_matrix": [100, 0, 0, 0, 50, 0, 1, 0.5, 1]}),
        ("d435.json", {"fx": 100, "fy": 50, "ppx": 1, "ppy": 0.5}),
        ("ost.yaml", ROS_YAML),
        ("camera_info.yml", f"height: 2\nwidth: 3\nk: {K}\np: {[0] * 12}\n---\n"),
    ],
)
def test_other_tools_intrinsics_are_read(tmp_path, name, content):
    write(tmp_path, {"scan/a_depth.png": DEPTH, f"scan/{name}": content, name: content})
    assert_allclose(next(read_frames(tmp_path / "scan")).points[1, 2], CORNER, rtol=1e-6)
    write(tmp_path, {"scan/other.yaml": ROS_YAML.replace("1e2", "7"), "scan/third.yaml": ROS_YAML})
    with pytest.raises(ReadError, match="choose one with --camera"):
        next(read_frames(tmp_path / "scan"))
    frame = next(read_frames(tmp_path / "scan", camera=tmp_path / name))
    assert_allclose(frame.points[1, 2], CORNER, rtol=1e-6)


@pytest.mark.parametrize("scale", [0.1, 0.0001, 9.999999747378752e-05, 10000, "1e-4"])
def test_depth_scale_is_understood_in_each_convention(tmp_path, scale):
    write(tmp_path, {"a_depth.png": DEPTH * 10, "camera.json": CAMERA | {"depth_scale": scale}})
    assert_allclose(next(read_frames(tmp_path)).points[1, 2], CORNER, rtol=1e-6)
    assert next(read_frames(tmp_path, depth_scale=0.0002)).points[1, 2, 2] == pytest.approx(4)


@pytest.mark.parametrize("camera", [CAMERA, {"fx": 200, "fy": 100, "cx": 2.5, "cy": 1.5}])
def test_intrinsics_without_a_size_belong_to_the_image_that_they_fit(tmp_path, camera):
    write(tmp_path, {"a_depth.png": DEPTH, "a_color.png": cv2.resize(red(9), (6, 4)), "camera.json": camera})
    assert_allclose(next(read_frames(tmp_path)).points[2:, 4:].mean(axis=(0, 1)), CORNER, rtol=1e-6)


def test_tum(tmp_path, caplog):
    depth = np.full((480, 640), 10000, np.uint16)
    files = {
        "depth/1305031102.160407.png": depth,
        "depth/1305031102.194330.png": depth,
        "rgb/1305031102.175304.png": cv2.resize(red(1), (640, 480)),
        "rgb/1305031102.211214.png": cv2.resize(red(2), (640, 480)),
        "depth.txt": "# depth maps\n1305031102.160407 depth/1305031102.160407.png\n",
        "groundtruth.txt": "# poses\n1305031102.1 1 0 0 0 0 0 1\n1305031102.2 2 0 0 0 0 0 1\n",
    }
    first, second = read_frames(write(tmp_path / "rgbd_dataset_freiburg1_xyz", files))
    assert (first.stamp, first.colors[0, 0, 0], second.colors[0, 0, 0]) == (1305031102.160407, 1, 2)
    assert_allclose(first.points[0, 0], [-2 * 318.6 / 517.3, -2 * 255.3 / 516.5, 2], rtol=1e-6)
    assert_allclose(first.pose[:3, 3], [1.60407, 0, 0], atol=1e-4)
    assert not caplog.text


def test_bop(tmp_path, caplog):
    world = {"cam_R_w2c": [0, 1, 0, -1, 0, 0, 0, 0, 1], "cam_t_w2c": [100, 0, 0]}
    cameras = {"0": {"cam_K": K, "depth_scale": 0.1, **world}, "3": {"cam_K": K, "depth_scale": 1.0, **world}}
    files = {"depth/000000.png": DEPTH * 10, "depth/000003.png": DEPTH, "mask/000000_000000.png": red(1)}
    first, second = read_frames(
        write(tmp_path, files | {"rgb/000000.png": red(9), "scene_camera.json": cameras})
    )
    assert_allclose([first.points[1, 2], second.points[1, 2]], [CORNER] * 2, rtol=1e-6)
    assert_allclose(first.pose[:3], [[0, -1, 0, 0], [1, 0, 0, -0.1], [0, 0, 1, 0]])
    assert second.stamp - first.stamp == pytest.approx(0.1)
    assert "not read: mask" in caplog.text and "no colour image goes with depth/000003.png" in caplog.text


@pytest.mark.parametrize("z_is_up", [True, False])
def test_poses_come_with_the_up_of_their_world(tmp_path, simulation, z_is_up, caplog):
    pose = simulation.facing_table()
    rotation = pose.rotation
    shot = simulation.SimulatedCamera(320, 240).render(
        simulation.make_room("kitchen", 0, things=["kettle"]), pose
    )
    matrix = np.eye(4)
    matrix[:3] = np.c_[rotation if z_is_up else np.eye(3), (1, 2, 3)]
    files = {f"{number}_depth.png": shot.depth for number in (0, 5, 6)}
    poses = dict.fromkeys("05", matrix.tolist())
    write(tmp_path, files | {"camera.json": vars(shot.intrinsics), "poses.json": poses})
    first, second, third = read_frames(tmp_path)
    assert_allclose(second.pose, matrix)
    assert_allclose(second.up, rotation[2], atol=1e-9 if z_is_up else 0.02)
    assert len(find_views(second)) == 1
    assert second.stamp - first.stamp == pytest.approx(1 / 6)
    assert third.pose is None and "the first being '6'" in caplog.text
    assert [frame.stamp for frame in read_frames(tmp_path, rate=2)] == [0.5, 1, 1.5]

    depth, camera = as_depth_image(first)
    np.testing.assert_array_equal(depth, shot.depth)
    assert vars(camera) == pytest.approx(vars(shot.intrinsics))


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"poses.json": {"1": [[2] * 4] * 4}}, "poses.json: '1' should be a rotation"),
        ({"groundtruth.txt": "1.0 0,5 0 0 0 0 0 1"}, "groundtruth.txt: .*'0,5'"),
        ({"depth.txt": "1.0,depth/1.png"}, "depth.txt: line 1 should be"),
        ({"scene_camera.json": {"2": {}}}, "has no entry for image 1"),
        ({"camera.json": {"K": [1, 2]}}, "9 or 12 numbers"),
        ({"depth/0.jpg": red(1)}, "JPEG.*unusable"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, files, cause):
    write(tmp_path, {"depth/1.png": DEPTH, "depth.txt": "1.0 depth/1.png", "camera.json": CAMERA} | files)
    with pytest.raises(ReadError, match=cause):
        next(read_frames(tmp_path))
