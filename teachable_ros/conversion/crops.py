"""The camera's crops of the objects."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from std_msgs.msg import Header
from teachable_perception.msg import ObjectCrop, ObjectCropArray

from object_views import Crop, View
from teachable_ros.conversion.arrays import as_field


def crops_message(views: Mapping[int, View], header: Header, width: int, height: int) -> ObjectCropArray:
    """Pack the pixels as they are, since compressing them would cost each frame milliseconds."""
    crops = [crop_message(key, view.crop) for key, view in views.items() if view.crop]
    return ObjectCropArray(header=header, frame_width=width, frame_height=height, crops=crops)


def crop_from(message: ObjectCrop) -> Crop:
    shape = message.height, message.width
    mask = np.unpackbits(np.frombuffer(message.mask, np.uint8))[: message.height * message.width]
    image = np.frombuffer(message.image, np.uint8).reshape(*shape, 3) if message.encoding == "rgb8" else None
    return Crop(message.left, message.top, mask.reshape(shape), image)


def crop_message(object_id: int, crop: Crop) -> ObjectCrop:
    height, width = crop.mask.shape
    return ObjectCrop(
        id=object_id,
        left=crop.left,
        top=crop.top,
        width=width,
        height=height,
        mask=as_field(np.packbits(crop.mask)),
        **({} if crop.image is None else {"encoding": "rgb8", "image": as_field(crop.image)}),
    )
