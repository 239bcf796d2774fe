import json
import zipfile
from dataclasses import astuple
from pathlib import Path

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from scipy.spatial.transform import Rotation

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
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
        elif name.endswith(".npy"):
            np.save(folder / name, content / 1000)
        elif isinstance(content, np.ndarray):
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
        ("depth/01.png", "JPEGImages/01.png"),
        ("depth/01.npy", "rgb/01.png"),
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
        ("lens.yaml", f"%YAML:1.0\n---\ncameraMatrix: !!opencv-matrix\n  rows: 3\n  data: {K}\n"),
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
    assert astuple(camera)[:6] == pytest.approx(astuple(shot.intrinsics)[:6])


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"poses.json": {"1": [[2] * 4] * 4}}, "poses.json: '1' should be a rotation"),
        ({"groundtruth.txt": "1.0 1,000.5 0 0 0 0 0 1"}, "groundtruth.txt: line 1 .*1,000.5"),
        ({"depth.txt": "1.0"}, "depth.txt: line 1 should be"),
        ({"groundtruth.txt": "1,31E+09;0;0;0;0;0;0;1\n" * 3}, "a spreadsheet has rounded"),
        ({"scene_camera.json": {"1": {"cam_K": K, "cam_R_w2c": 1}}}, "scene_camera.json: "),
        ({"scene_camera.json": {"2": {}}}, "1.png: scene_camera.json has no entry"),
        ({"camera.json": {"K": [1, 2]}}, "9 or 12 numbers"),
        ({"depth/0.jpg": red(1)}, "JPEG.*unusable"),
    ],
)
def test_a_bad_file_is_refused_with_its_cause(tmp_path, files, cause):
    write(tmp_path, {"depth/1.png": DEPTH, "depth.txt": "1.0 depth/1.png", "camera.json": CAMERA} | files)
    with pytest.raises(ReadError, match=cause):
        next(read_frames(tmp_path))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("cam_K.txt", "1e2 0 1\n0 50 .5\n0 0 1"),
        ("camera_matrix.csv", "100,0,1\r\n0,50,0.5\r\n0,0,1\r\n,,\r\n"),
        ("K.CSV", "100;0;1\n0;50;0,5\n0;0;1"),
        ("intrinsics.txt", "100 0 1 0\n0 50 0.5 0\n0 0 1 0\n0 0 0 1"),
    ],
)
def test_a_bare_matrix_is_read(tmp_path, name, content):
    write(tmp_path, {"depth/0.png": DEPTH, name: content})
    assert_allclose(next(read_frames(tmp_path)).points[1, 2], CORNER, rtol=1e-6)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "table",
    [
        "# Küche\r\n1.5 0.25 0 0 0 0 0 1\r\n",
        "1.5\t0.25\t0\t0\t0\t0\t0\t1\t\r\n",
        '"1.5","0.25",0,0,0,0,0,1\n,,,,,,,\n',
        "1.5, 0.25, 0, 0, 0, 0, 0, 1",
        "sep=;\nMy poses;;\n1,5;0,25;0;0;0;0;0;1",
        "1,5 0,25 0 0 0 0 0 1",
        "Timestamp,qw,qx,qy,qz,tx,ty,tz\n1.5,1,0,0,0,0.25,0,0",
    ],
)
def test_tables_are_read_as_windows_and_spreadsheets_save_them(tmp_path, table, encoding):
    files = {"depth/a.png": DEPTH * 5, "Camera.JSON": json.dumps(CAMERA).encode(encoding)}
    files |= {"depth.TXT": "1.5 depth\\a.png".encode(encoding), "GroundTruth.txt": table.encode(encoding)}
    [frame] = read_frames(write(tmp_path, files), up=(0, 0, 1))
    assert_allclose(frame.pose, np.eye(4) + np.outer([0.25, 0, 0, 0], [0, 0, 0, 1]))
    assert (frame.stamp, frame.points[0, 0, 2]) == (1.5, pytest.approx(2))


