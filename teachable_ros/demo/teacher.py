"""The person in the demo: asks, teaches and corrects through the services, and tells the answers."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import PIL.Image
from sensor_msgs.msg import Image
from teachable_perception.msg import Context, RecognizedObject

from object_views import Frame
from teachable.drawing import map_picture
from teachable_core.results import MapOverview, MisplacedEntry
from teachable_ros.camera.output import as_cloud, of_camera, pose_messages
from teachable_ros.conversion.messages import from_message
from teachable_ros.runtime import topics
from teachable_ros.runtime.local_graph import LocalGraph

FIXED_FRAME, WRIST = "map", "wrist"


class Teacher:
    def __init__(self, graph: LocalGraph, output: Path) -> None:
        self.graph = graph
        self._output = output
        self._taught: set[str] = set()
        self._pictures = 0
        self._right = self._asked = 0

    def show(self, frame: Frame, from_wrist: Frame | None = None) -> list[RecognizedObject]:
        """Keep sending a frame with its pose, and return the objects that the nodes see in it."""
        head, wrist = (
            pose_messages(one, FIXED_FRAME, {}) | as_cloud(one) if one else {} for one in (frame, from_wrist)
        )
        return self.graph.look_at(head | of_camera(WRIST, wrist))

    def quiz(self, names: Mapping[int, str]) -> None:
        """Ask about each object, by id. Teach one that is new, and correct a wrong answer."""
        right = []
        for object_id, name in names.items():
            answer = self.graph.call("ask", object_id=object_id)
            if not answer.success:
                print(f"  Asked about the {name}: {answer.message}")
                continue
            self._asked += name in self._taught
            if answer.label == name:
                right.append(name)
                continue
            said = f"takes it for the {answer.label}" if answer.known else "does not know it"
            if name in self._taught:
                done, reply = "Corrected", self.graph.call("correct", label=name, view_id=answer.view_id)
            else:
                done, reply = "Taught", self.graph.call("teach", label=name, object_id=object_id)
            print(f"  Shown the {name}, the robot {said}. {done if reply.success else reply.message}.")
            if reply.success:
                self._taught.add(name)
        self._right += len(right)
        if right:
            print(f"  It knows: {', '.join(right)}.")

    def tell_context(self, where: str = "") -> None:
        context = self.graph.context
        if context.state == Context.NOTHING_KNOWN or not context.id:
            print("  Context: none." if context.objects else "  Context: nothing known is in sight.")
            return
        path = " > ".join(f'"{step.name}"' for step in (*context.ancestors, context))
        settling = ", still settling" if context.state == Context.SETTLING else ""
        print(f"  {where}Context {context.id}: {path} ({context.probability:.0%}{settling}).")
        if missing := [item.label for item in context.expected if item.probability > 0.5]:
            print(f"  Expected but not seen: {', '.join(missing)}.")
        for heading, new in (("Out of place", False), ("New here", True)):
            if labels := [item.label for item in context.out_of_place if new == (item.probability == 0)]:
                print(f"  {heading}: {', '.join(labels)}.")

    def take_picture(self, name: str, topic: str = "debug_image") -> None:
        """Save a `debug_image`; the third, since the first are drawn before the names have arrived."""
        images: list[Image] = []
        subscription = self.graph.node.create_subscription(Image, topic, images.append, topics.NEWEST)
        image = self.graph.wait_for(lambda: images[2:], topic)[0]
        self.graph.node.destroy_subscription(subscription)
        self._pictures += 1
        picture = PIL.Image.frombytes("RGB", (image.width, image.height), bytes(image.data))
        picture.save(self._output / f"{self._pictures:02}_{name}.png")

    def draw_map(self) -> None:
        known = from_message(MapOverview, self.graph.call("locate"))
        misplaced = from_message(list[MisplacedEntry], self.graph.call("misplaced").entries)
        PIL.Image.fromarray(map_picture(known.entries, misplaced, surfaces=known.surfaces)).save(
            self._output / "map.png"
        )

    def sum_up(self) -> None:
        categories = self.graph.call("list_categories")
        words = self.graph.facts("codebook_node").get("words")
        print(
            f"\nThe robot knows {len(categories.labels)} objects from {sum(categories.view_counts)} views, "
            f"with {words} visual words of its own."
        )
        if self._asked:
            print(f"Of {self._asked} questions about objects it had been taught, it got {self._right} right.")
        for context in self.graph.call("list_contexts").contexts:
            objects = ", ".join(item.label for item in context.objects[:6])
            kind = "Group of contexts" if context.layer else "Context"
            print(f'{kind} {context.id}, "{context.name}" (scenes: {context.scenes}): {objects}')
