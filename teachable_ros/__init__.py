"""The four ROS 2 nodes, their messages, replay and the demo."""
