"""The quality-of-service profiles, named once."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

NEWEST = QoSProfile(depth=1)
"""Reliable, but a reader that falls behind skips to the newest message."""

NEWEST_BEST_EFFORT = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)

EVERY = QoSProfile(depth=10)
"""Reliable, for small messages that each count."""

EVERY_BEST_EFFORT = QoSProfile(depth=10, reliability=ReliabilityPolicy.BEST_EFFORT)
"""For a reader of small messages, which so hears reliable and best-effort publishers alike."""

LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
"""Reliable, and a reader that starts late gets the last message."""

REQUESTS = QoSProfile(depth=2000)
"""Of a service and its clients. This many requests or replies may wait at once; the default is 10."""
