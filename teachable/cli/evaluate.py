"""Measure segmentation, recognition or contexts on a data set. No memory is read or written."""

from __future__ import annotations

import argparse

from teachable.cli.subcommands import add_subcommands

EVALUATIONS = {
    "segmentation": "How well objects are cut out of labelled frames.",
    "naming": "How often things in labelled frames are found and named, after a few lessons.",
    "holding": "How well things are cut out of the hands that hold them.",
    "moving": "How well things are found and named while the camera moves.",
    "locating": "How well the object map finds things again.",
    "pointing": "How well things are cut out by a click or a box.",
    "words": "How well the pretrained models suggest names, and find things by words.",
    "kinds": "How well a new object is known by its kind, after one of that kind was taught.",
    "objects": "How well objects are learned from a folder of labelled views.",
    "contexts": "How well contexts are learned from a file of scenes.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_subcommands(parser, "teachable.evaluation", EVALUATIONS)
