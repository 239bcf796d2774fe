import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from teachable.readers import ReadError, read_frames, read_view

pytest.importorskip("open3d")

POINTS = np.array([[0.125, 0.25, 1.5], [0.5, -0.25, 1.25], [np.nan] * 3, [0.75, 0.5, 1.75]], np.float32)
COLORS = np.array([[255, 0, 0], [0, 200, 0], [0, 0, 0], [130, 20, 255]], np.uint8)
PACKED = COLORS.astype(np.uint32) @ np.array([1 << 16, 1 << 8, 1], np.uint32)
VALID = [0, 1, 3]


def pcd(
    points=POINTS, data="ascii", height=1, viewpoint="0 0 0 1 0 0 0", size=4, color="rgb", kind="U", alpha=0
):
    header = (
        f"# .PCD v0.7\nVERSION 0.7\nFIELDS x y z {color}\nSIZE {size} {size} {size} 4\nTYPE F F F {kind}\n"
        f"COUNT 1 1 1 1\nWIDTH {4 // height}\nHEIGHT {height}\nVIEWPOINT {viewpoint}\nPOINTS 4\nDATA {data}\n"
    )
    packed = PACKED | np.uint32(alpha << 24)
    if data == "binary":
        return header.encode() + np.rec.fromarrays([*points.T.astype(f"<f{size}"), packed]).tobytes()
    values = packed.view(np.float32) if kind == "F" else packed
    rows = (f"{x} {y} {z} {value!s}\n" for (x, y, z), value in zip(points, values, strict=True))
    return (header + "".join(rows)).encode()


def ply(form="ascii", coordinate="float", color="uchar", colors=COLORS, faces=False):
    fields = [f"{coordinate} {axis}" for axis in "xyz"] + [
        f"{color} {name}" for name in ("red", "green", "blue")
    ]
    lines = ["ply", f"format {form} 1.0", "comment café", "element vertex 3"]
    lines += [f"property {field}" for field in fields]
    lines += ["element face 1", "property list uchar int vertex_indices"] * faces + ["end_header"]
    columns = [*POINTS[VALID].T, *colors[VALID].T]
    if form == "ascii":
        lines += [" ".join(map(str, row)) for row in zip(*columns, strict=True)] + ["3 0 1 2"] * faces
        return "\n".join([*lines, ""]).encode()
    layout = ",".join([">f4" if "big" in form else "<f4"] * 3 + ["u1"] * 3)
    return "\n".join([*lines, ""]).encode() + np.rec.fromarrays(columns, dtype=layout).tobytes()


@pytest.fixture
def saved(tmp_path):
    def save(content, name="cloud.pcd"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "content",
    [
        pcd(),
        pcd(kind="F"),
        pcd(size=8),
        pcd(data="binary"),
        pcd(data="binary", size=8),
        pcd(data="binary", color="rgba", alpha=255),
        pcd(data="binary", kind="F", alpha=255),
        pcd().replace(b"\n", b"\r\n"),
        b"\xef\xbb\xbf" + pcd(),
        pcd().replace(b" 0.25 ", b"\t0.25  ").rstrip(),
    ],
    ids=range(10),
)
def test_pcd_gives_its_points_and_colors(saved, content):
    [frame] = read_frames(saved(content))
    assert_array_equal(frame.points, POINTS)
    assert_array_equal(frame.colors, COLORS)


@pytest.mark.parametrize(
    "content",
    [
        ply(),
        ply(coordinate="double"),
        ply(faces=True),
        ply(color="float", colors=COLORS / 255),
        ply(color="float", colors=COLORS * 1.0),
        ply(color="uint16", colors=COLORS.astype(int) * 257),
        ply("binary_little_endian"),
        ply("binary_big_endian"),
        ply().replace(b"\n", b"\r\n"),
    ],
    ids=range(9),
)
def test_ply_gives_its_points_and_colors(saved, content):
    view = read_view(saved(content, "tasse à café.PLY"))
    assert_array_equal(view.points, POINTS[VALID])
    assert_array_equal(view.colors, COLORS[VALID])


def test_diffuse_colors_are_read(saved):
    assert_array_equal(
        read_view(saved(ply().replace(b"uchar ", b"uchar diffuse_"), "a.ply")).colors, COLORS[VALID]
    )


def test_an_organised_pcd_stays_organised(saved):
    path = saved(pcd(height=2))
    assert_array_equal(next(read_frames(path)).points, POINTS.reshape(2, 2, 3))
    assert read_view(path).mask.tolist() == [[True, True], [False, True]]


def test_a_frame_is_moved_to_its_viewpoint(saved):
    # The sensor stands at (1, 2, 3), turned a quarter about z: its x is the world's y.
    in_world = np.column_stack([1 - POINTS[:, 1], 2 + POINTS[:, 0], 3 + POINTS[:, 2]])
    path = saved(pcd(in_world, viewpoint="1 2 3 0.70710678 0 0 0.70710678"))
    assert_allclose(next(read_frames(path)).points, POINTS, atol=1e-6)
    assert read_view(path).viewpoint.tolist() == [1, 2, 3]


def test_the_half_turn_that_pcl_grabbers_write_moves_nothing(saved):
    assert_array_equal(next(read_frames(saved(pcd(viewpoint="0 0 0 0 1 0 0")))).points, POINTS)


