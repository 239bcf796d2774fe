"""Why a request fails."""

from __future__ import annotations

import difflib
import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum


class ErrorCode(str, Enum):
    """The kinds of failure, as in `msg/ErrorCode.msg`."""

    NO_OBJECT = "NO_OBJECT"
    AMBIGUOUS = "AMBIGUOUS"
    UNKNOWN_ID = "UNKNOWN_ID"
    UNKNOWN_LABEL = "UNKNOWN_LABEL"
    STALE_INPUT = "STALE_INPUT"
    INACTIVE = "INACTIVE"
    STORAGE = "STORAGE"
    INVALID = "INVALID"
    LIMIT = "LIMIT"
    INTERNAL = "INTERNAL"


class RequestError(ValueError):
    """A request that was refused and changed nothing. Its text names the cause and the remedy."""

    def __init__(self, code: ErrorCode, message: str) -> None:
        super().__init__(message)
        self.code = code


class StorageError(RequestError):
    """The memory could not be opened, read or written."""

    def __init__(self, message: str) -> None:
        super().__init__(ErrorCode.STORAGE, message)


class DamagedError(StorageError):
    """Something in the memory is not as it was written. `cause` is what was found, without file or remedy."""

    def __init__(self, message: str, cause: str = "") -> None:
        super().__init__(message)
        self.cause = cause


class InUseError(StorageError):
    """Another program is writing to the memory."""


@contextmanager
def after_commit() -> Iterator[None]:
    """Log an error instead of raising it. A change that is stored has succeeded, whatever comes after."""
    try:
        yield
    except Exception:
        logging.getLogger(__name__).exception("The change is stored, but work that follows from it failed.")


@contextmanager
def refusing(prefix: str = "", code: ErrorCode = ErrorCode.INVALID) -> Iterator[None]:
    """Turn a ValueError into a `RequestError`. For code that only checks or unpacks input."""
    try:
        yield
    except RequestError:
        raise
    except ValueError as error:
        raise RequestError(code, f"{prefix}{error}") from error


def suggestion(typed: str, choices: Iterable[str], cutoff: float = 0.6) -> str:
    """Return a sentence that offers the choice nearest to `typed`, or nothing if none is near."""
    folded = {choice.casefold(): choice for choice in choices}
    nearest = difflib.get_close_matches(typed.casefold(), folded, n=1, cutoff=cutoff)
    return f" Did you mean {folded[nearest[0]]!r}?" if nearest else ""
