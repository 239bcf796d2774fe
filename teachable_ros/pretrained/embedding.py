"""The part of `recognizer_node` that has crops embedded, and serves `suggest`, `search` and `search_map`."""

from __future__ import annotations

import time
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from rclpy.serialization import deserialize_message
from std_msgs.msg import Header
from teachable_perception import msg, srv

from object_views import Crop
from teachable.errors import ErrorCode, RequestError
from teachable.pretrained.embeddings import Job
from teachable.pretrained.requests import checked_text, colored_crop, size_of
from teachable.recognition.recognizer import Recognizer
from teachable_ros.conversion.arrays import as_field
from teachable_ros.conversion.crops import crop_message
from teachable_ros.conversion.views import requested_view
from teachable_ros.pretrained.link import ModelsLink, serve_concurrently
from teachable_ros.runtime import qos
from teachable_ros.runtime.guarded_node import Reply
from teachable_ros.runtime.managed_node import ManagedNode

_PERIOD, _PAUSE = 0.1, 1.0  # Seconds between two looks for work, and after a failure.

Objects = Callable[[], tuple[Header, list[msg.RecognizedObject]]]


class Embedding:
    """Keeps one crop at a time with `models_node`, so that a tap or a search never queues behind many."""

    def __init__(self, node: ManagedNode) -> None:
        self._node = node
        self._link = ModelsLink(node, "embed_crops", "suggest_names", "match_text")
        self._working = False
        self._searches = 0
        self._resume_at = 0.0
        self._map: bytes | None = None
        serve_concurrently(node, self._suggest, self._search, self._search_map)

    def start(self, recognizer: Recognizer, objects: Objects, on_new_models: Callable[[], None]) -> None:
        self._recognizer, self._embeddings = recognizer, recognizer.embeddings
        self._objects, self._on_new_models = objects, on_new_models
        self._link.start()
        self._node.subscribe(msg.ObjectMap, "object_map", self._on_map, qos.LATCHED, raw=True)
        self._node.every(_PERIOD, self._look_for_work)

    def facts(self) -> Mapping[str, object]:
        return {"models": self._link.model_id, "views to embed": self._embeddings.of_lessons.backlog}

    def _on_map(self, serialized: bytes) -> None:
        self._map = serialized
        if self._embeddings.model_id:
            entries = deserialize_message(serialized, msg.ObjectMap).entries
            self._embeddings.link({entry.object_id: entry.id for entry in entries if entry.in_sight})

    def _look_for_work(self) -> None:
        if self._follow_models() and not self._working and time.monotonic() > self._resume_at:
            self._working = True
            self._link.begin(self._work)

    def _follow_models(self) -> bool:
        model_id = self._link.model_id
        if model_id and model_id != self._embeddings.model_id:
            self._embeddings.use_models(model_id)
            self._on_new_models()
        return bool(model_id)

    async def _work(self) -> None:
        try:
            while self._node.active and not self._searches and (job := self._embeddings.next_job()):
                await self._do(job)
        except Exception as error:
            self._resume_at = time.monotonic() + _PAUSE
            self._node.health.problem("models", self._node.explain(error)[1])
        self._working = False

    async def _do(self, job: Job) -> None:
        self._embeddings.finish(job, await self._embed(job.crop))

    async def _embed(self, crop: Crop) -> np.ndarray:
        reply = await self._link.call("embed_crops", crops=[crop_message(0, crop)])
        if reply.model_id != self._embeddings.model_id:
            raise RequestError(ErrorCode.INACTIVE, "models_node has just changed its weights. Ask again.")
        return np.array(reply.embeddings, np.float32)

    def _check_models(self) -> None:
        self._follow_models()
        self._link.check()

    async def _suggest(self, request: srv.Suggest.Request) -> Reply:
        self._check_models()
        target = self._recognizer.target(requested_view(request.cloud), request.object_id)
        embedding = await self._embed(colored_crop(target.view))
        reply = await self._link.call(
            "suggest_names",
            model_id=self._embeddings.model_id,
            embedding=as_field(embedding, "f"),
            size=size_of(target.view),
        )
        return {"message": reply.message, "object_id": target.object_id, "suggestions": reply.suggestions}

    async def _search(self, request: srv.Search.Request) -> Reply:
        self._check_models()
        text = checked_text(request.text)
        self._searches += 1
        try:
            for key in list(self._recognizer.targets.fresh_sight().views):
                if self._embeddings.in_sight.lacks(key) and (job := self._embeddings.object_job(key)):
                    await self._do(job)
        finally:
            self._searches -= 1
        header, objects = self._objects()
        found = await self._matching(text, objects, self._embeddings.in_sight.all())
        return {"message": f"Found {len(found)}.", "header": header, "objects": found}

    async def _search_map(self, request: srv.SearchMap.Request) -> Reply:
        self._check_models()
        text = checked_text(request.text)
        if self._map is None:
            raise RequestError(ErrorCode.INACTIVE, "There is no object map. Launch with map:=true.")
        known = deserialize_message(self._map, msg.ObjectMap)
        found = await self._matching(
            text, known.entries, self._embeddings.on_map.all(self._embeddings.model_id)
        )
        return {"message": f"Found {len(found)}.", "header": known.header, "entries": found}

    async def _matching(
        self, text: str, things: Sequence[Any], embeddings: Mapping[int, np.ndarray]
    ) -> list[Any]:
        things = [thing for thing in things if thing.id in embeddings]
        rows = as_field(np.array([embeddings[thing.id] for thing in things]), "f")
        reply = await self._link.call(
            "match_text", model_id=self._embeddings.model_id, text=text, embeddings=rows
        )
        return [things[row] for row in reply.matches]
