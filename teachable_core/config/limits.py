"""The stated limits, and the checks of a request against them."""

from __future__ import annotations

import re
import unicodedata

from teachable_core.errors import ErrorCode, RequestError
from teachable_models.vocabulary import MAX_TEXT_LENGTH

MAX_LABEL_LENGTH = 256
MAX_CATEGORIES = 10_000
MAX_STORED_VIEWS = 100_000
MAX_REQUEST_POINTS = 1_000_000
MAX_REQUEST_VIEWS = 200
DEFAULT_SECONDS, MAX_SECONDS = 10.0, 120.0
"""Of `teach_views`. The second also bounds the wait of `find_objects`."""
_BLANK_ENDS = re.compile(r"\A[\s\u200b\u2060\ufeff]+|[\s\u200b\u2060\ufeff]+\Z")  # Zero-width ones too.
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")  # Neither a ROS string nor SQLite can hold these.


def check_request_points(count: int) -> None:
    if count > MAX_REQUEST_POINTS:
        raise RequestError(
            ErrorCode.LIMIT,
            f"The cloud has {count} points, and the limit is {MAX_REQUEST_POINTS}. Give one object's points.",
        )


def clean_label(text: str, field: str = "label") -> str:
    """Return the one spelling under which `text` is stored: Unicode NFC, without blanks at its ends."""
    label = text
    if len(text) <= 10 * MAX_LABEL_LENGTH:  # Cleaning a far longer one would only delay its refusal.
        label = _BLANK_ENDS.sub("", unicodedata.normalize("NFC", text))
    if len(label) > MAX_LABEL_LENGTH:
        raise RequestError(
            ErrorCode.LIMIT,
            f"The {field} has {len(label)} characters. Shorten it to {MAX_LABEL_LENGTH} at most.",
        )
    if _NOT_TEXT.search(text):
        raise RequestError(ErrorCode.INVALID, f"The {field} {text!r} is not valid text. Type it in UTF-8.")
    if not label:
        raise RequestError(ErrorCode.INVALID, f"The {field} is empty. Give one, such as 'mug'.")
    return label


def checked_text(text: str) -> str:
    if not isinstance(text, str) or not any(character.isalnum() for character in text[:MAX_TEXT_LENGTH]):
        raise RequestError(ErrorCode.INVALID, "The text has no words. Describe a thing, as in 'a red can'.")
    if len(text) > MAX_TEXT_LENGTH:
        raise RequestError(
            ErrorCode.LIMIT, f"The text has {len(text)} characters. Give at most {MAX_TEXT_LENGTH}."
        )
    return text.encode(errors="replace").decode()


def checked_time_limit(seconds: float, field: str = "time_limit") -> float:
    """Return the time limit that a request means. 0 stands for the default."""
    if not seconds >= 0:
        raise RequestError(ErrorCode.INVALID, f"{field} is {seconds}. Give a number of seconds.")
    if seconds > MAX_SECONDS:
        raise RequestError(ErrorCode.LIMIT, f"{field} is {seconds:g} s. Give {MAX_SECONDS:g} at most.")
    return seconds or DEFAULT_SECONDS
