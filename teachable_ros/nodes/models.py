"""`models_node`: runs the pretrained models for the other nodes. It stores nothing, so any host will do."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

import numpy as np
from std_msgs.msg import Header
from teachable_perception import msg, srv

from object_views import Frame
from object_views.layouts import decode_images
from object_views.pointing.pointer import Pointer
from teachable.errors import ErrorCode, RequestError, refusing
from teachable.pretrained.requests import checked_text
from teachable.results import LabelProbability
from teachable.terminal.progress import progress
from teachable_models import runtimes
from teachable_models.interface import EMBEDDING_LENGTH
from teachable_models.models import Models
from teachable_models.names import read_names
from teachable_ros.conversion.arrays import as_field
from teachable_ros.conversion.crops import crop_from, crop_message
from teachable_ros.conversion.results import label_messages
from teachable_ros.conversion.sensors import image_message
from teachable_ros.runtime import qos
from teachable_ros.runtime.guarded_node import Reply
from teachable_ros.runtime.managed_node import ManagedNode

_MOST_CROPS = 64
_NICENESS = 5  # On the robot's own computer, the other nodes go first.


class ModelsNode(ManagedNode):
    NAME = "models_node"
    USES = ("models_dir", "models_names")

    def __init__(self) -> None:
        os.nice(_NICENESS)
        super().__init__()
        self._embedded = self._key_frames = 0
        self.serve(
            self._embed_crops,
            self._suggest_names,
            self._match_text,
            self._segment_picture,
            self._segment_frame,
        )

    def open(self) -> None:
        self.get_logger().info("Loading the models. The first time, that downloads 1.1 GB and takes minutes.")
        with refusing():
            names = read_names(self.settings.nodes.models_names)
            self._models = Models(self.settings.nodes.models_dir, names, progress)
        self._models.warm_up()
        self._runtime = "PyTorch on a GPU" if runtimes.has_gpu() else "OpenVINO on the CPU"

    def start(self) -> None:
        info = self.create_publisher(msg.ModelsInfo, "models", qos.LATCHED)
        self.while_active.callback(self.destroy_publisher, info)
        self.while_active.callback(info.publish, msg.ModelsInfo())
        info.publish(
            msg.ModelsInfo(
                model_id=self._models.id, runtime=self._runtime, name_count=len(self._models.names)
            )
        )
        self.get_logger().info(f"The models are ready, under {self._runtime}.")

    def check(self) -> Mapping[str, object]:
        counts = {"crops embedded": self._embedded, "key frames": self._key_frames}
        return {"models": self._models.id, "runtime": self._runtime, **counts}

    def _embed_crops(self, request: srv.EmbedCrops.Request) -> Reply:
        if len(request.crops) > _MOST_CROPS:
            raise RequestError(
                ErrorCode.LIMIT, f"There are {len(request.crops)} crops. Give up to {_MOST_CROPS}."
            )
        with refusing("A crop is malformed: "):
            crops = [crop_from(crop) for crop in request.crops]
        if any(crop.image is None for crop in crops):
            raise RequestError(ErrorCode.INVALID, "A crop has no image. Give each one in rgb8.")
        self._embedded += len(crops)
        embeddings = np.array([self._models.embed(crop) for crop in crops])
        return {"model_id": self._models.id, "embeddings": as_field(embeddings, "f")}

    def _suggest_names(self, request: srv.SuggestNames.Request) -> Reply:
        rows = self._rows(request.model_id, request.embedding)
        if len(rows) != 1:
            raise RequestError(ErrorCode.INVALID, f"There are {len(rows)} embeddings. Give one.")
        pairs = [LabelProbability(*pair) for pair in self._models.suggest(rows[0], request.size)]
        return {"message": f"It may be: {pairs[0].label}.", "suggestions": label_messages(pairs)}

    def _match_text(self, request: srv.MatchText.Request) -> Reply:
        rows = self._rows(request.model_id, request.embeddings)
        return {"matches": self._models.match(checked_text(request.text), rows)}

    def _segment_picture(self, request: srv.SegmentPicture.Request) -> Reply:
        image = request.picture
        if image.encoding != "rgb8" or not 0 < len(image.data) == image.height * image.width * 3:
            raise RequestError(
                ErrorCode.INVALID, "Give a whole picture in rgb8, with no padding to its rows."
            )
        picture = np.frombuffer(image.data, np.uint8).reshape(image.height, image.width, 3)
        with refusing():
            frame = Frame(np.zeros(picture.shape, np.float32))
            pointer = Pointer.into(frame, list(request.pixel) or None, list(request.box) or None)
        return {
            "masks": [crop_message(0, m) for m in self._models.outline(picture, pointer.pixel, pointer.box)]
        }

    def _segment_frame(self, request: srv.SegmentFrame.Request) -> Reply:
        with refusing():
            frame = decode_images(request.depth, request.picture, request.camera)
        self._key_frames += 1
        return {"labels": image_message(self._models.segment(frame), Header())}

    def _rows(self, model_id: str, values: Sequence[float]) -> np.ndarray:
        if model_id != self._models.id:
            raise RequestError(
                ErrorCode.INVALID, "The embeddings are of other weights. Embed the crops anew."
            )
        if len(values) % EMBEDDING_LENGTH or not np.isfinite(values).all():
            raise RequestError(ErrorCode.INVALID, f"An embedding has {EMBEDDING_LENGTH} finite numbers.")
        return np.array(values, np.float32).reshape(-1, EMBEDDING_LENGTH)