def test_millimetres_in_tums_layout_are_noticed(tmp_path, caplog):
    write(tmp_path, {"depth/1.0.png": DEPTH // 2, "depth.txt": "1.0 depth/1.0.png", "camera.json": CAMERA})
    assert next(read_frames(tmp_path)).points[0, 0, 2] == pytest.approx(1)
    assert "read as millimetres" in caplog.text


@pytest.mark.parametrize(("orientation", "turns"), [(3, 2), (6, 1), (6, 0)])
def test_colour_is_turned_by_its_exif_tag_to_lie_on_its_depth(tmp_path, orientation, turns):
    color, exif = np.arange(18, dtype=np.uint8).reshape(2, 3, 3), Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(np.rot90(color, turns)).save(tmp_path / "a_color.png", exif=exif)
    write(tmp_path, {"a_depth.png": DEPTH, "camera.json": CAMERA})
    np.testing.assert_array_equal(next(read_frames(tmp_path)).colors, color)


@pytest.mark.parametrize("app", ["Stray Scanner", "Record3D", "Record3D as EXR"])
def test_a_phones_recording_has_colour_times_and_upright_poses(tmp_path, simulation, app):
    pose, folder = simulation.facing_table(), tmp_path / "scan"
    shot = simulation.SimulatedCamera(320, 240).render(simulation.make_room(things=["kettle"]), pose)
    camera, color, depth = shot.intrinsics, shot.color[..., ::-1].copy(), shot.depth[::2, ::2]
    matrix = np.array([[camera.fx, 0, camera.cx], [0, camera.fy, camera.cy], [0, 0, 1]])
    y_up = Rotation.from_euler("x", -90, degrees=True)
    turn, position = y_up * Rotation.from_matrix(pose.rotation), y_up.apply(pose.position).tolist()
    if app == "Stray Scanner":
        row = ", ".join(map(str, [7.5, "000000", *position, *turn.as_quat()]))
        files = {
            "odometry.csv": f"timestamp, frame, x, y, z, qx, qy, qz, qw\n{row}\n",
            "depth/000000.png": depth,
        }
        np.savetxt(write(folder, files) / "camera_matrix.csv", matrix, delimiter=", ")
        video = cv2.VideoWriter(str(folder / "rgb.mp4"), cv2.VideoWriter_fourcc(*"mp4v"), 30, (320, 240))
        video.write(color)
        video.release()
    else:
        poses = [[*(turn * Rotation.from_euler("x", np.pi)).as_quat(), *position]]
        about = {"K": matrix.T.ravel().tolist(), "w": 320, "h": 240, "poses": poses, "frameTimestamps": [7.5]}
        metres = np.float32(depth / 1000)
    if app == "Record3D":
        with zipfile.ZipFile(folder := tmp_path / "scan.r3d", "w") as archive:
            archive.writestr("metadata", json.dumps(about))
            archive.writestr("rgbd/0.jpg", cv2.imencode(".jpg", color)[1].tobytes())
            archive.writestr("rgbd/0.depth", pytest.importorskip("lzfse").compress(metres.tobytes()))
    elif app == "Record3D as EXR":
        (write(folder, {"metadata.json": about, "rgb/0.jpg": color}) / "depth").mkdir()
        channels = {"R": metres, "G": 0 * metres, "B": 0 * metres}
        pytest.importorskip("OpenEXR").File({}, channels).write(str(folder / "depth/0.exr"))
    [frame] = read_frames(folder)
    assert frame.stamp == 7.5 and np.abs(frame.colors - shot.color.astype(int)).mean() < 6
    assert_allclose(frame.pose[:3], np.c_[pose.rotation, pose.position], atol=1e-9)
    assert np.nanmedian(np.linalg.norm(frame.points - shot.frame.points, axis=2)) < 0.005
