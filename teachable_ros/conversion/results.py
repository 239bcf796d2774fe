"""Recognised objects and contexts."""

from __future__ import annotations

from collections.abc import Iterable

from std_msgs.msg import Header
from teachable_perception import msg

from teachable.results import Context, ContextInfo, ContextMatch, LabelProbability, RecognizedObject


def object_message(item: RecognizedObject, source: msg.ObjectView) -> msg.RecognizedObject:
    fields = vars(item) | {
        name: float(getattr(item, name)) for name in ("confidence", "appearance_confidence")
    }
    del fields["view"]
    return msg.RecognizedObject(
        **fields, pose=source.pose, size=source.size, supported=source.supported, truncated=source.truncated
    )


def label_messages(pairs: Iterable[LabelProbability]) -> list[msg.LabelProbability]:
    return [msg.LabelProbability(label=label, probability=float(p)) for label, p in pairs]


def context_info_message(info: ContextInfo) -> msg.ContextInfo:
    return msg.ContextInfo(**{**vars(info), "objects": label_messages(info.objects)})


def context_match_message(match: ContextMatch) -> msg.ContextMatch:
    return msg.ContextMatch(id=match.id, name=match.name, probability=float(match.probability))


def context_message(context: Context, header: Header) -> msg.Context:
    return msg.Context(
        header=header,
        state=int(context.state),
        id=context.id,
        name=context.name,
        probability=float(context.probability),
        ancestors=[context_info_message(ancestor) for ancestor in context.ancestors],
        alternatives=[context_match_message(other) for other in context.alternatives],
        objects=list(context.objects),
        expected=label_messages(context.expected),
        out_of_place=label_messages(context.out_of_place),
    )
