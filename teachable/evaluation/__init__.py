"""The protocols behind `teachable evaluate`."""
