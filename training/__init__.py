"""Trains the default segmenter on simulated scenes. Run `python -m training --help`."""
