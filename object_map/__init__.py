"""Where each thing is, and where it belongs."""
