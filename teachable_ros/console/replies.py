"""From the nodes' messages back to the results of `Perception`, whose fields have the same names."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

from teachable_perception import msg

from teachable.results import Context, ContextInfo, ContextMatch, ContextState, LabelProbability


def result_from(kind: Any, message: Any, **given: Any) -> Any:
    """A field that the message lacks keeps its default: a result may gain one, but a message may not."""
    names = [field.name for field in fields(kind) if hasattr(message, field.name)]
    return kind(**{name: getattr(message, name) for name in names} | given)


def labels_from(messages: Iterable[msg.LabelProbability]) -> tuple[LabelProbability, ...]:
    return tuple(LabelProbability(item.label, item.probability) for item in messages)


def context_info_from(message: msg.ContextInfo) -> ContextInfo:
    return result_from(ContextInfo, message, objects=labels_from(message.objects))


def context_from(message: msg.Context) -> Context:
    return result_from(
        Context,
        message,
        state=ContextState(message.state),
        ancestors=tuple(map(context_info_from, message.ancestors)),
        alternatives=tuple(ContextMatch(m.id, m.name, m.probability) for m in message.alternatives),
        objects=tuple(message.objects),
        expected=labels_from(message.expected),
        out_of_place=labels_from(message.out_of_place),
    )
