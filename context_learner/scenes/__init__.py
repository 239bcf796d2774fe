"""From frames to scenes."""
