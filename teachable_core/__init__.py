"""What a robot runs, without ROS. `Perception` joins its parts in one process, and each node runs one."""
