"""Any frame as a small range image."""
