"""From frames to the objects in sight."""
