"""Carries a file between `console_node` and `recognizer_node` in pieces, as they may share no folder."""

from __future__ import annotations

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
from teachable_perception import srv

from teachable_core.errors import ErrorCode, RequestError
from teachable_ros.conversion.sensors import as_field

PIECE = 2**18
"""Bytes."""
_MOST_FILES = 4  # A console that is killed leaves one behind.


class Transfers:
    """The temporary files on the host of `recognizer_node`."""

    def __init__(self) -> None:
        self._paths: list[Path] = []

    def close(self) -> None:
        for path in list(self._paths):
            self._discard(path)

    def serve(self, request: srv.Transfer.Request) -> srv.Transfer.Response:
        if not request.path:
            if len(self._paths) >= _MOST_FILES:
                self._discard(self._paths[0])
            self._paths.append(Path(tempfile.mkdtemp(prefix="teachable-"), "lessons.sqlite"))
            return srv.Transfer.Response(path=str(self._paths[-1]))
        if (path := Path(request.path)) not in self._paths:
            raise RequestError(ErrorCode.UNKNOWN_ID, "The transfer was broken off. Try again.")
        if request.discard:
            self._discard(path)
            return srv.Transfer.Response()
        with path.open("a+b") as file:
            file.write(request.data)
            file.seek(request.offset)
            return srv.Transfer.Response(
                data=as_field(np.frombuffer(file.read(min(request.length, PIECE)), np.uint8))
            )

    def _discard(self, path: Path) -> None:
        self._paths.remove(path)
        shutil.rmtree(path.parent, ignore_errors=True)


class RemoteFile:
    """One of those files, from the console's side. `call` returns the reply to a request."""

    def __init__(self, call: Callable[[srv.Transfer.Request], Any]) -> None:
        self._call = call
        self.path: str = call(srv.Transfer.Request()).path

    @contextmanager
    def standing_for(self, local: Path) -> Iterator[RemoteFile]:
        """Discard it when the block ends. A refusal names the local file in its place."""
        try:
            yield self
        except RequestError as error:
            raise RequestError(error.code, str(error).replace(self.path, str(local))) from error
        finally:
            with suppress(RequestError):
                self._call(srv.Transfer.Request(path=self.path, discard=True))

    def send(self, local: Path) -> None:
        with local.open("rb") as file:
            while piece := file.read(PIECE):
                self._call(
                    srv.Transfer.Request(path=self.path, data=as_field(np.frombuffer(piece, np.uint8)))
                )

    def fetch(self, local: Path) -> None:
        with local.open("wb") as file:
            while piece := self._call(
                srv.Transfer.Request(path=self.path, offset=file.tell(), length=PIECE)
            ).data:
                file.write(piece)
