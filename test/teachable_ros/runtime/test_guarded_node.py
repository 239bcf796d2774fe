import threading

import numpy as np
from rclpy.executors import SingleThreadedExecutor
from teachable_perception.srv import Forget

from teachable import ErrorCode, RequestError
from teachable_ros.runtime.node import GuardedNode


class FaultyNode(GuardedNode):
    NAME = "faulty_node"

    def _forget(self, request):
        if request.label:
            raise RequestError(ErrorCode.UNKNOWN_LABEL, "Teach it first.")
        return np.ones(2) + np.ones(3)


def test_a_bug_is_not_passed_off_as_bad_input(graph, capfd):
    node, executor = FaultyNode(), SingleThreadedExecutor()
    node.active = True
    node.serve(node._forget)
    executor.add_node(node)
    thread = threading.Thread(target=executor.spin)
    thread.start()
    try:
        assert graph.call("/teachable/forget", Forget, label="mug").error_code == "UNKNOWN_LABEL"
        assert "Traceback" not in capfd.readouterr().err
        assert graph.call("/teachable/forget", Forget).error_code == "INTERNAL"
        assert "Traceback" in capfd.readouterr().err
    finally:
        executor.shutdown()
        thread.join()
        node.destroy_node()
