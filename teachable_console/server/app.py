"""Which address leads where, and what a request must look like."""

from __future__ import annotations

import asyncio
import inspect
import json
import logging
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from aiohttp import web

from object_views import View, ViewSettings
from teachable_console.api.history import History, Reply
from teachable_console.api.lessons import Lessons
from teachable_console.api.photographs import MAX_BYTES, Photographs
from teachable_console.api.places import Places
from teachable_console.api.pointing import Collecting, Pointing
from teachable_console.api.questions import Questions
from teachable_console.api.words import Words
from teachable_console.feed import Feed
from teachable_console.pictures import thumbnail
from teachable_console.robot import Robot
from teachable_console.server.access import Handler
from teachable_console.server.viewers import Viewers
from teachable_console.wording import refusal
from teachable_core.errors import ErrorCode, RequestError

PAGE = Path(__file__).parents[1] / "page"
_CACHED_THUMBNAILS = 2000  # Of about 5 kB.
Call = Callable[..., Reply]
logger = logging.getLogger(__name__)
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")
_LARGEST = 2**53  # That JavaScript holds exactly.
MAX_UPLOAD_BYTES = 2**30
_CHUNK = 2**18


def make_app(robot: Robot, feed: Feed, settings: ViewSettings, more_calls: Iterable[Call]) -> web.Application:
    """Call it in the event loop that will run the application."""
    viewers, history = Viewers(feed), History(robot, feed)
    lessons, places = Lessons(robot, history), Places(robot, feed, history)
    photographs = Photographs(robot, lessons)
    pointing = Pointing(robot, feed, lessons, viewers.shown, settings)
    collecting, questions = Collecting(feed, lessons, pointing), Questions(robot, feed, lessons, history)
    feed.on_news = partial(asyncio.get_running_loop().call_soon_threadsafe, viewers.wake)

    app = web.Application(middlewares=[_explain_errors])
    calls: list[Call] = [*lessons.calls, *pointing.calls, *collecting.calls, *questions.calls]
    calls += [
        *photographs.calls,
        *history.calls,
        *places.calls,
        *Words(robot, pointing, questions).calls,
        feed.choose_camera,
        *more_calls,
    ]
    app.add_routes(map(_call_route, calls))
    app.router.add_get("/api/socket", viewers.connect)
    app.add_routes([_pictures("views", _thumbnails(robot.get_view, lambda: feed.lessons))])
    app.add_routes([_pictures("sightings", _thumbnails(questions.view, lambda: feed.sightings.revision))])
    app.add_routes([_pictures("entries", places.picture)])
    app.router.add_get("/api/lessons", partial(download, robot))
    app.router.add_post("/api/lessons", partial(upload, lessons))
    app.router.add_post("/api/photographs", partial(cut_out, photographs))
    for path in filter(Path.is_file, PAGE.rglob("*")):  # By name, as colcon may install links to them.
        name = path.relative_to(PAGE).as_posix().removesuffix("index.html")
        app.router.add_get(f"/{name}", partial(_file, path))

    async def stop_collecting(app: web.Application) -> None:
        collecting.stop_collecting(store=False)

    app.on_shutdown.extend([stop_collecting, viewers.close])
    return app


def _call_route(call: Call) -> web.RouteDef:
    async def answer(request: web.Request) -> web.Response:
        arguments = checked_arguments(call, await request.read())
        return web.json_response(await asyncio.to_thread(call, **arguments))

    return web.post(f"/api/{call.__name__}", answer)


def _thumbnails(view_of: Callable[[int], View], revision: Callable[[], int]) -> Callable[[int], bytes]:
    """They are kept only until `revision` changes, and by no browser, as a view may get forgotten."""
    cached = lru_cache(_CACHED_THUMBNAILS)(lambda key, _: thumbnail(view_of(key)))
    return lambda key: cached(key, revision())


