"""What the nodes have learned, as they latch it for each other."""

from __future__ import annotations

import numpy as np
from teachable_perception import msg

from codebook_learner.codebook import Codebook
from codebook_learner.codebook.mixture import Mixture
from context_learner.model import ContextModel
from teachable.errors import refusing
from teachable.memory.category_table import CategoryTable
from teachable_ros.conversion.arrays import as_field


def codebook_message(codebook: Codebook) -> msg.Codebook:
    mixtures = [
        msg.Mixture(
            cue=cue,
            weights=as_field(mixture.weights, "d"),
            means=as_field(mixture.means, "d"),
            covariances=as_field(mixture.covariances, "d"),
        )
        for cue, mixture in codebook.mixtures.items()
    ]
    return msg.Codebook(id=codebook.id, mixtures=mixtures)


@refusing("The codebook is malformed: ")
def codebook_from(message: msg.Codebook) -> Codebook:
    return Codebook({mixture.cue: _mixture_from(mixture) for mixture in message.mixtures})


def table_message(table: CategoryTable) -> msg.CategoryTable:
    return msg.CategoryTable(
        memory_id=table.memory_id,
        categories=[
            msg.Category(id=category, label=label, view_count=table.view_counts[category])
            for category, label in table.labels.items()
        ],
        merged_ids=list(table.successors),
        successor_ids=list(table.successors.values()),
        last_lesson=table.last_lesson,
    )


@refusing("The table of categories is malformed: ")
def table_from(message: msg.CategoryTable) -> CategoryTable:
    if not message.memory_id:
        raise ValueError("its memory_id is empty. Check its publisher.")
    return CategoryTable(
        memory_id=message.memory_id,
        labels={category.id: category.label for category in message.categories},
        view_counts={category.id: category.view_count for category in message.categories},
        successors=dict(zip(message.merged_ids, message.successor_ids, strict=True)),
        last_lesson=message.last_lesson,
    )


def context_model_message(memory_id: str, model: ContextModel) -> msg.ContextModel:
    arrays = [
        msg.NamedArray(name=name, shape=list(values.shape), data=as_field(values, "f"))
        for name, values in model.arrays.items()
    ]
    return msg.ContextModel(memory_id=memory_id, category_ids=list(map(int, model.labels)), arrays=arrays)


@refusing("The context model is malformed: ")
def context_model_from(message: msg.ContextModel) -> ContextModel:
    arrays = {named.name: np.array(named.data, np.float32).reshape(named.shape) for named in message.arrays}
    return ContextModel(tuple(map(str, message.category_ids)), arrays)


def _mixture_from(message: msg.Mixture) -> Mixture:
    means = np.array(message.means).reshape(len(message.weights), -1)
    words, dimensions = means.shape
    covariances = np.array(message.covariances).reshape(words, dimensions, dimensions)
    return Mixture(np.array(message.weights), means, covariances)
