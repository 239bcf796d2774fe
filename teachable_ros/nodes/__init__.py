"""The nodes. Each converts a message, makes one call into `teachable_core`, and publishes."""
