"""Checks the JSON of a request against the annotations of the function that it calls."""

from __future__ import annotations

import inspect
import json
import re
from collections.abc import Callable
from typing import Any, get_args, get_origin, get_type_hints

from teachable.errors import ErrorCode, RequestError

_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")
_LARGEST = 2**53  # That JavaScript holds exactly.


def checked_arguments(function: Callable[..., Any], body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body)
        inspect.signature(function).bind(**fields)
    except (ValueError, TypeError, RecursionError) as error:
        raise RequestError(ErrorCode.INVALID, f"The request is malformed: {error}.") from error
    kinds = get_type_hints(function)
    for name, value in fields.items():
        if not _fits(value, kinds[name]):
            raise RequestError(ErrorCode.INVALID, f"The {name} cannot be {ascii(value)[:80]}.")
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
