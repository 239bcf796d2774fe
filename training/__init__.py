"""Trains `NetworkSegmenter` on simulated scenes. Run `python -m training --help`."""
