"""Which entry each sighting shows."""
