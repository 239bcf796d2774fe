"""The protocols of `teachable evaluate objects`."""
