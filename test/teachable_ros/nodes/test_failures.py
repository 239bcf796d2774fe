"""Nodes that are killed, missing, or wrongly started."""

import signal
import subprocess
import sys
from pathlib import Path

import pytest
from teachable_perception.msg import Context

from benchmarks.kills import kill_repeatedly
from teachable_ros.camera.output import as_cloud

pytestmark = pytest.mark.slow


@pytest.mark.slow
def test_kills_lose_no_acknowledged_change(graph):
    tally = kill_repeatedly(graph, kills=3)
    assert (tally["kills"], tally["kills that lost a change"]) == (3, 0)
    assert tally["acknowledged"] > 0


@pytest.mark.slow
def test_kills_during_changes_migration_and_import_lose_nothing():
    command = [sys.executable, "-m", "benchmarks.kills", "--kills", "50", "--of-nodes", "0"]
    report = subprocess.check_output(command, cwd=Path(__file__).parents[3], text=True)
    assert report.count("kills that lost a change 0") == 3


@pytest.mark.slow
def test_the_others_carry_on_without_a_node_and_it_catches_up(graph, kitchen):
    graph.start("views_node", "recognizer_node", "context_node")
    for item, label in zip(graph.look_at(as_cloud(kitchen.frame)), "abc", strict=True):
        graph.call("teach", label=label, object_id=item.id)
    graph.wait_for(
        lambda: graph.context.state == Context.STABLE and len(graph.context.objects) == 3, "a context"
    )
    graph.wait_for(
        lambda: "codebook_node is not running" in graph.diagnostics["recognizer_node"].message, "word"
    )
    assert graph.call("name_context", name="desk").success
    graph.show()

    graph.stop("context_node", how=signal.SIGKILL)
    assert graph.call("rename", label="a", new_label="apple").success
    assert graph.call("forget", label="b").success
    graph.start("context_node", "codebook_node")

    def vocabulary():
        return {item.label for context in graph.call("list_contexts").contexts for item in context.objects}

    graph.wait_for(lambda: vocabulary() == {"apple", "c"}, "the edits")
    assert graph.call("query_context", objects=["apple"]).context.name == "desk"
    graph.wait_for(
        lambda: graph.facts("recognizer_node")["codebook"] == graph.facts("codebook_node")["codebook"],
        "a swap",
    )


def test_a_mistyped_parameter_is_named_with_the_nearest(graph):
    assert graph.spawn("context_node", lerning=False).wait(60) == 2
    assert "'lerning'. Did you mean 'learning'?" in graph.log_of("context_node").read_text()


def test_a_damaged_memory_is_named_and_left_alone(graph):
    graph.memory_dir.mkdir()
    (graph.memory_dir / "context.sqlite").write_text("not a memory")
    assert graph.spawn("context_node").wait(60) == 1
    assert "context.sqlite is damaged" in graph.log_of("context_node").read_text()
    assert (graph.memory_dir / "context.sqlite").read_text() == "not a memory"
