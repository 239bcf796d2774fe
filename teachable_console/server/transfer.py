"""Downloading and uploading lessons, through a folder of which a browser never hears."""

from __future__ import annotations

import asyncio
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from aiohttp import web

from teachable.errors import RequestError
from teachable_console.api.lessons import Lessons
from teachable_console.robot import Robot

MAX_UPLOAD_BYTES = 2**30
_CHUNK = 2**18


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
            raise RequestError(error.code, text[:1].upper() + text[1:]) from error
