"""How the command line, which has no ROS, has a running `recognizer_node` import a file.

The command leaves a request in the memory's folder, and keeps it open. Whoever removes the file first owns
the request: the node, which locks it until it has appended the reply, or the command when it stops waiting.
"""

from __future__ import annotations

import fcntl
import json
import time
import uuid
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from teachable.errors import ErrorCode, RequestError, StorageError
from teachable.memory.exchange import Imported

_TIMEOUT = 10.0  # Seconds that the node has to take a request.


def request_import(folder: Path, path: Path, sync: bool) -> Imported | None:
    """Wait for the node to import a file. None if no node takes the request."""
    draft = folder / f"{uuid.uuid4().hex}.draft"
    with draft.open("x+") as file:
        print(json.dumps([str(path.absolute()), sync, time.time() + _TIMEOUT]), file=file, flush=True)
        request, deadline = draft.rename(draft.with_suffix(".import")), time.monotonic() + _TIMEOUT
        while request.exists() and time.monotonic() < deadline:
            time.sleep(0.05)
        with suppress(FileNotFoundError):
            request.unlink()
            return None
        fcntl.flock(file, fcntl.LOCK_EX)
        reply = json.loads(file.read() or "null")
    if reply is None:
        raise StorageError("recognizer_node gave no reply; see its log. Importing again does no harm.")
    if "code" in reply:
        raise RequestError(ErrorCode(reply["code"]), reply["message"])
    return Imported(**reply)


def serve_import_requests(folder: Path, import_lessons: Callable[[Path, bool], Imported]) -> None:
    for request in folder.glob("*.import"):
        with suppress(FileNotFoundError), request.open("r+") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            request.unlink()
            path, sync, deadline = json.loads(file.read())
            if time.time() < deadline:  # Or the command was killed while it waited.
                try:
                    json.dump(asdict(import_lessons(Path(path), sync)), file)
                except RequestError as error:
                    json.dump({"code": error.code, "message": str(error)}, file)
