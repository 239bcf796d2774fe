from types import SimpleNamespace

import numpy as np
import pytest

FLOAT32 = 7


def header(frame_id="camera", sec=3, nanosec=250_000_000):
    return SimpleNamespace(stamp=SimpleNamespace(sec=sec, nanosec=nanosec), frame_id=frame_id)


@pytest.fixture(scope="session")
def cloud_message():
    """Packs points as a driver would, with junk in all padding. Decoders go by field name alone."""

    def pack(
        points,
        colors=None,
        *,
        rgb_at=16,
        step=20,
        row_padding=0,
        order="<",
        color=("rgb", FLOAT32),
        **changes,
    ):
        height, width = points.shape[:2] if points.ndim == 3 else (1, len(points))
        rows = np.random.default_rng(0).integers(0, 256, (height, width * step + row_padding), np.uint8)
        records = rows[:, : width * step].reshape(height, width, step)
        records[..., :12] = (
            np.ascontiguousarray(points, order + "f4").view(np.uint8).reshape(height, width, 12)
        )
        fields = [SimpleNamespace(name=name, offset=4 * i, datatype=FLOAT32) for i, name in enumerate("xyz")]
        if colors is not None:
            argb = np.concatenate([np.full_like(colors[..., :1], 255), colors], axis=-1).reshape(
                height, width, 4
            )
            records[..., rgb_at : rgb_at + 4] = argb if order == ">" else argb[..., ::-1]
            fields.append(SimpleNamespace(name=color[0], offset=rgb_at, datatype=color[1]))
        message = SimpleNamespace(
            header=header(),
            height=height,
            width=width,
            fields=fields,
            is_bigendian=order == ">",
            point_step=step,
            row_step=rows.shape[1],
            data=rows.tobytes(),
            is_dense=True,
        )
        vars(message).update(changes)
        return message

    return pack


@pytest.fixture(scope="session")
def image_message():
    def pack(pixels, encoding, *, row_padding=0, frame_id="camera"):
        rows = np.ascontiguousarray(pixels).view(np.uint8).reshape(len(pixels), -1)
        rows = np.pad(rows, ((0, 0), (0, row_padding)), constant_values=171)
        return SimpleNamespace(
            header=header(frame_id),
            height=pixels.shape[0],
            width=pixels.shape[1],
            encoding=encoding,
            is_bigendian=pixels.dtype.byteorder == ">",
            step=rows.shape[1],
            data=rows.tobytes(),
        )

    return pack


@pytest.fixture(scope="session")
def simulation():
    pytest.importorskip("open3d")
    from teachable import simulation

    return simulation


@pytest.fixture
def camera(simulation):
    return simulation.SimulatedCamera(320, 240)


@pytest.fixture(scope="session")
def bare_table(simulation):
    return simulation.make_room(things=[])


@pytest.fixture(scope="session")
def kitchen_shot(simulation):
    return simulation.SimulatedCamera(640, 480).render(
        simulation.make_room("kitchen"), simulation.facing_table()
    )


@pytest.fixture(scope="session")
def block(simulation):
    from teachable.simulation.meshes import cuboid
    from teachable.simulation.textures import plain

    return lambda size, color=(200, 40, 40): simulation.Thing.of(
        f"block {size} {color}", [cuboid(size, plain(color))]
    )


@pytest.fixture(scope="session")
def overlaps():
    """The F of each thing in a shot with its best view; its pixels without depth count if `holes`."""

    def measure(shot, views, holes=False):
        labels = np.where((shot.depth > 0) | holes, shot.labels, -1).ravel()
        return [
            max(
                (
                    2 * np.sum(labels[view.indices] == thing) / (len(view) + np.sum(labels == thing))
                    for view in views
                ),
                default=0,
            )
            for thing in range(len(shot.names))
        ]

    return measure
