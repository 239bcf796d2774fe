import asyncio
import json
from contextlib import asynccontextmanager
from dataclasses import replace
from types import SimpleNamespace

import aiohttp
import cv2
import numpy as np
import pytest

from object_views import Frame
from teachable_console.pictures import Snapshot
from teachable_console.wording import in_words
from teachable_core.seeing.sight import ObjectsInSight


@asynccontextmanager
async def viewer(console):
    async with (
        aiohttp.ClientSession() as session,
        session.ws_connect(f"{console.url}api/socket{console.query}") as socket,
    ):
        yield socket


async def next_picture(socket):
    await socket.send_str("next")
    while (message := await socket.receive(30)).type != aiohttp.WSMsgType.BINARY:
        assert message.type == aiohttp.WSMsgType.TEXT
    end = 4 + int.from_bytes(message.data[:4], "big")
    image = cv2.imdecode(np.frombuffer(message.data[end:], np.uint8), cv2.IMREAD_COLOR)
    return json.loads(message.data[4:end]) | {"image": image}


def pixel_on(shot, name):
    rows, columns = np.nonzero(shot.labels == shot.names.index(name))
    return [int(np.median(columns)), int(np.median(rows))]


@pytest.mark.parametrize("layout", ["image", "no colour", "unorganised"])
def test_a_tap_teaches_the_thing_in_any_kind_of_frame(start_console, table, layout):
    points, colors = table.frame.points, table.frame.colors
    frames = {
        "no colour": Frame(points),
        "unorganised": Frame(points[table.depth > 0], colors[table.depth > 0]),
    }
    console = start_console(frames.get(layout, table.frame))

    async def teach():
        async with viewer(console) as socket:
            picture = await next_picture(socket)
            assert picture["image"].shape == (picture["height"], picture["width"], 3)
            assert len(picture["objects"]) == 3
            seen = max(picture["objects"], key=lambda item: item["bounds"][3] - item["bounds"][1])
            pixel = np.reshape(seen["bounds"], (2, 2)).mean(axis=0).tolist()
            picked = console.call("pick", picture_id=picture["id"], pixel=pixel)
            assert picked["outline"] == seen["outline"]
            return console.call("teach", pick_id=picked["id"], label="tall")

    outcome = asyncio.run(teach())
    assert outcome["undo"]["description"] == "teaching “tall”"
    assert len(console.robot.find_objects("tall")) == 1
    assert console.request(f"api/views/{outcome['view_id']}")[1][8:12] == b"WEBP"


def test_the_lesson_is_from_the_picture_that_was_shown(start_console, table):
    console = start_console(table.frame)
    console.robot.set_parameters({"views.min_size": 0.3})  # Nothing is found, so the mug must be cut out.
    console.call("step")

    async def teach():
        async with viewer(console) as slow, viewer(console) as quick:
            while (held := await next_picture(slow))["objects"]:
                pass
            console.camera.frame = Frame(table.frame.points[:, ::-1] * [-1, 1, 1], 255 - table.color)
            console.call("pause", paused=False)
            for _ in range(6):  # More than the server keeps for one browser.
                await next_picture(quick)
            rows, columns = np.nonzero(table.labels == table.names.index("mug"))
            box = [int(columns.min()) - 2, int(rows.min()) - 2, int(columns.max()) + 3, int(rows.max()) + 3]
            picked = console.call("pick", picture_id=held["id"], box=box)
            assert not picked["followed"]
            return console.call("teach", pick_id=picked["id"], label="mug")

    stored = console.robot.get_view(asyncio.run(teach())["view_id"])
    truth = table.color[table.labels == table.names.index("mug")]
    assert stored.colors.mean(axis=0) == pytest.approx(truth.mean(axis=0), abs=15)


def test_naming_a_still_thing_again_corrects_its_lesson(start_console, table):
    console = start_console(table.frame)

    async def teach():
        async with viewer(console) as socket:
            for label in ("jug", "mug", "mug"):
                picture = await next_picture(socket)
                picked = console.call("pick", picture_id=picture["id"], pixel=pixel_on(table, "mug"))
                outcome = console.call("teach", pick_id=picked["id"], label=label, instead_of=picked["label"])
            return outcome

    assert asyncio.run(teach())["undo"] is None
    assert console.robot.list_categories() == {"mug": 1}


def test_a_correction_shows_at_once_in_the_picture_and_on_the_map(start_console, table):
    console = start_console(replace(table.frame, pose=np.eye(4)))

    async def name(socket, label):
        picture = await next_picture(socket)
        picked = console.call("pick", picture_id=picture["id"], pixel=pixel_on(table, "mug"))
        console.call("teach", pick_id=picked["id"], label=label, instead_of=picked["label"])
        return [{thing.label for thing in things} - {""} for things in (robot.find_objects(), robot.locate())]

    async def teach_and_correct():
        async with viewer(console) as socket:
            console.call("pause", paused=False)
            for _ in range(15):  # The robot becomes sure of the first name.
                await next_picture(socket)
            assert await name(socket, "jug") == [{"jug"}, {"jug"}]
            for _ in range(15):
                await next_picture(socket)
            console.call("pause", paused=True)
            console.call("step")
            assert await name(socket, "mug") == [{"mug"}, {"mug"}]
            while "jug" in (shown := {item["label"] for item in (await next_picture(socket))["objects"]}):
                pass
            assert "mug" in shown

    robot = console.robot
    asyncio.run(teach_and_correct())
    assert robot.list_changes()[0].description == "correct 'mug'"


