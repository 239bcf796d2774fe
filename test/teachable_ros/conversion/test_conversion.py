from dataclasses import replace

import numpy as np
import pytest
from rclpy.serialization import deserialize_message, serialize_message
from std_msgs.msg import Header

from codebook_learner import ObjectSettings
from codebook_learner.codebook.online import CodebookLearner
from context_learner import ContextLearner, ContextSettings
from teachable.memory.category_table import CategoryTable
from teachable_ros.conversion import models
from teachable_ros.conversion.views import view_from, view_message


def sent(message):
    return deserialize_message(serialize_message(message), type(message))


@pytest.mark.parametrize("missing", ["up", "points", "colors", "mask", "viewpoint"])
def test_a_view_arrives_as_it_was_sensed(dome, missing):
    view = replace(dome(1, up=(0, -1, 0), supported=False), **{missing: None})
    arrived = view_from(sent(view_message(7, view, Header())))
    for name in ("points", "colors", "mask", "viewpoint", "up", "supported"):
        np.testing.assert_array_equal(getattr(arrived, name), getattr(view, name))


def test_a_codebook_keeps_its_hash(dome):
    words = CodebookLearner(ObjectSettings())
    words.observe(dome(1))
    assert models.codebook_from(sent(models.codebook_message(words.codebook))).id == words.codebook.id


def test_the_category_table_arrives_whole():
    table = CategoryTable("a", {1: "mug", 3: "缶"}, {1: 2, 3: 1}, {2: 1}, last_lesson=9)
    assert models.table_from(sent(models.table_message(table))) == table


@pytest.mark.parametrize("method", ["default", "dibm"])
def test_the_context_model_gives_the_same_prior(method):
    rooms = ContextLearner(ContextSettings(method=method))
    for scene in (["1", "2"], ["3", "4", "5"]) * 3:
        rooms.learn(scene)
    arrived = models.context_model_from(sent(models.context_model_message("a", rooms.model())))
    assert arrived.prior(["3"]) == pytest.approx(rooms.model().prior(["3"]))
