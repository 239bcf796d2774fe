"""`context_node` with nothing taught, and behind another detector."""

import pytest

from teachable_ros.camera.output import as_cloud

pytestmark = pytest.mark.slow


def test_untaught_things_make_a_context_that_a_lesson_and_a_correction_keep(graph, kitchen):
    graph.start("all_nodes")
    graph.look_at(as_cloud(kitchen.frame))
    context = graph.wait_for(lambda: graph.context.id and graph.context, "a context")
    assert context.objects == [] and len(context.untaught) == 3 and 0 < context.new_place < 0.5
    assert graph.call("teach", label="mug", object_id=graph.objects.objects[0].id).success
    graph.wait_for(lambda: graph.context.objects == ["mug"] and len(graph.context.untaught) == 2, "the label")
    assert graph.context.id == context.id and not graph.context.out_of_place
    assert graph.call("correct_context", name="galley").success
    graph.wait_for(lambda: graph.context.name == "galley", "the name")
    reply = graph.call("where_to_look", label="mug")
    assert reply.contexts[0].name == "galley" and reply.contexts[0].probability > 0.7


@pytest.mark.parametrize("dimensions", ["2D", "3D"])
def test_it_works_alone_behind_a_detector(graph, dimensions):
    vision = pytest.importorskip("vision_msgs.msg")

    def show(*labels):
        guesses = [[("cat", 0.1), (label, 0.8)] for label in labels]
        results = [
            [
                vision.ObjectHypothesisWithPose(
                    hypothesis=vision.ObjectHypothesis(class_id=name, score=score)
                )
                for name, score in each
            ]
            for each in [*guesses, []]
        ]
        detections = [getattr(vision, f"Detection{dimensions}")(results=each) for each in results]
        graph.show(
            {"scene_detections": getattr(vision, f"Detection{dimensions}Array")(detections=detections)}
        )
        context = graph.context
        graph.wait_for(
            lambda: graph.context.state == context.STABLE and graph.context.objects == [*labels], "a scene"
        )
        return graph.context.id

    graph.start("context_node")
    kitchen = show("oven", "pan", "sink")
    show("bed", "lamp", "pillow")
    bedroom = graph.wait_for(lambda: graph.context.id != kitchen and graph.context.id, "another context")
    assert graph.call("where_to_look", label="sink").contexts[0].id == kitchen
    assert graph.call("merge_contexts", id=bedroom, into=kitchen).id == kitchen
    graph.start("recognizer_node")
    graph.wait(2)
    assert [one.id for one in graph.call("list_contexts").contexts] == [kitchen]
