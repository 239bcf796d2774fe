from dataclasses import replace

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from teachable_perception import msg

from codebook_learner import ObjectSettings
from codebook_learner.codebook.online import CodebookLearner
from context_learner import ContextLearner, ContextModel, ContextSettings
from teachable_core.memory.records import CategoryTable
from teachable_ros.conversion.messages import from_message, to_message
from teachable_ros.conversion.objects import codebook_from, codebook_message, view_from, view_message


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize("missing", ["up", "points", "colors", "mask", "viewpoint"])
def test_a_view_arrives_as_it_was_sensed(dome, missing):
    view = replace(dome(1, up=(0, -1, 0), supported=False), **{missing: None})
    arrived = view_from(sent(view_message(view, 7)))
    for name in ("points", "colors", "mask", "viewpoint", "up", "supported"):
        np.testing.assert_array_equal(getattr(arrived, name), getattr(view, name))


def test_a_codebook_keeps_its_hash(dome):
    words = CodebookLearner(ObjectSettings())
    words.observe(dome(1))
    assert codebook_from(sent(codebook_message(words.codebook))).id == words.codebook.id


def test_the_category_table_arrives_whole():
    table = CategoryTable("a", {1: "mug", 3: "缶"}, {1: 2, 3: 1}, {2: 1}, last_lesson=9)
    assert from_message(CategoryTable, sent(to_message(msg.CategoryTable, table))) == table


@pytest.mark.parametrize("method", ["default", "dibm"])
def test_the_context_model_gives_the_same_prior(method):
    rooms = ContextLearner(ContextSettings(method=method))
    for scene in (["1", "2"], ["3", "4", "5"]) * 3:
        rooms.learn(scene)
    arrived = from_message(ContextModel, sent(to_message(msg.ContextModel, rooms.model())))
    assert arrived.prior(["3"]) == pytest.approx(rooms.model().prior(["3"]))
