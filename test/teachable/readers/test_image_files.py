import json
import struct
import zlib
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from numpy.testing import assert_allclose

from object_views.layouts.compressed import decompress_image
from teachable.readers import ReadError, find_labelled_views, read_frames, read_view

CAMERA = {"width": 3, "height": 2, "fx": 100.0, "fy": 50.0, "cx": 1.0, "cy": 0.0}
DEPTH = np.array([[1000, 0, 1000], [1000, 1000, 2000]], np.uint16)
RED = np.full((2, 3, 3), (0, 0, 255), np.uint8)


def write(folder, **images):
    folder.mkdir(parents=True, exist_ok=True)
    for name, image in images.items():
        cv2.imencode(".png", image)[1].tofile(folder / f"{name}.png")


@pytest.fixture
def stills(tmp_path):
    write(tmp_path, a10_depth=DEPTH * 2, a2_depth=DEPTH, a2_color=RED, a2_label=DEPTH)
    (tmp_path / "._a2_depth.png").write_bytes(b"left by macOS")
    (tmp_path / "camera.json").write_text(json.dumps(CAMERA))
    return tmp_path


@pytest.fixture
def crop(tmp_path):
    mask = np.array([[0, 255, 255], [0, 255, 255]], np.uint8)
    write(tmp_path, mug_crop=RED, mug_depthcrop=DEPTH, mug_maskcrop=mask)
    (tmp_path / "mug_loc.txt").write_text("319,240\n")
    return tmp_path


def test_stills_come_in_natural_order_with_rising_stamps(stills):
    first, second = read_frames(stills)
    assert_allclose(first.points[1, 2], [0.02, 0.04, 2.0], rtol=1e-6)
    assert np.isnan(first.points[0, 1]).all()
    assert first.colors[0, 0].tolist() == [255, 0, 0]
    assert second.colors is None
    assert second.points[1, 2, 2] == pytest.approx(4.0)
    assert 0 < first.stamp < second.stamp


def test_a_color_image_stands_for_its_capture(stills):
    [frame] = read_frames(stills / "a2_color.png")
    assert frame.points[1, 2, 2] == pytest.approx(2.0)


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(CAMERA, indent=2).replace("\n", "\r\n").encode("utf-8-sig"),
        json.dumps(CAMERA).encode("utf-16"),
        json.dumps({key: str(float(value)) for key, value in CAMERA.items()}).encode(),
        json.dumps({**CAMERA, "model": "D435", "depth_scale": 0.001}).encode(),
    ],
    ids=["windows", "utf-16", "quoted", "extra keys"],
)
def test_camera_files_work_as_people_save_them(stills, content):
    (stills / "camera.json").write_bytes(content)
    assert_allclose(next(read_frames(stills)).points[1, 2], [0.02, 0.04, 2.0], rtol=1e-6)


@pytest.mark.parametrize(
    ("camera", "cause"),
    [
        ("{fx: 1}", "camera.json: not JSON"),
        ("[1]", "camera.json: .*one JSON object"),
        ({"fy": "50,0"}, "camera.json: 'fy' is '50,0'"),
        ('{"width": 3}', "camera.json: 'fx' is missing"),
        ({"fx": 0}, "camera.json: .*not calibrated"),
        ({"depth_scale": 0}, "camera.json: depth_scale must be above 0"),
        ({"width": 640}, "a2_depth.png: .*640"),
    ],
)
def test_a_bad_camera_file_is_refused_with_its_cause(stills, camera, cause):
    (stills / "camera.json").write_text(camera if isinstance(camera, str) else json.dumps(CAMERA | camera))
    with pytest.raises(ReadError, match=cause):
        next(read_frames(stills))


def test_bad_images_are_refused_with_their_cause(stills):
    write(stills, a2_color=RED[:1], eight_depth=RED)
    (stills / "cut_depth.png").touch()
    for name, cause in (("a2", "aligned"), ("eight", "16-bit"), ("cut", "not an image")):
        with pytest.raises(ReadError, match=cause):
            next(read_frames(stills / f"{name}_depth.png"))
    (stills / "camera.json").unlink()
    with pytest.raises(ReadError, match=r"camera\.json: missing.*fx"):
        next(read_frames(stills / "a10_depth.png"))


