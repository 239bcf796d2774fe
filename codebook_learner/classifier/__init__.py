"""Categories: matching an encoded view against the lessons, and deciding whether it is known."""
