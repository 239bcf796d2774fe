"""Calls to `models_node`, during which the calling node goes on with its frames."""

from __future__ import annotations

import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any

from rclpy.callback_groups import ReentrantCallbackGroup
from rclpy.task import Future
from teachable_perception import msg

from teachable.errors import ErrorCode, RequestError
from teachable.pretrained.requests import MODELS_OFF
from teachable_ros.runtime import qos
from teachable_ros.runtime.guarded_node import Reply, service_type
from teachable_ros.runtime.managed_node import ManagedNode

_MOST_WAITING = 32


class ModelsLink:
    """Knows whether `models_node` is there, and calls its `services` from coroutines."""

    def __init__(self, node: ManagedNode, *services: str) -> None:
        self._node = node
        self._clients = {
            name: node.create_client(service_type(name), name, qos_profile=qos.REQUESTS) for name in services
        }
        self._waiting: dict[Future, float] = {}
        self._model_id = ""

    def start(self) -> None:
        self._model_id = ""
        self._node.subscribe(msg.ModelsInfo, "models", self._on_info, qos.LATCHED)
        self._node.every(0.1, lambda: self._give_up(time.monotonic()))
        self._node.while_active.callback(self._give_up, float("inf"))

    @property
    def model_id(self) -> str:
        """Empty unless the models can be called."""
        ready = self._model_id and all(client.service_is_ready() for client in self._clients.values())
        return self._model_id if ready else ""

    def check(self) -> None:
        if not self.model_id:
            raise RequestError(ErrorCode.INACTIVE, f"{MODELS_OFF} Its first start takes minutes.")

    async def call(self, name: str, **fields: Any) -> Any:
        """Return the reply. A refusal, or no reply within `models_timeout_s`, is a `RequestError`."""
        self.check()
        if len(self._waiting) >= _MOST_WAITING:
            raise RequestError(ErrorCode.LIMIT, f"{_MOST_WAITING} requests wait for models_node. Ask later.")
        client, timeout = self._clients[name], self._node.settings.nodes.models_timeout_s
        request = client.call_async(service_type(name).Request(**fields))
        ended = Future(executor=self._node.executor)
        self._waiting[ended] = time.monotonic() + timeout
        request.add_done_callback(lambda _: self._end(ended))
        await ended
        if not (request.done() and self._node.active):
            client.remove_pending_request(request)
            remedy = "See whether it runs, or raise models_timeout_s."
            raise RequestError(
                ErrorCode.INACTIVE, f"models_node did not answer within {timeout:g} s. {remedy}"
            )
        if not (reply := request.result()).success:
            raise RequestError(ErrorCode(reply.error_code), reply.message)
        return reply

    def begin(self, coroutine: Callable[..., Awaitable[None]], *arguments: Any) -> None:
        """Run a coroutine between the node's callbacks."""
        assert self._node.executor
        self._node.executor.create_task(coroutine, *arguments)

    def _on_info(self, message: msg.ModelsInfo) -> None:
        self._model_id = message.model_id

    def _give_up(self, now: float) -> None:
        for ended in [ended for ended, deadline in self._waiting.items() if deadline <= now]:
            self._end(ended)

    def _end(self, ended: Future) -> None:
        if self._waiting.pop(ended, None):
            ended.set_result(None)


def serve_concurrently(node: ManagedNode, *handlers: Callable[[Any], Awaitable[Reply]]) -> None:
    """As `GuardedNode.serve`, for coroutines. The node's other callbacks run while one of them awaits."""

    async def answer(handler: Callable[[Any], Awaitable[Reply]], request: Any, reply: Any) -> Any:
        outcome = Future()
        try:
            outcome.set_result(await handler(request) if node.active else {})
        except Exception as error:
            outcome.set_exception(error)
        return node._answer(lambda _: outcome.result(), request, reply)

    for handler in handlers:
        name = handler.__name__.lstrip("_")
        options: dict[str, Any] = {"qos_profile": qos.REQUESTS, "callback_group": ReentrantCallbackGroup()}
        node.create_service(service_type(name), name, partial(answer, handler), **options)
