"""The browsers' WebSockets. Each is served at its own pace, so a slow one holds up no other."""

from __future__ import annotations

import asyncio
from collections import deque
from contextlib import suppress
from typing import Any

from aiohttp import WSCloseCode, web

from teachable_console.feed import Feed
from teachable_console.pictures import Snapshot

MAX_VIEWERS = 32
MAX_RATE_HZ = 20.0
_BEAT = 2.0  # Seconds. The page takes a long silence for a lost connection.
_HELD = 4  # The picture that a browser shows, and those that may be on their way while it points.


class _Viewer:
    """Sends what has changed, and a picture whenever the page has asked for the next."""

    def __init__(self, socket: web.WebSocketResponse, feed: Feed) -> None:
        self.socket, self._feed = socket, feed
        self.news = asyncio.Event()
        self.watching = self.wants_picture = False
        self.sent: deque[Snapshot] = deque(maxlen=_HELD)

    async def serve(self) -> None:
        loop, told, spoke_at = asyncio.get_running_loop(), dict[str, Any](), 0.0
        with suppress(ConnectionError):
            while True:
                start, state = loop.time(), self._feed.state
                self.news.clear()
                changed = {name: value for name, value in state.items() if told.get(name, ...) != value}
                if changed or start - spoke_at >= _BEAT:
                    told, spoke_at = state, start
                    await self.socket.send_json(changed)
                await self._send_picture()
                await asyncio.sleep(start + 1 / MAX_RATE_HZ - loop.time())
                beat = loop.call_later(_BEAT, self.news.set)
                await self.news.wait()
                beat.cancel()

    async def _send_picture(self) -> None:
        snapshot = self._feed.newest
        if not self.wants_picture or snapshot is None or snapshot in self.sent:
            return
        message = await asyncio.to_thread(lambda: snapshot.message)
        self.wants_picture = False
        self.sent.append(snapshot)
        await self.socket.send_bytes(message)


class Viewers:
    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self._viewers: list[_Viewer] = []

    def shown(self, picture_id: int) -> Snapshot | None:
        """Find a snapshot that a browser may still be showing. Any thread may call this."""
        sent = (snapshot for viewer in list(self._viewers) for snapshot in list(viewer.sent))
        return next((snapshot for snapshot in sent if snapshot.id == picture_id), None)

    def wake(self) -> None:
        for viewer in self._viewers:
            viewer.news.set()

    async def connect(self, request: web.Request) -> web.WebSocketResponse:
        if len(self._viewers) >= MAX_VIEWERS:
            raise web.HTTPServiceUnavailable(text=f"{MAX_VIEWERS} browsers are connected already.")
        socket = web.WebSocketResponse(heartbeat=20, max_msg_size=64, compress=False, timeout=1)
        await socket.prepare(request)
        viewer = _Viewer(socket, self._feed)
        self._viewers.append(viewer)
        serving = asyncio.create_task(viewer.serve())
        try:
            self._count()
            async for message in socket:
                viewer.watching = viewer.wants_picture = message.data == "next"
                viewer.news.set()
                self._count()
        finally:
            serving.cancel()
            self._viewers.remove(viewer)
            self._count()
        return socket

    async def close(self, app: web.Application) -> None:
        closing = [viewer.socket.close(code=WSCloseCode.GOING_AWAY) for viewer in self._viewers]
        with suppress(asyncio.TimeoutError):
            await asyncio.wait_for(asyncio.gather(*closing), 1)

    def _count(self) -> None:
        self._feed.browsers = len(self._viewers)
        self._feed.watched = any(viewer.watching for viewer in self._viewers)
