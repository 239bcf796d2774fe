"""Frames from a camera driver, and frames sent as if from one."""
