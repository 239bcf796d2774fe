"""The rest of the frame, cut into patches and joined into convex parts."""
