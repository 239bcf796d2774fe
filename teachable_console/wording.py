"""The engine's messages, which are written for programmers, as the page says them."""

from __future__ import annotations

import ast
import re

from teachable_core.errors import ErrorCode, RequestError

_LITERAL = re.compile(r"""(?<!\w)('(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*")(?!\w)|\[Errno \d+\] """)
_ACTIONS = {
    "teach": "teaching",
    "correct": "the correction to",
    "ignore": "ignoring",
    "stop ignoring": "no longer ignoring",
    "forget": "deleting",
    "rename": "renaming",
    "import": "the upload",
}
_GONE = {
    ErrorCode.UNKNOWN_ID: "That is no longer there. Someone else may have changed it.",
    ErrorCode.UNKNOWN_LABEL: "That name is no longer there. Someone else may have renamed or deleted it.",
}


def in_words(text: str) -> str:
    """Put plain quotation marks for Python's, and leave out the system's error numbers."""

    def plain(found: re.Match[str]) -> str:
        try:
            return f"“{ast.literal_eval(found[1])}”" if found[1] else ""
        except (SyntaxError, ValueError):
            return found[0]

    return _LITERAL.sub(plain, text)


def action(description: str) -> str:
    """Turn a change's description into what can follow "Undo"."""
    return in_words(re.sub(rf"^({'|'.join(_ACTIONS)})\b", lambda verb: _ACTIONS[verb[1]], description))


def refusal(error: RequestError) -> str:
    return _GONE.get(error.code) or in_words(str(error))
