"""Which address leads where."""

from __future__ import annotations

import asyncio
import logging
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from pathlib import Path

from aiohttp import web

from object_views import View, ViewSettings
from teachable.errors import ErrorCode, RequestError
from teachable_console.api.collecting import Collecting
from teachable_console.api.lessons import Lessons
from teachable_console.api.places import Places
from teachable_console.api.pointing import Pointing
from teachable_console.api.questions import Questions
from teachable_console.api.replies import Reply
from teachable_console.api.words import Words
from teachable_console.feed import Feed
from teachable_console.pictures import thumbnail
from teachable_console.robot import Robot
from teachable_console.server import transfer
from teachable_console.server.access import Handler
from teachable_console.server.arguments import checked_arguments
from teachable_console.server.viewers import Viewers

PAGE = Path(__file__).parents[1] / "page"
_CACHED_THUMBNAILS = 2000  # Of about 5 kB.

Call = Callable[..., Reply]
logger = logging.getLogger(__name__)


def make_app(robot: Robot, feed: Feed, settings: ViewSettings, more_calls: Iterable[Call]) -> web.Application:
    """Call it in the event loop that will run the application."""
    viewers, lessons = Viewers(feed), Lessons(robot, feed)
    pointing = Pointing(robot, feed, lessons, viewers.shown, settings)
    collecting, questions = Collecting(feed, lessons, pointing), Questions(robot, feed, lessons)
    feed.on_news = partial(asyncio.get_running_loop().call_soon_threadsafe, viewers.wake)

    app = web.Application(middlewares=[_explain_errors])
    calls: list[Call] = [*lessons.calls, *pointing.calls, *collecting.calls, *questions.calls]
    calls += [*Places(robot, feed).calls, *Words(robot, pointing, questions).calls, *more_calls]
    app.add_routes(map(_call_route, calls))
    app.router.add_get("/api/socket", viewers.connect)
    app.add_routes([_pictures("views", robot.get_view, "private, max-age=86400")])
    app.add_routes([_pictures("sightings", questions.view, "no-cache")])
    app.router.add_get("/api/lessons", partial(transfer.download, robot))
    app.router.add_post("/api/lessons", partial(transfer.upload, lessons))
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


def _pictures(name: str, view_of: Callable[[int], View], caching: str) -> web.RouteDef:
    picture = lru_cache(_CACHED_THUMBNAILS)(lambda key: thumbnail(view_of(key)))

    async def send(request: web.Request) -> web.Response:
        body = await asyncio.to_thread(picture, int(request.match_info["id"]))
        return web.Response(body=body, content_type="image/webp", headers={"Cache-Control": caching})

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
        return web.Response(status=404 if gone else 400, text=str(error))
    except web.HTTPException:
        raise
    except ConnectionError:
        return web.Response(status=400, text="The connection broke off.")
    except Exception as error:
        logger.exception("%s failed.", request.path)
        return web.Response(status=500, text=f"{type(error).__name__}. The console's log has the details.")
