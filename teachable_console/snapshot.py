"""One frame with its objects, as a browser is shown it."""

from __future__ import annotations

import itertools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from object_views import Frame, View
from teachable.results import RecognizedObject
from teachable_console.pictures import FramePicture

_ids = itertools.count(1)


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Nothing is drawn until a browser wants it.

    Attributes:
        views: Of all objects by their ids, also of those that are ignored.
    """

    frame: Frame
    stamp: float
    objects: Sequence[RecognizedObject]
    views: Mapping[int, View]
    id: int = field(default_factory=lambda: next(_ids))

    @cached_property
    def picture(self) -> FramePicture:
        return FramePicture(self.frame)

    @cached_property
    def message(self) -> bytes:
        """Four bytes of length, that much JSON, and a JPEG."""
        height, width, _ = self.picture.image.shape
        objects = [seen for item in self.objects if (seen := self._describe(item))]
        facts = json.dumps({"id": self.id, "width": width, "height": height, "objects": objects}).encode()
        return len(facts).to_bytes(4, "big") + facts + self.picture.jpeg()

    def _describe(self, item: RecognizedObject) -> dict[str, Any] | None:
        if not (outline := self.picture.outline(item.view)):
            return None
        us, vs = zip(*itertools.chain(*outline), strict=True)
        return {
            "id": item.id,
            "label": item.label,
            "guess": item.best_guess,
            "confidence": round(float(item.confidence), 2),
            "bounds": [min(us), min(vs), max(us) + 1, max(vs) + 1],
            "outline": outline,
        }