def test_nothing_is_drawn_or_played_without_a_browser(start_console, table):
    console = start_console(table.frame)
    first = console.feed.newest
    console.call("places")
    assert console.feed.newest is first and "message" not in vars(first)


def test_a_browser_that_never_reads_holds_up_no_other(start_console):
    console = start_console()
    noise = np.random.default_rng(0).integers(256, size=(720, 960, 3), dtype=np.uint8)
    first = Snapshot(Frame(np.ones(noise.shape), noise), [], ObjectsInSight(0.0, {}))

    async def watch():
        _, stalled = await asyncio.open_connection("127.0.0.1", console.port)
        stalled.transport.pause_reading()
        stalled.write(
            f"GET /api/socket{console.query} HTTP/1.1\r\n".encode()
            + b"Host: localhost\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n"
            b"Sec-WebSocket-Version: 13\r\nSec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n"
        )
        async with viewer(console) as socket:
            for number in range(1, 25):  # 12 MB, which is more than a socket holds.
                console.feed.show(replace(first, id=number))
                assert (await next_picture(socket))["id"] == number
                stalled.write(b"\x81\x84\0\0\0\0next")
            assert console.feed.browsers == 2
        stalled.close()

    asyncio.run(watch())


def test_an_undo_takes_back_only_the_change_that_it_names(start_console, dome):
    console = start_console()
    console.robot.teach("a", dome(1))
    mine = console.call("rename", label="a", new_label="b", merge=False)["undo"]
    console.call("rename", label="b", new_label="c", merge=False)
    assert console.request("api/undo", json.dumps({"change_id": mine["id"]}).encode())[0] in (400, 404)
    assert console.call("labels")["labels"] == ["c"]


def test_a_forgotten_view_has_no_picture(start_console, dome):
    console = start_console()
    path = f"api/views/{console.robot.teach('mug', dome(1)).view_id}"
    assert console.request(path)[0] == 200
    console.call("forget", label="mug")
    assert console.request(path)[0] == 404


def test_lessons_travel_by_download_and_upload(start_console, dome, monkeypatch):
    one, other = start_console(), start_console(name="other")
    one.robot.teach("mug", dome(1))
    file = one.request("api/lessons")[1]
    for damaged in (b"", b"not lessons" * 100, file[: len(file) // 2]):
        status, text = other.request("api/lessons", damaged)
        assert (status, b"/" in text) == (400, False), text
    assert json.loads(other.request("api/lessons", file)[1])["message"] == "Added 1 view."
    assert other.robot.list_categories() == {"mug": 1}

    junk = other.request("api/lessons", b"a shopping list" * 99)
    assert junk == (400, b"The file is not a file of lessons. Give one that was exported or downloaded.")
    damaged = other.request("api/lessons", file.replace(b"mug", b"mue", 1))[1].decode()
    assert damaged.startswith("The file is damaged") and damaged.endswith("Export the lessons again.")

    monkeypatch.setattr("teachable_console.server.app.MAX_UPLOAD_BYTES", 100)
    assert other.request("api/lessons", bytes(101))[0] == 413
    assert other.request("api/lessons", iter([bytes(60)] * 2))[0] == 413  # It does not tell its length.


def test_a_malformed_request_is_refused_in_words(start_console):
    console = start_console()
    for name, body in [
        ("forget", b"\xff"),
        ("forget", b"[]"),
        ("forget", b"[" * 5000),
        ("forget", b'{"path": "lessons"}'),
        ("forget", b'{"label": 3}'),
        ("forget", b'{"label": "\\ud800"}'),
        ("forget", b'{"view_id": -1}'),
        ("forget", b'{"view_id": true}'),
        ("forget", b'{"view_id": 1.5}'),
        ("rename", b"{}"),
        ("reviews", b'{"labels": "mug"}'),
        ("reviews", b'{"labels": []}'),
        ("pick", b'{"picture_id": 1, "pixel": [NaN, 1]}'),
        ("pick", b'{"picture_id": 1, "pixel": [1]}'),
        ("pick", b'{"picture_id": 1, "pixel": [1, 1]}'),
        ("answer", b'{"sightings": [], "label": "mug"}'),
    ]:
        status, text = console.request(f"api/{name}", body)
        assert (status, text[-1:]) == (400, b"."), (name, body, text)


def test_the_history_takes_lessons_and_other_changes_in_their_order(start_console, dome):
    console, seen = start_console(), SimpleNamespace(id=1, kind_id=0, confidence=0.0, truncated=False)

    def go(way):
        return console.call(way, change_id=console.call("labels")["history"][way]["id"])["message"]

    console.feed.sightings.look(0, [seen], {1: dome(3)})
    console.robot.ignore(dome(1))
    console.call("skip", sightings=list(console.feed.sightings.by_id()))
    console.call("forget", view_id=console.robot.list_views()[0].view_id)
    steps = ["ignoring a thing", "skipping a question", "no longer ignoring a thing"]
    assert [go("undo") for _ in steps] == [f"Undid {step}." for step in reversed(steps)]
    assert len(console.feed.sightings.by_id()) == 1
    assert [go("redo") for _ in steps] == [f"Redid {step}." for step in steps]
    go("undo"), go("undo")
    console.robot.teach("mug", dome(2))
    assert console.call("labels")["history"]["redo"] is None


@pytest.mark.parametrize("label", ["mug", "茶碗\u3000大", "it's", 'a "b" it\'s', "back\\slash"])
def test_a_label_is_quoted_as_it_was_typed(label):
    assert in_words(f"[Errno 2] The robot's {label!r} is gone.") == f"The robot's “{label}” is gone."
