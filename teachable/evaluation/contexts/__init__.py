"""The protocols of `teachable evaluate contexts`."""
