"""What the readers raise."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


class ReadError(ValueError):
    """A file cannot be used. The message starts with its path."""

    def __init__(self, path: Path, problem: str) -> None:
        super().__init__(path, problem)

    def __str__(self) -> str:
        return "{}: {}".format(*self.args)


@contextmanager
def blaming(path: Path) -> Iterator[None]:
    """Name `path` in any ValueError that does not name a file yet."""
    try:
        yield
    except ReadError:
        raise
    except ValueError as error:
        raise ReadError(path, str(error)) from error