def _pictures(name: str, picture: Callable[[int], bytes]) -> web.RouteDef:
    async def send(request: web.Request) -> web.Response:
        body = await asyncio.to_thread(picture, int(request.match_info["id"]))
        return web.Response(body=body, content_type="image/webp", headers={"Cache-Control": "no-store"})

    return web.get(f"/api/{name}/{{id:[0-9]{{1,16}}}}", send)


async def _file(path: Path, request: web.Request) -> web.FileResponse:
    return web.FileResponse(path)


@web.middleware
async def _explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    """The text of a failed request is shown to the user as it is."""
    try:
        return await handler(request)
    except RequestError as error:
        gone = error.code in (ErrorCode.UNKNOWN_ID, ErrorCode.UNKNOWN_LABEL)
        return web.Response(status=404 if gone else 400, text=refusal(error))
    except web.HTTPException:
        raise
    except ConnectionError:
        return web.Response(status=400, text="The connection broke off.")
    except Exception:
        logger.exception("%s failed.", request.path)
        return web.Response(status=500, text="Something went wrong in the console. Its log has the details.")


def checked_arguments(function: Callable[..., Any], body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body)
        inspect.signature(function).bind(**fields)
    except (ValueError, TypeError, RecursionError) as error:
        raise RequestError(ErrorCode.INVALID, f"The request is malformed: {error}.") from error
    kinds = get_type_hints(function)
    for name, value in fields.items():
        if not _fits(value, kinds[name]):
            raise RequestError(ErrorCode.INVALID, f"The request is malformed: the {name} cannot be that.")
    return fields


def _fits(value: object, kind: Any) -> bool:
    origin, parts = get_origin(kind), get_args(kind)
    if origin in (list, tuple):
        if not isinstance(value, list):
            return False
        kinds = parts * len(value) if origin is list else parts
        return len(value) == len(kinds) and all(map(_fits, value, kinds))
    if parts:  # A union.
        return any(_fits(value, part) for part in parts)
    if isinstance(value, str):
        return kind is str and not _NOT_TEXT.search(value)
    if isinstance(value, int | float) and not isinstance(value, bool):
        return abs(value) < _LARGEST and (kind is float or (kind is int is type(value) and value >= 0))
    return type(value) is kind


async def download(robot: Robot, request: web.Request) -> web.StreamResponse:
    with _scratch_file() as path:
        await asyncio.to_thread(robot.export_lessons, path)
        headers = {"Content-Disposition": 'attachment; filename="lessons.sqlite"'}
        response = web.StreamResponse(headers=headers)
        response.content_type, response.content_length = "application/vnd.sqlite3", path.stat().st_size
        await response.prepare(request)
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                await response.write(chunk)
        return response


async def upload(lessons: Lessons, request: web.Request) -> web.Response:
    _check_size(request.content_length or 0)
    with _scratch_file() as path:
        with path.open("wb") as file:
            async for chunk in request.content.iter_chunked(_CHUNK):
                _check_size(file.tell() + len(chunk))
                file.write(chunk)
        return web.json_response(await asyncio.to_thread(lessons.import_file, path))


async def cut_out(photographs: Photographs, request: web.Request) -> web.Response:
    content = await request.clone(client_max_size=MAX_BYTES).read()
    return web.json_response(await asyncio.to_thread(photographs.cut_out, content))


def _check_size(size: int) -> None:
    if size > MAX_UPLOAD_BYTES:
        text = f"The file is over {MAX_UPLOAD_BYTES >> 20} MB. Import it with `teachable memory import`."
        raise web.HTTPRequestEntityTooLarge(MAX_UPLOAD_BYTES, size, text=text)


@contextmanager
def _scratch_file() -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="teachable-") as folder:
        try:
            yield Path(folder) / "lessons.sqlite"
        except RequestError as error:
            text = re.sub(rf"{re.escape(folder)}[\w/.-]*\w", "the file", str(error))
            text = re.sub("^(The memory )?the file", "The file", text).replace(" It was left as it is.", "")
            raise RequestError(error.code, text) from error
