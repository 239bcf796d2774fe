"""The pretrained models' embeddings of the objects in sight."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from teachable.recognition.objects_in_sight import ObjectsInSight
from teachable.recognition.view_identity import ViewFingerprint

RENEW_S = 1.0
"""An object that keeps changing is embedded at most this often, by the frames' stamps."""
TRUST_S = 5.0
"""For this long after it was made, an embedding counts for an object that has changed."""


class Look(NamedTuple):
    """How an object looked when its crop was taken."""

    fingerprint: ViewFingerprint
    stamp: float


class ObjectEmbeddings:
    """Keeps each object's last embedding, and knows which objects need a new one."""

    def __init__(self) -> None:
        self._sight = ObjectsInSight(0.0, {})
        self._embedded: dict[int, tuple[Look, np.ndarray]] = {}

    def see(self, sight: ObjectsInSight) -> None:
        self._sight = sight
        self._embedded = {key: item for key, item in self._embedded.items() if key in sight.views}

    def clear(self) -> None:
        self._embedded = {}

    def look(self, object_id: int) -> Look:
        return Look(ViewFingerprint.of(self._sight.views[object_id]), self._sight.stamp)

    def put(self, object_id: int, look: Look, embedding: np.ndarray) -> None:
        if object_id in self._sight.views:
            self._embedded.pop(object_id, None)
            self._embedded[object_id] = look, embedding

    def current(self, object_id: int) -> np.ndarray | None:
        """Return an object's embedding, unless the object has changed and that is old."""
        if object_id not in self._embedded or self._is_outdated(object_id, TRUST_S):
            return None
        return self._embedded[object_id][1]

    def lacks(self, object_id: int) -> bool:
        """Tell whether an object is in sight without an embedding that counts."""
        return object_id in self._sight.views and self.current(object_id) is None

    def all(self) -> dict[int, np.ndarray]:
        return {key: embedding for key, (_, embedding) in self._embedded.items()}

    def next_due(self) -> int | None:
        """Return a new object if there is one, and else the changed one that has waited longest."""
        views = self._sight.views
        for key in [*(key for key in views if key not in self._embedded), *self._embedded]:
            if views[key].colors is not None and (
                key not in self._embedded or self._is_outdated(key, RENEW_S)
            ):
                return key
        return None

    def _is_outdated(self, object_id: int, patience: float) -> bool:
        look = self._embedded[object_id][0]
        recent = 0 < self._sight.stamp - look.stamp < patience
        return not recent and self.look(object_id).fingerprint.differs_from(look.fingerprint)
