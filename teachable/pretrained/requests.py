"""What `suggest` and `search` check, with or without ROS."""

from __future__ import annotations

from object_views import Crop, View
from teachable.errors import ErrorCode, RequestError
from teachable_models.interface import MAX_TEXT_LENGTH
from teachable_models.rendering import crop_of

MODELS_OFF = "The pretrained models are off. Set models to true, or under ROS launch with models:=true."


def checked_text(text: str) -> str:
    if not isinstance(text, str) or not any(character.isalnum() for character in text[:MAX_TEXT_LENGTH]):
        raise RequestError(ErrorCode.INVALID, "The text has no words. Describe a thing, as in 'a red can'.")
    if len(text) > MAX_TEXT_LENGTH:
        raise RequestError(
            ErrorCode.LIMIT, f"The text has {len(text)} characters. Give at most {MAX_TEXT_LENGTH}."
        )
    return text.encode(errors="replace").decode()


def colored_crop(view: View) -> Crop:
    if (crop := crop_of(view)) is None:
        raise RequestError(ErrorCode.INVALID, "The models need a picture, and this object has no colours.")
    return crop


def size_of(view: View) -> float:
    """Return an object's longest side in metres; 0 if that is not known."""
    return float(view.box.size.max()) if view.box and not view.truncated else 0.0
