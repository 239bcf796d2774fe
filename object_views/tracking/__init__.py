"""What carries over from one frame to the next."""
