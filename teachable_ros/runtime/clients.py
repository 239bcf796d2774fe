"""Calls to other nodes' services, during which the calling node goes on with its frames."""

from __future__ import annotations

import math
import threading
import time
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np
from rclpy.task import Future

from context_learner.results import LabelProbability
from object_views import Crop
from teachable_core.errors import ErrorCode, RequestError
from teachable_core.models import MODELS_OFF, ModelClient
from teachable_ros.conversion.messages import from_message, to_message
from teachable_ros.runtime import topics
from teachable_ros.runtime.node import GuardedNode, service_type

_MOST_WAITING = 32
_DISCOVERY_SECONDS = 0.5
MODEL_SERVICES: dict[str, tuple[str, Any]] = {
    "embed": ("internal/embed_crop", np.ndarray),
    "suggest": ("internal/suggest_names", list[LabelProbability]),
    "match": ("internal/match_text", list[int]),
    "furniture": ("internal/name_furniture", list[str]),
    "outline": ("internal/segment_picture", list[Crop]),
    "segment_images": ("internal/segment_frame", np.ndarray),
}
"""The service of `models_node` for each method of `Models`, and the type of its result."""


class Services:
    """A refusal, or no reply in time, is a `RequestError`. `offers` has the names of each node's services."""

    def __init__(self, node: GuardedNode, offers: Mapping[str, Iterable[str]]) -> None:
        self._node, self._servers = node, {name: server for server, names in offers.items() for name in names}
        self._clients = {
            name: node.create_client(service_type(name), name, qos_profile=topics.REQUESTS)
            for name in self._servers
        }
        self._waiting: dict[Callable[[], None], float] = {}

    def start(self) -> None:
        self._node.every(0.25, lambda: self._give_up(time.monotonic()))
        self._node.while_active.callback(self._give_up, math.inf)

    @property
    def ready(self) -> bool:
        return all(client.service_is_ready() for client in self._clients.values())

    async def call(self, name: str, timeout: float, fields: Mapping[str, Any]) -> Any:
        """For a coroutine of the node."""
        if len(self._waiting) >= _MOST_WAITING:
            raise RequestError(
                ErrorCode.LIMIT, f"{_MOST_WAITING} requests wait for {self._servers[name]}. Ask later."
            )
        ended = Future(executor=self._node.executor)
        request = self._send(name, timeout, fields, partial(ended.set_result, None))
        await ended
        return self._reply(name, timeout, request)

    def call_and_wait(self, name: str, timeout: float, fields: Any) -> Any:
        """For a thread other than the one that spins the node. `fields` may be the request itself."""
        if not self._clients[name].wait_for_service(_DISCOVERY_SECONDS):
            raise RequestError(ErrorCode.INACTIVE, f"{self._servers[name]} is not running. Start it.")
        ended = threading.Event()
        request = self._send(name, timeout, fields, ended.set)
        ended.wait(timeout if self._node.active else 0)
        return self._reply(name, timeout, request)

    def _send(self, name: str, timeout: float, fields: Any, end: Callable[[], None]) -> Future:
        kind = service_type(name).Request
        for field, field_type in kind.get_fields_and_field_types().items():
            if field_type == "uint32" and isinstance(fields, Mapping) and fields.get(field, 0) >= 2**32:
                raise RequestError(ErrorCode.UNKNOWN_ID, f"There is no {field} {fields[field]}.")
        request = self._clients[name].call_async(to_message(kind, fields))
        self._waiting[end] = time.monotonic() + timeout
        request.add_done_callback(lambda _: self._end(end))
        return request

    def _reply(self, name: str, timeout: float, request: Future) -> Any:
        if not (request.done() and self._node.active):
            self._clients[name].remove_pending_request(request)
            cause = f"{self._servers[name]} did not answer within {timeout:g} s."
            raise RequestError(ErrorCode.INACTIVE, f"{cause} Its log or its diagnostics may say why.")
        if not (reply := request.result()).success:
            raise RequestError(ErrorCode(reply.error_code), reply.message)
        return reply

    def _give_up(self, now: float) -> None:
        for end in [end for end, deadline in list(self._waiting.items()) if deadline <= now]:
            self._end(end)

    def _end(self, end: Callable[[], None]) -> None:
        if self._waiting.pop(end, None):
            end()


class RemoteModels(ModelClient):
    """Calls the models in `models_node`, while that runs. No answer in `models_timeout_s` is a refusal.

    Args:
        blocking: The calls come from another thread than the one that spins the node, and never pause.
    """

    def __init__(self, node: GuardedNode, blocking: bool = False) -> None:
        super().__init__(None, f"{MODELS_OFF} Its first start takes minutes.")
        self._node, self._id, self._blocking = node, "", blocking
        self._services = Services(node, {"models_node": [name for name, _ in MODEL_SERVICES.values()]})

    def start(self) -> None:
        self._id = ""
        self._node.subscribe(topics.MODELS, lambda info: setattr(self, "_id", info.model_id))
        self._services.start()

    @property
    def id(self) -> str:
        return self._id if self._id and self._services.ready else ""

    async def call(self, name: str, **arguments: Any) -> Any:
        self.check()
        (service, kind), timeout = MODEL_SERVICES[name], self._node.settings.nodes.models_timeout_s
        try:
            request = service, timeout, {"model_id": self._id, **arguments}
            reply = (
                self._services.call_and_wait(*request)
                if self._blocking
                else await self._services.call(*request)
            )
        except RequestError as error:
            self._node.health.problem("models", str(error))
            raise
        return from_message(kind, reply.result)
