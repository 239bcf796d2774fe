"""Through `Perception`, with a simulated camera that circles a table."""

from dataclasses import replace
from itertools import count

import pytest

from teachable import Perception, RequestError


@pytest.mark.slow
def test_entries_follow_what_happens_on_a_table(simulation, tmp_path):
    camera, stamps = simulation.SimulatedCamera(320, 240), count(step=0.2)

    def watch(room, start, end):
        for pose in simulation.orbit(4, start, end):
            shot = camera.render(room, pose)
            scene = robot.observe(replace(shot.frame, stamp=next(stamps), pose=pose.matrix))
        return scene.objects

    def mugs():
        return {entry.id: pytest.approx(entry.box.center[:2], abs=0.03) for entry in robot.locate("mug")}

    table = simulation.make_room("kitchen", things=[])
    with Perception(tmp_path) as robot:
        watch(table.placing("mug", -0.3, 0), -10, 0)
        (unknown,) = robot.locate()
        robot.teach("mug")
        assert mugs() == {unknown.id: (-0.3, 0)}

        watch(table.placing("mug", -0.3, 0).placing("cereal box", -0.26, -0.1), 0, -5)
        assert mugs() == {unknown.id: (-0.3, 0)} and not robot.locate("mug")[0].in_sight

        watch(table, -5, 0)
        with pytest.raises(RequestError, match="gone from where it stood"):
            robot.locate("mug")

        watch(table.placing("mug", 0.25, 0), 0, 10)
        assert mugs() == {unknown.id: (0.25, 0)}

        watch(table.placing("mug", 0.25, 0).placing("mug", 0, 0), 10, 0)
        second = max(mugs())
        assert mugs() == {unknown.id: (0.25, 0), second: (0, 0)}

        watch(table.placing("mug", 0, 0), 0, -10)
        assert mugs() == {second: (0, 0)} and len(robot.locate()) == 1
