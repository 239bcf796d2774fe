"""Whether a thing that was not found is gone, hidden or out of view."""