def test_a_centred_view_has_no_viewpoint(saved):
    assert read_view(saved(pcd())).viewpoint.tolist() == [0, 0, 0]
    assert read_view(saved(pcd(POINTS - np.nanmean(POINTS, axis=0)))).viewpoint is None


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.pcd", b"", "empty"),
        ("a.pcd", bytes(range(256)), "not a PCD file"),
        ("a.pcd", pcd().decode().encode("utf-16"), "no ASCII header"),
        ("a.pcd", pcd().replace(b"x y z", b"a b c"), "x, y and z"),
        ("a.pcd", pcd().replace(b"POINTS 4", b"POINTS 5"), "POINTS 5"),
        ("a.pcd", pcd().replace(b"WIDTH 4", b"WIDTH four"), "header.*four"),
        ("a.pcd", pcd().replace(b" 4\nHEIGHT", b" 99000000\nHEIGHT"), "limit"),
        ("a.pcd", pcd().replace(b"0.125", b"0,125"), "0,125"),
        ("a.pcd", pcd().rpartition(b"0.75")[0], "the 4 points.*cut short"),
        ("a.pcd", pcd(data="binary")[:-5], "cut short"),
        ("a.pcd", pcd(POINTS * np.nan), "none of its 4 points"),
        ("a.ply", ply().replace(b"vertex", b"corner"), "element vertex"),
        ("a.ply", ply()[:-12], "the 3 points.*cut short"),
        ("a.ply", ply("binary_little_endian")[:-5], "cut short"),
    ],
    ids=range(14),
)
def test_a_bad_cloud_is_refused_with_its_cause(saved, capfd, name, content, cause):
    with pytest.raises(ReadError, match=f"{name}: .*{cause}"):
        read_view(saved(content, name))
    assert capfd.readouterr().out == ""


def test_a_missing_library_is_named_with_its_install_command(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypcd4", None)
    with pytest.raises(ImportError, match="pip install pypcd4"):
        read_view(saved(pcd()))


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("ascii", 4),
        ("ascii_multi_count", 7),
        ("ascii_organized", 4),
        ("ascii_with_underscore", 4),
        ("bun0", 7),
    ],
)
def test_public_text_clouds_match_numpy(data, name, columns):
    path = data / "formats" / f"{name}.pcd"
    rows = np.array(path.read_text().partition("DATA ascii")[2].split(), np.float32).reshape(-1, columns)
    assert_array_equal(next(read_frames(path)).points.reshape(-1, 3), rows[:, :3])


@pytest.mark.parametrize(
    ("name", "words"),
    [("formats/binary", 4), ("formats/colored_cloud", 8), ("views/restaurant20/cup/cup_9", 4)],
)
def test_public_binary_clouds_match_numpy(data, name, words):
    path = data / f"{name}.pcd"
    [frame] = read_frames(path)
    rows = np.frombuffer(path.read_bytes().partition(b"DATA binary\n")[2], "<f4", len(frame.points) * words)
    assert_array_equal(frame.points, rows.reshape(-1, words)[:, :3])
    assert_array_equal(frame.colors, rows.view(np.uint8).reshape(-1, 4 * words)[:, [14, 13, 12]])


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("binary_compressed", "formats/ascii"),
        ("binary_compressed_organized", "formats/ascii_organized"),
        ("milk", "frames/pcl/milk_color"),
    ],
)
def test_public_compressed_clouds_match_their_twins(data, name, twin):
    [frame], [other] = read_frames(data / "formats" / f"{name}.pcd"), read_frames(data / f"{twin}.pcd")
    assert_allclose(frame.points, other.points, atol=1e-6)


def test_a_public_car_has_a_car_s_size(data):
    view = read_view(data / "formats" / "car6.pcd")
    assert len(view) == 10031
    assert 3 < np.ptp(view.points, axis=0).max() < 8


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("ascii_empty", "empty"),
        ("ascii_invalid_header", "cut short"),
        ("ascii_with_empty_points", "no points"),
    ],
)
def test_public_broken_clouds_are_refused(data, name, cause):
    with pytest.raises(ReadError, match=f": .*{cause}"):
        next(read_frames(data / "formats" / f"{name}.pcd"))


@pytest.mark.parametrize("unit", [1, 1000])
def test_a_text_ply_needs_no_final_newline_and_may_be_in_millimetres(tmp_path, unit):
    points = np.array([[-0.25, 0, 1], [0.25, 0.5, 1.125]])
    header = "ply\nformat ascii 1.0\nelement vertex 2\n" + "".join(
        f"property float {axis}\n" for axis in "xyz"
    )
    rows = "\n".join(" ".join(f"{value:g}" for value in row) for row in points * unit)
    (tmp_path / "scan.ply").write_text(f"{header}end_header\n{rows}")
    np.testing.assert_allclose(next(read_frames(tmp_path / "scan.ply")).points, points, rtol=1e-6)


@pytest.mark.parametrize("data", ["ascii", "binary"])
def test_an_old_pcd_needs_no_count_and_no_viewpoint(tmp_path, data):
    points = np.array([[0.25, 0.5, 0.75], [0.5, 0.25, 1.0]], "<f4")
    header = f"VERSION .5\nFIELDS x y z\nSIZE 4 4 4\nTYPE F F F\nWIDTH 2\nHEIGHT 1\nPOINTS 2\nDATA {data}\n"
    rows = points.tobytes() if data == "binary" else b"0.25 0.5 0.75\n0.5 0.25 1\n"
    (tmp_path / "old.pcd").write_bytes(header.encode() + rows)
    np.testing.assert_array_equal(read_view(tmp_path / "old.pcd").points, points)
