"""From cells back to the points of the frame."""
