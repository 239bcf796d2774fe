"""Runs the server in a thread of its own."""

from __future__ import annotations

import asyncio
import errno
import socket
import threading
from collections.abc import Coroutine, Iterable
from typing import Any

from aiohttp import web

from object_views import ViewSettings
from teachable_console.feed import Feed
from teachable_console.robot import Robot
from teachable_console.server.access import Access
from teachable_console.server.app import Call, make_app


def listen(host: str, port: int) -> socket.socket:
    """Open a port, or raise an OSError that says what to change."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno in (errno.EADDRINUSE, errno.EACCES):
            raise OSError(
                f"Port {port} is not free. Is another console running? Give another port."
            ) from error
        raise OSError(f"{host!r} is no address of this machine. 0.0.0.0 stands for all of them.") from error


class Server:
    """Serves the console on `listener` until it is closed.

    Args:
        settings: For cutting a thing out of a picture from which the robot has moved on.
        more_calls: What the page may call besides the usual.

    Attributes:
        links: Open the console.
        announcement: Tells them to a person.
    """

    def __init__(
        self,
        listener: socket.socket,
        access: Access,
        robot: Robot,
        feed: Feed,
        settings: ViewSettings,
        more_calls: Iterable[Call] = (),
    ) -> None:
        port = listener.getsockname()[1]
        self.links, self.announcement = access.links(port), access.announcement(port)
        self._feed, self._loop = feed, asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, name="console", daemon=True)
        self._thread.start()

        async def start() -> None:
            app = make_app(robot, feed, settings, more_calls)
            access.guard(app)
            self._runner = web.AppRunner(app, access_log=None)
            await self._runner.setup()
            await web.SockSite(self._runner, listener, ssl_context=access.tls).start()

        self._run(start())

    def close(self) -> None:
        self._run(self._stop())
        self._feed.on_news = lambda: None
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _stop(self) -> None:
        """A call that is under way ends first, but a stalled download is not waited for."""
        await asyncio.wait([asyncio.create_task(self._runner.cleanup())], timeout=2)
        left = asyncio.all_tasks() - {asyncio.current_task()}
        for task in left:
            task.cancel()
        await asyncio.gather(*left, return_exceptions=True)
        await self._loop.shutdown_default_executor()

    def _run(self, work: Coroutine[Any, Any, None]) -> None:
        asyncio.run_coroutine_threadsafe(work, self._loop).result()
