"""What `teachable doctor` finds in a running ROS graph."""
