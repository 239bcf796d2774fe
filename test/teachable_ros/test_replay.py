import json

import cv2
import numpy as np
import pytest
from geometry_msgs.msg import PoseStamped
from sensor_msgs.msg import CameraInfo, Image

from object_views.layouts import decode_images
from teachable_ros.camera.debug import TFMessage
from teachable_ros.runtime import topics

pytestmark = pytest.mark.slow


def test_a_video_is_sent_as_images_with_its_poses(graph, kitchen, tmp_path):
    video, pose, heard = tmp_path / "video", np.eye(4), {}
    pose[:3] = [[0, -1, 0, 1], [1, 0, 0, 2], [0, 0, 1, 3]]
    video.mkdir()
    cv2.imwrite(str(video / "0_depth.png"), kitchen.depth)
    cv2.imwrite(str(video / "0_rgb.png"), kitchen.color[..., ::-1])
    (video / "camera.json").write_text(json.dumps(vars(kitchen.intrinsics)))
    (video / "poses.json").write_text(json.dumps({"0": pose.tolist()}))
    kinds = {"depth/image": Image, "color/image": Image, "depth/camera_info": CameraInfo}
    kinds |= {"/tf": TFMessage} if TFMessage else {"camera_pose": PoseStamped}
    for topic, kind in kinds.items():
        graph.node.create_subscription(
            kind, topic, lambda m, topic=topic: heard.update({topic: m}), topics.EVERY
        )

    graph.spawn("replay", str(video), "--images")
    graph.wait_for(lambda: heard.keys() == kinds.keys(), "every topic", timeout=120)
    depth, color, info, posed = map(heard.get, kinds)
    frame = decode_images(depth, color, info)
    np.testing.assert_allclose(frame.points, kitchen.frame.points, atol=1e-5)
    np.testing.assert_array_equal(frame.colors, kitchen.color)
    if TFMessage:
        [posed] = posed.transforms
        assert posed.child_frame_id == frame.frame_id
        shift, turn = posed.transform.translation, posed.transform.rotation
    else:
        shift, turn = posed.pose.position, posed.pose.orientation
    assert (posed.header.frame_id, shift.x, shift.y, shift.z) == ("map", 1, 2, 3)
    assert posed.header.stamp.sec > 0 and turn.z * turn.w == pytest.approx(0.5)
    assert graph.stop("replay") == [0]
