"""The whole shape of each followed object, which holds still for as long as the object does."""

from __future__ import annotations

from collections import deque
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from object_views import View
from object_views.segmentation.boxes import fit_box, upright_axes
from object_views.shapes import Shape, fit_shape, grown, steadied
from teachable_core.memory.lessons import StoredLessons

STILL, SAME_LOOK = 0.003, 0.1
"""A thing is still if its points' mean moves by less than so many metres, and their spread by this share."""
SAME_BOX, MOVED = 0.005, 0.02
"""A new box counts at once if it is the second number of metres away, and not at all within the first."""
PATIENCE = 3
"""Frames after which a box counts that has changed on its spot, as one badly cut view makes it."""
_LESSONS, _SIGHTINGS = 4, 12


@dataclass
class _Held:
    """All is in the fixed frame, if there is one.

    Attributes:
        mean, spread: Of the points that gave `shape`.
        doubts: Frames in a row that gave another shape.
        carried: How far it has been moved along with its points since it was fitted.
    """

    view: View
    shape: Shape
    mean: np.ndarray
    spread: np.ndarray
    category: int
    doubts: int = 0
    carried: float = 0.0
    earlier: deque[Shape] = field(default_factory=lambda: deque(maxlen=_SIGHTINGS))


class WholeShapes:
    """Completes views by their symmetry, by earlier sightings, and by the lessons of their category."""

    def __init__(self, store: StoredLessons) -> None:
        self._store, self._held = store, dict[int, _Held]()
        self._of_lesson = lru_cache(10_000)(self._fit_lesson)
        self._of_category = lru_cache(1000)(self._fit_category)

    def keep(self, object_ids: Collection[int]) -> None:
        self._held = {key: held for key, held in self._held.items() if key in object_ids}

    def of(self, object_id: int, view: View, pose: np.ndarray | None, category: int) -> Shape:
        """Return the shape in the view's axes, which `pose` takes to a fixed frame."""
        held = self._held.get(object_id)
        if not held or held.view is not view or held.category != category:
            held = self._held[object_id] = self._updated(held, view, pose, category)
        return (
            held.shape if pose is None else Shape(held.shape.box.moved(np.linalg.inv(pose)), held.shape.kind)
        )

    def _updated(self, held: _Held | None, view: View, pose: np.ndarray | None, category: int) -> _Held:
        assert view.points is not None
        is_posed, pose = pose is not None, np.eye(4) if pose is None else pose
        rotation, middle = pose[:3, :3], np.full(len(view), 1 / len(view), np.float32) @ view.points
        offsets = view.points - middle
        mean = rotation @ middle + pose[:3, 3]
        spread = rotation @ (offsets.T @ offsets) @ rotation.T / len(view)
        looks_same = held and abs(spread - held.spread).max() < SAME_LOOK * spread.trace()
        if held and looks_same and held.category == category:
            if abs(shift := mean - held.mean).max() < STILL:
                return replace(held, view=view, doubts=0)
            if not is_posed and (carried := held.carried + abs(shift).max()) < MOVED:  # Spares most fits.
                shape = Shape(held.shape.box.transformed(np.eye(3), shift), held.shape.kind)
                return replace(held, view=view, shape=shape, mean=mean, carried=carried)
        whole = seen = fit_shape(view)
        if not view.truncated:
            lessons = self._of_category(category, self._store.table.view_counts[category]) if category else ()
            viewpoint = np.zeros(3) if view.viewpoint is None else view.viewpoint
            whole = grown(grown(seen, viewpoint, lessons), viewpoint, held.earlier if held else ())
        shape = steadied(Shape(whole.box.moved(pose), whole.kind), held.shape.box if held else None)
        new = _Held(view, shape, mean, spread, category)
        if held:
            old, box, new.earlier = held.shape.box, new.shape.box, held.earlier
            if abs(box.corners() - old.corners()).max() < SAME_BOX:
                return replace(new, shape=held.shape)
            is_sudden = not looks_same and abs(box.center - old.center).max() < MOVED
            if is_sudden and held.category == category and held.doubts + 1 < PATIENCE:
                return replace(held, view=view, doubts=held.doubts + 1)
        if not view.truncated:
            new.earlier.append(seen)
        return new

    def _fit_category(self, category: int, view_count: int) -> Sequence[Shape]:
        """`view_count` keeps the cache current."""
        view_ids = self._store.view_ids(category)
        return list(filter(None, map(self._of_lesson, view_ids[:: 1 + (view_count - 1) // _LESSONS])))

    def _fit_lesson(self, view_id: int) -> Shape | None:
        view = self._store.readable_view(view_id, with_crop=False)
        if view is None or view.points is None or view.up is None:
            return None
        return fit_shape(replace(view, box=fit_box(view.points, upright_axes(view.up))))
