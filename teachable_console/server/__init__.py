"""The console's web server."""
