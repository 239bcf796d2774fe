"""Calls the other nodes' services from threads that may wait."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from typing import Any

from rclpy.node import Node

from teachable.errors import ErrorCode, RequestError
from teachable_ros.runtime import qos
from teachable_ros.runtime.guarded_node import service_type

_DISCOVERY_SECONDS = 0.5


class Services:
    """Another thread must spin `node`. `offers` has the names of each node's services."""

    def __init__(self, node: Node, offers: Mapping[str, Sequence[str]]) -> None:
        self._node = node
        self._servers = {name: server for server, names in offers.items() for name in names}
        self._clients = {
            name: node.create_client(service_type(name), name, qos_profile=qos.REQUESTS)
            for name in self._servers
        }
        self._waiting: set[threading.Event] = set()
        self._interrupted = False

    def call(self, name: str, /, timeout: float = 30.0, **fields: Any) -> Any:
        """Return the reply, or raise its refusal as a `RequestError`."""
        client, server, replied = self._clients[name], self._servers[name], threading.Event()
        request = _request(service_type(name).Request, fields)
        if not client.wait_for_service(_DISCOVERY_SECONDS):
            raise RequestError(ErrorCode.INACTIVE, f"{server} is not running. Start it.")
        future = client.call_async(request)
        future.add_done_callback(lambda _: replied.set())
        self._waiting.add(replied)
        replied.wait(0 if self._interrupted else timeout)
        self._waiting.discard(replied)
        if (reply := future.result()) is None:
            client.remove_pending_request(future)
            raise RequestError(ErrorCode.INACTIVE, f"{server} did not reply. The Health page may say why.")
        if not reply.success:
            raise RequestError(ErrorCode(reply.error_code), reply.message)
        return reply

    def interrupt(self) -> None:
        """Let no call wait any longer, as the node has stopped spinning."""
        self._interrupted = True
        for replied in list(self._waiting):
            replied.set()

    def close(self) -> None:
        for client in self._clients.values():
            self._node.destroy_client(client)


def _request(kind: Any, fields: Mapping[str, Any]) -> Any:
    for name, field_type in kind.get_fields_and_field_types().items():
        if field_type == "uint32" and fields.get(name, 0) >= 2**32:
            raise RequestError(ErrorCode.UNKNOWN_ID, f"There is no {name} {fields[name]}.")
    return kind(**fields)