def test_a_wrong_path_is_refused_before_the_first_frame(tmp_path):
    with pytest.raises(FileNotFoundError):
        read_frames(tmp_path / "nothing.bag")
    with pytest.raises(ReadError, match="holds no recording"):
        read_frames(tmp_path)
    for name, cause in (("bag.tar.xz", "unpack"), ("notes.txt", "not a recording")):
        (tmp_path / name).touch()
        with pytest.raises(ReadError, match=cause):
            read_frames(tmp_path / name)


@pytest.mark.parametrize("corner", ["319,240\n", "\ufeff319, 240\r\n", "319 240", "319.0;240.0"])
@pytest.mark.parametrize("name", ["mug_crop.png", "mug_depthcrop.png"])
def test_a_crop_is_placed_by_its_corner(crop, name, corner):
    (crop / "mug_loc.txt").write_text(corner, "utf-8")
    view = read_view(crop / name)
    pixel = 1 / 570.342
    assert_allclose(view.points, [[pixel, 0, 1], [0, pixel, 1], [2 * pixel, 2 * pixel, 2]], rtol=1e-6)
    assert view.colors.tolist() == [[255, 0, 0]] * 3
    assert view.mask.tolist() == [[False, False, True], [False, True, True]]


def test_a_crop_that_depth_missed_keeps_its_colors(crop):
    write(crop, mug_depthcrop=DEPTH * 0)
    view = read_view(crop / "mug_crop.png")
    assert (view.points, len(view)) == (None, 4)


def test_a_bad_crop_is_refused_with_its_cause(crop):
    (crop / "mug_loc.txt").write_text("319")
    with pytest.raises(ReadError, match=r"mug_loc\.txt: .*'319'"):
        read_view(crop / "mug_crop.png")
    write(crop, mug_crop=RED[:1])
    with pytest.raises(ReadError, match="differ in size"):
        read_view(crop / "mug_crop.png")
    with pytest.raises(ReadError, match="not an object view"):
        read_view(crop / "mug_maskcrop.png")


def test_labelled_views_are_listed_once_each(tmp_path):
    names = (
        "mug/m10/a_crop.png mug/m2/a_crop.png mug/m2/a_depthcrop.png mug/m2/a_maskcrop.png bowl/b.pcd README"
    )
    for name in names.split():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    assert find_labelled_views(tmp_path) == [
        ("bowl", "bowl", tmp_path / "bowl/b.pcd"),
        ("mug", "m2", tmp_path / "mug/m2/a_crop.png"),
        ("mug", "m10", tmp_path / "mug/m10/a_crop.png"),
    ]
    with pytest.raises(ReadError, match="CATEGORY/FILE"):
        find_labelled_views(tmp_path / "bowl")


@pytest.mark.parametrize(
    ("name", "count", "has_points", "has_colors"),
    [("eth80", 3280, False, True), ("washington51", 600, True, False), ("washington_colour", 20, True, True)],
)
def test_public_crops(data, name, count, has_points, has_colors):
    found = find_labelled_views(data / "views" / name)
    view = read_view(found[0].path)
    assert (len(found), view.points is not None, view.colors is not None) == (count, has_points, has_colors)


@pytest.mark.parametrize("side", [4000, 10_000, 30_000])
@pytest.mark.parametrize("name", ["a_depth.png", "a_crop.png"])
def test_a_huge_picture_is_refused_by_its_header(tmp_path, name, side, recwarn):
    """The header alone claims the size, so any other refusal would mean that it was unpacked."""
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 16, 0, 0, 0, 0)
    small = cv2.imencode(".png", np.zeros((4, 4), np.uint16))[1].tobytes()
    (tmp_path / name).write_bytes(
        huge := small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]
    )
    (tmp_path / "a_maskcrop.png").write_bytes(small)  # So the crop is no photograph, which may be larger.
    (tmp_path / "camera.json").write_text('{"fx": 500, "fy": 500, "cx": 2, "cy": 2}')
    with pytest.raises(ValueError, match=f"{name}: .*over the limit"):
        read_view(tmp_path / name) if "crop" in name else next(read_frames(tmp_path))
    with pytest.raises(ValueError, match="over the limit"):
        decompress_image(SimpleNamespace(format="png", data=np.frombuffer(huge, np.uint8)), "color")
    assert not recwarn
