"""The lessons as a data set in the COCO format, for training another detector."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from teachable_core.memory.exchange import made_whole
from teachable_core.memory.lessons import StoredLessons
from teachable_core.progress import progress
from teachable_models.pictures import crop_of


def export_coco(store: StoredLessons, folder: Path) -> int:
    """Write `annotations.json` and `images/` to a new folder. Return the number of images."""
    numbers = {category: number for number, (_, category) in enumerate(sorted(store.table.ids.items()), 1)}
    images, annotations = list[dict[str, Any]](), list[dict[str, Any]]()
    with made_whole(folder) as draft:
        draft.mkdir(0o700)
        (draft / "images").mkdir()
        for view_id in progress(store.view_ids(), "Exporting"):
            view, category = store.readable_view(view_id), numbers.get(store.category_of(view_id) or 0)
            crop = view and (view.crop if view.crop and view.crop.image is not None else crop_of(view))
            if crop and category and crop.image is not None:
                number, (height, width) = len(images) + 1, crop.mask.shape
                Image.fromarray(crop.image).save(draft / (name := f"images/{view_id}.png"))
                images.append({"id": number, "file_name": name, "width": width, "height": height})
                annotations.append(
                    {"id": number, "image_id": number, "category_id": category, **_mask(crop.mask)}
                )
        categories = [{"id": number, "name": store.table.labels[key]} for key, number in numbers.items()]
        content = {"info": {}, "images": images, "annotations": annotations, "categories": categories}
        (draft / "annotations.json").write_text(json.dumps(content), "ascii")
    return len(images)


def _mask(mask: np.ndarray) -> dict[str, Any]:
    """Run lengths go down the columns, and begin with the background."""
    edges = np.flatnonzero(np.diff(mask.ravel("F").view(np.uint8), prepend=0))
    return {
        "segmentation": {"size": mask.shape, "counts": np.diff([0, *edges, mask.size]).tolist()},
        "bbox": cv2.boundingRect(mask.view(np.uint8)),
        "area": int(mask.sum()),
        "iscrowd": 0,
    }
