"""The web page for teaching by pointing, and its server."""
