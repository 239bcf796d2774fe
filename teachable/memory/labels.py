"""Labels and names, which are any text."""

from __future__ import annotations

import re
import unicodedata

from teachable.config.limits import MAX_LABEL_LENGTH
from teachable.errors import ErrorCode, RequestError

_BLANK_ENDS = re.compile(
    r"\A[\s\u200b\u2060\ufeff]+|[\s\u200b\u2060\ufeff]+\Z"
)  # With the zero-width spaces.
_NOT_TEXT = re.compile(r"[\0\ud800-\udfff]")  # Neither a ROS string nor SQLite can hold these.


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
