"""The four nodes. Each converts a message, makes one call into `teachable`, and publishes."""
