"""The stated limits. A request past one is refused with `LIMIT`."""

from __future__ import annotations

from teachable.errors import ErrorCode, RequestError

MAX_LABEL_LENGTH = 256
MAX_CATEGORIES = 10_000
MAX_STORED_VIEWS = 100_000
MAX_REQUEST_POINTS = 1_000_000
MAX_REQUEST_VIEWS = 200


def check_request_points(count: int) -> None:
    if count > MAX_REQUEST_POINTS:
        raise RequestError(
            ErrorCode.LIMIT,
            f"The cloud has {count} points, and the limit is {MAX_REQUEST_POINTS}. Give one object's points.",
        )
