"""What is measured on a view: local features of its colour, texture and shape."""
