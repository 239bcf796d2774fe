"""`models_node`: runs the pretrained models for the other nodes. It stores nothing, so any host will do."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from teachable_perception import msg

from teachable_core.errors import ErrorCode, RequestError, refusing
from teachable_core.progress import progress
from teachable_models import runtimes
from teachable_models.models import Models
from teachable_models.vocabulary import read_names
from teachable_ros.conversion.messages import arguments_from, publish
from teachable_ros.runtime import topics
from teachable_ros.runtime.clients import MODEL_SERVICES
from teachable_ros.runtime.node import ManagedNode, Reply

_NICENESS = 5  # On the robot's own computer, the other nodes go first.


class ModelsNode(ManagedNode):
    NAME = "models_node"
    USES = ("models_dir", "models_names")

    def __init__(self) -> None:
        os.nice(_NICENESS)
        super().__init__()
        self._calls: Counter[str] = Counter()
        for method, (service, _) in MODEL_SERVICES.items():
            self.serve_as(service, partial(self._call, method))

    def open(self) -> None:
        self.get_logger().info("Loading the models. The first time, that downloads 1.1 GB and takes minutes.")
        with refusing():
            names = read_names(self.settings.nodes.models_names)
            self._models = Models(self.settings.nodes.models_dir, names, progress)
        self._models.warm_up()
        self._runtime = "PyTorch on a GPU" if runtimes.has_gpu() else "OpenVINO on the CPU"

    def start(self) -> None:
        info = self.publisher(topics.MODELS)
        self.while_active.callback(self.destroy_publisher, info)
        self.while_active.callback(info.publish, msg.ModelsInfo())
        publish(info, {}, model_id=self._models.id, runtime=self._runtime, name_count=len(self._models.names))
        self.get_logger().info(f"The models are ready, under {self._runtime}.")

    def check(self) -> Mapping[str, object]:
        counts = {"crops embedded": self._calls["embed"], "key frames": self._calls["segment_images"]}
        return {"models": self._models.id, "runtime": self._runtime, **counts}

    def _call(self, name: str, request: Any) -> Reply:
        if request.model_id != self._models.id:
            raise RequestError(ErrorCode.INACTIVE, "models_node has just changed its weights. Ask again.")
        self._calls[name] += 1
        method = getattr(self._models, name)
        return {"result": method(**arguments_from(method, request))}
